target_sources(skerry_io PRIVATE frame.cpp observation.cpp observation_read.cpp sample_table.cpp
  sdfits.cpp selection.cpp sight_lines.cpp sky_map.cpp)

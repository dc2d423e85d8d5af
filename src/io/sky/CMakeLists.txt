target_sources(skerry_io PRIVATE channel_map.cpp flag_file.cpp frames.cpp observation.cpp
  observation_read.cpp row_summary.cpp sample_table.cpp selection.cpp spectral_axis.cpp
  spectral_plan.cpp targets.cpp units.cpp)

target_sources(skerry_io PRIVATE classic_layout.cpp coordinates.cpp packing.cpp reader.cpp
  time_axis.cpp writer.cpp)

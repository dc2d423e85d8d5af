target_sources(skerry_workflows PRIVATE config.cpp coordinates.cpp example.cpp level_series.cpp
  outputs.cpp run.cpp surface_file.cpp)

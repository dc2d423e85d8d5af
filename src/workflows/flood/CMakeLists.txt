target_sources(skerry_workflows PRIVATE cell_means.cpp checkpoint.cpp config.cpp coordinates.cpp
  crests.cpp example.cpp level_series.cpp outputs.cpp raster_file.cpp run.cpp surface_file.cpp)

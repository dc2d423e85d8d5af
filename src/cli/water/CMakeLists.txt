target_sources(skerry_jobs PRIVATE cell_means.cpp checkpoint.cpp config.cpp coordinates.cpp
  crests.cpp example.cpp level_series.cpp outputs.cpp run.cpp surface_file.cpp)

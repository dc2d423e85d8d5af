target_sources(skerry_jobs PRIVATE checkpoint.cpp config.cpp example.cpp outputs.cpp run.cpp
  surface_file.cpp)

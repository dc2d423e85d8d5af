target_sources(skerry_workflows PRIVATE
  checkpoint.cpp config.cpp digest.cpp example.cpp forcing.cpp frames.cpp ground.cpp inputs.cpp
  outputs.cpp pictures.cpp rasters.cpp records.cpp run.cpp series.cpp shapes.cpp surfaces.cpp)

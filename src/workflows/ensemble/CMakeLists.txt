target_sources(skerry_workflows PRIVATE assimilation.cpp case.cpp config.cpp ensemble.cpp example.cpp
  fit.cpp forcing.cpp forecast.cpp map_analysis.cpp maps.cpp noise.cpp output_files.cpp outputs.cpp
  restart.cpp run.cpp scores.cpp stations.cpp streamflow.cpp)

target_sources(skerry_workflows PRIVATE case.cpp config.cpp delineation.cpp example.cpp forcing.cpp
  forecast.cpp grids.cpp hindcast.cpp init.cpp prediction.cpp records.cpp report.cpp simulation.cpp
  snow_observations.cpp tables.cpp terrain.cpp)

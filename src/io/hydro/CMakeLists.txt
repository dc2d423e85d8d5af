target_sources(skerry_io PRIVATE accumulation.cpp gap_filling.cpp gauges.cpp homogenisation.cpp
  readings.cpp station_report.cpp usgs.cpp)
target_link_libraries(skerry_io PRIVATE nlohmann_json::nlohmann_json)

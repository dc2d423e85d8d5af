target_sources(skerry_io PRIVATE accumulation.cpp gap_filling.cpp readings.cpp station_report.cpp)

target_sources(skerry_io PRIVATE readings.cpp station_report.cpp step_totals.cpp)

target_sources(skerry_io PRIVATE accumulation.cpp columns.cpp gap_filling.cpp measured_weather.cpp
  number_lines.cpp readings.cpp station_report.cpp step_totals.cpp time_columns.cpp)

target_sources(skerry_io PRIVATE deck.cpp deck_file.cpp grid_variable.cpp growing_file.cpp
  netcdf_records.cpp point_file.cpp record_file.cpp records.cpp schedule.cpp series.cpp
  text_records.cpp watershed.cpp)

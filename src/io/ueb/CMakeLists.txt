target_sources(skerry_io PRIVATE deck.cpp deck_file.cpp grid_variable.cpp records.cpp schedule.cpp
  series.cpp watershed.cpp)

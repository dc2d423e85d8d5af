target_sources(skerry_io PRIVATE deck.cpp deck_file.cpp growing_file.cpp point_file.cpp
  record_file.cpp series.cpp watershed.cpp)

target_sources(skerry_io PRIVATE deck.cpp records.cpp series.cpp watershed.cpp)

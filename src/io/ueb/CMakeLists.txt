target_sources(skerry_io PRIVATE deck.cpp records.cpp schedule.cpp series.cpp watershed.cpp)

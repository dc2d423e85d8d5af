target_sources(skerry_io PRIVATE deck.cpp fortran_deck.cpp records.cpp series.cpp watershed.cpp)

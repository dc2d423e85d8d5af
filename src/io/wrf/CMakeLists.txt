target_sources(skerry_io PRIVATE balance.cpp columns.cpp field_file.cpp inventory.cpp)

target_sources(skerry_io PRIVATE columns.cpp field_file.cpp inventory.cpp)

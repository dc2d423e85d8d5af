target_sources(skerry_io PRIVATE columns.cpp)

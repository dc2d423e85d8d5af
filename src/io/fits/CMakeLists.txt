target_sources(skerry_io PRIVATE file.cpp header.cpp rows.cpp writer.cpp)

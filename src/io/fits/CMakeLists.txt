target_sources(skerry_io PRIVATE header.cpp reader.cpp writer.cpp)

target_sources(skerry_io PRIVATE classic_size.cpp coordinates.cpp reader.cpp writer.cpp)

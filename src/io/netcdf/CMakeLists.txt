target_sources(skerry_io PRIVATE classic_size.cpp coordinates.cpp grid.cpp reader.cpp writer.cpp)

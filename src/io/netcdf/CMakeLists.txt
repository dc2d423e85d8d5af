target_sources(skerry_io PRIVATE classic_layout.cpp packing.cpp reader.cpp writer.cpp)

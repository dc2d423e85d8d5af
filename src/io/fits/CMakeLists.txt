target_sources(skerry_io PRIVATE file.cpp header.cpp image_writer.cpp rows.cpp)

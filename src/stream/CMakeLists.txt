skerry_add_module(stream benchmark.cpp timings.cpp)
target_link_libraries(skerry_stream PUBLIC skerry::core)

skerry_add_module(stream benchmark.cpp)
target_link_libraries(skerry_stream PUBLIC skerry::core)

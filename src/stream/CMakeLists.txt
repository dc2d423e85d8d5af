skerry_add_module(stream arrays.cpp benchmark.cpp flops.cpp stream.cpp transfers.cpp)
target_link_libraries(skerry_stream PUBLIC skerry::core)

# The preset `fuzz` instruments the libraries. In other builds the entry is only compiled.
if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(skerry-fuzz fuzz_readers.cpp)
  target_link_options(skerry-fuzz PRIVATE -fsanitize=fuzzer)
else()
  add_library(skerry-fuzz OBJECT fuzz_readers.cpp)
endif()
skerry_configure_target(skerry-fuzz)
target_link_libraries(skerry-fuzz PRIVATE skerry_test_support skerry_io)

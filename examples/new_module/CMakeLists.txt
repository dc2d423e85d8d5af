# A module of your own on an installed skerry:
#   cmake -S examples/new_module -B build-module -DCMAKE_PREFIX_PATH=<prefix>
cmake_minimum_required(VERSION 3.22)
project(plume LANGUAGES CXX)
set(CMAKE_CXX_EXTENSIONS OFF)  # nvcc has none
find_package(skerry 0.1 REQUIRED COMPONENTS core)
add_executable(plume plume.cpp)
target_link_libraries(plume PRIVATE skerry::core)

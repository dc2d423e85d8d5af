cmake_minimum_required(VERSION 3.22)
project(skerry VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Science kernels for NVIDIA GPUs and CPUs from one source")

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(GNUInstallDirs)

option(SKERRY_BUILD_CLI "Build the skerry command and its file formats" ON)
option(SKERRY_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SKERRY_BUILD_PERF "Build skerry-perf" ${PROJECT_IS_TOP_LEVEL})
option(SKERRY_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(SKERRY_WARNINGS_AS_ERRORS "Fail on compiler warnings in skerry's own code" OFF)

include(SkerryCompiler)
include(SkerryKokkos)
include(SkerryDependencies)
include(SkerryTargets)

add_subdirectory(src/core)
add_subdirectory(src/stream)
add_subdirectory(src/grid)
if(SKERRY_BUILD_CLI)
  add_subdirectory(src/io)
  add_subdirectory(src/cli)
endif()
if(SKERRY_BUILD_PERF)
  add_subdirectory(perf)
endif()
if(SKERRY_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(SKERRY_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

message(STATUS "skerry ${PROJECT_VERSION}: backends ${SKERRY_BACKENDS}; "
               "Kokkos from ${SKERRY_KOKKOS_ORIGIN}; MPI ${SKERRY_ENABLE_MPI}")

# Part of skerry's build, and a project of its own against an installed skerry:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=<prefix>
cmake_minimum_required(VERSION 3.22)
if(NOT TARGET skerry::core)
  project(skerry_examples LANGUAGES CXX)
  set(CMAKE_CXX_EXTENSIONS OFF)  # nvcc has none
  include(CheckLanguage)
  check_language(Fortran)
  if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
  endif()
  find_package(skerry 0.1 REQUIRED COMPONENTS core
               OPTIONAL_COMPONENTS grid wsm5 snow assim mesh fortran)
  enable_testing()
endif()

function(add_example source library)
  if(NOT TARGET ${library})
    return()
  endif()
  get_filename_component(name ${source} NAME_WE)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE ${library} ${ARGN})
  add_test(NAME example.${name} COMMAND example_${name})
  set_tests_properties(example.${name} PROPERTIES SKIP_REGULAR_EXPRESSION "there is no usable GPU")
  if(COMMAND skerry_configure_kokkos_target AND source MATCHES cpp$)
    skerry_configure_kokkos_target(example_${name})
  endif()
endfunction()

add_example(grid_host.cpp skerry::grid_host)
add_example(grid_views.cpp skerry::grid)
add_example(wsm5_views.cpp skerry::wsm5)
add_example(wsm5_fortran.f90 skerry::fortran)
add_example(snow_views.cpp skerry::snow)
add_example(assim_lorenz96.cpp skerry::assim)
add_example(mesh_advection.cpp skerry::mesh)
if(skerry_ENABLE_MPI OR SKERRY_ENABLE_MPI)
  add_example(inside_a_host.cpp skerry::mesh MPI::MPI_CXX)
endif()
if(TARGET example_inside_a_host)
  # Kokkos's own words for a missing GPU.
  set_property(TEST example.inside_a_host PROPERTY SKIP_REGULAR_EXPRESSION
               "cudaErrorNoDevice|cudaErrorInsufficientDriver")
  set_property(TEST example.inside_a_host PROPERTY ENVIRONMENT LSAN_OPTIONS=detect_leaks=0
               OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)
endif()

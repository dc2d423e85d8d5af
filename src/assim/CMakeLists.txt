# Apart, so that nvcc never sees Eigen.
add_library(skerry_assim_algebra OBJECT scores.cpp tables.cpp tempering.cpp)
skerry_configure_target(skerry_assim_algebra)
target_link_libraries(skerry_assim_algebra PRIVATE skerry::core_host skerry_eigen)

skerry_add_module(assim noise.cpp $<TARGET_OBJECTS:skerry_assim_algebra>)
skerry_instantiate(skerry_assim assim/instances.hpp double)
target_link_libraries(skerry_assim PUBLIC skerry::core)
if(TARGET Kokkos::kokkoskernels)
  # Its batched algebra is all in headers, and its library is slow to build.
  target_include_directories(skerry_assim SYSTEM PRIVATE
                             $<TARGET_PROPERTY:Kokkos::kokkoskernels,INTERFACE_INCLUDE_DIRECTORIES>)
endif()
target_compile_definitions(skerry_assim PRIVATE
                           SKERRY_HAS_KOKKOS_KERNELS=$<TARGET_EXISTS:Kokkos::kokkoskernels>)

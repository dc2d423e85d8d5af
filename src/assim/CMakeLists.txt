# Apart, so that nvcc never sees Eigen.
add_library(skerry_assim_algebra OBJECT scores.cpp tables.cpp tempering.cpp)
skerry_configure_target(skerry_assim_algebra)
target_link_libraries(skerry_assim_algebra PRIVATE skerry::core_host skerry_eigen)

skerry_add_module(assim noise.cpp $<TARGET_OBJECTS:skerry_assim_algebra>)
skerry_instantiate(skerry_assim assim/instances.hpp double)
target_link_libraries(skerry_assim PUBLIC skerry::core)

skerry_add_module(grid cells.cpp healpix.cpp host_gridder.cpp kernel.cpp)
skerry_instantiate(skerry_grid grid/instances.hpp float double)
target_link_libraries(skerry_grid PUBLIC skerry::core)

skerry_add_module(shallow_water model.cpp shapes.cpp subgrid.cpp)
skerry_instantiate(skerry_shallow_water shallow_water/instances.hpp double)
target_link_libraries(skerry_shallow_water PUBLIC skerry::mesh)

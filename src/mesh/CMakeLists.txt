skerry_add_module(mesh)
skerry_instantiate(skerry_mesh mesh/instances.hpp double)
skerry_instantiate(skerry_mesh mesh/neighbour_query_instances.hpp double)
target_link_libraries(skerry_mesh PUBLIC skerry::core)

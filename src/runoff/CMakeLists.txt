skerry_add_module(runoff checks.cpp terrain.cpp)
skerry_instantiate(skerry_runoff runoff/instances.hpp double)
target_link_libraries(skerry_runoff PUBLIC skerry::core)

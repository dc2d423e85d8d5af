skerry_add_module(snow checks.cpp constants.cpp runner.cpp)
skerry_instantiate(skerry_snow snow/instances.hpp float double)
target_link_libraries(skerry_snow PUBLIC skerry::core)

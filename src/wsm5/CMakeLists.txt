skerry_add_module(wsm5 coefficients.cpp)
skerry_instantiate(skerry_wsm5 wsm5/instances.hpp float double)
target_link_libraries(skerry_wsm5 PUBLIC skerry::core)

# Joins snow, assim and runoff for the command. It has no public headers.
skerry_add_module(ensemble factories.cpp streamflow.cpp)
skerry_instantiate(skerry_ensemble ensemble/instances.hpp double)
target_link_libraries(skerry_ensemble PUBLIC skerry::assim skerry::runoff skerry::snow)

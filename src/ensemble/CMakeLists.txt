# Joins snow, assim and runoff for the workflows. It has no public headers.
skerry_add_module(ensemble catchment.cpp snowpacks.cpp)
skerry_instantiate(skerry_ensemble ensemble/instances.hpp double)
target_link_libraries(skerry_ensemble PUBLIC skerry::assim skerry::runoff skerry::snow)

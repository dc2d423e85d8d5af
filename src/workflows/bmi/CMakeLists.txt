target_sources(skerry_workflows PRIVATE model.cpp runoff.cpp snow.cpp)

target_sources(skerry_workflows PRIVATE config.cpp example.cpp inputs.cpp outputs.cpp run.cpp shapes.cpp)

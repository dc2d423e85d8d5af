target_sources(skerry_workflows PRIVATE demo_observation.cpp output.cpp passes.cpp run.cpp setup.cpp)

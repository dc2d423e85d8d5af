target_sources(skerry_workflows PRIVATE cards.cpp demo_observation.cpp output.cpp passes.cpp
               run.cpp setup.cpp)

target_sources(skerry_workflows PRIVATE budget.cpp demo_input.cpp lid.cpp output.cpp run.cpp weather.cpp)

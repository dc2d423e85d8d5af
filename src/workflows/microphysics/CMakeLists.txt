target_sources(skerry_workflows PRIVATE block.cpp output.cpp run.cpp weather.cpp)

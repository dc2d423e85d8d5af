target_sources(skerry_workflows PRIVATE output.cpp run.cpp weather.cpp)

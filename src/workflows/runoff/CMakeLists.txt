target_sources(skerry_workflows PRIVATE gauge.cpp inputs.cpp network.cpp run.cpp)

target_sources(skerry_workflows PRIVATE inputs.cpp network.cpp run.cpp)

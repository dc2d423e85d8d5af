target_sources(skerry_workflows PRIVATE inputs.cpp leads.cpp network.cpp run.cpp)

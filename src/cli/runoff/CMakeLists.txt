target_sources(skerry_jobs PRIVATE gauge.cpp inputs.cpp network.cpp run.cpp)

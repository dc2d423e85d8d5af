target_sources(skerry_jobs PRIVATE inputs.cpp network.cpp run.cpp)

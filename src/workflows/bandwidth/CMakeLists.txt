target_sources(skerry_workflows PRIVATE report.cpp run.cpp)

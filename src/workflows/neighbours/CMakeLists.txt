target_sources(skerry_workflows PRIVATE files.cpp report.cpp run.cpp)

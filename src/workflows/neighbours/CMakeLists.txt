target_sources(skerry_workflows PRIVATE files.cpp picture.cpp report.cpp run.cpp)

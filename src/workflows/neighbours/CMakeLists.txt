target_sources(skerry_workflows PRIVATE files.cpp neighbours.cpp picture.cpp report.cpp)

target_sources(skerry_jobs PRIVATE files.cpp neighbours.cpp picture.cpp report.cpp)

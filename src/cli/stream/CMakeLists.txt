target_sources(skerry_jobs PRIVATE report.cpp run.cpp)

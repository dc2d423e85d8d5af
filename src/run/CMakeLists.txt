target_sources(skerry_workflows PRIVATE interrupts.cpp session.cpp)

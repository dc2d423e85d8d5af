target_sources(skerry_jobs PRIVATE budget.cpp demo_input.cpp lid.cpp product.cpp run.cpp weather.cpp)

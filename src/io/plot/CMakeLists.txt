target_sources(skerry_io PRIVATE canvas.cpp charts.cpp)

target_sources(skerry_workflows PRIVATE case.cpp example_deck.cpp forcing.cpp outputs.cpp plot.cpp run.cpp)

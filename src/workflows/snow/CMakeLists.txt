target_sources(skerry_workflows PRIVATE case.cpp example_deck.cpp forcing.cpp output_files.cpp
  outputs.cpp plot.cpp restart.cpp run.cpp)

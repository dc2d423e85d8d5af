target_sources(skerry_workflows PRIVATE case.cpp example_deck.cpp forcing.cpp output_files.cpp
  outputs.cpp preview.cpp restart.cpp run.cpp)

target_sources(skerry_workflows PRIVATE case.cpp example_deck.cpp forcing.cpp forcing_checks.cpp
  layouts.cpp outputs.cpp preview.cpp restart.cpp run.cpp)

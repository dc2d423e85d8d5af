target_sources(skerry_workflows PRIVATE beam.cpp choose_map.cpp demo_observation.cpp output_cards.cpp
  passes.cpp preview.cpp output.cpp run.cpp setup.cpp sorted_input.cpp)

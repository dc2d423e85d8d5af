target_sources(skerry_workflows PRIVATE beam.cpp choose_map.cpp demo_observation.cpp output.cpp
  passes.cpp preview.cpp run.cpp setup.cpp sorted_input.cpp)

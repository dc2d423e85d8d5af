target_sources(skerry_workflows PRIVATE assimilation.cpp config.cpp deck_weather.cpp example.cpp fit.cpp
  forecast.cpp geography.cpp heights.cpp insertion.cpp oudin.cpp
  layouts.cpp noise_source.cpp observations.cpp outputs.cpp
  population.cpp preview.cpp record.cpp reported_weather.cpp restart.cpp river.cpp run.cpp scene.cpp
  scoreboard.cpp stations.cpp)

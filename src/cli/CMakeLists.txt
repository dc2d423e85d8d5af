# All but the flags, so that tests can link it.
add_library(skerry_jobs STATIC
  interrupts.cpp session.cpp
  ensemble/assimilation.cpp ensemble/config.cpp ensemble/deck_weather.cpp ensemble/example.cpp
  ensemble/fit.cpp ensemble/forecast.cpp ensemble/geography.cpp ensemble/layouts.cpp
  ensemble/noise_source.cpp ensemble/observations.cpp ensemble/outputs.cpp ensemble/population.cpp
  ensemble/preview.cpp ensemble/record.cpp ensemble/reported_weather.cpp ensemble/restart.cpp
  ensemble/river.cpp ensemble/run.cpp ensemble/scene.cpp ensemble/scoreboard.cpp
  ensemble/stations.cpp
  grid/choose_map.cpp grid/demo_observation.cpp grid/output_cards.cpp grid/passes.cpp
  grid/preview.cpp grid/product.cpp grid/run.cpp grid/setup.cpp grid/sorted_input.cpp
  mesh/files.cpp mesh/neighbours.cpp mesh/picture.cpp mesh/report.cpp
  runoff/inputs.cpp runoff/network.cpp runoff/run.cpp runoff/spacing.cpp
  snow/case.cpp snow/example_deck.cpp snow/forcing.cpp snow/layouts.cpp snow/outputs.cpp
  snow/preview.cpp snow/restart.cpp snow/run.cpp
  stream/report.cpp stream/run.cpp
  water/checkpoint.cpp water/config.cpp water/example.cpp water/outputs.cpp water/run.cpp
  water/surface_file.cpp
  wsm5/budget.cpp wsm5/demo_input.cpp wsm5/product.cpp wsm5/run.cpp wsm5/weather.cpp)
skerry_configure_target(skerry_jobs)
target_link_libraries(skerry_jobs PUBLIC skerry_io skerry::ensemble_host skerry::grid_host skerry::mesh_host
                      skerry::stream_host skerry::wsm5_host fmt::fmt nlohmann_json::nlohmann_json)

add_executable(skerry commands.cpp demo.cpp grid.cpp hcgrid.cpp info.cpp main.cpp mesh.cpp
               runoff.cpp snow.cpp stream.cpp wsm5.cpp)
skerry_configure_target(skerry)
target_compile_options(skerry PRIVATE $<$<CONFIG:Release>:-O1>)  # it only parses flags
target_link_libraries(skerry PRIVATE skerry_jobs CLI11::CLI11)
install(TARGETS skerry)

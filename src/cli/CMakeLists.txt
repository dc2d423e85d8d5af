# All but the flags, so that tests can link it.
add_library(skerry_jobs STATIC interrupts.cpp session.cpp)
skerry_configure_target(skerry_jobs)
target_link_libraries(skerry_jobs PUBLIC skerry_io fmt::fmt nlohmann_json::nlohmann_json)

add_executable(skerry commands.cpp demo.cpp info.cpp main.cpp)
skerry_configure_target(skerry)
target_compile_options(skerry PRIVATE $<$<CONFIG:Release>:-O1>)  # it only parses flags
target_link_libraries(skerry PRIVATE skerry_jobs CLI11::CLI11)
if(SKBUILD)
  install(TARGETS skerry DESTINATION "${SKBUILD_SCRIPTS_DIR}" COMPONENT python)
else()
  install(TARGETS skerry)
endif()

function(_skerry_add_commands module)
  cmake_parse_arguments(PARSE_ARGV 1 of "" "" "FLAGS;JOBS")
  if(TARGET skerry::${module})
    target_sources(skerry PRIVATE ${of_FLAGS})
    target_sources(skerry_jobs PRIVATE ${of_JOBS})
    target_link_libraries(skerry_jobs PUBLIC skerry::${module}_host)
  endif()
endfunction()

_skerry_add_commands(stream FLAGS stream.cpp JOBS stream/report.cpp stream/run.cpp)
_skerry_add_commands(grid FLAGS grid.cpp hcgrid.cpp JOBS
  grid/choose_map.cpp grid/demo_observation.cpp grid/output_cards.cpp grid/passes.cpp
  grid/preview.cpp grid/product.cpp grid/run.cpp grid/setup.cpp grid/sorted_input.cpp)
_skerry_add_commands(wsm5 FLAGS wsm5.cpp JOBS
  wsm5/budget.cpp wsm5/demo_input.cpp wsm5/product.cpp wsm5/run.cpp wsm5/weather.cpp)
_skerry_add_commands(snow FLAGS snow.cpp JOBS
  snow/case.cpp snow/example_deck.cpp snow/forcing.cpp snow/layouts.cpp snow/outputs.cpp
  snow/preview.cpp snow/restart.cpp snow/run.cpp)
_skerry_add_commands(ensemble FLAGS runoff.cpp JOBS
  ensemble/assimilation.cpp ensemble/config.cpp ensemble/deck_weather.cpp ensemble/example.cpp
  ensemble/fit.cpp ensemble/forecast.cpp ensemble/geography.cpp ensemble/layouts.cpp
  ensemble/noise_source.cpp ensemble/observations.cpp ensemble/outputs.cpp ensemble/population.cpp
  ensemble/preview.cpp ensemble/record.cpp ensemble/reported_weather.cpp ensemble/restart.cpp
  ensemble/river.cpp ensemble/run.cpp ensemble/scene.cpp ensemble/scoreboard.cpp
  ensemble/stations.cpp runoff/inputs.cpp runoff/network.cpp runoff/run.cpp spacing.cpp)
_skerry_add_commands(mesh FLAGS mesh.cpp JOBS
  mesh/files.cpp mesh/neighbours.cpp mesh/picture.cpp mesh/report.cpp spacing.cpp
  water/checkpoint.cpp water/config.cpp water/example.cpp water/outputs.cpp water/run.cpp
  water/surface_file.cpp)

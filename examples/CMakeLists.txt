add_executable(example_grid_host grid_host.cpp)
skerry_configure_target(example_grid_host)
target_link_libraries(example_grid_host PRIVATE skerry::grid_host)

foreach(module grid snow wsm5)
  add_executable(example_${module}_views ${module}_views.cpp)
  skerry_configure_kokkos_target(example_${module}_views)
  target_link_libraries(example_${module}_views PRIVATE skerry::${module})
endforeach()

foreach(example grid_host grid_views snow_views wsm5_views)
  skerry_add_test(example.${example} example_${example})
  skerry_skip_without_gpu(example.${example})
endforeach()

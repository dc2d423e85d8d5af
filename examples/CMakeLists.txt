add_executable(example_grid_host grid_host.cpp)
skerry_configure_target(example_grid_host)
target_link_libraries(example_grid_host PRIVATE skerry::grid_host)

add_executable(example_grid_views grid_views.cpp)
skerry_configure_kokkos_target(example_grid_views)
target_link_libraries(example_grid_views PRIVATE skerry::grid)

foreach(example grid_host grid_views)
  skerry_add_test(example.${example} example_${example})
  skerry_skip_without_gpu(example.${example})
endforeach()

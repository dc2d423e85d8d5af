add_library(skerry_perf_kernels STATIC dam_break_case.cpp flood_case.cpp ensemble_case.cpp grid_cases.cpp
            mesh_cases.cpp microphysics_case.cpp microphysics_host_case.cpp river_case.cpp snow_case.cpp)
skerry_configure_kokkos_target(skerry_perf_kernels)
target_link_libraries(skerry_perf_kernels PRIVATE skerry::ensemble skerry::grid skerry::mesh skerry::wsm5
                      skerry::shallow_water skerry::wsm5_c $<LINK_ONLY:skerry_workflows>)

add_executable(skerry-perf baseline.cpp grid_problem.cpp main.cpp stream_case.cpp)
skerry_configure_target(skerry-perf)
target_include_directories(skerry-perf PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(skerry-perf PRIVATE skerry_perf_kernels skerry::grid_host skerry::stream_host
                      skerry_io CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)

skerry_add_test(perf.quick skerry-perf --quick)
skerry_skip_without_gpu(perf.quick)
skerry_add_test(perf.options sh "${PROJECT_SOURCE_DIR}/tests/cli/run_pytest.sh" $<TARGET_FILE:skerry-perf>
                "${PROJECT_SOURCE_DIR}/tests/perf/test_options.py")

if(SKERRY_ENABLE_FORTRAN AND CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  add_executable(wsm5-caller "${PROJECT_SOURCE_DIR}/src/bindings/fortran/module_mp_wsm5.F90" wsm5_caller.f90)
  target_compile_options(wsm5-caller PRIVATE -fopenmp -ffpe-summary=none)
  target_link_options(wsm5-caller PRIVATE -fopenmp)
  target_link_libraries(wsm5-caller PRIVATE skerry::wrf)
  skerry_add_test(perf.wsm5_caller wsm5-caller quick)
  skerry_skip_without_gpu(perf.wsm5_caller)
endif()

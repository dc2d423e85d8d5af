add_library(skerry_test_support INTERFACE)
target_include_directories(skerry_test_support INTERFACE . "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_definitions(skerry_test_support INTERFACE SKERRY_CATCH_VERSION=${Catch2_VERSION_MAJOR})
# A header, because Kokkos's compiler launcher strips the quotes from a definition.
file(CONFIGURE OUTPUT test_data.hpp
     CONTENT "#define SKERRY_TEST_DATA \"${CMAKE_CURRENT_SOURCE_DIR}/data\"\n")
target_link_libraries(skerry_test_support INTERFACE Catch2::Catch2)

# Tests that include Kokkos are apart, since nvcc compiles them in a CUDA build.
add_library(skerry_kokkos_tests OBJECT
  core/kernels_test.cpp core/labels_test.cpp core/quick_math_test.cpp grid/views_test.cpp stream/verification_test.cpp
  assim/on_backend.cpp mesh/mesh_test.cpp runoff/models_test.cpp snow/members_test.cpp
  snow/model_test.cpp snow/physics_test.cpp microphysics/physics_test.cpp
  microphysics/transfer_test.cpp microphysics/views_test.cpp)
skerry_configure_kokkos_target(skerry_kokkos_tests)
target_link_libraries(skerry_kokkos_tests PRIVATE skerry_test_support skerry::basin skerry::ensemble skerry::grid
                      skerry::mesh skerry::stream skerry::wsm5)

add_executable(skerry-tests $<TARGET_OBJECTS:skerry_kokkos_tests> support/main.cpp
  assim/properties_test.cpp assim/reference_test.cpp basin/model_test.cpp ensemble/backends_test.cpp
  grid/gridder_test.cpp grid/passes_test.cpp grid/reference_test.cpp grid/spectra_test.cpp
  core/arithmetic_test.cpp core/backend_choice_test.cpp core/system_test.cpp
  io/damage_test.cpp io/deck_file_test.cpp io/files_test.cpp
  io/accumulation_test.cpp io/gridded_test.cpp io/netcdf_test.cpp io/text_test.cpp
  io/units_test.cpp
  shallow_water/model_test.cpp stream/stream_test.cpp microphysics/reference_test.cpp)
skerry_configure_target(skerry-tests)
target_link_libraries(skerry-tests PRIVATE skerry_test_support skerry_eigen skerry_workflows
                      skerry_netcdf skerry::wsm5_c)
target_compile_options(skerry-tests PRIVATE $<$<CONFIG:Release>:-O1>)  # builds sooner
if(SKERRY_UNITY_BUILD)  # Catch2 and Kokkos take longer to compile than a folder of tests
  set_target_properties(skerry_kokkos_tests skerry-tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()

# Each public header compiles alone, and only those that say so need Kokkos.
file(GLOB_RECURSE headers RELATIVE "${PROJECT_SOURCE_DIR}/include" CONFIGURE_DEPENDS
     "${PROJECT_SOURCE_DIR}/include/*.h*")
add_library(skerry_host_headers OBJECT)
add_library(skerry_kokkos_headers OBJECT)
skerry_configure_target(skerry_host_headers)
skerry_configure_kokkos_target(skerry_kokkos_headers)
target_link_libraries(skerry_host_headers PRIVATE skerry::core_host)
target_link_libraries(skerry_kokkos_headers PRIVATE skerry::core)
if(SKERRY_GPU_BACKEND)  # its compiler is slow, so it takes them together
  set_target_properties(skerry_kokkos_headers PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()
foreach(header ${headers})
  set(source "${CMAKE_CURRENT_BINARY_DIR}/headers/${header}.cpp")
  file(CONFIGURE OUTPUT "${source}" CONTENT "#include <${header}>\n")
  file(STRINGS "${PROJECT_SOURCE_DIR}/include/${header}" uses_kokkos REGEX "#include <(Kokkos|skerry/core/(kokkos_compat|launch|math|occupancy|parallel|transfer|workspace)[.])")
  if(uses_kokkos)
    target_sources(skerry_kokkos_headers PRIVATE "${source}")
  else()
    target_sources(skerry_host_headers PRIVATE "${source}")
  endif()
endforeach()

# A backend that is not built, or has no GPU, shows as skipped.
set(SKERRY_TESTED_GPU cuda)
if(HIP IN_LIST SKERRY_BACKENDS)
  set(SKERRY_TESTED_GPU hip)
endif()
foreach(module core stream grid wsm5 wsm6 snow assim runoff ensemble basin mesh shallow_water)
  foreach(backend serial openmp ${SKERRY_TESTED_GPU})
    skerry_add_test(${module}.${backend} skerry-tests --backend ${backend} [${module}])
  endforeach()
  skerry_add_test(${module}.small_gpu skerry-tests --backend ${SKERRY_TESTED_GPU} --small-gpu [${module}])
endforeach()
foreach(ranks 1 2 3 4)
  skerry_add_mpi_test(mesh.ranks_${ranks} ${ranks} $<TARGET_FILE:skerry-tests> [mesh])
endforeach()
skerry_add_mpi_test(shallow_water.ranks_3 3 $<TARGET_FILE:skerry-tests> "a step of shallow*")
# Alone in a fresh process, as in a user's program, with no earlier test to hide an unset state.
skerry_add_test(grid.double_first skerry-tests "the kernels have*")
skerry_add_test(io skerry-tests [io])
skerry_add_test(physics skerry-tests [physics])
add_subdirectory(microphysics)

# The mesh's own kernel, with bounds checks, on a View that is one element short.
add_executable(skerry-overrun core/overrun.cpp)
skerry_configure_kokkos_target(skerry-overrun)
target_compile_definitions(skerry-overrun PRIVATE KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK=)
target_link_libraries(skerry-overrun PRIVATE skerry::core)
skerry_add_test(core.bounds_check sh -c "$<TARGET_FILE:skerry-overrun> 2>&1 | cat")
set_tests_properties(core.bounds_check PROPERTIES PASS_REGULAR_EXPRESSION "within bounds.*bounds")
skerry_skip_without_gpu(core.bounds_check)

file(GLOB suites RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/cli" CONFIGURE_DEPENDS cli/test_*.py)
list(TRANSFORM suites REPLACE "^test_(.*)[.]py$" "\\1")
foreach(suite ${suites})
  skerry_add_test(command.${suite} sh "${CMAKE_CURRENT_SOURCE_DIR}/cli/run_pytest.sh"
                  $<TARGET_FILE:skerry> "${CMAKE_CURRENT_SOURCE_DIR}/cli/test_${suite}.py")
  set_property(TEST command.${suite} APPEND PROPERTY ENVIRONMENT "SKERRY_MPIEXEC=${MPIEXEC_EXECUTABLE}")
endforeach()
add_subdirectory(fuzz)
add_subdirectory(package)
add_subdirectory(python)

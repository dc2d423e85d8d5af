# The Fortran modules, against the library that WRF links.
if(NOT SKERRY_ENABLE_FORTRAN OR NOT CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  skerry_add_test(fortran sh -c "echo skipped: this build has no gfortran && exit 77")
  return()
endif()

file(GLOB modules "${PROJECT_SOURCE_DIR}/src/bindings/fortran/*.F90")
foreach(precision single double)
  set(target fortran_test_${precision})
  add_executable(${target} ${modules} ccpp_kind_types.f90 fortran_test.F90)
  set_target_properties(${target} PROPERTIES Fortran_MODULE_DIRECTORY ${precision})
  target_compile_options(${target} PRIVATE -O1 -fopenmp -fcheck=bounds -std=f2008 -ffpe-summary=none)
  target_link_options(${target} PRIVATE -fopenmp)
  target_link_libraries(${target} PRIVATE skerry::wrf skerry_netcdf)
  foreach(scheme wsm5 wsm6)
    foreach(backend serial openmp ${SKERRY_TESTED_GPU})
      skerry_add_test(fortran.${scheme}.${precision}.${backend} sh "${CMAKE_CURRENT_SOURCE_DIR}/run_fortran.sh"
                      $<TARGET_FILE:${target}> ${scheme} "${PROJECT_SOURCE_DIR}/tests/data/${scheme}" ${backend})
    endforeach()
  endforeach()
endforeach()
target_compile_options(fortran_test_double PRIVATE -fdefault-real-8)

skerry_add_test(fortran.swap sh "${PROJECT_SOURCE_DIR}/tests/cli/run_pytest.sh" $<TARGET_FILE:skerry>
                "${CMAKE_CURRENT_SOURCE_DIR}/test_swap.py")
set_property(TEST fortran.swap APPEND PROPERTY ENVIRONMENT "SKERRY_CMAKE=${CMAKE_COMMAND}"
             "FC=${CMAKE_Fortran_COMPILER}")

# The Fortran module, against the library that WRF links.
if(NOT SKERRY_ENABLE_FORTRAN OR NOT CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  skerry_add_test(fortran sh -c "echo skipped: this build has no gfortran && exit 77")
  return()
endif()

foreach(precision single double)
  set(target fortran_test_${precision})
  add_executable(${target} "${PROJECT_SOURCE_DIR}/src/bindings/fortran/module_mp_wsm5.F90" fortran_test.F90)
  set_target_properties(${target} PROPERTIES Fortran_MODULE_DIRECTORY ${precision})
  target_compile_options(${target} PRIVATE -O1 -fopenmp -fcheck=bounds -std=f2008 -ffpe-summary=none)
  target_link_options(${target} PRIVATE -fopenmp)
  target_link_libraries(${target} PRIVATE skerry::wrf skerry_netcdf)
  foreach(backend serial openmp ${SKERRY_TESTED_GPU})
    skerry_add_test(fortran.${precision}.${backend} sh "${CMAKE_CURRENT_SOURCE_DIR}/run_fortran.sh"
                    $<TARGET_FILE:${target}> "${PROJECT_SOURCE_DIR}/tests/data/wsm5" ${backend})
  endforeach()
endforeach()
target_compile_options(fortran_test_double PRIVATE -fdefault-real-8)

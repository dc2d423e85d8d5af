# What this build has found, for the builds that the tests make.
file(CONFIGURE OUTPUT settings.cmake @ONLY CONTENT [[
set(CMAKE_CXX_COMPILER "@CMAKE_CXX_COMPILER@" CACHE FILEPATH "")
set(CMAKE_CXX_FLAGS "@CMAKE_CXX_FLAGS@" CACHE STRING "")
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
]])

set(_suites backends recipe untested)
if(SKERRY_INSTALL)
  list(APPEND _suites installed)
endif()
foreach(suite ${_suites})
  skerry_add_test(package.${suite} sh "${PROJECT_SOURCE_DIR}/tests/cli/run_pytest.sh"
                  $<TARGET_FILE:skerry> "${CMAKE_CURRENT_SOURCE_DIR}/test_${suite}.py")
  set_property(TEST package.${suite} APPEND PROPERTY ENVIRONMENT "SKERRY_CMAKE=${CMAKE_COMMAND}"
               "SKERRY_BUILD=${PROJECT_BINARY_DIR}" ${SKERRY_MPI_TEST_ENVIRONMENT})
endforeach()

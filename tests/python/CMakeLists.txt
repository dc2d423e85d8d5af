if(NOT SKERRY_ENABLE_PYTHON)
  skerry_add_test(python sh -c "echo skipped: SKERRY_ENABLE_PYTHON is off && exit 77")
  return()
endif()

set(SKERRY_SECOND_PYTHON "" CACHE FILEPATH "Another environment of the same Python to test in")
function(_skerry_test_python name interpreter)
  skerry_add_test(${name} sh "${CMAKE_CURRENT_SOURCE_DIR}/run_pytest.sh" "${interpreter}"
                  "${PROJECT_BINARY_DIR}/python")
endfunction()
_skerry_test_python(python "${Python_EXECUTABLE}")
if(SKERRY_SECOND_PYTHON)
  _skerry_test_python(python.second "${SKERRY_SECOND_PYTHON}")
endif()

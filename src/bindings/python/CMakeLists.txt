# Apart from nanobind, which nvcc then never sees.
add_library(skerry_python_facade STATIC native/core.cpp)
skerry_configure_kokkos_target(skerry_python_facade)
target_link_libraries(skerry_python_facade PRIVATE skerry::core)
foreach(module ${SKERRY_MODULES})
  target_sources(skerry_python_facade PRIVATE native/${module}.cpp)
  target_link_libraries(skerry_python_facade PRIVATE skerry::${module})
endforeach()

# The package can be imported from python/ in the build folder.
set(package "${PROJECT_BINARY_DIR}/python/skerry")
nanobind_add_module(skerry_python NOSTRIP native/module.cpp)
skerry_configure_target(skerry_python)
skerry_keep_from_nvcc(nanobind-static)
skerry_treat_as_system(nanobind-static)
target_link_libraries(skerry_python PRIVATE skerry_python_facade skerry::core_host)
# Another extension may hold a Kokkos of its own.
target_link_options(skerry_python PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
set_target_properties(skerry_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}")

file(GLOB sources CONFIGURE_DEPENDS skerry/*.py skerry/*.pyi skerry/py.typed)
file(MAKE_DIRECTORY "${package}")
foreach(source ${sources})
  get_filename_component(name "${source}" NAME)
  file(CREATE_LINK "${source}" "${package}/${name}" SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS skerry_python DESTINATION skerry COMPONENT python)
  return()
endif()
set(site "lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages")
set(SKERRY_PYTHON_INSTALL_DIR "${site}" CACHE STRING "Where the Python package goes, below the prefix")
cmake_path(ABSOLUTE_PATH SKERRY_PYTHON_INSTALL_DIR BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}"
           OUTPUT_VARIABLE site)
file(RELATIVE_PATH libraries "${site}/skerry" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_property(TARGET skerry_python APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${libraries}")
install(TARGETS skerry_python DESTINATION "${SKERRY_PYTHON_INSTALL_DIR}/skerry")
install(FILES ${sources} DESTINATION "${SKERRY_PYTHON_INSTALL_DIR}/skerry")

if(SKERRY_ENABLE_PYTHON)
  add_subdirectory(python)
endif()
if(SKERRY_BUILD_CLI AND SKERRY_HAS_ENSEMBLE)
  # For hosts that load it at run time. It is never unloaded, since Kokkos's threads stay.
  add_library(skerry_bmi SHARED c/bmi.cpp)
  skerry_configure_target(skerry_bmi)
  target_link_libraries(skerry_bmi PRIVATE skerry::core_host $<LINK_ONLY:skerry_workflows>)
  target_link_options(skerry_bmi PRIVATE LINKER:--as-needed LINKER:--no-undefined LINKER:-z,nodelete
                      "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/c/bmi_exports.map")
  if(SKERRY_INSTALL)
    install(TARGETS skerry_bmi)
  endif()
endif()
if(NOT SKERRY_ENABLE_WSM5)
  return()
endif()

add_library(skerry_microphysics_c OBJECT c/microphysics_service.cpp c/wsm5.cpp c/wsm6.cpp)
skerry_configure_target(skerry_microphysics_c)
target_link_libraries(skerry_microphysics_c PRIVATE skerry::wsm5_host)

# The C interface of both schemes, for a CMake project that shares one Kokkos among its parts.
add_library(skerry_wsm5_c $<TARGET_OBJECTS:skerry_microphysics_c>)
target_link_libraries(skerry_wsm5_c PUBLIC skerry::wsm5_host)
set_target_properties(skerry_wsm5_c PROPERTIES EXPORT_NAME wsm5_c)
add_library(skerry::wsm5_c ALIAS skerry_wsm5_c)
add_library(skerry_wsm6_c INTERFACE)
target_link_libraries(skerry_wsm6_c INTERFACE skerry_wsm5_c)
set_target_properties(skerry_wsm6_c PROPERTIES EXPORT_NAME wsm6_c)
add_library(skerry::wsm6_c ALIAS skerry_wsm6_c)

# The same as one shared library with Kokkos hidden inside, for WRF's own build system. It does
# without MPI, so the host may use any.
add_library(skerry_wrf SHARED $<TARGET_OBJECTS:skerry_microphysics_c>)
target_link_libraries(skerry_wrf PRIVATE skerry::wsm5_host)
target_include_directories(skerry_wrf INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
                           "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_options(skerry_wrf PRIVATE LINKER:--as-needed LINKER:--no-undefined
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map")
if(Cuda IN_LIST SKERRY_BACKENDS)
  # Kokkos 5 links the driver's libcuda.so.1, which a machine that only builds may lack.
  target_link_options(skerry_wrf INTERFACE LINKER:--allow-shlib-undefined)
endif()
set_target_properties(skerry_wrf PROPERTIES SOVERSION 1 EXPORT_NAME wrf)
add_library(skerry::wrf ALIAS skerry_wrf)

# skerry-wrf-swap finds the modules and the library from the folder `bin`, in which it will lie.
function(_skerry_write_swap_script folder bin sources libraries)
  file(RELATIVE_PATH SKERRY_SWAP_SOURCES "${bin}" "${sources}")
  file(RELATIVE_PATH SKERRY_SWAP_LIBRARIES "${bin}" "${libraries}")
  configure_file(fortran/skerry-wrf-swap.in "${folder}/skerry-wrf-swap" @ONLY)
endfunction()
get_target_property(_libraries skerry_wrf LIBRARY_OUTPUT_DIRECTORY)
if(NOT _libraries)
  set(_libraries "${CMAKE_CURRENT_BINARY_DIR}")
endif()
file(REAL_PATH "${PROJECT_BINARY_DIR}" _build)  # ".." from the script leaves the real folder
file(MAKE_DIRECTORY "${_libraries}")
file(REAL_PATH "${_libraries}" _libraries)
_skerry_write_swap_script("${_build}/bin" "${_build}/bin" "${CMAKE_CURRENT_SOURCE_DIR}/fortran" "${_libraries}")
if(SKERRY_INSTALL)
  _skerry_write_swap_script("${CMAKE_CURRENT_BINARY_DIR}/to-install" "${CMAKE_INSTALL_FULL_BINDIR}"
                            "${CMAKE_INSTALL_FULL_DATADIR}/skerry" "${CMAKE_INSTALL_FULL_LIBDIR}")
  install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/to-install/skerry-wrf-swap" TYPE BIN)
endif()

if(SKERRY_ENABLE_FORTRAN)
  include(SkerryFortran)
  skerry_add_fortran_modules("${CMAKE_CURRENT_SOURCE_DIR}/fortran")
endif()

# The libraries, their headers and the CMake package. No path in it names the prefix.

include(CMakePackageConfigHelpers)
set(_package "${CMAKE_INSTALL_LIBDIR}/cmake/skerry")
set(_sources "${CMAKE_INSTALL_DATADIR}/skerry")

set(SKERRY_COMPONENTS core ${SKERRY_MODULES})
foreach(_module ${SKERRY_COMPONENTS})
  install(TARGETS skerry_${_module} skerry_${_module}_host EXPORT skerryTargets)
  install(DIRECTORY include/skerry/${_module} DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/skerry")
endforeach()
if(SKERRY_HAS_ENSEMBLE AND SKERRY_BUILD_CLI AND BUILD_SHARED_LIBS)
  install(TARGETS skerry_ensemble)
endif()
if(SKERRY_ENABLE_WSM5)
  install(TARGETS skerry_wsm5_c EXPORT skerryTargets)
  # Apart, so that a project without C++ can use it.
  install(TARGETS skerry_wrf EXPORT skerryWrfTargets)
  install(EXPORT skerryWrfTargets NAMESPACE skerry:: DESTINATION "${_package}")
  install(FILES src/bindings/fortran/module_mp_wsm5.F90 DESTINATION "${_sources}")
  install(FILES cmake/SkerryFortran.cmake DESTINATION "${_package}")
  list(APPEND SKERRY_COMPONENTS wrf fortran)
endif()
install(EXPORT skerryTargets NAMESPACE skerry:: DESTINATION "${_package}")

configure_package_config_file(cmake/skerryConfig.cmake.in "${PROJECT_BINARY_DIR}/package/skerryConfig.cmake"
                              INSTALL_DESTINATION "${_package}" PATH_VARS _sources)
# Programs written for one release work with every later one.
write_basic_package_version_file("${PROJECT_BINARY_DIR}/package/skerryConfigVersion.cmake"
                                 COMPATIBILITY AnyNewerVersion)
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION "${_package}")

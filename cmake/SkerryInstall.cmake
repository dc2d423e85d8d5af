# The libraries, their headers and the CMake package. No path in it names the prefix.

include(CMakePackageConfigHelpers)
set(_package "${CMAKE_INSTALL_LIBDIR}/cmake/skerry")
set(_sources "${CMAKE_INSTALL_DATADIR}/skerry")

set(SKERRY_COMPONENTS core ${SKERRY_MODULES})
foreach(_module ${SKERRY_COMPONENTS})
  install(TARGETS skerry_${_module} skerry_${_module}_host EXPORT skerryTargets)
  install(DIRECTORY include/skerry/${_module} DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/skerry")
endforeach()
if(SKERRY_ENABLE_WSM5)
  install(TARGETS skerry_microphysics skerry_microphysics_host EXPORT skerryTargets)
  install(TARGETS skerry_wsm5_c skerry_wsm6_c EXPORT skerryTargets)
  # Apart, so that a project without C++ can use it.
  install(TARGETS skerry_wrf EXPORT skerryWrfTargets)
  install(EXPORT skerryWrfTargets NAMESPACE skerry:: DESTINATION "${_package}")
  install(DIRECTORY src/bindings/fortran/ DESTINATION "${_sources}" FILES_MATCHING PATTERN "*.F90")
  install(FILES cmake/SkerryFortran.cmake DESTINATION "${_package}")
  list(APPEND SKERRY_COMPONENTS wrf fortran)
endif()
install(EXPORT skerryTargets NAMESPACE skerry:: DESTINATION "${_package}")

# Takes other projects' libraries out of what `target` exports, and lists their files. A user
# includes none of their headers, so skerryConfig.cmake has only those files to find.
function(_skerry_export_without_libraries target)
  get_target_property(links ${target} INTERFACE_LINK_LIBRARIES)
  set(exported "")
  foreach(link ${links})
    string(REGEX REPLACE "^[$]<LINK_ONLY:(.*)>$" "\\1" name "${link}")
    set(is_imported OFF)
    if(TARGET ${name})
      get_target_property(is_imported ${name} IMPORTED)
      get_target_property(type ${name} TYPE)
    endif()
    if(is_imported)
      set(link "$<BUILD_INTERFACE:${link}>")
      if(type STREQUAL "INTERFACE_LIBRARY")
        get_target_property(files ${name} INTERFACE_LINK_LIBRARIES)
      else()
        get_target_property(files ${name} LOCATION)
      endif()
      list(FILTER files INCLUDE REGEX "^/")
      list(APPEND SKERRY_FILE_LIBRARIES ${files})
    endif()
    list(APPEND exported "${link}")
  endforeach()
  set_property(TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES ${exported})
  list(REMOVE_DUPLICATES SKERRY_FILE_LIBRARIES)
  set(SKERRY_FILE_LIBRARIES ${SKERRY_FILE_LIBRARIES} PARENT_SCOPE)
endfunction()

# Apart, so that the user of a module needs no file library.
if(SKERRY_BUILD_CLI)
  foreach(_name io workflows)
    _skerry_export_without_libraries(skerry_${_name})
    set_target_properties(skerry_${_name} PROPERTIES EXPORT_NAME ${_name})
    install(TARGETS skerry_${_name} EXPORT skerryWorkflowsTargets)
  endforeach()
  if(SKERRY_HAS_ENSEMBLE)
    install(TARGETS skerry_ensemble skerry_ensemble_host skerry_basin skerry_basin_host
            EXPORT skerryWorkflowsTargets)
  endif()
  install(EXPORT skerryWorkflowsTargets NAMESPACE skerry:: DESTINATION "${_package}")
  install(DIRECTORY include/skerry/workflows DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/skerry")
  list(APPEND SKERRY_COMPONENTS workflows)
endif()

configure_package_config_file(cmake/skerryConfig.cmake.in "${PROJECT_BINARY_DIR}/package/skerryConfig.cmake"
                              INSTALL_DESTINATION "${_package}" PATH_VARS _sources)
# Programs written for one release work with every later one.
write_basic_package_version_file("${PROJECT_BINARY_DIR}/package/skerryConfigVersion.cmake"
                                 COMPATIBILITY AnyNewerVersion)
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION "${_package}")

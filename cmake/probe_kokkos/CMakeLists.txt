# Looks at an installed Kokkos from a directory of its own, so that the imported targets of one
# that does not serve stay out of the build.
find_package(Kokkos CONFIG QUIET OPTIONAL_COMPONENTS separable_compilation)
if(Kokkos_FOUND)
  set(_installed_version "${Kokkos_VERSION}" PARENT_SCOPE)
  set(_installed_devices "${Kokkos_DEVICES}" PARENT_SCOPE)
endif()

# Everything but Kokkos and Catch2. A missing package is an error that says what to install.

macro(skerry_find_package name debian_package)
  find_package(${name} QUIET)
  if(NOT ${name}_FOUND)
    message(FATAL_ERROR "${name} was not found. Install it (Debian: ${debian_package}), or run "
                        "./quickstart build, which installs all that is missing.")
  endif()
endmacro()

macro(_skerry_find_with_pkg_config name debian_package)
  pkg_check_modules(${name} QUIET IMPORTED_TARGET ${name})
  if(NOT ${name}_FOUND)
    message(FATAL_ERROR "pkg-config does not know ${name}. Install it (Debian: ${debian_package}), "
                        "or pass -DSKERRY_BUILD_CLI=OFF to build the library alone.")
  endif()
endmacro()

set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "skerry uses MPI's C interface")
if(NOT DEFINED SKERRY_ENABLE_MPI OR SKERRY_ENABLE_MPI)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
option(SKERRY_ENABLE_MPI "Share work among MPI ranks" ${MPI_FOUND})
if(SKERRY_ENABLE_MPI AND NOT MPI_FOUND)
  message(FATAL_ERROR "SKERRY_ENABLE_MPI is on, but MPI was not found (Debian: libopenmpi-dev).")
endif()

if(SKERRY_BUILD_CLI)
  skerry_find_package(CLI11 libcli11-dev)
  skerry_find_package(fmt libfmt-dev)
  skerry_find_package(nlohmann_json nlohmann-json3-dev)
  skerry_find_package(ZLIB zlib1g-dev)
  skerry_find_package(PNG libpng-dev)
  skerry_find_package(PkgConfig pkg-config)
  _skerry_find_with_pkg_config(cfitsio libcfitsio-dev)
  _skerry_find_with_pkg_config(wcslib wcslib-dev)
elseif(SKERRY_BUILD_TESTS OR SKERRY_BUILD_PERF)
  message(FATAL_ERROR "The tests and skerry-perf need SKERRY_BUILD_CLI. "
                      "Also pass -DSKERRY_BUILD_TESTS=OFF -DSKERRY_BUILD_PERF=OFF.")
endif()

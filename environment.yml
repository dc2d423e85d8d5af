# Compilers and libraries from conda-forge, for a machine without apt or without root.
# docs/building.md has the commands.
name: skerry
channels:
  - conda-forge
  - nodefaults
dependencies:
  # To build
  - cmake
  - gfortran=16
  - gxx=16
  - make
  # Libraries
  - cairo
  - cfitsio
  - cli11
  - eigen
  - meson  # for ERFA
  - fmt
  - howardhinnant_date
  - icu
  - libgdal-core
  - libgdal-netcdf
  - libnetcdf
  - libpng
  - mpich
  - nlohmann_json
  - tomlplusplus
  - wcslib
  - zlib
  # For the Python package and the tests
  - astropy-base
  - catch2
  - nanobind
  - netcdf4
  - pip
  - pytest
  - xarray

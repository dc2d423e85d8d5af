# Language level, build type and the flags that skerry's own targets get.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
  if(NOT DEFINED CMAKE_INSTALL_RPATH)  # relative, so that the prefix can move
    file(RELATIVE_PATH _libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
    set(CMAKE_INSTALL_RPATH "$ORIGIN" "$ORIGIN/${_libraries}")
    set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
endif()
if(NOT CMAKE_CXX_STANDARD)
  set(CMAKE_CXX_STANDARD 17)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# x86-64-v3 (AVX2 and FMA) rather than native, so that a login node's binary runs on the cluster.
if(NOT DEFINED SKERRY_CPU_ARCH)
  set(_arch "")
  if(NOT CMAKE_CROSSCOMPILING AND EXISTS /proc/cpuinfo)
    file(STRINGS /proc/cpuinfo _flags REGEX "^flags" LIMIT_COUNT 1)
    include(CheckCXXCompilerFlag)
    check_cxx_compiler_flag(-march=x86-64-v3 SKERRY_COMPILER_HAS_V3)
    if(SKERRY_COMPILER_HAS_V3 AND _flags MATCHES " avx2" AND _flags MATCHES " fma"
       AND NOT CMAKE_CXX_FLAGS MATCHES "-march=")
      set(_arch x86-64-v3)
    endif()
  endif()
  set(SKERRY_CPU_ARCH "${_arch}" CACHE STRING "Value of -march for skerry's code; empty for none")
endif()

set(SKERRY_COMPILE_OPTIONS "")
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # These let loops with square roots and selects vectorise. NaN and infinity keep their meaning.
  list(APPEND SKERRY_COMPILE_OPTIONS -fno-math-errno -fno-trapping-math -ffp-contract=fast
       -Wall -Wextra)
  if(CMAKE_CXX_COMPILER_ID MATCHES Clang)  # which warns of each simd loop that it leaves scalar
    list(APPEND SKERRY_COMPILE_OPTIONS -Wno-pass-failed)
  endif()
  if(SKERRY_CPU_ARCH)
    list(APPEND SKERRY_COMPILE_OPTIONS -march=${SKERRY_CPU_ARCH})
  endif()
endif()

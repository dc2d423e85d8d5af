# The GPU architecture: the user's Kokkos_ARCH_*, else this machine's GPU, else Hopper.

set(_SKERRY_CUDA_ARCHS PASCAL60 PASCAL61 VOLTA70 VOLTA72 TURING75 AMPERE80 AMPERE86 ADA89 HOPPER90
    BLACKWELL100 BLACKWELL120)

# Sets `result` to the compute capability that is built for (90 for Hopper), or to 0.
function(skerry_cuda_arch_number result)
  set(${result} 0 PARENT_SCOPE)
  foreach(arch ${_SKERRY_CUDA_ARCHS} AMPERE87 BLACKWELL103 BLACKWELL121)  # of later Kokkos only
    if(Kokkos_ARCH_${arch} OR arch IN_LIST Kokkos_ARCH)
      string(REGEX MATCH "[0-9]+" number ${arch})
      set(${result} ${number} PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

function(skerry_choose_cuda_arch)
  find_program(nvcc nvcc HINTS ENV CUDA_ROOT PATH_SUFFIXES bin NO_CACHE)
  if(NOT nvcc AND NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    message(FATAL_ERROR "Kokkos_ENABLE_CUDA is on, but nvcc is not on PATH. Add the CUDA "
                        "toolkit's bin folder (usually /usr/local/cuda/bin) to PATH.")
  endif()
  skerry_cuda_arch_number(named)
  if(named)
    return()
  endif()
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE capability ERROR_QUIET RESULT_VARIABLE failed)
  if(failed OR NOT capability MATCHES "^([0-9]+)\\.([0-9])")
    set(chosen HOPPER90)
    message(STATUS "No GPU to detect and no Kokkos_ARCH_* given: building for Hopper (H100). "
                   "For another GPU pass, for example, -DKokkos_ARCH_AMPERE80=ON.")
  else()
    # Machine code runs on later minor versions of the same major version.
    set(major ${CMAKE_MATCH_1})
    set(minor ${CMAKE_MATCH_2})
    foreach(arch ${_SKERRY_CUDA_ARCHS})
      if(arch MATCHES "[A-Z]${major}[0-${minor}]$")
        set(chosen ${arch})
      endif()
    endforeach()
    if(NOT chosen)
      message(FATAL_ERROR "skerry does not know compute capability ${major}.${minor}. "
                          "Install a Kokkos that does and pass -DKokkos_ROOT=<prefix>.")
    endif()
    message(STATUS "Building for this machine's GPU: ${chosen}")
  endif()
  set(Kokkos_ARCH_${chosen} ON CACHE BOOL "GPU architecture" FORCE)
endfunction()

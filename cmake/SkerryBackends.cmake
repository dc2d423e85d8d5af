# Which of Kokkos's backends skerry runs on.

# Stops if Kokkos has, or is asked for, a backend that skerry would leave idle.
function(skerry_refuse_other_backends)
  foreach(device SYCL OPENMPTARGET OPENACC NEXTSILICON HPX THREADS PTHREAD)
    if(Kokkos_ENABLE_${device} OR device IN_LIST Kokkos_DEVICES)
      message(FATAL_ERROR "skerry cannot use Kokkos's ${device} backend. It runs on CUDA, HIP, "
                          "OPENMP and SERIAL: use a Kokkos that has no other.")
    endif()
  endforeach()
endfunction()

function(skerry_require_kokkos_for_hip version)
  if(version VERSION_LESS 4)
    message(FATAL_ERROR "The HIP backend needs Kokkos 4 or later, and this is ${version}. "
                        "Name a later one with Kokkos_ROOT or SKERRY_KOKKOS_SOURCE_DIR.")
  endif()
endfunction()

# Sets SKERRY_BACKENDS, fastest first, SKERRY_GPU_BACKEND (Cuda, HIP or empty), SKERRY_GPU_ARCH
# (such as sm_90 or gfx90a; empty if unknown) and SKERRY_CUDA_ARCH.
macro(skerry_list_backends)
  skerry_refuse_other_backends()
  set(SKERRY_BACKENDS "")
  foreach(_backend Cuda HIP OpenMP Serial)
    string(TOUPPER ${_backend} _device)
    if(_device IN_LIST Kokkos_DEVICES OR Kokkos_ENABLE_${_device})
      list(APPEND SKERRY_BACKENDS ${_backend})
    endif()
  endforeach()
  if(NOT SKERRY_BACKENDS MATCHES "OpenMP|Serial")
    message(FATAL_ERROR "skerry needs Kokkos's Serial or OpenMP backend.")
  endif()
  string(REGEX MATCH "Cuda|HIP" SKERRY_GPU_BACKEND "${SKERRY_BACKENDS}")
  skerry_cuda_arch_number(SKERRY_CUDA_ARCH)
  set(SKERRY_GPU_ARCH "")
  if(SKERRY_GPU_BACKEND STREQUAL HIP)
    if(Kokkos_VERSION)
      skerry_require_kokkos_for_hip(${Kokkos_VERSION})
    endif()
    get_target_property(_core Kokkos::kokkos INTERFACE_LINK_LIBRARIES)
    list(FILTER _core INCLUDE REGEX "kokkoscore$")
    get_target_property(_flags ${_core} INTERFACE_COMPILE_OPTIONS)
    string(REGEX MATCH "gfx[0-9a-f]+" SKERRY_GPU_ARCH "${_flags}")
  elseif(SKERRY_GPU_BACKEND AND SKERRY_CUDA_ARCH)
    set(SKERRY_GPU_ARCH sm_${SKERRY_CUDA_ARCH})
  endif()
endmacro()

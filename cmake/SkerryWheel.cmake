# What differs when pip builds: CUDA is chosen by the machine, and so is the number of compilers.

string(TOUPPER "$ENV{SKERRY_CUDA}" _asked)
if(_asked MATCHES "^(ON|OFF|1|0|YES|NO|TRUE|FALSE)$")
  set(Kokkos_ENABLE_CUDA ${_asked} CACHE BOOL "" FORCE)
elseif(NOT _asked MATCHES "^(AUTO)?$")
  message(FATAL_ERROR "SKERRY_CUDA is '$ENV{SKERRY_CUDA}', but must be ON, OFF or AUTO.")
elseif(NOT DEFINED Kokkos_ENABLE_CUDA AND NOT Kokkos_ROOT AND NOT DEFINED ENV{Kokkos_ROOT})
  execute_process(COMMAND nvidia-smi -L OUTPUT_VARIABLE _gpus ERROR_QUIET)
  find_program(_nvcc nvcc NO_CACHE)
  if(_gpus MATCHES "^GPU" AND _nvcc)
    set(Kokkos_ENABLE_CUDA ON CACHE BOOL "")
  elseif(_gpus MATCHES "^GPU")
    message(WARNING "There is a GPU but no nvcc on PATH, so this build is for the CPU.")
  endif()
endif()

if(NOT DEFINED ENV{CMAKE_BUILD_PARALLEL_LEVEL})
  cmake_host_system_information(RESULT _megabytes QUERY AVAILABLE_PHYSICAL_MEMORY)
  math(EXPR _compilers "${_megabytes} / 2000 + 1")  # one can take 2 GB
  set_property(GLOBAL APPEND PROPERTY JOB_POOLS compilers=${_compilers})
  set(CMAKE_JOB_POOL_COMPILE compilers)
endif()

# How skerry's targets are declared.

# Where nvcc_wrapper is the compiler, as in Spack, it would take every file to nvcc. So
# would hipcc compile every file for the GPU too.
function(skerry_keep_from_nvcc target)
  set(is_plain $<NOT:$<BOOL:$<TARGET_PROPERTY:SKERRY_USES_KOKKOS>>>)
  if(CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper$")
    target_compile_options(${target} PRIVATE $<${is_plain}:--host-only>)
  elseif(CMAKE_CXX_COMPILER MATCHES "hipcc$")
    target_compile_options(${target} PRIVATE $<$<AND:${is_plain},$<COMPILE_LANGUAGE:CXX>>:-xc++>)
  endif()
endfunction()

# Flags and private headers for a target that is plain C++.
function(skerry_configure_target target)
  skerry_keep_from_nvcc(${target})
  set_property(GLOBAL APPEND PROPERTY SKERRY_TARGETS ${target})
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_compile_options(${target} PRIVATE ${SKERRY_COMPILE_OPTIONS})
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/src" "${PROJECT_BINARY_DIR}/src")
  if("Cuda" IN_LIST SKERRY_BACKENDS)
    # Kokkos links the driver's library without using it, and a machine without a GPU lacks it.
    target_link_options(${target} PRIVATE LINKER:--as-needed)
  endif()
  if(SKERRY_WARNINGS_AS_ERRORS AND NOT SKERRY_GPU_BACKEND)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
endfunction()

# The same for a target that includes Kokkos, and that nvcc therefore compiles in a CUDA build.
function(skerry_configure_kokkos_target target)
  skerry_configure_target(${target})
  set_target_properties(${target} PROPERTIES SKERRY_USES_KOKKOS ON)
  if("Cuda" IN_LIST SKERRY_BACKENDS)
    set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "")
    target_compile_options(${target} PRIVATE -Wno-unknown-pragmas)
    # Kernels call constexpr functions of the standard library. An installed Kokkos may not ask for that.
    if(NOT Kokkos_ENABLE_CUDA_CONSTEXPR AND NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
      target_compile_options(${target} PRIVATE --expt-relaxed-constexpr)
    endif()
  endif()
endfunction()

# Declares skerry::<name>, the whole module, and skerry::<name>_host, the same library for code
# that includes only its Kokkos-free headers and so stays away from nvcc.
function(skerry_add_module name)
  set(headers "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
              "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  add_library(skerry_${name} ${ARGN})
  skerry_configure_kokkos_target(skerry_${name})
  target_include_directories(skerry_${name} PUBLIC ${headers})
  target_link_libraries(skerry_${name} PUBLIC Kokkos::kokkos)

  add_library(skerry_${name}_host INTERFACE)
  target_include_directories(skerry_${name}_host INTERFACE ${headers})
  target_compile_features(skerry_${name}_host INTERFACE cxx_std_17)
  target_link_libraries(skerry_${name}_host INTERFACE $<LINK_ONLY:skerry_${name}>)
  foreach(exported ${name} ${name}_host)
    set_target_properties(skerry_${exported} PROPERTIES EXPORT_NAME ${exported})
    add_library(skerry::${exported} ALIAS skerry_${exported})
  endforeach()
endfunction()

# Compiles `header`, a path below src/, once for each backend and each of the real types that
# follow, with SKERRY_EXEC and SKERRY_REAL defined. Separate files build in parallel.
function(skerry_instantiate target header)
  string(REGEX REPLACE "[.]hpp$" "" stem ${header})
  string(REPLACE "/" "_" stem ${stem})
  foreach(backend ${SKERRY_BACKENDS})
    foreach(real ${ARGN})
      set(file "${CMAKE_CURRENT_BINARY_DIR}/${stem}_${backend}_${real}.cpp")
      file(CONFIGURE OUTPUT "${file}" CONTENT
           "#define SKERRY_EXEC Kokkos::${backend}\n#define SKERRY_REAL ${real}\n#include \"${header}\"\n")
      target_sources(${target} PRIVATE "${file}")
    endforeach()
  endforeach()
endfunction()

# Compiles the files that a target has in one folder as one unit, since most of a file's time goes
# to the headers that they share. Generated files stay apart. Call it when all targets are whole.
function(skerry_join_sources)
  get_property(targets GLOBAL PROPERTY SKERRY_TARGETS)
  foreach(target ${targets})
    get_target_property(sources ${target} SOURCES)
    get_target_property(home ${target} SOURCE_DIR)
    list(FILTER sources INCLUDE REGEX "[.]cpp$")
    list(LENGTH sources count)
    get_target_property(is_joined ${target} UNITY_BUILD)
    if(count LESS 2 OR is_joined)
      continue()
    endif()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    foreach(source ${sources})
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${home}" NORMALIZE)
      cmake_path(IS_PREFIX PROJECT_BINARY_DIR "${source}" is_generated)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME folder)
      if(NOT is_generated)
        set_source_files_properties("${source}" TARGET_DIRECTORY ${target}
                                    PROPERTIES UNITY_GROUP ${folder})
      endif()
    endforeach()
  endforeach()
endfunction()

# A test that may end with status 77 to be reported as skipped.
function(skerry_add_test name)
  if(SKERRY_BUILD_TESTS)
    add_test(NAME ${name} COMMAND ${ARGN})
    # Tests may share cores, where OpenMP threads that spin would slow each other down.
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT OMP_WAIT_POLICY=passive)
  endif()
endfunction()

# These let Open MPI run as root on few cores.
set(SKERRY_MPI_TEST_ENVIRONMENT OMP_NUM_THREADS=1 OMPI_ALLOW_RUN_AS_ROOT=1
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    OMPI_MCA_mpi_yield_when_idle=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_btl_vader_single_copy_mechanism=none
    LSAN_OPTIONS=detect_leaks=0)  # Open MPI frees little

# The same under mpirun. It shows as skipped in a build without MPI.
function(skerry_add_mpi_test name ranks)
  if(SKERRY_BUILD_TESTS AND SKERRY_ENABLE_MPI AND MPIEXEC_EXECUTABLE)
    skerry_add_test(${name} "${MPIEXEC_EXECUTABLE}" -n ${ranks} ${ARGN})
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT ${SKERRY_MPI_TEST_ENVIRONMENT})
    skerry_skip_without_gpu(${name})
  else()
    skerry_add_test(${name} sh -c "echo 'This build has no MPI.' && exit 77")
  endif()
endfunction()

# For a test of a program that fails, as it should, in a CUDA build on a machine without a GPU.
function(skerry_skip_without_gpu name)
  if(SKERRY_BUILD_TESTS)
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "there is no usable GPU")
  endif()
endfunction()

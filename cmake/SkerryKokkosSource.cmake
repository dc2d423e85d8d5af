# Getting Kokkos's source from apt, and the edits that let version 3.4 use current CUDA.

function(skerry_kokkos_source_version dir result)
  if(EXISTS "${dir}/CMakeLists.txt")
    file(READ "${dir}/CMakeLists.txt" text)
  endif()
  if(NOT "${text}" MATCHES "Kokkos_VERSION_MAJOR ([0-9]+)\\).*Kokkos_VERSION_MINOR ([0-9]+)\\)")
    message(FATAL_ERROR "${dir} is not a Kokkos source tree.")
  endif()
  set(${result} ${CMAKE_MATCH_1}.${CMAKE_MATCH_2} PARENT_SCOPE)
endfunction()

# Keeps the warnings of targets built from other projects' source out of skerry's own.
function(skerry_treat_as_system)
  foreach(target ${ARGN})
    get_target_property(dirs ${target} INTERFACE_INCLUDE_DIRECTORIES)
    set_target_properties(${target} PROPERTIES INTERFACE_SYSTEM_INCLUDE_DIRECTORIES "${dirs}")
    get_target_property(type ${target} TYPE)
    if(NOT type STREQUAL INTERFACE_LIBRARY)
      target_compile_options(${target} PRIVATE -w)
    endif()
  endforeach()
endfunction()

function(_skerry_no_kokkos reason)
  message(FATAL_ERROR "No usable Kokkos: ${reason}\n"
    "Either install it and pass -DKokkos_ROOT=<prefix>:\n"
    "  spack install kokkos-kernels ^kokkos+serial+openmp\n"
    "  spack install kokkos-kernels+cuda cuda_arch=90 ^kokkos+serial+openmp+cuda+wrapper cuda_arch=90\n"
    "or point to source trees:\n"
    "  -DSKERRY_KOKKOS_SOURCE_DIR=<kokkos> -DSKERRY_KOKKOS_KERNELS_SOURCE_DIR=<kokkos-kernels>\n")
endfunction()

function(_skerry_run_step what dir)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${dir}" RESULT_VARIABLE failed
                  OUTPUT_QUIET ERROR_VARIABLE log)
  if(failed)
    _skerry_no_kokkos("could not ${what}.\n${log}")
  endif()
endfunction()

# Writes a deb-src line for each of the distribution's own repositories that apt is set up with.
function(_skerry_write_source_list apt_get list_file)
  execute_process(COMMAND ${apt_get} indextargets --no-release-info --format
                          "$(REPO_URI) $(RELEASE) $(COMPONENT)" "Created-By: Packages"
                  OUTPUT_VARIABLE targets ERROR_QUIET)
  file(STRINGS /etc/os-release codename REGEX "^VERSION_CODENAME=")
  string(REGEX REPLACE "^.*=" "" codename "${codename}")
  string(REGEX MATCHALL "[^\n ]+ ${codename} (main|universe)\n" lines "${targets}")
  if(NOT lines)
    _skerry_no_kokkos("apt lists no repository for '${codename}'.")
  endif()
  list(REMOVE_DUPLICATES lines)
  list(TRANSFORM lines PREPEND "deb-src ")
  file(WRITE "${list_file}" ${lines})
endfunction()

# Sets `result` to a cached folder that holds kokkos/ and kokkos-kernels/. Needs no root.
function(skerry_fetch_trilinos_packages result)
  set(packages "${SKERRY_CACHE_DIR}/trilinos-packages")
  set(${result} "${packages}" PARENT_SCOPE)
  if(NOT SKERRY_DOWNLOAD)
    _skerry_no_kokkos("none is installed, and SKERRY_DOWNLOAD is off.")
  endif()
  file(LOCK "${SKERRY_CACHE_DIR}" DIRECTORY GUARD FUNCTION)
  if(EXISTS "${packages}")
    return()
  endif()
  find_program(apt_get apt-get NO_CACHE)
  if(NOT apt_get)
    _skerry_no_kokkos("none is installed, and there is no apt to take its source from.")
  endif()

  message(STATUS "Taking Kokkos from the Trilinos source package (170 MB, once)")
  set(work "${SKERRY_CACHE_DIR}/download")
  file(REMOVE_RECURSE "${work}")
  file(MAKE_DIRECTORY "${work}/lists/partial" "${work}/cache" "${work}/parts" "${work}/packages")
  _skerry_write_source_list(${apt_get} "${work}/sources.list")
  set(apt ${apt_get} -o "Dir::Etc::sourcelist=${work}/sources.list"
      -o "Dir::Etc::sourceparts=${work}/parts" -o "Dir::State::lists=${work}/lists"
      -o "Dir::Cache=${work}/cache" -o Acquire::Retries=3)
  _skerry_run_step("read apt's list of sources" "${work}" ${apt} update)
  _skerry_run_step("download the trilinos source package" "${work}"
                   ${apt} source --tar-only --download-only trilinos)
  file(GLOB archive "${work}/trilinos_*.orig.tar.*")
  _skerry_run_step("unpack ${archive}" "${work}/packages" tar xf "${archive}" --no-same-owner
                   --wildcards --no-wildcards-match-slash --strip-components=2
                   */packages/kokkos */packages/kokkos-kernels)
  file(RENAME "${work}/packages" "${packages}")
  file(REMOVE_RECURSE "${work}")
endfunction()

function(_skerry_edit file old new)
  file(READ "${file}" text)
  string(FIND "${text}" "${old}" at)
  if(at EQUAL -1)
    message(FATAL_ERROR "Cannot adapt ${file} to current CUDA: it lacks\n${old}")
  endif()
  string(REPLACE "${old}" "${new}" text "${text}")
  file(WRITE "${file}" "${text}")
endfunction()

# Edits a copy of `source` in the build tree and sets `result` to that copy.
function(skerry_patch_kokkos_3_4 source result)
  set(copy "${PROJECT_BINARY_DIR}/kokkos-source")
  set(${result} "${copy}" PARENT_SCOPE)
  file(MD5 "${CMAKE_CURRENT_FUNCTION_LIST_FILE}" edits)
  string(MD5 stamp "${source}${edits}")
  if(EXISTS "${copy}/${stamp}")
    return()
  endif()
  file(REMOVE_RECURSE "${copy}")
  file(COPY "${source}/" DESTINATION "${copy}" PATTERN .git EXCLUDE)

  foreach(arch BLACKWELL120 BLACKWELL100 HOPPER90 ADA89)
    string(REGEX MATCH "[0-9]+" number ${arch})
    set(anchor "KOKKOS_ARCH_OPTION(ZEN ")
    _skerry_edit("${copy}/cmake/kokkos_arch.cmake" "${anchor}"
                 "KOKKOS_ARCH_OPTION(${arch} GPU \"NVIDIA sm_${number}\")\n${anchor}")
    set(anchor "CHECK_CUDA_ARCH(AMPERE86  sm_86)")
    _skerry_edit("${copy}/cmake/kokkos_arch.cmake" "${anchor}"
                 "${anchor}\nCHECK_CUDA_ARCH(${arch} sm_${number})")
  endforeach()

  # CUDA 12 dropped sm_35.
  _skerry_edit("${copy}/bin/nvcc_wrapper" "default_arch=\"sm_35\"" "default_arch=\"sm_75\"")

  # Its half type clashes with the operators that CUDA 12 added.
  _skerry_edit("${copy}/core/src/Cuda/Kokkos_Cuda_Half.hpp" "#if !(defined(KOKKOS_COMPILER_CLANG)"
               "#include <cuda.h>\n#if CUDA_VERSION < 12000 && !(defined(KOKKOS_COMPILER_CLANG)")

  _skerry_edit("${copy}/core/src/Cuda/Kokkos_CudaSpace.cpp"
    "cudaMemPrefetchAsync(ptr, bytes, space.cuda_device(),"
    "cudaMemPrefetchAsync(ptr, bytes, SKERRY_LOCATION(space.cuda_device()),")
  _skerry_edit("${copy}/core/src/Cuda/Kokkos_CudaSpace.cpp" "  if (to_device && is_managed &&"
"#if CUDA_VERSION >= 13000
#define SKERRY_LOCATION(device) (cudaMemLocation{cudaMemLocationTypeDevice, device}), 0
#else
#define SKERRY_LOCATION(device) device
#endif
  if (to_device && is_managed &&")

  # At equal occupancy 3.4 picks blocks of 64 threads, which costs a copy 40% of its bandwidth.
  _skerry_edit("${copy}/core/src/Cuda/Kokkos_Cuda_BlockSize_Deduction.hpp"
    "if (threads_per_sm >= opt_threads_per_sm) {"
    "if (threads_per_sm > opt_threads_per_sm ||
          (block_size >= 128 && threads_per_sm == opt_threads_per_sm)) {")

  # It gives a team's L1 cache to shared memory even if the team uses none, which costs snow 40%.
  _skerry_edit("${copy}/core/src/Cuda/Kokkos_Cuda_Parallel.hpp"
    "        true);  // copy to device and execute\n  }\n\n  ParallelFor("
    "        m_shmem_size > 0 || LaunchBounds::minBperSM != 1);\n  }\n\n  ParallelFor(")

  # Its reduction assumes that the lanes of a warp run in step, which they need not since Volta.
  set(reductions "${copy}/core/src/Cuda/Kokkos_Cuda_ReduceScan.hpp")
  _skerry_edit("${reductions}"
    "    for (int delta = skip_vector ? blockDim.x : 1; delta < width; delta *= 2) {
      if (lane_id + delta < 32) {"
    "    __syncwarp();
    for (int delta = skip_vector ? blockDim.x : 1; delta < width; delta *= 2) {
      if (lane_id + delta < 32 && lane_id % (2 * delta) == 0) {")
  _skerry_edit("${reductions}" "    *value = *(value - lane_id);"
               "    if (lane_id != 0) *value = *(value - lane_id);")
  _skerry_edit("${copy}/core/src/Cuda/Kokkos_Cuda_Parallel.hpp"
               "if (CudaTraits::WarpSize < word_count.value) {" "if (1 < word_count.value) {")

  # In its scan, as many threads as a value has words write those words at once.
  _skerry_edit("${copy}/core/src/Cuda/Kokkos_Cuda_Parallel.hpp"
               "for (unsigned i = threadIdx.y; i < word_count.value; ++i) {"
               "for (unsigned i = 0; threadIdx.y == 0 && i < word_count.value; ++i) {")
  file(TOUCH "${copy}/${stamp}")
endfunction()

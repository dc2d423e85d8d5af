skerry_add_module(microphysics coefficients.cpp host_float.cpp host_double.cpp staging.cpp)
set_source_files_properties(host_float.cpp host_double.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC vectorises a loop only if all that it calls is inlined. The passes that are switched off
  # would turn its branches into stored flags and conditional loads, and its stores into memcpy.
  set_property(SOURCE host_float.cpp host_double.cpp PROPERTY COMPILE_OPTIONS
               -finline-limit=20000 --param=large-function-growth=100000
               --param=large-stack-frame-growth=100000 --param=inline-unit-growth=100000
               -fno-thread-jumps -fno-tree-pre -fno-tree-sink -fno-tree-loop-distribute-patterns)
endif()
skerry_instantiate(skerry_microphysics microphysics/instances.hpp float double)
skerry_instantiate(skerry_microphysics microphysics/runners.hpp float double)
target_link_libraries(skerry_microphysics PUBLIC skerry::core)

# Users name a scheme, and both are in that one library.
foreach(scheme wsm5 wsm6)
  foreach(suffix "" _host)
    add_library(skerry_${scheme}${suffix} INTERFACE)
    target_link_libraries(skerry_${scheme}${suffix} INTERFACE skerry_microphysics${suffix})
    set_target_properties(skerry_${scheme}${suffix} PROPERTIES EXPORT_NAME ${scheme}${suffix})
    add_library(skerry::${scheme}${suffix} ALIAS skerry_${scheme}${suffix})
  endforeach()
endforeach()

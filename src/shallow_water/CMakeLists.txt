skerry_add_module(shallow_water
  bilinear.cpp crests.cpp fixtures.cpp ground.cpp model.cpp okada.cpp peaks.cpp shape_map.cpp
  shapes.cpp subgrid.cpp tiles.cpp uplift.cpp)
skerry_instantiate(skerry_shallow_water shallow_water/instances.hpp double)
target_link_libraries(skerry_shallow_water PUBLIC skerry::mesh)

# Without fused multiply-adds, every backend and every path through a kernel gives the same bits.
target_compile_options(skerry_shallow_water PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-ffp-contract=off>)
if("Cuda" IN_LIST SKERRY_BACKENDS AND NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
  target_compile_options(skerry_shallow_water PRIVATE --fmad=false)
endif()

configure_file(config.hpp.in config.hpp)
skerry_add_module(core backend.cpp communicator.cpp gpu_memory.cpp host_threads.cpp launcher.cpp
                  machine.cpp ranks.cpp runtime.cpp text.cpp)
if(SKERRY_ENABLE_MPI)
  target_link_libraries(skerry_core PRIVATE MPI::MPI_CXX)
endif()

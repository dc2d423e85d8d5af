# A whole basin for the workflows, from snow, runoff and assim. It has no public headers.
skerry_add_module(basin calibration.cpp drainage.cpp forecaster.cpp model.cpp objective.cpp
  parameters.cpp units.cpp)
skerry_instantiate(skerry_basin basin/instances.hpp double)
target_link_libraries(skerry_basin PUBLIC skerry::assim skerry::runoff skerry::snow)

#pragma once

// CMake compiles this file once for each SKERRY_EXEC.

#include "ensemble/device_catchment.hpp"
#include "ensemble/device_snowpacks.hpp"

namespace skerry::ensemble {

template <class Exec>
std::unique_ptr<SnowEnsemble> SnowEnsemble::make_on(const Perturbation& perturbation) {
  return std::make_unique<DeviceSnowEnsemble<Exec>>(perturbation);
}

template <class Exec>
std::unique_ptr<Catchment> Catchment::make_on(const CatchmentSetup& setup) {
  return std::make_unique<DeviceCatchment<Exec>>(setup);
}

template std::unique_ptr<SnowEnsemble> SnowEnsemble::make_on<SKERRY_EXEC>(const Perturbation&);
template std::unique_ptr<Catchment> Catchment::make_on<SKERRY_EXEC>(const CatchmentSetup&);

}  // namespace skerry::ensemble

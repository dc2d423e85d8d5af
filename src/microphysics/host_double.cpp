#include "microphysics/host_launch.hpp"

namespace skerry::microphysics {

template void advance_on_host(const HostThreads&, const Tile<double>&, const StepOptions&,
                              const Span<double>&);

}  // namespace skerry::microphysics

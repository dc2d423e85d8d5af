#include "microphysics/host_launch.hpp"

namespace skerry::microphysics {

template void advance_on_host(const HostThreads&, const Tile<float>&, const StepOptions&,
                              const Span<float>&);

}  // namespace skerry::microphysics

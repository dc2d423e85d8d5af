#pragma once

// The catchment below the snow. It lives on rank 0.

#include "cli/ensemble/population.hpp"
#include "cli/runoff/inputs.hpp"

namespace skerry::cli {

/// What [runoff] names, read and checked.
struct RiverCase {
  /// Throws InputError.
  explicit RiverCase(const Scene& scene);

  ensemble::CatchmentSetup setup;
  std::int64_t steps;  ///< of the snow in one of its own
  Demand demand;
  Gauge gauge;  ///< by interval of output
  Warnings warnings;
};

class River {
 public:
  /// Particle j is fed by member j modulo their number. There is one of `timelines`, on which the
  /// demand is read, for all members or for each.
  River(Backend backend, const Communicator& ranks, const Scene& scene, const RiverCase& river_case,
        const ensemble::CatchmentSetup& setup, std::vector<snow::detail::Timeline> timelines);

  /// Takes the step of its own that ends at this step of the snow. Collective.
  void advance(const Population& snow, std::int64_t step);

  // The rest is for rank 0.

  /// By particle, the mean since the last call, which was an interval of output ago [m^3/s].
  std::vector<double> take_discharge();

  ensemble::Streamflow& filter() { return *filter_; }
  std::vector<ensemble::Table> state();

 private:
  const Communicator& ranks_;
  const Scene& scene_;
  const RiverCase& case_;
  std::vector<snow::detail::Timeline> timelines_;
  std::optional<ensemble::Streamflow> filter_;
  std::vector<double> sums_;
};

}  // namespace skerry::cli

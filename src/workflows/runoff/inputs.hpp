#pragma once

// What both `runoff` and `snow ensemble` read about a catchment. All throw InputError.

#include "ensemble/catchment.hpp"
#include "io/hydro/readings.hpp"
#include "io/ueb/watershed.hpp"

namespace skerry::workflows {

using Warnings = std::vector<std::string>;

/// Sets the soil, its initial stores and any unit hydrograph from rows of name and value.
void read_soil(const std::string& path, ensemble::CatchmentSetup& setup);

struct NetworkFile {
  std::string path;
  std::string convention;  ///< of its D8 codes, if the user states it
  std::string option;      ///< by which the user does that
};

/// Sets the network, its outlets, and the area above them. Under a snow model the network must have
/// the `watershed`'s cells, and keeps just its `cells`.
void read_network(const NetworkFile& source, const io::ueb::Watershed* watershed,
                  const io::ueb::Cells& cells, ensemble::CatchmentSetup& setup, Warnings& warnings);

/// Potential evapotranspiration, from a series or from a daily rate for each month.
class Demand {
 public:
  Demand(const std::string& path, io::UtcOffset clock);

  /// [mm]. Throws InputError if a series does not cover those hours.
  double over(Time from, double hours) const;

 private:
  std::string path_;
  std::optional<io::hydro::StepTotals> series_;
  std::array<double, 12> by_month_ = {};
};

/// Throws Error unless the soils and the channels of all particles fit in the backend's memory.
void require_memory(Backend backend, const ensemble::CatchmentSetup& setup);

}  // namespace skerry::workflows

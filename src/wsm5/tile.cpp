#include "wsm5/tile.hpp"

#include <skerry/core/require.hpp>

#include <array>
#include <cmath>
#include <utility>

namespace skerry::wsm5::detail {

const char* name_of(int array) {
  constexpr std::array<const char*, array_count> names = {
      "th",      "q",         "qc",       "qi",     "qr",      "qs", "pii",
      "den",     "p",         "delz",     "rain",   "rainncv", "sr", "snow",
      "snowncv", "refl_10cm", "re_cloud", "re_ice", "re_snow"};
  return names.at(array);
}

void require_valid(const Constants& c) {
  for (const auto& [name, value] : {std::pair{"cpd", c.cpd},
                                    {"cpv", c.cpv},
                                    {"cliq", c.cliq},
                                    {"cice", c.cice},
                                    {"rv", c.rv},
                                    {"ep2", c.ep2},
                                    {"t0c", c.t0c},
                                    {"psat", c.psat},
                                    {"xlv0", c.xlv0},
                                    {"xls", c.xls},
                                    {"xlf0", c.xlf0},
                                    {"den0", c.den0},
                                    {"denr", c.denr},
                                    {"dens", c.dens},
                                    {"qmin", c.qmin}}) {
    SKERRY_REQUIRE(value > 0 && std::isfinite(value),
                   "the constant " << name << " must be positive and finite, got " << value);
  }
}

void require_valid(const Request& request) {
  SKERRY_REQUIRE(request.dt >= 1e-6 && request.dt <= 1e6,
                 "the time step must be from 1e-6 to 1e6 seconds, got " << request.dt);
  SKERRY_REQUIRE(request.steps >= 1, "there must be at least one step, got " << request.steps);
  require_valid(request.constants);
  require_valid(request.at_init);
}

template <class Real>
void require_valid(const Tile<Real>& tile) {
  SKERRY_REQUIRE(tile.nz >= 2 && tile.nz <= max_levels,
                 "a column must have from 2 to " << max_levels << " levels, got " << tile.nz);
  SKERRY_REQUIRE(tile.nx <= max_row_cells / tile.nz,
                 "a row of " << tile.nx << " columns and " << tile.nz << " levels has more than "
                             << max_row_cells << " cells; split it into rows");
  for (int array = 0; array < array_count && tile.nx > 0 && tile.ny > 0; ++array) {
    SKERRY_REQUIRE(tile.data[array] || is_optional(array),
                   "the array " << name_of(array) << " is missing");
  }
}

template void require_valid(const Tile<float>&);
template void require_valid(const Tile<double>&);

}  // namespace skerry::wsm5::detail

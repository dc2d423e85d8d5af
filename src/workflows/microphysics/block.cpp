#include "workflows/microphysics/block.hpp"

#include "core/host_threads.hpp"
#include "io/wrf/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace skerry::workflows {
namespace {

namespace detail = wsm5::detail;

constexpr double above_clouds = 8000;  // [Pa], about 18 km
constexpr double trace = 0.01;         // [mm]
// [m]. A whole atmosphere in a handful of layers is a test of the scheme, and keeps WRF's result.
constexpr double thickest_layer = 2500;
constexpr std::int64_t cells_at_a_time = 1 << 20;

template <class Real>
bool has_top_in_clouds(const detail::Tile<Real>& row) {
  for (std::int64_t at = (row.nz - 2) * row.nx; at < row.nz * row.nx; ++at) {
    const auto value = [&](int array) { return double{row.data[array][at]}; };
    const bool is_highest = at >= (row.nz - 1) * row.nx;
    const double air = value(detail::den) * value(detail::delz);
    const double falling = air * (value(detail::qi) + value(detail::qr) + value(detail::qs));
    if (falling > trace && (is_highest || value(detail::delz) < thickest_layer)) return true;
    const double pressure = value(detail::p);
    if (is_highest && pressure * std::exp(-io::wrf::gravity * air / (2 * pressure)) > above_clouds)
      return true;
  }
  return false;
}

template <class Real, class Step>
void step_raised(const detail::Tile<Real>& rows, Real* room, const Step& step) {
  detail::Tile<Real> tall = rows;
  tall.nz += empty_layers;
  tall = tall.packed(room);
  const auto for_each_row = [&](bool (*is_wanted)(int), const auto& copy) {
    for_each_block(rows.ny, 1, [&](std::int64_t j, std::int64_t /*last*/) {
      const detail::Tile<Real> own = rows.rows(j, 1);
      const detail::Tile<Real> raised = tall.rows(j, 1);
      for (int array = 0; array < detail::array_count; ++array) {
        if (own.data[array] && is_wanted(array))
          copy(array, own.data[array], raised.data[array], rows.nx * rows.levels(array));
      }
    });
  };
  for_each_row(detail::is_read, [&](int array, const Real* own, Real* raised, std::int64_t size) {
    std::copy_n(own, size, raised);
    const bool is_water = array >= detail::q && array <= detail::qs;
    for (std::int64_t at = size; at < tall.nx * tall.levels(array); ++at)
      raised[at] = is_water ? 0 : raised[at - tall.nx];
  });
  step(tall);
  for_each_row(detail::is_written, [](int /*array*/, Real* own, const Real* raised,
                                      std::int64_t size) { std::copy_n(raised, size, own); });
}

WaterBudget mean_of(const std::vector<WaterBudget>& rows, std::int64_t columns) {
  const auto count = static_cast<double>(columns);
  WaterBudget mean;
  for (const WaterBudget& row : rows) {
    for (std::size_t s = 0; s < row.species.size(); ++s) mean.species[s] += row.species[s] / count;
    mean.negative += row.negative / count;
    mean.precipitation += row.precipitation / count;
    mean.precipitation_frozen += row.precipitation_frozen / count;
  }
  return mean;
}

}  // namespace

template <class Real>
void step_under_lid(const detail::Tile<Real>& block, bool is_cut_off, Real* room,
                    const std::function<void(const detail::Tile<Real>&)>& step) {
  // Each row decides for itself, so that the result does not depend on blocks or ranks.
  std::vector<char> is_raised(block.ny);
  for_each_block(block.ny, 1, [&](std::int64_t j, std::int64_t /*last*/) {
    is_raised[j] = is_cut_off || has_top_in_clouds(block.rows(j, 1));
  });
  const std::int64_t most_raised = std::max<std::int64_t>(cells_at_a_time / block.field.j, 1);
  for (std::int64_t first = 0, count = 0; first < block.ny; first += count) {
    const auto start = is_raised.begin() + first;
    count = std::find(start, is_raised.end(), !*start) - start;
    if (*start) {
      count = std::min(count, most_raised);
      step_raised(block.rows(first, count), room, step);
    } else {
      step(block.rows(first, count));
    }
  }
}

template void step_under_lid(const detail::Tile<float>&, bool, float*,
                             const std::function<void(const detail::Tile<float>&)>&);
template void step_under_lid(const detail::Tile<double>&, bool, double*,
                             const std::function<void(const detail::Tile<double>&)>&);

template <class Real>
std::vector<WaterBudget> water_by_row(const detail::Tile<Real>& tile) {
  std::vector<WaterBudget> rows(tile.ny);
  for_each_block(tile.ny, 1, [&](std::int64_t j, std::int64_t /*last*/) {
    WaterBudget held;
    for (std::int64_t at = j * tile.field.j; at < (j + 1) * tile.field.j; ++at) {
      const double air = double{tile.data[detail::den][at]} * tile.data[detail::delz][at];
      for (int s = 0; s < 5; ++s) {
        const double mass = air * tile.data[detail::q + s][at];
        held.species[s] += mass;
        if (s > 0 && mass < 0) held.negative += mass;
      }
    }
    for (std::int64_t at = j * tile.nx; at < (j + 1) * tile.nx; ++at) {
      held.precipitation += tile.data[detail::rain][at];
      held.precipitation_frozen += tile.data[detail::snow][at];
    }
    rows[j] = held;
  });
  return rows;
}

template std::vector<WaterBudget> water_by_row(const detail::Tile<float>&);
template std::vector<WaterBudget> water_by_row(const detail::Tile<double>&);

std::string budget_table(const std::vector<WaterBudget>& before,
                         const std::vector<WaterBudget>& after, std::int64_t columns) {
  const WaterBudget start = mean_of(before, columns);
  const WaterBudget end = mean_of(after, columns);
  std::string text =
      fmt::format("{:36}{:>13}{:>13}{:>13}\n", "Water budget, mean of all columns, mm", "before",
                  "after", "change");
  const auto add_line = [&](const char* name, double old, double now) {
    text += fmt::format("  {:35}{:13.6f}{:13.6f}{:+13.6f}\n", name, old, now, now - old);
  };
  constexpr std::array<const char*, 5> names = {"vapour", "cloud water", "cloud ice", "rain",
                                                "snow"};
  double old_total = 0;
  double new_total = end.precipitation;
  for (std::size_t s = 0; s < names.size(); ++s) {
    add_line(names[s], start.species[s], end.species[s]);
    old_total += start.species[s];
    new_total += end.species[s];
  }
  add_line("precipitation, liquid", 0, end.precipitation - end.precipitation_frozen);
  add_line("precipitation, frozen", 0, end.precipitation_frozen);
  add_line("total", old_total, new_total);
  text +=
      fmt::format("  {:61}{:+13.3e}\n", "of which: negative inputs set to 0", 0 - start.negative);
  return text + fmt::format("  {:61}{:+13.3e}",
                            "residual: WSM5's leaks at the top and the ground, rounding",
                            new_total - old_total + start.negative);
}

}  // namespace skerry::workflows

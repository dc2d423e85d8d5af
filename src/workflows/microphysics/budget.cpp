#include "workflows/microphysics/budget.hpp"

#include "core/host_threads.hpp"

#include <fmt/format.h>

namespace skerry::workflows {
namespace {

using wsm5::detail::Array;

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
std::vector<WaterBudget> water_by_row(const wsm5::detail::Tile<Real>& tile) {
  std::vector<WaterBudget> rows(tile.ny);
  for_each_block(tile.ny, 1, [&](std::int64_t j, std::int64_t /*last*/) {
    WaterBudget held;
    for (std::int64_t at = j * tile.field.j; at < (j + 1) * tile.field.j; ++at) {
      const double air = double{tile.data[Array::den][at]} * tile.data[Array::delz][at];
      for (int s = 0; s < 5; ++s) {
        const double mass = air * tile.data[Array::q + s][at];
        held.species[s] += mass;
        if (s > 0 && mass < 0) held.negative += mass;
      }
    }
    for (std::int64_t at = j * tile.nx; at < (j + 1) * tile.nx; ++at) {
      held.precipitation += tile.data[Array::rain][at];
      held.precipitation_frozen += tile.data[Array::snow][at];
    }
    rows[j] = held;
  });
  return rows;
}

template std::vector<WaterBudget> water_by_row(const wsm5::detail::Tile<float>&);
template std::vector<WaterBudget> water_by_row(const wsm5::detail::Tile<double>&);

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

#include "cli/memory.hpp"
#include "cli/runoff/inputs.hpp"
#include "cli/spacing.hpp"
#include "core/large_vector.hpp"
#include "core/require.hpp"
#include "runoff/checks.hpp"
#include "runoff/drainage_tree.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace skerry::cli {
namespace {

namespace ueb = io::ueb;

/// The grid of a network that stands alone.
ueb::Watershed own_grid(const std::string& path) {
  const io::netcdf::Reader file(path);
  const io::netcdf::Variable d8 = file.require("d8");
  SKERRY_REQUIRE(d8.dimensions.size() == 2,
                 path << ": d8 has " << d8.dimensions.size() << " dimensions, but needs y and x");
  const std::string& first = d8.dimensions[0].name;
  const std::size_t y = first == "x" || first.rfind("lon", 0) == 0 ? 1 : 0;
  return ueb::Watershed({path, "d8", d8.dimensions[y].name, d8.dimensions[1 - y].name, ""});
}

/// From a map, a single value or a global attribute; empty if the file has none.
std::vector<double> values_of(const io::netcdf::Reader& file, const std::string& name,
                              const ueb::Watershed& grid, const ueb::Cells& cells) {
  const auto variable = file.find(name);
  const char* unit = name == "channel_length"                          ? "m"
                     : name == "hill_slope" || name == "channel_slope" ? "1"
                                                                       : nullptr;
  const io::Conversion convert =
      unit != nullptr && variable && !variable->units.empty()
          ? io::conversion(variable->units, unit, file.path() + ": " + name)
          : io::Conversion{};
  if (variable && !variable->dimensions.empty()) {
    const ueb::GridVariable map(file, name, grid);
    const auto misplacement = map.misplacement();
    SKERRY_REQUIRE(!misplacement, *misplacement);
    std::vector<double> values(cells.size());
    map.read(cells, 0, 1, values.data());
    std::transform(values.begin(), values.end(), values.begin(), convert);
    return values;
  }
  const auto value = variable ? std::optional(file.read(*variable)[0]) : file.number(name);
  return value ? std::vector<double>(cells.size(), convert(*value)) : std::vector<double>{};
}

void read_drainage(const io::netcdf::Reader& file, const ueb::Watershed& grid,
                   const ueb::Cells& cells, runoff::Network& network, Warnings& warnings) {
  const std::vector<double> codes = values_of(file, file.require("d8").name, grid, cells);
  for (std::size_t k = 0; k < cells.size(); ++k) {
    SKERRY_REQUIRE(
        codes[k] >= 0 && codes[k] < 1e9 && codes[k] == std::floor(codes[k]),
        file.path() << ", " << grid.describe(cells[k]) << ": d8 is " << codes[k]
                    << " within the basin, but must be 0, 1, 2, 4, 8, 16, 32, 64 or 128");
    network.grid[cells[k]].d8 = static_cast<int>(codes[k]);
  }
  const bool has_rating = file.find("q0") || file.number("q0");
  std::vector<std::string> defaults;
  for (const auto& entry : runoff::detail::drainage_parameters) {
    const std::vector<double> values = values_of(file, entry.name, grid, cells);
    for (std::size_t k = 0; k < values.size(); ++k)
      network.grid[cells[k]].*entry.member = values[k];
    const double usual = runoff::Drainage{}.*entry.member;
    const bool is_of_hills = &entry < &runoff::detail::drainage_parameters[3];
    if (values.empty() && !std::isnan(usual) && (is_of_hills || !has_rating))
      defaults.push_back(fmt::format("{} = {}", entry.name, usual));
  }
  if (!defaults.empty())
    warnings.push_back(
        fmt::format("{}: for what it lacks, {} are taken", file.path(), fmt::join(defaults, ", ")));
}

}  // namespace

void read_network(const std::string& path, const ueb::Watershed* watershed, const ueb::Cells& cells,
                  ensemble::CatchmentSetup& setup, Warnings& warnings) {
  const std::optional<ueb::Watershed> own =
      watershed != nullptr ? std::nullopt : std::optional(own_grid(path));
  const ueb::Watershed& grid = own ? *own : *watershed;
  ueb::Cells active = cells;
  for (std::int64_t cell = 0; own && cell < grid.rows() * grid.columns(); ++cell) {
    if (grid.zone(cell) >= 0) active.push_back(cell);
  }
  const CellSize size = cell_size(Spacing(grid.file(), grid.y()), Spacing(grid.file(), grid.x()));
  runoff::Network& network = setup.network.emplace();
  network = {grid.rows(), grid.columns(), size.north_per_row, size.east_per_column,
             large_vector<runoff::Drainage>(grid.rows() * grid.columns())};
  const io::netcdf::Reader file(path);
  read_drainage(file, grid, active, network, warnings);

  const std::vector<std::int64_t> drained =
      named_at(path, [&] { return runoff::detail::tree_of(network); }).drained_cells();
  setup.gauge = std::max_element(drained.begin(), drained.end()) - drained.begin();
  const auto row = file.number("gauge_row");
  const auto column = file.number("gauge_column");
  if (row || column) {
    const auto is_gauge = [&](std::int64_t cell) {
      return row == std::floor(static_cast<double>(cell) / static_cast<double>(grid.columns())) &&
             column == cell % grid.columns();
    };
    setup.gauge = std::find_if(active.begin(), active.end(), is_gauge) - active.begin();
    SKERRY_REQUIRE(setup.gauge < static_cast<std::int64_t>(active.size()),
                   path << ": gauge_row and gauge_column do not name a cell of the basin");
  } else if (drained[setup.gauge] < static_cast<std::int64_t>(active.size())) {
    warnings.push_back(fmt::format(
        "{}: only {} of {} cells drain to the largest outlet, in {}, which is taken as the gauge",
        path, drained[setup.gauge], active.size(), grid.describe(active[setup.gauge])));
  }
  setup.area_km2 =
      static_cast<double>(drained[setup.gauge]) * runoff::detail::cell_area(network) / 1e6;
}

void require_memory(Backend backend, const ensemble::CatchmentSetup& setup) {
  auto rows = static_cast<double>(runoff::store_count * setup.positions.size());
  if (setup.network) {
    const auto& grid = setup.network->grid;
    const auto cells = std::count_if(grid.begin(), grid.end(), [](const runoff::Drainage& cell) {
      return cell.d8 != runoff::Drainage::masked;
    });
    rows += static_cast<double>(cells) * (setup.network->reaches + 3);  // a hillslope, two outflows
  }
  require_memory(describe(backend), rows * setup.particles * sizeof(double),
                 fmt::format("the soils and channels of {} particle(s)", setup.particles),
                 "use fewer particles or cells");
}

}  // namespace skerry::cli

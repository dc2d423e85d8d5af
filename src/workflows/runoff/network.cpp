#include "run/memory.hpp"
#include "runoff/checks.hpp"
#include "runoff/terrain.hpp"
#include "workflows/runoff/inputs.hpp"

#include <skerry/core/communicator.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace skerry::workflows {
namespace {

namespace netcdf = io::netcdf;
namespace ueb = io::ueb;

bool is_slope(const std::string& name) { return name == "hill_slope" || name == "channel_slope"; }

/// Manning's n, the width's law and a rating have no unit that converts.
void convert(const std::string& name, const std::string& unit, const std::string& path,
             std::vector<double>& values) {
  const bool is_angle = is_slope(name) && io::find_conversion(unit, "rad");
  const std::string wanted = name == "channel_length" || name == "elevation" ? "m"
                             : name == "drainage_density_per_m"              ? "m-1"
                             : is_angle                                      ? "rad"
                             : is_slope(name)                                ? "1"
                                                                             : "";
  if (wanted.empty()) return;
  const io::Conversion conversion = io::conversion(unit, wanted, path + ": " + name);
  for (double& value : values) value = is_angle ? std::tan(conversion(value)) : conversion(value);
}

/// From a map, a single value or a global attribute; empty if the file has none.
std::vector<double> values_of(const netcdf::Reader& file, const std::string& name,
                              const ueb::Watershed& grid, const ueb::Cells& cells) {
  const auto variable = file.find(name);
  if (!variable) {
    const auto value = file.number(name);
    return std::vector<double>(value ? cells.size() : 0, value.value_or(0));
  }
  std::vector<double> values;
  if (variable->dimensions.empty()) {
    values.assign(cells.size(), file.read(*variable)[0]);
  } else {
    const netcdf::GridVariable map(file, name, grid);
    map.require_same_cells();
    values = map.read(cells);
  }
  if (!variable->units.empty()) convert(name, variable->units, file.path(), values);
  return values;
}

/// The network's elevation, or else the watershed's. By index in the grid, or empty.
std::vector<double> elevation_of(const netcdf::Reader& file, const ueb::Watershed& grid,
                                 const ueb::Cells& cells) {
  const netcdf::Reader& source = file.find("elevation") ? file : grid.file();
  const std::vector<double> values = values_of(source, "elevation", grid, cells);
  std::vector<double> elevation(values.empty() ? 0 : grid.rows() * grid.columns(), NAN);
  for (std::size_t k = 0; k < values.size(); ++k) elevation[cells[k]] = values[k];
  return elevation;
}

void read_drainage(const netcdf::Reader& file, const NetworkFile& source,
                   const ueb::Watershed& grid, const ueb::Cells& cells, runoff::Network& network,
                   Warnings& warnings) {
  const std::vector<double> codes = values_of(file, file.require("d8").name, grid, cells);
  for (std::size_t k = 0; k < cells.size(); ++k) {
    SKERRY_REQUIRE(codes[k] >= 0 && codes[k] < 1e9 && codes[k] == std::floor(codes[k]),
                   file.path() << ", " << grid.describe(cells[k]) << ": d8 is " << codes[k]
                               << " within the basin, but must be 0 or the code of a direction");
    network.grid[cells[k]].d8 = static_cast<int>(codes[k]);
  }
  const std::vector<double> elevation = elevation_of(file, grid, cells);
  named_at(file.path(), [&] {
    runoff::detail::convert_d8(network, source.convention, elevation, source.option);
  });
  const bool has_slopes = runoff::detail::derive_slopes(network, elevation);
  const bool has_rating = file.find("q0") || file.number("q0");
  std::vector<std::string> defaults;
  for (const auto& entry : runoff::detail::drainage_parameters) {
    const std::vector<double> values = values_of(file, entry.name, grid, cells);
    for (std::size_t k = 0; k < values.size(); ++k)
      network.grid[cells[k]].*entry.member = values[k];
    const double usual = runoff::Drainage{}.*entry.member;
    const bool is_of_hills = &entry < &runoff::detail::drainage_parameters[3];
    if (values.empty() && !std::isnan(usual) && (is_of_hills || !has_rating) &&
        !(has_slopes && is_slope(entry.name)))
      defaults.push_back(fmt::format("{} = {}", entry.name, usual));
  }
  if (!defaults.empty())
    warnings.push_back(fmt::format("{}: for what it lacks, {} are taken{}", file.path(),
                                   fmt::join(defaults, ", "),
                                   has_slopes ? "" : "; a map elevation would give the slopes"));
}

/// The index in the grid that gauge_row and gauge_column name, if the file has those. They count
/// the file's own rows and columns, which may run the other way than the grid's, or go further.
std::optional<std::int64_t> named_gauge(const netcdf::Reader& file, const ueb::Watershed& grid) {
  if (!file.number("gauge_row") && !file.number("gauge_column")) return std::nullopt;
  const auto place = [&](const char* name, const std::string& axis,
                         const std::vector<double>& centres) {
    const double own = file.number(name).value_or(-1);
    const auto coordinate = file.find(axis);
    const std::vector<double> values = coordinate ? file.read(*coordinate) : centres;
    SKERRY_REQUIRE(own >= 0 && own < static_cast<double>(values.size()) && own == std::floor(own),
                   file.path() << ": gauge_row and gauge_column do not name a cell of the basin");
    const double position = values[static_cast<std::size_t>(own)];
    const auto nearest = std::min_element(centres.begin(), centres.end(), [&](double a, double b) {
      return std::fabs(a - position) < std::fabs(b - position);
    });
    SKERRY_REQUIRE(centres.size() == 1 ||
                       std::fabs(*nearest - position) < std::fabs(centres[1] - centres[0]) / 2,
                   file.path() << ": " << name << " lies off the watershed's grid");
    return nearest - centres.begin();
  };
  const auto [y, x] = axes_of(file, file.require("d8"));
  return place("gauge_row", y, grid.y().values) * grid.columns() +
         place("gauge_column", x, grid.x().values);
}

/// The outlets of a basin without a named gauge, by their numbers among the `cells`. A basin that
/// is cut out of a coarse grid has a few cells that point over its divide, or are pits; their water
/// is the basin's too. Otherwise several outlets are several basins, and the gauge's is not known.
std::vector<std::int64_t> outlets_of(const runoff::detail::DrainageTree& tree,
                                     const std::vector<std::int64_t>& drained,
                                     const runoff::Network& network, bool is_watershed) {
  constexpr double least_fraction = 0.8;
  std::vector<std::int64_t> outlets;
  std::int64_t total = 0;
  const auto* largest = &tree.nodes.at(0);
  for (const auto& node : tree.nodes) {
    if (node.distance > 0) break;
    // Without a fill value, programs write 0 around a basin.
    if (!is_watershed && node.tributaries == 0 && network.grid[node.index].d8 == 0) continue;
    outlets.push_back(node.cell);
    total += drained[node.cell];
    if (drained[node.cell] > drained[largest->cell]) largest = &node;
  }
  SKERRY_REQUIRE(total > 0, "d8 is 0 in every cell");
  const bool is_cut_out = is_watershed || total < network.rows * network.columns;
  const std::int64_t most = drained[largest->cell];
  SKERRY_REQUIRE(most == total || (is_cut_out && static_cast<double>(most) >=
                                                     least_fraction * static_cast<double>(total)),
                 "only " << most << " of " << total << " cells drain to the largest outlet, in "
                         << runoff::detail::describe(network, largest->index)
                         << "; place the gauge with the attributes gauge_row and gauge_column");
  return outlets;
}

}  // namespace

void read_network(const NetworkFile& source, const ueb::Watershed* watershed,
                  const ueb::Cells& cells, ensemble::CatchmentSetup& setup, Warnings& warnings) {
  const std::string& path = source.path;
  const netcdf::Reader file(path);
  std::optional<ueb::Watershed> own;  // of a network that stands alone
  if (watershed == nullptr) own.emplace(ueb::WatershedFile{path, "d8", "", "", ""});
  const ueb::Watershed& grid = own ? *own : *watershed;
  const ueb::Cells active = own ? grid.cells_inside() : cells;
  const netcdf::Spacing y(grid.y());
  const netcdf::Spacing x(grid.x());
  SKERRY_REQUIRE(!y.is_index && !x.is_index,
                 grid.file().path()
                     << ": " << grid.y().name << " and " << grid.x().name
                     << " count cells, so their size is unknown; give coordinates with units");
  const netcdf::CellSize size = cell_size(y, x);
  runoff::Network& network = setup.network.emplace();
  network = {grid.rows(), grid.columns(), size.north_per_row, size.east_per_column,
             large_vector<runoff::Drainage>(grid.rows() * grid.columns())};
  read_drainage(file, source, grid, active, network, warnings);

  const auto tree = named_at(path, [&] { return runoff::detail::tree_of(network); });
  const std::vector<std::int64_t> drained = tree.drained_cells();
  if (const auto gauge = named_gauge(file, grid)) {
    const auto found = std::find(active.begin(), active.end(), *gauge);
    SKERRY_REQUIRE(found != active.end(),
                   path << ": gauge_row and gauge_column do not name a cell of the basin");
    setup.outlets = {found - active.begin()};
  } else {
    setup.outlets = named_at(path, [&] { return outlets_of(tree, drained, network, !own); });
  }
  std::int64_t above = 0;
  for (const std::int64_t outlet : setup.outlets) above += drained[outlet];
  setup.area_km2 = static_cast<double>(above) * runoff::detail::cell_area(network) / 1e6;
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

}  // namespace skerry::workflows

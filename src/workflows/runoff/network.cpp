#include "io/raster.hpp"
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

/// The cells that a network is routed on.
struct NetworkGrid : NetworkCells {
  netcdf::CellSize size;
  double km_a_unit;  ///< of x and y
  bool is_in_degrees;

  std::int64_t rows() const { return static_cast<std::int64_t>(y.size()); }
  std::int64_t columns() const { return static_cast<std::int64_t>(x.size()); }
  std::string describe(std::int64_t cell) const {
    return fmt::format("row {}, column {}", cell / columns(), cell % columns());
  }
};

NetworkGrid grid_of(const ueb::Watershed& map, const ueb::Cells& cells) {
  const netcdf::Spacing y(map.y());
  const netcdf::Spacing x(map.x());
  SKERRY_REQUIRE(!y.is_index && !x.is_index,
                 map.file().path()
                     << ": " << map.y().name << " and " << map.x().name
                     << " count cells, so their size is unknown; give coordinates with units");
  return {{map.y().values, map.x().values, cells}, cell_size(y, x), y.km_a_unit, y.is_in_degrees};
}

bool is_in_degrees(const io::Raster& raster) {
  // Without a system, as for NetCDF: no basin has cells of under half a metre beside the origin.
  return raster.crs ? raster.crs->is_in_degrees()
                    : raster.x.step <= 0.5 && max(-raster.x.low, raster.x.high) <= 360 &&
                          max(-raster.y.low, raster.y.high) <= 90;
}

/// Its rows count from the north, as in the file.
NetworkGrid grid_of(const io::Raster& raster) {
  NetworkGrid grid{};
  for (std::int64_t row = raster.y.count - 1; row >= 0; --row) {
    for (std::int64_t column = 0; column < raster.x.count; ++column) {
      if (!std::isnan(raster.values[row * raster.x.count + column]))
        grid.active.push_back(grid.rows() * raster.x.count + column);
    }
    grid.y.push_back(raster.y.first + static_cast<double>(row) * raster.y.step);
  }
  for (std::int64_t column = 0; column < raster.x.count; ++column)
    grid.x.push_back(raster.x.first + static_cast<double>(column) * raster.x.step);
  grid.is_in_degrees = is_in_degrees(raster);
  grid.km_a_unit =
      grid.is_in_degrees ? netcdf::km_a_degree : raster.metres_per_unit.value_or(1) / 1000;
  const double middle = (raster.y.low + raster.y.high) / 2;
  const double metres = 1000 * grid.km_a_unit;
  std::array<double, 2> ground = {metres * (grid.is_in_degrees ? std::cos(middle * degree) : 1),
                                  metres};
  // Such as Web Mercator. The slight scale of a surveyor's projection is left, as GIS programs do.
  if (raster.crs && !grid.is_in_degrees) {
    const auto own = raster.crs->ground_metres_at((raster.x.low + raster.x.high) / 2, middle);
    if (own && std::fabs((*own)[0] * (*own)[1] / squared(metres) - 1) > 0.01) ground = *own;
  }
  grid.size = {-raster.y.step * ground[1], raster.x.step * ground[0]};
  return grid;
}

/// The raster's values at the centres of the active cells. With `needs_same_cells`, those must be
/// its own centres.
std::vector<double> sample(const io::Raster& raster, const std::string& path,
                           const NetworkGrid& grid, bool needs_same_cells) {
  SKERRY_REQUIRE(is_in_degrees(raster) == grid.is_in_degrees,
                 path << ": it is " << (grid.is_in_degrees ? "not " : "")
                      << "in degrees, unlike the basin's grid; put both in one coordinate system");
  const double factor =
      grid.is_in_degrees ? 1 : 1000 * grid.km_a_unit / raster.metres_per_unit.value_or(1);
  const auto places = [&](const io::Raster::Axis& axis, const std::vector<double>& centres) {
    std::vector<std::int64_t> all;
    double before = NAN;
    for (const double centre : centres) {
      const double middle = (axis.low + axis.high) / 2;
      const double own =
          grid.is_in_degrees ? middle + std::remainder(centre - middle, 360) : factor * centre;
      const double place = (own - axis.first) / axis.step;
      SKERRY_REQUIRE(!needs_same_cells || (std::fabs(place - std::round(place)) < 0.05 &&
                                           !(std::fabs(place - before) > 1.5)),
                     path << ": its cells are not the watershed's: they are " << axis.step
                          << " wide with a centre at " << fmt::format("{:.9g}", axis.first)
                          << ", and the watershed has a centre at " << fmt::format("{:.9g}", own));
      before = place;
      all.push_back(
          place > -0.5 && place < static_cast<double>(axis.count) - 0.5 ? std::llround(place) : -1);
    }
    return all;
  };
  const std::vector<std::int64_t> rows = places(raster.y, grid.y);
  const std::vector<std::int64_t> columns = places(raster.x, grid.x);
  std::vector<double> values;
  values.reserve(grid.active.size());
  for (const std::int64_t cell : grid.active) {
    const std::int64_t row = rows[cell / grid.columns()];
    const std::int64_t column = columns[cell % grid.columns()];
    SKERRY_REQUIRE(row >= 0 && column >= 0,
                   path << ": it does not cover the basin's " << grid.describe(cell));
    values.push_back(raster.values[row * raster.x.count + column]);
  }
  return values;
}

/// A map by its name, at the active cells; empty if no file has it.
using NetworkMaps = std::function<std::vector<double>(const std::string&)>;

void read_drainage(const NetworkMaps& maps, const NetworkFile& source, const NetworkGrid& grid,
                   runoff::Network& network, Warnings& warnings) {
  const ueb::Cells& cells = grid.active;
  const std::vector<double> codes = maps("d8");
  for (std::size_t k = 0; k < cells.size(); ++k) {
    SKERRY_REQUIRE(codes[k] >= 0 && codes[k] < 1e9 && codes[k] == std::floor(codes[k]),
                   source.path << ", " << grid.describe(cells[k]) << ": d8 is " << codes[k]
                               << " within the basin, but must be 0 or the code of a direction");
    network.grid[cells[k]].d8 = static_cast<int>(codes[k]);
  }
  const std::vector<double> heights = maps("elevation");
  std::vector<double> elevation(heights.empty() ? 0 : network.grid.size(), NAN);
  for (std::size_t k = 0; k < heights.size(); ++k) elevation[cells[k]] = heights[k];
  named_at(source.path, [&] {
    runoff::detail::convert_d8(network, source.convention, elevation, source.prefix + "d8");
  });
  const bool has_slopes = runoff::detail::derive_slopes(network, elevation);
  const bool has_rating = !maps("q0").empty();
  std::vector<std::string> defaults;
  for (const auto& entry : runoff::detail::drainage_parameters) {
    const std::vector<double> values = maps(entry.name);
    for (std::size_t k = 0; k < values.size(); ++k)
      network.grid[cells[k]].*entry.member = values[k];
    const double usual = runoff::Drainage{}.*entry.member;
    const bool is_of_hills = &entry < &runoff::detail::drainage_parameters[3];
    if (values.empty() && !std::isnan(usual) && (is_of_hills || !has_rating) &&
        !(has_slopes && is_slope(entry.name)))
      defaults.push_back(fmt::format("{} = {}", entry.name, usual));
  }
  if (defaults.empty()) return;
  warnings.push_back(fmt::format(
      "{}: for what it lacks, {} are taken{}", source.path, fmt::join(defaults, ", "),
      has_slopes ? ""
                 : "; a map elevation would give the slopes, as would " + source.prefix + "dem"));
}

/// A gauge's coordinates seldom fall on the grid's stream. Of the cells within three of them, this
/// is the nearest that drains at least half as much as the largest, by its number.
std::int64_t snapped_gauge(const NetworkFile& source, const NetworkGrid& grid,
                           const std::vector<std::int64_t>& drained) {
  const double width =
      std::fabs(grid.x.size() > 1 ? grid.x[1] - grid.x[0] : grid.y.at(1) - grid.y[0]);
  const double height = grid.y.size() > 1 ? std::fabs(grid.y[1] - grid.y[0]) : width;
  std::multimap<double, std::int64_t> near;  // by distance
  std::int64_t most = 0;
  for (std::size_t k = 0; k < grid.active.size(); ++k) {
    const double across = (grid.x[grid.active[k] % grid.columns()] - source.outlet[0]) / width;
    const double along = (grid.y[grid.active[k] / grid.columns()] - source.outlet[1]) / height;
    if (!(max(std::fabs(across), std::fabs(along)) < 3.5)) continue;
    near.emplace(std::hypot(across, along), k);
    most = max(most, drained[k]);
  }
  SKERRY_REQUIRE(!near.empty(), source.path << fmt::format(
                                    ": {}outlet {:.9g},{:.9g} lies outside its basin; give x and "
                                    "y in the network's coordinates",
                                    source.prefix, source.outlet[0], source.outlet[1]));
  return std::find_if(near.begin(), near.end(),
                      [&](const auto& cell) { return 2 * drained[cell.second] >= most; })
      ->second;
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
                                     const runoff::Network& network, bool is_watershed,
                                     const std::string& prefix) {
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
  SKERRY_REQUIRE(
      most == total ||
          (is_cut_out && static_cast<double>(most) >= least_fraction * static_cast<double>(total)),
      "only " << most << " of " << total << " cells drain to the largest outlet, in "
              << runoff::detail::describe(network, largest->index) << "; place the gauge with "
              << prefix << "outlet, or the attributes gauge_row and gauge_column");
  return outlets;
}

}  // namespace

NetworkCells read_network(const NetworkFile& source, const ueb::Watershed* watershed,
                          const ueb::Cells& cells, ensemble::CatchmentSetup& setup,
                          Warnings& warnings) {
  const std::string& path = source.path;
  const std::string start = io::InputFile(path).read_text(0, 4);
  std::optional<netcdf::Reader> file;
  std::optional<io::Raster> raster;
  if (start.rfind("CDF", 0) == 0 || start == "\x89HDF") {
    file.emplace(path);
  } else {
    raster = io::read_raster(path);
  }
  std::optional<ueb::Watershed> own;  // of a NetCDF network that stands alone
  if (watershed == nullptr && file) own.emplace(ueb::WatershedFile{path, "d8", "", "", ""});
  const ueb::Watershed* map = own ? &*own : watershed;
  const NetworkGrid grid =
      map == nullptr ? grid_of(*raster) : grid_of(*map, own ? own->cells_inside() : cells);
  const ueb::Cells& active = grid.active;
  SKERRY_REQUIRE(!active.empty(), path << ": no cell has a value");
  const NetworkMaps maps = [&](const std::string& name) {
    if (name == "d8")
      return file ? values_of(*file, file->require(name).name, *map, active)
                  : sample(*raster, path, grid, true);
    if (name == "elevation" && !source.dem.empty())
      return sample(io::read_raster(source.dem, {"", "m", {}}), source.dem, grid, false);
    if (name == "elevation" && map != nullptr && !(file && file->find(name)))
      return values_of(map->file(), name, *map, active);
    return file ? values_of(*file, name, *map, active) : std::vector<double>{};
  };
  runoff::Network& network = setup.network.emplace();
  network = {grid.rows(), grid.columns(), grid.size.north_per_row, grid.size.east_per_column,
             large_vector<runoff::Drainage>(grid.rows() * grid.columns())};
  read_drainage(maps, source, grid, network, warnings);

  const auto tree = named_at(path, [&] { return runoff::detail::tree_of(network); });
  const std::vector<std::int64_t> drained = tree.drained_cells();
  if (!source.outlet.empty()) {
    setup.outlets = {active.size() == 1 ? 0 : snapped_gauge(source, grid, drained)};
  } else if (const auto gauge = file ? named_gauge(*file, *map) : std::nullopt) {
    const auto found = std::find(active.begin(), active.end(), *gauge);
    SKERRY_REQUIRE(found != active.end(),
                   path << ": gauge_row and gauge_column do not name a cell of the basin");
    setup.outlets = {found - active.begin()};
  } else {
    setup.outlets = named_at(path, [&] {
      return outlets_of(tree, drained, network, watershed != nullptr, source.prefix);
    });
  }
  std::int64_t above = 0;
  for (const std::int64_t outlet : setup.outlets) above += drained[outlet];
  setup.area_km2 = static_cast<double>(above) * runoff::detail::cell_area(network) / 1e6;
  return {grid.y, grid.x, active};
}

std::optional<NetworkCells> read_network(const io::Setting& section,
                                         const ueb::Watershed* watershed, const ueb::Cells& cells,
                                         ensemble::CatchmentSetup& setup, Warnings& warnings) {
  if (!section["network"]) {
    for (const char* key : {"d8", "dem", "outlet"}) {
      if (section[key]) section[key].fail("is set, but there is no network");
    }
    return std::nullopt;
  }
  if (section["area_km2"]) section["area_km2"].fail("is set, but the network has its own area");
  const std::vector<std::string>& conventions = runoff::detail::d8_conventions;
  NetworkFile source{section["network"].path(),
                     section["d8"] ? conventions[section["d8"].choice(conventions)] : "", "runoff.",
                     section["dem"].path_or_empty()};
  if (section["outlet"]) {
    for (const io::Setting& item : section["outlet"].items(2, "[x, y]"))
      source.outlet.push_back(item.number());
  }
  NetworkCells found = read_network(source, watershed, cells, setup, warnings);
  setup.network->reaches = section["reaches"].integer_or(setup.network->reaches, 1, 100);
  setup.network->substep = section["substep_seconds"].number_or(setup.network->substep, {1, 86400});
  return found;
}

void require_memory(Backend backend, const ensemble::CatchmentSetup& setup) {
  auto rows = static_cast<double>(runoff::store_count * setup.positions.size());
  if (setup.network) {
    const auto& grid = setup.network->grid;
    const auto cells = std::count_if(grid.begin(), grid.end(), [](const runoff::Drainage& cell) {
      return cell.d8 != runoff::Drainage::masked;
    });
    // A hillslope, the reaches, and the outflows of the substeps of two launches.
    const int outflows = 2 * runoff::detail::substeps_per_launch;
    rows += static_cast<double>(cells) * (1 + setup.network->reaches + outflows);
  }
  require_memory(describe(backend), rows * setup.particles * sizeof(double),
                 fmt::format("the soils and channels of {} particle(s)", setup.particles),
                 "use fewer particles or cells");
}

}  // namespace skerry::workflows

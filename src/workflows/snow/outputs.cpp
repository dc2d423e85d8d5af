#include "workflows/snow/outputs.hpp"

#include "core/host_threads.hpp"
#include "core/text.hpp"
#include "io/text_file.hpp"
#include "io/time_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

namespace skerry::workflows {
namespace {

namespace netcdf = io::netcdf;
namespace ueb = io::ueb;

/// An attribute of the output by zone, by which a later run finds the others of its set.
constexpr const char* sibling_list = "skerry_outputs";

static_assert(ueb::column_symbols.size() == ueb::date_columns + snow::output_count);

constexpr int column_of(snow::Output output) {
  return static_cast<int>(output) + ueb::date_columns;
}

/// The place of a column among `outputs`, or their number.
std::size_t place_of(int column, const std::vector<snow::Output>& outputs) {
  return std::find_if(outputs.begin(), outputs.end(),
                      [&](snow::Output output) { return column_of(output) == column; }) -
         outputs.begin();
}

void include(int column, std::vector<snow::Output>& outputs) {
  if (column >= ueb::date_columns && place_of(column, outputs) == outputs.size()) {
    outputs.push_back(static_cast<snow::Output>(column - ueb::date_columns));
  }
}

/// The columns of the date.
std::array<double, ueb::date_columns> date_parts(Time time) {
  const Date date = date_of(time.day);
  return {1.0 * date.year, 1.0 * date.month, 1.0 * date.day, time.hour};
}

/// The place of `value` in a rising list, or -1.
std::int64_t find_in(const std::vector<std::int64_t>& list, std::int64_t value) {
  const auto found = std::lower_bound(list.begin(), list.end(), value);
  return found != list.end() && *found == value ? found - list.begin() : -1;
}

std::int64_t simulated_index(const SnowCase& snow_case, const ueb::PointOutput& point) {
  return find_in(snow_case.simulated(), point.row * snow_case.watershed().columns() + point.column);
}

/// One value inside the watershed, and NaN around it.
std::vector<float> map_of(const ueb::Watershed& watershed, float inside) {
  std::vector<float> map(watershed.rows() * watershed.columns());
  for (std::size_t cell = 0; cell < map.size(); ++cell)
    map[cell] = watershed.zone(static_cast<std::int64_t>(cell)) < 0 ? NAN : inside;
  return map;
}

std::vector<std::string> output_names(const ueb::Deck& deck) {
  std::vector<std::string> names;
  names.reserve(deck.points.size() + deck.grids.size() + 1);
  for (const ueb::PointOutput& point : deck.points) names.push_back(point.file);
  for (const ueb::GridOutput& grid : deck.grids) names.push_back(grid.file);
  names.push_back(deck.zone_file);
  return names;
}

/// False if the file is an output, of either kind, that starts at `time` or later.
bool may_hold_steps_before(const std::string& path, Time time) {
  const double limit = 24.0 * time.day + time.hour - 0.001;  // point files round the hour
  try {
    if (io::InputFile(path).read_text(1, 3) == "HDF") {
      const auto axis = netcdf::read_time_axis(netcdf::Reader(path), "time");
      return !axis || (!axis->times.empty() && axis->times[0] < limit);
    }
    io::NumberLines file(path);
    file.require_line("");
    const auto next = [&] { return static_cast<int>(file.integer("", 1, 9999)); };
    const Date date{next(), next(), next()};
    return 24.0 * day_number(date) + file.number("") < limit;
  } catch (const InputError&) {
    return true;
  }
}

/// `methods` is CF's cell_methods.
void add_output(RecordLayout& layout, const std::string& name, const ueb::Variable& variable,
                const std::vector<netcdf::Dimension>& dimensions, const std::string& methods = "",
                const std::string& coordinates = "") {
  constexpr double fill = -9999;
  const ueb::OutputColumn& column = ueb::output_columns.at(variable.column);
  const std::string own_units = *column.units != 0 ? column.units : "1";
  const bool is_swe = variable.column == column_of(snow::Output::SWE) && methods != "area: sum";
  const std::string& mapping = layout.copied.grid_mapping;
  layout.variables.push_back(
      {name,
       dimensions,
       netcdf::Type::float32,
       {{"units", io::is_unit(variable.units) && *column.units != 0 ? variable.units : own_units},
        {"standard_name", is_swe ? "lwe_thickness_of_surface_snow_amount" : ""},
        {"long_name", column.long_name},
        {"cell_methods", methods},
        {"coordinates", coordinates},
        {"grid_mapping", mapping}},
       fill});
  layout.meaning += fmt::format(" {} {} {} {}", name, variable.units, methods, mapping);
}

void add_coordinate(RecordLayout& layout, const netcdf::Definition& variable,
                    Variable::Values values) {
  layout.variables.push_back(variable);
  layout.values[variable.name] = std::move(values);
}

RecordLayout grid_layout(RecordLayout layout, const SnowCase& snow_case,
                         const ueb::Variable& variable) {
  const netcdf::Grid& grid = snow_case.watershed();
  const netcdf::Dimension y{grid.y().name, grid.rows()};
  const netcdf::Dimension x{grid.x().name, grid.columns()};
  const std::array<std::vector<netcdf::Dimension>, 3> orders = {
      {{growing_time, y, x}, {y, x, growing_time}, {x, growing_time, y}}};
  layout.is_transposed = snow_case.deck().grid_order == 2;
  add_output(layout, variable.symbol, variable, orders.at(snow_case.deck().grid_order));
  add_coordinate(layout, {y.name, {y}, netcdf::Type::float64, coordinate_attributes(grid, true)},
                 grid.y().values);
  add_coordinate(layout, {x.name, {x}, netcdf::Type::float64, coordinate_attributes(grid, false)},
                 grid.x().values);
  return layout;
}

/// Names start with `prefix`. Counts the `cells` of each zone too.
RecordLayout zone_layout(RecordLayout layout, const SnowCase& snow_case, const std::string& prefix,
                         std::vector<std::int64_t>& cells) {
  const ueb::Watershed& watershed = snow_case.watershed();
  cells.resize(watershed.zone_numbers().size());
  std::vector<double> y(cells.size());
  std::vector<double> x(cells.size());
  for (const std::int64_t cell : watershed.cells_inside()) {
    const std::int32_t zone = watershed.zone(cell);
    const auto count = static_cast<double>(++cells[zone]);
    y[zone] += (watershed.y().values[cell / watershed.columns()] - y[zone]) / count;
    x[zone] += (watershed.x().values[cell % watershed.columns()] - x[zone]) / count;
  }
  const netcdf::Dimension zone{"Outletlocations", static_cast<std::int64_t>(cells.size())};
  const std::string y_name = prefix + watershed.y().name;
  const std::string x_name = prefix + watershed.x().name;
  const auto centre = [&](const std::string& name, bool is_y) {
    netcdf::Attributes attributes = coordinate_attributes(watershed, is_y);
    attributes.back() = {"comment", "mean over the zone"};  // in place of the axis
    return netcdf::Definition{name, {zone}, netcdf::Type::float64, attributes};
  };
  std::vector<netcdf::Dimension> dimensions = {growing_time, zone};
  if (snow_case.deck().zone_order == 1) std::swap(dimensions[0], dimensions[1]);
  for (const ueb::ZoneOutput& output : snow_case.deck().zone_outputs) {
    add_output(layout, prefix + output.variable.symbol, output.variable, dimensions,
               output.is_mean ? "area: mean" : "area: sum", fmt::format("{} {}", y_name, x_name));
  }
  add_coordinate(layout, {zone.name, {zone}, netcdf::Type::int32, {{"long_name", "zone number"}}},
                 watershed.zone_numbers());
  add_coordinate(layout, centre(y_name, true), y);
  add_coordinate(layout, centre(x_name, false), x);
  layout.texts.emplace_back(sibling_list,
                            fmt::format("{}", fmt::join(output_names(snow_case.deck()), "\n")));
  return layout;
}

}  // namespace

/// The text table of all 70 columns of one cell. It continues the first part that a restart has
/// noted, and goes to OutputSet::result() if the run has no folder.
class DeckOutputs::PointFile : public GrowingOutput {
 public:
  PointFile(OutputSet& outputs, const std::string& name, std::int64_t row, std::int64_t column)
      : written_(Written::of_nothing(fmt::format("{} {}", row, column))),
        result_(outputs.result()),
        variable_(fmt::format("point_{}_{}", row, column)) {
    outputs.add(name, *this);
    if (!outputs.has_folder()) return;
    const auto first =
        outputs.find_first_part(name, [&](const std::string& path, std::int64_t bytes) {
          return written_.with_text(path, bytes);
        });
    file_.emplace(outputs.path(name));
    if (!first) return;
    file_->write(0, io::InputFile(first->path).map().get(), first->amount);
    written_ = written_.with_text(first->path, first->amount);
  }

  /// `values` are the columns after the date, or null for zeros.
  void add(Time time, const double* values) {
    constexpr std::size_t width = 16;
    constexpr std::array<double, ueb::output_columns.size() - ueb::date_columns> zeros{};
    const double* row = values != nullptr ? values : zeros.data();
    const auto date = date_parts(time);
    if (!file_) {
      rows_.insert(rows_.end(), date.begin(), date.end());
      rows_.insert(rows_.end(), row, row + zeros.size());
      return;
    }
    pending_ += fmt::format("{} {} {} {:8.3f}", date[0], date[1], date[2], date[3]);
    std::array<char, 320> digits{};  // for the largest double
    for (std::size_t column = 0; column < zeros.size(); ++column) {
      const double value = std::fabs(row[column]) <= 5e-7 ? 0 : row[column];
      const std::size_t length =
          std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed, 6).ptr -
          digits.begin();
      pending_.append(1 + width - std::min(length, width), ' ').append(digits.data(), length);
    }
    pending_ += '\n';
    if (pending_.size() > 1 << 15) flush();
  }

  Written keep_partial() override {
    flush();
    file_->keep_partial();
    return written_;
  }

  void commit() override {
    if (file_) {
      flush();
      return file_->commit();
    }
    const std::vector<std::string> symbols(ueb::column_symbols.begin(), ueb::column_symbols.end());
    const std::size_t steps = rows_.size() / symbols.size();
    result_.add("column", {{"column", symbols.size()}}, symbols);
    result_.add(variable_, {{"step", steps}, {"column", symbols.size()}}, std::move(rows_));
  }

 private:
  void flush() {
    file_->write(written_.amount, pending_);
    written_.amount += static_cast<std::int64_t>(pending_.size());
    written_.add(pending_.data(), static_cast<std::int64_t>(pending_.size()));
    pending_.clear();
  }

  std::optional<io::OutputFile> file_;
  std::string pending_;
  Written written_;

  Result& result_;
  std::string variable_;
  std::vector<double> rows_;  ///< for the result
};

netcdf::Attributes coordinate_attributes(const netcdf::Grid& grid, bool is_y) {
  const netcdf::Variable& own = is_y ? grid.y() : grid.x();
  std::string units = own.units;
  std::string name = grid.file().text(own, "standard_name");
  if (name.empty() && io::find_conversion(units, "m")) {
    name = is_y ? "projection_y_coordinate" : "projection_x_coordinate";
  } else if (name.empty() && upper_case(units).rfind("DEG", 0) == 0) {
    name = is_y ? "latitude" : "longitude";
    units = is_y ? "degrees_north" : "degrees_east";
  }
  const std::string long_name = grid.file().text(own, "long_name");
  return {{"units", units},
          {"standard_name", name},
          {"long_name", long_name.empty() ? own.name : long_name},
          {"axis", is_y ? "Y" : "X"}};
}

RunFiles DeckOutputs::files(const SnowOptions& options, const ueb::Deck& deck, const Span& span) {
  RunFiles files;
  files.folder = options.output_dir;
  files.outputs = output_names(deck);
  files.elsewhere = {options.plot};
  files.inputs = deck.inputs();
  files.holds_first_part = [start = span.timeline[span.first]](const std::string& path) {
    return may_hold_steps_before(path, start);
  };
  const std::string earlier = attribute_of_earlier(files.folder, deck.zone_file, sibling_list);
  for (const std::string_view name : io::split(earlier, '\n')) files.others.emplace_back(name);
  return files;
}

DeckOutputs::DeckOutputs(const Session& session, const SnowOptions& options,
                         const SnowCase& snow_case, const Span& span, OutputSet& outputs,
                         SnowPlot& plot)
    : session_(session),
      options_(options),
      case_(snow_case),
      deck_(snow_case.deck()),
      span_(span),
      plot_(plot) {
  wanted_.stride = deck_.stride;
  for (const ueb::GridOutput& grid : deck_.grids) include(grid.variable.column, wanted_.fields);
  if (!options_.plot.empty()) include(column_of(snow::Output::SWE), wanted_.fields);
  for (const ueb::ZoneOutput& output : deck_.zone_outputs)
    include(output.variable.column, wanted_.sums);
  if (!wanted_.sums.empty()) {
    wanted_.zones = static_cast<int>(case_.watershed().zone_numbers().size());
    for (const std::int64_t cell : case_.own())
      wanted_.zone.push_back(case_.watershed().zone(cell));
  }
  for (const ueb::PointOutput& point : deck_.points) {
    if (const std::int64_t index = simulated_index(case_, point); index >= 0)
      probes_.push_back(index);
  }
  std::sort(probes_.begin(), probes_.end());
  probes_.erase(std::unique(probes_.begin(), probes_.end()), probes_.end());
  for (const std::int64_t index : probes_) {
    if (const std::int64_t own = find_in(case_.own(), case_.simulated()[index]); own >= 0)
      wanted_.probes.push_back(own);
  }
  if (session.is_root()) open(outputs);
}

DeckOutputs::~DeckOutputs() = default;

void DeckOutputs::open(OutputSet& outputs) {
  for (const ueb::PointOutput& point : deck_.points)
    points_.push_back(std::make_unique<PointFile>(outputs, point.file, point.row, point.column));
  const std::int64_t last = clamp(span_.deck_end - deck_.stride + 1, span_.first, span_.last);
  const ueb::Watershed& watershed = case_.watershed();
  const bool has_title = !watershed.file().text("title").empty();  // which is copied
  RecordLayout common;
  common.records = snow::detail::samples_in(span_.first, last - span_.first, deck_.stride);
  const std::string units = common.meaning =
      io::hours_since(span_.timeline.start, deck_.utc_offset);
  common.variables = {{"time",
                       {growing_time},
                       netcdf::Type::float64,
                       {{"units", units},
                        {"standard_name", "time"},
                        {"long_name", "time"},
                        {"calendar", "standard"}}}};
  common.texts = {{"Conventions", "CF-1.8"},
                  {"title", has_title ? "" : "Utah Energy Balance snow model"},
                  {"source", session_.origin()},
                  {"history", options_.command}};
  common.copied = {&watershed.file(), outputs.has_folder() ? watershed.grid_mapping() : ""};
  for (const ueb::GridOutput& grid : deck_.grids)
    grids_.emplace_back(outputs, grid.file, grid_layout(common, case_, grid.variable)).extend();
  zones_.emplace(outputs, deck_.zone_file,
                 zone_layout(common, case_, outputs.has_folder() ? "" : "zone_", zone_cells_));
  zones_->extend();
  if (span_.deck_end < deck_.stride) {
    session_.warn(deck_.files[0] +
                  ": the stride is longer than the run, so the NetCDF outputs have no records");
  }
}

void DeckOutputs::write(const snow::detail::Runner& runner, int turn, std::int64_t first,
                        std::int64_t count) {
  const Communicator& ranks = session_.ranks();
  const std::vector<double> rows = ranks.gather(runner.rows(turn));
  session_.on_root([&] { write_points(rows, first, count); });
  std::vector<std::int64_t> steps;  // that are sampled
  for (std::int64_t k = ceil_div(first, deck_.stride); k * deck_.stride < first + count; ++k)
    steps.push_back(k * deck_.stride);
  if (steps.empty()) return;
  for (std::size_t index = 0; index < wanted_.fields.size(); ++index) {
    const std::vector<float> by_rank = ranks.gather(runner.field(turn, static_cast<int>(index)));
    session_.on_root([&] {
      sample_.resize(case_.simulated().size());
      for (std::size_t sample = 0; sample < steps.size(); ++sample) {
        for (int rank = 0; rank < ranks.size(); ++rank) {
          const std::int64_t start = case_.partition_start(rank);
          const std::int64_t cells = case_.partition_start(rank + 1) - start;
          copy_in_parallel(sample_.data() + start,
                           by_rank.data() + start * steps.size() + sample * cells,
                           cells * std::int64_t{sizeof(float)});
        }
        write_grids(column_of(wanted_.fields[index]), steps[sample], sample_);
        if (!options_.plot.empty() && wanted_.fields[index] == snow::Output::SWE)
          plot_.add(steps[sample], sample_);
      }
    });
  }
  const std::vector<ExactSum> sums = ranks.gather(runner.sums(turn));
  session_.on_root([&] {
    write_zones(sums, steps);
    for (const std::int64_t step : steps) {
      for (int column = 0; column < ueb::date_columns; ++column) write_grids(column, step, {});
    }
  });
}

void DeckOutputs::write_points(const std::vector<double>& rows, std::int64_t first,
                               std::int64_t count) {
  for_each_block(
      static_cast<std::int64_t>(points_.size()), 1, [&](std::int64_t index, std::int64_t) {
        const std::int64_t probe = find_in(probes_, simulated_index(case_, deck_.points[index]));
        for (std::int64_t step = 0; step < count; ++step) {
          points_[index]->add(
              span_.timeline[first + step],
              probe < 0 ? nullptr : &rows[(probe * count + step) * snow::output_count]);
        }
      });
}

/// `values` are by simulated cell, and empty for a column of the date.
void DeckOutputs::write_grids(int column, std::int64_t step, const std::vector<float>& values) {
  const ueb::Watershed& watershed = case_.watershed();
  const double hours = static_cast<double>(step) * span_.timeline.dt();
  for (std::size_t index = 0; index < grids_.size(); ++index) {
    if (deck_.grids[index].variable.column != column || !is_written(step)) continue;
    if (column < ueb::date_columns) {
      const auto date = static_cast<float>(date_parts(span_.timeline[step]).at(column));
      grids_[index].add({&hours, map_of(watershed, date).data()});
      continue;
    }
    if (map_.empty()) map_ = map_of(watershed, 0);
    for_each_block(static_cast<std::int64_t>(values.size()), 1 << 14,
                   [&](std::int64_t first, std::int64_t last) {
                     for (std::int64_t k = first; k < last; ++k)
                       map_[case_.simulated()[k]] = values[k];
                   });
    grids_[index].add({&hours, map_.data()});
  }
}

void DeckOutputs::write_zones(const std::vector<ExactSum>& by_rank,
                              const std::vector<std::int64_t>& steps) {
  const std::size_t zones = zone_cells_.size();
  std::vector<ExactSum> sums(wanted_.sums.size() * steps.size() * zones);
  for (std::size_t k = 0; k < by_rank.size(); ++k) sums[k % sums.size()].add(by_rank[k]);
  std::vector<float> values(deck_.zone_outputs.size() * zones);
  for (std::size_t sample = 0; sample < steps.size() && is_written(steps[sample]); ++sample) {
    const double hours = static_cast<double>(steps[sample]) * span_.timeline.dt();
    std::vector<const void*> record = {&hours};
    float* next = values.data();
    for (const ueb::ZoneOutput& output : deck_.zone_outputs) {
      const int column = output.variable.column;
      const std::size_t start = (place_of(column, wanted_.sums) * steps.size() + sample) * zones;
      record.push_back(next);
      for (std::size_t zone = 0; zone < zones; ++zone) {
        const auto cells = static_cast<double>(zone_cells_[zone]);
        const double sum = column < ueb::date_columns
                               ? cells * date_parts(span_.timeline[steps[sample]]).at(column)
                               : sums[start + zone].value();
        *next++ = static_cast<float>(output.is_mean ? sum / cells : sum);
      }
    }
    zones_->add(record);
  }
}

}  // namespace skerry::workflows

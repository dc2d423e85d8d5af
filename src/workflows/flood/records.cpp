#include "workflows/flood/records.hpp"

#include "io/csv_writer.hpp"
#include "io/plot/charts.hpp"
#include "io/text_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace skerry::workflows {
namespace {

using shallow_water::Sample, shallow_water::Series;

/// The points from 0 to `end`. Of a long series, only the lowest and highest of each short stretch.
std::vector<io::plot::Point> chart_points(const Series& series, double end, double unit) {
  const std::vector<double>& times = series.times;
  const auto first = std::lower_bound(times.begin(), times.end(), 0.0) - times.begin();
  const auto last = std::upper_bound(times.begin(), times.end(), end) - times.begin();
  const auto stretch = (last - first) / 1000 + 1;
  const auto values = series.values.begin();
  std::vector<io::plot::Point> points;
  for (auto from = first; from < last; from += stretch) {
    const auto [low, high] = std::minmax_element(values + from, values + min(from + stretch, last));
    const auto [earlier, later] = std::minmax(low, high);
    points.push_back({times[earlier - values] / unit, *earlier});
    if (later != earlier) points.push_back({times[later - values] / unit, *later});
  }
  return points;
}

}  // namespace

std::vector<double> TimedRows::column(std::size_t which, std::size_t first,
                                      std::size_t stride) const {
  std::vector<double> found;
  for (std::size_t row = first; row < size(); row += stride) found.push_back((*this)[row][which]);
  return found;
}

void TimedRows::drop_after(double time) {
  while (!values.empty() && *(*this)[size() - 1] > time) values.resize(values.size() - width);
}

Sample<double> FloodRecords::reading(std::size_t row) const {
  const double* r = gauges[row];
  return {r[1], r[2], r[3], r[4], static_cast<std::int32_t>(r[5])};
}

void FloodRecords::add_reading(double time, const Sample<double>& water) {
  gauges.values.insert(gauges.values.end(), {time, water.h, water.qx, water.qy, water.bed,
                                             static_cast<double>(water.level)});
}

void FloodRecords::add_balance(const shallow_water::Totals& totals, double volume) {
  if (balance.size() > 0 && *balance[balance.size() - 1] == totals.time) return;
  balance.values.insert(balance.values.end(), {totals.time, volume});
  for (const BalanceTerm& term : balance_terms) balance.values.push_back(totals.*term.volume);
}

std::vector<std::string> FloodTables::names(const FloodConfig& config) {
  std::vector<std::string> all = {"balance.csv"};
  if (!config.gauges.empty()) all.emplace_back("gauges.csv");
  if (!config.sections.empty()) all.emplace_back("sections.csv");
  return all;
}

void FloodTables::write(const std::string& name, const std::string& path) const {
  std::optional<io::CsvWriter> table;
  using Columns = std::vector<std::string>;
  if (name == "gauges.csv") {
    table.emplace(path, Columns{"time_s", "gauge", "eta_m", "depth_m", "bed_m", "u_m_s", "v_m_s",
                                "level", "dry"});
    for (std::size_t row = 0; row < records_.gauges.size(); ++row) {
      *table << *records_.gauges[row] << config_.gauges[row % config_.gauges.size()].name;
      for (const double value : values_of(records_.reading(row))) *table << value;
      *table << (records_.reading(row).h == 0 ? 1 : 0);
    }
  } else if (name == "sections.csv") {
    table.emplace(path, Columns{"time_s", "section", "discharge_m3_s", "volume_m3"});
    for (std::size_t row = 0; row < records_.sections.size(); ++row) {
      const double* r = records_.sections[row];
      *table << r[0] << config_.sections[row % config_.sections.size()].name << r[1] << r[2];
    }
  } else {
    Columns columns = {"time_s", "volume_m3"};
    for (const BalanceTerm& term : balance_terms) columns.push_back(std::string(term.name) + "_m3");
    table.emplace(path, columns);
    for (const double value : records_.balance.values) *table << value;
  }
  table->commit();
}

void FloodTables::add_arrays(Result& result) const {
  using Axis = std::pair<std::string, std::int64_t>;
  const auto add = [&](const std::string& name, const std::vector<Axis>& shape,
                       std::vector<double> values, const std::string& long_name,
                       const char* units) {
    result.add(name, shape, std::move(values), {{"long_name", long_name}, {"units", units}});
  };
  const TimedRows& balance = records_.balance;
  const Axis row{"balance_time", balance.size()};
  add(row.first, {row}, balance.column(0), "time since the start", "s");
  add("balance_volume", {row}, balance.column(1), "volume of the water", "m3");
  for (std::size_t k = 0; k < balance_terms.size(); ++k) {
    const std::string name = balance_terms[k].name;
    add("balance_" + name, {row}, balance.column(2 + k), name + " so far", "m3");
  }

  // Adds what gauges and sections share, and returns the shape of their records.
  const auto add_sites = [&](const std::string& kind, const TimedRows& rows, std::size_t first,
                             std::size_t count, const char* units) {
    std::vector<Axis> shape = {{"gauge_time", rows.size() / count}, {kind, count}};
    std::vector<std::string> names;
    std::vector<double> errors;
    for (std::size_t k = first; k < first + count; ++k) {
      names.push_back(site(k).name);
      errors.push_back(site(k).observed ? trace(k).misfit().rms : NAN);
    }
    add("gauge_time", {shape[0]}, rows.column(0, 0, count), "time since the start", "s");
    result.add(kind, {shape[1]}, names);
    add(kind + "_rms_error", {shape[1]}, errors,
        "root mean square of the model less the measurements", units);
    return shape;
  };
  if (!config_.gauges.empty()) {
    const auto shape = add_sites("gauge", records_.gauges, 0, config_.gauges.size(), "m");
    for (std::size_t k = 0; k < cell_quantities.size(); ++k) {
      std::vector<double> values(records_.gauges.size());
      for (std::size_t at = 0; at < values.size(); ++at)
        values[at] = values_of(records_.reading(at))[k];
      const auto& [name, long_name, units] = cell_quantities[k];
      add(std::string("gauge_") + name, shape, std::move(values), long_name, units);
    }
  }
  if (config_.sections.empty()) return;
  const TimedRows& sections = records_.sections;
  const auto shape =
      add_sites("section", sections, config_.gauges.size(), config_.sections.size(), "m3 s-1");
  add("section_discharge", shape, sections.column(1), "discharge from left to right", "m3 s-1");
  add("section_volume", shape, sections.column(2), "volume so far from left to right", "m3");
}

const Site& FloodTables::site(std::size_t index) const {
  const std::size_t gauges = config_.gauges.size();
  return index < gauges ? config_.gauges[index] : config_.sections[index - gauges];
}

FloodTables::Trace FloodTables::trace(std::size_t index) const {
  const Site& own = site(index);
  const std::size_t gauges = config_.gauges.size();
  if (index >= gauges) {
    const auto column = [&](int which) {
      return records_.sections.column(which, index - gauges, config_.sections.size());
    };
    return {own, "Section", "discharge", "m3/s", {column(0), column(1)}};
  }
  const bool is_depth = own.observed && own.observed->is_depth;
  Series series{records_.gauges.column(0, index, gauges), {}};
  for (std::size_t row = index; row < records_.gauges.size(); row += gauges)
    series.values.push_back(is_depth ? records_.reading(row).h : records_.reading(row).eta());
  return {own, "Gauge", is_depth ? "depth" : "surface", "m", std::move(series)};
}

// The model is taken as linear between its readings.
Misfit FloodTables::Trace::misfit() const {
  const auto& [times, values] = series;
  const Series& measured = site.observed->series;
  Misfit found;
  double squares = 0;
  std::size_t after = 0;
  for (std::size_t k = 0; k < measured.times.size(); ++k) {
    const double time = measured.times[k];
    if (time < times[0] || time > times.back() * (1 + 1e-12)) continue;
    while (after + 1 < times.size() && times[after] < time) ++after;
    const std::size_t before = after == 0 ? 0 : after - 1;
    const double share = after == 0 ? 0 : (time - times[before]) / (times[after] - times[before]);
    squares +=
        squared(values[before] + share * (values[after] - values[before]) - measured.values[k]);
    found.measured_peak = std::fmax(found.measured_peak, measured.values[k]);
    ++found.count;
  }
  if (found.count > 0) found.rms = std::sqrt(squares / static_cast<double>(found.count));
  found.peak = *std::max_element(values.begin(), values.end());
  return found;
}

std::vector<std::string> FloodTables::comparisons() const {
  std::vector<std::string> lines;
  for (std::size_t k = 0; k < sites(); ++k) {
    if (!site(k).observed) continue;
    const Trace own = trace(k);
    const Misfit misfit = own.misfit();
    const std::string start = fmt::format("{:10}{}: ", own.kind, io::printable(own.site.name));
    lines.push_back(
        misfit.count == 0
            ? start + "no measurement lies within the run"
            : start + fmt::format(
                          "rms error {:.3g} {} over {} measurements; peak {:.5g}, measured {:.5g}",
                          misfit.rms, own.unit, misfit.count, misfit.peak, misfit.measured_peak));
  }
  return lines;
}

io::plot::Canvas FloodTables::draw() const {
  std::vector<std::size_t> order(sites());
  std::iota(order.begin(), order.end(), 0);
  std::stable_partition(order.begin(), order.end(),
                        [&](std::size_t k) { return site(k).observed.has_value(); });
  order.resize(std::min<std::size_t>(order.size(), 12));
  const std::size_t rows = order.size() > 4 ? (order.size() + 1) / 2 : order.size();
  std::array<std::optional<io::plot::Canvas>, 2> columns;
  for (std::size_t k = 0; k < order.size(); ++k) {
    const Trace own = trace(order[k]);
    const double end = own.series.times.back() * (1 + 1e-12);
    const double unit = end > 6 * 3600 ? 3600 : 1;
    io::plot::Chart chart{fmt::format("{} {}", own.kind, own.site.name),
                          unit == 1 ? "time [s]" : "time [h]",
                          fmt::format("{} [{}]", own.quantity, own.unit),
                          {{"model", chart_points(own.series, end, unit)}},
                          order.size() > 1 ? 200 : 360};
    if (own.site.observed) {
      chart.series.push_back(
          {"measured", chart_points(own.site.observed->series, end, unit), true});
      if (const double rms = own.misfit().rms; !std::isnan(rms))
        chart.title += fmt::format(": rms error {:.3g} {}", rms, own.unit);
    }
    std::optional<io::plot::Canvas>& column = columns[k / rows];
    column = column ? column->above(io::plot::draw(chart)) : io::plot::draw(chart);
  }
  return columns[1] ? columns[0]->beside(*columns[1]) : *columns[0];
}

}  // namespace skerry::workflows

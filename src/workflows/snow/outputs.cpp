#include "workflows/snow/outputs.hpp"

#include "core/host_threads.hpp"
#include "workflows/snow/layouts.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace skerry::workflows {
namespace {

namespace fs = std::filesystem;
namespace ueb = io::ueb;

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

double date_part(int column, Time time) {
  const Date date = date_of(time.day);
  return std::array<double, ueb::date_columns>{1.0 * date.year, 1.0 * date.month, 1.0 * date.day,
                                               time.hour}
      .at(column);
}

/// The place of `value` in a rising list, or -1.
std::int64_t find_in(const std::vector<std::int64_t>& list, std::int64_t value) {
  const auto found = std::lower_bound(list.begin(), list.end(), value);
  return found != list.end() && *found == value ? found - list.begin() : -1;
}

std::int64_t simulated_index(const SnowCase& snow_case, const ueb::PointOutput& point) {
  return find_in(snow_case.simulated(), point.row * snow_case.watershed().columns() + point.column);
}

/// One value inside the watershed, and the fill value around it.
std::vector<float> map_of(const ueb::Watershed& watershed, float inside) {
  std::vector<float> map(watershed.rows() * watershed.columns());
  for (std::size_t cell = 0; cell < map.size(); ++cell)
    map[cell] = watershed.zone(static_cast<std::int64_t>(cell)) < 0 ? ueb::fill_value : inside;
  return map;
}

}  // namespace

DeckOutputs::DeckOutputs(const Session& session, const SnowRequest& request,
                         const SnowCase& snow_case, const Span& span, const WrittenOutputs& earlier)
    : session_(session), request_(request), case_(snow_case), deck_(snow_case.deck()), span_(span) {
  choose_wanted();
  if (session.is_root()) open(earlier);
}

void DeckOutputs::choose_wanted() {
  wanted_.stride = deck_.stride;
  for (const ueb::GridOutput& grid : deck_.grids) include(grid.variable.column, wanted_.fields);
  if (!request_.plot.empty()) include(column_of(snow::Output::SWE), wanted_.fields);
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
}

std::string DeckOutputs::path_of(const std::string& name) const {
  return fs::path(request_.folder) / name;
}

std::vector<std::string> DeckOutputs::paths() const {
  std::vector<std::string> all;
  all.reserve(deck_.points.size() + deck_.grids.size() + 1);
  for (const ueb::PointOutput& point : deck_.points) all.push_back(path_of(point.file));
  for (const ueb::GridOutput& grid : deck_.grids) all.push_back(path_of(grid.file));
  all.push_back(path_of(deck_.zone_file));
  return all;
}

/// UEB keeps no sample of a stride that the run does not complete.
bool DeckOutputs::is_written(std::int64_t step) const {
  return step + deck_.stride <= span_.deck_end;
}

std::vector<std::int64_t> DeckOutputs::samples(std::int64_t first, std::int64_t count) const {
  std::vector<std::int64_t> steps;
  for (std::int64_t step = ceil_div(first, deck_.stride) * deck_.stride; step < first + count;
       step += deck_.stride) {
    steps.push_back(step);
  }
  return steps;
}

void DeckOutputs::open(const WrittenOutputs& earlier) {
  std::vector<std::string> outputs = paths();
  std::vector<std::string> inputs = deck_.inputs();
  outputs.push_back(request_.plot);
  inputs.push_back(request_.restart);
  io::require_distinct(outputs, inputs);
  outputs.push_back(restart_path(request_));
  io::require_distinct(outputs, deck_.inputs());
  for (const std::string& path : paths()) io::make_folder(fs::path(path).parent_path());
  if (!request_.plot.empty()) preview_.emplace(request_.plot, case_, span_);

  std::map<std::string, std::string> first_parts;  // which must be extended, never replaced
  for (const std::string& path : paths()) {
    for (const std::string& name : {path, io::OutputFile::partial_name(path)}) {
      if (!request_.restart.empty() &&
          ueb::may_hold_steps_before(name, span_.timeline[span_.first]))
        first_parts[path] = name;
    }
  }
  const auto before = [&](const std::string& name) {
    return earlier.count(name) != 0 ? earlier.at(name) : ueb::Written{};
  };
  for (const ueb::PointOutput& point : deck_.points) {
    points_.push_back(std::make_unique<ueb::PointFile>(
        path_of(point.file), fmt::format("{} {}", point.row, point.column), before(point.file)));
    files_.emplace_back(point.file, points_.back().get());
  }
  const std::int64_t last = clamp(span_.deck_end - deck_.stride + 1, span_.first, span_.last);
  const std::int64_t records =
      snow::detail::samples_in(span_.first, last - span_.first, deck_.stride);
  const ueb::RecordLayout common = common_layout(case_, span_, session_.origin(), request_.command);
  for (const ueb::GridOutput& grid : deck_.grids) {
    grids_.push_back(std::make_unique<ueb::RecordFile>(
        path_of(grid.file), grid_layout(common, case_, grid.variable), records, before(grid.file)));
    files_.emplace_back(grid.file, grids_.back().get());
  }
  zones_ = std::make_unique<ueb::RecordFile>(path_of(deck_.zone_file), zone_layout(common, case_),
                                             records, before(deck_.zone_file));
  files_.emplace_back(deck_.zone_file, zones_.get());
  zone_cells_ = describe_zones(case_.watershed(), zones_->writer());

  if (span_.deck_end < deck_.stride) {
    warnings_.push_back(
        deck_.files[0] +
        ": the stride is longer than the run, so the NetCDF outputs have no records");
  }
  for (const auto& [name, file] : files_) {
    const auto found = first_parts.find(path_of(name));
    SKERRY_REQUIRE(found == first_parts.end() || file->written().amount > 0,
                   found->second << ": it cannot be extended, since it is not what the run before "
                                 << request_.restart
                                 << " wrote, or the deck's outputs have changed; move it away, or "
                                    "continue into another --output-dir");
  }
}

void DeckOutputs::write(const snow::detail::Runner& runner, int turn, std::int64_t first,
                        std::int64_t count) {
  const Communicator& ranks = session_.ranks();
  const auto on_root = [&](const auto& work) {
    ranks.together([&] {
      if (session_.is_root()) work();
    });
  };
  const std::vector<double> rows = ranks.gather(runner.rows(turn));
  on_root([&] { write_points(rows, first, count); });
  const std::vector<std::int64_t> steps = samples(first, count);
  if (steps.empty()) return;
  for (std::size_t index = 0; index < wanted_.fields.size(); ++index) {
    const std::vector<float> by_rank = ranks.gather(runner.field(turn, static_cast<int>(index)));
    on_root([&] {
      sample_.resize(case_.simulated().size());
      for (std::size_t sample = 0; sample < steps.size(); ++sample) {
        for (int rank = 0; rank < ranks.size(); ++rank) {
          const std::int64_t start = case_.share_start(rank);
          const std::int64_t cells = case_.share_start(rank + 1) - start;
          copy_in_parallel(sample_.data() + start,
                           by_rank.data() + start * steps.size() + sample * cells,
                           cells * std::int64_t{sizeof(float)});
        }
        write_grids(column_of(wanted_.fields[index]), steps[sample], sample_);
        if (preview_ && wanted_.fields[index] == snow::Output::SWE)
          preview_->add(steps[sample], sample_);
      }
    });
  }
  const std::vector<ExactSum> sums = ranks.gather(runner.sums(turn));
  on_root([&] {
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
      const auto date = static_cast<float>(date_part(column, span_.timeline[step]));
      grids_[index]->add(hours, map_of(watershed, date).data());
      continue;
    }
    if (map_.empty()) map_ = map_of(watershed, 0);
    for_each_block(static_cast<std::int64_t>(values.size()), 1 << 14,
                   [&](std::int64_t first, std::int64_t last) {
                     for (std::int64_t k = first; k < last; ++k)
                       map_[case_.simulated()[k]] = values[k];
                   });
    grids_[index]->add(hours, map_.data());
  }
}

void DeckOutputs::write_zones(const std::vector<ExactSum>& by_rank,
                              const std::vector<std::int64_t>& steps) {
  const std::size_t zones = zone_cells_.size();
  std::vector<ExactSum> sums(wanted_.sums.size() * steps.size() * zones);
  for (std::size_t k = 0; k < by_rank.size(); ++k) sums[k % sums.size()].add(by_rank[k]);
  for (std::size_t sample = 0; sample < steps.size() && is_written(steps[sample]); ++sample) {
    std::vector<float> record;
    for (const ueb::ZoneOutput& output : deck_.zone_outputs) {
      const int column = output.variable.column;
      const std::size_t start = (place_of(column, wanted_.sums) * steps.size() + sample) * zones;
      for (std::size_t zone = 0; zone < zones; ++zone) {
        const auto cells = static_cast<double>(zone_cells_[zone]);
        const double sum = column < ueb::date_columns
                               ? cells * date_part(column, span_.timeline[steps[sample]])
                               : sums[start + zone].value();
        record.push_back(static_cast<float>(output.is_mean ? sum / cells : sum));
      }
    }
    zones_->add(static_cast<double>(steps[sample]) * span_.timeline.dt(), record.data());
  }
}

WrittenOutputs DeckOutputs::keep_partial() {
  WrittenOutputs written;
  for (const auto& [name, file] : files_) {
    file->keep_partial();
    written[name] = file->written();
  }
  return written;
}

void DeckOutputs::commit() {
  if (preview_) preview_->commit(session_.origin() + "; " + request_.command);
  for (const auto& [name, file] : files_) {
    file->commit();
    std::error_code ignored;
    fs::remove(io::OutputFile::partial_name(path_of(name)),
               ignored);  // of a run that this one completes
  }
}

}  // namespace skerry::workflows

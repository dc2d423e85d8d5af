#include "core/host_threads.hpp"
#include "io/sky/observation.hpp"
#include "io/text_file.hpp"

#include <skerry/core/arithmetic.hpp>
#include <skerry/core/require.hpp>

namespace skerry::io::sky {
namespace {

/// Calls `summarise` for runs of rows on all threads, and `take` for its results in order, until
/// that returns false.
template <class Summarise, class Take>
void for_each_run(const SampleTable& table, const Summarise& summarise, const Take& take) {
  using Summary = std::invoke_result_t<Summarise, fits::Rows&>;
  const std::int64_t length =
      std::max<std::int64_t>(fits::Rows::run_length(table.data.field.row_bytes), 128);
  for (std::int64_t start = 0; start < table.rows;) {
    // The first run goes alone, since it often settles the matter.
    const std::int64_t count = std::min(length * (start == 0 ? 1 : 256), table.rows - start);
    std::vector<Summary> runs(ceil_div(count, length));
    for_each_block(count, length, [&](std::int64_t first, std::int64_t last) {
      fits::Rows rows(table.file->bytes, start + first, last - first);
      runs[first / length] = summarise(rows);
    });
    for (const Summary& run : runs) {
      if (!take(run)) return;
    }
    start += count;
  }
}

/// The units of a run of rows.
class RowUnits {
 public:
  RowUnits(const SampleTable& table, fits::Rows& rows)
      : fallback_(table.data.field.unit), scale_(table.temperature_scale.texts(rows)) {
    for (const Column& column : table.units) texts_.push_back(column.texts(rows));
  }

  bool changes(std::int64_t row, std::int64_t earlier) const {
    return differs(row, earlier, scale_) ||
           std::any_of(texts_.begin(), texts_.end(),
                       [&](const Texts& texts) { return differs(row, earlier, texts); });
  }

  BrightnessUnit at(std::int64_t row) const {
    for (const Texts& texts : texts_) {
      if (!texts(row).empty()) return BrightnessUnit::of(texts(row), scale_(row));
    }
    return BrightnessUnit::of(fallback_, scale_(row));
  }

 private:
  std::string fallback_;
  Texts scale_;
  std::vector<Texts> texts_;
};

/// Summarises one run of an SDFITS table.
struct RunSummariser {
  const SampleTable& table;
  fits::Rows& rows;
  const SpectralPlan& plan;
  RowAxes axes{table, rows, plan.rule};
  std::int64_t current = 0;  ///< row
  const std::function<std::string()> place = [this] { return table.place(rows.first() + current); };
  std::optional<Vector3> origin = {};  ///< the first row's velocity
  SpectralAxis on_axis = {};           ///< of the last row that needed no alignment
  RowSummary summary = {};

  RowSummary run(const Selection& selection) {
    const RowWeights weights = weigh_rows(table, rows, selection);
    summary.left_out = weights.left_out;
    RowFrames frames(table, rows);
    const RowUnits units(table, rows);
    const Texts shapes = table.sdfits.shape.texts(rows);
    std::int64_t last = -1;
    for (current = 0; current < rows.count(); ++current) {
      if (!weights.keeps(current)) continue;
      ++summary.rows;
      if (frames.changes(current)) summary.sky_frames.note(frames.at(current), place);
      if (units.changes(current, last)) summary.units.note(units.at(current), place);
      if (differs(current, last, shapes)) check_shape(shapes(current));
      last = current;
      note_axis(axes.at(current));
    }
    return summary;
  }

  void note_row(std::string& first) const {
    if (first.empty()) first = place();
  }

  void check_shape(const std::string& shape) const {
    const std::string& first = table.sdfits.first_shape;
    const bool is_one_spectrum = table.polarisations == 1 &&
                                 table.channels == table.data.field.elements &&
                                 shape.rfind("(" + std::to_string(table.channels), 0) == 0;
    SKERRY_REQUIRE(shape.empty() || shape == first || is_one_spectrum,
                   place() << ": DATA has the shape " << excerpt(shape) << ", but in row 1 "
                           << excerpt(first) << "; a table must keep to one");
  }

  void note_axis(const RowAxis& row) {
    if (!plan.axis) {
      const double value = axes.reference_value(current);
      const bool is_other =
          table.channels > 1 && std::isfinite(value) && value != plan.first_reference_value;
      if (row.axis.is_valid() || is_other) note_row(summary.without_axis);
      return;
    }
    if (!row.axis.is_valid()) return note_row(summary.without_axis);
    SKERRY_REQUIRE(!plan.axis->is_velocity() || row.rest > 0,
                   place() << ": an axis of velocity needs RESTFREQ; pass --restfreq");
    note_frame(row);
    note_band(row);
  }

  void note_frame(const RowAxis& row) {
    using Shift = RowAxis::Shift;
    summary.by_vframe += row.shift == Shift::by_vframe;
    summary.computed += row.shift == Shift::computed;
    const bool is_doubtful = row.shift == Shift::by_zero_vframe && axes.is_named_topocentric() &&
                             axes.computable_frame(current);
    summary.by_doubtful_zero += is_doubtful;
    const bool is_free = !plan.rule.frame;
    summary.frames.note(row.frame, place);
    const bool has_stayed = is_free && row.frame == RestFrame::topocentric;
    summary.intended_frames.note(
        has_stayed ? axes.computable_frame(current).value_or(row.frame) : row.frame, place);
    if (is_doubtful) note_drift(RestFrame::topocentric);
    if (is_free && moves_with_earth(row.frame)) note_drift(row.frame);
  }

  /// Against the first row's time and site, but in this row's direction: a shift that only depends
  /// on the place in the map smears nothing.
  void note_drift(RestFrame frame) {
    const Pointing& pointing = axes.pointing(current);
    if (!pointing.direction || std::isnan(pointing.mjd)) return;
    if (!origin) {
      const bool has_first = std::isfinite(plan.first_pointing.mjd);
      origin = has_first ? plan.first_pointing.velocity(frame) : Vector3{};
    }
    const double drift = pointing.recession(pointing.velocity(frame), *origin);
    summary.least_drift = std::min(summary.least_drift, drift);
    summary.most_drift = std::max(summary.most_drift, drift);
    if (pointing.lacks(frame, RestFrame::lsrk)) summary.can_undo_drift = false;
  }

  void note_band(const RowAxis& row) {
    if (on_axis == row.axis && !plan.axis->is_velocity()) return;
    const std::int64_t count = plan.selected.count;
    const ChannelMap map = plan.map_of(row);
    const ChannelMap by_number(plan.selected);
    if (map.is_same_as(by_number) && count * plan.selected.average <= table.channels) {
      on_axis = row.axis;
      summary.bounds.include(map, count);
      return;
    }
    ++summary.resampled;
    for (const std::int64_t end : {std::int64_t{0}, count}) {
      summary.largest_offset =
          std::fmax(summary.largest_offset, std::fabs(map.edge(end) - by_number.edge(end)));
    }
    if (map.overlapping({0, count}, table.channels).size() > 0)
      return summary.bounds.include(map, count);
    ++summary.outside;
    const ChannelMap first(row.axis, plan.first.axis, plan.first_channels);
    if (first.overlapping({0, plan.first_channels}, table.channels).size() == 0) {
      note_row(summary.disjoint);
    }
  }
};

}  // namespace

void RowSummary::merge(const RowSummary& later) {
  rows += later.rows;
  left_out += later.left_out;
  sky_frames.merge(later.sky_frames);
  units.merge(later.units);
  frames.merge(later.frames);
  intended_frames.merge(later.intended_frames);
  by_vframe += later.by_vframe;
  by_doubtful_zero += later.by_doubtful_zero;
  computed += later.computed;
  least_drift = std::min(least_drift, later.least_drift);
  most_drift = std::max(most_drift, later.most_drift);
  can_undo_drift = can_undo_drift && later.can_undo_drift;
  if (without_axis.empty()) without_axis = later.without_axis;
  if (disjoint.empty()) disjoint = later.disjoint;
  bounds.merge(later.bounds);
  outside += later.outside;
  resampled += later.resampled;
  largest_offset = std::max(largest_offset, later.largest_offset);
}

std::int64_t find_first_kept_row(const SampleTable& table, const Selection& selection,
                                 LeftOut& left_out) {
  std::int64_t row = 0;
  if (table.layout != Layout::sdfits) return row;
  const auto weigh = [&](fits::Rows& rows) { return weigh_rows(table, rows, selection); };
  for_each_run(table, weigh, [&](const RowWeights& run) {
    left_out += run.left_out;
    const auto kept = std::find(run.states.begin(), run.states.end(), RowWeights::State::kept);
    row += kept - run.states.begin();
    return kept == run.states.end();
  });
  return row;
}

RowSummary summarise_rows(const SampleTable& table, const Selection& selection,
                          const SpectralPlan& plan) {
  const bool is_sdfits = table.layout == Layout::sdfits;
  const auto place = [&] { return table.place(); };
  const auto summarise = [&](fits::Rows& rows) {
    if (is_sdfits) return RunSummariser{table, rows, plan}.run(selection);
    RowSummary run;
    const RowUnits units(table, rows);
    for (std::int64_t row = 0; row < rows.count(); ++row) {
      if (units.changes(row, row - 1)) run.units.note(units.at(row), place);
    }
    return run;
  };
  const bool rows_may_differ =
      is_sdfits || std::any_of(table.units.begin(), table.units.end(),
                               [](const Column& column) { return column.field(); });
  RowSummary summary;
  if (!is_sdfits) summary.sky_frames.note(table.frame, place);
  for_each_run(table, summarise, [&](const RowSummary& run) {
    summary.merge(run);
    return rows_may_differ;
  });
  return summary;
}

}  // namespace skerry::io::sky

#include "io/sky/row_summary.hpp"

#include "core/host_threads.hpp"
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
class RunSummariser {
 public:
  RunSummariser(const SampleTable& table, fits::Rows& rows, const SpectralPlan& plan)
      : table_(table), rows_(rows), plan_(plan), axes_(table, rows, plan.rule) {}

  RowSummary run(const Selection& selection) {
    const RowWeights weights = weigh_rows(table_, rows_, selection);
    summary_.left_out = weights.left_out;
    RowFrames frames(table_, rows_);
    const RowUnits units(table_, rows_);
    const Texts shapes = table_.sdfits.shape.texts(rows_);
    std::int64_t last = -1;
    for (row_ = 0; row_ < rows_.count(); ++row_) {
      if (!weights.keeps(row_)) continue;
      ++summary_.rows;
      if (frames.changes(row_)) summary_.sky_frames.note(frames.at(row_), place_);
      if (units.changes(row_, last)) summary_.units.note(units.at(row_), place_);
      if (differs(row_, last, shapes)) check_shape(shapes(row_));
      last = row_;
      note_axis(axes_.at(row_));
    }
    return summary_;
  }

 private:
  void note_row(std::string& first) const {
    if (first.empty()) first = place_();
  }

  void check_shape(const std::string& shape) const {
    const std::string& first = table_.sdfits.first_shape;
    const bool is_one_spectrum = table_.polarisations == 1 &&
                                 table_.channels == table_.data.field.elements &&
                                 shape.rfind("(" + std::to_string(table_.channels), 0) == 0;
    SKERRY_REQUIRE(shape.empty() || shape == first || is_one_spectrum,
                   place_() << ": DATA has the shape " << excerpt(shape) << ", but in row 1 "
                            << excerpt(first) << "; a table must keep to one");
  }

  void note_axis(const RowAxis& row) {
    if (!plan_.axis) {
      const double value = axes_.reference_value(row_);
      const bool is_other =
          table_.channels > 1 && std::isfinite(value) && value != plan_.first_reference_value;
      if (row.axis.is_valid() || is_other) note_row(summary_.without_axis);
      return;
    }
    if (!row.axis.is_valid()) return note_row(summary_.without_axis);
    SKERRY_REQUIRE(!plan_.axis->is_velocity() || row.rest > 0,
                   place_() << ": an axis of velocity needs RESTFREQ; pass --restfreq");
    note_frame(row);
    note_band(row);
  }

  void note_frame(const RowAxis& row) {
    using Shift = RowAxis::Shift;
    summary_.by_vframe += row.shift == Shift::by_vframe;
    summary_.computed += row.shift == Shift::computed;
    const bool is_doubtful = row.shift == Shift::by_zero_vframe && axes_.is_named_topocentric() &&
                             axes_.computable_frame(row_);
    summary_.by_doubtful_zero += is_doubtful;
    const bool is_free = !plan_.rule.frame;
    summary_.frames.note(row.frame, place_);
    const bool has_stayed = is_free && row.frame == RestFrame::topocentric;
    summary_.intended_frames.note(
        has_stayed ? axes_.computable_frame(row_).value_or(row.frame) : row.frame, place_);
    if (is_doubtful) note_drift(RestFrame::topocentric);
    if (is_free && moves_with_earth(row.frame)) note_drift(row.frame);
  }

  /// Against the first row's time and site, but in this row's direction: a shift that only depends
  /// on the place in the map smears nothing.
  void note_drift(RestFrame frame) {
    const Pointing& at = axes_.pointing(row_);
    if (!at.direction || std::isnan(at.mjd)) return;
    if (!origin_) {
      const bool has_first = std::isfinite(plan_.first_pointing.mjd);
      origin_ = has_first ? plan_.first_pointing.velocity(frame) : Vector3{};
    }
    const double drift = at.recession(at.velocity(frame), *origin_);
    summary_.least_drift = std::min(summary_.least_drift, drift);
    summary_.most_drift = std::max(summary_.most_drift, drift);
    if (at.lacks(frame, RestFrame::lsrk)) summary_.can_undo_drift = false;
  }

  void note_band(const RowAxis& row) {
    if (on_axis_ == row.axis && !plan_.axis->is_velocity()) return;
    const std::int64_t count = plan_.selected.count;
    const ChannelMap map = plan_.map_of(row);
    const ChannelMap by_number(plan_.selected);
    if (map.is_same_as(by_number) && count * plan_.selected.average <= table_.channels) {
      on_axis_ = row.axis;
      return;
    }
    ++summary_.resampled;
    for (const std::int64_t end : {std::int64_t{0}, count}) {
      summary_.largest_offset =
          std::fmax(summary_.largest_offset, std::fabs(map.edge(end) - by_number.edge(end)));
    }
    if (map.overlapping({0, count}, table_.channels).size() > 0) return;
    ++summary_.outside;
    const ChannelMap first(row.axis, plan_.first.axis, plan_.first_channels);
    if (first.overlapping({0, plan_.first_channels}, table_.channels).size() == 0) {
      note_row(summary_.disjoint);
    }
  }

  const SampleTable& table_;
  fits::Rows& rows_;
  const SpectralPlan& plan_;
  RowAxes axes_;
  std::int64_t row_ = 0;
  const std::function<std::string()> place_ = [this] { return table_.place(rows_.first() + row_); };
  std::optional<Vector3> origin_;  ///< the first row's velocity
  SpectralAxis on_axis_;           ///< of the last row that needed no alignment
  RowSummary summary_;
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
    if (is_sdfits) return RunSummariser(table, rows, plan).run(selection);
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

#include "io/sky/observation.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace skerry::io::sky {
namespace {

// In output channels. A smaller drift is left alone; a larger one is undone if the file allows it.
constexpr double drift_worth_undoing = 0.1;
constexpr double offset_that_smears = 0.5;

/// What all entries name together. Throws InputError, saying `what` they are in, if two disagree.
template <class T>
T common_to(const DistinctValues<T>& found, const char* what) {
  T common;
  for (auto later = found.entries.begin(); later != found.entries.end(); ++later) {
    for (auto earlier = found.entries.begin(); earlier != later; ++earlier) {
      SKERRY_REQUIRE(
          earlier->value.agrees_with(later->value),
          fmt::format("{}: {} {}, but earlier ones ({}) are in {}; grid them apart", later->place,
                      what, later->value.describe(), earlier->place, earlier->value.describe()));
    }
    common.complete_from(later->value);
  }
  return common;
}

}  // namespace

Observation::Observation(const std::vector<std::string>& paths, Selection chosen,
                         const Frame& wanted, const SpectralOptions& options)
    : selection(std::move(chosen)) {
  std::optional<SampleTable> unusable;
  for (const std::string& path : paths) {
    const bool follows_first = !tables.empty() && !tables[0].frame.longitude.empty();
    for (SampleTable& table : find_sample_tables(path, follows_first ? tables[0].frame : wanted)) {
      if (!unusable) unusable = table;
      add(std::move(table), options);
    }
  }
  if (tables.empty()) {
    SKERRY_REQUIRE(left_out_.polarised == 0,
                   paths[0] << ": no spectrum is of total intensity (I, XX, YY, RR or LL); choose "
                               "another with --stokes");
    SKERRY_REQUIRE(left_out_.flagged == 0, paths[0] << ": every usable row is flagged");
    SKERRY_REQUIRE(!selection.selects_rows(), paths[0] << ": the selection leaves no usable row");
    SKERRY_REQUIRE(unusable->rows == 0,
                   paths[0] << ": no row has a position and a positive TSYS and EXPOSURE; to grid "
                               "without weights, pass --equalweight");
    warnings.push_back(unusable->place() + " has no rows");
    tables.push_back(*unusable);
    starts_.push_back(0);
  }
  describe_first_row();
  plan(options, {options.specsys ? options.specsys : options.target_frame,
                 options.specsys ? FrameRule::Zero::absent : FrameRule::Zero::velocity,
                 options.rest, wanted});
  frame = common_to(summary_.sky_frames, "the positions are in the frame");
  const Frame icrs = Frame::of("RA", "ICRS");
  if (frame.longitude == "RA" && !frame.agrees_with(wanted) && wanted.agrees_with(icrs) &&
      icrs_direction(frame, 0, 0)) {
    precessed_from = std::exchange(frame, icrs);
  }
  unit = common_to(summary_.units, "the data are in");
  if (spectral.axis && options.aligns) choose_rest_frame(options);
  choose_alignment(options);
  state_choices();

  const bool averages = spectral.selected.average > 1;
  bool needs_sums = aligns;
  for (const SampleTable& table : tables) {
    is_double = is_double || table.data.field.type == 'D';
    has_weights = has_weights || table.weight || (is_sdfits() && !selection.equal_weights);
    has_channel_weights = has_channel_weights || (table.weight && table.weight->channel_stride > 0);
    needs_sums = needs_sums || table.polarisations > 1 || (averages && !table.flags.empty());
  }
  if (needs_sums || (averages && has_channel_weights)) give_sums();
}

void Observation::give_sums() {
  gives_sums = true;
  has_weights = has_channel_weights = false;
}

void Observation::add(SampleTable table, const SpectralOptions& options) {
  const bool sdfits = table.layout == Layout::sdfits;
  SKERRY_REQUIRE(sdfits || !selection.selects_rows(),
                 table.place() << ": not SDFITS, so it has no scans, feeds, polarisations or Tsys "
                                  "to select by");
  if (selection.equal_weights) table.weight.reset();
  LeftOut left_out;
  const std::int64_t first = find_first_kept_row(table, selection, left_out);
  if (first == table.rows) {
    left_out_ += left_out;
    const bool is_marked = left_out.polarised + left_out.flagged > 0;
    if (table.rows > 0 && !selection.selects_rows() && !is_marked) {
      warnings.push_back(fmt::format("{}: skipped all {} rows: none has a position and a weight",
                                     table.place(), table.rows));
    }
    return;
  }
  if (tables.empty()) {
    first_row_ = first;
  } else {
    const SampleTable& model = tables[0];
    SKERRY_REQUIRE(sdfits == is_sdfits(), table.place()
                                              << ": cannot be joined with " << model.place()
                                              << ": only one of them is SDFITS");
    SKERRY_REQUIRE(table.channels == model.channels || options.count > 0,
                   table.place() << " has " << table.channels << " channels, but " << model.place()
                                 << " has " << model.channels
                                 << (sdfits ? "; select one set-up with --scans or --ifnum, or "
                                              "pass --spectral-axis=TYPE,START,STEP,COUNT"
                                            : ""));
  }
  starts_.push_back(rows() + table.rows);
  tables.push_back(std::move(table));
}

void Observation::describe_first_row() {
  const SampleTable& table = tables[0];
  fits::Rows row(table.file->bytes, first_row_, table.rows > 0 ? 1 : 0);
  const auto angle = [&](const char* name) -> double {
    const Column column = table.column({name});
    if (!column.holds_numbers() || (column.field() && table.rows == 0)) return NAN;
    return column.numbers(row)(0) *
           factor_to("deg", column.unit(), table.place() + ", column " + name);
  };
  description.beam_major = angle("BMAJ");
  description.beam_minor = angle("BMIN");
  if (table.rows == 0) return;
  const auto text = [&](const char* name) { return table.column({name}).texts(row)(0); };
  description.object = text("OBJECT");
  description.telescope = text("TELESCOP");
  if (!is_sdfits()) return;
  description.frontend = text("FRONTEND");
  description.observer = text("OBSERVER");
  description.date = text("DATE-OBS");
}

void Observation::plan(const SpectralOptions& options, const FrameRule& rule) {
  spectral = SpectralPlan::of(tables[0], first_row_, selection, options, rule);
  summary_ = {};
  summary_.left_out = left_out_;
  for (const SampleTable& table : tables)
    summary_.merge(summarise_rows(table, selection, spectral));
}

/// Plans again with computed velocities, where following VFRAME alone would smear a line.
void Observation::choose_rest_frame(const SpectralOptions& options) {
  const auto& intended = summary_.intended_frames.entries;
  SKERRY_REQUIRE(intended.size() == 1,
                 fmt::format("{}: the frequencies are in the frame {}, but earlier ones ({}) are "
                             "in {}; choose one with --specsys",
                             intended[1].place, to_string(intended[1].value), intended[0].place,
                             to_string(intended[0].value)));
  const double middle = static_cast<double>(channels().count - 1) / 2;
  const SpectralAxis& axis = spectral.axis.value();
  const double width = axis.frequency_at(middle + 0.5) - axis.frequency_at(middle - 0.5);
  const double resolution =
      speed_of_light * std::fabs(width / spectral.middle_frequency());  // [m/s]
  const double drift = (summary_.most_drift - summary_.least_drift) / resolution;
  const bool drifts = drift > (summary_.can_undo_drift ? drift_worth_undoing : offset_that_smears);
  const bool lacks_some_vframes = summary_.frames.entries.size() > 1 ||
                                  (summary_.by_doubtful_zero > 0 && summary_.by_vframe > 0);
  if (!drifts && !lacks_some_vframes) return;

  const RestFrame before = spectral.first.frame;
  FrameRule rule = spectral.rule;
  if (!rule.frame) {
    rule.frame =
        drifts && moves_with_earth(intended[0].value) ? RestFrame::lsrk : intended[0].value;
  }
  rule.zero = FrameRule::Zero::absent_if_computable;
  const std::string cause =
      drifts ? fmt::format("the Earth's motion shifts the rows by {:.3g} channels", drift)
             : "some rows have no VFRAME, or one of 0";
  try {
    plan(options, rule);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}, since {}; to leave them as they are, pass --specsys {}",
                                 error.what(), cause, to_string(before)));
  }
  choices.push_back(fmt::format("Frame     {}, since {}", to_string(spectral.first.frame), cause));
}

void Observation::choose_alignment(const SpectralOptions& options) {
  if (!is_sdfits() || rows() == 0) return;
  const std::string first = tables[0].place(first_row_);
  SKERRY_REQUIRE(
      summary_.without_axis.empty() || !options.aligns,
      summary_.without_axis
          << ": the spectrum cannot be aligned with the first, since CTYPE, CRVAL, CDELT "
             "and CRPIX give no frequencies for "
          << (spectral.axis ? "it" : "that one")
          << "; to combine by channel number, pass --no-align");
  if (!spectral.axis) {
    warnings.push_back(first +
                       ": CTYPE, CRVAL, CDELT and CRPIX give no frequencies, so the output gets "
                       "no spectral axis from them");
    return;
  }
  if (!options.aligns) {
    const double channels =
        summary_.largest_offset / static_cast<double>(spectral.selected.average);
    if (channels <= offset_that_smears) return;
    warnings.push_back(fmt::format(
        "the spectra differ in frequency by up to {:.3g} channels, and --no-align combines them by "
        "channel number",
        channels));
    return;
  }
  SKERRY_REQUIRE(summary_.disjoint.empty() || options.is_chosen,
                 summary_.disjoint
                     << ": the spectrum shares no frequency with the first (" << first
                     << "); select one window with --ifnum or --scans, or pass --spectral-axis");
  SKERRY_REQUIRE(
      summary_.outside < summary_.rows,
      first << ": no spectrum reaches the --spectral-axis; this one covers "
            << spectral.first.axis.frequency_at(0) / 1e6 << " to "
            << spectral.first.axis.frequency_at(static_cast<double>(spectral.first_channels - 1)) /
                   1e6
            << " MHz");
  aligns = summary_.resampled > 0;
}

void Observation::state_choices() {
  const auto say_if = [&](std::int64_t count, const char* label, const std::string& what) {
    if (count > 0) choices.push_back(fmt::format("{:10}{} {}", label, count, what));
  };
  if (spectral.axis) {
    const SpectralAxis& axis = *spectral.axis;
    const double shown = axis.is_velocity() ? 1e3 : 1e6;
    choices.push_back(fmt::format("Channels  {} of {} from {:.10g} in steps of {:.6g} {}, {}",
                                  spectral.selected.count, to_string(axis.type), axis.start / shown,
                                  axis.step / shown, axis.is_velocity() ? "km/s" : "MHz",
                                  to_string(spectral.first.frame)));
  }
  say_if(summary_.by_vframe, "Shifted", "row(s) by VFRAME");
  say_if(summary_.computed, "Shifted", "row(s) by the computed velocity of the frame");
  say_if(summary_.by_doubtful_zero, "Trusted",
         "row(s) whose VFRAME is 0; --specsys computes it instead");
  say_if(aligns ? summary_.resampled - summary_.outside : 0, "Aligned", "row(s) on those channels");
  say_if(aligns ? summary_.outside : 0, "Left out", "row(s) beyond those channels");
  say_if(summary_.left_out.polarised, "Left out",
         "spectra that are not total intensity; --stokes chooses others");
  say_if(summary_.left_out.flagged, "Left out", "flagged row(s)");
  if (precessed_from) {
    choices.push_back("Positions moved from " + precessed_from->describe() + " to ICRS");
  }
}

void Observation::read_ahead(std::int64_t first_row, std::int64_t rows) const {
  for (std::size_t i = 0; i < tables.size(); ++i) {
    const std::int64_t first = std::max(first_row, starts_[i]);
    const std::int64_t last = std::min(first_row + rows, starts_[i + 1]);
    const fits::Field& data = tables[i].data.field;
    tables[i].file->bytes.read_ahead(data.table_offset + (first - starts_[i]) * data.row_bytes,
                                     (last - first) * data.row_bytes);
  }
}

}  // namespace skerry::io::sky

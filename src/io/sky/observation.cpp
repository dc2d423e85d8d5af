#include "io/sky/observation.hpp"

#include "io/sky/flag_file.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

namespace skerry::io::sky {
namespace {

// In output channels. A smaller drift is left alone; a larger one is undone if the file allows it.
constexpr double drift_worth_undoing = 0.1;
constexpr double offset_that_smears = 0.5;

/// What all entries name together. Throws InputError if two disagree.
BrightnessUnit common_unit(const DistinctValues<BrightnessUnit>& found) {
  BrightnessUnit common;
  for (auto later = found.entries.begin(); later != found.entries.end(); ++later) {
    for (auto earlier = found.entries.begin(); earlier != later; ++earlier) {
      SKERRY_REQUIRE(
          earlier->value.agrees_with(later->value),
          fmt::format("{}: the data are in {}, but earlier ones ({}) are in {}; grid them apart",
                      later->place, later->value.describe(), earlier->place,
                      earlier->value.describe()));
    }
    common.complete_from(later->value);
  }
  return common;
}

/// GBTIDL keeps the flags of NAME.fits in NAME.flag.
std::filesystem::path flag_file_of(std::filesystem::path input) {
  if (input.extension() == ".gz") input.replace_extension();
  return input.replace_extension(".flag");
}

}  // namespace

Observation::Observation(const std::vector<std::string>& paths, Selection chosen,
                         const Frame& wanted, const SpectralOptions& options)
    : selection(std::move(chosen)) {
  std::vector<std::shared_ptr<const FlagFile>> flag_files;
  for (const std::string& path : selection.flag_files)
    flag_files.push_back(std::make_shared<const FlagFile>(path));
  std::optional<SampleTable> unusable;
  for (const std::string& path : paths) {
    const bool follows_first = !tables.empty() && !tables[0].frame.longitude.empty();
    std::vector<SampleTable> found =
        find_sample_tables(path, follows_first ? tables[0].frame : wanted);
    assign_flag_files(found, paths, flag_files);
    for (SampleTable& table : found) {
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
  if (!summary_.sky_frames.entries.empty()) frame = summary_.sky_frames.entries[0].value;
  unit = common_unit(summary_.units);
  if (spectral.axis && options.aligns) choose_rest_frame(options);
  choose_alignment(options);
  state_choices();

  if (!aligns) {
    summary_.bounds = {};
    summary_.bounds.include(ChannelMap(spectral.selected), spectral.selected.count);
  }
  for (const SampleTable& table : tables) {
    is_double = is_double || table.data.field.type == 'D';
    has_weights = has_weights || table.weight || (is_sdfits() && !selection.equal_weights);
    has_channel_weights = has_channel_weights || (table.weight && table.weight->channel_stride > 0);
    spectra_per_row = std::max(spectra_per_row, table.polarisations);
    most_channels_ = std::max(most_channels_, table.channels);
  }
}

/// A flag file that is named after some input is for that one alone, since sessions share their
/// scans' numbers. Any other is for all.
void Observation::assign_flag_files(std::vector<SampleTable>& of_one_input,
                                    const std::vector<std::string>& paths,
                                    const std::vector<std::shared_ptr<const FlagFile>>& files) {
  namespace fs = std::filesystem;
  const std::string& input = of_one_input[0].file->bytes.path();
  std::int64_t channels = 0;
  for (const SampleTable& table : of_one_input) channels = std::max(channels, table.channels);
  std::error_code ignored;
  for (const auto& file : files) {
    const auto is_beside = [&](const std::string& path) {
      return fs::equivalent(flag_file_of(path), file->path(), ignored);
    };
    const auto has_its_name = [&](const std::string& path) {
      return flag_file_of(path).filename() == fs::path(file->path()).filename();
    };
    const auto named = std::count_if(paths.begin(), paths.end(), has_its_name);
    if (std::any_of(paths.begin(), paths.end(), is_beside)) {
      if (!is_beside(input)) continue;
    } else if (named > 0 && !has_its_name(input)) {
      continue;
    } else {
      SKERRY_REQUIRE(!file->counts_rows() || paths.size() == 1 || named == 1,
                     file->path() << ": RECNUM counts the rows of one file, but there are several "
                                     "inputs; name it NAME.flag, beside its NAME.fits");
    }
    for (SampleTable& table : of_one_input) {
      file->require_columns(table);
      table.flag_files.push_back(file);
    }
    file->require_channels(channels, input);
    choices.push_back(
        fmt::format("Flags     {} rule(s) of {} for {}", file->size(), file->path(), input));
  }
  if (of_one_input[0].flag_files.empty() && of_one_input[0].layout == Layout::sdfits &&
      fs::exists(flag_file_of(input), ignored)) {
    warnings.push_back(flag_file_of(input).string() +
                       " is not applied unless --flag-file names it");
  }
}

void Observation::set_frame(const Frame& wanted, const std::string& place) {
  const auto& found = summary_.sky_frames.entries;
  frame = wanted;
  for (const auto& entry : found) frame.complete_from(entry.value);
  const auto is_other = [&](const auto& entry) { return !entry.value.agrees_with(frame); };
  converts = std::any_of(found.begin(), found.end(), is_other);
  if (!converts) return;
  if (frame.longitude == "RA" && (frame.radesys.empty() || wanted == Frame::of("RA")))
    frame = Frame::of("RA", "ICRS");
  for (const auto& entry : found) {
    if (!is_other(entry)) continue;
    const std::string other = wanted.longitude.empty() ? "earlier ones (" + found[0].place + ")"
                                                       : "the targets (" + place + ")";
    SKERRY_REQUIRE(FrameTransform::of(entry.value) && FrameTransform::of(frame),
                   entry.place << ": the positions are in the frame " << entry.value.describe()
                               << ", but " << other << " are in " << frame.describe()
                               << "; only ICRS, FK5, FK4 1950 and Galactic are converted");
    choices.push_back("Positions moved from " + entry.value.describe() + " to " + frame.describe());
  }
}

void Observation::set_baseline(int degree, const std::string& channels) {
  is_fitted_ = listed_channels(channels, "--baseline-channels", most_channels_);
  const auto fitted = std::count(is_fitted_.begin(), is_fitted_.end(), true);
  SKERRY_REQUIRE(fitted > degree, "--baseline " << degree << " needs more than " << degree
                                                << " channel(s) to fit, but has " << fitted);
  baseline_degree_ = degree;
  choices.push_back(fmt::format("Baseline  of degree {}, fitted to {} channel(s) of each spectrum",
                                degree, fitted));
}

ChannelRange Observation::inputs_of(ChannelRange block) const {
  if (baseline_degree_) return {0, most_channels_};
  if (needs_preparation())
    return summary_.bounds.inputs_of(block, channels().count, most_channels_);
  return {channels().first + block.first, channels().first + block.last};
}

grid::detail::Preparation Observation::preparation(ChannelRange block) const {
  const ChannelRange inputs = inputs_of(block);
  const ChannelBounds& bounds = summary_.bounds;
  grid::detail::Preparation steps{inputs.first, inputs.size(), block.first};
  for (std::int64_t k = block.first; k <= block.last && bounds.has_curved; ++k)
    steps.frequencies.push_back(edge_frequency(spectral.axis.value(), k));
  steps.is_shift = bounds.slip <= grid::detail::max_slip && !has_channel_weights &&
                   most_channels_ <= grid::detail::max_shifted_inputs;
  steps.has_reversed = bounds.has_reversed;
  steps.baseline_degree = baseline_degree_;
  steps.is_fitted = is_fitted_;
  return steps;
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
  description.rest = table.sdfits.rest.numbers(row)(0);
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

#include "core/host_threads.hpp"
#include "core/text.hpp"
#include "grid/streaming_gridder.hpp"
#include "run/backend_choice.hpp"
#include "workflows/cube/output.hpp"

#include <skerry/core/arithmetic.hpp>
#include <skerry/core/machine.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

namespace skerry::workflows {
namespace {

using grid::Quantity;
using grid::Weighting;

/// The user's limit, or less if a rank's share of the free memory is less. Collective.
std::int64_t memory_limit(const Session& session, std::int64_t wanted) {
  const Communicator& ranks = session.ranks();
  const std::int64_t own = std::min(processor_share(session.backend(), ranks).free_bytes,
                                    free_host_bytes() / ranks.node_size());
  const std::int64_t usable = ranks.min(own) / 4 * 3;
  return wanted > 0 ? std::min(wanted, usable) : usable;
}

JobSize size_of(const CubeSetup& setup) {
  constexpr double channels_a_weight = 12;  // that take as long as to find a sample's weight
  const double pixels =
      setup.map ? M_PI * squared(setup.kernel->support() / setup.map->pixel_size()) : 30;
  const double targets = min(max(pixels, 10.0), static_cast<double>(setup.target_count()));
  const auto channels =
      static_cast<double>(setup.channels() * (setup.observation.needs_preparation() ? 2 : 1));
  return {Work::gridding,
          static_cast<double>(setup.observation.rows()) * targets * (channels + channels_a_weight),
          1};
}

/// The ranks take a pass each, and then hand their results to rank 0, round after round.
template <class Real>
class Job {
 public:
  Job(Session& session, const CubeOptions& options, const CubeSetup& setup)
      : session_(session), ranks_(session.ranks()), options_(options), setup_(setup) {}

  Result run() {
    session_.on_root([&] { output_.emplace(options_, setup_, sizeof(Real), session_.origin()); });
    const std::int64_t limit = memory_limit(session_, options_.memory_limit);
    ranks_.together([&] { plan_ = plan_passes(shape(), limit, ranks_.size()); });
    const auto passes = static_cast<std::int64_t>(plan_.passes.size());
    const std::int64_t rounds = ceil_div(passes, ranks_.size());
    if (rounds > 1) {
      session_.say(fmt::format("Memory    {} passes over the input, to stay within {}", rounds,
                               format_bytes(static_cast<double>(limit))));
    }
    {
      Progress progress(session_, "Gridding",
                        static_cast<double>(rounds * setup_.observation.rows()));
      for (std::int64_t first = 0; first < passes; first += ranks_.size()) {
        const auto working =
            static_cast<int>(std::min<std::int64_t>(ranks_.size(), passes - first));
        ranks_.together([&] {
          if (ranks_.rank() < working) grid_pass(plan_.passes[first + ranks_.rank()], progress);
        });
        session_.end_phase("grid (not hidden by reading)");
        for (int owner = 0; owner < working; ++owner) collect(owner, plan_.passes[first + owner]);
        gridder_.reset();
      }
    }
    return finish();
  }

 private:
  /// A sample is a row, with all its spectra.
  CubeShape shape() const {
    const io::sky::Observation& observation = setup_.observation;
    const io::sky::ChannelRange all{0, setup_.channels()};
    CubeShape job{setup_.target_count(), setup_.row_length(), setup_.channels(),
                  grid::detail::row_bytes<Real>(weighting(), observation.inputs_of(all).size())};
    if (observation.needs_preparation()) {
      job.row_bytes += sizeof(grid::detail::ChannelEdges);
      if (observation.preparation(all).is_shift && all.size() > grid::detail::max_map_channels) {
        job.channel_step = grid::detail::shifted_block;
      } else {  // resampled sums and weights, spread over a batch's four buffers
        job.row_bytes += ceil_div(2 * all.size() * sizeof(Real), 4);
      }
    }
    job.row_bytes *= observation.spectra_per_row;
    job.has_whole_spectra = setup_.measurements.has_value();
    return job;
  }

  Weighting weighting() const {
    if (setup_.observation.has_channel_weights) return Weighting::by_channel;
    return setup_.observation.has_weights ? Weighting::by_sample : Weighting::none;
  }

  void grid_pass(const Pass& pass, Progress& progress) {
    const io::sky::Observation& observation = setup_.observation;
    gridder_ = make_for<grid::detail::StreamingGridder<Real>>(
        session_.backend(), setup_.targets(pass.first_target, pass.targets), *setup_.kernel,
        pass.channels);
    const io::sky::ChannelRange block{pass.first_channel, pass.first_channel + pass.channels};
    if (observation.needs_preparation()) gridder_->set_preparation(observation.preparation(block));
    session_.end_phase("plan");
    const std::int64_t each = observation.spectra_per_row;
    const auto fill = [&](std::int64_t first_spectrum, std::int64_t spectra,
                          const grid::detail::Batch<Real>& to) {
      session_.end_phase("grid (not hidden by reading)");
      if (session_.is_stop_requested()) throw Error("interrupted");
      const std::int64_t first = first_spectrum / each;
      const std::int64_t count = spectra / each;
      if (pass.channels == setup_.channels()) observation.read_ahead(first + count, count);
      io::sky::Skipped skipped = observation.read<Real>(
          first, count, block, {to.lon, to.lat, to.values, to.weights, to.edges});
      const bool blanks = skipped.values + skipped.flagged > 0;
      if (pass.first_channel > 0) skipped.rows = skipped.unselected = 0;
      if (pass.first_target == 0) skipped_ += skipped;
      progress.advance(static_cast<double>(count));
      session_.end_phase("read");
      return blanks ? grid::detail::Blanks::some : grid::detail::Blanks::none;
    };
    gridder_->stream({observation.rows() * each, plan_.batch_rows * each, weighting(), fill});
    if (pass.first_target == 0 && pass.first_channel == 0)
      without_baseline_ = gridder_->spectra_without_baseline();
  }

  void collect(int owner, const Pass& pass) {
    constexpr std::int64_t size = sizeof(Real);
    const auto step =
        std::clamp<std::int64_t>(plan_.slab_bytes / (size * pass.targets), 1, pass.channels);
    const bool is_owner = ranks_.rank() == owner;
    for (const Quantity quantity : {Quantity::mean, Quantity::weight}) {
      if (quantity == Quantity::weight && options_.no_weight) break;
      for (std::int64_t done = 0; done < pass.channels; done += step) {
        const Pass block{pass.first_target, pass.targets, pass.first_channel + done,
                         std::min(step, pass.channels - done)};
        const std::int64_t count = block.targets * block.channels;
        ranks_.together([&] {
          if (is_owner || output_) slab_.resize(std::max<std::size_t>(slab_.size(), count));
          if (is_owner) fetch(quantity, pass, block);
        });
        if (is_owner && !output_) ranks_.send(0, slab_.data(), count * size);
        if (!is_owner && output_) ranks_.receive(owner, slab_.data(), count * size);
        session_.end_phase("fetch results");
        ranks_.together([&] {
          if (output_) output_->write(quantity, block, slab_.data());
        });
        session_.end_phase("write");
      }
    }
    if (setup_.measurements) collect_maps(owner, pass);
  }

  /// Fills the slab with a block of the pass.
  void fetch(Quantity quantity, const Pass& pass, const Pass& block) {
    gridder_->read(quantity, block.first_channel - pass.first_channel, block.channels,
                   slab_.data());
    if (quantity == Quantity::weight || setup_.scale == 1) return;
    const auto scale = static_cast<Real>(setup_.scale);
    for_each_block(block.targets * block.channels, 1 << 17,
                   [&](std::int64_t begin, std::int64_t end) {
                     for (std::int64_t i = begin; i < end; ++i) slab_[i] *= scale;
                   });
  }

  void collect_maps(int owner, const Pass& pass) {
    const bool is_owner = ranks_.rank() == owner;
    std::vector<double> maps;
    ranks_.together([&] {
      grid::detail::Measurements wanted = setup_.measurements.value();
      wanted.workspace_bytes = plan_.slab_bytes;
      if (is_owner) maps = gridder_->measure(wanted);
      if (output_) maps.resize(grid::detail::measures * pass.targets);
    });
    for (int k = 0; k < grid::detail::measures; ++k) {
      const std::int64_t bytes = pass.targets * std::int64_t{sizeof(double)};
      if (is_owner && !output_) ranks_.send(0, &maps[k * pass.targets], bytes);
      if (!is_owner && output_) ranks_.receive(owner, &maps[k * pass.targets], bytes);
    }
    ranks_.together([&] {
      if (output_) output_->template write_maps<Real>(pass, maps);
    });
    session_.end_phase("moments and noise");
  }

  Result finish() {
    const std::int64_t rows = ranks_.sum(skipped_.rows);
    const std::int64_t values = ranks_.sum(skipped_.values);
    const std::int64_t unselected = ranks_.sum(skipped_.unselected);
    if (const std::int64_t flagged = ranks_.sum(skipped_.flagged); flagged > 0) {
      session_.say(fmt::format("Left out  {} flagged value(s)", flagged));
    }
    if (const std::int64_t unfitted = ranks_.sum(without_baseline_); unfitted > 0) {
      session_.warn(fmt::format("skipped {} spectra with too few usable channels for the baseline",
                                unfitted));
    }
    if (rows > 0 || values > 0) {
      session_.warn(
          fmt::format("skipped {} row(s) without a usable position or weight, and {} blank "
                      "value(s) in the others",
                      rows, values));
    }
    Result result;
    session_.on_root([&] {
      if (output_->is_blank())
        session_.warn("no sample is within reach of a target: the output is all NaN");
      result = output_->commit();
      session_.say(fmt::format(
          "{} ({}, float{}) from {} row(s)",
          setup_.cube_file.empty() ? "Made      an array" : "Wrote     " + setup_.cube_file,
          fmt::join(output_->axes, " x "), 8 * sizeof(Real),
          setup_.observation.rows() - rows - unselected));
      for (const std::string& file : {setup_.weight_file, options_.moments.value_or(""),
                                      options_.noise.value_or(""), options_.plot}) {
        if (!file.empty()) session_.say("Wrote     " + file);
      }
    });
    session_.end_phase("write");
    return result;
  }

  Session& session_;
  const Communicator& ranks_;
  const CubeOptions& options_;
  const CubeSetup& setup_;
  PassPlan plan_{};
  std::optional<CubeOutput> output_;  ///< on rank 0
  std::unique_ptr<grid::detail::StreamingGridder<Real>> gridder_;
  std::vector<Real> slab_;
  std::int64_t without_baseline_ = 0;  ///< spectra
  io::sky::Skipped skipped_;
};

void remove_stale_weights(const Session& session, const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return;
  if (!std::filesystem::remove(path, error))
    throw Error(path + ": cannot remove these weights of an earlier cube: " + error.message());
  session.say("Removed   " + path + ", which held the weights of an earlier cube");
}

/// The options with their choices in standard spelling. Throws InputError.
CubeOptions validated(CubeOptions options) {
  require_option(!options.inputs.empty(), "at least one input is required");
  if (options.as_gbtgridder) {  // where skerry's flags exclude each other, one of gbtgridder's wins
    if (options.beam_fwhm) options.diameter.reset();
    if (!options.target.empty()) {
      options.centre.clear();
      options.size.clear();
      options.pixel_arcsec.reset();
      options.projection.clear();
    }
  }
  options.no_weight = options.no_weight || options.as_hcgrid;
  require_option(options.target.empty() || options.frame.empty(), "--target excludes --frame");
  require_option(options.baseline || options.baseline_channels.empty(),
                 "--baseline-channels needs --baseline");
  require_option(options.moments || !options.moment_clip, "--moment-clip needs --moments");
  require_option(!std::isnan(options.moment_clip.value_or(0)), "--moment-clip must be a number");
  require_option(options.noise || options.noise_channels.empty(), "--noise-channels needs --noise");
  require_within("--baseline", options.baseline, 0, grid::detail::max_baseline_degree);
  options.frame = require_choice("--frame", options.frame, {"ICRS", "FK5", "FK4", "GALACTIC"});
  require_option(options.target.empty() || options.targets.empty(), "--target excludes --targets");
  require_option(
      (options.target.empty() && options.targets.empty()) ||
          (options.centre.empty() && options.size.empty() && !options.pixel_arcsec &&
           options.projection.empty()),
      "--target or --targets excludes --mapcenter, --size, --pixelwidth and --projection");
  require_option(options.centre.empty() || options.centre.size() == 2,
                 "--mapcenter needs a longitude and a latitude");
  require_option(options.size.empty() || options.size.size() == 2,
                 "--size needs a width and a height");
  require_option(!options.beam_fwhm || !options.diameter, "--diameter excludes --beam-fwhm");
  require_option(options.sorted_file.empty() || (options.as_hcgrid && options.inputs.size() == 1),
                 "--sorted_file needs one input in HCGrid's layout");
  for (const std::int64_t pixels : options.size) require_positive("--size", pixels);
  require_positive("--pixelwidth", options.pixel_arcsec);
  require_positive("--beam-fwhm", options.beam_fwhm);
  require_positive("--diameter", options.diameter);
  require_positive("--restfreq", options.rest_mhz);
  if (options.memory_limit != 0) require_positive("--memory-limit", options.memory_limit);
  options.specsys = require_choice("--specsys", options.specsys,
                                   {"TOPOCENT", "GEOCENTR", "BARYCENT", "HELIOCEN", "LSRK"});
  options.projection =
      require_choice("--projection", options.projection, {"SFL", "TAN", "SIN", "ZEA", "ARC"});
  if (options.projection.empty()) options.projection = "SFL";
  return options;
}

}  // namespace

Result run_cube(Session& session, const CubeOptions& options) {
  const CubeOptions valid = validated(options);
  std::optional<CubeSetup> setup;
  session.ranks().together([&] {
    std::vector<std::string> inputs = valid.inputs;
    inputs.insert(inputs.end(), {valid.target, valid.targets});
    inputs.insert(inputs.end(), valid.flag_files.begin(), valid.flag_files.end());
    std::vector<std::string> outputs = {valid.plot, valid.sorted_file, valid.moments.value_or(""),
                                        valid.noise.value_or("")};
    if (!valid.as_gbtgridder) outputs.insert(outputs.begin(), valid.output);
    io::require_distinct(outputs, inputs);
    setup.emplace(valid);
    if (!valid.as_gbtgridder) return;
    outputs.insert(outputs.end(),  // named only now
                   {setup->cube_file, setup->weight_file, setup->stale_weight_file});
    io::require_distinct(outputs, inputs);
  });
  choose_backend(session, {size_of(*setup)});
  session.end_phase("open");
  std::optional<io::OutputFile> sorted;
  if (!valid.sorted_file.empty()) {
    session.on_root([&] {
      write_sorted_input(sorted.emplace(valid.sorted_file), valid.inputs[0], session.backend(),
                         setup->kernel->parameters()[0]);
    });
    session.end_phase("sort the input");
  }
  for (const std::string& warning : setup->warnings) session.warn(warning);
  for (const std::string& choice : setup->choices) session.say(choice);
  const Precision as_data = setup->observation.is_double ? Precision::float64 : Precision::float32;
  Result result = valid.precision.value_or(as_data) == Precision::float64
                      ? Job<double>(session, valid, *setup).run()
                      : Job<float>(session, valid, *setup).run();
  session.on_root([&] {
    remove_stale_weights(session, setup->stale_weight_file);
    if (!sorted) return;
    sorted->commit();
    session.say("Wrote     " + valid.sorted_file);
  });
  return result;
}

}  // namespace skerry::workflows

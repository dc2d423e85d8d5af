#include "core/host_threads.hpp"
#include "core/text.hpp"
#include "grid/feeder.hpp"
#include "workflows/cube/product.hpp"

#include <skerry/core/arithmetic.hpp>
#include <skerry/core/machine.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace skerry::workflows {
namespace {

using grid::Quantity;
using grid::Weighting;

Weighting weighting_of(const io::sky::Observation& observation) {
  if (observation.has_channel_weights()) return Weighting::by_channel;
  return observation.has_weights() ? Weighting::by_sample : Weighting::none;
}

/// The user's limit, or less if a rank's share of the free memory is less. Collective.
std::int64_t memory_limit(const Session& session, std::int64_t wanted) {
  const Communicator& ranks = session.ranks();
  const std::int64_t own = std::min(processor_share(session.backend(), ranks).free_bytes,
                                    free_host_bytes() / ranks.node_size());
  const std::int64_t usable = ranks.min(own) / 4 * 3;
  return wanted > 0 ? std::min(wanted, usable) : usable;
}

/// The ranks take a pass each, and then hand their results to rank 0, round after round.
template <class Real>
class Job {
 public:
  Job(Session& session, const GridRequest& request, const GridSetup& setup)
      : session_(session), ranks_(session.ranks()), request_(request), setup_(setup) {}

  /// False, with nothing written, if the observation assumes no blanks but has some.
  bool run() {
    const std::int64_t limit = memory_limit(session_, request_.memory_limit);
    ranks_.together([&] {
      if (session_.is_root()) product_.emplace(request_, setup_, sizeof(Real), session_.origin());
    });
    ranks_.together([&] {
      const auto row_bytes = grid::detail::row_bytes<Real>(weighting_of(setup_.observation),
                                                           planes() * setup_.channels());
      plan_ =
          plan_passes({setup_.target_count(), setup_.row_length(), setup_.channels(), row_bytes},
                      limit, ranks_.size());
    });
    const auto passes = static_cast<std::int64_t>(plan_.passes.size());
    const std::int64_t rounds = ceil_div(passes, ranks_.size());
    if (rounds > 1) {
      session_.say(fmt::format("Memory    {} sweeps over the input, to stay within {}", rounds,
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
        if (ranks_.sum(std::int64_t{is_spoilt_}) > 0) return false;
        for (int owner = 0; owner < working; ++owner) collect(owner, plan_.passes[first + owner]);
        feeder_.reset();
      }
    }
    finish();
    return true;
  }

 private:
  /// For each channel. Sums and their weights go through the gridder as plain data, which is twice
  /// as fast as its path for weights by channel, since that must look for blanks.
  std::int64_t planes() const { return setup_.observation.gives_sums() ? 2 : 1; }

  void grid_pass(const Pass& pass, Progress& progress) {
    const io::sky::Observation& observation = setup_.observation;
    feeder_ = grid::detail::make_feeder<Real>(session_.backend(),
                                              setup_.targets(pass.first_target, pass.targets),
                                              *setup_.kernel, planes() * pass.channels);
    session_.end_phase("plan");
    const auto fill = [&](std::int64_t first, std::int64_t count,
                          const grid::detail::Batch<Real>& to) {
      session_.end_phase("grid (not hidden by reading)");
      if (is_spoilt_) {
        std::fill_n(to.lon, count, NAN);
        std::fill_n(to.lat, count, NAN);
        return grid::detail::Blanks::none;
      }
      if (pass.channels == setup_.channels()) observation.read_ahead(first + count, count);
      io::sky::Skipped skipped = observation.read<Real>(
          first, count, pass.first_channel, pass.channels, {to.lon, to.lat, to.values, to.weights});
      const bool blanks = skipped.values + skipped.flagged > 0 && !observation.gives_sums();
      is_spoilt_ = blanks && observation.assumes_no_blanks();
      if (pass.first_channel > 0) skipped.rows = skipped.unselected = 0;
      if (pass.first_target == 0) skipped_ += skipped;
      progress.advance(static_cast<double>(count));
      session_.end_phase("read");
      return blanks ? grid::detail::Blanks::some : grid::detail::Blanks::none;
    };
    feeder_->stream({observation.rows(), plan_.batch_rows, weighting_of(observation), fill});
  }

  void collect(int owner, const Pass& pass) {
    constexpr std::int64_t size = sizeof(Real);
    const auto step = std::clamp<std::int64_t>(plan_.slab_bytes / (planes() * size * pass.targets),
                                               1, pass.channels);
    const bool is_owner = ranks_.rank() == owner;
    for (const Quantity quantity : {Quantity::mean, Quantity::weight}) {
      if (quantity == Quantity::weight && request_.as_hcgrid) break;
      for (std::int64_t done = 0; done < pass.channels; done += step) {
        const Pass block{pass.first_target, pass.targets, pass.first_channel + done,
                         std::min(step, pass.channels - done)};
        const std::int64_t count = block.targets * block.channels;
        ranks_.together([&] {
          if (is_owner || product_) slab_.resize(std::max<std::size_t>(slab_.size(), count));
          if (is_owner) fetch(quantity, pass, block);
        });
        if (is_owner && !product_) ranks_.send(0, slab_.data(), count * size);
        if (!is_owner && product_) ranks_.receive(owner, slab_.data(), count * size);
        session_.end_phase("fetch results");
        ranks_.together([&] {
          if (product_) product_->write(quantity, block, slab_.data());
        });
        session_.end_phase("write");
      }
    }
  }

  /// Fills the slab with a block of the pass.
  void fetch(Quantity quantity, const Pass& pass, const Pass& block) {
    const std::int64_t first = block.first_channel - pass.first_channel;
    const std::int64_t count = block.targets * block.channels;
    const bool has_sums = setup_.observation.gives_sums();
    if (has_sums && quantity == Quantity::weight) {
      return feeder_->read(Quantity::sum, pass.channels + first, block.channels, slab_.data());
    }
    feeder_->read(has_sums ? Quantity::sum : quantity, first, block.channels, slab_.data());
    if (quantity == Quantity::weight || (!has_sums && setup_.scale == 1)) return;
    if (has_sums) {
      divisors_.resize(slab_.size());
      feeder_->read(Quantity::sum, pass.channels + first, block.channels, divisors_.data());
    }
    const auto scale = static_cast<Real>(setup_.scale);
    for_each_block(count, 1 << 17, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) {
        const Real weight = has_sums ? divisors_[i] : 1;
        slab_[i] = weight != 0 ? slab_[i] / weight * scale : Real(NAN);
      }
    });
  }

  void finish() {
    const std::int64_t rows = ranks_.sum(skipped_.rows);
    const std::int64_t values = ranks_.sum(skipped_.values);
    const std::int64_t unselected = ranks_.sum(skipped_.unselected);
    if (const std::int64_t flagged = ranks_.sum(skipped_.flagged); flagged > 0) {
      session_.say(fmt::format("Left out  {} flagged value(s)", flagged));
    }
    if (rows > 0 || values > 0) {
      session_.warn(
          fmt::format("skipped {} row(s) without a usable position or weight, and {} blank "
                      "value(s) in the others",
                      rows, values));
    }
    ranks_.together([&] {
      if (!product_) return;
      if (product_->is_blank())
        session_.warn("no sample is within reach of a target: the output is all NaN");
      product_->commit();
      session_.say(fmt::format("Wrote     {} ({}, float{}) from {} row(s)", request_.output,
                               fmt::join(product_->axes(), " x "), 8 * sizeof(Real),
                               setup_.observation.rows() - rows - unselected));
      if (!request_.plot.empty()) session_.say("Wrote     " + request_.plot);
    });
    session_.end_phase("write");
  }

  Session& session_;
  const Communicator& ranks_;
  const GridRequest& request_;
  const GridSetup& setup_;
  PassPlan plan_{};
  std::optional<Product> product_;  ///< on rank 0
  std::unique_ptr<grid::detail::Feeder<Real>> feeder_;
  std::vector<Real> slab_, divisors_;
  bool is_spoilt_ = false;
  io::sky::Skipped skipped_;
};

}  // namespace

void run_grid(Session& session, const GridRequest& request) {
  std::optional<GridSetup> setup;
  session.ranks().together([&] {
    std::vector<std::string> inputs = request.inputs;
    inputs.insert(inputs.end(), {request.target, request.targets});
    io::require_distinct({request.output, request.plot}, inputs);
    setup.emplace(request);
  });
  session.end_phase("open");
  for (const std::string& warning : setup->warnings) session.warn(warning);
  for (const std::string& choice : setup->choices) session.say(choice);
  const Precision as_data =
      setup->observation.is_double() ? Precision::float64 : Precision::float32;
  const auto run = [&] {
    return request.precision.value_or(as_data) == Precision::float64
               ? Job<double>(session, request, *setup).run()
               : Job<float>(session, request, *setup).run();
  };
  if (run()) return;
  setup->observation.give_sums();
  run();
}

}  // namespace skerry::workflows

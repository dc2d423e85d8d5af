#include "run/memory.hpp"
#include "run/session.hpp"
#include "workflows/microphysics/block.hpp"
#include "workflows/microphysics/output.hpp"
#include "wsm5/tile.hpp"

#include <skerry/core/arithmetic.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <cmath>
#include <numeric>

namespace skerry::workflows {
namespace {

namespace detail = wsm5::detail;

constexpr std::int64_t cells_a_block = 1 << 22;
constexpr std::int64_t most_cells_a_row = 1 << 27;  // so that a field fits in an MPI message

/// The ranks take a block of rows each through all its steps, and hand it to rank 0, round after
/// round.
template <class Real>
class Job {
 public:
  Job(Session& session, const MicrophysicsOptions& options, const io::wrf::Columns& input,
      double dt)
      : session_(session), ranks_(session.ranks()), options_(options), input_(input), dt_(dt) {}

  Result run() {
    session_.on_root([&] { output_.emplace(options_, input_, dt_, session_.origin()); });
    const std::int64_t rows = rows_a_block();
    ranks_.together([&] {
      runner_ = make_for<detail::Runner<Real>>(session_.backend());
      // make_unique would clear them first.
      buffer_.reset(new Real[shape(rows).packed_size()]);
      if (!options_.as_is) raised_.reset(new Real[shape(rows, empty_layers).packed_size()]);
    });
    {
      Progress progress(session_, "Stepping", static_cast<double>(input_.ny()));
      for (std::int64_t start = 0; start < input_.ny(); start += rows * ranks_.size()) {
        const auto rows_of = [&](int rank) {
          return std::clamp<std::int64_t>(input_.ny() - start - rank * rows, 0, rows);
        };
        std::vector<WaterBudget> before;
        std::vector<WaterBudget> after;
        ranks_.together([&] {
          if (rows_of(ranks_.rank()) > 0)
            advance(start + ranks_.rank() * rows, rows_of(ranks_.rank()), before, after);
        });
        append_all(before, before_);
        append_all(after, after_);
        for (int owner = 0; owner < ranks_.size() && rows_of(owner) > 0; ++owner) {
          collect(owner, start + owner * rows, rows_of(owner));
          progress.advance(static_cast<double>(rows_of(owner)));
        }
        session_.end_phase("write");
      }
    }
    Result result;
    session_.on_root([&] { result = output_->commit(); });
    session_.end_phase("write");
    session_.say(budget_table(before_, after_, input_.nx() * input_.ny()));
    if (!options_.output.empty()) session_.say("Wrote     " + options_.output);
    if (!options_.plot.empty()) session_.say("Wrote     " + options_.plot);
    return result;
  }

 private:
  /// As many as three quarters of the free memory allow, which changes no bit. Collective.
  std::int64_t rows_a_block() const {
    // A block of 14 fields, its copy under a raised lid, the scheme's scratch of 8, and the 6 in
    // double from which a WRF file's fields are derived.
    constexpr std::int64_t cell_bytes = (2 * 14 + 8) * sizeof(Real) + 6 * sizeof(double);
    const std::int64_t row_bytes = input_.nx() * (input_.nz() + empty_layers) * cell_bytes;
    Processor host;
    host.free_bytes = ranks_.min(free_host_bytes() / ranks_.node_size());
    ranks_.together([&] {
      require_memory(host, static_cast<double>(row_bytes), "the columns of one row",
                     "cut the file along west_east");
    });
    const std::int64_t rows =
        std::min(cells_a_block / (input_.nx() * input_.nz()), host.free_bytes / 4 * 3 / row_bytes);
    return std::clamp<std::int64_t>(rows, 1, ceil_div(input_.ny(), ranks_.size()));
  }

  /// Says which arrays a block has; packed() gives them their places.
  detail::Tile<Real> shape(std::int64_t rows, std::int64_t more_levels = 0) {
    detail::Tile<Real> tile{{}, input_.nx(), input_.nz() + more_levels, rows, {}, {}};
    for (int array = 0; array < detail::array_count; ++array) {
      if (is_output(options_, array)) tile.data[array] = &present_;
    }
    return tile;
  }

  /// In pieces of about a second if the caller may ask to stop, which changes no bit.
  void take_steps(const detail::Tile<Real>& tile) {
    const std::int64_t cell_steps = session_.backend() == Backend::cuda ? 1 << 30 : 1 << 24;
    const std::int64_t piece = session_.options().should_stop
                                   ? ceil_div(cell_steps, tile.nx * tile.nz * tile.ny)
                                   : options_.steps;
    for (std::int64_t done = 0; done < options_.steps; done += piece) {
      if (session_.is_stop_requested()) throw Error("interrupted");
      runner_->run(tile, {dt_, std::min(piece, options_.steps - done)}, true);
    }
  }

  void advance(std::int64_t first_row, std::int64_t rows, std::vector<WaterBudget>& before,
               std::vector<WaterBudget>& after) {
    const detail::Tile<Real> block = shape(rows).packed(buffer_.get());
    io::wrf::Fields<Real> fields{};
    std::copy_n(block.data, fields.size(), fields.begin());
    input_.read(first_row, rows, fields);
    for (const int total : {detail::rain, detail::snow})
      std::fill_n(block.data[total], rows * block.nx, Real(0));
    session_.end_phase("read");
    before = water_by_row(block);
    session_.end_phase("budget");
    const auto step = [this](const detail::Tile<Real>& tile) { take_steps(tile); };
    options_.as_is ? step(block)
                   : step_under_lid<Real>(block, input_.lacks_levels, raised_.get(), step);
    session_.end_phase("microphysics and copies");
    after = water_by_row(block);
    for (std::size_t row = 0; row < after.size(); ++row) {
      const auto& species = after[row].species;
      SKERRY_REQUIRE(
          std::isfinite(std::accumulate(species.begin(), species.end(), after[row].precipitation)),
          options_.input << ": the result in south_north " << first_row + row
                         << " (from 0) is not finite; are the inputs in SI units?");
    }
    session_.end_phase("budget");
  }

  void append_all(const std::vector<WaterBudget>& own, std::vector<WaterBudget>& all) const {
    for (const auto& rows : ranks_.gather_all(own)) all.insert(all.end(), rows.begin(), rows.end());
  }

  void collect(int owner, std::int64_t first_row, std::int64_t rows) {
    const detail::Tile<Real> block = shape(rows).packed(buffer_.get());
    for (int array = 0; array < detail::array_count && owner != 0; ++array) {
      if (!is_output(options_, array)) continue;
      const std::int64_t bytes = rows * block.nx * block.levels(array) * std::int64_t{sizeof(Real)};
      if (ranks_.rank() == owner) ranks_.send(0, block.data[array], bytes);
      if (output_) ranks_.receive(owner, block.data[array], bytes);
    }
    ranks_.together([&] {
      if (output_) output_->write(first_row, block);
    });
  }

  Session& session_;
  const Communicator& ranks_;
  const MicrophysicsOptions& options_;
  const io::wrf::Columns& input_;
  double dt_;
  std::optional<MicrophysicsOutput> output_;  ///< on rank 0
  std::unique_ptr<detail::Runner<Real>> runner_;
  std::unique_ptr<Real[]> buffer_, raised_;
  Real present_ = 0;
  std::vector<WaterBudget> before_;
  std::vector<WaterBudget> after_;
};

}  // namespace

Result run_microphysics(Session& session, const MicrophysicsOptions& options) {
  require_option(!options.input.empty(), "an input is required");
  require_positive("--dt", options.dt);
  require_within("--steps", options.steps, 1, 1e8);
  require_within("--time-index", options.time_index, 0, 1e9);
  std::optional<io::wrf::Columns> input;
  double dt = 0;
  session.ranks().together([&] {
    io::require_distinct({options.output, options.plot}, {options.input});
    input.emplace(options.input, options.time_index, options.as_is);
    constexpr std::int64_t most_levels = detail::max_levels - empty_layers;
    SKERRY_REQUIRE(input->nz() <= most_levels && input->nx() <= most_cells_a_row / input->nz(),
                   options.input << ": rows of " << input->nx() << " columns and " << input->nz()
                                 << " levels pass the limits of " << most_levels << " levels and "
                                 << most_cells_a_row << " cells a row");
    const io::netcdf::Reader& file = input->reader();
    dt = options.dt.value_or(file.number(file.number("DT") ? "DT" : "dt").value_or(0));
    SKERRY_REQUIRE(options.dt || dt > 0,
                   options.input << ": there is no positive attribute DT; pass --dt SECONDS");
    detail::require_valid(detail::StepOptions{dt, options.steps});
  });
  session.end_phase("open");
  for (const std::string& warning : input->warnings) session.warn(warning);
  const bool is_single = options.precision == Precision::float32;
  session.say(
      fmt::format("Domain    {} x {} columns of {} levels", input->nx(), input->ny(), input->nz()));
  for (const std::string& note : input->notes) session.say("Input     " + note);
  session.say(fmt::format("Steps     {} of {:g} s{}, in {} precision", options.steps, dt,
                          options.dt ? "" : " (the file's DT)", is_single ? "single" : "double"));
  return is_single ? Job<float>(session, options, *input, dt).run()
                   : Job<double>(session, options, *input, dt).run();
}

}  // namespace skerry::workflows

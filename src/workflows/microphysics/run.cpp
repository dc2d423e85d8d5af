#include "core/host_threads.hpp"
#include "microphysics/runner.hpp"
#include "run/backend_choice.hpp"
#include "run/memory.hpp"
#include "run/session.hpp"
#include "workflows/microphysics/output.hpp"

#include <skerry/core/arithmetic.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace skerry::workflows {
namespace {

namespace detail = microphysics;

/// Layers of dry air that go on top, since the sedimentation loses what is in the two highest.
/// WRF has no cloud there, but a file that was cut off, or a model with a low lid, does.
inline constexpr std::int64_t empty_layers = 2;

constexpr double above_clouds = 8000;  // [Pa], about 18 km
constexpr double trace = 0.01;         // [mm]
// [m]. A whole atmosphere in a handful of layers is a test of the scheme, and keeps WRF's result.
constexpr double thickest_layer = 2500;
constexpr std::int64_t cells_at_a_time = 1 << 20;

template <class Real>
bool has_top_in_clouds(const detail::Tile<Real>& row) {
  for (std::int64_t at = (row.nz - 2) * row.nx; at < row.nz * row.nx; ++at) {
    const auto value = [&](int array) { return double{row.data[array][at]}; };
    const bool is_highest = at >= (row.nz - 1) * row.nx;
    const double air = value(detail::den) * value(detail::delz);
    const double dense = row.data[detail::qg] ? value(detail::qg) : 0;
    const double falling =
        air * (value(detail::qi) + value(detail::qr) + value(detail::qs) + dense);
    if (falling > trace && (is_highest || value(detail::delz) < thickest_layer)) return true;
    const double pressure = value(detail::p);
    if (is_highest && pressure * std::exp(-io::wrf::gravity * air / (2 * pressure)) > above_clouds)
      return true;
  }
  return false;
}

template <class Real, class Step>
void step_raised(const detail::Tile<Real>& rows, Real* room, const Step& step) {
  detail::Tile<Real> tall = rows;
  tall.nz += empty_layers;
  tall = tall.packed(room);
  const auto for_each_row = [&](bool (*is_wanted)(int), const auto& copy) {
    for_each_block(rows.ny, 1, [&](std::int64_t j, std::int64_t /*last*/) {
      const detail::Tile<Real> own = rows.rows(j, 1);
      const detail::Tile<Real> raised = tall.rows(j, 1);
      for (int array = 0; array < detail::array_count; ++array) {
        if (own.data[array] && is_wanted(array))
          copy(array, own.data[array], raised.data[array], rows.nx * rows.levels(array));
      }
    });
  };
  for_each_row(detail::is_read, [&](int array, const Real* own, Real* raised, std::int64_t size) {
    std::copy_n(own, size, raised);
    const bool is_water = array >= detail::q && array <= detail::qg;
    for (std::int64_t at = size; at < tall.nx * tall.levels(array); ++at)
      raised[at] = is_water ? 0 : raised[at - tall.nx];
  });
  step(tall);
  for_each_row(detail::is_written, [](int /*array*/, Real* own, const Real* raised,
                                      std::int64_t size) { std::copy_n(raised, size, own); });
}

/// Steps the rows of a packed block whose top is within reach of clouds under those layers, and the
/// others as WRF does. With `is_cut_off`, every row gets the layers. `room` can hold the block with
/// them.
template <class Real, class Step>
void step_under_lid(const detail::Tile<Real>& block, bool is_cut_off, Real* room,
                    const Step& step) {
  // Each row decides for itself, so that the result does not depend on blocks or ranks.
  std::vector<char> is_raised(block.ny);
  for_each_block(block.ny, 1, [&](std::int64_t j, std::int64_t /*last*/) {
    is_raised[j] = is_cut_off || has_top_in_clouds(block.rows(j, 1));
  });
  const std::int64_t most_raised = std::max<std::int64_t>(cells_at_a_time / block.field.j, 1);
  for (std::int64_t first = 0, count = 0; first < block.ny; first += count) {
    const auto start = is_raised.begin() + first;
    count = std::find(start, is_raised.end(), !*start) - start;
    if (*start) {
      count = std::min(count, most_raised);
      step_raised(block.rows(first, count), room, step);
    } else {
      step(block.rows(first, count));
    }
  }
}

/// Water summed over some columns [kg/m^2, which is mm].
struct WaterBudget {
  std::array<double, 6> species{};  ///< vapour, cloud, ice, rain, snow and graupel in the air
  double negative = 0;              ///< the negative condensate among that
  double precipitation = 0;
  double snowfall = 0;  ///< the part of that which is snow or cloud ice
  double graupelfall = 0;
};

/// For each row of a packed tile. Rows are added up later, in order, whichever rank had them.
template <class Real>
std::vector<WaterBudget> water_by_row(const detail::Tile<Real>& tile) {
  std::vector<WaterBudget> rows(tile.ny);
  for_each_block(tile.ny, 1, [&](std::int64_t j, std::int64_t /*last*/) {
    WaterBudget held;
    for (std::int64_t at = j * tile.field.j; at < (j + 1) * tile.field.j; ++at) {
      const double air = double{tile.data[detail::den][at]} * tile.data[detail::delz][at];
      for (int s = 0; s < (tile.data[detail::qg] ? 6 : 5); ++s) {
        const double mass = air * tile.data[detail::q + s][at];
        held.species[s] += mass;
        if (s > 0 && mass < 0) held.negative += mass;
      }
    }
    for (std::int64_t at = j * tile.nx; at < (j + 1) * tile.nx; ++at) {
      held.precipitation += tile.data[detail::rain][at];
      held.snowfall += tile.data[detail::snow][at];
      if (tile.data[detail::graupel]) held.graupelfall += tile.data[detail::graupel][at];
    }
    rows[j] = held;
  });
  return rows;
}

/// From the means of all columns.
std::string budget_table(const MicrophysicsOptions& options, const WaterBudget& start,
                         const WaterBudget& end) {
  const bool has_graupel = options.scheme == MicrophysicsScheme::wsm6;
  const std::string dense = options.hail_opt == 1 ? "hail" : "graupel";
  std::string text =
      fmt::format("{:36}{:>13}{:>13}{:>13}\n", "Water budget, mean of all columns, mm", "before",
                  "after", "change");
  const auto add_line = [&](const std::string& name, double old, double now) {
    text += fmt::format("  {:35}{:13.6f}{:13.6f}{:+13.6f}\n", name, old, now, now - old);
  };
  std::vector<std::string> names = {"vapour", "cloud water", "cloud ice", "rain", "snow"};
  if (has_graupel) names.push_back(dense);
  double old_total = 0;
  double new_total = end.precipitation;
  for (std::size_t s = 0; s < names.size(); ++s) {
    add_line(names[s], start.species[s], end.species[s]);
    old_total += start.species[s];
    new_total += end.species[s];
  }
  add_line("precipitation, liquid", 0,
           positive_part(end.precipitation - end.snowfall - end.graupelfall));
  add_line(has_graupel ? "precipitation, snow" : "precipitation, frozen", 0, end.snowfall);
  if (has_graupel) add_line("precipitation, " + dense, 0, end.graupelfall);
  add_line("total", old_total, new_total);
  text +=
      fmt::format("  {:61}{:+13.3e}\n", "of which: negative inputs set to 0", 0 - start.negative);
  return text +
         fmt::format("  {:61}{:+13.3e}",
                     fmt::format("residual: WSM{}'s leaks at the top and the ground, rounding",
                                 has_graupel ? 6 : 5),
                     new_total - old_total + start.negative);
}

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
        std::vector<WaterBudget> before, after;
        ranks_.together([&] {
          if (rows_of(ranks_.rank()) > 0)
            advance(start + ranks_.rank() * rows, rows_of(ranks_.rank()), before, after);
        });
        add_to_mean(before, before_);
        add_to_mean(after, after_);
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
    session_.say(budget_table(options_, before_, after_));
    if (!options_.output.empty()) session_.say("Wrote     " + options_.output);
    if (!options_.plot.empty()) session_.say("Wrote     " + options_.plot);
    return result;
  }

 private:
  /// As many as three quarters of the free memory allow, which changes no bit. Collective.
  std::int64_t rows_a_block() const {
    // A block of 15 fields, its copy under a raised lid, the scheme's scratch of 6, and the 6 in
    // double from which a WRF file's fields are derived.
    constexpr std::int64_t cell_bytes = (2 * 15 + 6) * sizeof(Real) + 6 * sizeof(double);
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
    const std::int64_t cell_steps = is_gpu_backend(session_.backend()) ? 1 << 30 : 1 << 24;
    const std::int64_t piece = session_.options().should_stop
                                   ? ceil_div(cell_steps, tile.nx * tile.nz * tile.ny)
                                   : options_.steps;
    for (std::int64_t done = 0; done < options_.steps; done += piece) {
      if (session_.is_stop_requested()) throw Error("interrupted");
      detail::StepOptions stepping{dt_, std::min(piece, options_.steps - done)};
      stepping.dense_ice = static_cast<detail::DenseIce>(options_.hail_opt.value_or(0));
      runner_->run(tile, stepping, true);
    }
  }

  void advance(std::int64_t first_row, std::int64_t rows, std::vector<WaterBudget>& before,
               std::vector<WaterBudget>& after) {
    const detail::Tile<Real> block = shape(rows).packed(buffer_.get());
    io::wrf::Fields<Real> fields{};
    std::copy_n(block.data, fields.size(), fields.begin());
    input_.read(first_row, rows, fields);
    for (const int total : {detail::rain, detail::snow, detail::graupel}) {
      if (block.data[total]) std::fill_n(block.data[total], rows * block.nx, Real(0));
    }
    session_.end_phase("read");
    before = water_by_row(block);
    session_.end_phase("budget");
    const auto step = [this](const detail::Tile<Real>& tile) { take_steps(tile); };
    options_.as_is ? step(block) : step_under_lid(block, input_.lacks_levels, raised_.get(), step);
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

  /// Adds every rank's rows to the mean of all columns. Collective.
  void add_to_mean(const std::vector<WaterBudget>& own, WaterBudget& mean) const {
    const auto count = static_cast<double>(input_.nx() * input_.ny());
    for (const WaterBudget& row : ranks_.gather(own)) {
      for (std::size_t s = 0; s < row.species.size(); ++s)
        mean.species[s] += row.species[s] / count;
      mean.negative += row.negative / count;
      mean.precipitation += row.precipitation / count;
      mean.snowfall += row.snowfall / count;
      mean.graupelfall += row.graupelfall / count;
    }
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
  WaterBudget before_, after_;  ///< on rank 0
};

/// That of an earlier output. WRF does not write it.
int hail_opt_of(const io::netcdf::Reader& file) {
  const double stored = file.number("hail_opt").value_or(0);
  SKERRY_REQUIRE(stored == 0 || stored == 1, file.path() << ": the attribute hail_opt is " << stored
                                                         << "; pass --hail-opt 0 or 1");
  return static_cast<int>(stored);
}

/// The file settles a hail_opt that `options` leave open.
Result open_and_run(Session& session, MicrophysicsOptions options) {
  const bool has_graupel = options.scheme == MicrophysicsScheme::wsm6;
  require_option(has_graupel || !options.hail_opt, "--hail-opt: only WSM6 has hail");
  require_within("--hail-opt", options.hail_opt, 0, 1);
  require_option(!options.input.empty(), "an input is required");
  require_positive("--dt", options.dt);
  require_within("--steps", options.steps, 1, 1e8);
  require_within("--time-index", options.time_index, 0, 1e9);
  std::optional<io::wrf::Columns> input;
  double dt = 0;
  session.ranks().together([&] {
    io::require_distinct({options.output, options.plot}, {options.input});
    input.emplace(options.input, options.time_index, options.as_is, has_graupel);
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
    if (has_graupel && !options.hail_opt) options.hail_opt = hail_opt_of(file);
  });
  const auto cells = static_cast<double>(input->nx() * input->ny() * input->nz());
  choose_backend(session, {{Work::microphysics, cells, options.steps * std::ceil(dt / 120)}});
  session.end_phase("open");
  for (const std::string& warning : input->warnings) session.warn(warning);
  const bool is_single = options.precision == Precision::float32;
  session.say(
      fmt::format("Domain    {} x {} columns of {} levels", input->nx(), input->ny(), input->nz()));
  for (const std::string& note : input->notes) session.say("Input     " + note);
  if (has_graupel)
    session.say(options.hail_opt == 1 ? "Scheme    WSM6 with hail" : "Scheme    WSM6 with graupel");
  session.say(fmt::format("Steps     {} of {:g} s{}, in {} precision", options.steps, dt,
                          options.dt ? "" : " (the file's DT)", is_single ? "single" : "double"));
  const std::string end = input->stamp_after(dt * static_cast<double>(options.steps));
  if (!end.empty()) session.say(fmt::format("Time      {} to {}", input->stamp_after(0), end));
  return is_single ? Job<float>(session, options, *input, dt).run()
                   : Job<double>(session, options, *input, dt).run();
}

}  // namespace

Result run_microphysics(Session& session, const MicrophysicsOptions& options) {
  return open_and_run(session, options);
}

}  // namespace skerry::workflows

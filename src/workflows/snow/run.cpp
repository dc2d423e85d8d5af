#include "io/text_file.hpp"
#include "io/time_text.hpp"
#include "run/backend_choice.hpp"
#include "run/driver.hpp"
#include "run/memory.hpp"
#include "snow/state.hpp"
#include "workflows/snow/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace skerry::workflows {
namespace {

namespace detail = snow::detail;
namespace netcdf = io::netcdf;

/// docs/snow-files.md describes it.
constexpr netcdf::StoredFormat restart_format{"skerry snow restart", 1};

constexpr std::array<const char*, 2> extreme_names = {"day_lowest_temperature",
                                                      "day_highest_temperature"};

/// Time counts steps. While a GPU takes one batch of them, the host writes the batch before and
/// reads the one after.
class SnowRun : public Simulation {
 public:
  SnowRun(Session& session, const SnowOptions& options)
      : session_(session), ranks_(session.ranks()), options_(options) {}

  Result run() {
    read_inputs();
    announce();
    start();
    driver_->run(*this,
                 {static_cast<double>(span_.last), span_.last < span_.deck_end,
                  options_.save_restart || !options_.stop_at.empty(), options_.restart_every});
    return report();
  }

  double time() const override { return static_cast<double>(next_.first); }
  std::string time_text() const override { return time_of(next_.first); }

  void advance(double /*limit*/) override {
    const Batch batch = next_;
    runner_->start(batch.turn, static_cast<int>(batch.count));
    session_.end_phase("snow");
    write_batch();
    read_batch(batch.turn + 1, batch.first + batch.count);
    wait_and_check();
    unwritten_ = batch;
    if (next_.count == 0) write_batch();
  }

  void save(CheckpointWriter& file) override {
    write_batch();
    const std::int64_t step = next_.first;
    const bool is_within_day = !case_->deck().has_daily_records &&
                               span_.timeline[step].day == span_.timeline[step - 1].day;
    const std::int64_t next_day = span_.day_start(span_.timeline[step].day + 1);
    const bool is_day_cut = is_within_day && span_.deck_end < next_day && !conserves_mass();
    const io::ueb::Cells& cells = case_->simulated();
    const netcdf::Dimension cell{"cell", static_cast<std::int64_t>(cells.size())};
    file.texts.insert(file.texts.end(), {{"time", time_of(step)}, {"precision", precision_name()}});
    for (const netcdf::Number& number : clock_attributes(clock_)) file.numbers.push_back(number);
    file.numbers.insert(file.numbers.end(), {{"steps_done", step},
                                             {"conserve_mass", conserves_mass()},
                                             {"day_was_cut", is_day_cut},
                                             {"rows", case_->watershed().rows()},
                                             {"columns", case_->watershed().columns()},
                                             {"cells", cell.length}});
    file.add({"cell", {cell}, netcdf::Type::int32, {{"long_name", "row * columns + column"}}},
             [&cells] { return std::vector<std::int32_t>(cells.begin(), cells.end()); });
    for (int column = 0; column < detail::state_columns(clock_.steps_per_day); ++column) {
      const detail::StateColumn state = detail::state_column(column, clock_.steps_per_day);
      netcdf::Definition variable{
          state.name, {cell}, netcdf::Type::float64, {{"units", state.units}}};
      if (state.slot) variable.dimensions = {{"slot", clock_.steps_per_day}, cell};
      file.add_partitioned(
          variable, [this, column] { return runner_->state(column); }, state.slot);
    }
    DayExtremes extremes;
    ranks_.together([&] {
      if (is_within_day) extremes = forcing_->extremes(step - 1);
    });
    for (std::size_t k = 0; is_within_day && k < extreme_names.size(); ++k) {
      std::vector<double> own = k == 0 ? extremes.lowest : extremes.highest;
      if (own.size() == 1) own.resize(case_->own().size(), double{own[0]});
      file.add_partitioned({extreme_names[k], {cell}, netcdf::Type::float64, {{"units", "degC"}}},
                           [own] { return own; });
    }
    file.set_parameters(case_->run_parameters(ranks_));
    plot_->save(file);
  }

  void finish() override {
    if (options_.plot.empty()) return;
    const std::vector<double> swe = ranks_.gather(runner_->state(detail::swe_column));
    session_.on_root([&] {
      if (plot_->is_empty()) plot_->add(span_.last, {swe.begin(), swe.end()});
      plot_->write(options_.plot, session_.origin() + "; " + options_.command);
    });
  }

 private:
  struct Batch {
    int turn = 0;
    std::int64_t first = 0, count = 0;  ///< steps
  };

  /// What a restart says of the run that wrote it.
  struct EarlierRun {
    std::int64_t steps_done = 0;
    Precision precision = Precision::float64;
    bool conserve_mass = true;
    bool day_was_cut = false;  ///< the deck ended within the day, and its range took no later step
  };

  const char* precision_name() const {
    return precision_ == Precision::float32 ? "single" : "double";
  }
  bool conserves_mass() const { return case_->parameters().conserve_mass; }
  std::string time_of(std::int64_t step) const { return io::format_time(span_.timeline[step]); }

  void read_inputs() {
    const std::string physics =
        require_choice("--physics", options_.physics, {"conserving", "ueb"});
    require_positive("--restart-every", options_.restart_every);
    require_option(!options_.save_restart || !options_.output_dir.empty(),
                   "--save-restart needs --output-dir");
    ranks_.together([&] {
      case_.emplace(options_.control, ranks_.rank(), ranks_.size());
      if (!options_.restart.empty()) open_restart();
      choose_span();
    });
    precision_ = options_.precision.value_or(earlier_.precision);
    case_->set_conserve_mass(physics.empty() ? earlier_.conserve_mass : physics != "ueb");
    if (restart_) {
      const RunParameters parameters = case_->run_parameters(ranks_);
      ranks_.together(
          [&] { restart_->require_parameters(session_, parameters, options_.allow_changes); });
    }
    const auto cells = static_cast<double>(case_->simulated().size());
    choose_backend(session_, {{Work::snow, cells, static_cast<double>(span_.deck_end)}},
                   restart_ ? restart_->file().text("source") : "");
    session_.end_phase("read deck");
    ranks_.together([&] {
      Span needed = span_;  // with the last step even if it is done, for its day's temperatures
      needed.first = min(span_.first, span_.last - 1);
      DayExtremes extremes;  // a restart has none if it was written at midnight
      if (restart_ && restart_->file().find(extreme_names[0])) {
        extremes = {restart_->rows(extreme_names[0], {}, places_),
                    restart_->rows(extreme_names[1], {}, places_)};
      }
      forcing_.emplace(*case_, case_->own(), needed, std::move(extremes));
    });
    session_.end_phase("check forcing");
    session_.warn_all(case_->warnings());
    session_.warn_all(forcing_->warnings());
  }

  /// The file must have all the case's cells, and its time step.
  void open_restart() {
    const std::string& path = options_.restart;
    const CheckpointReader& restart = restart_.emplace(path, restart_format);
    clock_ = stored_clock(restart.file());
    earlier_ = {
        restart.count("steps_done", 1e9),
        restart.file().text("precision") == "single" ? Precision::float32 : Precision::float64,
        restart.count("conserve_mass", 1) != 0, restart.count("day_was_cut", 1) != 0};
    const io::ueb::Deck& deck = case_->deck();
    SKERRY_REQUIRE(
        clock_.steps_per_day == deck.steps_per_day && clock_.utc_offset == deck.utc_offset,
        path << ": it has steps of " << 24.0 / clock_.steps_per_day << " h and the UTC offset "
             << clock_.utc_offset << ", but " << deck.files[0] << " has "
             << 24.0 / deck.steps_per_day << " h and " << deck.utc_offset);
    const io::ueb::Watershed& watershed = case_->watershed();
    const auto simulated = static_cast<std::int64_t>(case_->simulated().size());
    const auto [rows, columns] = std::pair(restart.count("rows"), restart.count("columns"));
    SKERRY_REQUIRE(rows == watershed.rows() && columns == watershed.columns() &&
                       restart.count("cells") >= simulated,
                   path << ": it has " << restart.count("cells") << " cells of a grid of " << rows
                        << " x " << columns << ", but the deck simulates " << simulated << " of "
                        << watershed.rows() << " x " << watershed.columns());
    if (case_->own().empty()) return;
    const std::vector<double> cells = restart.file().read(restart.file().require("cell"));
    auto found = cells.begin();
    for (const std::int64_t cell : case_->own()) {
      found = std::find(found, cells.end(), static_cast<double>(cell));
      SKERRY_REQUIRE(found != cells.end(), path << ": it has other cells than the deck, from "
                                                << watershed.describe(cell) << " on");
      places_.push_back(found - cells.begin());
    }
  }

  void choose_span() {
    const io::ueb::Deck& deck = case_->deck();
    const auto [year, month, day] = date_of(deck.start.day);
    if (!restart_)
      clock_ = {year, month, day, deck.start.hour, deck.steps_per_day, deck.utc_offset};
    const auto timeline = detail::Timeline::of(clock_);
    span_ = {timeline, timeline.step_from(deck.start), timeline.step_from(deck.end),
             earlier_.steps_done, timeline.step_from(deck.end)};
    const std::string start = io::format_time(timeline[span_.first]);
    SKERRY_REQUIRE(span_.deck_end < std::int64_t{1} << (64 - detail::Health::item_bits),
                   options_.control << ": " << span_.deck_end << " steps pass the limit of 2^30");
    SKERRY_REQUIRE(span_.deck_start <= span_.first && span_.first <= span_.deck_end,
                   options_.restart << ": it continues at " << start << ", but " << options_.control
                                    << " runs from " << io::format_time(deck.start) << " to "
                                    << io::format_time(deck.end));
    SKERRY_REQUIRE(std::fabs(hours_between(timeline[span_.deck_start], deck.start)) < 2.0 / 3600,
                   options_.restart << ": its steps miss the start of " << options_.control << ", "
                                    << io::format_time(deck.start));
    if (options_.stop_at.empty()) return;
    const auto stamp = io::parse_stamp(options_.stop_at);
    SKERRY_REQUIRE(stamp, "--stop-at: " << io::excerpt(options_.stop_at)
                                        << " is not a time such as 2010-01-15T12:00");
    const Time stop = io::on_clock(*stamp, deck.utc_offset);
    span_.last = timeline.step_from(stop);
    // A run that got to its stop, and failed to write its outputs, only completes them.
    SKERRY_REQUIRE(
        max(span_.first, span_.deck_start + 1) <= span_.last && span_.last <= span_.deck_end,
        "--stop-at: " << io::format_time(stop) << " is not within the run, from " << start << " to "
                      << io::format_time(deck.end));
  }

  void announce() const {
    const io::ueb::Watershed& watershed = case_->watershed();
    session_.say(fmt::format("Basin     {} cells of {} x {}, in {} zone(s)",
                             case_->simulated().size(), watershed.rows(), watershed.columns(),
                             watershed.zone_numbers().size()));
    session_.say(fmt::format("Steps     {} of {:g} h, {} to {}, in {} precision{}",
                             span_.last - span_.first, span_.timeline.dt(), time_of(span_.first),
                             time_of(span_.last), precision_name(),
                             conserves_mass() ? "" : ", with UEB's own physics"));
    if (!restart_) return;
    if (earlier_.conserve_mass != conserves_mass())
      session_.warn(options_.restart + ": its run had the other --physics");
    if (earlier_.precision != precision_)
      session_.warn(options_.restart + ": its run had the other --precision");
    if (earlier_.day_was_cut && span_.first < span_.last) {
      session_.warn(options_.restart +
                    ": its deck ended within a day, so that day's range of temperature lacked "
                    "the later hours, as in UEB; to equal an unbroken run, split with --stop-at or "
                    "at midnight");
    }
  }

  void start() {
    const std::int64_t most_cells =
        ceil_div(static_cast<std::int64_t>(case_->simulated().size()), ranks_.size());
    const Processor processor = processor_share(session_.backend(), ranks_);
    ranks_.together([&] {
      const double bytes = static_cast<double>(most_cells) *
                           detail::bytes_per_cell(clock_.steps_per_day, precision_);
      require_memory(processor, bytes, fmt::format("{} cells a rank", most_cells),
                     "use more ranks");
    });
    RunFiles files = DeckOutputs::files(options_, case_->deck(), span_);
    files.checkpoint = "restart.nc";
    files.format = restart_format;
    files.restart = options_.restart;
    driver_.emplace(session_, std::move(files));
    ranks_.together([&] {
      plot_.emplace(*case_, span_);
      if (restart_ && session_.is_root() && !options_.plot.empty()) plot_->restore(*restart_);
      outputs_.emplace(session_, options_, *case_, span_, driver_->outputs(), *plot_);
    });
    session_.end_phase("write");
    ranks_.together([&] {
      detail::Run run{case_->parameters(),
                      clock_,
                      static_cast<std::int64_t>(case_->own().size()),
                      [&](std::int64_t index) { return case_->site(index); },
                      forcing_->shapes(),
                      outputs_->wanted(),
                      span_.first};
      runner_ = detail::make_runner(session_.backend(), precision_, run);
      for (int k = 0; restart_ && k < detail::state_columns(clock_.steps_per_day); ++k) {
        const detail::StateColumn state = detail::state_column(k, clock_.steps_per_day);
        runner_->set_state(k, restart_->rows(state.name, state.slot, places_).data());
      }
      restart_.reset();
    });
    most_steps_ =
        clamp<std::int64_t>(span_.last - span_.first, 1,
                            ranks_.min(runner_->best_batch(most_cells, outputs_->probe_count())));
    ranks_.together([&] { runner_->reserve_batches(static_cast<int>(most_steps_)); });
    session_.end_phase("set up cells");
    read_batch(0, span_.first);
  }

  void read_batch(int turn, std::int64_t first) {
    next_ = {turn, first, min(sizer_.next(ranks_, most_steps_), span_.last - first)};
    ranks_.together([&] {
      forcing_->read(first, next_.count, [&](snow::Input input, int record, const double* values) {
        runner_->set_input(turn, input, record, values);
      });
    });
    session_.end_phase("read forcing");
  }

  void write_batch() {
    const Batch batch = std::exchange(unwritten_, {});
    if (batch.count > 0) outputs_->write(*runner_, batch.turn, batch.first, batch.count);
    session_.end_phase("write");
  }

  void wait_and_check() {
    health_ = runner_->finish();
    session_.end_phase("snow");
    const std::int64_t never = std::numeric_limits<std::int64_t>::max();
    const std::int64_t step = ranks_.min(health_.has_fault() ? health_.faulty_step() : never);
    if (step == never) return;
    ranks_.together([&] {
      if (!health_.has_fault() || health_.faulty_step() != step) return;
      throw Error(fmt::format(
          "{}: the state of {} is not finite after the step from {}", options_.control,
          case_->watershed().describe(case_->own()[health_.faulty_item()]), time_of(step)));
    });
  }

  Result report() {
    double error = 0;
    for (const auto& other : ranks_.gather_all(std::vector{health_.balance_error()}))
      error = std::max(error, other[0]);
    if (error > 0.001) {
      session_.warn(fmt::format(
          "the balance of water is off by up to {:.1f} mm in a cell{}", 1000 * error,
          conserves_mass() ? "" : ", by UEB's own leaks; --physics conserving has none"));
    }
    if (const std::int64_t count = ranks_.sum(static_cast<std::int64_t>(health_.failed_searches))) {
      session_.warn(fmt::format(
          "no temperature balanced the surface or the canopy {} time(s), and 0 C was taken",
          count));
    }
    session_.say(fmt::format("Balance   water is off by at most {:.3g} m in a cell", error));
    driver_->report_files();
    Result result = std::move(driver_->outputs().result());
    result.attributes = {{"source", session_.origin()}, {"balance_error", error}};
    return result;
  }

  Session& session_;
  const Communicator& ranks_;
  const SnowOptions& options_;
  std::optional<SnowCase> case_;
  std::optional<CheckpointReader> restart_;
  EarlierRun earlier_;
  std::vector<std::int64_t> places_;  ///< of the own cells among the restart's, rising
  Precision precision_ = Precision::float64;
  snow::Clock clock_;  ///< of the first run
  Span span_ = {};
  std::optional<DeckForcing> forcing_;
  std::optional<Driver> driver_;
  std::optional<SnowPlot> plot_;
  std::optional<DeckOutputs> outputs_;
  std::unique_ptr<detail::Runner> runner_;
  BatchSizer sizer_;
  std::int64_t most_steps_ = 1;  ///< in a batch
  Batch next_, unwritten_;
  detail::Health health_;
};

}  // namespace

Result run_snow(Session& session, const SnowOptions& options) {
  return SnowRun(session, options).run();
}

}  // namespace skerry::workflows

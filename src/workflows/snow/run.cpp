#include "core/text.hpp"
#include "io/text_file.hpp"
#include "io/time_text.hpp"
#include "run/interrupts.hpp"
#include "run/memory.hpp"
#include "snow/state.hpp"
#include "workflows/snow/outputs.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

namespace skerry::workflows {
namespace {

namespace detail = snow::detail;

class Job {
 public:
  Job(Session& session, const SnowRequest& request)
      : session_(session), ranks_(session.ranks()), request_(request) {}

  void run() {
    read_inputs();
    announce();
    start_model();
    take_steps();
    ranks_.together([&] { outputs_->commit(); });
    session_.end_phase("write");
    report();
  }

 private:
  void read_inputs() {
    ranks_.together([&] {
      SKERRY_REQUIRE(!request_.folder.empty(), "--output-dir is empty");
      case_.emplace(request_.control, ranks_.rank(), ranks_.size());
      if (!request_.restart.empty()) restart_.emplace(request_.restart, *case_);
      choose_span();
      const RestartNotes earlier = restart_ ? restart_->notes() : RestartNotes{};
      precision_ = request_.precision.value_or(earlier.precision);
      case_->set_conserve_mass(request_.conserve_mass.value_or(earlier.conserve_mass));
    });
    session_.end_phase("read deck");
    ranks_.together([&] {
      forcing_.emplace(*case_, case_->own(), span_,
                       restart_ ? restart_->extremes() : DayExtremes{});
    });
    session_.end_phase("check forcing");
    session_.warn_all(case_->warnings());
    session_.warn_all(forcing_->warnings());
  }

  void choose_span() {
    const io::ueb::Deck& deck = case_->deck();
    const Date date = date_of(deck.start.day);
    clock_ = restart_ ? restart_->notes().clock
                      : snow::Clock{date.year,       date.month,         date.day,
                                    deck.start.hour, deck.steps_per_day, deck.utc_offset};
    const auto timeline = detail::Timeline::of(clock_);
    span_ = {timeline, timeline.step_from(deck.start), timeline.step_from(deck.end),
             restart_ ? restart_->notes().steps_done : 0, timeline.step_from(deck.end)};
    const std::string start = io::format_time(timeline[span_.first]);
    SKERRY_REQUIRE(span_.deck_end < std::int64_t{1} << (64 - detail::Health::item_bits),
                   request_.control << ": " << span_.deck_end << " steps pass the limit of 2^30");
    SKERRY_REQUIRE(span_.deck_start <= span_.first && span_.first < span_.deck_end,
                   request_.restart << ": it continues at " << start << ", but " << request_.control
                                    << " runs from " << io::format_time(deck.start) << " to "
                                    << io::format_time(deck.end));
    SKERRY_REQUIRE(std::fabs(hours_between(timeline[span_.deck_start], deck.start)) < 2.0 / 3600,
                   request_.restart << ": its steps miss the start of " << request_.control << ", "
                                    << io::format_time(deck.start));
    if (request_.stop_at.empty()) return;
    const auto stamp = io::parse_stamp(request_.stop_at);
    SKERRY_REQUIRE(stamp, "--stop-at: " << io::excerpt(request_.stop_at)
                                        << " is not a time such as 2010-01-15T12:00");
    const Time stop = io::on_clock(*stamp, deck.utc_offset);
    span_.last = timeline.step_from(stop);
    SKERRY_REQUIRE(span_.first < span_.last && span_.last <= span_.deck_end,
                   "--stop-at: " << io::format_time(stop) << " is not within the run, from "
                                 << start << " to " << io::format_time(deck.end));
  }

  bool conserves_mass() const { return case_->parameters().conserve_mass; }

  void announce() const {
    const io::ueb::Watershed& watershed = case_->watershed();
    session_.say(fmt::format("Basin     {} cells of {} x {}, in {} zone(s)",
                             case_->simulated().size(), watershed.rows(), watershed.columns(),
                             watershed.zone_numbers().size()));
    session_.say(fmt::format("Steps     {} of {:g} h, {} to {}, in {} precision{}",
                             span_.last - span_.first, span_.timeline.dt(), time_of(span_.first),
                             time_of(span_.last),
                             precision_ == Precision::float32 ? "single" : "double",
                             conserves_mass() ? "" : ", with UEB's own physics"));
    if (restart_ && restart_->notes().day_was_cut) {
      session_.warn(request_.restart +
                    ": its deck ended within a day, so that day's range of temperature lacked "
                    "the later hours, as in UEB; to equal an unbroken run, split with --stop-at or "
                    "at midnight");
    }
  }

  void start_model() {
    const std::int64_t most_cells =
        ceil_div(static_cast<std::int64_t>(case_->simulated().size()), ranks_.size());
    const Processor processor = processor_share(session_.backend(), ranks_);
    ranks_.together([&] {
      const double bytes = static_cast<double>(most_cells) *
                           detail::bytes_per_cell(clock_.steps_per_day, precision_);
      require_memory(processor, bytes, fmt::format("{} cells a rank", most_cells),
                     "use more ranks");
    });
    ranks_.together([&] {
      outputs_.emplace(session_, request_, *case_, span_,
                       restart_ ? restart_->notes().outputs : WrittenOutputs{});
    });
    session_.warn_all(outputs_->warnings());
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
      if (restart_) restart_->load(*runner_);
      restart_.reset();
    });
    batch_ = std::min(span_.last - span_.first,
                      ranks_.min(runner_->best_batch(most_cells, outputs_->probe_count())));
    ranks_.together([&] { runner_->reserve_batches(static_cast<int>(batch_)); });
    session_.end_phase("set up cells");
  }

  std::int64_t first_of(int turn) const {
    return std::min(span_.first + turn * batch_, span_.last);
  }
  std::int64_t count_of(int turn) const { return first_of(turn + 1) - first_of(turn); }
  std::string time_of(std::int64_t step) const { return io::format_time(span_.timeline[step]); }

  void stage(int turn) {
    ranks_.together([&] {
      forcing_->read(first_of(turn), count_of(turn),
                     [&](snow::Input input, int record, const double* values) {
                       runner_->set_input(turn, input, record, values);
                     });
    });
    session_.end_phase("read forcing");
  }

  void write_until(int turn) {
    for (; written_ < turn; ++written_)
      outputs_->write(*runner_, written_, first_of(written_), count_of(written_));
    session_.end_phase("write");
  }

  /// While a GPU takes one batch, the host writes the one before and reads the one after.
  void take_steps() {
    Interrupts interrupts(request_.minutes_between_restarts);
    Progress progress(session_, "Stepping", static_cast<double>(span_.last - span_.first));
    bool keeps_restart = request_.saves_restart || !request_.stop_at.empty();
    stage(0);
    for (int turn = 0; count_of(turn) > 0; ++turn) {
      runner_->start(turn, static_cast<int>(count_of(turn)));
      session_.end_phase("snow");
      write_until(turn);
      stage(turn + 1);
      finish();
      progress.advance(static_cast<double>(count_of(turn)));
      const Interrupts::Action action = interrupts.poll(ranks_);
      const bool is_last = count_of(turn + 1) == 0;
      if (!is_last && action == Interrupts::Action::go_on) continue;
      write_until(turn + 1);
      keeps_restart = keeps_restart || !is_last;
      if (keeps_restart) save(first_of(turn + 1));
      if (is_last || action == Interrupts::Action::save) continue;
      ranks_.together([&] {
        throw Error(
            fmt::format("interrupted at {}; to continue, run the same command with --restart {}",
                        time_of(first_of(turn + 1)), restart_path(request_)));
      });
    }
    wrote_restart_ = keeps_restart;
  }

  void finish() {
    health_ = runner_->finish();
    session_.end_phase("snow");
    const std::int64_t never = std::numeric_limits<std::int64_t>::max();
    const std::int64_t step = ranks_.min(health_.has_fault() ? health_.faulty_step() : never);
    if (step == never) return;
    ranks_.together([&] {
      if (!health_.has_fault() || health_.faulty_step() != step) return;
      throw Error(fmt::format(
          "{}: the state of {} is not finite after the step from {}", request_.control,
          case_->watershed().describe(case_->own()[health_.faulty_item()]), time_of(step)));
    });
  }

  void save(std::int64_t step) {
    const bool is_within_day = !case_->deck().has_daily_records &&
                               span_.timeline[step].day == span_.timeline[step - 1].day;
    const std::int64_t next_day = span_.day_start(span_.timeline[step].day + 1);
    RestartNotes notes{clock_,
                       step,
                       precision_,
                       conserves_mass(),
                       is_within_day && span_.deck_end < next_day && !conserves_mass(),
                       {}};
    std::optional<DayExtremes> extremes;
    ranks_.together([&] {
      notes.outputs = outputs_->keep_partial();
      if (is_within_day) extremes = forcing_->extremes(step - 1);
    });
    write_restart(restart_path(request_), ranks_, *case_, notes, *runner_, extremes,
                  session_.origin());
    session_.end_phase("write restart");
  }

  void report() const {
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
    std::vector<std::string> paths = outputs_->paths();
    if (paths.size() > 8) paths = {fmt::format("{} files in {}", paths.size(), request_.folder)};
    if (wrote_restart_) paths.push_back(restart_path(request_));
    if (!request_.plot.empty()) paths.push_back(request_.plot);
    for (const std::string& path : paths) session_.say("Wrote     " + path);
  }

  Session& session_;
  const Communicator& ranks_;
  const SnowRequest& request_;
  std::optional<SnowCase> case_;
  std::optional<Restart> restart_;
  Precision precision_ = Precision::float64;
  snow::Clock clock_;
  Span span_ = {};
  std::optional<DeckForcing> forcing_;
  std::optional<DeckOutputs> outputs_;
  std::unique_ptr<detail::Runner> runner_;
  std::int64_t batch_ = 1;  ///< steps
  int written_ = 0;         ///< batches
  detail::Health health_;
  bool wrote_restart_ = false;
};

}  // namespace

void run_snow(Session& session, const SnowRequest& request) { Job(session, request).run(); }

}  // namespace skerry::workflows

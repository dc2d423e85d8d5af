#include "run/session.hpp"

#include "core/deferred_gpu.hpp"
#include "core/start_up.hpp"
#include "core/text.hpp"
#include "io/text_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <cstdlib>
#include <exception>
#include <set>

namespace skerry::workflows {

struct Session::State {
  Stopwatch watch;
  PhaseTimes times;
  std::vector<std::string> warnings;
  std::shared_ptr<void> runtime;
  double waited = 0;  ///< for the GPU's start, within the present phase [s]
};

Session::Session(SessionOptions options, Communicator ranks)
    : options_(std::move(options)), ranks_(std::move(ranks)), state_(std::make_unique<State>()) {
  ranks_.together([&] {
    if (options_.threads != 0) require_within("--threads", options_.threads, 1, 4096);
    if (options_.device != -1) require_within("--device", options_.device, 0, 1023);
    const char* variable = std::getenv("SKERRY_BACKEND");
    const std::string name = options_.backend.empty() && variable ? variable : options_.backend;
    backend_ = name.empty() ? built_backends().front() : parse_backend(name);
    has_free_backend_ = name.empty() && options_.device < 0;
    const int threads = options_.threads == 0 && backend_ == Backend::serial ? 1 : options_.threads;
    const RuntimeOptions own =
        share_of_host({threads, options_.device}, ranks_.node_rank(), ranks_.node_size());
    state_->runtime = options_.defers_gpu ? share_without_gpu(own) : std::make_shared<Runtime>(own);
    if (!has_free_backend_ && is_gpu_backend(backend_)) wake_gpu();
  });
  if (options_.device > 0 && !is_gpu_backend(built_backends().front())) {
    warn("--device has no effect: this build has no GPU backend");
  }
  end_phase("start-up");
}

Session::~Session() { io::forget_pipes(); }

Backend Session::backend() const {
  if (!is_gpu_backend(backend_)) return backend_;
  const Stopwatch watch;
  await_gpu();
  state_->waited += watch.seconds();
  return backend_;
}

void Session::use_backend(Backend backend) {
  if (has_free_backend_) backend_ = backend;
  if (is_gpu_backend(backend_)) wake_gpu();
}

const std::vector<std::string>& Session::warnings() const { return state_->warnings; }

void Session::on_root(const std::function<void()>& work) const {
  std::exception_ptr failure;
  try {
    if (is_root()) work();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  ranks_.idle_barrier();  // ranks that spin in MPI would take the cores of the one that works
  ranks_.together([&] {
    if (failure) std::rethrow_exception(failure);
  });
}

std::string Session::origin() const {
  return fmt::format("skerry {}, backend {}", version(), to_string(backend_));
}

void Session::say(const std::string& line) const {
  if (is_root() && options_.on_message) options_.on_message(line);
}

void Session::say_timing(const std::string& line) const {
  if (is_root() && options_.on_timing) options_.on_timing(line);
}

void Session::warn(const std::string& line) const {
  if (!is_root()) return;
  state_->warnings.push_back(line);
  if (options_.on_warning) options_.on_warning(line);
}

void Session::warn_all(const std::vector<std::string>& lines) const {
  std::string own;
  for (const std::string& line : lines) own += line + '\n';
  std::set<std::string> said = {""};
  for (const std::string& text : ranks_.gather_all(own)) {
    for (const std::string_view line : io::split(text, '\n')) {
      if (said.emplace(line).second) warn(std::string(line));
    }
  }
}

void Session::stop_if_requested() const {
  if (ranks_.max(is_stop_requested() ? 1 : 0) > 0) throw Shared<Error>("interrupted");
}

void Session::end_phase(const std::string& phase) {
  const double waited = std::exchange(state_->waited, 0);
  if (waited > 0) state_->times.add("start-up", waited);
  state_->times.add(phase, state_->watch.lap() - waited);
}

void Session::report_timings() {
  double total = 0;
  for (const auto& [phase, seconds] : state_->times.phases()) {
    say_timing(fmt::format("{:<32}{:10.4f} s", phase, seconds));
    total += seconds;
  }
  say_timing(fmt::format("{:<32}{:10.4f} s", "total", total));
  state_->times = {};
}

Progress::~Progress() {
  if (since_report_) session_.options().on_progress(task_, 1);
}

void Progress::advance(double amount) {
  done_ += amount;
  if (!session_.is_root() || !session_.options().on_progress || done_ >= total_) return;
  if (since_report_ && since_report_->seconds() < 0.2) return;
  since_report_.emplace();
  session_.options().on_progress(task_, done_ / total_);
}

void require_option(bool holds, const std::string& message) {
  if (!holds) throw Shared<InputError>(message);
}

void require_positive(const char* flag, std::optional<double> value) {
  if (!value) return;
  require_option(*value > 0 && std::isfinite(*value),
                 fmt::format("{}: {:g} is not a positive number", flag, *value));
}

void require_within(const char* flag, std::optional<double> value, double least, double most) {
  if (!value) return;
  require_option(*value >= least && *value <= most,
                 fmt::format("{}: {:.15g} is not a number from {:.15g} to {:.15g}", flag, *value,
                             least, most));
}

std::string require_choice(const char* flag, const std::string& value,
                           const std::vector<std::string>& choices) {
  for (const std::string& choice : choices) {
    if (upper_case(choice) == upper_case(value)) return choice;
  }
  require_option(value.empty(), fmt::format("{}: {} is not one of {}", flag, io::excerpt(value),
                                            fmt::join(choices, ", ")));
  return value;
}

Variable& Result::add(const std::string& name,
                      const std::vector<std::pair<std::string, std::int64_t>>& dimensions,
                      Variable::Values values, Attributes variable_attributes) {
  Variable variable{{}, {}, std::move(values), std::move(variable_attributes)};
  std::size_t size = 1;
  for (const auto& [dimension, length] : dimensions) {
    variable.dimensions.push_back(dimension);
    variable.shape.push_back(length);
    size *= static_cast<std::size_t>(length);
  }
  if (size != std::visit([](const auto& held) { return held.size(); }, variable.values))
    throw Error("the values of " + name + " do not fill its shape");
  return variables[name] = std::move(variable);
}

const Variable& Result::at(const std::string& name) const {
  if (const auto found = variables.find(name); found != variables.end()) return found->second;
  std::string names;
  for (const auto& entry : variables) names += (names.empty() ? "" : ", ") + entry.first;
  throw InputError("the result has no " + name + "; it has " + (names.empty() ? "nothing" : names));
}

}  // namespace skerry::workflows

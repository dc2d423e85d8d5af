#include "run/session.hpp"

#include "core/start_up.hpp"
#include "io/text_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <set>

namespace skerry::workflows {

Session::Session(CommonOptions options, Communicator ranks)
    : options_(std::move(options)), ranks_(std::move(ranks)) {
  ranks_.together([&] {
    backend_ =
        options_.backend.empty() ? built_backends().front() : parse_backend(options_.backend);
    const int threads = options_.threads == 0 && backend_ == Backend::serial ? 1 : options_.threads;
    runtime_.emplace(
        share_of_host({threads, options_.device}, ranks_.node_rank(), ranks_.node_size()));
  });
  if (options_.device > 0 && built_backends().front() != Backend::cuda) {
    warn("--device has no effect: this build has no GPU backend");
  }
  end_phase("start-up");
}

bool Session::shows_progress() const {
  return is_root() && !options_.quiet && isatty(STDERR_FILENO) != 0;
}

std::string Session::origin() const {
  return fmt::format("skerry {}, backend {}", version(), to_string(backend_));
}

void Session::say(const std::string& line) const {
  if (!is_root() || options_.quiet) return;
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

void Session::warn(const std::string& line) const {
  if (is_root()) fmt::print(stderr, "skerry: warning: {}\n", line);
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

void Session::report_timings() const {
  if (!is_root() || !options_.timings) return;
  double total = 0;
  for (const auto& [phase, seconds] : times_.phases()) {
    fmt::print(stderr, "{:<32}{:10.4f} s\n", phase, seconds);
    total += seconds;
  }
  fmt::print(stderr, "{:<32}{:10.4f} s\n", "total", total);
}

Progress::Progress(const Session& session, std::string title, double total)
    : enabled_(session.shows_progress()), title_(std::move(title)), total_(total) {}

Progress::~Progress() {
  if (drawn_at_ > 0) std::fputs("\r\033[K", stderr);
}

void Progress::advance(double amount) {
  constexpr int width = 30;
  done_ += amount;
  const double now = watch_.seconds();
  if (!enabled_ || done_ <= 0 || now - drawn_at_ < 0.2) return;
  drawn_at_ = now;
  const double share = std::min(done_ / total_, 1.0);
  const auto left = static_cast<long>(now / share - now);
  fmt::print(stderr, "\r{} [{:<{}}] {:3.0f}%, {}:{:02} left\033[K", title_,
             std::string(static_cast<std::size_t>(share * width), '='), width, 100 * share,
             left / 60, left % 60);
}

}  // namespace skerry::workflows

#include "stream/transfers.hpp"

#include "core/timers.hpp"

#include <skerry/core/dispatch.hpp>
#include <skerry/core/launch.hpp>

#include <algorithm>

namespace skerry::stream {
namespace {

template <class Exec, class To, class From>
std::vector<double> time_copies(const Exec& exec, const To& to, const From& from, int repeats) {
  std::vector<double> seconds;
  for (int pass = 0; pass < repeats; ++pass) {
    exec.fence();
    const Stopwatch watch;
    Kokkos::deep_copy(exec, to, from);
    exec.fence();
    if (pass > 0) seconds.push_back(watch.seconds());
  }
  return seconds;
}

template <class Exec>
std::vector<Transfer> time_directions(const Exec& exec, std::int64_t count, int repeats) {
  const Kokkos::View<double*, Kokkos::HostSpace> pageable("skerry::stream::pageable", count);
  const Kokkos::View<double*, HostVisibleSpace<Exec>> pinned("skerry::stream::pinned", count);
  const Vector<double, Exec> first("skerry::stream::first", count);
  const Vector<double, Exec> second("skerry::stream::second", count);
  std::vector<Transfer> transfers;
  const auto run = [&](const char* name, const auto& to, const auto& from, int directions) {
    const auto seconds = time_copies(exec, to, from, repeats);
    transfers.push_back({name, directions * count * 8,
                         *std::min_element(seconds.begin(), seconds.end()),
                         median(time_copies(exec, head(to, 1), head(from, 1), 101))});
  };

  // The five copies form a chain, so data that return whole have passed through all of them.
  for (std::int64_t i = 0; i < count; ++i) pageable(i) = static_cast<double>(i + 1);
  run("host to device, pageable", first, pageable, 1);
  run("device to device", second, first, 2);
  run("device to host, pinned", pinned, second, 1);
  Kokkos::deep_copy(first, 0);
  Kokkos::deep_copy(pageable, 0);
  run("host to device, pinned", first, pinned, 1);
  run("device to host, pageable", pageable, first, 1);
  for (std::int64_t i = 0; i < count; ++i) {
    if (pageable(i) != static_cast<double>(i + 1)) {
      throw Error("verification of the transfers failed at element " + std::to_string(i));
    }
  }
  return transfers;
}

}  // namespace

std::vector<Transfer> measure_transfers(Backend backend, std::int64_t bytes, int repeats) {
  if (backend != Backend::cuda) return {};
  return time_directions(Kokkos::DefaultExecutionSpace(), ceil_div(bytes, 8), repeats);
}

}  // namespace skerry::stream

#include "cases.hpp"
#include "core/timers.hpp"
#include "rings.hpp"
#include "view_memory.hpp"

#include <skerry/core/dispatch.hpp>
#include <skerry/core/parallel.hpp>
#include <skerry/core/transfer.hpp>
#include <skerry/mesh/mesh.hpp>

#include <numeric>
#include <random>

namespace skerry::perf {
namespace {

/// Of neighbours as they are in Morton order. Cell k of that order lies at places[k].
template <class Exec>
std::uint64_t checksum(const Exec& exec, const mesh::Neighbours<Exec>& found,
                       const std::vector<std::int32_t>& places) {
  std::vector<std::uint64_t> numbers(places.size() + 1);
  for (std::size_t k = 0; k < places.size(); ++k) numbers[places[k] + 1] = k + 1;
  std::uint64_t sum = 0;
  for (int side = 0; side < 4; ++side) {
    const std::vector<std::int32_t> got = download(exec, found[side]);
    for (std::size_t k = 0; k < got.size(); ++k)
      sum += (4 * (numbers[k + 1] - 1) + side + 1) * numbers[got[k] + 1];
  }
  return sum;
}

template <class Exec>
std::vector<Measurement> time_rings(const Exec& exec, const Settings& settings) {
  const mesh::detail::HostCells ordered = rings(settings.quick ? 1 : 6, settings.scale);
  const auto count = static_cast<std::int64_t>(ordered.i.size());
  std::optional<std::uint64_t> expected;  // at other sizes, the methods must agree
  if (!settings.quick && settings.scale == 1) expected = 6790957358950306491U;  // CLAMR's, p4est's
  std::vector<std::int32_t> places(count);
  std::iota(places.begin(), places.end(), 0);
  std::vector<Measurement> results;
  for (const std::string order : {"", " shuffled"}) {
    if (!order.empty() && settings.scale > 1) break;
    if (!order.empty()) std::shuffle(places.begin(), places.end(), std::mt19937(1));
    const auto placed = [&](const std::vector<std::int32_t>& column) {
      std::vector<std::int32_t> values(count);
      for (std::int64_t k = 0; k < count; ++k) values[places[k]] = column[k];
      return upload(exec, "skerry::perf::cells", values);
    };
    const mesh::Cells<Exec> cells{placed(ordered.i), placed(ordered.j), placed(ordered.level)};
    for (const auto& method :
         {std::pair("auto", mesh::Hash::automatic), std::pair("perfect", mesh::Hash::perfect),
          std::pair("compact", mesh::Hash::compact)}) {
      mesh::Neighbours<Exec> found;
      for (auto& side : found) side = zeros<std::int32_t>(exec, "skerry::perf::neighbours", count);
      mesh::NeighbourFinder<Exec> finder;
      const auto time = [&] {
        const Stopwatch watch;
        finder.find(exec, rings_domain(settings.scale), cells, found, method.second);
        exec.fence();
        return watch.seconds();
      };
      Measurement measurement{method.first + order, {}, 28.0 * static_cast<double>(count)};
      measurement.memory = {peak_view_bytes([&] { measurement.first_seconds = time(); }),
                            method.second == mesh::Hash::automatic ? 48 * count : 0};
      while (measurement.seconds.size() < settings.runs(is_gpu<Exec> || order.empty() ? 10 : 3))
        measurement.seconds.push_back(time());
      const std::uint64_t sum = checksum(exec, found, places);
      if (sum != expected.value_or(sum))
        throw Error("rings: the neighbours of " + measurement.name + " have the wrong checksum");
      expected = sum;
      results.push_back(measurement);
    }
  }
  return results;
}

template <class Exec>
void flag_stripes(const Exec& exec, const mesh::Mesh<Exec>& grid) {
  const mesh::Topology topology = grid.topology();
  const auto flags = grid.flags();
  Kokkos::parallel_for(
      "skerry::perf::flag_stripes", range(exec, grid.owned()), KOKKOS_LAMBDA(std::int64_t cell) {
        flags(cell) = (topology.i(cell) + topology.j(cell)) % 64 < 16 ? mesh::refine : mesh::keep;
      });
}

/// The mean over the ranks of the time to pass `sent` to the next rank, with nothing to pack.
double time_plain_message(const Communicator& ranks, std::vector<double>& sent,
                          std::vector<double>& received, int repeats) {
  const auto bytes = static_cast<std::int64_t>(sent.size() * sizeof(double));
  const int next = (ranks.rank() + 1) % ranks.size();
  const int previous = (ranks.rank() + ranks.size() - 1) % ranks.size();
  std::fill(sent.begin(), sent.end(), ranks.rank());
  ranks.barrier();
  const Stopwatch watch;
  for (int repeat = 0; repeat < repeats; ++repeat)
    ranks.start({{next, sent.data(), bytes}}, {{previous, received.data(), bytes}})();
  double mean = 0;
  for (const auto& seconds : ranks.gather_all(std::vector{watch.seconds()}))
    mean += seconds[0] / ranks.size();
  return mean / repeats;
}

/// Each rank has the same number of cells, however many ranks there are.
template <class Exec>
std::vector<Measurement> time_halo(const Exec& exec, const Settings& settings) {
  const Communicator& ranks = Communicator::of(settings.ranks);
  std::int64_t rows = 1;
  for (int count = 1; count * count <= ranks.size(); ++count)
    rows = ranks.size() % count == 0 ? count : rows;
  const std::int64_t side = settings.scaled_side(settings.quick ? 64 : 512);
  mesh::Mesh<Exec> grid(exec, settings.ranks, {side * ranks.size() / rows, side * rows, 2}, 4,
                        {mesh::Hash::automatic, true});
  for (int level = 0; level < 2; ++level) {
    flag_stripes(exec, grid);
    grid.adapt(exec);
  }
  const auto seconds_in = [&](const std::vector<std::string>& phases) {
    double sum = 0;
    for (const mesh::PhaseTime& time : grid.timings())
      sum += std::count(phases.begin(), phases.end(), time.name) != 0 ? time.mean : 0;
    return sum;
  };
  std::vector<Measurement> results = {{"neighbours", {}},           {"ghost set-up", {}},
                                      {"exchange of 4 fields", {}}, {"repeated exchange", {}},
                                      {"plain message", {}},        {"repeated message", {}}};
  const auto exchange = [&] {
    grid.start_exchange(exec, {grid.field(0), grid.field(1), grid.field(2), grid.field(3)});
    grid.finish_exchange(exec);
  };
  grid.rebalance(exec);
  const std::int64_t ghosts = ranks.sum(grid.size() - grid.owned()) / ranks.size();
  std::vector<double> sent(4 * ghosts);
  std::vector<double> received(4 * ghosts);
  const std::vector<std::vector<std::string>> phases = {
      {"hash set-up", "hash query"}, {"ghost layers", "halo plan"}, {"halo exchange"}};
  for (int run = 0; run < (settings.quick ? 1 : 9); ++run) {
    for (std::size_t k = 0; k < phases.size(); ++k)
      results[k].seconds.push_back(-seconds_in(phases[k]));
    grid.rebalance(exec);
    Kokkos::deep_copy(exec, grid.field(3), 0);
    Kokkos::deep_copy(exec, head(grid.field(3), grid.owned()), 1);
    exec.fence();
    ranks.barrier();
    exchange();  // after a pass over the whole mesh, so little of it is in the caches
    for (std::size_t k = 0; k < phases.size(); ++k)
      results[k].seconds.back() += seconds_in(phases[k]);
    if (ranks.size() == 1) continue;
    constexpr int repeats = 20;
    results[4].seconds.push_back(time_plain_message(ranks, sent, received, 1));
    results[5].seconds.push_back(time_plain_message(ranks, sent, received, repeats));
    const double before = seconds_in(phases[2]);
    for (int repeat = 0; repeat < repeats; ++repeat) exchange();
    results[3].seconds.push_back((seconds_in(phases[2]) - before) / repeats);
  }
  const std::vector<double> ones = download(exec, grid.field(3));
  ranks.together([&] {
    if (std::count(ones.begin(), ones.end(), 1.0) != grid.size())
      throw Error("halo: a ghost was not filled");
  });
  results[0].least_bytes = 24.0 * static_cast<double>(grid.owned());
  for (std::size_t k = 2; k < results.size(); ++k) {
    results[k].ghosts = static_cast<double>(ghosts);
    results[k].least_bytes = 64.0 * static_cast<double>(ghosts);
  }
  if (ranks.size() == 1) results.resize(1);
  return results;
}

}  // namespace

std::vector<Measurement> rings_case(const Settings& settings) {
  return with_backend(settings.backend,
                      [&](const auto& exec) { return time_rings(exec, settings); });
}

std::vector<Measurement> halo_case(const Settings& settings) {
  return with_backend(settings.backend,
                      [&](const auto& exec) { return time_halo(exec, settings); });
}

}  // namespace skerry::perf

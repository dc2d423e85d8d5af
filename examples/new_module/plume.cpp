// A new module on skerry's layer: particles drift and diffuse along a ring, and each rank owns a
// stretch of it. It prints the same bits on any number of threads and ranks.
//   mpirun -n 3 plume [cuda|hip|openmp|serial]

#include <skerry/core/dispatch.hpp>
#include <skerry/core/distributor.hpp>
#include <skerry/core/random.hpp>
#include <skerry/core/reduce.hpp>
#include <skerry/core/sort.hpp>

#include <cstdio>

using namespace skerry;

constexpr std::uint32_t cells = 1000;
constexpr std::int64_t released = 100'000;
constexpr std::uint64_t seed = 7;

struct Particle {
  double x;  ///< [cells]
  std::uint32_t id;
};

template <class Exec>
class Plume {
 public:
  Plume(const Exec& exec, const Communicator& ranks) : exec_(exec), ranks_(ranks) {
    std::vector<Particle> own;
    for (std::uint32_t id = ranks.rank(); id < released; id += ranks.size())
      own.push_back({300, id});
    particles_ = upload(exec, "plume::particles", own);
    for (int rank = 0; rank < ranks.size(); ++rank)
      splitters_.push_back(cells * rank / ranks.size());
  }

  /// A particle's random numbers follow from its id and the step, wherever it is.
  void move(std::uint32_t step) {
    const auto particles = particles_;
    const auto keys = sorter_.new_keys(particles.size());
    par_for(
        "plume::move", exec_, particles.size(), KOKKOS_LAMBDA(std::int64_t p) {
          const RandomPair random = uniform_pair(seed, {particles(p).id, 0, step, 0});
          particles(p).x = math::fmod(particles(p).x + 5 + 12 * (random.first - 0.5), 1.0 * cells);
          keys(p) = static_cast<std::uint32_t>(particles(p).x);
        });
  }

  /// Sorts the particles by cell, and sends each to the rank that owns the cell.
  void migrate() {
    sorter_.sort(exec_, cells);
    const auto sorted = uninitialized<Vector<Particle, Exec>>("plume::sorted", particles_.size());
    gather(exec_, particles_, sorter_.indices(), sorted);
    const auto plan = plan_by_splitters(exec_, ranks_, sorter_.keys(), splitters_, workspace_);
    particles_ = uninitialized<Vector<Particle, Exec>>("plume::particles", plan.received.back());
    distributor_.migrate(exec_, ranks_, plan, sorted, particles_);
    exec_.fence();
  }

  /// The mean of (x - origin)^power over all ranks.
  double moment(double origin, int power) {
    const auto particles = particles_;
    const auto term = KOKKOS_LAMBDA(std::int64_t p) {
      return power == 1 ? particles(p).x - origin : squared(particles(p).x - origin);
    };
    return reducer_.sum(exec_, ranks_, particles.size(), term) / released;
  }

  std::int64_t owned() const { return particles_.size(); }

 private:
  Exec exec_;
  Communicator ranks_;
  Vector<Particle, Exec> particles_;
  std::vector<std::uint32_t> splitters_;  ///< each rank's first cell
  Vector<std::uint32_t, Exec> workspace_;
  KeySorter<Exec, std::uint32_t> sorter_;
  Distributor<Exec> distributor_;
  ExactReducer<Exec> reducer_;
};

int main(int argc, char** argv) try {
  const Communicator ranks = Communicator::world();
  const Runtime runtime;
  const Backend backend = argc > 1 ? parse_backend(argv[1]) : built_backends().front();
  with_backend(backend, [&](const auto& exec) {
    Plume plume(exec, ranks);
    for (std::uint32_t step = 0; step < 70; ++step) {
      plume.move(step);
      plume.migrate();
    }
    const double mean = plume.moment(0, 1);
    const double variance = plume.moment(mean, 2);
    const std::int64_t most = ranks.max(plume.owned());
    if (ranks.rank() == 0)
      std::printf("mean %.17g variance %.17g\nmost on a rank %d\n", mean, variance, int(most));
  });
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

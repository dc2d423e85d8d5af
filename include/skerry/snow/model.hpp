#pragma once

#include <skerry/snow/setup.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

namespace skerry::snow {

namespace detail {
template <class Exec, class Real>
class Basin;
}

/// The inputs of some steps. Step k of a call reads record (k + steps_done) / steps_per_record.
/// A record is the mean over its steps; one of sunshine is shared among them by the sun's height.
template <class Exec, class Real>
struct Forcing {
  struct Series {
    /// Indexed (record, cell). An extent of 1 serves all records, or all cells.
    Kokkos::View<const Real**, Kokkos::LayoutRight, typename Exec::memory_space> values;
    int steps_per_record = 1;
    int steps_done = 0;  ///< of the first record, before the call
  };

  Series& operator[](Input input) { return series[static_cast<int>(input)]; }

  std::array<Series, input_count> series;
};

/// What to keep of the steps whose number in the whole run is a multiple of `stride`.
template <class Exec, class Real>
struct Samples {
  std::vector<Output> outputs;
  /// Indexed (place in `outputs`, sample of this call, cell).
  Kokkos::View<Real***, Kokkos::LayoutRight, typename Exec::memory_space> values;
  std::int64_t stride = 1;
};

/// The Utah Energy Balance snow model (Tarboton & Luce 1996) on cells that do not interact. `Exec`
/// is any enabled execution space and `Real` is float or double. Copies share their state, as Views
/// do, and must not outlive Kokkos.
template <class Exec, class Real>
class Model {
 public:
  /// Calls `site` for each of the cells, from several threads. Fences. Throws InputError for an
  /// impossible value, naming it and its cell.
  Model(const Exec& exec, const Parameters& parameters, const Clock& clock, std::int64_t cells,
        const std::function<Site(std::int64_t)>& site);

  /// Takes `steps` steps. The result does not depend on how a run is cut into calls. Does not fence
  /// or allocate. Throws InputError, with nothing changed, if an input that the parameters need is
  /// empty or a View has the wrong shape. The values themselves are not checked.
  void advance(const Exec& exec, int steps, const Forcing<Exec, Real>& forcing,
               const Samples<Exec, Real>& samples = {});

  /// The largest error so far in any cell's balance of water [m]. Fences. Throws Error, naming the
  /// cell and the step, if a state has ceased to be finite.
  double balance_error(const Exec& exec) const;

  /// The snow water equivalent on the ground, by cell [m]. It follows the model.
  Kokkos::View<const Real*, typename Exec::memory_space> swe() const;

 private:
  std::shared_ptr<detail::Basin<Exec, Real>> basin_;
};

}  // namespace skerry::snow

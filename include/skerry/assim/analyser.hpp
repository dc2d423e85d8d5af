#pragma once

#include <skerry/assim/observation.hpp>
#include <skerry/core/transfer.hpp>

namespace skerry::assim {

/// Indexed (row, member). A row is one value of a model's state.
template <class Exec>
using Ensemble = Kokkos::View<double**, Kokkos::LayoutRight, typename Exec::memory_space>;

/// By row. May be empty if nothing is localised.
template <class Exec>
using Positions = Kokkos::View<const Position*, typename Exec::memory_space>;

/// Indexed (row, member).
template <class Exec>
using Parents = Kokkos::View<int**, Kokkos::LayoutRight, typename Exec::memory_space>;

/// Updates ensembles of any model from observations, and keeps the workspace for that. `Exec` is
/// any enabled execution space. A row that no observation reaches stays exactly as it was.
///
/// Each call fences before its kernel, not after. It throws InputError, with nothing changed, for
/// an impossible value or a View of the wrong shape.
template <class Exec>
class Analyser {
 public:
  /// The local ensemble transform Kalman filter (Hunt et al. 2007) with the symmetric root.
  /// Without localisation it is the ETKF.
  void letkf(const Exec& exec, const Ensemble<Exec>& state, const Positions<Exec>& positions,
             const std::vector<Observation>& observations, const Localisation& localisation = {},
             const Spreading& spreading = {});

  /// The same for several independent filters at once. The rows are cut into equal blocks, one for
  /// each list of observations.
  void letkf_by_block(const Exec& exec, const Ensemble<Exec>& state,
                      const Positions<Exec>& positions,
                      const std::vector<std::vector<Observation>>& observations,
                      const Localisation& localisation = {}, const Spreading& spreading = {});

  /// The stochastic ensemble Kalman filter (Burgers et al. 1998), which is global. `normals` are
  /// standard normal numbers, [observation][member]; each observation's are centred here.
  void enkf(const Exec& exec, const Ensemble<Exec>& state,
            const std::vector<Observation>& observations, const std::vector<double>& normals,
            const Spreading& spreading = {});

  /// Multiplies the weights of each row's members by their likelihoods, and makes them sum to 1.
  /// At least one weight of a row must be positive.
  void weigh(const Exec& exec, const Ensemble<Exec>& weights, const Positions<Exec>& positions,
             const std::vector<Observation>& observations, const Localisation& localisation = {});

  /// Systematic resampling of each row: member j takes after the first whose cumulative weight
  /// exceeds (j + offset) / members. `offset` is a random number in [0, 1). Does not fence.
  static void resample(const Exec& exec, const Ensemble<Exec>& weights, double offset,
                       const Parents<Exec>& parents);

 private:
  void filter_blocks(const Exec& exec, const Ensemble<Exec>& state,
                     const Positions<Exec>& positions, const std::vector<Observation>* blocks,
                     std::int64_t count, const Localisation& localisation,
                     const Spreading& spreading);

  StagingBuffer<double, Exec> table_;
  Vector<double, Exec> rules_, work_;
};

}  // namespace skerry::assim

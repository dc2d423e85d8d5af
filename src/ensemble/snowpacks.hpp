#pragma once

// Ensembles of the snow model, as code without Kokkos sees them. Values by cell and member are
// stored as [cell][member].

#include "assim/noise_law.hpp"
#include "ensemble/table.hpp"
#include "snow/perturbed.hpp"
#include "snow/runner.hpp"

#include <skerry/assim/observation.hpp>

namespace skerry::ensemble {

/// The most steps between two calls. It bounds the memory that the noise takes.
inline constexpr int most_steps = 12;

struct Perturbation {
  std::uint64_t seed = 0;
  int members = 1;
  snow::detail::Spreads spreads = {};
  double length_km = 100;
  double memory = 0;  ///< the correlation from one step to the next
  int waves = 256;
  /// Between the variables, each of which has 1 with itself.
  std::array<snow::detail::Spreads, snow::detail::perturbed_count> correlations = {};
  bool is_held = false;  ///< the noise stays the same from step to step, and can be analysed

  /// Its fields are the variables that have a spread. Throws InputError if their correlations
  /// contradict each other.
  assim::detail::NoiseLaw law() const;
};

struct CellSet {
  snow::Parameters parameters;
  snow::Clock clock;
  std::vector<assim::Position> positions;  ///< x and y in km
  std::function<snow::Site(std::int64_t)> site;
  snow::detail::InputShapes inputs;
  int weathers = 1;  ///< or one for each member
};

struct CellRange {
  std::int64_t first, count;
};

struct Analysis {
  enum class Method { letkf, enkf, particles };

  Method method = Method::letkf;
  std::vector<assim::Observation> observations;
  assim::Localisation localisation = {};
  assim::Spreading spreading = {};
  std::vector<double> normals = {};  ///< for the EnKF
  double offset = 0;                 ///< for resampling
};

/// Snow that stations show and their members lack, to be shared with the cells around them.
struct Insertion {
  struct Source {
    assim::Position position;
    double warmth;  ///< as Snowpacks::warmth(); infinite at a station that adds no snow
  };

  std::vector<Source> sources;
  std::vector<double> swe;  ///< [source][member] [mm]
  double length_km;         ///< over which a source's share falls to 1/e
  double warmth_scale;      ///< the same for a cell that is warmer [K]
  assim::Localisation localisation;
};

/// Of one cell's members [mm]. The last two are means, and count from the summary before.
struct Summary {
  float swe_mean, swe_sd, increment, outflow;
};

/// Values in the memory of the backend that made them, or on the host.
struct Values {
  const double* data;
  std::int64_t count;
  bool is_on_host;
};

/// The members of some cells.
class Snowpacks {
 public:
  virtual ~Snowpacks() = default;

  virtual void set_steps_done(std::int64_t steps) = 0;

  /// For the next advance(). `record` counts from the one that its first step reads.
  virtual void set_input(snow::Input input, int record, int weather, const double* values) = 0;

  /// Works out the noise of the steps that were drawn last. It replaces any noise that is held.
  virtual void sample_noise() = 0;

  // That noise, as [cell][step][field][member].
  virtual std::vector<float> noise(int steps) const = 0;
  virtual void set_noise(int steps, const float* values) = 0;

  /// Returns at once on a GPU.
  virtual void advance(int steps) = 0;

  /// Updates SWE by a Kalman filter, and keeps the energy consistent with it.
  virtual void analyse_swe(CellRange cells, const Analysis& analysis) = 0;

  /// Raises SWE to a cell's share of the sources' snow, where it has less.
  virtual void insert_snow(CellRange cells, const Insertion& insertion) = 0;

  /// Updates the held noise. Particles take their state along.
  virtual void analyse_noise(CellRange cells, const Analysis& analysis) = 0;

  /// rewind() returns to this step and this state, but leaves the noise.
  virtual void remember() = 0;
  virtual void rewind() = 0;

  // These fence.

  virtual snow::detail::Health health() const = 0;
  virtual std::vector<double> swe() const = 0;  ///< [mm]
  virtual std::vector<Summary> summarise() = 0;

  /// By cell, the members' mean of how far the ground is above freezing [K].
  virtual std::vector<double> warmth() const = 0;

  /// The water that has left the packs since the last call [mm]. Valid until the next.
  virtual Values take_outflow(bool on_host) = 0;

  /// The sums, by member, of that water or of SWE over some cells, which must always be the same.
  virtual std::vector<ExactSum> take_outflow_sums(CellRange cells) = 0;
  virtual std::vector<ExactSum> swe_sums(CellRange cells) = 0;

  /// A row is a cell. Those of the held noise come last.
  virtual std::vector<Table> state() = 0;
};

/// The noise that sets of cells share. It must outlive them.
class SnowEnsemble {
 public:
  virtual ~SnowEnsemble() = default;

  /// Throws InputError for an impossible value.
  virtual std::unique_ptr<Snowpacks> add(const CellSet& cells) = 0;

  /// The first of the steps owes nothing to the past if it `starts_afresh`.
  virtual void draw(std::int64_t first, int count, bool starts_afresh) = 0;

  /// The coefficients of each field's waves.
  virtual std::vector<Table> state() = 0;
};

/// About the most that these cells with all their members take of the backend's memory.
double bytes_of(const Perturbation& perturbation, const CellSet& cells);

/// Defined for each enabled execution space.
template <class Exec>
std::unique_ptr<SnowEnsemble> make_snow_ensemble_on(const Perturbation& perturbation);

std::unique_ptr<SnowEnsemble> make_snow_ensemble(Backend backend, const Perturbation& perturbation);

}  // namespace skerry::ensemble

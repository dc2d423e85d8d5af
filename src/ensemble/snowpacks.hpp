#pragma once

// Ensembles of the snow model, as code without Kokkos sees them. Values by cell and member are
// stored as [cell][member].

#include "assim/statistics.hpp"
#include "core/facade.hpp"
#include "ensemble/members.hpp"
#include "snow/runner.hpp"

namespace skerry::ensemble {

/// The most steps between two calls. It bounds the memory that the noise takes.
inline constexpr int max_steps = 12;

/// Up to this many members of all cells leave most of a GPU idle, and take little memory.
inline constexpr std::int64_t few_items = 1 << 16;

struct Perturbation {
  std::uint64_t seed = 0;
  int members = 1;
  snow::detail::Spreads spreads = {};
  double length_km = 100;
  double memory = 0;  ///< the correlation from one step to the next
  int waves = 256;
  /// Correlations between the variables, each of which has 1 with itself.
  std::array<snow::detail::Spreads, snow::detail::perturbed_count> correlations = {};
  bool is_time_invariant = false;  ///< the noise is held from step to step, so it can be analysed

  /// There are few_items at most. A batch's noise and forcing are then made ready beside the batch
  /// before, in buffers of their own, and batches may be longer.
  bool is_small = false;

  int longest_batch() const { return is_small ? 2 * max_steps : max_steps; }

  /// The noise's fields are the variables that have a spread. Throws InputError if their
  /// correlations contradict each other.
  assim::detail::NoiseModel noise_model() const;
};

struct CellSet {
  snow::Parameters parameters;
  snow::Clock clock;
  std::vector<assim::Position> positions;  ///< x and y in km
  std::function<snow::Site(std::int64_t)> site;
  snow::detail::InputShapes inputs;
  int forcing_sets = 1;                                     ///< or one for each member
  std::vector<assim::detail::LocalNoise> local_noise = {};  ///< by cell, or empty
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
  std::vector<double> normals = {};          ///< for the EnKF
  double offset = 0;                         ///< for resampling
  std::vector<assim::Position> places = {};  ///< of the cells, if they are not to be their own
};

/// Snow that stations show and their members lack, to be shared with the cells around them.
struct Insertion {
  struct Source {
    assim::Position position;
    double ground_temperature;  ///< [C], as Snowpacks gives it; infinite if it adds no snow
  };

  std::vector<Source> sources;
  std::vector<double> swe;   ///< [source][member] [mm]
  double length_km;          ///< over which a source's share falls to 1/e
  double temperature_scale;  ///< the same for a cell that is warmer [K]
  assim::Localisation localisation;
};

/// Statistics of one cell's members.
struct Summary {
  float swe_mean, swe_sd;    ///< [mm]
  float increment, outflow;  ///< means, since the summary before [mm]
  float depth_mean;          ///< [m]
};

/// Values that someone else owns, in the memory of their backend or on the host.
struct BorrowedArray {
  const double* data;
  std::int64_t count;
  bool is_on_host;
};

/// What each member carries beside the snow model's own state: its water budget and its depth [m].
enum Budget {
  all_increments,
  recent_increments,
  summarised_outflow,
  taken_outflow,
  settled_swe,  ///< at the end of the last whole day since the run's start, as is the depth
  settled_depth,
  budget_columns
};

inline constexpr std::array<const char*, budget_columns> budget_names = {
    "increments",    "recent_increments", "summarised_outflow",
    "taken_outflow", "settled_swe",       "settled_depth"};

/// The members of some cells.
class Snowpacks {
 public:
  virtual ~Snowpacks() = default;

  virtual void set_steps_done(std::int64_t steps) = 0;

  /// Copies a record for the next advance(). `record` counts from that of its first step.
  virtual void set_input(snow::Input input, int record, int forcing_set, const double* values) = 0;

  /// Starts those records on their way to a GPU. Else advance() does.
  virtual void send_inputs(int steps) = 0;

  /// Works out the noise of the steps that were drawn last, for the next advance(). It replaces any
  /// noise that is held.
  virtual void sample_noise() = 0;

  // That noise, as [cell][step][field][member].
  virtual std::vector<float> noise(int steps) const = 0;
  virtual void set_noise(int steps, const float* values) = 0;

  /// Takes some steps, and returns at once on a GPU. The snow settles after each whole day of the
  /// run, so its depth depends on how a run is cut into calls unless one ends there.
  virtual void advance(int steps) = 0;

  /// Updates SWE by a Kalman filter, and keeps the energy consistent with it.
  virtual void analyse_swe(CellRange cells, const Analysis& analysis) = 0;

  /// The same for equal blocks of the cells, whose analyses differ only in their observations.
  virtual void analyse_blocks(CellRange cells, const std::vector<Analysis>& analyses) = 0;

  /// Raises SWE to a cell's share of the sources' snow, where it has less.
  virtual void insert_snow(CellRange cells, const Insertion& insertion) = 0;

  /// Raises the SWE of all members to `least`, where they have less [mm].
  virtual void raise_swe(const std::vector<double>& least) = 0;

  /// Updates the held noise. Particles take their state along.
  virtual void analyse_noise(CellRange cells, const Analysis& analysis) = 0;

  /// restore_state() returns to the step and the state of save_state(), but leaves the noise.
  virtual void save_state() = 0;
  virtual void restore_state() = 0;

  // These fence.

  virtual snow::detail::Health health() const = 0;
  virtual std::vector<double> swe() const = 0;    ///< [mm]
  virtual std::vector<double> depth() const = 0;  ///< [m]
  virtual std::vector<Summary> summarise() = 0;

  /// By cell, the members' mean of how far the ground is above freezing [K].
  virtual std::vector<double> ground_temperatures() const = 0;

  /// The water that has left the packs since the last call [mm]. Valid until the next.
  virtual BorrowedArray take_outflow(bool on_host) = 0;

  /// The sums, by member, of that water or of SWE over some cells, which must always be the same.
  virtual std::vector<ExactSum> take_outflow_sums(CellRange cells) = 0;
  virtual std::vector<ExactSum> swe_sums(CellRange cells) = 0;

  /// The state, with a row for each cell. The tables of the held noise come last.
  virtual std::vector<Table> state() = 0;
};

/// The noise that sets of cells share. It must outlive them.
class SnowEnsemble {
 public:
  /// For make_for().
  template <class Exec>
  static std::unique_ptr<SnowEnsemble> make_on(const Perturbation& perturbation);
  virtual ~SnowEnsemble() = default;

  /// The members of these cells. Throws InputError for an impossible value.
  virtual std::unique_ptr<Snowpacks> add(const CellSet& cells) = 0;

  /// Draws some steps' noise. The first is independent of the past if it `starts_afresh`.
  virtual void draw(std::int64_t first, int count, bool starts_afresh) = 0;

  /// The coefficients of each field's waves, as they were before the last draw(). Only for reading.
  virtual std::vector<Table> state_before_draw() = 0;

  /// The present ones.
  virtual std::vector<Table> state() = 0;
};

/// About the most that these cells with all their members take of the backend's memory.
double bytes_of(const Perturbation& perturbation, const CellSet& cells);

}  // namespace skerry::ensemble

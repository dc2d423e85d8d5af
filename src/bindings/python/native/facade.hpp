#pragma once

// The modules that take Views, as the Python extension calls them: nvcc never sees nanobind. One
// thread makes all calls, and each returns with its work done. The Python package checks shapes and
// names; values are checked here and in the modules, which throw InputError.

#include <skerry/core/backend.hpp>

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

namespace skerry::python {

/// Stands for a GPU's number where the memory is managed, so that every GPU reaches it.
inline constexpr int any_gpu = std::numeric_limits<int>::max();

/// A caller's array in C order. Missing axes, at the end, have the extent 1.
template <class T>
struct Array {
  T* data = nullptr;
  std::array<std::int64_t, 3> shape = {};
  int gpu = -1;  ///< the one that holds it, any_gpu, or -1 for the host

  std::int64_t size() const { return shape[0] * shape[1] * shape[2]; }
};

using Doubles = Array<const double>;
using Columns = std::map<std::string, std::vector<double>>;  ///< of one value, or one a cell

void start(int threads, int device);
void stop();

/// Throws InputError unless the backend can work on an array of that GPU, or of the host for -1.
/// Waits for the array's own library, whose streams are not Kokkos's.
void require_reachable(Backend backend, int gpu);

/// The least and the greatest value that is not NaN, and the number of NaNs.
template <class Real>
std::tuple<double, double, std::int64_t> extremes(Backend backend, const Array<const Real>& values);

/// a = b + scalar c. Returns the kernel's time [s].
template <class Real>
double triad(Backend backend, const Array<Real>& a, const Array<const Real>& b,
             const Array<const Real>& c, double scalar);

/// UEB's names of the parameters, the site variables, the inputs and the outputs.
std::array<std::vector<std::string>, 4> snow_names();

void check_snow_input(int input, double value);

/// Of one cell's records of Qsi, which are `hours` long from `first` hours after 1970 on their
/// clock.
void check_snow_sunshine(const std::vector<double>& records, double first, double hours,
                         double utc_offset, double latitude, double longitude);

template <class Real>
struct Snow {
  /// Indexed (record, cell), with the steps of a record and those of the first that are done.
  using Series = std::tuple<Array<const Real>, int, int>;

  static std::unique_ptr<Snow> make(Backend backend, const std::map<int, double>& parameters,
                                    bool conserve_mass,
                                    const std::tuple<int, int, int, double>& start,
                                    int steps_per_day, double utc_offset, std::int64_t cells,
                                    const std::map<int, Doubles>& site);
  virtual ~Snow() = default;

  /// Returns the error of the balance so far.
  virtual double advance(int steps, const std::map<int, Series>& forcing,
                         const std::vector<int>& outputs, std::int64_t stride,
                         const Array<Real>& samples) = 0;
  virtual void read_swe(const Array<Real>& swe) = 0;
};

/// A soil, a unit hydrograph or a river network.
struct Runoff {
  virtual ~Runoff() = default;
  virtual void advance(const Doubles& first, const Doubles& second,
                       const std::vector<Array<double>>& outputs) = 0;
  virtual std::int64_t state_rows() = 0;
  virtual void read_state(const Array<double>& state) = 0;
  virtual void write_state(const Doubles& state) = 0;
};

std::unique_ptr<Runoff> make_soil(Backend backend, const Columns& parameters, const Columns& stores,
                                  std::int64_t cells, int members, double step_hours);
std::unique_ptr<Runoff> make_hydrograph(Backend backend, double shape, double scale,
                                        std::int64_t cells, int members, double step_hours);
std::unique_ptr<Runoff> make_routing(Backend backend, const Array<const std::int32_t>& d8,
                                     const std::string& codes, const std::vector<double>& elevation,
                                     const Columns& parameters, double north_per_row,
                                     double east_per_column, int reaches, double substep,
                                     const std::vector<std::int64_t>& gauges, int members,
                                     double step_hours);

/// A row of `observations`, on the host, is x, y, elevation, value and sigma, then the predictions.
void letkf(Backend backend, const Array<double>& state, const Doubles& positions,
           const Doubles& observations, double radius, double vertical, double inflation,
           double relaxation);

/// `columns` are i, j and level, and `neighbours` is indexed (side, cell).
void find_neighbours(Backend backend, std::int64_t nx, std::int64_t ny, int max_level,
                     const std::array<Array<const std::int32_t>, 3>& columns, int hash,
                     const Array<std::int32_t>& neighbours);

}  // namespace skerry::python

#pragma once

// The modules as the Python extension calls them, without Kokkos or Python. One thread makes all
// calls, and each returns with its work done. The Python package checks shapes and names; values
// are checked here and in the modules, which throw InputError.

#include <skerry/core/backend.hpp>

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

namespace skerry::python {

/// A caller's array in C order. Missing axes, at the end, have the extent 1.
template <class T>
struct Array {
  T* data = nullptr;
  std::array<std::int64_t, 3> shape = {};
  int gpu = -1;  ///< the one that holds it, or -1 for the host

  std::int64_t size() const { return shape[0] * shape[1] * shape[2]; }
};

using Doubles = Array<const double>;
using Handle = std::int64_t;  ///< of an object that lasts until release() or stop()
using Numbers = std::map<std::string, double>;
using Columns = std::map<std::string, std::vector<double>>;  ///< of one value, or one a cell

void start(int threads, int device);
void release(Handle handle);
void stop();

/// The least and the greatest value that is not NaN, and the number of NaNs.
template <class Real>
std::tuple<double, double, std::int64_t> extremes(Backend backend, const Array<const Real>& values);

/// a = b + scalar c. Returns the kernel's time [s].
template <class Real>
double triad(Backend backend, const Array<Real>& a, const Array<const Real>& b,
             const Array<const Real>& c, double scalar);

template <class Real>
struct Grid {
  static Handle make(Backend backend, const Doubles& lon, const Doubles& lat,
                     std::int64_t row_length, std::int64_t channels, const std::string& kernel,
                     const std::vector<double>& parameters, double support);
  static void set_kernel(Handle handle, const std::string& kernel,
                         const std::vector<double>& parameters, double support);
  static void add(Handle handle, const Doubles& lon, const Doubles& lat,
                  const Array<const Real>& values, const Array<const Real>& weights);
  static void read(Handle handle, int quantity, const Array<Real>& planes);
  static void clear(Handle handle);
};

void check_kernel(const std::string& kernel, const std::vector<double>& parameters, double support);

/// The arrays of each group are in the order of skerry_wsm5_arrays, as (level, row, column) or, if
/// `rows_first`, as (row, level, column). Outputs that are not wanted are empty.
template <class Real>
void step_wsm5(Backend backend, const std::vector<Array<Real>>& state,
               const std::vector<Array<const Real>>& air, const std::vector<Array<Real>>& outputs,
               bool rows_first, double dt, std::int64_t steps, const Numbers& constants);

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

  static Handle make(Backend backend, const std::map<int, double>& parameters, bool conserve_mass,
                     const std::tuple<int, int, int, double>& start, int steps_per_day,
                     double utc_offset, std::int64_t cells, const std::map<int, Doubles>& site);

  /// Returns the error of the balance so far.
  static double advance(Handle handle, int steps, const std::map<int, Series>& forcing,
                        const std::vector<int>& outputs, std::int64_t stride,
                        const Array<Real>& samples);
  static void read_swe(Handle handle, const Array<Real>& swe);
};

Handle make_soil(Backend backend, const Columns& parameters, const Columns& stores,
                 std::int64_t cells, int members, double step_hours);
Handle make_hydrograph(Backend backend, double shape, double scale, std::int64_t cells, int members,
                       double step_hours);
Handle make_routing(Backend backend, const Array<const std::int32_t>& d8, const std::string& codes,
                    const std::vector<double>& elevation, const Columns& parameters,
                    double north_per_row, double east_per_column, int reaches, double substep,
                    const std::vector<std::int64_t>& gauges, int members, double step_hours);

// These take any of the three.
void advance_runoff(Handle handle, const Doubles& first, const Doubles& second,
                    const std::vector<Array<double>>& outputs);
std::int64_t runoff_state_rows(Handle handle);
void read_runoff_state(Handle handle, const Array<double>& state);
void write_runoff_state(Handle handle, const Doubles& state);

/// A row of `observations`, on the host, is x, y, elevation, value and sigma, then the predictions.
void letkf(Backend backend, const Array<double>& state, const Doubles& positions,
           const Doubles& observations, double radius, double vertical, double inflation,
           double relaxation);

/// `cells` are i, j and level, and `neighbours` is indexed (side, cell).
void find_neighbours(Backend backend, std::int64_t nx, std::int64_t ny, int max_level,
                     const std::array<Array<const std::int32_t>, 3>& cells, int hash,
                     const Array<std::int32_t>& neighbours);

/// All arrays are on the host. skerry/shallow_water.py has the order of each table's rows.
struct Water {
  using Surface = std::tuple<Doubles, double, double, double, double>;  ///< and x, y, dx, dy
  using Shapes = std::vector<std::array<double, 8>>;  ///< each starts with its box
  using Boundary = std::tuple<int, std::vector<double>, std::vector<double>>;

  static Handle make(Backend backend, const Numbers& numbers,
                     const std::array<Surface, 5>& surfaces, const Shapes& patches,
                     const Shapes& regions, const std::array<Boundary, 4>& boundaries,
                     const std::vector<Doubles>& restart);

  /// Takes one step, and more for `patience` seconds of the wall clock. Returns the last's length.
  static double step(Handle handle, double until, double patience);

  /// The members of Totals, then the number of cells, the raster's level and the tolerance.
  static std::array<double, 9> status(Handle handle);
  static double volume(Handle handle);
  static void read(Handle handle, const std::string& what, const Array<double>& table);
  static void gauges(Handle handle, const std::vector<std::array<double, 2>>& points,
                     const Array<double>& table);
};

}  // namespace skerry::python

#pragma once

// What a flood records as it goes: gauges, sections and the balance of volume.

#include "io/plot/canvas.hpp"
#include "workflows/flood/config.hpp"

#include <skerry/shallow_water/model.hpp>
#include <skerry/workflows/result.hpp>

namespace skerry::workflows {

/// The values of a cell in frames and at gauges.
struct CellQuantity {
  const char *name, *long_name, *units;
};

inline constexpr std::array<CellQuantity, 6> cell_quantities = {
    {{"eta", "height of the surface", "m"},
     {"h", "depth", "m"},
     {"bed", "height of the bed", "m"},
     {"u", "velocity along x", "m s-1"},
     {"v", "velocity along y", "m s-1"},
     {"level", "times that the cell was split", "1"}}};

/// In that order. A solid cell has only a level.
template <class Real>
std::array<double, 6> values_of(const shallow_water::Sample<Real>& s) {
  if (std::isnan(s.bed)) return {NAN, NAN, NAN, NAN, NAN, static_cast<double>(s.level)};
  return {s.eta(), s.h, s.bed, s.u(), s.v(), static_cast<double>(s.level)};
}

/// The terms of the balance, none of which is negative.
struct BalanceTerm {
  const char* name;
  double shallow_water::Totals::*volume;
};

inline constexpr std::array<BalanceTerm, 5> balance_terms = {
    {{"boundary_in", &shallow_water::Totals::boundary_in},
     {"boundary_out", &shallow_water::Totals::boundary_out},
     {"inflow", &shallow_water::Totals::inflow},
     {"rain", &shallow_water::Totals::rain},
     {"infiltration", &shallow_water::Totals::infiltration}}};

/// Rows of numbers, each of which starts with its time.
struct TimedRows {
  std::size_t width;
  std::vector<double> values = {};

  std::size_t size() const { return values.size() / width; }
  const double* operator[](std::size_t row) const { return &values[row * width]; }

  /// Of every `stride`-th row from `first` on.
  std::vector<double> column(std::size_t which, std::size_t first = 0,
                             std::size_t stride = 1) const;

  void drop_after(double time);
};

/// A checkpoint passes these on. All but the frames' times are on rank 0 alone.
struct FloodRecords {
  TimedRows frames{1};
  TimedRows gauges{6};    ///< h, qx, qy, bed and level, of one gauge after another
  TimedRows sections{3};  ///< the discharge and the volume so far, likewise
  TimedRows balance{2 + balance_terms.size()};  ///< the volume, and the terms

  shallow_water::Sample<double> reading(std::size_t row) const;
  void add_reading(double time, const shallow_water::Sample<double>& water);

  /// Unless the last row has that time.
  void add_balance(const shallow_water::Totals& totals, double volume);
};

/// The model beside what was measured within the run.
struct Misfit {
  std::int64_t count = 0;
  double rms = NAN;
  double peak = NAN, measured_peak = NAN;
};

/// The records as tables, arrays and a chart. It only reads them, so several threads may call it.
class FloodTables {
 public:
  FloodTables(const FloodConfig& config, const FloodRecords& records)
      : config_(config), records_(records) {}

  /// Of the tables that this case has.
  static std::vector<std::string> names(const FloodConfig& config);
  void write(const std::string& name, const std::string& path) const;

  void add_arrays(Result& result) const;

  /// A panel for each of the first dozen gauges and sections, those with measurements first.
  io::plot::Canvas draw() const;

  /// Lines for the summary, on what was measured.
  std::vector<std::string> comparisons() const;

 private:
  /// A gauge's or a section's record of what it is compared in.
  struct Trace {
    const Site& site;
    const char *kind, *quantity, *unit;
    shallow_water::Series series;

    Misfit misfit() const;
  };

  std::size_t sites() const { return config_.gauges.size() + config_.sections.size(); }
  const Site& site(std::size_t index) const;  ///< the gauges, and then the sections
  Trace trace(std::size_t index) const;

  const FloodConfig& config_;
  const FloodRecords& records_;
};

}  // namespace skerry::workflows

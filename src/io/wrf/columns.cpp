#include "io/wrf/columns.hpp"

#include "core/host_threads.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace skerry::io::wrf {
namespace {

constexpr std::int64_t piece = 4096;  // cells that a thread takes at a time

/// Some rows on their way from the file's variables to the scheme's fields.
template <class Real>
struct Block {
  const Columns& file;
  Rows rows;
  Fields<Real> to;

  std::int64_t cells() const { return rows.count * file.nz() * file.nx(); }

  /// `origin` names the file's own variables.
  void require_range(Field field, const std::string& origin, std::int64_t first, std::int64_t count,
                     const double* values) const {
    const bool is_water = field >= q && field <= qs;
    const std::int64_t k =
        is_water
            ? first_not(values, count, [](double value) { return std::fabs(value) < 1; })
            : first_not(values, count, [](double value) { return value >= 1e-30 && value < 1e30; });
    SKERRY_REQUIRE(k == count, file.path() << ": " << origin << " at "
                                           << file.place(rows, first + k) << " is " << values[k]
                                           << (is_water        ? ", not a mixing ratio in kg/kg"
                                               : values[k] > 1 ? ", which is too large"
                                                               : ", but must be positive"));
  }

  /// Checks the values and rounds them, once.
  template <class ValueAt>
  void derive(Field field, const std::string& origin, const ValueAt& value_at) const {
    for_each_block(cells(), piece, [&](std::int64_t first, std::int64_t last) {
      std::array<double, piece> values{};
      for (std::int64_t at = first; at < last; ++at) values[at - first] = value_at(at);
      require_range(field, origin, first, last - first, values.data());
      std::copy_n(values.data(), last - first, to[field] + first);
    });
  }

  /// A variable's value as the scheme's own quantity. Water needs the density, and condensate the
  /// vapour, to be there already.
  double converted(Field field, Quantity quantity, double value, std::int64_t at) const {
    switch (quantity) {
      case Quantity::specific_volume: return value > 0 ? 1 / value : value;
      case Quantity::water_content: return value / to[den][at];
      case Quantity::mass_fraction:
        return field == q ? value / (1 - value) : value * (1 + to[q][at]);
      default: return value;
    }
  }

  void copy(Field field) const {
    const std::string& name = file.variable_of[field];
    if (name.empty()) {
      std::fill_n(to[field], cells(), Real(0));
    } else if (const Quantity quantity = file.quantity_of.at(name); quantity != Quantity::own) {
      const std::vector<double> stored = file.sum({name}, rows);
      derive(field, name,
             [&](std::int64_t at) { return converted(field, quantity, stored[at], at); });
    } else {
      file.scan(name, rows, [&](std::int64_t first, std::int64_t count, const double* values) {
        require_range(field, name, first, count, values);
        std::copy_n(values, count, to[field] + first);
      });
    }
  }

  /// The scheme takes negative condensate as 0, so none may cancel another class's water.
  void join(const std::string& name, Field field) const {
    const Quantity quantity = file.quantity_of.at(name);
    file.scan(name, rows, [&](std::int64_t first, std::int64_t count, const double* values) {
      require_range(field, name, first, count, values);
      for (std::int64_t at = first; at < first + count; ++at) {
        const double more = converted(field, quantity, values[at - first], at);
        if (more > 0) to[field][at] = static_cast<Real>(std::max<double>(to[field][at], 0) + more);
      }
    });
  }

  /// All but the condensate, from WRF's variables.
  void derive_air() const {
    const std::vector<double> vapour = file.sum({"QVAPOR"}, rows);
    derive(q, "QVAPOR", [&](std::int64_t at) { return vapour[at]; });
    const std::vector<double> warmth = file.sum({"T"}, rows);
    const std::vector<double> pressure = file.sum({"P", "PB"}, rows);
    std::vector<double> exner(cells());
    derive(th, "the potential temperature (T + 300)",
           [&](std::int64_t at) { return warmth[at] + 300; });
    derive(p, "the pressure (P + PB)", [&](std::int64_t at) { return pressure[at]; });
    derive(pii, "the Exner function", [&](std::int64_t at) {
      return exner[at] = std::pow(pressure[at] / reference_pressure, 2.0 / 7);
    });
    derive(den, "the density (from P, PB, T and QVAPOR)", [&](std::int64_t at) {
      return pressure[at] / (dry_gas_constant * (warmth[at] + 300) * exner[at] *
                             (1 + vapour_gas_constant / dry_gas_constant * vapour[at]));
    });
    const std::vector<double> geopotential = file.sum({"PH", "PHB"}, rows);
    derive(delz, "the thickness delz (from PH + PHB)", [&](std::int64_t at) {
      const std::int64_t base = at + at / (file.nz() * file.nx()) * file.nx();
      return (geopotential[base + file.nx()] - geopotential[base]) / gravity;
    });
  }

  /// Moves what a scheme of three classes holds below freezing to ice and snow. They are frozen
  /// already, so no heat is released.
  void separate_ice() const {
    constexpr double trace = 1e-6;  // [kg/kg]
    for_each_block(cells(), piece, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t at = first; at < last; ++at) {
        if (double{to[th][at]} * to[pii][at] >= freezing_point) continue;
        if (file.cold_water == ColdWater::frozen) {
          to[qi][at] += std::exchange(to[qc][at], Real(0));
          to[qs][at] += std::exchange(to[qr][at], Real(0));
        }
        SKERRY_REQUIRE(to[qc][at] + to[qr][at] <= trace,
                       file.path() << ": QCLOUD or QRAIN at " << file.place(rows, at)
                                   << " is below freezing, and without QICE and QSNOW it may be "
                                      "ice or liquid; set the attribute MP_PHYSICS to 3 (WSM3) "
                                      "or 1 (liquid)");
      }
    });
  }
};

}  // namespace

template <class Real>
void Columns::read(std::int64_t first_row, std::int64_t rows, const Fields<Real>& to) const {
  const Block<Real> block{*this, {time, first_row, rows}, to};
  if (is_wrf_file()) {
    block.derive_air();
  } else {
    for (const Field field : {th, pii, den, p, delz, q}) block.copy(field);
  }
  for (const Field field : {qc, qi, qr, qs}) block.copy(field);
  if (as_is) return;
  for (const auto& [name, field] : joined) block.join(name, field);
  require_balance(*this, block.rows, to);
  if (cold_water != ColdWater::liquid) block.separate_ice();
}

template void Columns::read(std::int64_t, std::int64_t, const Fields<float>&) const;
template void Columns::read(std::int64_t, std::int64_t, const Fields<double>&) const;

}  // namespace skerry::io::wrf

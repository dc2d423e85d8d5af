#include "io/wrf/columns.hpp"

#include "core/host_threads.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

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
    const bool is_water = field >= q && field <= qg;
    const auto is_ratio = [values](std::int64_t at) { return std::fabs(values[at]) < 1; };
    const auto is_positive = [values](std::int64_t at) {
      return values[at] >= 1e-30 && values[at] < 1e30;
    };
    const std::int64_t k =
        is_water ? first_invalid(count, is_ratio) : first_invalid(count, is_positive);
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

// The limits admit moist for dry density, another model's constants, the heating of a long run at
// fixed density, and the non-hydrostatic pressure of a storm.
constexpr double exner_limit = 1.02;  // as a factor, like the next three
constexpr double gas_law_limit = 1.1;
constexpr double layer_weight_limit = 2;
constexpr double column_weight_limit = 1.15;
constexpr double pressure_slack = 2e-3;   // of the pressure, for thin layers
constexpr double most_condensate = 0.05;  // [kg/kg]

constexpr double seventh_power(double x) { return x * x * x * x * x * x * x; }

/// Bitwise, so that loops over it vectorise.
bool is_within(double a, double b, double factor) {
  return static_cast<bool>(static_cast<int>(a <= factor * b) & static_cast<int>(b <= factor * a));
}

/// Over water [Pa], by Magnus's formula.
double saturation_pressure(double temperature) {
  const double celsius = std::max(temperature - freezing_point, -100.0);
  return 611.2 * std::exp(17.62 * celsius / (243.12 + celsius));
}

/// One row of columns, with checks of what the fields of any atmosphere obey. A wrong unit,
/// quantity or order of levels breaks them. Cells count within the row.
template <class Real>
struct Row {
  const FieldFile& file;
  Rows row;
  Fields<Real> fields;
  std::int64_t nx = file.nx();
  std::int64_t cells = nx * file.nz();

  void require_exner_function() const {
    const std::int64_t at = first_invalid(cells, [&](std::int64_t cell) {
      const double ratio = value(p, cell) * (1 / reference_pressure);
      return is_within(seventh_power(value(pii, cell)), ratio * ratio, seventh_power(exner_limit));
    });
    if (at == cells) return;
    refuse("p and pii contradict one another", at,
           fmt::format("at {:.6g} Pa the Exner function is {:.4g}, not {:.4g}", value(p, at),
                       std::pow(value(p, at) / reference_pressure, 2.0 / 7), value(pii, at)));
  }

  void require_gas_law() const {
    const auto pressure_per_density = [&](std::int64_t cell) {
      return temperature(cell) * (dry_gas_constant + vapour_gas_constant * value(q, cell));
    };
    const std::int64_t at = first_invalid(cells, [&](std::int64_t cell) {
      return is_within(value(den, cell) * pressure_per_density(cell), value(p, cell),
                       gas_law_limit);
    });
    if (at == cells) return;
    refuse("den, th and q contradict the gas law", at,
           fmt::format("at {:.6g} Pa, {:.4g} K (th times pii) and {:.3g} kg/kg the dry density is "
                       "{:.4g} kg/m3, not {:.4g}",
                       value(p, at), temperature(at), value(q, at),
                       value(p, at) / pressure_per_density(at), value(den, at)));
  }

  /// The logarithm of pressure falls by g rho dz / p, between neighbours and over a whole column.
  void require_hydrostatic_balance() const {
    const std::int64_t pairs = cells - nx;
    std::vector<double> half_drop(cells);
    for (std::int64_t at = 0; at < cells; ++at)
      half_drop[at] =
          gravity / 2 * value(den, at) * (1 + value(q, at)) * value(delz, at) / value(p, at);
    const auto drop_above = [&](std::int64_t at) { return half_drop[at] + half_drop[at + nx]; };
    const auto refuse_drop = [&](std::int64_t low, std::int64_t high, double drop) {
      refuse(file.is_wrf_file() ? "P + PB, PH + PHB and T contradict hydrostatic balance"
                                : "p, delz and den contradict hydrostatic balance",
             low,
             fmt::format("the pressure goes from {:.6g} to {:.6g} Pa in the next {} level(s), but "
                         "the weight of the air gives {:.6g} Pa",
                         value(p, low), value(p, high), (high - low) / nx,
                         value(p, low) * std::exp(-drop)));
    };
    // ln(a / b) lies between (a - b) / a and (a - b) / b, which saves a logarithm in every cell.
    const std::int64_t at = first_invalid(pairs, [&](std::int64_t cell) {
      const double below = value(p, cell);
      const double above = value(p, cell + nx);
      const double least = above * (drop_above(cell) / layer_weight_limit - pressure_slack);
      const double most = below * (drop_above(cell) * layer_weight_limit + pressure_slack);
      return std::max(least - (below - above), (below - above) - most) <= 0;
    });
    if (at < pairs) refuse_drop(at, at + nx, drop_above(at));

    std::vector<double> drop(nx);
    for (std::int64_t level = 0; level < pairs; level += nx) {
      for (std::int64_t i = 0; i < nx; ++i) drop[i] += drop_above(level + i);
    }
    for (std::int64_t i = 0; i < nx; ++i) {
      const double found = std::log(value(p, i) / value(p, pairs + i));
      if (std::fabs(found - drop[i]) > (column_weight_limit - 1) * drop[i] + pressure_slack)
        refuse_drop(i, pairs + i, drop[i]);
    }
  }

  /// Finds grams a kilogram, or a relative humidity, that no unit gives away.
  void require_possible_water() const {
    constexpr std::array<const char*, 5> wrf_names = {"QCLOUD", "QICE", "QRAIN", "QSNOW", "QGRAUP"};
    for (const Field field : {qc, qi, qr, qs, qg}) {
      if (!fields[field]) continue;
      const std::int64_t at = first_invalid(cells, [&](std::int64_t cell) {
        return std::fabs(value(field, cell)) <= most_condensate;
      });
      if (at == cells) continue;
      refuse(fmt::format("{} is beyond any storm's",
                         file.is_wrf_file() ? wrf_names[field - qc] : field_names[field]),
             at, fmt::format("{:.4g} kg/kg; is it in g/kg?", value(field, at)));
    }
    constexpr double always_possible = 5e-3;  // [kg/kg]; spares most cells the exponential
    for (std::int64_t at = 0; at < cells; ++at) {
      const double vapour = value(q, at);
      if (vapour <= always_possible) continue;
      const double humidity = value(p, at) * vapour /
                              (dry_gas_constant / vapour_gas_constant + vapour) /
                              saturation_pressure(temperature(at));
      if (humidity <= 2) continue;
      refuse(file.is_wrf_file() ? "QVAPOR and T contradict one another"
                                : "q and th contradict one another",
             at,
             fmt::format("{:.3g} kg/kg at {:.4g} K is a relative humidity of {:.0f}%", vapour,
                         temperature(at), 100 * humidity));
    }
  }

  double value(Field field, std::int64_t cell) const { return fields[field][cell]; }
  double temperature(std::int64_t cell) const { return value(th, cell) * value(pii, cell); }

  [[noreturn]] void refuse(const std::string& fault, std::int64_t cell,
                           const std::string& evidence) const {
    throw InputError(
        fmt::format("{}: {} at {}: {}", file.path(), fault, file.place(row, cell), evidence));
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
  if (has_graupel) block.copy(qg);
  if (as_is) return;
  for (const auto& [name, field] : joined) block.join(name, field);
  for_each_block(rows, 1, [&](std::int64_t j, std::int64_t /*last*/) {
    Row<Real> row{*this, {time, first_row + j, 1}, to};
    for (Real*& field : row.fields) field = field ? field + j * row.cells : nullptr;
    if (!is_wrf_file()) {  // whose pii and den come from these two laws
      row.require_exner_function();
      row.require_gas_law();
    }
    row.require_hydrostatic_balance();
    row.require_possible_water();
  });
  if (cold_water != ColdWater::liquid) block.separate_ice();
}

template void Columns::read(std::int64_t, std::int64_t, const Fields<float>&) const;
template void Columns::read(std::int64_t, std::int64_t, const Fields<double>&) const;

}  // namespace skerry::io::wrf

// What the fields of any atmosphere obey. A wrong unit, quantity or order of levels breaks it.

#include "core/host_threads.hpp"
#include "io/wrf/columns.hpp"

#include <skerry/core/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace skerry::io::wrf {
namespace {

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

/// One row of columns. Cells count within it.
template <class Real>
class Row {
 public:
  Row(const FieldFile& file, const Rows& rows, const Fields<Real>& fields, std::int64_t j)
      : file_(file), row_{rows.time, rows.first + j, 1}, nx_(file.nx()), cells_(nx_ * file.nz()) {
    for (int field = 0; field < field_count; ++field) fields_[field] = fields[field] + j * cells_;
  }

  void require_exner_function() const {
    const std::int64_t at = first_invalid(cells_, [&](std::int64_t cell) {
      const double ratio = value(p, cell) * (1 / reference_pressure);
      return is_within(seventh_power(value(pii, cell)), ratio * ratio, seventh_power(exner_limit));
    });
    if (at == cells_) return;
    refuse("p and pii contradict one another", at,
           fmt::format("at {:.6g} Pa the Exner function is {:.4g}, not {:.4g}", value(p, at),
                       std::pow(value(p, at) / reference_pressure, 2.0 / 7), value(pii, at)));
  }

  void require_gas_law() const {
    const auto pressure_per_density = [&](std::int64_t cell) {
      return temperature(cell) * (dry_gas_constant + vapour_gas_constant * value(q, cell));
    };
    const std::int64_t at = first_invalid(cells_, [&](std::int64_t cell) {
      return is_within(value(den, cell) * pressure_per_density(cell), value(p, cell),
                       gas_law_limit);
    });
    if (at == cells_) return;
    refuse("den, th and q contradict the gas law", at,
           fmt::format("at {:.6g} Pa, {:.4g} K (th times pii) and {:.3g} kg/kg the dry density is "
                       "{:.4g} kg/m3, not {:.4g}",
                       value(p, at), temperature(at), value(q, at),
                       value(p, at) / pressure_per_density(at), value(den, at)));
  }

  /// The logarithm of pressure falls by g rho dz / p, between neighbours and over a whole column.
  void require_hydrostatic_balance() const {
    const std::int64_t pairs = cells_ - nx_;
    std::vector<double> half_drop(cells_);
    for (std::int64_t at = 0; at < cells_; ++at)
      half_drop[at] =
          gravity / 2 * value(den, at) * (1 + value(q, at)) * value(delz, at) / value(p, at);
    const auto drop_above = [&](std::int64_t at) { return half_drop[at] + half_drop[at + nx_]; };
    const auto refuse_drop = [&](std::int64_t low, std::int64_t high, double drop) {
      refuse(file_.is_wrf_file() ? "P + PB, PH + PHB and T contradict hydrostatic balance"
                                 : "p, delz and den contradict hydrostatic balance",
             low,
             fmt::format("the pressure goes from {:.6g} to {:.6g} Pa in the next {} level(s), but "
                         "the weight of the air gives {:.6g} Pa",
                         value(p, low), value(p, high), (high - low) / nx_,
                         value(p, low) * std::exp(-drop)));
    };
    // ln(a / b) lies between (a - b) / a and (a - b) / b, which saves a logarithm in every cell.
    const std::int64_t at = first_invalid(pairs, [&](std::int64_t cell) {
      const double below = value(p, cell);
      const double above = value(p, cell + nx_);
      const double least = above * (drop_above(cell) / layer_weight_limit - pressure_slack);
      const double most = below * (drop_above(cell) * layer_weight_limit + pressure_slack);
      return std::max(least - (below - above), (below - above) - most) <= 0;
    });
    if (at < pairs) refuse_drop(at, at + nx_, drop_above(at));

    std::vector<double> drop(nx_);
    for (std::int64_t level = 0; level < pairs; level += nx_) {
      for (std::int64_t i = 0; i < nx_; ++i) drop[i] += drop_above(level + i);
    }
    for (std::int64_t i = 0; i < nx_; ++i) {
      const double found = std::log(value(p, i) / value(p, pairs + i));
      if (std::fabs(found - drop[i]) > (column_weight_limit - 1) * drop[i] + pressure_slack)
        refuse_drop(i, pairs + i, drop[i]);
    }
  }

  /// Finds grams a kilogram, or a relative humidity, that no unit gives away.
  void require_possible_water() const {
    constexpr std::array<const char*, 4> wrf_names = {"QCLOUD", "QICE", "QRAIN", "QSNOW"};
    for (const Field field : {qc, qi, qr, qs}) {
      const std::int64_t at = first_invalid(cells_, [&](std::int64_t cell) {
        return std::fabs(value(field, cell)) <= most_condensate;
      });
      if (at == cells_) continue;
      refuse(fmt::format("{} is beyond any storm's",
                         file_.is_wrf_file() ? wrf_names[field - qc] : field_names[field]),
             at, fmt::format("{:.4g} kg/kg; is it in g/kg?", value(field, at)));
    }
    constexpr double always_possible = 5e-3;  // [kg/kg]; spares most cells the exponential
    for (std::int64_t at = 0; at < cells_; ++at) {
      const double vapour = value(q, at);
      if (vapour <= always_possible) continue;
      const double humidity = value(p, at) * vapour /
                              (dry_gas_constant / vapour_gas_constant + vapour) /
                              saturation_pressure(temperature(at));
      if (humidity <= 2) continue;
      refuse(file_.is_wrf_file() ? "QVAPOR and T contradict one another"
                                 : "q and th contradict one another",
             at,
             fmt::format("{:.3g} kg/kg at {:.4g} K is a relative humidity of {:.0f}%", vapour,
                         temperature(at), 100 * humidity));
    }
  }

 private:
  double value(Field field, std::int64_t cell) const { return fields_[field][cell]; }
  double temperature(std::int64_t cell) const { return value(th, cell) * value(pii, cell); }

  /// It counts before it searches, because a loop that may stop early does not vectorise.
  template <class IsValid>
  static std::int64_t first_invalid(std::int64_t count, const IsValid& is_valid) {
    std::int64_t valid = 0;
    for (std::int64_t cell = 0; cell < count; ++cell) valid += is_valid(cell) ? 1 : 0;
    std::int64_t first = valid == count ? count : 0;
    while (first < count && is_valid(first)) ++first;
    return first;
  }

  [[noreturn]] void refuse(const std::string& fault, std::int64_t cell,
                           const std::string& evidence) const {
    throw InputError(
        fmt::format("{}: {} at {}: {}", file_.path(), fault, file_.place(row_, cell), evidence));
  }

  const FieldFile& file_;
  Rows row_;
  std::int64_t nx_;
  std::int64_t cells_;
  Fields<Real> fields_{};
};

}  // namespace

template <class Real>
void require_balance(const FieldFile& file, const Rows& rows, const Fields<Real>& fields) {
  for_each_block(rows.count, 1, [&](std::int64_t j, std::int64_t /*last*/) {
    const Row<Real> row(file, rows, fields, j);
    if (!file.is_wrf_file()) {  // whose pii and den come from these two laws
      row.require_exner_function();
      row.require_gas_law();
    }
    row.require_hydrostatic_balance();
    row.require_possible_water();
  });
}

template void require_balance(const FieldFile&, const Rows&, const Fields<float>&);
template void require_balance(const FieldFile&, const Rows&, const Fields<double>&);

}  // namespace skerry::io::wrf

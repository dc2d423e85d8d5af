#pragma once

// What the fields of any atmosphere obey. A wrong unit, quantity or order of levels breaks it.

#include "io/wrf/field_file.hpp"

namespace skerry::io::wrf {

// WRF's values, in SI units.
inline constexpr double dry_gas_constant = 287;
inline constexpr double vapour_gas_constant = 461.6;
inline constexpr double dry_heat_capacity = 3.5 * dry_gas_constant;
inline constexpr double gravity = 9.81;
inline constexpr double reference_pressure = 1e5;
inline constexpr double freezing_point = 273.15;

/// The fields that the microphysics reads.
enum Field { th, q, qc, qi, qr, qs, pii, den, p, delz, field_count };
inline constexpr std::array<const char*, field_count> field_names = {
    "th", "q", "qc", "qi", "qr", "qs", "pii", "den", "p", "delz"};

/// Each as [j][k][i].
template <class Real>
using Fields = std::array<Real*, field_count>;

/// Throws InputError, naming the first place and the file's variables, where `fields` break
/// Exner's function, the gas law or hydrostatic balance, or hold far more water than air can.
template <class Real>
void require_balance(const FieldFile& file, const Rows& rows, const Fields<Real>& fields);

}  // namespace skerry::io::wrf

#include "io/netcdf/packing.hpp"

#include "io/byte_order.hpp"

#include <netcdf.h>

#include <cmath>
#include <utility>

namespace skerry::io::netcdf {
namespace {

/// Calls `visit` with what a variable of the type holds if it was never written.
template <class Visit>
void with_default_fill(nc_type type, const Visit& visit) {
  switch (type) {
    case NC_BYTE: return visit(std::int8_t{NC_FILL_BYTE});
    case NC_UBYTE: return visit(std::uint8_t{NC_FILL_UBYTE});
    case NC_SHORT: return visit(std::int16_t{NC_FILL_SHORT});
    case NC_USHORT: return visit(std::uint16_t{NC_FILL_USHORT});
    case NC_INT: return visit(std::int32_t{NC_FILL_INT});
    case NC_UINT: return visit(std::uint32_t{NC_FILL_UINT});
    case NC_INT64: return visit(std::int64_t{NC_FILL_INT64});
    case NC_UINT64: return visit(std::uint64_t{NC_FILL_UINT64});
    case NC_FLOAT: return visit(NC_FILL_FLOAT);
    default: return visit(NC_FILL_DOUBLE);
  }
}

template <class T, bool is_big_endian>
void widen(const char* stored, std::int64_t count, double* to) {
  for (std::int64_t k = 0; k < count; ++k) {
    T value;
    if constexpr (is_big_endian) {
      copy_big_endian<sizeof(T)>(&value, stored + k * sizeof(T));
    } else {
      std::memcpy(&value, stored + k * sizeof(T), sizeof(T));
    }
    to[k] = static_cast<double>(value);
  }
}

}  // namespace

Packing::Packing(Description description) : description_(std::move(description)) {
  Description& own = description_;
  with_default_fill(own.type, [&](auto fill) {
    value_bytes_ = sizeof fill;
    if (!own.fill && sizeof fill > 1) own.fill = static_cast<double>(fill);  // bytes have none
    own.is_unsigned = own.is_unsigned && fill < 0;
  });
  if (own.fill) own.missing.push_back(*own.fill);
  for (double& value : own.missing) {
    if (own.type == NC_FLOAT) value = static_cast<float>(value);  // the attribute may be a double
  }
}

void Packing::unpack(const char* stored, std::int64_t count, double* to) const {
  const Description& own = description_;
  with_default_fill(own.type, [&](auto fill) {
    own.is_big_endian ? widen<decltype(fill), true>(stored, count, to)
                      : widen<decltype(fill), false>(stored, count, to);
  });
  const auto change_all = [&](auto change) {
    for (std::int64_t k = 0; k < count; ++k) to[k] = change(to[k]);
  };
  const double wrap = own.is_unsigned ? std::ldexp(1, 8 * static_cast<int>(value_bytes_)) : 0;
  const auto wrapped = [wrap](double value) { return value < 0 ? value + wrap : value; };
  if (own.is_unsigned) change_all(wrapped);
  for (const double missing : own.missing)
    change_all([gap = wrapped(missing)](double value) { return value == gap ? NAN : value; });
  if (own.scale != 1 || own.offset != 0)
    change_all(
        [scale = own.scale, offset = own.offset](double value) { return value * scale + offset; });
  if (own.conversion.changes_values()) change_all(own.conversion);
}

}  // namespace skerry::io::netcdf

#include "io/fits/rows.hpp"

#include "core/text.hpp"
#include "io/byte_order.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace skerry::io::fits {
namespace {

// Copying this much that is not wanted costs about as much as the system calls that would skip it.
constexpr std::int64_t bytes_worth_skipping = 16384;

// Short columns lie side by side, so this much is read on each side of one.
constexpr std::int64_t window_margin = 768;

/// Returns the index of a value that is finite but too large for Real, or -1.
template <class Stored, class Real>
std::int64_t decode(const Field& field, const char* from, std::int64_t from_stride,
                    std::int64_t count, Real* to, std::int64_t to_stride) {
  if constexpr (std::is_floating_point_v<Stored> && sizeof(Stored) <= sizeof(Real)) {
    if (field.scale == 1 && field.zero == 0) {
      const auto copy = [&](std::int64_t in_step, std::int64_t out_step) {
        for (std::int64_t i = 0; i < count; ++i) {
          Stored value{};
          copy_big_endian<sizeof value>(&value, from + i * in_step);
          to[i * out_step] = value;
        }
      };
      // With constant steps the loop becomes vector shuffles.
      from_stride == sizeof(Stored) && to_stride == 1 ? copy(sizeof(Stored), 1)
                                                      : copy(from_stride, to_stride);
      return -1;
    }
  }
  for (std::int64_t i = 0; i < count; ++i) {
    Stored stored{};
    copy_big_endian<sizeof stored>(&stored, from + i * from_stride);
    double value = field.zero + field.scale * static_cast<double>(stored);
    if constexpr (std::is_same_v<Stored, std::int64_t>) {
      // An unsigned column: adding 2^63 in double would lose the small values.
      if (field.zero == 0x1p63 && field.scale == 1) {
        value = static_cast<double>(static_cast<std::uint64_t>(stored) ^ (std::uint64_t{1} << 63));
      }
    }
    if constexpr (std::is_integral_v<Stored>) {
      if (field.null == stored) value = NAN;
    }
    if (std::isfinite(value) && std::fabs(value) > std::numeric_limits<Real>::max()) return i;
    to[i * to_stride] = static_cast<Real>(value);
  }
  return -1;
}

template <class Real>
auto decoder(char type) {
  switch (type) {
    case 'B': return decode<std::uint8_t, Real>;
    case 'I': return decode<std::int16_t, Real>;
    case 'J': return decode<std::int32_t, Real>;
    case 'K': return decode<std::int64_t, Real>;
    case 'E': return decode<float, Real>;
    default: return decode<double, Real>;
  }
}

}  // namespace

Rows::Rows(const InputFile& file, std::int64_t first, std::int64_t count)
    : file_(file), first_(first), count_(count) {}

std::int64_t Rows::run_length(std::int64_t row_bytes) {
  return std::clamp<std::int64_t>((1 << 18) / std::max<std::int64_t>(row_bytes, 1), 1, 8192);
}

const Rows::Window& Rows::window_around(std::int64_t table_offset, std::int64_t row_bytes,
                                        std::int64_t offset_in_row, std::int64_t length) {
  for (const Window& window : windows_) {
    if (window.table_offset == table_offset && window.offset_in_row <= offset_in_row &&
        offset_in_row + length <= window.offset_in_row + window.length) {
      return window;
    }
  }
  const std::int64_t begin = std::max<std::int64_t>(offset_in_row - window_margin, 0);
  const std::int64_t size = std::min(offset_in_row + length + window_margin, row_bytes) - begin;
  std::unique_ptr<char[]> bytes(new char[count_ * size]);
  for (std::int64_t row = 0; row < count_; ++row) {
    file_.read(table_offset + (first_ + row) * row_bytes + begin, size, bytes.get() + row * size);
  }
  return windows_.emplace_back(Window{table_offset, begin, size, std::move(bytes)});
}

Rows::Bytes Rows::fetch(std::int64_t table_offset, std::int64_t row_bytes,
                        std::int64_t offset_in_row, std::int64_t length) {
  if (held_table_ == table_offset) return {buffer_.get() + offset_in_row, row_bytes};
  const bool whole = row_bytes - length < bytes_worth_skipping;
  if (!whole && length < window_margin) {
    const Window& window = window_around(table_offset, row_bytes, offset_in_row, length);
    return {window.bytes.get() + (offset_in_row - window.offset_in_row), window.length};
  }
  if (const std::int64_t needed = count_ * (whole ? row_bytes : length); needed > capacity_) {
    buffer_.reset(new char[needed]);  // make_unique would clear it first
    capacity_ = needed;
  }
  const std::int64_t start = table_offset + first_ * row_bytes;
  held_table_ = whole ? table_offset : -1;
  if (whole) {
    file_.read(start, count_ * row_bytes, buffer_.get());
    return {buffer_.get() + offset_in_row, row_bytes};
  }
  for (std::int64_t row = 0; row < count_; ++row) {
    file_.read(start + row * row_bytes + offset_in_row, length, buffer_.get() + row * length);
  }
  return {buffer_.get(), length};
}

template <class Real>
void Rows::read(const Field& field, std::int64_t first_element, std::int64_t elements, Real* to) {
  const auto convert = decoder<Real>(field.type);
  const auto require_fit = [&](bool fits, std::int64_t row) {
    SKERRY_REQUIRE(fits, file_.path() << ", row " << first_ + row + 1 << ": a value of "
                                      << field.name << " is too large for single precision");
  };
  const std::int64_t size = field.element_bytes;
  if (field.plane_bytes != 0) {
    for (std::int64_t i = 0; i < elements; ++i) {
      const Bytes bytes = fetch(field.table_offset + (first_element + i) * field.plane_bytes,
                                field.row_bytes, field.offset_in_row, size);
      const std::int64_t bad = convert(field, bytes.start, bytes.stride, count_, to + i, elements);
      require_fit(bad < 0, bad);
    }
    return;
  }
  const Bytes bytes = fetch(field.table_offset, field.row_bytes,
                            field.offset_in_row + first_element * size, elements * size);
  if (elements == 1) {
    const std::int64_t bad = convert(field, bytes.start, bytes.stride, count_, to, 1);
    return require_fit(bad < 0, bad);
  }
  for (std::int64_t row = 0; row < count_; ++row) {
    require_fit(convert(field, bytes.start + row * bytes.stride, size, elements,
                        to + row * elements, 1) < 0,
                row);
  }
}

template void Rows::read(const Field&, std::int64_t, std::int64_t, float*);
template void Rows::read(const Field&, std::int64_t, std::int64_t, double*);

void Rows::read_flags(const Field& field, std::int64_t first_element, std::int64_t elements,
                      std::uint8_t* to) {
  const bool is_bits = field.type == 'X';
  if (!is_bits && field.type != 'L' && (field.type != 'B' || field.zero != 0)) {
    std::vector<double> numbers(count_ * elements);
    read(field, first_element, elements, numbers.data());
    std::transform(numbers.begin(), numbers.end(), to, [](double number) { return number != 0; });
    return;
  }
  const std::int64_t first_byte = is_bits ? first_element / 8 : first_element;
  const std::int64_t length = is_bits ? (first_element + elements + 7) / 8 - first_byte : elements;
  const Bytes bytes =
      fetch(field.table_offset, field.row_bytes, field.offset_in_row + first_byte, length);
  for (std::int64_t row = 0; row < count_; ++row, to += elements) {
    const char* from = bytes.start + row * bytes.stride;
    if (is_bits) {
      for (std::int64_t i = 0, bit = first_element % 8; i < elements; ++i, ++bit) {
        to[i] = static_cast<unsigned char>(from[bit / 8]) >> (7 - bit % 8) & 1;
      }
    } else if (field.type == 'L') {
      std::transform(from, from + elements, to, [](char byte) { return byte == 'T'; });
    } else {
      std::transform(from, from + elements, to, [](char byte) { return byte != 0; });
    }
  }
}

std::vector<std::string> Rows::read_text(const Field& field) {
  const Bytes bytes =
      fetch(field.table_offset, field.row_bytes, field.offset_in_row, field.elements);
  std::vector<std::string> texts(count_);
  for (std::int64_t row = 0; row < count_; ++row) {
    const std::string_view raw(bytes.start + row * bytes.stride, field.elements);
    texts[row] = trimmed(raw.substr(0, raw.find('\0')));
  }
  return texts;
}

}  // namespace skerry::io::fits

#include "io/fits/reader.hpp"

#include "core/text.hpp"
#include "io/byte_order.hpp"
#include "io/fits/memory_file.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

namespace skerry::io::fits {
namespace {

/// A keyword that says how many there are of something.
std::int64_t count_of(const Header& header, const std::string& key,
                      std::int64_t most = std::int64_t{1} << 53,
                      std::optional<std::int64_t> usual = {}) {
  const auto count = header.has(key) ? header.integer(key) : usual;
  SKERRY_REQUIRE(count, header.place() << ": the header is not valid FITS: it lacks " << key);
  SKERRY_REQUIRE(*count >= 0 && *count <= most, header.place()
                                                    << ": " << key << " is " << *count
                                                    << ", but must be from 0 to " << most);
  return *count;
}

/// CFITSIO passes over a scale that is no number, so the header tells those.
void read_scaling(const Header& header, const std::string& scale, const std::string& zero,
                  const std::string& null, Field& field) {
  if (!field.is_numeric()) return;
  field.scale = header.number(scale).value_or(1);
  field.zero = header.number(zero).value_or(0);
  if (field.type != 'E' && field.type != 'D') field.null = header.integer(null);
}

/// CFITSIO lays out an empty table of the same columns. It does not get the file itself, since
/// 4.2 allocates, indexes and divides by the keywords of every HDU on its way before it checks
/// them.
void describe_table(Hdu& hdu) {
  const Header& header = hdu.header;
  hdu.kind = Hdu::Kind::binary_table;
  const auto count = static_cast<int>(count_of(header, "TFIELDS", 999));
  std::vector<std::string> forms(count);
  std::vector<char*> texts(count);
  for (int k = 0; k < count; ++k) {
    forms[k] = upper_case(header.text("TFORM" + std::to_string(k + 1)));
    texts[k] = forms[k].data();
  }
  MemoryFile model;
  fits_create_tbl(model.handle, BINARY_TBL, 0, count, texts.data(), texts.data(), nullptr, nullptr,
                  &model.status);
  if (model.status == 0) fits_set_hdustruc(model.handle, &model.status);
  SKERRY_REQUIRE(model.status == 0,
                 header.place() << ": a TFORMn is not a column's format: " << model.cause());
  const FITSfile& layout = *model.handle->Fptr;
  SKERRY_REQUIRE(layout.rowlength == hdu.axes[0],
                 fmt::format("{}: the columns take {} bytes, but NAXIS1 is {}", header.place(),
                             layout.rowlength, hdu.axes[0]));
  for (int k = 0; k < count; ++k) {
    const tcolumn& column = layout.tableptr[k];
    const std::string number = std::to_string(k + 1);
    Field& field = hdu.columns.emplace_back(
        Field{upper_case(header.text("TTYPE" + number)), header.text("TUNIT" + number), k + 1,
              forms[k].at(forms[k].find_first_not_of("0123456789 ")), column.trepeat});
    if (field.type == 'X') field.bits = std::exchange(field.elements, (column.trepeat + 7) / 8);
    field.element_bytes = field.is_numeric() ? column.twidth : 1;
    field.table_offset = hdu.data_offset;
    field.row_bytes = layout.rowlength;
    field.offset_in_row = column.tbcol;
    SKERRY_REQUIRE(field.elements >= 0 && field.elements <= field.row_bytes,
                   header.place() << ": column " << number << " does not fit in a row");
    read_scaling(header, "TSCAL" + number, "TZERO" + number, "TNULL" + number, field);
  }
}

/// Fills in an HDU from its header. Returns where its data end.
std::int64_t describe(Hdu& hdu, std::int64_t file_bytes) {
  const Header& header = hdu.header;
  const std::map<std::int64_t, char> pixel_types = {{8, 'B'},  {16, 'I'},  {32, 'J'},
                                                    {64, 'K'}, {-32, 'E'}, {-64, 'D'}};
  const std::int64_t bitpix = header.integer("BITPIX").value_or(0);
  SKERRY_REQUIRE(pixel_types.count(bitpix) != 0,
                 header.place() << ": BITPIX is " << excerpt(header.text("BITPIX"))
                                << ", but must be 8, 16, 32, 64, -32 or -64");
  const std::int64_t element_bytes = std::abs(bitpix) / 8;

  // The data have GCOUNT x (PCOUNT + NAXIS1 x NAXIS2 ...) elements; capped, so as not to overflow.
  hdu.axes.resize(count_of(header, "NAXIS", 999));
  double elements = hdu.axes.empty() ? 0 : 1;
  for (std::size_t k = 0; k < hdu.axes.size(); ++k) {
    hdu.axes[k] = count_of(header, "NAXIS" + std::to_string(k + 1));
    const bool marks_groups = k == 0 && hdu.axes[k] == 0 && header.text("GROUPS") == "T";
    if (!marks_groups) elements = std::min(elements * static_cast<double>(hdu.axes[k]), 1e30);
  }
  elements += static_cast<double>(count_of(header, "PCOUNT", INT64_MAX, 0));
  elements *= std::max(static_cast<double>(count_of(header, "GCOUNT", INT64_MAX, 1)), 1.0);
  const double end =
      static_cast<double>(hdu.data_offset) + elements * static_cast<double>(element_bytes);
  SKERRY_REQUIRE(
      end <= static_cast<double>(file_bytes),
      fmt::format("{}: the file is truncated: its data should end at byte {:.0f}, but it has {}",
                  header.place(), end, file_bytes));

  const std::string extension = header.text("XTENSION");
  if (extension.empty() || extension == "IMAGE") {
    hdu.kind = Hdu::Kind::image;
    hdu.pixels = {"the image", header.text("BUNIT"), 0, pixel_types.at(bitpix), 1};
    hdu.pixels.element_bytes = hdu.pixels.row_bytes = element_bytes;
    hdu.pixels.table_offset = hdu.data_offset;
    read_scaling(header, "BSCALE", "BZERO", "BLANK", hdu.pixels);
  } else if (extension == "BINTABLE") {
    SKERRY_REQUIRE(hdu.axes.size() == 2 && bitpix == 8,
                   header.place() << ": a table must have NAXIS = 2 and BITPIX = 8");
    describe_table(hdu);
  }
  return static_cast<std::int64_t>(end);
}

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

const Field* Hdu::column(const std::string& name) const {
  for (const Field& field : columns) {
    if (field.name == name) return &field;
  }
  return nullptr;
}

std::int64_t Hdu::pixel_count() const {
  if (kind != Kind::image || axes.empty() || std::count(axes.begin(), axes.end(), 0) > 0) return 0;
  std::int64_t count = 1;
  for (const std::int64_t length : axes) count *= length;
  return count;
}

File::File(const std::string& path) : bytes(path) {
  SKERRY_REQUIRE(bytes.read_text(0, 9) == "SIMPLE  =",
                 path << ": not a FITS file: it starts " << excerpt(bytes.read_text(0, 20)));
  for (std::int64_t next = 0; next < bytes.size();) {
    const std::string place = path + ", HDU " + std::to_string(hdus.size() + 1);
    const std::string start = bytes.read_text(next, 8);
    if (start.find_first_not_of(std::string(" \n\0", 3)) == std::string::npos) break;  // padding
    SKERRY_REQUIRE(next == 0 || std::string("XTENSION").rfind(start, 0) == 0,
                   place << ": the header is not valid FITS: it starts " << excerpt(start));
    Hdu& hdu = hdus.emplace_back();
    hdu.header = read_cards(bytes, next, place);
    hdu.data_offset = padded_to_blocks(next);
    next = padded_to_blocks(describe(hdu, bytes.size()));
  }
}

std::int64_t Rows::run_length(std::int64_t row_bytes) {
  return std::clamp<std::int64_t>((1 << 18) / std::max<std::int64_t>(row_bytes, 1), 1, 8192);
}

Rows::Bytes Rows::fetch(const Field& field, std::int64_t first_byte, std::int64_t length,
                        std::int64_t plane) {
  const std::int64_t table = field.table_offset + plane * field.plane_bytes;
  const std::int64_t row_bytes = field.row_bytes;
  const std::int64_t offset = field.offset_in_row + first_byte;
  if (held_table_ == table) return {buffer_.get() + offset, row_bytes};
  const auto read_from_each_row = [&](std::int64_t begin, std::int64_t size, char* to) {
    for (std::int64_t row = 0; row < count_; ++row)
      file_.read(table + (first_ + row) * row_bytes + begin, size, to + row * size);
  };
  const bool whole = row_bytes - length < bytes_worth_skipping;
  if (!whole && length < window_margin) {
    for (const auto& [its_table, begin, size, bytes] : windows_) {
      if (its_table == table && begin <= offset && offset + length <= begin + size)
        return {bytes.get() + (offset - begin), size};
    }
    const std::int64_t begin = std::max<std::int64_t>(offset - window_margin, 0);
    const std::int64_t size = std::min(offset + length + window_margin, row_bytes) - begin;
    std::unique_ptr<char[]> bytes(new char[count_ * size]);
    read_from_each_row(begin, size, bytes.get());
    windows_.push_back({table, begin, size, std::move(bytes)});
    return {windows_.back().bytes.get() + (offset - begin), size};
  }
  if (const std::int64_t needed = count_ * (whole ? row_bytes : length); needed > capacity_) {
    buffer_.reset(new char[needed]);  // make_unique would clear it first
    capacity_ = needed;
  }
  held_table_ = whole ? table : -1;
  if (whole) {
    file_.read(table + first_ * row_bytes, count_ * row_bytes, buffer_.get());
    return {buffer_.get() + offset, row_bytes};
  }
  read_from_each_row(offset, length, buffer_.get());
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
      const Bytes bytes = fetch(field, 0, size, first_element + i);
      const std::int64_t bad = convert(field, bytes.start, bytes.stride, count_, to + i, elements);
      require_fit(bad < 0, bad);
    }
    return;
  }
  const Bytes bytes = fetch(field, first_element * size, elements * size);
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

void Rows::read(const Field& field, std::int64_t first_element, std::int64_t elements,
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
  const Bytes bytes = fetch(field, first_byte, length);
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

std::vector<double> Rows::numbers(const Field& field) {
  std::vector<double> values(count_ * field.elements);
  read(field, 0, field.elements, values.data());
  return values;
}

std::vector<std::string> Rows::read_text(const Field& field) {
  const Bytes bytes = fetch(field, 0, field.elements);
  const auto stored = [&](std::int64_t row) {
    return std::string_view(bytes.start + row * bytes.stride, field.elements);
  };
  std::int64_t alike = 1;
  while (alike < count_ && stored(alike) == stored(0)) ++alike;
  std::vector<std::string> texts(alike == count_ ? 1 : count_);
  for (std::int64_t row = 0; row < static_cast<std::int64_t>(texts.size()); ++row) {
    const std::string_view raw = stored(row);
    texts[row] = trimmed(raw.substr(0, raw.find('\0')));
  }
  return texts;
}

}  // namespace skerry::io::fits

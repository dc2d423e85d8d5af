#include "io/fits/file.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <fitsio.h>

#include <algorithm>
#include <iomanip>
#include <map>

namespace skerry::io::fits {
namespace {

constexpr std::int64_t most_numbered = 999;  // a keyword has room for three digits
constexpr std::int64_t longest = std::int64_t{1} << 53;

/// From `offset` on, which it moves to the start of the data.
Header read_cards(const InputFile& bytes, std::int64_t& offset, const std::string& place) {
  Header header(place);
  int blanks = 0;  // those before END are only room for more cards
  while (true) {
    const std::string block = bytes.read_text(offset, block_bytes);
    SKERRY_REQUIRE(block.size() == block_bytes,
                   place << ": the file is truncated within the header");
    for (std::int64_t at = 0; at < block_bytes; at += card_bytes) {
      const std::string card = block.substr(at, card_bytes);
      if (keyword_of(card) == "END") {
        offset += block_bytes;
        return header;
      }
      const bool is_data = card.find('\0') < 8;
      SKERRY_REQUIRE(
          !is_data && !(keyword_of(card) == "XTENSION" && at == 0 && header.has("BITPIX")),
          place << ": the header is not valid FITS: it stops at byte " << offset + at
                << " without END");
      if (card.find_first_not_of(' ') == std::string::npos) {
        ++blanks;
        continue;
      }
      for (; blanks > 0; --blanks) header.add_card("");
      header.add_card(card);
    }
    offset += block_bytes;
  }
}

/// A keyword that says how many there are of something.
std::int64_t count_of(const Header& header, const std::string& key, std::int64_t most,
                      std::optional<std::int64_t> usual = std::nullopt) {
  const auto count = header.has(key) ? header.integer(key) : usual;
  SKERRY_REQUIRE(count, header.place() << ": the header is not valid FITS: it lacks " << key);
  SKERRY_REQUIRE(*count >= 0 && *count <= most, header.place()
                                                    << ": " << key << " is " << *count
                                                    << ", but must be from 0 to " << most);
  return *count;
}

Field describe_column(const Hdu& hdu, int number, std::int64_t offset_in_row) {
  const std::string suffix = std::to_string(number);
  std::string form = upper_case(hdu.header.text("TFORM" + suffix));
  Field field;
  field.name = upper_case(hdu.header.text("TTYPE" + suffix));
  field.unit = hdu.header.text("TUNIT" + suffix);
  field.number = number;
  int code = 0;
  LONGLONG repeat = 0;
  long width = 0;
  int status = 0;
  fits_binary_tformll(form.data(), &code, &repeat, &width, &status);
  fits_clear_errmsg();
  SKERRY_REQUIRE(status == 0, hdu.header.place() << ": TFORM" << number << " is " << excerpt(form)
                                                 << ", which is not a column's format");
  field.type = form.at(form.find_first_not_of("0123456789 "));
  field.elements = field.type == 'X' ? (repeat + 7) / 8 : repeat;
  if (field.type == 'X') field.bits = repeat;
  const std::map<char, int> special = {{'A', 1}, {'X', 1}, {'P', 8}, {'Q', 16}};
  field.element_bytes = special.count(field.type) != 0 ? special.at(field.type) : width;
  field.table_offset = hdu.data_offset;
  field.row_bytes = hdu.axes[0];
  field.offset_in_row = offset_in_row;
  SKERRY_REQUIRE(field.elements >= 0 && field.elements <= field.row_bytes &&
                     offset_in_row + field.elements * field.element_bytes <= field.row_bytes,
                 hdu.header.place() << ": column " << number << " (" << excerpt(form)
                                    << ") does not fit in a row of NAXIS1 = " << field.row_bytes);
  if (field.is_numeric()) {
    field.scale = hdu.header.number("TSCAL" + suffix).value_or(1);
    field.zero = hdu.header.number("TZERO" + suffix).value_or(0);
    if (field.type != 'E' && field.type != 'D') field.null = hdu.header.integer("TNULL" + suffix);
  }
  return field;
}

/// TFORM's letter for a BITPIX.
const std::map<std::int64_t, char> pixel_types = {{8, 'B'},  {16, 'I'},  {32, 'J'},
                                                  {64, 'K'}, {-32, 'E'}, {-64, 'D'}};

Field describe_pixels(const Hdu& hdu, std::int64_t bitpix) {
  Field field;
  field.name = "the image";
  field.unit = hdu.header.text("BUNIT");
  field.type = pixel_types.at(bitpix);
  field.elements = 1;
  field.element_bytes = field.row_bytes = std::abs(bitpix) / 8;
  field.table_offset = hdu.data_offset;
  field.scale = hdu.header.number("BSCALE").value_or(1);
  field.zero = hdu.header.number("BZERO").value_or(0);
  if (bitpix > 0) field.null = hdu.header.integer("BLANK");
  return field;
}

void describe_table(Hdu& hdu) {
  hdu.kind = Hdu::Kind::binary_table;
  const std::int64_t columns = count_of(hdu.header, "TFIELDS", most_numbered);
  std::int64_t offset = 0;
  for (int number = 1; number <= columns; ++number) {
    const Field& column = hdu.columns.emplace_back(describe_column(hdu, number, offset));
    offset += column.elements * column.element_bytes;
  }
  SKERRY_REQUIRE(offset == hdu.axes[0], hdu.header.place()
                                            << ": the columns take " << offset
                                            << " bytes, but NAXIS1 is " << hdu.axes[0]);
}

/// From `offset` on, which it moves to the start of the next.
Hdu read_hdu(const InputFile& bytes, std::int64_t& offset, const std::string& place) {
  Hdu hdu;
  hdu.header = read_cards(bytes, offset, place);
  hdu.data_offset = offset;
  const Header& header = hdu.header;
  const std::int64_t bitpix = header.integer("BITPIX").value_or(0);
  SKERRY_REQUIRE(pixel_types.count(bitpix) != 0,
                 place << ": BITPIX is " << excerpt(header.text("BITPIX"))
                       << ", but must be 8, 16, 32, 64, -32 or -64");

  // The data have GCOUNT x (PCOUNT + NAXIS1 x NAXIS2 ...) elements; capped, so as not to overflow.
  const std::int64_t rank = count_of(header, "NAXIS", most_numbered);
  double elements = rank > 0 ? 1 : 0;
  for (int axis = 1; axis <= rank; ++axis) {
    const std::int64_t length = count_of(header, "NAXIS" + std::to_string(axis), longest);
    hdu.axes.push_back(length);
    const bool marks_groups = axis == 1 && length == 0 && header.text("GROUPS") == "T";
    if (!marks_groups) elements = std::min(elements * static_cast<double>(length), 1e30);
  }
  const std::int64_t groups = std::max<std::int64_t>(count_of(header, "GCOUNT", longest, 1), 1);
  elements += static_cast<double>(count_of(header, "PCOUNT", longest, 0));
  const double end = static_cast<double>(offset) + static_cast<double>(groups) * elements *
                                                       static_cast<double>(std::abs(bitpix)) / 8;
  SKERRY_REQUIRE(end <= static_cast<double>(bytes.size()),
                 place << ": the file is truncated: its data should end at byte " << std::fixed
                       << std::setprecision(0) << end << ", but it has " << bytes.size());
  offset = padded_to_blocks(static_cast<std::int64_t>(end));

  const std::string extension = header.text("XTENSION");
  if (extension.empty() || extension == "IMAGE") {
    hdu.kind = Hdu::Kind::image;
    hdu.pixels = describe_pixels(hdu, bitpix);
  } else if (extension == "BINTABLE") {
    SKERRY_REQUIRE(rank == 2 && bitpix == 8,
                   place << ": a table must have NAXIS = 2 and BITPIX = 8");
    describe_table(hdu);
  }
  return hdu;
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

bool File::is_fits(const std::string& path) {
  const InputFile file(path);
  const std::string start = file.read_text(0, block_bytes);
  return file.size() > block_bytes && start.rfind("SIMPLE  =", 0) == 0 &&
         start.find_first_of("\r\n") == std::string::npos;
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
    hdus.push_back(read_hdu(bytes, next, place));
  }
}

}  // namespace skerry::io::fits

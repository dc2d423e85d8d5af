#include "io/fits/file.hpp"

#include "core/require.hpp"
#include "core/text.hpp"
#include "io/text_file.hpp"

#include <fitsio.h>

#include <algorithm>
#include <array>
#include <iomanip>
#include <map>
#include <memory>

namespace skerry::io::fits {
namespace {

struct Closer {
  void operator()(fitsfile* file) const {
    int status = 0;
    fits_close_file(file, &status);
  }
};

void require_success(int status, const std::string& place) {
  if (status == 0) return;
  std::array<char, FLEN_STATUS> cause{};
  fits_get_errstatus(status, cause.data());
  fits_clear_errmsg();
  SKERRY_REQUIRE(status != END_OF_FILE && status != READ_ERROR && status != NO_END,
                 place << ": the file is truncated within the header");
  throw InputError(place + ": the header is not valid FITS: " + cause.data());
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
  require_success(status, hdu.header.place());
  field.type = form.at(form.find_first_not_of("0123456789 "));
  field.elements = field.type == 'X' ? (repeat + 7) / 8 : repeat;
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

Field describe_pixels(const Hdu& hdu, std::int64_t bitpix) {
  const std::map<std::int64_t, char> types = {{8, 'B'},  {16, 'I'},  {32, 'J'},
                                              {64, 'K'}, {-32, 'E'}, {-64, 'D'}};
  Field field;
  field.name = "the image";
  field.unit = hdu.header.text("BUNIT");
  field.type = types.at(bitpix);
  field.elements = 1;
  field.element_bytes = field.row_bytes = std::abs(bitpix) / 8;
  field.table_offset = hdu.data_offset;
  field.scale = hdu.header.number("BSCALE").value_or(1);
  field.zero = hdu.header.number("BZERO").value_or(0);
  if (bitpix > 0) field.null = hdu.header.integer("BLANK");
  return field;
}

Hdu read_hdu(fitsfile* handle, const std::string& place, std::int64_t file_bytes) {
  Hdu hdu;
  hdu.header = Header(place);
  int status = 0;
  int cards = 0;
  fits_get_hdrspace(handle, &cards, nullptr, &status);
  for (int i = 1; i <= cards; ++i) {
    std::array<char, FLEN_CARD> card{};
    fits_read_record(handle, i, card.data(), &status);
    hdu.header.add_card(card.data());
  }
  LONGLONG data_offset = 0;
  fits_get_hduaddrll(handle, nullptr, &data_offset, nullptr, &status);
  require_success(status, place);
  hdu.data_offset = data_offset;

  const std::int64_t bitpix = hdu.header.integer("BITPIX").value_or(8);
  double elements = hdu.header.integer("NAXIS") > 0 ? 1 : 0;  // in double, which cannot overflow
  for (int axis = 1; axis <= hdu.header.integer("NAXIS"); ++axis) {
    hdu.axes.push_back(hdu.header.integer("NAXIS" + std::to_string(axis)).value_or(0));
    elements *= static_cast<double>(hdu.axes.back());
  }
  const double end = static_cast<double>(data_offset) + hdu.header.number("PCOUNT").value_or(0) +
                     elements * static_cast<double>(std::abs(bitpix)) / 8;
  SKERRY_REQUIRE(end <= static_cast<double>(file_bytes),
                 place << ": the file is truncated: its data should end at byte " << std::fixed
                       << std::setprecision(0) << end << ", but it has " << file_bytes);

  const std::string extension = hdu.header.text("XTENSION");
  if (extension.empty() || extension == "IMAGE") {
    hdu.kind = Hdu::Kind::image;
    hdu.pixels = describe_pixels(hdu, bitpix);
  } else if (extension == "BINTABLE" && hdu.axes.size() == 2) {
    hdu.kind = Hdu::Kind::binary_table;
    std::int64_t offset = 0;
    for (int number = 1; number <= hdu.header.integer("TFIELDS"); ++number) {
      const Field& column = hdu.columns.emplace_back(describe_column(hdu, number, offset));
      offset += column.elements * column.element_bytes;
    }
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

File::File(const std::string& path) : bytes(path) {
  SKERRY_REQUIRE(bytes.read_text(0, 9) == "SIMPLE  =",
                 path << ": not a FITS file: it starts " << excerpt(bytes.read_text(0, 20)));
  std::unique_ptr<fitsfile, Closer> handle;
  for (std::int64_t next = 0; next < bytes.size();) {
    const std::string place = path + ", HDU " + std::to_string(hdus.size() + 1);
    int status = 0;
    if (next == 0) {
      fitsfile* opened = nullptr;
      fits_open_diskfile(&opened, bytes.alias().c_str(), READONLY, &status);
      handle.reset(opened);
    } else {
      const std::string start = bytes.read_text(next, 8);
      if (start.find_first_not_of(std::string(" \n\0", 3)) == std::string::npos) break;  // padding
      fits_movrel_hdu(handle.get(), 1, nullptr, &status);
    }
    require_success(status, place);
    hdus.push_back(read_hdu(handle.get(), place, bytes.size()));
    LONGLONG end = 0;
    fits_get_hduaddrll(handle.get(), nullptr, nullptr, &end, &status);
    SKERRY_REQUIRE(end > next, place << ": the header gives its data an impossible size");
    next = end;
  }
}

}  // namespace skerry::io::fits

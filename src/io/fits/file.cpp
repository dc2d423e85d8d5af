#include "io/fits/file.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <fitsio.h>

#include <algorithm>
#include <array>
#include <iomanip>

namespace skerry::io::fits {
namespace {

std::string cause_of(int status) {
  std::array<char, FLEN_ERRMSG> kind{};
  std::array<char, FLEN_ERRMSG> detail{};
  fits_get_errstatus(status, kind.data());
  fits_read_errmsg(detail.data());
  return printable(std::string(kind.data()) + ". " + detail.data());
}

/// CFITSIO 4.2 allocates, indexes or divides by these keywords before it checks them.
void require_safe(const Header& header) {
  const auto require = [&](const std::string& key, std::int64_t least, std::int64_t most) {
    const std::int64_t value = header.integer(key).value_or(least);
    SKERRY_REQUIRE(value >= least && value <= most, header.place() << ": " << key << " is " << value
                                                                   << ", but must be from " << least
                                                                   << " to " << most);
    return value;
  };
  require("TFIELDS", 0, 999);
  for (const char* key : {"PCOUNT", "GCOUNT"}) require(key, 0, std::int64_t{1} << 53);
  require("NAXIS", 0, 99);
  if (header.text("ZIMAGE") != "T") return;
  for (std::int64_t axis = require("ZNAXIS", 1, 6); axis > 0; --axis) {
    for (const char* key : {"ZNAXIS", "ZTILE"}) require(key + std::to_string(axis), 1, INT32_MAX);
  }
  if (header.text("ZCMPTYPE").rfind("RICE", 0) == 0) require("ZVAL1", 1, INT32_MAX);
}

/// CFITSIO passes over a scale that is no number, so the header tells those.
void read_scaling(const Header& header, const std::string& scale, const std::string& zero,
                  const std::string& null, Field& field) {
  if (!field.is_numeric()) return;
  field.scale = header.number(scale).value_or(1);
  field.zero = header.number(zero).value_or(0);
  if (field.type != 'E' && field.type != 'D') field.null = header.integer(null);
}

void describe_image(const FITSfile& layout, int bitpix, Hdu& hdu) {
  hdu.kind = Hdu::Kind::image;
  hdu.axes.assign(layout.imgnaxis, layout.imgnaxis + layout.imgdim);
  Field& field = hdu.pixels = {"the image", hdu.header.text("BUNIT")};
  field.elements = 1;
  field.element_bytes = field.row_bytes = std::abs(bitpix) / 8;
  field.type = (bitpix > 0 ? " BI J   K" : "    E   D")[field.element_bytes];
  field.table_offset = hdu.data_offset;
  read_scaling(hdu.header, "BSCALE", "BZERO", "BLANK", field);
}

void describe_table(const FITSfile& layout, Hdu& hdu) {
  hdu.kind = Hdu::Kind::binary_table;
  hdu.axes = {layout.rowlength, layout.numrows};
  for (int number = 1; number <= layout.tfield; ++number) {
    const tcolumn& column = layout.tableptr[number - 1];
    const std::string suffix = std::to_string(number);
    const std::string form = upper_case(hdu.header.text("TFORM" + suffix)) + "?";
    Field& field = hdu.columns.emplace_back(
        Field{upper_case(column.ttype), hdu.header.text("TUNIT" + suffix), number,
              form[form.find_first_not_of("0123456789 ")], column.trepeat});
    if (field.type == 'X') field.bits = std::exchange(field.elements, (column.trepeat + 7) / 8);
    field.element_bytes = field.is_numeric() ? column.twidth : 1;
    field.table_offset = hdu.data_offset;
    field.row_bytes = layout.rowlength;
    field.offset_in_row = column.tbcol;
    SKERRY_REQUIRE(field.elements >= 0 && field.elements <= field.row_bytes,
                   hdu.header.place() << ": column " << number << " does not fit in a row");
    read_scaling(hdu.header, "TSCAL" + suffix, "TZERO" + suffix, "TNULL" + suffix, field);
  }
}

/// Of the HDU on which `file` stands. Returns where the next starts.
std::int64_t describe(fitsfile* file, std::int64_t file_bytes, Hdu& hdu) {
  const FITSfile& layout = *file->Fptr;
  const auto bitpix = static_cast<int>(hdu.header.integer("BITPIX").value_or(8));
  hdu.data_offset = layout.datastart;
  const std::string extension = hdu.header.text("XTENSION");
  if (extension.empty() || extension == "IMAGE") describe_image(layout, bitpix, hdu);
  if (layout.hdutype == BINARY_TBL) describe_table(layout, hdu);
  // In double, which cannot overflow. The last block's padding may be missing.
  double bytes = hdu.axes.empty() ? 0 : std::abs(bitpix) / 8.0;
  for (const std::int64_t length : hdu.axes) bytes *= static_cast<double>(length);
  const std::int64_t next = layout.headstart[layout.curhdu + 1];
  const double end =
      std::max(static_cast<double>(hdu.data_offset) + bytes,
               next < hdu.data_offset ? 0x1p63 : static_cast<double>(next - block_bytes));
  SKERRY_REQUIRE(end <= static_cast<double>(file_bytes),
                 hdu.header.place()
                     << ": the file is truncated: its data should reach byte " << std::fixed
                     << std::setprecision(0) << end << ", but it has " << file_bytes);
  return next;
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
  fitsfile* file = nullptr;
  const std::shared_ptr<void> closer(nullptr, [&](void* /*none*/) {
    if (int status = 0; file) fits_close_file(file, &status);
  });
  for (std::int64_t next = 0; next < bytes.size();) {
    const std::string place = path + ", HDU " + std::to_string(hdus.size() + 1);
    const std::string start = bytes.read_text(next, 8);
    if (start.find_first_not_of(std::string(" \n\0", 3)) == std::string::npos) break;  // padding
    Hdu& hdu = hdus.emplace_back();
    hdu.header = read_cards(bytes, next, place);
    require_safe(hdu.header);
    int status = 0;
    fits_clear_errmsg();
    // By its alias, and as a disk file: no name is taken for a URL, a filter or another file.
    next == 0 ? fits_open_diskfile(&file, bytes.alias().c_str(), READONLY, &status)
              : fits_movrel_hdu(file, 1, nullptr, &status);
    SKERRY_REQUIRE(status == 0, place << ": the header is not valid FITS: " << cause_of(status));
    next = describe(file, bytes.size(), hdu);
  }
}

}  // namespace skerry::io::fits

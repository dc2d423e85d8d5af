#include "io/fits/file.hpp"

#include "core/text.hpp"
#include "io/fits/memory_file.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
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
    Hdu& hdu = hdus.emplace_back();
    hdu.header = read_cards(bytes, next, place);
    hdu.data_offset = padded_to_blocks(next);
    next = padded_to_blocks(describe(hdu, bytes.size()));
  }
}

}  // namespace skerry::io::fits

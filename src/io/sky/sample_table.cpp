#include "io/sky/sample_table.hpp"

#include "core/require.hpp"
#include "core/text.hpp"
#include "io/text_file.hpp"

#include <algorithm>

namespace skerry::io::sky {
namespace {

using fits::Field;
using fits::Hdu;

Field numeric_column(const Hdu& hdu, const std::string& name) {
  const Field* field = hdu.column(name);
  const std::string& place = hdu.header.place();
  SKERRY_REQUIRE(field, place << ": the column " << name << " is missing");
  SKERRY_REQUIRE(
      field->type != 'P' && field->type != 'Q',
      place << ": " << name << " is a variable-length column; it must have a fixed length");
  SKERRY_REQUIRE(field->is_numeric() && field->elements > 0,
                 place << ": " << name << " has the format "
                       << excerpt(hdu.header.text("TFORM" + std::to_string(field->number)))
                       << ", which holds no real numbers");
  return *field;
}

Field angle_column(const Hdu& hdu, const std::string& name) {
  Field field = numeric_column(hdu, name);
  SKERRY_REQUIRE(field.elements == 1, hdu.header.place()
                                          << ": " << name << " has " << field.elements
                                          << " values a row, not one");
  const double degrees = degrees_in(field.unit, hdu.header.place() + ", column " + name);
  field.scale *= degrees;
  field.zero *= degrees;
  return field;
}

/// A position that is the same for all rows may be a keyword. Zero times any byte gives it.
Field sdfits_angle(const Hdu& hdu, const std::string& name) {
  const auto constant = hdu.header.number(name);
  if (hdu.column(name) || !constant) return angle_column(hdu, name);
  Field field = numeric_column(hdu, "DATA");
  field.type = 'B';
  field.elements = field.element_bytes = 1;
  field.null.reset();
  field.scale = 0;
  field.zero = *constant;
  return field;
}

void fill_sdfits(SampleTable& table) {
  const Hdu& hdu = *table.hdu;
  table.layout = Layout::sdfits;
  table.data = numeric_column(hdu, "DATA");
  table.lon = sdfits_angle(hdu, "CRVAL2");
  table.lat = sdfits_angle(hdu, "CRVAL3");
  const std::string shape = hdu.header.text("TDIM" + std::to_string(table.data.number));
  if (shape.empty()) return;
  const auto channels = parse_number(shape.substr(1, shape.find_first_of(",)") - 1));
  SKERRY_REQUIRE(channels == static_cast<double>(table.data.elements),
                 table.place() << ": DATA has the shape " << excerpt(shape)
                               << "; a row must hold one spectrum");
}

void fill_table(SampleTable& table, const CoordinateNames& names) {
  const Hdu& hdu = *table.hdu;
  table.lon = angle_column(hdu, names.lon);
  table.lat = angle_column(hdu, names.lat);
  table.data = numeric_column(hdu, "DATA");
  table.frame = frame_in(hdu.header, names.lon);
  table.frame.complete_from(frame_in(table.file->hdus[0].header, names.lon));
  if (!hdu.column("WEIGHT")) return;
  table.weight = numeric_column(hdu, "WEIGHT");
  SKERRY_REQUIRE(table.weight->elements == 1 || table.weight->elements == table.data.elements,
                 table.place() << ": WEIGHT has " << table.weight->elements
                               << " values a row, but DATA has " << table.data.elements);
}

bool looks_like_hcgrid(const std::vector<Hdu>& hdus) {
  return hdus.size() >= 2 && hdus[0].pixel_count() > 0 && hdus[1].pixel_count() > 0 &&
         hdus[1].axes.size() >= 2 && hdus[1].pixel_count() == 2 * hdus[1].axes[0];
}

void fill_hcgrid(SampleTable& table) {
  const Hdu& values = table.file->hdus[0];
  const Hdu& positions = table.file->hdus[1];
  table.layout = Layout::hcgrid;
  table.rows = positions.axes[0];
  table.lon = table.lat = positions.pixels;
  table.lat.table_offset += table.rows * table.lat.element_bytes;
  table.data = values.pixels;
  table.data.elements = values.pixel_count() / table.rows;
  const std::int64_t lines = values.axes.size() > 1 ? values.axes[1] : 1;
  if (values.axes[0] * lines == table.rows) {
    table.data.plane_bytes = table.rows * table.data.element_bytes;
    return;
  }
  SKERRY_REQUIRE(lines == table.rows && table.data.elements == values.axes[0],
                 table.place() << ": the image is " << values.axes[0] << " x " << lines
                               << ", which does not match the " << table.rows
                               << " positions in HDU 2");
  table.data.row_bytes *= table.data.elements;
}

[[noreturn]] void refuse(const fits::File& file) {
  std::string found = "it has no binary table";
  for (const Hdu& hdu : file.hdus) {
    if (hdu.columns.empty()) continue;
    found = "a table has the columns";
    for (std::size_t i = 0; i < std::min<std::size_t>(hdu.columns.size(), 12); ++i) {
      found += (i == 0 ? " " : ", ") + hdu.columns[i].name;
    }
    break;
  }
  throw InputError(file.bytes.path() +
                   ": no samples: expected a SINGLE DISH table, a binary table with LON, LAT and "
                   "DATA, or HCGrid's two images; " +
                   found);
}

}  // namespace

std::vector<SampleTable> find_sample_tables(const std::string& path, const Frame& wanted) {
  const auto file = std::make_shared<const fits::File>(path);
  std::vector<SampleTable> tables;
  const auto add = [&](const Hdu& hdu) -> SampleTable& {
    SKERRY_REQUIRE(hdu.header.text("ZTABLE") != "T",
                   hdu.header.place() << ": the table is tile-compressed; run funpack on it first");
    SampleTable& table = tables.emplace_back();
    table.file = file;
    table.hdu = &hdu;
    if (hdu.kind == Hdu::Kind::binary_table) table.rows = hdu.axes[1];
    return table;
  };
  for (const Hdu& hdu : file->hdus) {
    if (hdu.kind != Hdu::Kind::binary_table) continue;
    if (upper_case(hdu.header.text("EXTNAME")) == "SINGLE DISH") fill_sdfits(add(hdu));
  }
  for (auto hdu = file->hdus.begin(); hdu != file->hdus.end() && tables.empty(); ++hdu) {
    const auto names = find_coordinates(
        [&](const std::string& name) { return hdu->column(name) != nullptr; }, wanted);
    if (names && hdu->column("DATA")) fill_table(add(*hdu), *names);
  }
  if (tables.empty() && looks_like_hcgrid(file->hdus)) fill_hcgrid(add(file->hdus[0]));
  if (tables.empty()) refuse(*file);
  return tables;
}

}  // namespace skerry::io::sky

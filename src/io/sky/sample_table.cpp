#include "io/sky/sample_table.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>

namespace skerry::io::sky {
namespace {

using fits::Field;
using fits::Hdu;

/// A column of one value a row, a product, a channel or a datum; nothing for another length.
std::optional<DatumField> spread_over_data(const SampleTable& table, const Field& field,
                                           std::int64_t length) {
  if (length == 1) return DatumField{field, 0, 0};
  if (length == table.channels) return DatumField{field, 1, 0};
  if (length == table.products) return DatumField{field, 0, 1};
  if (length != table.data.field.elements) return std::nullopt;
  return DatumField{field, table.data.channel_stride, table.data.product_stride};
}

DatumField datum_field(const SampleTable& table, const Field& field) {
  const auto spread = spread_over_data(table, field, field.elements);
  SKERRY_REQUIRE(spread, table.place()
                             << ": " << field.name << " has " << field.elements
                             << " values a row, but DATA has " << table.data.field.elements);
  return *spread;
}

/// What SDFITS and plain tables have in common.
void find_weights_flags_and_unit(SampleTable& table) {
  const Hdu& hdu = *table.hdu;
  if (hdu.column("WEIGHT") || hdu.column("WEIGHTS")) {
    table.weight =
        datum_field(table, table.numeric_field(hdu.column("WEIGHT") ? "WEIGHT" : "WEIGHTS"));
  }
  for (const char* name : {"FLAGS", "FLAGGED"}) {
    const Field* field = hdu.column(name);
    if (!field || field->type == 'A' || field->elements == 0) continue;
    if (field->type != 'X') {
      table.flags.push_back(
          datum_field(table, field->type == 'L' ? *field : table.numeric_field(name)));
    } else if (const auto bits = spread_over_data(table, *field, field->bits)) {
      table.flags.push_back(*bits);  // another number of bits is a status word
    }
  }
  // dysh has moved DATA without renaming the column TUNIT7.
  const std::string name = "TUNIT" + std::to_string(table.data.field.number);
  for (const std::string& column : {name, std::string("TUNIT7")}) {
    if (hdu.column(column)) table.units.push_back(table.column({column}));
    if (name == "TUNIT7") break;
  }
  if (table.data.field.unit.empty()) table.units.push_back(table.column({"BUNIT"}));
  table.temperature_scale = table.column({"TEMPSCAL", "TSCALE"});
}

void fill_sdfits(SampleTable& table) {
  lay_out_sdfits(table);
  find_weights_flags_and_unit(table);
}

void fill_table(SampleTable& table, const CoordinateNames& names) {
  table.lon = table.angle_field(names.lon);
  table.lat = table.angle_field(names.lat);
  table.data.field = table.numeric_field("DATA");
  table.channels = table.data.field.elements;
  table.frame = frame_in(table.hdu->header, names.lon);
  table.frame.complete_from(frame_in(table.file->hdus[0].header, names.lon));
  find_weights_flags_and_unit(table);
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
  Field& data = table.data.field;
  data = values.pixels;
  table.channels = data.elements = values.pixel_count() / table.rows;
  const std::int64_t lines = values.axes.size() > 1 ? values.axes[1] : 1;
  if (values.axes[0] * lines == table.rows) {
    data.plane_bytes = table.rows * data.element_bytes;
    return;
  }
  SKERRY_REQUIRE(lines == table.rows && data.elements == values.axes[0],
                 table.place() << ": the image is " << values.axes[0] << " x " << lines
                               << ", which does not match the " << table.rows
                               << " positions in HDU 2");
  data.row_bytes *= data.elements;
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

Field SampleTable::numeric_field(const std::string& name) const {
  const Field* field = hdu->column(name);
  SKERRY_REQUIRE(field, place() << ": the column " << name << " is missing");
  SKERRY_REQUIRE(
      field->type != 'P' && field->type != 'Q',
      place() << ": " << name << " is a variable-length column; it must have a fixed length");
  SKERRY_REQUIRE(field->is_numeric() && field->elements > 0,
                 place() << ": " << name << " has the format "
                         << excerpt(hdu->header.text("TFORM" + std::to_string(field->number)))
                         << ", which holds no real numbers");
  return *field;
}

Field SampleTable::angle_field(const std::string& name, const std::string& unit) const {
  Field field = numeric_field(name);
  SKERRY_REQUIRE(field.elements == 1,
                 place() << ": " << name << " has " << field.elements << " values a row, not one");
  const double degrees =
      degrees_in(field.unit.empty() ? unit : field.unit, place() + ", column " + name);
  field.scale *= degrees;
  field.zero *= degrees;
  return field;
}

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
    const auto names =
        find_coordinates([&](const std::string& name) { return hdu.column(name) != nullptr; },
                         tables.empty() || !wanted.longitude.empty() ? wanted : tables[0].frame);
    // Axis 3 is a position in every telescope's layout, so it marks a table that was renamed.
    const bool is_sdfits = upper_case(hdu.header.text("EXTNAME")) == "SINGLE DISH" ||
                           (!names && hdu.column("DATA") && hdu.column("CRVAL3"));
    if (is_sdfits) {
      fill_sdfits(add(hdu));
    } else if (names && hdu.column("DATA")) {
      fill_table(add(hdu), *names);
    }
  }
  if (tables.empty() && looks_like_hcgrid(file->hdus)) fill_hcgrid(add(file->hdus[0]));
  if (tables.empty()) refuse(*file);
  return tables;
}

}  // namespace skerry::io::sky

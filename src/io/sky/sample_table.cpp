#include "io/sky/sample_table.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>

namespace skerry::io::sky {
namespace {

using fits::Field;
using fits::Hdu;

/// A column of one value a row, a polarisation, a channel or a datum; nothing for another length.
std::optional<DataField> spread_over_data(const SampleTable& table, const Field& field,
                                          std::int64_t length) {
  if (length == 1) return DataField{field, 0, 0};
  if (length == table.channels) return DataField{field, 1, 0};
  if (length == table.polarisations) return DataField{field, 0, 1};
  if (length != table.data.field.elements) return std::nullopt;
  return DataField{field, table.data.channel_stride, table.data.polarisation_stride};
}

DataField data_field(const SampleTable& table, const Field& field) {
  const auto spread = spread_over_data(table, field, field.elements);
  SKERRY_REQUIRE(spread, table.place()
                             << ": " << field.name << " has " << field.elements
                             << " values a row, but DATA has " << table.data.field.elements);
  return *spread;
}

void find_weights_flags_and_unit(SampleTable& table) {
  const Hdu& hdu = *table.hdu;
  if (hdu.column("WEIGHT") || hdu.column("WEIGHTS")) {
    table.weight =
        data_field(table, table.numeric_field(hdu.column("WEIGHT") ? "WEIGHT" : "WEIGHTS"));
  }
  for (const char* name : {"FLAGS", "FLAGGED"}) {
    const Field* field = hdu.column(name);
    if (!field || field->type == 'A' || field->elements == 0) continue;
    if (field->type != 'X') {
      table.flags.push_back(
          data_field(table, field->type == 'L' ? *field : table.numeric_field(name)));
    } else if (const auto bits = spread_over_data(table, *field, field->bits)) {
      table.flags.push_back(*bits);  // another number of bits is a status word
    }
  }
  table.units = table.columns_about_data("TUNIT");
  if (table.data.field.unit.empty()) table.units.push_back(table.column({"BUNIT"}));
  table.temperature_scale = table.column({"TEMPSCAL", "TSCALE"});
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

Column::Column(const fits::File& file, const fits::Hdu& hdu,
               std::initializer_list<std::string> names)
    : hdu_(&hdu), name_(*names.begin()) {
  for (const std::string& name : names) {
    field_ = hdu.column(name);
    if (!field_) continue;
    name_ = name;
    return;
  }
  for (const fits::Hdu* holder : {&hdu, &file.hdus[0]}) {
    for (const std::string& name : names) {
      keyword_ = holder->header.text(name);
      if (keyword_.empty()) continue;
      name_ = name;
      return;
    }
  }
}

bool Column::holds_numbers() const {
  return field_ ? field_->is_numeric() && field_->elements == 1
                : parse_number(keyword_).has_value();
}

Numbers Column::numbers(fits::Rows& rows, double absent, std::int64_t polarisations) const {
  if (!exists()) return {{absent}};
  if (!field_) {
    const auto number = parse_number(keyword_);
    SKERRY_REQUIRE(number, hdu_->header.place()
                               << ": " << name_ << " is " << excerpt(keyword_) << ", not a number");
    return {{*number * factor_}};
  }
  const std::int64_t each = field_->elements;
  SKERRY_REQUIRE(field_->is_numeric() && (each == 1 || each == polarisations),
                 hdu_->header.place() << ": " << name_ << " must hold one number a row"
                                      << (polarisations > 1 ? ", or one a polarisation" : ""));
  Numbers numbers{std::vector<double>(rows.count() * each), each, each > 1 ? 1 : 0};
  rows.read(*field_, 0, each, numbers.values.data());
  for (double& value : numbers.values) value *= factor_;
  return numbers;
}

Texts Column::texts(fits::Rows& rows) const {
  if (field_ && field_->type == 'A') return {rows.read_text(*field_), 1};
  return {{keyword_}};
}

std::vector<Column> SampleTable::columns_about_data(const std::string& keyword) const {
  std::vector<Column> found;
  // dysh has moved DATA without renaming the columns TDIM7 and TUNIT7.
  for (const int number : {data.field.number, 7}) {
    const std::string name = keyword + std::to_string(number);
    if (hdu->column(name)) found.push_back(column({name}));
    if (number == 7) break;
  }
  return found;
}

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
      factor_to("deg", field.unit.empty() ? unit : field.unit, place() + ", column " + name);
  field.scale *= degrees;
  field.zero *= degrees;
  return field;
}

std::vector<SampleTable> find_sample_tables(const std::string& path, const Frame& wanted) {
  const auto file = std::make_shared<const fits::File>(path);
  std::vector<SampleTable> tables;
  for (const Hdu& hdu : file->hdus) {
    if (hdu.kind != Hdu::Kind::binary_table) continue;
    const auto names =
        find_coordinates([&](const std::string& name) { return hdu.column(name) != nullptr; },
                         tables.empty() || !wanted.longitude.empty() ? wanted : tables[0].frame);
    // Axis 3 is a position in every telescope's layout, so it marks a table that was renamed.
    const bool is_sdfits = upper_case(hdu.header.text("EXTNAME")) == "SINGLE DISH" ||
                           (!names && hdu.column("DATA") && hdu.column("CRVAL3"));
    if (!is_sdfits && !(names && hdu.column("DATA"))) continue;
    SKERRY_REQUIRE(hdu.header.text("ZTABLE") != "T",
                   hdu.header.place() << ": the table is tile-compressed; run funpack on it first");
    SampleTable& table = tables.emplace_back(file, hdu);
    table.rows = hdu.axes[1];
    table.data.field = table.numeric_field("DATA");
    table.channels = table.data.field.elements;
    if (is_sdfits) {
      lay_out_sdfits(table);
    } else {
      table.lon = table.angle_field(names->lon);
      table.lat = table.angle_field(names->lat);
      table.frame = frame_in(hdu.header, names->lon);
      table.frame.complete_from(frame_in(file->hdus[0].header, names->lon));
    }
    find_weights_flags_and_unit(table);
  }
  if (tables.empty() && looks_like_hcgrid(file->hdus))
    fill_hcgrid(tables.emplace_back(file, file->hdus[0]));
  if (tables.empty()) refuse(*file);
  return tables;
}

}  // namespace skerry::io::sky

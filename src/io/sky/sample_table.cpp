#include "io/sky/sample_table.hpp"

#include "core/text.hpp"
#include "io/sky/spectral_axis.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>

namespace skerry::io::sky {
namespace {

using fits::Field;
using fits::Hdu;

/// The columns that stand for a keyword of DATA, such as TDIM, row by row.
std::vector<Column> columns_about_data(const SampleTable& table, const std::string& keyword) {
  std::vector<Column> found;
  // dysh has moved DATA without renaming the columns TDIM7 and TUNIT7.
  for (const int number : {table.data.field.number, 7}) {
    const std::string name = keyword + std::to_string(number);
    if (table.hdu->column(name)) found.push_back(table.column({name}));
    if (number == 7) break;
  }
  return found;
}

/// Throws InputError if it is missing or holds no real numbers.
Field numeric_field(const SampleTable& table, const std::string& name) {
  const Field* field = table.hdu->column(name);
  SKERRY_REQUIRE(field, table.place() << ": the column " << name << " is missing");
  SKERRY_REQUIRE(
      field->type != 'P' && field->type != 'Q',
      table.place() << ": " << name << " is a variable-length column; it must have a fixed length");
  SKERRY_REQUIRE(
      field->is_numeric() && field->elements > 0,
      table.place() << ": " << name << " has the format "
                    << excerpt(table.hdu->header.text("TFORM" + std::to_string(field->number)))
                    << ", which holds no real numbers");
  return *field;
}

/// The same for one angle a row, scaled to degrees from its TUNITn or else from `unit`.
Field angle_field(const SampleTable& table, const std::string& name, const std::string& unit = "") {
  Field field = numeric_field(table, name);
  SKERRY_REQUIRE(field.elements == 1, table.place() << ": " << name << " has " << field.elements
                                                    << " values a row, not one");
  const double degrees =
      factor_to("deg", field.unit.empty() ? unit : field.unit, table.place() + ", column " + name);
  field.scale *= degrees;
  field.zero *= degrees;
  return field;
}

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
  if (const Column weight = table.column({"WEIGHT", "WEIGHTS"}); weight.field())
    table.weight = data_field(table, numeric_field(table, weight.name()));
  for (const char* name : {"FLAGS", "FLAGGED"}) {
    const Field* field = hdu.column(name);
    if (!field || field->type == 'A' || field->elements == 0) continue;
    if (field->type != 'X') {
      table.flags.push_back(
          data_field(table, field->type == 'L' ? *field : numeric_field(table, name)));
    } else if (const auto bits = spread_over_data(table, *field, field->bits)) {
      table.flags.push_back(*bits);  // another number of bits is a status word
    }
  }
  table.units = columns_about_data(table, "TUNIT");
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

// The axes of SDFITS's DATA (Liszt 1995; Garwood 2000), which telescopes put in different orders.

constexpr int most_axes = 7;

/// In Green Bank's order.
enum Role { spectral, longitude, latitude, stokes, roles };

/// Each role's axis, from 1, or 0 if it has none.
using AxisNumbers = std::array<int, roles>;

std::string first_text(const SampleTable& table, const Column& column) {
  if (column.field() && table.rows == 0) return "";
  fits::Rows rows(table.file->bytes, 0, 1);
  return column.texts(rows)(0);
}

std::optional<Role> role_of(const std::string& ctype) {
  if (SpectralCode::matches(ctype)) return spectral;
  if (is_longitude(ctype)) return longitude;
  if (is_latitude(ctype)) return latitude;
  if (upper_case(ctype) == "STOKES") return stokes;
  return std::nullopt;
}

AxisNumbers find_axes(const SampleTable& table) {
  AxisNumbers axes{};
  std::array<bool, most_axes + 1> is_named{};
  for (int axis = 1; axis <= most_axes; ++axis) {
    const std::string ctype = first_text(table, table.column({"CTYPE" + std::to_string(axis)}));
    const auto role = role_of(ctype);
    if (role && axes[*role] == 0) axes[*role] = axis;
    is_named[axis] = role || (axis == stokes + 1 && !ctype.empty());
  }
  for (int role = 0; role < roles; ++role) {
    if (axes[role] == 0 && !is_named[role + 1]) axes[role] = role + 1;
  }
  SKERRY_REQUIRE(
      axes[longitude] != 0 && axes[latitude] != 0,
      table.place() << ": no CTYPEn names a longitude and a latitude, such as RA and DEC");
  return axes;
}

/// Empty if the table states none.
std::string shape_text(SampleTable& table) {
  const std::string name = "TDIM" + std::to_string(table.data.field.number);
  if (const auto columns = columns_about_data(table, "TDIM"); !columns.empty()) {
    table.sdfits.shape = columns[0];
    table.sdfits.first_shape = first_text(table, columns[0]);
  }
  if (table.hdu->header.has(name)) {
    table.sdfits.shape = {};
    return table.hdu->header.text(name);
  }
  if (!table.sdfits.first_shape.empty()) return table.sdfits.first_shape;
  std::string lengths;
  for (int axis = 1; table.hdu->header.has("MAXIS" + std::to_string(axis)); ++axis) {
    lengths += (axis == 1 ? "(" : ",") + table.hdu->header.text("MAXIS" + std::to_string(axis));
  }
  return lengths.empty() ? "" : lengths + ")";
}

void find_shape(SampleTable& table, const AxisNumbers& axes) {
  const std::string text = shape_text(table);
  if (text.empty()) return;
  const auto available = static_cast<double>(table.data.field.elements);
  const auto pieces = split(std::string_view(text).substr(1, text.find(')') - 1), ',');
  double stride = 1;
  double channels = 1;
  double polarisations = 1;
  std::array<double, roles> strides{1, 0, 0, 0};
  for (int axis = 1; axis <= static_cast<int>(pieces.size()); ++axis) {
    const double length = parse_number(pieces[axis - 1]).value_or(0);
    const bool is_stokes = axis == axes[stokes];
    SKERRY_REQUIRE(text[0] == '(' && length >= 1 && length == std::floor(length) &&
                       (length == 1 || is_stokes || axis == axes[spectral]),
                   table.place() << ": DATA has the shape " << excerpt(text)
                                 << "; only the axes that CTYPEn names as spectral and STOKES may "
                                    "be longer than 1");
    if (length == 1) continue;
    (is_stokes ? polarisations : channels) = length;
    strides[is_stokes ? stokes : spectral] = stride;
    stride *= length;
  }
  // Programs that trim or smooth a spectrum leave the old shape behind.
  if (polarisations == 1 && (channels > available || channels == 1)) return;
  SKERRY_REQUIRE(stride <= available, table.place() << ": DATA has the shape " << excerpt(text)
                                                    << ", but only " << available << " values");
  table.channels = static_cast<std::int64_t>(channels);
  table.polarisations = static_cast<std::int64_t>(polarisations);
  table.data.channel_stride = static_cast<std::int64_t>(strides[spectral]);
  table.data.polarisation_stride = static_cast<std::int64_t>(strides[stokes]);
}

AxisColumns axis_columns(const SampleTable& table, int axis) {
  if (axis == 0) return {};
  const auto column = [&](const char* name) { return table.column({name + std::to_string(axis)}); };
  return {column("CTYPE"), column("CUNIT"), column("CRVAL"), column("CDELT"), column("CRPIX")};
}

Field position_field(const SampleTable& table, int axis) {
  const AxisColumns columns = axis_columns(table, axis);
  const std::string unit = first_text(table, columns.unit);
  if (columns.value.field() || !columns.value.exists()) {
    return angle_field(table, columns.value.name(), unit);
  }
  // A position that is the same for all rows may be a keyword. Zero times any byte gives it.
  fits::Rows unread(table.file->bytes, 0, 0);
  Field field = table.data.field;
  field.type = 'B';
  field.elements = field.element_bytes = 1;
  field.null.reset();
  field.scale = 0;
  field.zero = columns.value.numbers(unread)(0) *
               factor_to("deg", unit, table.place() + ", " + columns.unit.name());
  return field;
}

void lay_out_sdfits(SampleTable& table) {
  table.layout = Layout::sdfits;
  const AxisNumbers axes = find_axes(table);
  find_shape(table, axes);
  table.lon = position_field(table, axes[longitude]);
  table.lat = position_field(table, axes[latitude]);

  // Few runs need the site and time, so a column with text or an unknown unit counts as absent.
  const auto if_usable = [&](const char* unit, std::initializer_list<std::string> names) {
    try {
      return table.column(names).holds_numbers() ? table.column(names).in_unit(unit) : Column();
    } catch (const InputError&) {
      return Column();
    }
  };
  SdfitsColumns& columns = table.sdfits;
  columns.longitude_type = axis_columns(table, axes[longitude]).type;
  columns.spectral = axis_columns(table, axes[spectral]);
  columns.stokes = axis_columns(table, axes[stokes]);
  columns.radesys = table.column({"RADESYS", "RADECSYS"});
  columns.equinox = table.column({"EQUINOX", "EPOCH"});
  columns.scan = table.column({"SCAN"});
  columns.integration = table.column({"INTNUM", "INT"});
  columns.window = table.column({"IFNUM", "IF"});
  columns.polarisation = table.column({"PLNUM"});
  columns.feed = table.column({"FDNUM", "BEAM"});
  columns.tsys = table.column({"TSYS"});
  columns.exposure = table.column({"EXPOSURE"}).in_unit("s");
  columns.rest = table.column({"RESTFREQ", "RESTFRQ"}).in_unit("Hz");
  columns.specsys = table.column({"SPECSYS"});
  columns.veldef = table.column({"VELDEF"});
  columns.vframe = table.column({"VFRAME"}).in_unit("m/s");
  columns.date = table.column({"DATE-OBS"});
  columns.velref = if_usable("", {"VELREF"});
  columns.time = if_usable("s", {"TIME"});
  columns.mjd = if_usable("", {"MJD-OBS", "MJD"});
  columns.geocentric = {if_usable("m", {"OBSGEO-X"}), if_usable("m", {"OBSGEO-Y"}),
                        if_usable("m", {"OBSGEO-Z"})};
  columns.geodetic = {if_usable("deg", {"SITELONG", "OBSGEO-L"}),
                      if_usable("deg", {"SITELAT", "OBSGEO-B"}),
                      if_usable("m", {"SITEELEV", "OBSGEO-H"})};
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
  Numbers numbers{rows.numbers(*field_), each, each > 1 ? 1 : 0};
  for (double& value : numbers.values) value *= factor_;
  return numbers;
}

Texts Column::texts(fits::Rows& rows) const {
  if (!field_ || field_->type != 'A') return {{keyword_}};
  Texts texts{rows.read_text(*field_)};
  texts.row_stride = texts.values.size() > 1 ? 1 : 0;
  return texts;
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
    const std::int64_t before =
        tables.empty() ? 0 : tables.back().first_record + tables.back().rows;
    SampleTable& table = tables.emplace_back(file, hdu);
    table.first_record = before;
    table.rows = hdu.axes[1];
    table.data.field = numeric_field(table, "DATA");
    table.channels = table.data.field.elements;
    if (is_sdfits) {
      lay_out_sdfits(table);
    } else {
      table.lon = angle_field(table, names->lon);
      table.lat = angle_field(table, names->lat);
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

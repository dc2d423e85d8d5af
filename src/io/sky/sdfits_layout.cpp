// The axes of SDFITS's DATA (Liszt 1995; Garwood 2000), which telescopes put in different orders.

#include "core/text.hpp"
#include "io/sky/sample_table.hpp"
#include "io/sky/spectral_axis.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>

namespace skerry::io::sky {
namespace {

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
  if (const auto columns = table.columns_about_data("TDIM"); !columns.empty()) {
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

fits::Field position_field(const SampleTable& table, int axis) {
  const AxisColumns columns = axis_columns(table, axis);
  const std::string unit = first_text(table, columns.unit);
  if (columns.value.field() || !columns.value.exists()) {
    return table.angle_field(columns.value.name(), unit);
  }
  // A position that is the same for all rows may be a keyword. Zero times any byte gives it.
  fits::Rows unread(table.file->bytes, 0, 0);
  fits::Field field = table.data.field;
  field.type = 'B';
  field.elements = field.element_bytes = 1;
  field.null.reset();
  field.scale = 0;
  field.zero = columns.value.numbers(unread)(0) *
               factor_to("deg", unit, table.place() + ", " + columns.unit.name());
  return field;
}

void find_columns(SampleTable& table) {
  const auto in_unit = [&](const char* unit, std::initializer_list<std::string> names) {
    Column column = table.column(names);
    column.scale(factor_to(unit, column.unit(), table.place() + ", column " + column.name()));
    return column;
  };
  // Few runs need the site and time, so a column with text or an unknown unit counts as absent.
  const auto if_usable = [&](const char* unit, std::initializer_list<std::string> names) {
    try {
      return table.column(names).holds_numbers() ? in_unit(unit, names) : Column();
    } catch (const InputError&) {
      return Column();
    }
  };
  SdfitsColumns& columns = table.sdfits;
  columns.radesys = table.column({"RADESYS", "RADECSYS"});
  columns.equinox = table.column({"EQUINOX", "EPOCH"});
  columns.scan = table.column({"SCAN"});
  columns.window = table.column({"IFNUM", "IF"});
  columns.polarisation = table.column({"PLNUM"});
  columns.feed = table.column({"FDNUM", "BEAM"});
  columns.tsys = table.column({"TSYS"});
  columns.exposure = in_unit("s", {"EXPOSURE"});
  columns.rest = in_unit("Hz", {"RESTFREQ", "RESTFRQ"});
  columns.specsys = table.column({"SPECSYS"});
  columns.veldef = table.column({"VELDEF"});
  columns.vframe = in_unit("m/s", {"VFRAME"});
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

void lay_out_sdfits(SampleTable& table) {
  table.layout = Layout::sdfits;
  const AxisNumbers axes = find_axes(table);
  find_shape(table, axes);
  table.lon = position_field(table, axes[longitude]);
  table.lat = position_field(table, axes[latitude]);
  table.sdfits.longitude_type = axis_columns(table, axes[longitude]).type;
  table.sdfits.spectral = axis_columns(table, axes[spectral]);
  table.sdfits.stokes = axis_columns(table, axes[stokes]);
  find_columns(table);
}

}  // namespace skerry::io::sky

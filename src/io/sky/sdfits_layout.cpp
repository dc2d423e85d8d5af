// The axes of SDFITS's DATA (Liszt 1995; Garwood 2000), which telescopes put in different orders.

#include "core/text.hpp"
#include "io/sky/sample_table.hpp"
#include "io/sky/spectral_axis.hpp"
#include "io/text_file.hpp"
#include "io/units.hpp"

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
  // dysh has moved DATA without renaming the column TDIM7.
  for (const std::string& column : {name, std::string("TDIM7")}) {
    if (!table.hdu->column(column)) continue;
    table.sdfits.shape = table.column({column});
    table.sdfits.first_shape = first_text(table, table.sdfits.shape);
    break;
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
  table.channels = table.data.field.elements;
  const std::string text = shape_text(table);
  if (text.empty()) return;
  const auto available = static_cast<double>(table.data.field.elements);
  const auto pieces = split(std::string_view(text).substr(1, text.find(')') - 1), ',');
  double stride = 1;
  double channels = 1;
  double products = 1;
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
    (is_stokes ? products : channels) = length;
    strides[is_stokes ? stokes : spectral] = stride;
    stride *= length;
  }
  // Programs that trim or smooth a spectrum leave the old shape behind.
  if (products == 1 && (channels > available || channels == 1)) return;
  SKERRY_REQUIRE(stride <= available, table.place() << ": DATA has the shape " << excerpt(text)
                                                    << ", but only " << available << " values");
  table.channels = static_cast<std::int64_t>(channels);
  table.products = static_cast<std::int64_t>(products);
  table.data.channel_stride = static_cast<std::int64_t>(strides[spectral]);
  table.data.product_stride = static_cast<std::int64_t>(strides[stokes]);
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
               degrees_in(unit, table.place() + ", " + columns.unit.name());
  return field;
}

double seconds_in(const std::string& unit, const std::string& place) {
  return unit.empty() ? 1 : conversion(unit, "s", place).factor;
}

double metres_in(const std::string& unit, const std::string& place) {
  return unit.empty() ? 1 : conversion(unit, "m", place).factor;
}

void find_columns(SampleTable& table) {
  const auto scaled = [&](Column column, const auto& factor_of) {
    column.scale(factor_of(column.unit(), table.place() + ", column " + column.name()));
    return column;
  };
  const auto in_si = [](SpectralType type) {
    return [type](const auto& unit, const auto& place) { return si_in(unit, type, place); };
  };
  // Few runs need the site and time, so a column with text or an unknown unit counts as absent.
  const auto if_usable = [&](std::initializer_list<std::string> names, const auto& factor_of) {
    const Column column = table.column(names);
    try {
      return column.holds_numbers() ? scaled(column, factor_of) : Column();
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
  columns.exposure = scaled(table.column({"EXPOSURE"}), seconds_in);
  columns.rest = scaled(table.column({"RESTFREQ", "RESTFRQ"}), in_si(SpectralType::frequency));
  columns.specsys = table.column({"SPECSYS"});
  columns.veldef = table.column({"VELDEF"});
  columns.vframe = scaled(table.column({"VFRAME"}), in_si(SpectralType::radio));
  columns.date = table.column({"DATE-OBS"});
  const auto as_is = [](const auto&, const auto&) { return 1.0; };
  columns.velref = if_usable({"VELREF"}, as_is);
  columns.time = if_usable({"TIME"}, seconds_in);
  columns.mjd = if_usable({"MJD-OBS", "MJD"}, as_is);
  columns.geocentric = {if_usable({"OBSGEO-X"}, metres_in), if_usable({"OBSGEO-Y"}, metres_in),
                        if_usable({"OBSGEO-Z"}, metres_in)};
  columns.geodetic = {if_usable({"SITELONG", "OBSGEO-L"}, degrees_in),
                      if_usable({"SITELAT", "OBSGEO-B"}, degrees_in),
                      if_usable({"SITEELEV", "OBSGEO-H"}, metres_in)};
}

}  // namespace

void lay_out_sdfits(SampleTable& table) {
  table.layout = Layout::sdfits;
  table.data.field = table.numeric_field("DATA");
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

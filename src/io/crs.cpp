#include "io/crs.hpp"

#include "core/text.hpp"
#include "io/gdal.hpp"
#include "io/text_file.hpp"

#include <skerry/core/arithmetic.hpp>
#include <skerry/core/communicator.hpp>
#include <skerry/core/require.hpp>

#include <ogr_srs_api.h>
#include <sys/mman.h>

#include <algorithm>
#include <filesystem>
#include <regex>

namespace skerry::io {
namespace {

std::string exported(OGRSpatialReferenceH system, const char* format) {
  const std::array<const char*, 2> options = {format, nullptr};
  char* text = nullptr;
  SKERRY_GDAL(OSRExportToWktEx)(system, &text, options.data());
  std::string copy = text != nullptr ? text : "";
  SKERRY_GDAL(VSIFree)(text);
  return copy;
}

}  // namespace

Crs::Crs() : system_(SKERRY_GDAL(OSRNewSpatialReference)(nullptr), SKERRY_GDAL(OSRRelease)) {
  SKERRY_GDAL(OSRSetAxisMappingStrategy)(system_.get(), OAMS_TRADITIONAL_GIS_ORDER);
}

// Not OSRSetFromUserInput, which also opens the files and URLs that a text names.
Crs Crs::parse(const std::string& text) {
  Crs crs;
  std::string whole(trimmed(text));
  const std::string upper = upper_case(whole.substr(0, 1000));
  OGRErr failure = OGRERR_NONE;
  if (std::smatch code; std::regex_match(upper, code, std::regex(R"(EPSG: ?(\d{1,8}))"))) {
    failure = SKERRY_GDAL(OSRImportFromEPSG)(crs.system_.get(), std::stoi(code[1]));
  } else if (whole.find('[') != std::string::npos) {
    char* start = whole.data();
    failure = SKERRY_GDAL(OSRImportFromWkt)(crs.system_.get(), &start);
  } else {
    std::vector<std::string> lines;
    for (const std::string_view line : split(whole, '\n')) lines.emplace_back(trimmed(line));
    std::vector<char*> list(lines.size() + 1);
    for (std::size_t k = 0; k < lines.size(); ++k) list[k] = lines[k].data();
    failure = SKERRY_GDAL(OSRImportFromESRI)(crs.system_.get(), list.data());
    if (std::smatch unit; std::regex_search(upper, unit, std::regex(R"(ZUNITS\s+(FEET|METERS))")))
      crs.z_unit_ = unit[1] == "FEET" ? 1200.0 / 3937 : 1;
  }
  SKERRY_REQUIRE(failure == OGRERR_NONE, excerpt(whole) << " is not a coordinate system");
  return crs;
}

std::optional<Crs> Crs::beside(const std::string& grid_path) {
  std::filesystem::path path = grid_path;
  if (path.extension() == ".gz") path.replace_extension();
  for (const char* suffix : {".prj", ".PRJ"}) {
    std::error_code absent;
    // GIS programs leave an empty file for a grid without a system.
    if (std::filesystem::file_size(path.replace_extension(suffix), absent) == 0 || absent) continue;
    const std::string text = read_text(InputFile(path));
    if (!trimmed(text).empty()) return named_at(path, [&] { return parse(text); });
  }
  return std::nullopt;
}

std::optional<Crs> Crs::of(const netcdf::Reader& file, const netcdf::Variable& variable) {
  const std::string name = file.text(variable, "grid_mapping");  // may be "crs: x y"
  std::string text = file.text(variable, "esri_pe_string");
  if (const auto mapping = file.find(name.substr(0, name.find(':')))) {
    for (const char* attribute : {"crs_wkt", "spatial_ref", "esri_pe_string"}) {
      if (text.empty()) text = file.text(*mapping, attribute);
    }
    if (text.empty()) {  // it has CF's parameters alone
      const GdalDataset data(InputFile(file.path()), "netCDF", variable.name);
      if (data.get() != nullptr) text = SKERRY_GDAL(GDALGetProjectionRef)(data.get());
    }
  }
  if (trimmed(text).empty()) return std::nullopt;
  return named_at(file.path() + ", grid mapping of " + variable.name, [&] { return parse(text); });
}

std::string Crs::name() const {
  const char* name = SKERRY_GDAL(OSRGetName)(system_.get());
  return name != nullptr ? name : "unnamed";
}

std::string Crs::wkt() const { return exported(system_.get(), nullptr); }

// GDAL 3.6 translates a system to CF's parameters only while it writes a file.
netcdf::Definition Crs::grid_mapping(const std::string& variable) const {
  netcdf::Definition mapping{
      variable, {}, netcdf::Type::int32, {{"long_name", name()}, {"crs_wkt", wkt()}}};
  if (is_in_degrees()) {
    mapping.attributes.emplace_back("grid_mapping_name", "latitude_longitude");
    return mapping;
  }
  if (!as_netcdf_) {
    const Descriptor scratch(::memfd_create("skerry", MFD_CLOEXEC));
    const std::array<const char*, 2> options = {"WRITE_GDAL_TAGS=NO", nullptr};
    GDALDatasetH data = SKERRY_GDAL(GDALCreate)(gdal_driver("netCDF"), scratch.alias().c_str(), 1,
                                                1, 1, GDT_Byte, options.data());
    if (data == nullptr) throw Error("GDAL cannot describe " + name() + " for NetCDF");
    SKERRY_GDAL(GDALSetSpatialRef)(data, system_.get());
    SKERRY_GDAL(GDALClose)(data);
    as_netcdf_ = std::make_shared<netcdf::Reader>(scratch.alias());
  }
  if (const auto own =
          as_netcdf_->find(as_netcdf_->text(as_netcdf_->require("Band1"), "grid_mapping"))) {
    mapping.attributes.clear();
    mapping.attributes_of = {as_netcdf_.get(), own->id};
  }
  return mapping;
}

bool Crs::is_in_degrees() const { return SKERRY_GDAL(OSRIsGeographic)(system_.get()) != 0; }

double Crs::metres_per_unit() const {
  return SKERRY_GDAL(OSRGetLinearUnits)(system_.get(), nullptr);
}

std::string Crs::unit_name() const {
  char* name = nullptr;
  SKERRY_GDAL(OSRGetLinearUnits)(system_.get(), &name);
  return name;
}

std::optional<double> Crs::metres_per_vertical_unit() const {
  if (SKERRY_GDAL(OSRIsVertical)(system_.get()) == 0) return z_unit_;
  return SKERRY_GDAL(OSRGetTargetLinearUnits)(system_.get(), "VERT_CS", nullptr);
}

std::optional<std::array<double, 2>> Crs::ground_metres_at(double x, double y) const {
  if (SKERRY_GDAL(OSRIsProjected)(system_.get()) == 0) return std::nullopt;
  Crs globe;
  SKERRY_GDAL(OSRCopyGeogCSFrom)(globe.system_.get(), system_.get());
  SKERRY_GDAL(OSRSetAxisMappingStrategy)(globe.system_.get(), OAMS_TRADITIONAL_GIS_ORDER);
  const std::unique_ptr<void, decltype(&OCTDestroyCoordinateTransformation)> inverse(
      SKERRY_GDAL(OCTNewCoordinateTransformation)(system_.get(), globe.system_.get()),
      SKERRY_GDAL(OCTDestroyCoordinateTransformation));
  const double step = 100 / metres_per_unit();
  std::array<double, 3> lon = {x, x + step, x};
  std::array<double, 3> lat = {y, y, y + step};
  if (!inverse || SKERRY_GDAL(OCTTransform)(inverse.get(), 3, lon.data(), lat.data(), nullptr) == 0)
    return std::nullopt;
  const double radians = SKERRY_GDAL(OSRGetAngularUnits)(globe.system_.get(), nullptr);
  const double major = SKERRY_GDAL(OSRGetSemiMajor)(system_.get(), nullptr);
  const double minor = SKERRY_GDAL(OSRGetSemiMinor)(system_.get(), nullptr);
  const auto point = [&](int k) {  // on the ellipsoid, from its centre
    const double c = std::cos(radians * lat[k]);
    const double s = std::sin(radians * lat[k]);
    const double per_length = 1 / std::hypot(major * c, minor * s);
    const double from_axis = squared(major) * c * per_length;
    return std::array{from_axis * std::cos(radians * lon[k]),
                      from_axis * std::sin(radians * lon[k]), squared(minor) * s * per_length};
  };
  std::array<double, 2> metres{};
  for (int axis = 0; axis < 2; ++axis) {
    const auto from = point(0);
    const auto to = point(axis + 1);
    metres[axis] = std::hypot(to[0] - from[0], to[1] - from[1], to[2] - from[2]) / step;
  }
  if (!std::isfinite(metres[0] + metres[1])) return std::nullopt;
  return metres;
}

bool Crs::transform(const Crs& to, std::vector<double>& x, std::vector<double>& y) const {
  const std::unique_ptr<void, decltype(&OCTDestroyCoordinateTransformation)> step(
      SKERRY_GDAL(OCTNewCoordinateTransformation)(system_.get(), to.system_.get()),
      SKERRY_GDAL(OCTDestroyCoordinateTransformation));
  const auto count = static_cast<int>(x.size());
  return step && SKERRY_GDAL(OCTTransform)(step.get(), count, x.data(), y.data(), nullptr) != 0 &&
         std::all_of(x.begin(), x.end(), [](double value) { return std::isfinite(value); });
}

Crs Crs::horizontal() const {
  const Crs copy = parse(wkt());
  SKERRY_GDAL(OSRStripVertical)(copy.system_.get());
  const std::string spelt = exported(copy.system_.get(), "FORMAT=WKT1_ESRI");
  return spelt.empty() ? copy : parse(spelt);
}

bool Crs::is_same(const Crs& other) const {
  const auto is_vertical = SKERRY_GDAL(OSRIsVertical);
  if (is_vertical(system_.get()) != 0 && is_vertical(other.system_.get()) != 0 &&
      SKERRY_GDAL(OSRIsSameVertCS)(system_.get(), other.system_.get()) == 0)
    return false;
  const Crs own = horizontal();
  const Crs theirs = other.horizontal();
  if (!own.names_datum() || !theirs.names_datum())
    SKERRY_GDAL(OSRCopyGeogCSFrom)(own.system_.get(), theirs.system_.get());
  return SKERRY_GDAL(OSRIsSame)(own.system_.get(), theirs.system_.get()) != 0;
}

bool Crs::names_datum() const {
  const char* name = SKERRY_GDAL(OSRGetAttrValue)(system_.get(), "DATUM", 0);
  return name != nullptr &&
         !std::regex_search(upper_case(name), std::regex("UNKNOWN|UNNAMED|NOT.SPECIFIED"));
}

}  // namespace skerry::io

#include "io/polygons.hpp"

#include "core/text.hpp"
#include "io/gdal.hpp"
#include "io/text_file.hpp"

#include <skerry/core/communicator.hpp>
#include <skerry/core/require.hpp>

#include <cpl_error.h>
#include <cpl_vsi.h>
#include <ogr_api.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <regex>

namespace skerry::io {
namespace {

using GeoJson = nlohmann::json;

/// From a "crs" member, as GIS programs still write it.
Crs crs_named_by(const GeoJson& member) {
  const std::string text = upper_case(member.dump().substr(0, 1000));
  if (text.find("CRS84") != std::string::npos) return Crs::parse("EPSG:4326");
  std::smatch code;
  SKERRY_REQUIRE(
      std::regex_search(text, code, std::regex(R"(EPSG(?:[:/][\d.]*[:/]|:|".*"CODE":"?)(\d+))")),
      "its crs, " << excerpt(member.dump()) << ", has no EPSG code");
  return Crs::parse("EPSG:" + code[1].str());
}

bool is_within_depth(const GeoJson& node, int depth) {
  return !node.is_structured() ||
         (depth > 0 && std::all_of(node.begin(), node.end(), [&](const GeoJson& item) {
            return is_within_depth(item, depth - 1);
          }));
}

std::int64_t count_positions(const GeoJson& coordinates) {
  if (!coordinates.is_array()) return 1;
  if (!coordinates.empty() && !coordinates[0].is_array()) return 1;
  std::int64_t count = 0;
  for (const GeoJson& item : coordinates) count += count_positions(item);
  return count;
}

/// Takes out what GDAL must not see: it would fetch a "crs" that is a link. Returns the number of
/// positions, because GDAL drops a malformed ring or geometry without a word.
std::int64_t keep_geometry(GeoJson& node, std::optional<Crs>& crs) {
  if (!node.is_structured()) return 0;
  std::int64_t positions = 0;
  for (auto member = node.begin(); member != node.end();) {
    const std::string key = node.is_object() ? upper_case(member.key()) : "";
    if (key == "CRS" && member->is_object() && !crs) crs = crs_named_by(*member);
    if (key == "PROPERTIES") *member = GeoJson::object();
    positions += key == "COORDINATES" ? count_positions(*member) : keep_geometry(*member, crs);
    member = key == "CRS" ? node.erase(member) : std::next(member);
  }
  return positions;
}

/// GDAL reads copies in memory with one driver, so that it never sees a user's path.
class VectorFile {
 public:
  explicit VectorFile(const std::string& path)
      : path_(path),
        stem_("/vsimem/skerry" + std::to_string(reinterpret_cast<std::uintptr_t>(this))) {}
  VectorFile(const VectorFile&) = delete;
  VectorFile& operator=(const VectorFile&) = delete;
  ~VectorFile() {
    if (data_ != nullptr) SKERRY_GDAL(GDALClose)(data_);
    for (const auto& part : parts_) SKERRY_GDAL(VSIUnlink)(part.first.c_str());
  }

  /// Calls take(geometry, place) for each part of each feature, all of which must be of `type`.
  template <class Feature, class Take>
  Features<Feature> read(OGRwkbGeometryType type, const char* noun, const Take& take) {
    const InputFile file(path_);
    Features<Feature> features{{}, {}, {path_}};
    const std::string start = file.read_text(0, 4);
    SKERRY_REQUIRE(start != "SQLi" && start != "PK\3\4",
                   path_ << ": only GeoJSON and a shapefile's .shp are read; unpack it, or convert "
                            "it with ogr2ogr");
    features.crs = start == std::string("\0\0\x27\x0a", 4) ? open_shapefile(file, features.files)
                                                           : open_geojson(file);
    OGRLayerH layer = SKERRY_GDAL(GDALDatasetGetLayer)(data_, 0);
    const auto next = SKERRY_GDAL(OGR_L_GetNextFeature);
    for (std::int64_t count = 1; layer != nullptr; ++count) {
      const std::unique_ptr<void, decltype(&OGR_F_Destroy)> feature(next(layer),
                                                                    SKERRY_GDAL(OGR_F_Destroy));
      require_no_failure();
      if (!feature) break;
      const std::string place = path_ + ", feature " + std::to_string(count);
      for_each_part(SKERRY_GDAL(OGR_F_GetGeometryRef)(feature.get()), [&](OGRGeometryH part) {
        SKERRY_REQUIRE(type_of(part) == type, place << " is a "
                                                    << SKERRY_GDAL(OGR_G_GetGeometryName)(part)
                                                    << ", but " << noun << "s are needed");
        features.all.push_back(take(part, place));
        unread_positions_ -= count_points(part);
      });
    }
    SKERRY_REQUIRE(unread_positions_ <= 0,
                   path_ << ": " << unread_positions_
                         << " of its points are in a geometry with a wrong type or wrong brackets");
    SKERRY_REQUIRE(!features.all.empty(), path_ << ": it holds no " << noun);
    return features;
  }

 private:
  static void register_driver(const std::string& name) {
    reinterpret_cast<void (*)()>(gdal_symbol(("RegisterOGR" + name).c_str()))();
  }

  static OGRwkbGeometryType type_of(OGRGeometryH geometry) {
    return SKERRY_GDAL(OGR_GT_Flatten)(SKERRY_GDAL(OGR_G_GetGeometryType)(geometry));
  }

  static std::int64_t count_points(OGRGeometryH geometry) {
    if (type_of(geometry) == wkbLineString) return SKERRY_GDAL(OGR_G_GetPointCount)(geometry);
    std::int64_t count = 0;
    for (int k = 0; k < SKERRY_GDAL(OGR_G_GetGeometryCount)(geometry); ++k)
      count += count_points(SKERRY_GDAL(OGR_G_GetGeometryRef)(geometry, k));
    return count;
  }

  template <class Visit>
  static void for_each_part(OGRGeometryH geometry, const Visit& visit) {
    if (geometry == nullptr || SKERRY_GDAL(OGR_G_IsEmpty)(geometry) != 0) return;
    if (SKERRY_GDAL(OGR_GT_IsSubClassOf)(type_of(geometry), wkbGeometryCollection) == 0)
      return visit(geometry);
    for (int k = 0; k < SKERRY_GDAL(OGR_G_GetGeometryCount)(geometry); ++k)
      for_each_part(SKERRY_GDAL(OGR_G_GetGeometryRef)(geometry, k), visit);
  }

  std::optional<Crs> open_shapefile(const InputFile& file, std::vector<std::string>& files) {
    add(".shp", file.map(), file.size());
    for (const std::string suffix : {".shx", ".dbf"}) {  // the table marks deleted features
      std::filesystem::path path = path_;
      if (!exists(path.replace_extension(upper_case(suffix)))) path.replace_extension(suffix);
      if (suffix == ".dbf" && !exists(path)) continue;
      const InputFile part(files.emplace_back(path));
      add(suffix, part.map(), part.size());
    }
    register_driver("Shape");
    open(stem_ + ".shp", "ESRI Shapefile");
    return Crs::beside(path_);
  }

  std::optional<Crs> open_geojson(const InputFile& file) {
    GeoJson root;
    try {
      root = GeoJson::parse(read_text(file));
    } catch (const GeoJson::exception& error) {
      const std::string cause = printable(error.what());
      throw InputError(
          path_ + ": neither GeoJSON nor a shapefile: " + cause.substr(cause.find("] ") + 2, 200));
    }
    SKERRY_REQUIRE(is_within_depth(root, 32), path_ << ": it is nested too deeply for GeoJSON");
    std::optional<Crs> crs;
    unread_positions_ = named_at(path_, [&] { return keep_geometry(root, crs); });
    const auto text = std::make_shared<std::string>(root.dump());
    add(".geojson", {text, text->data()}, static_cast<std::int64_t>(text->size()));
    register_driver("GeoJSON");
    open("GeoJSON:" + stem_ + ".geojson", "GeoJSON");
    return crs;
  }

  void add(const std::string& suffix, std::shared_ptr<void> bytes, std::int64_t size) {
    const auto& [name, kept] = parts_.emplace_back(stem_ + suffix, std::move(bytes));
    auto* first = static_cast<GByte*>(kept.get());
    SKERRY_GDAL(VSIFCloseL)(SKERRY_GDAL(VSIFileFromMemBuffer)(name.c_str(), first, size, 0));
  }

  void open(const std::string& name, const char* driver) {
    const std::array<const char*, 2> allowed = {driver, nullptr};
    SKERRY_GDAL(CPLErrorReset)();
    data_ = SKERRY_GDAL(GDALOpenEx)(name.c_str(), GDAL_OF_VECTOR, allowed.data(), nullptr, nullptr);
    require_no_failure();
    SKERRY_REQUIRE(data_ != nullptr, path_ << ": it is damaged, or no " << driver);
  }

  /// GDAL goes on after a geometry that it cannot read.
  void require_no_failure() const {
    if (SKERRY_GDAL(CPLGetLastErrorType)() < CE_Failure) return;
    const std::string cause = printable(SKERRY_GDAL(CPLGetLastErrorMsg)());
    throw InputError(path_ + ": it is damaged: " +
                     std::regex_replace(cause.substr(0, 200), std::regex(stem_), "the "));
  }

  std::string path_, stem_;
  std::vector<std::pair<std::string, std::shared_ptr<void>>> parts_;
  GDALDatasetH data_ = nullptr;
  std::int64_t unread_positions_ = 0;  ///< of GeoJSON
};

Line points_of(OGRGeometryH line, const std::string& place) {
  Line points(SKERRY_GDAL(OGR_G_GetPointCount)(line));
  if (points.empty()) return points;
  constexpr int stride = sizeof points[0];
  SKERRY_GDAL(OGR_G_GetPoints)(line, points[0].data(), stride, &points[0][1], stride, nullptr, 0);
  for (const auto& [x, y] : points)
    SKERRY_REQUIRE(std::fabs(x) + std::fabs(y) < 1e15,
                   place << " has a point at " << x << ", " << y);
  return points;
}

}  // namespace

Features<Polygon> read_polygons(const std::string& path) {
  return VectorFile(path).read<Polygon>(
      wkbPolygon, "polygon", [](OGRGeometryH part, const std::string& place) {
        Polygon rings(SKERRY_GDAL(OGR_G_GetGeometryCount)(part));
        for (int k = 0; k < static_cast<int>(rings.size()); ++k) {
          Line& ring = rings[k] = points_of(SKERRY_GDAL(OGR_G_GetGeometryRef)(part, k), place);
          if (!ring.empty() && ring.front() == ring.back()) ring.pop_back();
          SKERRY_REQUIRE(ring.size() >= 3, place << " has a ring of fewer than 3 corners");
        }
        return rings;
      });
}

Features<Line> read_lines(const std::string& path) {
  return VectorFile(path).read<Line>(
      wkbLineString, "line", [](OGRGeometryH part, const std::string& place) {
        Line line = points_of(part, place);
        SKERRY_REQUIRE(line.size() >= 2, place << " has a line of one point");
        return line;
      });
}

}  // namespace skerry::io

#include "io/esri_grid.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace skerry::io {
namespace {

class Words {
 public:
  explicit Words(const std::string& path) : lines_(path) {}

  std::string place() const { return lines_.path() + ", line " + std::to_string(lines_.number()); }

  /// Empty at the end.
  std::string_view next() {
    while ((rest_ = trimmed(rest_)).empty()) {
      if (!lines_.next()) return {};
      rest_ = lines_.line();
    }
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" \t"));
    rest_.remove_prefix(word.size());
    return word;
  }

  /// GIS programs write decimal commas in some locales, and never marks of thousands.
  double number(std::string_view word) const {
    std::string text(word);
    std::replace(text.begin(), text.end(), ',', '.');
    const auto value = parse_number(text);
    SKERRY_REQUIRE(value && !std::isinf(*value),
                   place() << ": " << excerpt(word) << " is not a number");
    return *value;
  }

 private:
  LineReader lines_;
  std::string_view rest_;
};

}  // namespace

EsriGrid read_esri_grid(const std::string& path) {
  static const std::set<std::string> keys = {"NCOLS",     "NROWS",       "XLLCORNER", "YLLCORNER",
                                             "XLLCENTER", "YLLCENTER",   "CELLSIZE",  "DX",
                                             "DY",        "NODATA_VALUE"};
  Words words(path);
  std::map<std::string, double> header;
  std::string_view word = words.next();
  for (std::string key; keys.count(key = upper_case(word)) != 0; word = words.next())
    header[key] = words.number(words.next());
  SKERRY_REQUIRE(!header.empty(),
                 path << ": neither NetCDF nor an ESRI ASCII grid: it starts " << excerpt(word));
  const auto entry = [&](const std::string& name, const std::string& otherwise = "") {
    const auto found = header.find(header.count(name) != 0 ? name : otherwise);
    SKERRY_REQUIRE(found != header.end() && std::isfinite(found->second),
                   words.place() << ": the header lacks " << name);
    return found->second;
  };
  const auto count = [&](const std::string& name) {
    SKERRY_REQUIRE(
        entry(name) >= 1 && entry(name) < 0x1p31 && entry(name) == std::floor(entry(name)),
        path << ": " << name << " is " << entry(name) << ", but must be a positive whole number");
    return static_cast<std::int64_t>(entry(name));
  };
  EsriGrid grid{count("NCOLS"),
                count("NROWS"),
                entry("XLLCORNER", "XLLCENTER"),
                entry("YLLCORNER", "YLLCENTER"),
                entry("CELLSIZE", "DX"),
                entry("CELLSIZE", "DY"),
                {}};
  SKERRY_REQUIRE(grid.dx > 0 && grid.dy > 0, path << ": CELLSIZE must be positive");
  grid.x += header.count("XLLCORNER") != 0 ? grid.dx / 2 : 0;
  grid.y += header.count("YLLCORNER") != 0 ? grid.dy / 2 : 0;
  const double no_data = header.count("NODATA_VALUE") != 0 ? header["NODATA_VALUE"] : -9999;
  for (; !word.empty(); word = words.next()) {
    const double value = words.number(word);
    grid.values.push_back(value == no_data ? NAN : value);
  }
  SKERRY_REQUIRE(static_cast<std::int64_t>(grid.values.size()) == grid.columns * grid.rows,
                 words.place() << ": there are " << grid.values.size()
                               << " values, but the header says " << grid.rows << " rows of "
                               << grid.columns);
  return grid;
}

}  // namespace skerry::io

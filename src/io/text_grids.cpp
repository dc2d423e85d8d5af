#include "io/text_grids.hpp"

#include "core/text.hpp"
#include "io/raster_pages.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <map>

namespace skerry::io {
namespace {

/// The words of a text, parted by blanks and line ends. A large file is not held whole.
class GridWords {
 public:
  explicit GridWords(const InputFile& file) : file_(file) {
    const std::string start = file.read_text(0, 8192);
    const bool is_ascii =
        std::all_of(start.begin(), start.end(), [](unsigned char c) { return c > 0 && c < 128; });
    if (is_ascii && file.size() > piece) return;
    text_ = read_text(file);
    offset_ = file.size();
  }

  /// Empty at the end. Valid until the next call.
  std::string_view next() {
    for (; has(position_) && is_blank(text_[position_]); ++position_) {
      if (text_[position_] == '\r' || (text_[position_] == '\n' && before_ != '\r')) ++line_ends_;
      before_ = text_[position_];
    }
    std::size_t length = 0;
    while (length < 1000 && has(position_ + length) && !is_blank(text_[position_ + length]))
      ++length;
    if (length > 0) line_ = line_ends_ + 1;
    before_ = ' ';
    position_ += length;
    return std::string_view(text_).substr(position_ - length, length);
  }

  std::int64_t line() const { return line_; }  ///< of the last word
  std::string place() const { return file_.path() + ", line " + std::to_string(line_); }

  /// GIS programs write decimal commas in some locales, and never marks of thousands.
  static std::optional<double> number_in(std::string_view word) {
    std::string copy(word);
    std::replace(copy.begin(), copy.end(), ',', '.');
    return parse_number(copy);
  }

  double number(std::string_view word) const {
    const auto value = number_in(word);
    SKERRY_REQUIRE(value && !std::isinf(*value),
                   place() << ": " << excerpt(word) << " is not a number");
    return *value;
  }

 private:
  static constexpr std::int64_t piece = 1 << 20;

  static bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

  /// May drop the text before the present position, and move that.
  bool has(std::size_t at) {
    if (at < text_.size()) return true;
    if (offset_ >= file_.size()) return false;
    text_.erase(0, std::exchange(position_, 0));
    text_ += file_.read_text(std::exchange(offset_, offset_ + piece), piece);
    return true;
  }

  const InputFile& file_;
  std::string text_;
  std::size_t position_ = 0;
  std::int64_t offset_ = 0, line_ends_ = 0, line_ = 1;
  char before_ = ' ';
};

/// ESRI's name for a word of a header, or empty.
std::string header_key(std::string_view word) {
  static const std::map<std::string, std::string> others = {
      {"MX", "NCOLS"},           {"MY", "NROWS"},      {"XLOWER", "XLLCENTER"},
      {"YLOWER", "YLLCENTER"},   {"XLL", "XLLCENTER"}, {"YLL", "YLLCENTER"},
      {"NODATA", "NODATA_VALUE"}};
  std::string key = upper_case(word);
  if (const auto other = others.find(key); other != others.end()) return other->second;
  for (const char* own : {"NCOLS", "NROWS", "XLLCORNER", "YLLCORNER", "XLLCENTER", "YLLCENTER",
                          "CELLSIZE", "DX", "DY", "NODATA_VALUE", "MT", "T0", "DT"}) {
    if (key == own) return key;
  }
  return "";
}

using GridHeader = std::map<std::string, double>;

/// Leaves the first value after it in `first`.
GridHeader read_grid_header(GridWords& words, const InputFile& file, bool allows_times,
                            std::vector<double>& first) {
  GridHeader header;
  std::string word(words.next());
  const std::string start = word;
  for (; !header_key(word).empty(); word = words.next())
    header[header_key(word)] = words.number(words.next());
  if (header.empty() && GridWords::number_in(word)) {  // as GeoClaw has it
    for (; !word.empty() && first.size() < 3; word = words.next()) {
      const std::string key = header_key(word);
      if (key.empty() || first.empty()) {
        if (header.empty() && !GridWords::number_in(word)) break;
        first.push_back(words.number(word));
        continue;
      }
      if (key == "CELLSIZE" && first.size() == 2) {
        header.insert({{"DX", first[0]}, {"DY", first[1]}});
      } else {
        SKERRY_REQUIRE(first.size() == 1, words.place() << ": " << word << " has two numbers");
        header[key] = first[0];
      }
      first.clear();
    }
  }
  SKERRY_REQUIRE(!header.empty(), file.path()
                                      << ": neither NetCDF nor an ESRI ASCII grid nor a GeoTIFF"
                                      << (allows_times ? " nor a dtopo file of type 2 or 3" : "")
                                      << ": it starts " << excerpt(start));
  SKERRY_REQUIRE(allows_times || header.count("MT") == 0,
                 file.path() << ": it is a dtopo file, with times, where one map is needed");
  if (!word.empty()) first.push_back(words.number(word));
  return header;
}

}  // namespace

Raster open_text_grid(const InputFile& file, const RasterOptions& options) {
  const std::string& path = file.path();
  GridWords words(file);
  std::vector<double> values;
  GridHeader header = read_grid_header(words, file, options.allows_times, values);
  const auto entry = [&](const std::string& name, const std::string& otherwise = "") {
    const auto found = header.find(header.count(name) != 0 ? name : otherwise);
    SKERRY_REQUIRE(found != header.end() && std::isfinite(found->second),
                   path << ": the header lacks " << name);
    return found->second;
  };
  const auto count_of = [&](const std::string& size, const char* spacing, double step) {
    const double length = entry(size);
    SKERRY_REQUIRE(length >= 1 && length < 0x1p31 && length == std::floor(length) && step > 0,
                   path << ": " << size << " is " << length << " and " << spacing << " " << step
                        << ", but both must be positive, and the first whole");
    return static_cast<std::int64_t>(length);
  };
  const auto axis = [&](const std::string& name, const std::string& size) {
    entry(size);
    const double step = entry("CELLSIZE", "D" + name);
    const double half = header.count(name + "LLCORNER") != 0 ? step / 2 : 0;
    const std::int64_t count = count_of(size, "CELLSIZE", step);
    return pixel_axis(count, entry(name + "LLCORNER", name + "LLCENTER") + half, step);
  };
  Raster raster;
  raster.x = axis("X", "NCOLS");
  raster.y = axis("Y", "NROWS");
  const bool has_times = header.count("MT") != 0;
  const std::int64_t frames =
      has_times ? count_of("MT", "DT", entry("MT") == 1 ? 1 : entry("DT")) : 1;
  const std::int64_t columns = raster.x.count;
  const std::int64_t rows = raster.y.count;

  std::optional<UnpackedGrid> unpacked;
  if (static_cast<double>(columns * rows) > options.most_held && !has_times)
    unpacked.emplace(path, columns);
  const double no_data = header.emplace("NODATA_VALUE", -9999).first->second;
  std::int64_t written = 0;
  const auto finish_values = [&] {
    std::replace(values.begin(), values.end(), no_data, double{NAN});
    if (!unpacked) return;
    const auto count = static_cast<std::int64_t>(values.size());
    unpacked->write(std::exchange(written, written + count), values.data(), count);
    values.clear();
  };
  for (std::string_view word; !(word = words.next()).empty();) {
    values.push_back(words.number(word));
    if (unpacked && values.size() >= 1 << 16) finish_values();
  }
  finish_values();
  const std::int64_t count = written + static_cast<std::int64_t>(values.size());
  SKERRY_REQUIRE(count % frames == 0 && count / frames == columns * rows,
                 words.place() << ": there are " << count << " values, but the header says "
                               << (has_times ? std::to_string(frames) + " times " : "") << rows
                               << " rows of " << columns);
  for (std::int64_t k = 0; k < frames && has_times; ++k)
    raster.times.values.push_back(entry("T0") + (k > 0 ? static_cast<double>(k) * entry("DT") : 0));

  raster.crs = Crs::beside(path);
  raster.read = [columns, rows, all = std::make_shared<std::vector<double>>(std::move(values))](
                    const RasterWindow& window) {
    std::vector<double> part(window.columns * window.rows);
    for (std::int64_t row = 0; row < window.rows; ++row) {
      std::copy_n(&(*all)[(window.frame * rows + window.row + row) * columns + window.column],
                  window.columns, &part[row * window.columns]);
    }
    return part;
  };
  if (unpacked) raster.read = *unpacked;
  return raster;
}

}  // namespace skerry::io

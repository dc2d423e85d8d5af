#pragma once

// The text files that describe a run of the C++ UEB or of UEBFortran, and its watershed. A `place`
// is a file and a line.

#include "io/netcdf/grid.hpp"
#include "io/number_lines.hpp"
#include "io/ueb/codes.hpp"

namespace skerry::io::ueb {

/// One of UEB's text files. It starts on its first line, which is a title.
class DeckFile : public NumberLines {
 public:
  explicit DeckFile(const std::string& path) : NumberLines(path) { rewind(); }

  void rewind();

  /// What stands before the line's colon, if that is one word.
  std::string code() const;

  /// The path of an input below `folder` whose name, with `suffix`, exists in some letter case. A
  /// name may hold blanks and backslashes. The result lacks the suffix if `suffix` is not empty.
  std::string input(const std::string& what, const std::string& folder,
                    const std::string& suffix = "");

  /// A relative path that stays within its folder.
  std::string output(const std::string& what);
};

struct Parameter {
  double value;
  std::string place;
};

struct SiteVariable {
  std::optional<double> value;  ///< for all cells; with neither this nor a file, the default
  std::string file, variable;
  std::string place;
};

struct Source {
  enum class Kind { none, text, netcdf, constant, host };  ///< the last through the BMI

  Kind kind = Kind::none;
  double value = 0;
  std::vector<std::string> files;
  std::string variable, time;                  ///< in NetCDF files; an empty `time` is looked for
  std::optional<std::array<double, 2>> range;  ///< outside which values are missing
  std::string place;
  std::string problem;  ///< with its line, which matters only if the source is needed

  bool is_series() const { return kind == Kind::text || kind == Kind::netcdf; }
};

struct PointOutput {
  std::int64_t row, column;
  std::string file;
  std::string place;
};

struct Variable {
  int column;  ///< among column_symbols
  std::string symbol, units;
};

struct GridOutput {
  Variable variable;
  std::string file;
};

struct ZoneOutput {
  Variable variable;
  bool is_mean;  ///< else a sum
};

struct WatershedFile {
  std::string path, variable, y, x;
  std::string place;
  bool may_be_mask = false;  ///< if every cell is 0 or 1, those of 0 are outside
};

using netcdf::Cells;

/// A deck's grid and its zones.
class Watershed : public netcdf::Grid {
 public:
  /// Throws InputError.
  explicit Watershed(const WatershedFile& names);

  /// The zones' own numbers, rising.
  const std::vector<std::int32_t>& zone_numbers() const { return zone_numbers_; }

  /// A place among those, or -1 for a cell outside.
  std::int32_t zone(std::int64_t cell) const { return zone_[cell]; }

  Cells cells_inside() const;

 private:
  std::vector<std::int32_t> zone_numbers_, zone_;
};

/// Input paths are ready to open. Output paths are relative.
struct Deck {
  std::vector<std::string> files;  ///< its own text files, from the control file on
  WatershedFile watershed;
  Time start, end;
  int steps_per_day;
  double utc_offset;
  bool has_daily_records;
  std::int64_t stride;
  int grid_order, zone_order;

  std::array<Parameter, parameter_codes.size()> parameters;
  std::array<SiteVariable, site_codes.size()> site;
  std::array<Source, input_codes.size()> sources;

  std::vector<PointOutput> points;
  std::vector<GridOutput> grids;
  std::vector<ZoneOutput> zone_outputs;
  std::string zone_file;

  std::vector<std::string> warnings;

  /// Every file that it names as an input.
  std::vector<std::string> inputs() const;
};

/// Throws InputError for whatever is wrong with the form of the files.
Deck read_deck(const std::string& control_file, bool with_outputs = true);

}  // namespace skerry::io::ueb

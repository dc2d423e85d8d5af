#include "io/ueb/deck.hpp"

#include "core/text.hpp"
#include "io/time_text.hpp"
#include "io/ueb/deck_parts.hpp"
#include "io/units.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace skerry::io::ueb {
namespace {

namespace fs = std::filesystem;

std::string with_slashes(std::string name) {
  std::replace(name.begin(), name.end(), '\\', '/');
  return name;
}

/// Each entry of a parameter, site or input control file starts with a line `code: description`.
/// Calls read(index, code) for each of `codes`, on the line after the one that starts its entry. An
/// entry is known by its code, in any order. One of an unknown code takes its position, as all do
/// in UEB, or is skipped if no code is lacking.
template <std::size_t Count, class Read>
void for_each_entry(DeckFile& file, const std::array<const char*, Count>& codes, const Read& read) {
  std::array<bool, Count> is_named{};
  while (file.next_line()) {
    if (const int index = index_of(file.code(), codes); index >= 0) is_named[index] = true;
  }
  const auto first_lacking = [](const std::array<bool, Count>& flags) {
    return static_cast<std::size_t>(std::find(flags.begin(), flags.end(), false) - flags.begin());
  };
  const auto name = [&](std::size_t index) {
    return fmt::format("entry {} of {}, {}", index + 1, Count, codes.at(index));
  };
  file.rewind();
  std::array<bool, Count> is_read{};
  for (std::size_t position = 0; first_lacking(is_read) < Count;) {
    file.require_line(name(first_lacking(is_read)));
    const int written = index_of(file.code(), codes);
    if (written < 0 && first_lacking(is_named) == Count) continue;
    const std::size_t index = written < 0 ? position : written;
    if (written < 0 && (index >= Count || is_named[index])) {
      file.fail(
          fmt::format("{} starts with none of UEB's codes, and is not in the place of {}, which "
                      "is lacking",
                      excerpt(file.line()), name(first_lacking(is_named))));
    }
    if (is_read[index]) {
      file.fail(fmt::format("the code {} comes a second time, before {}", codes[index],
                            name(first_lacking(is_read))));
    }
    file.require_line("the value of " + name(index));
    read(static_cast<int>(index), codes[index]);
    is_read[index] = true;
    ++position;
  }
}

Time read_time(DeckFile& file, const std::string& what) {
  file.require_line(what);
  const Time time = file.time(what);
  return time_at(time.day, std::round(time.hour * 3600) / 3600);
}

/// Where the names in a deck start. That is the control file's folder, but NextGen's decks name
/// their files from the folder in which it runs, as in ./data/ueb/param.dat.
std::string base_folder(DeckFile control) {
  std::string own = folder_of(control.path());
  if (!control.next_line()) return own;
  const std::string name = with_slashes(control.word("the parameter file"));
  if (find_input(own, name, control.place())) return own;
  fs::path above = fs::absolute(own.empty() ? "." : own);
  const fs::path folders = fs::path(name).lexically_normal().parent_path();
  for (auto part = folders.begin(); part != folders.end(); ++part) above /= "..";
  std::error_code error;
  if (fs::equivalent(above / folders, own.empty() ? "." : own, error) &&
      fs::exists(above / name, error))
    return above;
  return !folders.empty() && fs::is_regular_file(name, error) ? "" : own;
}

class DeckReader {
 public:
  DeckReader(const DeckFile& control, bool with_outputs)
      : folder_(base_folder(control)), with_outputs_(with_outputs) {
    deck_.files = {control.path()};
    read_control(control);
    read_parameters(DeckFile(deck_.files[1]), deck_);
    read_site(DeckFile(deck_.files[2]), folder_, deck_);
    read_sources(DeckFile(deck_.files[3]));
    if (with_outputs) read_outputs(DeckFile(deck_.files[4]));
  }

  Deck take() { return std::move(deck_); }

 private:
  void read_control(DeckFile file) {
    for (const char* what : {"the parameter file", "the site file", "the input control file",
                             "the output control file"}) {
      file.require_line(what);
      if (with_outputs_ || deck_.files.size() < 4) deck_.files.push_back(file.input(what, folder_));
    }
    file.require_line("the aggregated output file");
    if (with_outputs_) deck_.zone_file = file.output("the aggregated output file");
    WatershedFile& watershed = deck_.watershed;
    file.require_line("the watershed file");
    watershed.path = file.input("the watershed file", folder_);
    file.require_line("the watershed's variable");
    watershed.variable = file.word("the watershed's variable");
    watershed.y = file.word("the name of the y coordinate");
    watershed.x = file.word("the name of the x coordinate");
    watershed.place = file.place();
    watershed.may_be_mask = true;
    read_clock(file, deck_, false);
    file.require_line("the flag for daily records");
    deck_.has_daily_records = file.integer("the flag for daily records", 0, 1) == 1;

    file.require_line("the output stride");
    deck_.stride = file.integer("the output stride", 1, largest_count);
    int numbers = 0;
    for (; numbers < 4 && file.has_number(); ++numbers) file.number("an integer after the stride");
    if (numbers == 4) {  // the manual's form, with the orders on the same line
      file.hold_line();
      file.next_line();
      for (int skipped = 0; skipped < 3; ++skipped) file.number("");
    } else {
      file.require_line("the orders of the outputs' dimensions");
    }
    deck_.grid_order = static_cast<int>(file.integer("the order of gridded outputs", 0, 2));
    deck_.zone_order = static_cast<int>(file.integer("the order of aggregated outputs", 0, 1));
  }

  void read_source(DeckFile& file, const std::string& code, Source& source) const {
    if (source.kind == Source::Kind::constant) source.value = file.number(code);
    if (source.kind == Source::Kind::host)
      source.value = file.has_number() ? file.number(code) : NAN;
    if (source.kind == Source::Kind::text)
      source.files = {file.input("the file of " + code, folder_)};
    if (source.kind != Source::Kind::netcdf) return;
    const std::string stem = file.input("the first file of " + code, folder_, "0.nc");
    source.variable = file.word("the NetCDF variable of " + code);
    source.time = file.word("the time dimension of " + code);
    const std::int64_t count = file.integer("the number of files of " + code, 1, largest_count);
    for (std::int64_t index = 0; index < count; ++index) {
      const std::string name = fmt::format("{}{}.nc", stem, index);
      const auto found = find_input("", name, file.place());
      if (!found)
        file.fail(fmt::format("file {} of {}, {}, does not exist", index + 1, code, name));
      source.files.push_back(*found);
    }
  }

  void read_sources(DeckFile file) {
    for_each_entry(file, input_codes, [&](int entry, const std::string& code) {
      Source& source = deck_.sources[entry];
      source.kind = static_cast<Source::Kind>(file.integer("the flag of " + code, -1, 3) + 1);
      source.place = file.place();
      if (source.kind == Source::Kind::none) {
        // The line that holds the place may be left out, as it is in a site file.
        if (file.next_line() && index_of(file.code(), input_codes) >= 0) file.hold_line();
        return;
      }
      file.require_line("the source of " + code);
      source.place = file.place();
      try {
        read_source(file, code, source);
      } catch (const InputError& error) {
        source.problem = error.what();
      }
    });
  }

  static Variable read_symbol(DeckFile& file) {
    const std::string symbol = file.word("the symbol");
    const int column = index_of(upper_case(symbol) == "WS" ? "SWE" : symbol, column_symbols);
    if (column < 0) file.fail(excerpt(symbol) + " is not the symbol of one of UEB's 70 outputs");
    return {column, symbol, ""};
  }

  /// Outputs are in UEB's units whatever their label, so a label that names another gives way.
  void read_units(DeckFile& file, Variable& variable) {
    variable.units = file.word("the units");
    const std::string own = output_columns.at(variable.column).units;
    const auto is_label_of = [&](const std::string& unit) {
      const auto convert = find_conversion(variable.units, unit);
      return convert && !convert->changes_values();
    };
    const bool is_hourly_total =
        deck_.steps_per_day == 24 && is_label_of(own.substr(0, own.rfind("/h")));
    if (own.empty() || !is_unit(variable.units) || is_label_of(own) || is_hourly_total) return;
    deck_.warnings.push_back(fmt::format("{}: {} is in {}, and is labelled so, not {}",
                                         file.place(), variable.symbol, own,
                                         excerpt(variable.units)));
    variable.units = own;
  }

  void read_zone_output(DeckFile& file) {
    Variable variable = read_symbol(file);
    read_units(file, variable);
    const std::string written = file.word("AVE or SUM");
    const std::string upper = upper_case(written);
    const std::string operation =
        upper.substr(0, upper.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ"));
    if (operation != "AVE" && operation != "SUM") {
      file.fail("the operation is " + excerpt(written) + ", but must be AVE or SUM");
    }
    const auto is_taken = [&] {
      return std::any_of(
          deck_.zone_outputs.begin(), deck_.zone_outputs.end(),
          [&](const ZoneOutput& other) { return other.variable.symbol == variable.symbol; });
    };
    if (is_taken()) {
      variable.symbol += "_" + operation;
      if (is_taken()) file.fail("this aggregated output is listed already");
      deck_.warnings.push_back(file.place() + ": the name is taken, so this variable is called " +
                               variable.symbol);
    }
    deck_.zone_outputs.push_back({variable, operation == "AVE"});
  }

  template <class ReadLine>
  static void read_group(DeckFile& file, const std::string& kind, const ReadLine& read_line) {
    const std::string what = "the number of " + kind + " outputs";
    file.require_line(what);
    const std::int64_t count = file.integer(what, 0, largest_count);
    for (std::int64_t index = 1; index <= count; ++index) {
      file.require_line(fmt::format("{} output {} of {}", kind, index, count));
      read_line();
    }
  }

  void read_outputs(DeckFile file) {
    read_group(file, "point", [&] {
      deck_.points.push_back({file.integer("the point's row", 0, largest_count),
                              file.integer("the point's column", 0, largest_count),
                              file.output("the point's file"), file.place()});
    });
    read_group(file, "gridded", [&] {
      GridOutput grid{read_symbol(file), file.output("the grid's file")};
      read_units(file, grid.variable);
      deck_.grids.push_back(grid);
    });
    read_group(file, "aggregated", [&] { read_zone_output(file); });
  }

  std::string folder_;
  bool with_outputs_;
  Deck deck_ = {};
};

}  // namespace

std::optional<std::string> find_input(const std::string& folder, const std::string& name,
                                      const std::string& place) {
  fs::path found = folder;
  std::error_code error;
  for (const fs::path& part : fs::path(with_slashes(name))) {
    if (fs::exists(found / part, error)) {
      found /= part;
      continue;
    }
    std::vector<fs::path> alike;
    for (const auto& entry : fs::directory_iterator(found.empty() ? "." : found, error)) {
      const fs::path other = entry.path().filename();
      if (upper_case(other.string()) == upper_case(part.string())) alike.push_back(found / other);
    }
    if (alike.empty()) return std::nullopt;
    std::sort(alike.begin(), alike.end());
    SKERRY_REQUIRE(alike.size() == 1, place << ": " << excerpt(name) << " could be "
                                            << alike[0].string() << " or " << alike[1].string());
    found = alike[0];
  }
  return found;
}

void read_clock(DeckFile& file, Deck& deck, bool ends_with_a_step) {
  deck.start = read_time(file, "the start");
  deck.end = read_time(file, "the end");
  if (hours_between(deck.start, deck.end) < (ends_with_a_step ? 0 : 2.0 / 3600)) {
    file.fail("the end, " + format_time(deck.end) + ", is not after the start, " +
              format_time(deck.start));
  }
  file.require_line("the time step");
  const double dt = file.number("the time step");
  const double steps = std::round(24 / dt);
  if (!(steps >= 1 && steps <= 86400 && std::fabs(dt - 24 / steps) <= 0.001 + 1e-12)) {
    file.fail(fmt::format("the time step, {:g} h, does not divide a day", dt));
  }
  deck.steps_per_day = static_cast<int>(steps);
  if (ends_with_a_step) deck.end = time_at(deck.end.day, deck.end.hour + 24 / steps);
  file.require_line("the offset from UTC");
  deck.utc_offset = file.number("the offset from UTC");
  if (!(std::fabs(deck.utc_offset) <= 24)) {
    file.fail(fmt::format("the offset from UTC is {:g}, but must be in hours", deck.utc_offset));
  }
}

void read_parameters(DeckFile file, Deck& deck) {
  for_each_entry(file, parameter_codes, [&](int entry, const std::string& code) {
    deck.parameters[entry] = {file.number(code), file.place()};
  });
}

void read_site(DeckFile file, const std::string& folder, Deck& deck) {
  for_each_entry(file, site_codes, [&](int entry, const std::string& code) {
    const std::int64_t flag = file.integer("the flag of " + code, -1, 1);
    SiteVariable& variable = deck.site[entry];
    if (flag >= 0) file.require_line("the value of " + code);
    variable.place = file.place();
    if (flag == 0) variable.value = file.number(code);
    if (flag == 1 && TaggedFile::is_on_line(file)) {
      TaggedFile map(file, "the file of " + code, folder);
      variable.file = map.path;
      variable.variable = map.tags["D"];
    } else if (flag == 1 && code != "apr") {
      variable.file = file.input("the file of " + code, folder);
      variable.variable = file.word("the NetCDF variable of " + code);
    }
    if (flag < 0 && (code == "latitude" || code == "longitude")) {
      file.fail(code + " has the flag -1, but there is no default for it");
    }
  });
}

void DeckFile::rewind() {
  lines_.rewind();
  lines_.next();
  is_held_ = false;
}

std::string DeckFile::code() const {
  const std::string_view line = lines_.line();
  const std::string_view code = trimmed(line.substr(0, line.find(':')));
  const bool is_code = line.find(':') != std::string_view::npos &&
                       code.find_first_of(blanks) == std::string_view::npos;
  return is_code ? std::string(code) : "";
}

std::string DeckFile::input(const std::string& what, const std::string& folder,
                            const std::string& suffix) {
  skip_blanks();
  const std::string_view line = rest_;
  const std::string first = word(what);
  // Nothing marks where a name ends, so longer ones are tried until one exists.
  std::string name = first;
  for (int tries = 0; tries < 16; ++tries) {
    if (const auto found = find_input(folder, name + suffix, place())) {
      return suffix.empty() ? *found : (fs::path(folder) / with_slashes(name)).string();
    }
    if (rest_.size() < 2) break;
    const std::size_t end =
        std::min({rest_.find_first_of(blanks, 1), rest_.find("//", 1), rest_.size()});
    rest_.remove_prefix(end);
    name = line.substr(0, line.size() - rest_.size());
  }
  require_decoded(first, place());
  fail(fmt::format("{}, {}, does not exist", what,
                   (fs::path(folder) / with_slashes(first + suffix)).string()));
}

std::string DeckFile::output(const std::string& what) {
  const std::string name = word(what);
  require_decoded(name, place());
  const fs::path path = fs::path(with_slashes(name)).lexically_normal();
  if (path.is_absolute() || *path.begin() == ".." || name[1] == ':') {
    fail(what + ", " + excerpt(name) + ", must lie within the output folder");
  }
  if (!path.has_filename() || path == ".") fail(what + ", " + excerpt(name) + ", is a folder");
  return path;
}

std::vector<std::string> Deck::inputs() const {
  std::vector<std::string> all = files;
  all.push_back(watershed.path);
  for (const SiteVariable& variable : site) all.push_back(variable.file);
  for (const Source& source : sources)
    all.insert(all.end(), source.files.begin(), source.files.end());
  return all;
}

Deck read_deck(const std::string& control_file, bool with_outputs) {
  const DeckFile control(control_file);
  if (auto deck = read_fortran_deck(control, with_outputs)) return std::move(*deck);
  return DeckReader(control, with_outputs).take();
}

}  // namespace skerry::io::ueb

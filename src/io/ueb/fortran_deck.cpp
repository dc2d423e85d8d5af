// The deck of UEBFortran, as Tarboton & Sen Gupta's design document for UEBGrid (2013) gives it.

#include "io/ueb/deck_parts.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <filesystem>

namespace skerry::io::ueb {
namespace {

/// The symbols that the C++ UEB has renamed.
const std::map<std::string, std::string> fortran_symbols = {
    {"ATF-BC", "atff"}, {"ATF", "atff"},        {"COS", "conZen"},
    {"UB", "Us"},       {"PRAIN", "Pr"},        {"PSNOW", "Ps"},
    {"ALBEDO", "Alb"},  {"QH", "QHs"},          {"QE", "QEs"},
    {"E", "Es"},        {"QM", "QMs"},          {"DMDT", "FM"},
    {"TS", "TSURFs"},   {"CUME", "cumes"},      {"CUMMELT", "cumMr"},
    {"INT", "intc"},    {"REFDEP", "refDepth"}, {"TOTREFDEP", "totalRefDepth"},
    {"SWEC", "Wc"},     {"MASSERROR", "errMB"}};

class FortranDeckReader {
 public:
  FortranDeckReader(DeckFile& control, bool with_outputs) : folder_(folder_of(control.path())) {
    deck_.files = {control.path()};
    const auto next_file = [&](const char* what, bool is_needed) {
      control.require_line(what);
      return is_needed ? deck_.files.emplace_back(control.input(what, folder_)) : "";
    };
    read_parameters(DeckFile(next_file("the parameter file", true)), deck_);
    read_site(DeckFile(next_file("the site file", true)), folder_, deck_);
    const std::string inputs = next_file("the input control file", true);
    const std::string outputs = next_file("the output control file", with_outputs);
    control.require_line("the watershed file");
    TaggedFile watershed(control, "the watershed file", folder_);
    deck_.watershed = {watershed.path,      watershed.tags["D"], watershed.tags["Y"],
                       watershed.tags["X"], control.place(),     true};
    read_inputs(DeckFile(inputs));
    deck_.stride = 1;
    deck_.zone_order = 1;
    if (!with_outputs) return;
    read_outputs(DeckFile(outputs));
    read_zone_outputs(DeckFile(next_file("the list of aggregated outputs", true)));
    control.require_line("the aggregated output file");
    deck_.zone_file = std::filesystem::path(output(control, "the aggregated output file"))
                          .replace_extension(".nc");
  }

  Deck take() { return std::move(deck_); }

 private:
  void read_inputs(DeckFile file) {
    read_clock(file, deck_, true);
    for (Source& source : deck_.sources) source.place = file.path();
    while (file.next_line()) {
      const int entry = index_of(file.code(), input_codes);
      if (entry < 0)
        file.fail(excerpt(file.line()) + " starts with none of UEB's codes for inputs");
      const std::string code = input_codes.at(entry);
      Source& source = deck_.sources.at(entry);
      if (source.kind != Source::Kind::none) file.fail("the code " + code + " comes a second time");
      file.require_line("the flag of " + code);
      source.kind = static_cast<Source::Kind>(file.integer("the flag of " + code, 0, 3) + 1);
      file.require_line("the source of " + code);
      source.place = file.place();
      try {
        read_source(file, code, source);
      } catch (const InputError& error) {
        source.problem = error.what();
      }
    }
    // The air's pressure is a site variable here.
    Source& pressure = deck_.sources[pressure_input];
    const SiteVariable& mean = deck_.site.at(index_of("apr", site_codes));
    if (pressure.kind != Source::Kind::none || (!mean.value && mean.file.empty())) return;
    pressure.kind = mean.value ? Source::Kind::constant : Source::Kind::netcdf;
    pressure.value = mean.value.value_or(0);
    pressure.place = mean.place;
    pressure.variable = mean.variable;
    if (!mean.value) pressure.files = {mean.file};
  }

  void read_source(DeckFile& file, const std::string& code, Source& source) {
    if (source.kind == Source::Kind::text) {
      source.files = {file.input("the file of " + code, folder_)};
    } else if (source.kind != Source::Kind::netcdf) {
      source.value = file.number(code);
    } else {
      TaggedFile list(file, "the list of files of " + code, folder_);
      deck_.files.push_back(list.path);
      source.variable = list.tags["D"];
      source.time = list.tags[list.tags.count("T") != 0 ? "T" : "TIME"];
      if (list.tags.count("RANGE") != 0) source.range = range_of(file, list.tags["RANGE"]);
      DeckFile names(list.path);
      for (names.hold_line(); names.next_line();) {  // it has no title
        if (trimmed(names.line()).empty()) continue;
        source.files.push_back(names.input("a file of " + code, folder_));
      }
      SKERRY_REQUIRE(!source.files.empty(), list.path << ": it lists no file");
    }
  }

  static std::array<double, 2> range_of(const DeckFile& file, const std::string& text) {
    const std::size_t mark = std::min(text.find_first_of(",&"), text.size());
    const auto low = parse_number(text.substr(0, mark));
    const auto high = parse_number(text.substr(std::min(mark + 1, text.size())));
    if (!low || !high || !(*low <= *high))
      file.fail("the range is " + excerpt(text) + ", but must be LOW,HIGH");
    return {*low, *high};
  }

  static Variable variable_of(const DeckFile& file) {
    const std::string code = file.code();
    const auto renamed = fortran_symbols.find(upper_case(code));
    const int column =
        index_of(renamed == fortran_symbols.end() ? code : renamed->second, column_symbols);
    if (column < 0) file.fail(excerpt(file.line()) + " starts with the symbol of no output");
    return {column, column_symbols.at(column), output_columns.at(column).units};
  }

  /// These decks come from Windows, where `outputs` and `Outputs` are one folder.
  std::string output(DeckFile& file, const std::string& what) {
    const std::filesystem::path path = file.output(what);
    const std::string own = path.parent_path();
    return std::filesystem::path(folders_.emplace(upper_case(own), own).first->second) /
           path.filename();
  }

  void read_outputs(DeckFile file) {
    while (file.next_line()) {
      if (upper_case(file.code()) != "POINTDETAIL") {
        const Variable variable = variable_of(file);
        file.require_line("the grid's file");
        deck_.grids.push_back({variable, output(file, "the grid's file")});
        continue;
      }
      file.require_line("the point's row and column");
      PointOutput point{file.integer("the point's row", 1, largest_count) - 1,
                        file.integer("the point's column", 1, largest_count) - 1, "", file.place()};
      file.require_line("the point's file");
      point.file = output(file, "the point's file");
      deck_.points.push_back(point);
    }
  }

  void read_zone_outputs(DeckFile file) {
    while (file.next_line()) {
      const Variable variable = variable_of(file);
      for (const ZoneOutput& other : deck_.zone_outputs) {
        if (other.variable.column == variable.column)
          file.fail("this aggregated output is listed already");
      }
      deck_.zone_outputs.push_back({variable, true});
    }
  }

  std::string folder_;
  Deck deck_ = {};
  std::map<std::string, std::string> folders_;  ///< of outputs, by their names in capitals
};

}  // namespace

bool TaggedFile::is_on_line(const DeckFile& file) {
  const std::vector<std::string_view> parts =
      split(file.line().substr(0, file.line().find("//")), ';');
  return std::any_of(parts.begin() + 1, parts.end(), [](std::string_view part) {
    const std::string tag = upper_case(trimmed(part.substr(0, part.find(':'))));
    return part.find(':') != std::string_view::npos && (tag == "D" || tag == "X" || tag == "Y");
  });
}

TaggedFile::TaggedFile(const DeckFile& file, const std::string& what, const std::string& folder) {
  const std::vector<std::string_view> parts =
      split(file.line().substr(0, file.line().find("//")), ';');
  for (auto part = parts.begin() + 1; part != parts.end(); ++part) {
    const std::size_t colon = part->find(':');
    if (colon == std::string_view::npos) continue;
    tags[upper_case(trimmed(part->substr(0, colon)))] = trimmed(part->substr(colon + 1));
  }
  const std::string name(trimmed(parts[0]));
  if (tags["D"].empty())
    file.fail(what + " needs its variable, as in " + excerpt(name + ";D:NAME"));
  const auto found = name.empty() ? std::nullopt : find_input(folder, name, file.place());
  if (!found) file.fail(what + ", " + excerpt(name) + ", does not exist");
  path = *found;
}

std::optional<Deck> read_fortran_deck(DeckFile control, bool with_outputs) {
  for (int line = 0; line < 5; ++line) control.next_line();
  if (!TaggedFile::is_on_line(control)) return std::nullopt;
  control.rewind();
  return FortranDeckReader(control, with_outputs).take();
}

}  // namespace skerry::io::ueb

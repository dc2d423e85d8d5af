#include "io/hydro/columns.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <tuple>

namespace skerry::io::hydro {
namespace {

struct Candidate {
  std::size_t unit_rank, name_rank, column;
  std::string written_unit;
};

/// The best first. One whose unit is of no use has the rank of the units' end.
std::vector<Candidate> candidates(const Quantity& quantity, const CsvTable& table) {
  const auto rank_of = [&](const std::string& unit) -> std::size_t {
    if (unit.empty() && !quantity.needs_unit) return 0;
    return std::find_if(quantity.units.begin(), quantity.units.end(),
                        [&](const std::string& to) { return find_conversion(unit, to); }) -
           quantity.units.begin();
  };
  std::vector<Candidate> all;
  for (std::size_t column = 0; column < table.headings().size(); ++column) {
    const std::string& own = table.name(column);
    for (std::size_t k = 0; k < quantity.names.size(); ++k) {
      const std::string stem = upper_case(quantity.names[k]) + "_";
      if ((own + "_").rfind(stem, 0) != 0) continue;
      std::string suffix = own.substr(min(stem.size(), own.size()));
      if (rank_of(suffix) == quantity.units.size())
        std::replace(suffix.begin(), suffix.end(), '_', '/');  // as in mm_day
      if (!suffix.empty() && rank_of(suffix) == quantity.units.size()) continue;
      const std::string unit = table.unit(column).empty() ? suffix : table.unit(column);
      all.push_back({rank_of(unit), k, column, unit});
    }
  }
  std::stable_sort(all.begin(), all.end(), [](const Candidate& a, const Candidate& b) {
    return std::tie(a.unit_rank, a.name_rank) < std::tie(b.unit_rank, b.name_rank);
  });
  return all;
}

/// Whether at most `edits` letters are added, lost, changed or swapped.
bool is_within(std::string_view a, std::string_view b, int edits) {
  while (!a.empty() && !b.empty() && a[0] == b[0]) {
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  if (a.empty() || b.empty() || edits == 0) return static_cast<int>(a.size() + b.size()) <= edits;
  const bool is_swap = a.size() > 1 && b.size() > 1 && a[0] == b[1] && a[1] == b[0];
  return is_within(a.substr(1), b, edits - 1) || is_within(a, b.substr(1), edits - 1) ||
         is_within(a.substr(is_swap ? 2 : 1), b.substr(is_swap ? 2 : 1), edits - 1);
}

/// Such as P_FACTOR or PRECIP_FAC for PRECIPITATION_FACTOR, or ASSIM for ASSIMILATE.
bool abbreviates(std::string_view name, std::string_view whole) {
  const std::vector<std::string_view> parts = split(name, '_');
  const std::vector<std::string_view> words = split(whole, '_');
  if (name.size() < 5) return false;
  if (words.size() > 1 && name.size() >= words.back().size() &&
      name.substr(name.size() - words.back().size()) == words.back())
    return name[0] == whole[0] || name == words.back();
  return std::equal(parts.begin(), parts.end(), words.begin(), words.end(),
                    [](std::string_view part, std::string_view word) {
                      const std::size_t length = std::min<std::size_t>(part.size(), 5);
                      return part.substr(0, length) == word.substr(0, length);
                    });
}

}  // namespace

bool Quantity::is_in(const CsvTable& table) const { return !candidates(*this, table).empty(); }

std::optional<Column> Quantity::find(const CsvTable& table) const {
  const std::vector<Candidate> all = candidates(*this, table);
  if (all.empty()) return std::nullopt;
  const Candidate& best = all[0];
  const std::string place = table.place() + ": " + table.headings()[best.column];
  SKERRY_REQUIRE(all.size() == 1 || all[1].name_rank != best.name_rank ||
                     all[1].written_unit != best.written_unit,
                 table.place() << ": two columns are named " << table.headings()[best.column]);
  if (best.written_unit.empty()) {
    SKERRY_REQUIRE(!needs_unit, place << " needs a unit in brackets, such as (" << units[0] << ")");
    return Column{best.column, units[0], {}};
  }
  const std::string& unit = units[best.unit_rank % units.size()];
  return Column{best.column, unit, conversion(best.written_unit, unit, place)};
}

std::optional<Conversion> row_conversion(const CsvTable& table, const std::string& wanted) {
  const auto column = table.find_any({"unit", "units"});
  if (!column || table.text(*column).empty()) return std::nullopt;
  return conversion(table.text(*column), wanted, table.place() + ": the value");
}

void refuse_misspelt(const CsvTable& table, std::size_t column,
                     const std::vector<std::string>& known) {
  const std::string& own = table.name(column);
  for (const std::string& name : known) {
    const std::string whole = upper_case(name);
    const int edits = whole.size() >= 8 ? 2 : whole.size() >= 4 ? 1 : 0;
    SKERRY_REQUIRE(
        table.find_column(name) || !(is_within(own, whole, edits) || abbreviates(own, whole)),
        table.place() << ": the column " << excerpt(table.headings()[column])
                      << " is unknown; name it " << name << " if it is that");
  }
}

}  // namespace skerry::io::hydro

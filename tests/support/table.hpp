#pragma once

#include "io/csv_table.hpp"
#include "support/files.hpp"

#include <cmath>
#include <map>

namespace skerry::testing {

struct Row {
  std::map<std::string, std::string> texts;

  /// NaN if it is empty.
  double operator[](const std::string& name) const {
    return texts.at(name).empty() ? NAN : std::strtod(texts.at(name).c_str(), nullptr);
  }

  /// The columns m0, m1, ...
  std::vector<double> members() const {
    std::vector<double> values;
    while (texts.count("m" + std::to_string(values.size())) != 0)
      values.push_back((*this)["m" + std::to_string(values.size())]);
    return values;
  }
};

/// Of a table below tests/data.
inline std::vector<Row> rows_of(const std::string& name) {
  io::CsvTable table(
      data_file(name), [](const io::CsvTable& t) { return t.headings().size() > 1; }, "");
  std::vector<Row> rows;
  while (table.next_row()) {
    Row& row = rows.emplace_back();
    for (std::size_t k = 0; k < table.headings().size(); ++k)
      row.texts[table.headings()[k]] = table.text(k);
  }
  return rows;
}

/// The largest difference; NaN if there is one or the sizes differ.
inline double distance(const std::vector<double>& a, const std::vector<double>& b) {
  double largest = a.size() == b.size() ? 0 : NAN;
  for (std::size_t k = 0; k < a.size() && !std::isnan(largest); ++k) {
    if (!(std::fabs(a[k] - b[k]) <= largest)) largest = std::fabs(a[k] - b[k]);
  }
  return largest;
}

}  // namespace skerry::testing

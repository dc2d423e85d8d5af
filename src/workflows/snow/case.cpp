#include "workflows/snow/case.hpp"

#include "core/host_threads.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

namespace skerry::workflows {
namespace {

namespace detail = snow::detail;
namespace ueb = io::ueb;

}  // namespace

SnowCase::SnowCase(const std::string& control_file, int rank, int ranks)
    : deck_(ueb::read_deck(control_file)),
      watershed_(named_at(deck_.watershed.place, [&] { return ueb::Watershed(deck_.watershed); })),
      ranks_(ranks),
      warnings_(deck_.warnings) {
  read_parameters();
  for (const ueb::PointOutput& point : deck_.points) {
    const bool is_on_grid = point.row < watershed_.rows() && point.column < watershed_.columns();
    SKERRY_REQUIRE(
        is_on_grid && watershed_.zone(point.row * watershed_.columns() + point.column) >= 0,
        point.place << ": row " << point.row << ", column " << point.column
                    << " is outside the watershed, "
                    << (is_on_grid ? "where it has its fill value, or a mask's 0"
                                   : fmt::format("which has {} rows and {} columns, counted from 0",
                                                 watershed_.rows(), watershed_.columns())));
  }
  choose_cells(rank);
  for (int entry = 0; entry < static_cast<int>(site_.size()); ++entry) {
    site_[entry] = read_site_variable(entry, own_);
  }
  check_sites();
}

void SnowCase::read_parameters() {
  detail::Entries entries{};
  for (std::size_t k = 0; k < entries.size(); ++k) entries[k] = deck_.parameters[k].value;
  if (const auto fault = detail::parameter_fault(entries)) {
    throw InputError(deck_.parameters[fault->entry].place + ": " + fault->cause);
  }
  parameters_ = detail::parameters_from(entries);
}

std::vector<double> SnowCase::read_site_variable(int entry, const ueb::Cells& cells) {
  const ueb::SiteVariable& variable = deck_.site[entry];
  if (variable.file.empty())
    return {variable.value.value_or(detail::entries_of(snow::Site{})[entry])};
  return named_at(variable.place, [&] {
    const io::netcdf::Reader file(variable.file);
    ueb::GridVariable grid(file, variable.variable, watershed_);
    if (const auto remark = grid.convert_to(ueb::site_units.at(entry)))
      warnings_.push_back(*remark);
    std::vector<double> values(cells.size());
    grid.read(cells, 0, 1, values.data());
    return values;
  });
}

void SnowCase::choose_cells(int rank) {
  ueb::Cells inside;
  inside.reserve(watershed_.rows() * watershed_.columns());
  for (std::int64_t cell = 0; cell < watershed_.rows() * watershed_.columns(); ++cell) {
    if (watershed_.zone(cell) >= 0) inside.push_back(cell);
  }
  const std::vector<double> subtype = read_site_variable(detail::subtype_entry, inside);
  simulated_.reserve(inside.size());
  for (std::size_t k = 0; k < inside.size(); ++k) {
    if (subtype[subtype.size() == 1 ? 0 : k] != detail::accumulation_zone)
      simulated_.push_back(inside[k]);
  }
  own_.assign(simulated_.begin() + share_start(rank), simulated_.begin() + share_start(rank + 1));
}

detail::Entries SnowCase::entries(std::int64_t index) const {
  detail::Entries entries{};
  for (std::size_t k = 0; k < entries.size(); ++k)
    entries[k] = site_[k][site_[k].size() == 1 ? 0 : index];
  return entries;
}

void SnowCase::check_sites() const {
  for_each_block(
      static_cast<std::int64_t>(own_.size()), 4096, [&](std::int64_t first, std::int64_t last) {
        for (std::int64_t index = first; index < last; ++index) {
          if (const auto fault = detail::site_fault(entries(index), parameters_)) {
            const ueb::SiteVariable& variable = deck_.site[fault->entry];
            throw InputError(fmt::format("{}: {}{}: {}", variable.place,
                                         variable.file.empty() ? "" : variable.file + ", ",
                                         watershed_.describe(own_[index]), fault->cause));
          }
        }
      });
}

}  // namespace skerry::workflows

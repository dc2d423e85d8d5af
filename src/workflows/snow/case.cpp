#include "workflows/snow/case.hpp"

#include "core/host_threads.hpp"
#include "run/memory.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

namespace skerry::workflows {
namespace {

namespace detail = snow::detail;
namespace ueb = io::ueb;

/// A sum of one hash for each cell, so that the ranks' parts add up to that of the whole map.
std::int64_t checksum_of(const std::vector<double>& values, const ueb::Cells& cells) {
  std::int64_t sum = 0;
  for (std::size_t k = 0; k < cells.size(); ++k) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &values[k], sizeof bits);
    bits += 0x9E3779B97F4A7C15 * cells[k];  // SplitMix64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    sum += static_cast<std::int64_t>(bits >> 33);
  }
  return sum;
}

}  // namespace

SnowCase::SnowCase(const std::string& control_file, int rank, int ranks, bool with_outputs)
    : deck_(ueb::read_deck(control_file, with_outputs)),
      watershed_(named_at(deck_.watershed.place, [&] { return ueb::Watershed(deck_.watershed); })),
      ranks_(ranks),
      warnings_(deck_.warnings) {
  detail::Entries values{};
  for (std::size_t k = 0; k < values.size(); ++k) values[k] = deck_.parameters[k].value;
  if (const auto fault = detail::parameter_fault(values)) {
    throw InputError(deck_.parameters[fault->entry].place + ": " + fault->cause);
  }
  parameters_ = detail::parameters_from(values);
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
  for (int entry = 0; entry < static_cast<int>(site_.size()); ++entry)
    site_[entry] = read_site_variable(entry, own_);
  check_sites();
}

std::vector<double> SnowCase::read_site_variable(int entry, const ueb::Cells& cells) {
  const ueb::SiteVariable& variable = deck_.site[entry];
  if (variable.file.empty())
    return {variable.value.value_or(detail::entries_of(snow::Site{})[entry])};
  return named_at(variable.place, [&] {
    const io::netcdf::Reader file(variable.file);
    io::netcdf::GridVariable map(file, variable.variable, watershed_);
    if (const auto remark = map.convert_to(ueb::site_units.at(entry))) warnings_.push_back(*remark);
    return map.read(cells);
  });
}

void SnowCase::choose_cells(int rank) {
  const ueb::Cells inside = watershed_.cells_inside();
  const auto maps = std::count_if(deck_.site.begin(), deck_.site.end(),
                                  [](const auto& variable) { return !variable.file.empty(); });
  const double own_cells = static_cast<double>(inside.size()) / ranks_;
  require_host_memory(
      8 * (static_cast<double>(inside.size()) + own_cells * static_cast<double>(2 + maps)),
      deck_.files[0] + ": a rank's cells and their sites", "use more ranks");
  const std::vector<double> subtype = read_site_variable(detail::subtype_entry, inside);
  simulated_.reserve(inside.size());
  for (std::size_t k = 0; k < inside.size(); ++k) {
    if (subtype[subtype.size() == 1 ? 0 : k] != detail::accumulation_zone)
      simulated_.push_back(inside[k]);
  }
  own_.assign(simulated_.begin() + partition_start(rank),
              simulated_.begin() + partition_start(rank + 1));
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

RunParameters SnowCase::run_parameters(const Communicator& ranks) const {
  constexpr std::array<std::string_view, 6> unused_later = {"USic", "WSis", "Tic",
                                                            "WCic", "apr",  "ts_last"};
  RunParameters all;
  for (std::size_t k = 0; k < deck_.parameters.size(); ++k)
    all[ueb::parameter_codes[k]] = fmt::format("{}", deck_.parameters[k].value);
  for (std::size_t k = 0; k < site_.size(); ++k) {
    const std::string code = ueb::site_codes[k];
    if (std::count(unused_later.begin(), unused_later.end(), code) != 0) continue;
    const bool is_map = !deck_.site[k].file.empty();
    all[code] = is_map ? "a map" : fmt::format("{}", site_[k][0]);
    if (!is_map) continue;
    // The number of cells is in the name, since a deck may continue on fewer.
    all[fmt::format("the checksum of {} in {} cells", code, simulated_.size())] =
        fmt::format("{:x}", ranks.sum(checksum_of(site_[k], own_)));
  }
  return all;
}

}  // namespace skerry::workflows

#pragma once

#include "io/ueb/deck.hpp"
#include "run/checkpoint.hpp"
#include "snow/checks.hpp"
#include "snow/forcing.hpp"

namespace skerry::workflows {

/// A deck with its parameters and sites checked, and its cells partitioned among the ranks.
class SnowCase {
 public:
  /// Throws InputError, naming file and line. Each rank checks its own cells.
  SnowCase(const std::string& control_file, int rank, int ranks, bool with_outputs = true);

  const io::ueb::Deck& deck() const { return deck_; }
  const io::ueb::Watershed& watershed() const { return watershed_; }
  const snow::Parameters& parameters() const { return parameters_; }
  void set_conserve_mass(bool conserves) { parameters_.conserve_mass = conserves; }

  /// The cells inside the watershed and outside a glacier's accumulation zone.
  const io::ueb::Cells& simulated() const { return simulated_; }

  /// A rank has the simulated cells from its partition_start() up to the next rank's.
  std::int64_t partition_start(int rank) const {
    return static_cast<std::int64_t>(simulated_.size()) * rank / ranks_;
  }
  const io::ueb::Cells& own() const { return own_; }

  /// The site of one of this rank's cells.
  snow::Site site(std::int64_t index) const { return snow::detail::site_from(entries(index)); }

  /// The same as the numbers of a site file.
  snow::detail::Entries entries(std::int64_t index) const;

  /// The parameters, and the site variables that matter after the start. Collective.
  RunParameters run_parameters(const Communicator& ranks) const;

  /// Warnings about the deck and this rank's cells.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  std::vector<double> read_site_variable(int entry, const io::ueb::Cells& cells);
  void choose_cells(int rank);
  void check_sites() const;

  io::ueb::Deck deck_;
  io::ueb::Watershed watershed_;
  int ranks_;
  snow::Parameters parameters_;
  io::ueb::Cells simulated_, own_;
  std::array<std::vector<double>, io::ueb::site_codes.size()> site_;  ///< one value, or by own cell
  std::vector<std::string> warnings_;
};

/// A clock as the attributes of a restart.
inline io::netcdf::Numbers clock_attributes(const snow::Clock& clock) {
  const Time start = snow::detail::Timeline::of(clock).start;
  return {{"start_day", start.day},
          {"start_hour", start.hour},
          {"steps_per_day", clock.steps_per_day},
          {"utc_offset", clock.utc_offset}};
}

/// Throws InputError.
inline snow::Clock stored_clock(const io::netcdf::Reader& file) {
  const Date date = date_of(static_cast<int>(
      stored_number(file, "start_day", day_number({1, 1, 1}), day_number({9999, 12, 31}))));
  return {date.year,
          date.month,
          date.day,
          stored_number(file, "start_hour", 0, 24),
          static_cast<int>(stored_number(file, "steps_per_day", 1, 86400)),
          stored_number(file, "utc_offset", -24, 24)};
}

}  // namespace skerry::workflows

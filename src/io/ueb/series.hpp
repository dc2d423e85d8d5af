#pragma once

#include "io/ueb/watershed.hpp"

namespace skerry::io::ueb {

/// The records of one input, counted by position. It holds only a window of them, and is fastest
/// when they are asked for in order. Every call throws InputError for what it cannot read.
class Series {
 public:
  /// Only the first `records` are used. `cells` and `watershed` must outlive the series.
  static std::unique_ptr<Series> open(const Deck& deck, int input, std::int64_t records,
                                      const Watershed& watershed, const Cells& cells);
  virtual ~Series() = default;

  virtual bool is_by_cell() const { return false; }

  /// One value, or one for each cell. Valid until the next call.
  const double* operator[](std::int64_t record);

  /// Keeps these records in the window together, if they fit.
  void prefer(std::int64_t first, std::int64_t last);

  /// Where a value stands, to start a message with.
  virtual std::string place(std::int64_t record, std::int64_t cell) = 0;

  /// Of the records read so far.
  const std::vector<std::string>& warnings() const { return warnings_; }

 protected:
  Series(const Deck& deck, std::int64_t records, std::int64_t width, std::int64_t window);

  virtual void read(std::int64_t first, std::int64_t count, double* to) = 0;

  std::int64_t records() const { return records_; }
  void warn(const std::string& warning) { warnings_.push_back(warning); }

  /// If this is the first stamp that does not suit its record, says what it should be.
  std::optional<std::string> first_wrong_stamp(std::int64_t record, std::optional<Time> stamp);

  [[noreturn]] void fail_for_length(const std::string& place, std::int64_t found) const;

 private:
  void move_window(std::int64_t first);

  Time start_;
  double spacing_;  ///< [h]
  std::int64_t records_, width_, window_;
  std::int64_t first_ = 0, last_ = 0;
  std::vector<double> values_;
  bool has_wrong_stamp_ = false;
  std::vector<std::string> warnings_;
};

}  // namespace skerry::io::ueb

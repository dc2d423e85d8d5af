#pragma once

// Where the values of a file in a classic format lie, by the format's grammar. The library does not
// tell, trusts the header's sizes, reads what a truncated file lacks as zeros, and uses one thread.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace skerry::io::netcdf {

/// A part of a variable: a start and a count along each dimension.
struct Box {
  std::vector<std::size_t> start, count;

  std::int64_t size() const {
    std::int64_t values = 1;
    for (const std::size_t length : count) values *= static_cast<std::int64_t>(length);
    return values;
  }
};

class ClassicLayout {
 public:
  /// Empty if the header is cut short or damaged.
  static std::optional<ClassicLayout> of(const std::string& path);

  /// The fewest bytes that the file can have.
  double least_size() const { return least_size_; }

  bool has_records() const { return record_bytes_ > 0; }
  bool holds(int variable, const Box& box) const;

  /// Of the box's values, this many at a time lie together in the file.
  std::int64_t run_length(int variable, const Box& box) const;

  using Visit = std::function<void(std::int64_t byte, std::int64_t first, std::int64_t count)>;

  /// Visits the stretches of the file that hold the box's values from `first` up to `last`.
  void for_each_run(int variable, const Box& box, std::int64_t first, std::int64_t last,
                    const Visit& visit) const;

 private:
  /// In double, since a damaged header may overflow any integer.
  struct Place {
    double begin = 0;
    double value_bytes = 0;
    double bytes = 0;  ///< of all values, or of one record
    bool has_records = false;
    std::vector<double> lengths;
  };

  std::vector<Place> places_;
  double record_bytes_ = 0;
  double least_size_ = 0;
};

}  // namespace skerry::io::netcdf

// The size that a file in a classic format must have, by the format's grammar. The library trusts
// the counts in a header, and reads what a truncated file lacks as zeros.

#include "io/netcdf/reader.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace skerry::io::netcdf {
namespace {

double padded(double bytes) { return 4 * std::ceil(bytes / 4); }

/// Steps through a header. After a fault, all that it reads is 0.
class Cursor {
 public:
  explicit Cursor(const InputFile& file) : file_(file), size_(static_cast<double>(file.size())) {
    skip(3);
    version_ = static_cast<int>(number(1));
    require(version_ == 1 || version_ == 2 || version_ == 5);
  }

  bool is_sound() const { return is_sound_; }
  double position() const { return position_; }

  void require(bool condition) { is_sound_ = is_sound_ && condition; }

  double count() { return number(version_ == 5 ? 8 : 4); }
  double offset() { return number(version_ == 1 ? 4 : 8); }

  /// The count of what follows, of which each takes at least four bytes.
  std::int64_t length() {
    const double items = count();
    require(position_ + 4 * items <= size_);
    return is_sound() ? static_cast<std::int64_t>(items) : 0;
  }

  std::int64_t list_length() {
    skip(4);
    return length();
  }

  /// Reads a type's code.
  double value_bytes() {
    constexpr std::array<int, 12> sizes = {0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    const double type = number(4);
    require(type >= 1 && type <= (version_ == 5 ? 11 : 6));
    return is_sound() ? sizes[static_cast<int>(type)] : 0;
  }

  void skip_name() {
    const double bytes = count();
    require(bytes >= 1 && bytes <= 256);  // the library's callers hold no more
    skip(padded(bytes));
  }

  void skip_attributes() {
    for (std::int64_t left = list_length(); left > 0 && is_sound(); --left) {
      skip_name();
      const double bytes = value_bytes();
      skip(padded(bytes * count()));
    }
  }

 private:
  void skip(double bytes) { require((position_ += bytes) <= size_); }

  double number(int bytes) {
    skip(bytes);
    if (!is_sound()) return 0;
    const auto position = static_cast<std::int64_t>(position_);
    if (position > block_start_ + static_cast<std::int64_t>(block_.size())) {
      block_start_ = position - bytes;
      block_ = file_.read_text(block_start_, block_bytes);
    }
    const auto* end =
        reinterpret_cast<const unsigned char*>(block_.data()) + (position - block_start_);
    return std::accumulate(end - bytes, end, 0.0,
                           [](double sum, int byte) { return 256 * sum + byte; });
  }

  const InputFile& file_;
  std::string
      block_;  ///< around the position; a mapping of the whole file would count for ulimit -v
  std::int64_t block_start_ = 0;
  double size_;
  bool is_sound_ = true;
  double position_ = 0;
  int version_ = 0;
};

}  // namespace

// Sizes are doubles, since a damaged header may overflow any integer.
std::optional<ClassicLayout> classic_layout(const InputFile& file) {
  constexpr std::int64_t most_dimensions = 1024;  // of a variable, in the library
  Cursor header(file);
  const double records = header.count();
  std::vector<double> lengths;  // 0 stands for the records
  for (std::int64_t left = header.list_length(); left > 0 && header.is_sound(); --left) {
    header.skip_name();
    lengths.push_back(header.count());
  }
  header.skip_attributes();

  double first_byte = HUGE_VAL;  // of any values
  double end = 0;                // of the values, if there were no records
  double record_end = 0;         // of the first record
  double record_bytes = 0;
  std::vector<double> offsets;
  for (std::int64_t left = header.list_length(); left > 0 && header.is_sound(); --left) {
    header.skip_name();
    const std::int64_t rank = header.length();
    header.require(rank <= most_dimensions);
    bool has_records = false;
    double bytes = 1;
    for (std::int64_t d = 0; d < rank && header.is_sound(); ++d) {
      const double id = header.count();
      if (id >= static_cast<double>(lengths.size())) return std::nullopt;
      const double length = lengths[static_cast<std::size_t>(id)];
      header.require(length > 0 || d == 0);
      has_records = has_records || length == 0;
      bytes *= std::max(length, 1.0);
    }
    header.skip_attributes();
    bytes *= header.value_bytes();
    header.require(bytes < 0x1p53);
    header.count();  // the same size, but cut off at 4 GB
    const double begin = offsets.emplace_back(header.offset());
    first_byte = std::min(first_byte, begin);
    double& last = has_records ? record_end : end;
    last = std::max(last, begin + bytes);
    // The records of a lone variable are not padded.
    if (has_records) record_bytes = record_bytes > 0 ? padded(record_bytes) + padded(bytes) : bytes;
  }
  if (!header.is_sound() || first_byte < header.position()) return std::nullopt;
  return ClassicLayout{std::max(end, records > 0 ? record_end + (records - 1) * record_bytes : 0),
                       offsets};
}

}  // namespace skerry::io::netcdf

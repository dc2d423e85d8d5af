#include "io/netcdf/classic_layout.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>

namespace skerry::io::netcdf {
namespace {

double padded(double bytes) { return 4 * std::ceil(bytes / 4); }

/// Steps through a header. After a fault, all that it reads is 0.
class Cursor {
 public:
  explicit Cursor(const std::string& path) : file_(path, std::ios::binary | std::ios::ate) {
    size_ = static_cast<double>(file_.tellg());
    file_.seekg(0);
    skip(3);
    version_ = static_cast<int>(number(1));
    require(version_ == 1 || version_ == 2 || version_ == 5);
  }

  bool is_sound() const { return file_.good(); }
  double position() const { return position_; }

  void require(bool condition) {
    if (!condition) file_.setstate(std::ios::failbit);
  }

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
  void skip(double bytes) {
    position_ += bytes;
    require(position_ <= size_);
    if (is_sound()) file_.ignore(static_cast<std::streamsize>(bytes));
  }

  double number(int bytes) {
    position_ += bytes;
    double value = 0;
    for (int k = 0; k < bytes; ++k) value = 256 * value + file_.get();
    return is_sound() ? value : 0;
  }

  std::ifstream file_;
  double size_ = 0;
  double position_ = 0;
  int version_ = 0;
};

}  // namespace

std::optional<ClassicLayout> ClassicLayout::of(const std::string& path) {
  constexpr std::int64_t most_dimensions = 1024;  // of a variable, in the library
  Cursor header(path);
  const double records = header.count();
  std::vector<double> lengths;  // 0 stands for the records
  for (std::int64_t left = header.list_length(); left > 0 && header.is_sound(); --left) {
    header.skip_name();
    lengths.push_back(header.count());
  }
  header.skip_attributes();

  ClassicLayout layout;
  for (std::int64_t left = header.list_length(); left > 0 && header.is_sound(); --left) {
    header.skip_name();
    Place& place = layout.places_.emplace_back();
    const std::int64_t rank = header.length();
    header.require(rank <= most_dimensions);
    double values = 1;
    for (std::int64_t d = 0; d < rank && header.is_sound(); ++d) {
      const double id = header.count();
      if (id >= static_cast<double>(lengths.size())) return std::nullopt;
      const double length = lengths[static_cast<std::size_t>(id)];
      header.require(length > 0 || d == 0);
      if (length == 0) place.has_records = true;
      place.lengths.push_back(length > 0 ? length : records);
      values *= std::max(length, 1.0);
    }
    header.skip_attributes();
    place.value_bytes = header.value_bytes();
    place.bytes = values * place.value_bytes;
    header.require(place.bytes < 0x1p53);
    header.count();  // the same size, but cut off at 4 GB
    place.begin = header.offset();
    if (!place.has_records) continue;
    // The records of a lone variable are not padded.
    layout.record_bytes_ =
        layout.has_records() ? padded(layout.record_bytes_) + padded(place.bytes) : place.bytes;
  }
  layout.least_size_ = header.position();
  for (const Place& place : layout.places_) {
    header.require(place.begin >= header.position());
    const double copies = place.has_records ? records : 1;
    if (copies == 0) continue;
    layout.least_size_ = std::max(layout.least_size_,
                                  place.begin + (copies - 1) * layout.record_bytes_ + place.bytes);
  }
  return header.is_sound() ? std::optional(layout) : std::nullopt;
}

std::int64_t ClassicLayout::run_length(int variable, const Box& box) const {
  const Place& place = places_.at(variable);
  std::int64_t run = 1;
  for (std::size_t d = box.count.size(); d-- > (place.has_records ? 1 : 0);) {
    run *= static_cast<std::int64_t>(box.count[d]);
    if (static_cast<double>(box.count[d]) < place.lengths[d]) break;
  }
  return run;
}

bool ClassicLayout::holds(int variable, const Box& box) const {
  const Place& place = places_.at(variable);
  for (std::size_t d = 0; d < place.lengths.size(); ++d) {
    if (static_cast<double>(box.start.at(d) + box.count.at(d)) > place.lengths[d]) return false;
  }
  return true;
}

void ClassicLayout::for_each_run(int variable, const Box& box, std::int64_t first,
                                 std::int64_t last, const Visit& visit) const {
  const Place& place = places_.at(variable);
  const std::int64_t run = run_length(variable, box);
  while (first < last) {
    double byte = place.begin;
    double stride = place.value_bytes;
    auto rest = static_cast<std::size_t>(first);
    for (std::size_t d = box.count.size(); d-- > 0;) {
      if (d == 0 && place.has_records) stride = record_bytes_;
      byte += stride * static_cast<double>(box.start[d] + rest % box.count[d]);
      rest /= box.count[d];
      stride *= place.lengths[d];
    }
    const std::int64_t count = std::min(run - first % run, last - first);
    visit(static_cast<std::int64_t>(byte), first, count);
    first += count;
  }
}

}  // namespace skerry::io::netcdf

#include "io/netcdf/classic_layout.hpp"

#include "io/descriptor.hpp"

#include <fcntl.h>
#include <netcdf.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace skerry::io::netcdf {
namespace {

using Name = std::array<char, NC_MAX_NAME + 1>;

double padded(double bytes) { return 4 * std::ceil(bytes / 4); }

double size_of(int id, nc_type type) {
  std::size_t size = 0;
  nc_inq_type(id, type, nullptr, &size);
  return static_cast<double>(size);
}

/// Steps through the header.
struct Cursor {
  int id, descriptor;
  int count_bytes;
  double at = 4;

  void skip_list_head() { at += 4 + count_bytes; }

  void skip_name(const Name& name) {
    at += count_bytes + padded(static_cast<double>(std::strlen(name.data())));
  }

  void skip_attributes(int variable) {
    int count = 0;
    nc_inq_varnatts(id, variable, &count);
    skip_list_head();
    for (int a = 0; a < count; ++a) {
      Name name{};
      nc_type type = NC_NAT;
      std::size_t length = 0;
      nc_inq_attname(id, variable, a, name.data());
      nc_inq_att(id, variable, name.data(), &type, &length);
      skip_name(name);
      at += 4 + count_bytes + padded(static_cast<double>(length) * size_of(id, type));
    }
  }

  /// NaN beyond the file's end.
  double number(int bytes) {
    std::array<unsigned char, 8> digits{};
    if (at > 0x1p53 || ::pread(descriptor, digits.data(), bytes, static_cast<off_t>(at)) != bytes)
      return NAN;
    at += bytes;
    double value = 0;
    for (int k = 0; k < bytes; ++k) value = 256 * value + digits[k];
    return value;
  }
};

}  // namespace

std::optional<ClassicLayout> ClassicLayout::of(int id, const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  int format = 0;
  nc_inq_format(id, &format);
  int dimensions = 0;
  int variables = 0;
  int unlimited = -1;
  nc_inq(id, &dimensions, &variables, nullptr, &unlimited);
  Cursor cursor{id, file.number(), format == NC_FORMAT_64BIT_DATA ? 8 : 4};
  cursor.at += cursor.count_bytes;  // the number of records
  cursor.skip_list_head();
  Name name{};
  for (int d = 0; d < dimensions; ++d) {
    nc_inq_dimname(id, d, name.data());
    cursor.skip_name(name);
    cursor.at += cursor.count_bytes;
  }
  cursor.skip_attributes(NC_GLOBAL);
  cursor.skip_list_head();

  ClassicLayout layout;
  int with_records = 0;
  for (int v = 0; v < variables; ++v) {
    int rank = 0;
    nc_inq_varndims(id, v, &rank);
    std::vector<int> ids(rank);
    nc_type type = NC_NAT;
    nc_inq_var(id, v, name.data(), &type, nullptr, ids.data(), nullptr);
    cursor.skip_name(name);
    cursor.at += cursor.count_bytes * (rank + 1.0);
    cursor.skip_attributes(v);
    if (cursor.number(4) != type) return std::nullopt;
    cursor.at += cursor.count_bytes;
    Place& place = layout.places_.emplace_back();
    place.begin = cursor.number(format == NC_FORMAT_CLASSIC ? 4 : 8);
    if (std::isnan(place.begin)) return std::nullopt;
    place.bytes = place.value_bytes = size_of(id, type);
    place.has_records = rank > 0 && ids[0] == unlimited;
    for (int d = 0; d < rank; ++d) {
      nc_inq_dimlen(id, ids[d], &place.lengths.emplace_back());
      if (d > 0 || !place.has_records) place.bytes *= static_cast<double>(place.lengths[d]);
    }
    if (place.has_records)  // the records of a lone variable are not padded
      layout.record_bytes_ =
          ++with_records == 1 ? place.bytes : padded(layout.record_bytes_) + padded(place.bytes);
  }
  layout.least_size_ = cursor.at;
  for (const Place& place : layout.places_) {
    const double records = place.has_records ? static_cast<double>(place.lengths[0]) : 1;
    if (records == 0) continue;
    layout.least_size_ = std::max(layout.least_size_,
                                  place.begin + (records - 1) * layout.record_bytes_ + place.bytes);
  }
  return layout;
}

std::int64_t ClassicLayout::run_length(int variable, const Box& box) const {
  const Place& place = places_.at(variable);
  std::int64_t run = 1;
  for (std::size_t d = box.count.size(); d-- > (place.has_records ? 1 : 0);) {
    run *= static_cast<std::int64_t>(box.count[d]);
    if (box.count[d] < place.lengths[d]) break;
  }
  return run;
}

bool ClassicLayout::holds(int variable, const Box& box) const {
  const Place& place = places_.at(variable);
  for (std::size_t d = 0; d < place.lengths.size(); ++d) {
    if (box.start.at(d) + box.count.at(d) > place.lengths[d]) return false;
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
      stride *= static_cast<double>(place.lengths[d]);
    }
    const std::int64_t count = std::min(run - first % run, last - first);
    visit(static_cast<std::int64_t>(byte), first, count);
    first += count;
  }
}

}  // namespace skerry::io::netcdf

#include "io/netcdf/writer.hpp"

#include "io/byte_order.hpp"
#include "io/netcdf/lock.hpp"

#include <skerry/core/error.hpp>

#include <netcdf.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace skerry::io::netcdf {
namespace {

nc_type native(Type type) {
  return std::array{NC_FLOAT, NC_DOUBLE, NC_INT, NC_BYTE, NC_STRING}[static_cast<int>(type)];
}

int bytes_of(Type type) { return type == Type::float64 ? 8 : type == Type::int8 ? 1 : 4; }

bool has_records(const Definition& variable) {
  return std::any_of(variable.dimensions.begin(), variable.dimensions.end(),
                     [](const Dimension& dimension) { return dimension.length == 0; });
}

template <std::size_t Width>
void to_big_endian(char* __restrict to, const char* __restrict from, std::int64_t bytes) {
  for (std::int64_t at = 0; at < bytes; at += Width) copy_big_endian<Width>(to + at, from + at);
}

}  // namespace

Writer::Writer(const std::string& path, const std::vector<Definition>& variables,
               const Attributes& texts, const Numbers& numbers,
               const std::optional<Netcdf4>& netcdf4)
    : file_(path) {
  const Lock lock;
  create(variables, netcdf4.has_value());
  const Netcdf4 copied = netcdf4.value_or(Netcdf4{});
  try {
    check(nc_set_fill(id_, NC_NOFILL, nullptr));
    for (const Definition& variable : variables) define(variable, netcdf4.has_value());
    const auto mapping = copied.source ? copied.source->find(copied.grid_mapping) : std::nullopt;
    if (mapping)
      define({mapping->name, {}, Type::int32, {}, {}, {}, {copied.source, mapping->id}}, true);
    if (copied.source && copied.copies_attributes)
      copy_attributes(*copied.source, NC_GLOBAL, NC_GLOBAL);
    put(NC_GLOBAL, texts);
    for (const auto& [name, number, is_integer] : numbers) {
      check(nc_put_att_double(id_, NC_GLOBAL, free_name(NC_GLOBAL, name).c_str(),
                              is_integer && std::fabs(number) < 0x1p31 ? NC_INT : NC_DOUBLE, 1,
                              &number));
    }
    check(nc_enddef(id_));
    if (const int zero = 0; mapping) check(nc_put_var_int(id_, variable_id(mapping->name), &zero));
  } catch (...) {
    nc_close(id_);
    throw;
  }
  if (!netcdf4 && std::none_of(variables.begin(), variables.end(), has_records)) place(variables);
}

void Writer::place(const std::vector<Definition>& variables) {
  check(nc_close(std::exchange(id_, -1)));
  const std::optional<ClassicLayout> layout = classic_layout(InputFile(file_.alias()));
  if (!layout || layout->offsets.size() != variables.size()) check(NC_ENOTNC);
  for (std::size_t k = 0; k < variables.size(); ++k) {
    const Definition& variable = variables[k];
    placed_[variable.name] = {static_cast<std::int64_t>(layout.value().offsets[k]),
                              bytes_of(variable.type), variable.dimensions};
  }
}

std::int64_t Writer::Placed::values_from(std::size_t axis) const {
  std::int64_t values = 1;
  for (; axis < dimensions.size(); ++axis) values *= dimensions[axis].length;
  return values;
}

void Writer::write_placed(const Placed& variable, std::int64_t first, std::int64_t count,
                          const void* values) const {
  constexpr std::int64_t most_bytes = 1 << 19;  // which stay in the cache
  const int width = variable.value_bytes;
  std::vector<char> buffer(std::min(count * width, most_bytes));
  for (std::int64_t done = 0; done < count * width; done += most_bytes) {
    const std::int64_t bytes = std::min(count * width - done, most_bytes);
    const char* from = static_cast<const char*>(values) + done;
    (width == 8   ? to_big_endian<8>
     : width == 4 ? to_big_endian<4>
                  : to_big_endian<1>)(buffer.data(), from, bytes);
    file_.write(variable.offset + first * width + done, buffer.data(), bytes);
  }
}

Writer::~Writer() {
  const Lock lock;
  if (id_ >= 0) nc_close(id_);
}

void Writer::create(const std::vector<Definition>& variables, bool is_netcdf4) {
  double total = 0;
  double largest = 0;
  for (const Definition& variable : variables) {
    double bytes = bytes_of(variable.type);
    for (const Dimension& dimension : variable.dimensions)
      bytes *= static_cast<double>(dimension.length);
    total += bytes;
    largest = std::max(largest, bytes);
  }
  file_.require_room(total);
  errno = 0;
  if (is_netcdf4) {
    return file_.with_real_name([&](const std::string& name) {
      check(nc_create(name.c_str(), NC_CLOBBER | NC_NETCDF4, &id_));
    });
  }
  std::size_t block = block_bytes;
  check(nc__create(file_.alias().c_str(),
                   NC_CLOBBER | (largest < 4e9 ? NC_64BIT_OFFSET : NC_64BIT_DATA), 0, &block,
                   &id_));
}

void Writer::check(int status) const {
  if (status == NC_NOERR) return;
  // HDF5's failures come without their cause. nc_strerror() takes the system's numbers too.
  const bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
  const char* cause = nc_strerror(is_full ? errno : status);
  throw Error(file_.path() + ": cannot write it: " + cause);
}

int Writer::variable_id(const std::string& name) const {
  int id = 0;
  check(nc_inq_varid(id_, name.c_str(), &id));
  return id;
}

std::string Writer::free_name(int variable, const std::string& name) const {
  return nc_inq_attid(id_, variable, name.c_str(), nullptr) == NC_NOERR ? "skerry_" + name : name;
}

void Writer::put(int variable, const Attributes& texts) const {
  for (const auto& [name, text] : texts) {
    if (text.empty()) continue;
    check(nc_put_att_text(id_, variable, free_name(variable, name).c_str(), text.size(),
                          text.data()));
  }
}

int Writer::dimension_id(const Dimension& dimension) const {
  int id = 0;
  if (nc_inq_dimid(id_, dimension.name.c_str(), &id) != NC_NOERR) {
    check(nc_def_dim(id_, dimension.name.c_str(), dimension.length, &id));
  }
  return id;
}

void Writer::define(const Definition& variable, bool is_netcdf4) const {
  std::vector<int> ids(variable.dimensions.size());
  for (std::size_t d = 0; d < ids.size(); ++d) ids[d] = dimension_id(variable.dimensions[d]);
  int id = 0;
  check(nc_def_var(id_, variable.name.c_str(), native(variable.type), static_cast<int>(ids.size()),
                   ids.data(), &id));
  if (is_netcdf4 && !variable.chunks.empty()) {
    check(nc_def_var_chunking(id_, id, NC_CHUNKED, variable.chunks.data()));
  }
  if (variable.fill) {
    check(nc_put_att_double(id_, id, "_FillValue", native(variable.type), 1, &*variable.fill));
  }
  if (const auto& [source, from] = variable.attributes_of; source != nullptr)
    copy_attributes(*source, from, id);
  put(id, variable.attributes);
}

void Writer::copy_attributes(const Reader& source, int from, int to) const {
  int count = 0;
  check(nc_inq_varnatts(source.id_, from, &count));
  for (int k = 0; k < count; ++k) {
    std::array<char, NC_MAX_NAME + 1> name{};
    nc_type type = NC_NAT;
    check(nc_inq_attname(source.id_, from, k, name.data()));
    check(nc_inq_atttype(source.id_, from, name.data(), &type));
    if (type > NC_MAX_ATOMIC_TYPE || name.data() == std::string("_FillValue")) continue;
    const int status = nc_copy_att(source.id_, from, name.data(), id_, to);
    if (status != NC_ENAMEINUSE) check(status);  // NetCDF-4 keeps some names for itself
  }
}

void Writer::write(const std::string& name, std::int64_t first, std::int64_t count,
                   const void* values, int axis) {
  if (!placed_.empty()) {
    const Placed& variable = placed_.at(name);
    const std::int64_t inner = variable.values_from(axis + 1), stride = variable.values_from(axis);
    if (first < 0 || (first + count) * inner > stride) check(NC_EEDGE);
    const auto* next = static_cast<const char*>(values);
    for (std::int64_t start = 0; start < variable.values_from(0); start += stride) {
      write_placed(variable, start + first * inner, count * inner, next);
      next += count * inner * variable.value_bytes;
    }
    return;
  }
  const Lock lock;
  const int id = variable_id(name);
  int rank = 0;
  std::array<int, NC_MAX_VAR_DIMS> dimensions{};
  check(nc_inq_var(id_, id, nullptr, nullptr, &rank, dimensions.data(), nullptr));
  std::vector<std::size_t> start(rank);
  std::vector<std::size_t> lengths(rank);
  for (int d = 0; d < rank; ++d) check(nc_inq_dimlen(id_, dimensions[d], &lengths[d]));
  if (rank > 0) {
    start[axis] = first;
    lengths[axis] = count;
  }
  write_box(id, {start, lengths}, values);
}

void Writer::write_in_row(const std::string& name, std::int64_t row, std::int64_t first,
                          std::int64_t count, const void* values) {
  if (!placed_.empty()) {
    const Placed& variable = placed_.at(name);
    const std::int64_t length = variable.values_from(1);
    if (row < 0 || row * length >= variable.values_from(0) || first < 0 || first + count > length)
      check(NC_EEDGE);
    return write_placed(variable, row * length + first, count, values);
  }
  const Lock lock;
  const auto index = [](std::int64_t value) { return static_cast<std::size_t>(value); };
  write_box(variable_id(name), {{index(row), index(first)}, {1, index(count)}}, values);
}

void Writer::write_box(int variable, const Box& box, const void* values) const {
  check(nc_put_vara(id_, variable, box.start.data(), box.count.data(), values));
  file_.note_written(box.size() * static_cast<std::int64_t>(sizeof(float)));  // near enough
}

void Writer::keep_partial() {
  if (const Lock lock; id_ >= 0) check(nc_sync(id_));
  file_.keep_partial();
}

void Writer::commit() {
  if (const Lock lock; id_ >= 0) check(nc_close(std::exchange(id_, -1)));
  file_.commit();
}

}  // namespace skerry::io::netcdf

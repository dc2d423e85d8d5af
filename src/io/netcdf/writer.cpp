#include "io/netcdf/writer.hpp"

#include <skerry/core/error.hpp>

#include <netcdf.h>

#include <algorithm>
#include <array>

namespace skerry::io::netcdf {

Writer::Writer(const std::string& path, const std::vector<Definition>& variables,
               const Attributes& texts, const std::vector<std::pair<std::string, double>>& numbers)
    : file_(path) {
  double total = 0;
  double largest = 0;
  for (const Definition& variable : variables) {
    double bytes = variable.real_bytes;
    for (const Dimension& dimension : variable.dimensions)
      bytes *= static_cast<double>(dimension.length);
    total += bytes;
    largest = std::max(largest, bytes);
  }
  file_.require_room(total);
  std::size_t buffer_bytes = 1 << 20;
  check(nc__create(file_.alias().c_str(),
                   NC_CLOBBER | (largest < 4e9 ? NC_64BIT_OFFSET : NC_64BIT_DATA), 0, &buffer_bytes,
                   &id_));
  check(nc_set_fill(id_, NC_NOFILL, nullptr));
  for (const Definition& variable : variables) define(variable);
  put(NC_GLOBAL, texts);
  for (const auto& [name, number] : numbers)
    check(nc_put_att_double(id_, NC_GLOBAL, name.c_str(), NC_DOUBLE, 1, &number));
  check(nc_enddef(id_));
}

Writer::~Writer() {
  if (id_ >= 0) nc_close(id_);
}

void Writer::check(int status) const {
  if (status != NC_NOERR) throw Error(file_.path() + ": cannot write it: " + nc_strerror(status));
}

void Writer::put(int variable, const Attributes& texts) const {
  for (const auto& [name, text] : texts) {
    if (!text.empty())
      check(nc_put_att_text(id_, variable, name.c_str(), text.size(), text.data()));
  }
}

void Writer::define(const Definition& variable) {
  std::vector<int> ids;
  for (const Dimension& dimension : variable.dimensions) {
    int& id = ids.emplace_back();
    if (nc_inq_dimid(id_, dimension.name.c_str(), &id) == NC_NOERR) continue;
    check(nc_def_dim(id_, dimension.name.c_str(), dimension.length, &id));
  }
  int id = 0;
  check(nc_def_var(id_, variable.name.c_str(), variable.real_bytes == 4 ? NC_FLOAT : NC_DOUBLE,
                   static_cast<int>(ids.size()), ids.data(), &id));
  put(id, variable.attributes);
}

void Writer::write_bytes(const std::string& name, std::int64_t first, std::int64_t count,
                         const void* values) {
  int id = 0;
  int rank = 0;
  std::array<int, NC_MAX_VAR_DIMS> dimensions{};
  check(nc_inq_varid(id_, name.c_str(), &id));
  check(nc_inq_var(id_, id, nullptr, nullptr, &rank, dimensions.data(), nullptr));
  std::vector<std::size_t> start(rank);
  std::vector<std::size_t> lengths(rank);
  for (int d = 0; d < rank; ++d) check(nc_inq_dimlen(id_, dimensions[d], &lengths[d]));
  start[0] = first;
  lengths[0] = count;
  check(nc_put_vara(id_, id, start.data(), lengths.data(), values));
}

void Writer::commit() {
  check(nc_close(std::exchange(id_, -1)));
  file_.commit();
}

}  // namespace skerry::io::netcdf

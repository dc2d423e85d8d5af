#include "io/netcdf/reader.hpp"

#include "core/require.hpp"
#include "core/text.hpp"
#include "io/text_file.hpp"

#include <netcdf.h>
#include <netcdf_mem.h>

#include <array>
#include <cmath>
#include <cstring>
#include <iomanip>
#include <map>

namespace skerry::io::netcdf {
namespace {

using Name = std::array<char, NC_MAX_NAME + 1>;

/// What a variable that was never written holds. Bytes have none.
double default_fill(nc_type type) {
  const std::map<nc_type, double> fills = {{NC_SHORT, NC_FILL_SHORT},   {NC_INT, NC_FILL_INT},
                                           {NC_FLOAT, NC_FILL_FLOAT},   {NC_DOUBLE, NC_FILL_DOUBLE},
                                           {NC_USHORT, NC_FILL_USHORT}, {NC_UINT, NC_FILL_UINT}};
  return fills.count(type) != 0 ? fills.at(type) : NAN;
}

double padded(double bytes) { return 4 * std::ceil(bytes / 4); }

/// The fewest bytes that a file of a classic format can have, from its header's grammar.
class ClassicSize {
 public:
  ClassicSize(int file, int format)
      : file_(file),
        count_(format == NC_FORMAT_64BIT_DATA ? 8 : 4),
        offset_(format == NC_FORMAT_CLASSIC ? 4 : 8) {}

  double total() const {
    int dimensions = 0;
    int variables = 0;
    nc_inq(file_, &dimensions, &variables, nullptr, nullptr);
    double bytes = 4 + count_ + 2 * (4 + count_) + attributes(NC_GLOBAL);
    Name name{};
    for (int d = 0; d < dimensions; ++d) {
      nc_inq_dimname(file_, d, name.data());
      bytes += text(name) + count_;
    }
    for (int v = 0; v < variables; ++v) {
      std::array<int, NC_MAX_VAR_DIMS> ids{};
      int rank = 0;
      nc_type type = NC_NAT;
      nc_inq_var(file_, v, name.data(), &type, &rank, ids.data(), nullptr);
      double data = size_of(type);
      for (int d = 0; d < rank; ++d) {
        std::size_t length = 0;
        nc_inq_dimlen(file_, ids[d], &length);
        data *= static_cast<double>(length);
      }
      bytes += text(name) + count_ * (rank + 2) + attributes(v) + 4 + offset_ + data;
    }
    return bytes;
  }

 private:
  double text(const Name& name) const {
    return count_ + padded(static_cast<double>(std::strlen(name.data())));
  }

  double size_of(nc_type type) const {
    std::size_t size = 0;
    nc_inq_type(file_, type, nullptr, &size);
    return static_cast<double>(size);
  }

  double attributes(int variable) const {
    int count = 0;
    nc_inq_varnatts(file_, variable, &count);
    double bytes = 4 + count_;
    for (int a = 0; a < count; ++a) {
      Name name{};
      nc_type type = NC_NAT;
      std::size_t length = 0;
      nc_inq_attname(file_, variable, a, name.data());
      nc_inq_att(file_, variable, name.data(), &type, &length);
      bytes += text(name) + 4 + count_ + padded(static_cast<double>(length) * size_of(type));
    }
    return bytes;
  }

  int file_;
  double count_;   ///< bytes in a length
  double offset_;  ///< bytes in a variable's offset
};

}  // namespace

Reader::Reader(const std::string& path) : file_(path) {
  // HDF5 cannot open a file that has no name.
  if (file_.is_unpacked() && file_.read_text(1, 3) == "HDF") image_ = file_.map();
  const int status = image_ ? nc_open_mem("unpacked", NC_NOWRITE, file_.size(), image_.get(), &id_)
                            : nc_open(file_.alias().c_str(), NC_NOWRITE, &id_);
  SKERRY_REQUIRE(status != NC_ENOTNC,
                 path << ": not a NetCDF file: it starts " << excerpt(file_.read_text(0, 20)));
  check(status, "the file is truncated or damaged");
  try {
    require_whole();
  } catch (...) {
    nc_close(id_);
    throw;
  }
}

Reader::~Reader() { nc_close(id_); }

void Reader::check(int status, const std::string& what) const {
  SKERRY_REQUIRE(status == NC_NOERR, path() << ": " << what << ": " << nc_strerror(status));
}

/// The library reads what is missing from a classic file as zeros.
void Reader::require_whole() const {
  int format = 0;
  nc_inq_format(id_, &format);
  if (format == NC_FORMAT_NETCDF4 || format == NC_FORMAT_NETCDF4_CLASSIC) return;
  const double least = ClassicSize(id_, format).total();
  SKERRY_REQUIRE(least <= static_cast<double>(file_.size()),
                 path() << ": the file is truncated: it has " << file_.size()
                        << " bytes, but needs " << std::fixed << std::setprecision(0) << least);
}

std::optional<Variable> Reader::find(const std::string& name) const {
  Variable variable{0, name, {}, ""};
  if (nc_inq_varid(id_, name.c_str(), &variable.id) != NC_NOERR) return std::nullopt;
  std::array<int, NC_MAX_VAR_DIMS> ids{};
  int rank = 0;
  check(nc_inq_var(id_, variable.id, nullptr, nullptr, &rank, ids.data(), nullptr), name);
  for (int d = 0; d < rank; ++d) {
    Name dimension{};
    std::size_t length = 0;
    check(nc_inq_dim(id_, ids[d], dimension.data(), &length), name);
    variable.dimensions.push_back({dimension.data(), static_cast<std::int64_t>(length)});
  }
  // NetCDF-4 stores nothing for values never written. Deflate packs by 1032 at the most.
  double values = 1;
  for (const Dimension& dimension : variable.dimensions)
    values *= static_cast<double>(dimension.length);
  SKERRY_REQUIRE(values < 0x1p24 + 1e4 * static_cast<double>(file_.size()),
                 path() << ": " << name << " claims " << values << " values, which a file of "
                        << file_.size() << " bytes cannot hold");
  variable.units = text(variable.id, "units");
  return variable;
}

std::vector<std::string> Reader::names() const {
  int count = 0;
  nc_inq_nvars(id_, &count);
  std::vector<std::string> all;
  for (int id = 0; id < count; ++id) {
    Name name{};
    nc_inq_varname(id_, id, name.data());
    all.emplace_back(name.data());
  }
  return all;
}

Variable Reader::require(const std::string& name) const {
  if (auto exact = find(name)) return *exact;
  int count = 0;
  std::string all;
  std::vector<std::string> alike;
  for (const std::string& other : names()) {
    if (upper_case(other) == upper_case(name)) alike.push_back(other);
    if (count < 12) all += (count > 0 ? ", " : "") + excerpt(other);
    ++count;
  }
  SKERRY_REQUIRE(alike.size() == 1, path() << ": there is no variable " << excerpt(name)
                                           << "; it has " << (count > 0 ? all : "none")
                                           << (count > 12 ? " and more" : ""));
  return *find(alike[0]);
}

std::string Reader::text(int variable, const std::string& name) const {
  nc_type type = NC_NAT;
  std::size_t length = 0;
  if (nc_inq_att(id_, variable, name.c_str(), &type, &length) != NC_NOERR) return "";
  std::vector<char> characters(length + 1);
  if (type == NC_CHAR) nc_get_att_text(id_, variable, name.c_str(), characters.data());
  std::string result(trimmed(characters.data()));
  if (char* string = nullptr; type == NC_STRING && length == 1 &&
                              nc_get_att_string(id_, variable, name.c_str(), &string) == NC_NOERR) {
    result = trimmed(string ? string : "");
    nc_free_string(1, &string);
  }
  return result;
}

std::string Reader::text(const std::string& name) const { return text(NC_GLOBAL, name); }

std::optional<double> Reader::attribute(int variable, const std::string& name) const {
  std::size_t length = 0;
  if (nc_inq_attlen(id_, variable, name.c_str(), &length) != NC_NOERR || length == 0)
    return std::nullopt;
  std::vector<double> values(length);
  if (nc_get_att_double(id_, variable, name.c_str(), values.data()) != NC_NOERR)
    return std::nullopt;
  return values[0];
}

std::optional<double> Reader::number(const std::string& name) const {
  return attribute(NC_GLOBAL, name);
}

std::vector<double> Reader::read(const Variable& variable) const {
  std::vector<std::size_t> count;
  double size = 1;
  for (const Dimension& dimension : variable.dimensions) {
    count.push_back(dimension.length);
    size *= static_cast<double>(dimension.length);
  }
  SKERRY_REQUIRE(size < 0x1p31, path() << ": " << variable.name << " has " << size
                                       << " values, which is over the limit of 2^31");
  return read(variable, std::vector<std::size_t>(count.size()), count);
}

std::vector<double> Reader::read(const Variable& variable, const std::vector<std::size_t>& start,
                                 const std::vector<std::size_t>& count) const {
  std::size_t size = 1;
  for (const std::size_t length : count) size *= length;
  std::vector<double> values(size);
  check(nc_get_vara_double(id_, variable.id, start.data(), count.data(), values.data()),
        "cannot read " + variable.name);
  nc_type type = NC_NAT;
  nc_inq_vartype(id_, variable.id, &type);
  const double fill = attribute(variable.id, "_FillValue").value_or(default_fill(type));
  double missing = attribute(variable.id, "missing_value").value_or(NAN);
  if (type == NC_FLOAT) missing = static_cast<float>(missing);  // the attribute may be a double
  const double scale = attribute(variable.id, "scale_factor").value_or(1);
  const double offset = attribute(variable.id, "add_offset").value_or(0);
  for (double& value : values)
    value = value == fill || value == missing ? NAN : value * scale + offset;
  return values;
}

}  // namespace skerry::io::netcdf

#include "io/netcdf/reader.hpp"

#include "core/host_threads.hpp"
#include "core/text.hpp"
#include "io/netcdf/lock.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <netcdf.h>
#include <netcdf_mem.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iomanip>

namespace skerry::io::netcdf {
namespace {

using Name = std::array<char, NC_MAX_NAME + 1>;

/// What a variable holds where it was never written. Bytes have no such value.
double default_fill(nc_type type) {
  switch (type) {
    case NC_SHORT: return NC_FILL_SHORT;
    case NC_USHORT: return NC_FILL_USHORT;
    case NC_INT: return NC_FILL_INT;
    case NC_UINT: return NC_FILL_UINT;
    case NC_INT64: return static_cast<double>(NC_FILL_INT64);
    case NC_UINT64: return static_cast<double>(NC_FILL_UINT64);
    default: return type == NC_FLOAT || type == NC_DOUBLE ? NC_FILL_DOUBLE : NAN;
  }
}

}  // namespace

std::string shape_of(const Variable& variable) {
  std::string shape;
  for (const Dimension& dimension : variable.dimensions)
    shape += fmt::format("{}{} = {}", shape.empty() ? "" : ", ", dimension.name, dimension.length);
  return "(" + shape + ")";
}

Reader::Reader(const std::string& path) : file_(path) {
  if (file_.read_text(0, 3) == "CDF") {
    const std::optional<ClassicLayout> layout = classic_layout(file_);
    SKERRY_REQUIRE(layout, path << ": the file is truncated or damaged, within its header");
    SKERRY_REQUIRE(layout->least_size <= static_cast<double>(file_.size()),
                   path << ": the file is truncated: it has " << file_.size()
                        << " bytes, but needs " << std::fixed << std::setprecision(0)
                        << layout->least_size);
  }
  // HDF5 cannot open a file that has no name.
  if (file_.is_unpacked() && file_.read_text(1, 3) == "HDF") image_ = file_.map();
  std::size_t block = block_bytes;
  const int status = image_ ? nc_open_mem("unpacked", NC_NOWRITE, file_.size(), image_.get(), &id_)
                            : nc__open(file_.alias().c_str(), NC_NOWRITE, &block, &id_);
  SKERRY_REQUIRE(status != NC_ENOTNC,
                 path << ": not a NetCDF file: it starts " << excerpt(file_.read_text(0, 20)));
  check(status, "the file is truncated or damaged");
}

Reader::~Reader() {
  const Lock lock;
  nc_close(id_);
}

void Reader::check(int status, const std::string& what) const {
  SKERRY_REQUIRE(status == NC_NOERR, path() << ": " << what << ": " << nc_strerror(status));
}

std::optional<Variable> Reader::find(const std::string& name) const {
  int id = 0;
  if (nc_inq_varid(id_, name.c_str(), &id) != NC_NOERR) return std::nullopt;
  return describe(id, name);
}

Variable Reader::describe(int id, const std::string& name) const {
  Variable variable{id, name, {}, ""};
  std::array<int, NC_MAX_VAR_DIMS> ids{};
  int rank = 0;
  check(nc_inq_var(id_, variable.id, nullptr, nullptr, &rank, ids.data(), nullptr), name);
  double values = 1;
  for (int d = 0; d < rank; ++d) {
    Name dimension{};
    std::size_t length = 0;
    check(nc_inq_dim(id_, ids[d], dimension.data(), &length), name);
    variable.dimensions.push_back({dimension.data(), static_cast<std::int64_t>(length)});
    values *= static_cast<double>(length);
  }
  // NetCDF-4 stores nothing for values never written. Deflate packs by 1032 at the most.
  SKERRY_REQUIRE(values < 0x1p24 + 1e4 * static_cast<double>(file_.size()),
                 path() << ": " << name << " claims " << values << " values, which a file of "
                        << file_.size() << " bytes cannot hold");
  variable.units = text(variable, "units");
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
  std::vector<std::pair<int, std::string>> alike;
  for (const std::string& other : names()) {
    if (upper_case(other) == upper_case(name)) alike.emplace_back(count, other);
    if (count < 12) all += (count > 0 ? ", " : "") + excerpt(other);
    ++count;
  }
  SKERRY_REQUIRE(alike.size() == 1, path() << ": there is no variable " << excerpt(name)
                                           << "; it has " << (count > 0 ? all : "none")
                                           << (count > 12 ? " and more" : ""));
  return describe(alike[0].first, alike[0].second);  // the library finds only names in UTF-8
}

std::string Reader::text(const Variable& variable, const std::string& name) const {
  nc_type type = NC_NAT;
  std::size_t length = 0;
  if (nc_inq_att(id_, variable.id, name.c_str(), &type, &length) != NC_NOERR) return "";
  std::vector<char> characters(length + 1);
  if (type == NC_CHAR) nc_get_att_text(id_, variable.id, name.c_str(), characters.data());
  std::string result(trimmed(characters.data()));
  if (char* string = nullptr;
      type == NC_STRING && length == 1 &&
      nc_get_att_string(id_, variable.id, name.c_str(), &string) == NC_NOERR) {
    result = trimmed(string ? string : "");
    nc_free_string(1, &string);
  }
  return result;
}

std::vector<double> Reader::numbers(const Variable& variable, const std::string& name) const {
  std::size_t length = 0;
  if (nc_inq_attlen(id_, variable.id, name.c_str(), &length) != NC_NOERR || length == 0) return {};
  std::vector<double> values(length);
  if (nc_get_att_double(id_, variable.id, name.c_str(), values.data()) != NC_NOERR) return {};
  return values;
}

std::optional<double> Reader::number(const Variable& variable, const std::string& name) const {
  const std::vector<double> values = numbers(variable, name);
  return values.empty() ? std::nullopt : std::optional(values[0]);
}

std::vector<std::size_t> Reader::chunk_of(const Variable& variable) const {
  std::vector<std::size_t> lengths(variable.dimensions.size());
  int storage = NC_CONTIGUOUS;
  nc_inq_var_chunking(id_, variable.id, &storage, lengths.data());
  if (storage != NC_CHUNKED) lengths.assign(lengths.size(), 1);
  return lengths;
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
  const Box box{start, count};
  std::vector<double> values(box.size());
  scan(variable, box, [&](std::int64_t first, std::int64_t length, const double* piece) {
    std::copy_n(piece, length, &values[first]);
  });
  return values;
}

std::string Reader::read_characters(const Variable& variable, std::int64_t row) const {
  if (variable.dimensions.size() != 2) return "";
  const std::array<std::size_t, 2> start = {static_cast<std::size_t>(row), 0};
  const std::array<std::size_t, 2> count = {
      1, static_cast<std::size_t>(std::min<std::int64_t>(variable.dimensions[1].length, 256))};
  std::vector<char> characters(count[1] + 1);
  const int status =
      nc_get_vara_text(id_, variable.id, start.data(), count.data(), characters.data());
  return status == NC_NOERR ? std::string(trimmed(characters.data())) : "";
}

void Reader::scan(const Variable& variable, const Box& box, const Take& take) const {
  const Lock lock;
  const std::string failure = "cannot read " + variable.name;
  nc_type type = NC_NAT;
  check(nc_inq_vartype(id_, variable.id, &type), failure);
  SKERRY_REQUIRE(type != NC_CHAR && type < NC_STRING,
                 path() << ": " << variable.name << " does not hold numbers");
  // The classic formats have only signed types.
  const bool is_unsigned =
      upper_case(text(variable, "_Unsigned")) == "TRUE" && type != NC_FLOAT && type != NC_DOUBLE;
  const double wrap = is_unsigned ? std::ldexp(1, 8 * nctypelen(type)) : 0;
  std::vector<double> gaps = numbers(variable, "missing_value");
  gaps.push_back(number(variable, "_FillValue").value_or(default_fill(type)));
  for (double& gap : gaps)
    gap = type == NC_FLOAT ? static_cast<float>(gap) : gap + (gap < 0 ? wrap : 0);
  const double scale = number(variable, "scale_factor").value_or(1);
  const double offset = number(variable, "add_offset").value_or(0);

  const auto read_as = [&](auto zero, const auto& get) {
    constexpr std::int64_t piece = 4096;  // stays in the cache
    const std::unique_ptr<decltype(zero)[]> stored(new decltype(zero)[box.size()]);  // not cleared
    check(get(id_, variable.id, box.start.data(), box.count.data(), stored.get()), failure);
    for_each_block(box.size(), 16 * piece, [&](std::int64_t from, std::int64_t until) {
      std::array<double, piece> values;
      for (std::int64_t first = from; first < until; first += piece) {
        const auto end =
            std::copy_n(&stored[first], std::min(piece, until - first), values.begin());
        const auto apply = [&](auto change) {
          std::transform(values.begin(), end, values.begin(), change);
        };
        if (is_unsigned) apply([wrap](double value) { return value < 0 ? value + wrap : value; });
        for (const double gap : gaps)
          apply([gap](double value) { return value == gap ? NAN : value; });
        if (scale != 1 || offset != 0) apply([=](double value) { return value * scale + offset; });
        if (variable.conversion.changes_values()) apply(variable.conversion);
        take(first, end - values.begin(), values.data());
      }
    });
  };
  // Floats are widened on all threads, which is faster than the library's one.
  type == NC_FLOAT ? read_as(0.0F, nc_get_vara_float) : read_as(0.0, nc_get_vara_double);
}

double stored_number(const Reader& file, const std::string& name, double lowest, double highest) {
  const double value = file.number(name).value_or(NAN);
  SKERRY_REQUIRE(value >= lowest && value <= highest,
                 file.path() << ": the attribute " << name << " is missing or damaged");
  return value;
}

void StoredFormat::require(const Reader& file) const {
  SKERRY_REQUIRE(file.text("format") == name, file.path() << ": not a " << name);
  const double found = stored_number(file, "format_version", 1, 1e9);
  SKERRY_REQUIRE(found <= version, file.path() << ": version " << found
                                               << " needs a newer skerry; this one reads up to "
                                               << version);
}

}  // namespace skerry::io::netcdf

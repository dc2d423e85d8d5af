#include "io/netcdf/writer.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

#include <skerry/core/error.hpp>

#include <netcdf.h>

#include <array>
#include <cmath>
#include <numeric>
#include <random>

namespace skerry::testing::io_tests {
namespace {

namespace netcdf = io::netcdf;

constexpr std::array<std::size_t, 3> lengths = {3, 5, 301};  // odd, so that records need padding

/// Has a variable "v0", "v1", ... of each type, and room to spare after its header.
std::string library_file(const Folder& folder, int format, const std::vector<nc_type>& types,
                         bool has_records) {
  std::string path = folder.file("in.nc", "");
  int id = 0;
  REQUIRE(nc_create(path.c_str(), format, &id) == NC_NOERR);
  std::array<int, 3> dimensions{};
  nc_def_dim(id, "time", has_records ? NC_UNLIMITED : lengths[0], dimensions.data());
  nc_def_dim(id, "y", lengths[1], &dimensions[1]);
  nc_def_dim(id, "x", lengths[2], &dimensions[2]);
  nc_put_att_text(id, NC_GLOBAL, "title", 5, "a run");
  for (int variable = 0; variable < static_cast<int>(types.size()); ++variable) {
    nc_def_var(id, ("v" + std::to_string(variable)).c_str(), types[variable], 3, dimensions.data(),
               &variable);
    nc_put_att_text(id, variable, "units", 2, "cm");
  }
  nc__enddef(id, 5000, 4, 0, 4);
  std::mt19937 random(1);
  std::vector<double> values(lengths[0] * lengths[1] * lengths[2]);
  for (int variable = 0; variable < static_cast<int>(types.size()); ++variable) {
    for (double& value : values) value = static_cast<double>(random() % 200) - 100;
    const std::array<std::size_t, 3> start{};
    REQUIRE(nc_put_vara_double(id, variable, start.data(), lengths.data(), values.data()) ==
            NC_NOERR);
  }
  nc_close(id);
  return path;
}

std::vector<double> by_library(const std::string& path, int variable, const netcdf::Box& box) {
  int id = 0;
  REQUIRE(nc_open(path.c_str(), NC_NOWRITE, &id) == NC_NOERR);
  std::vector<double> values(box.size());
  REQUIRE(nc_get_vara_double(id, variable, box.start.data(), box.count.data(), values.data()) ==
          NC_NOERR);
  nc_close(id);
  return values;
}

}  // namespace

TEST_CASE("the library reads what is written straight into a classic file", "[io]") {
  const Folder folder;
  const std::string path = folder.file("out.nc", "");
  constexpr std::int64_t wide = 70001;  // odd, and more than is converted at once
  const std::vector<netcdf::Dimension> shape = {{"y", 3}, {"x", wide}};
  std::vector<double> doubles(3 * wide);
  for (std::size_t k = 0; k < doubles.size(); ++k) doubles[k] = static_cast<double>(k % 201) - 100;
  const std::vector<std::int8_t> bytes(doubles.begin(), doubles.end());
  const std::vector<float> floats(doubles.begin(), doubles.end());
  const std::vector<std::int32_t> integers(doubles.begin(), doubles.end());
  netcdf::Writer file(path,
                      {{"b", shape, netcdf::Type::int8, {{"units", "m"}}},
                       {"d", shape, netcdf::Type::float64, {}},
                       {"f", shape, netcdf::Type::float32, {}},
                       {"i", shape, netcdf::Type::int32, {}}},
                      {{"title", "odd"}}, {});
  file.write("d", 1, 2, &doubles[wide]);
  file.write_in_row("d", 0, 7, wide - 7, &doubles[7]);
  file.write_in_row("d", 0, 0, 7, doubles.data());
  file.write("i", 0, 3, integers.data());
  file.write("f", 0, 3, floats.data());
  file.write("b", 0, 3, bytes.data());
  CHECK_THROWS_AS(file.write("b", 1, 3, bytes.data()), Error);
  file.commit();
  for (int variable = 0; variable < 4; ++variable)
    CHECK((by_library(path, variable, {{0, 0}, {3, wide}}) == doubles));
}

TEST_CASE("any box of any NetCDF layout reads as the library reads it", "[io]") {
  const int format = GENERATE(NC_CLOBBER, NC_64BIT_OFFSET, NC_64BIT_DATA, NC_NETCDF4);
  const auto types = GENERATE(std::vector<nc_type>{NC_SHORT},
                              std::vector<nc_type>{NC_BYTE, NC_FLOAT, NC_SHORT, NC_INT, NC_DOUBLE});
  const bool has_records = GENERATE(false, true);
  const Folder folder;
  const std::string path = library_file(folder, format, types, has_records);
  const netcdf::Reader file(path);
  for (const netcdf::Box& box : std::vector<netcdf::Box>{{{0, 0, 0}, {3, 5, 301}},
                                                         {{1, 2, 0}, {2, 3, 301}},
                                                         {{0, 1, 7}, {3, 2, 290}},
                                                         {{2, 0, 300}, {1, 5, 1}}}) {
    for (int id = 0; id < static_cast<int>(types.size()); ++id) {
      CHECK(file.read(file.require("v" + std::to_string(id)), box.start, box.count) ==
            by_library(path, id, box));
    }
  }
  CHECK_THROWS_WITH(file.read(file.require("v0"), {0, 3, 0}, {1, 3, 301}), says("cannot read v0"));
}

TEST_CASE("a classic file that lacks less than its header's spare room is truncated too", "[io]") {
  const Folder folder;
  const std::string path =
      library_file(folder, NC_CLOBBER, {NC_SHORT, NC_FLOAT}, GENERATE(false, true));
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 1);
  CHECK_THROWS_WITH(netcdf::Reader(path), says("the file is truncated"));
}

TEST_CASE("a variable whose name is not UTF-8 can be read", "[io]") {
  const Folder folder;
  std::string bytes = contents(library_file(folder, NC_CLOBBER, {NC_INT}, false));
  const std::string name = "v\xe9";
  const netcdf::Reader file(folder.file("latin.nc", bytes.replace(bytes.find("v0"), 2, name)));
  CHECK(file.read(file.require(name)) == by_library(file.path(), 0, {{0, 0, 0}, {3, 5, 301}}));
}

TEST_CASE("unsigned values, lists of missing ones and units are honoured", "[io]") {
  const Folder folder;
  const std::string path = library_file(folder, GENERATE(NC_CLOBBER, NC_NETCDF4), {NC_BYTE}, false);
  int id = 0;
  nc_open(path.c_str(), NC_WRITE, &id);
  nc_redef(id);
  const std::array<double, 2> missing = {-7, 12};
  nc_put_att_double(id, 0, "missing_value", NC_BYTE, 2, missing.data());
  nc_put_att_text(id, 0, "_Unsigned", 4, "true");
  nc_close(id);
  const netcdf::Reader file(path);
  netcdf::Variable variable = file.require("v0");
  variable.conversion = io::conversion(variable.units, "mm", path);
  const std::vector<double> stored = by_library(path, 0, {{0, 0, 0}, {3, 5, 301}});
  const std::vector<double> got = file.read(variable);
  for (std::size_t k = 0; k < stored.size(); ++k) {
    REQUIRE((stored[k] == -7 || stored[k] == 12 ? std::isnan(got[k])
                                                : got[k] == 10 * std::fmod(stored[k] + 256, 256)));
  }
}

TEST_CASE("the library reads back what was written in pieces", "[io]") {
  const Folder folder;
  const std::string path = folder.file("out.nc", "");
  std::vector<double> doubles(15);
  std::iota(doubles.begin(), doubles.end(), -3);
  const std::vector<std::int8_t> bytes(doubles.begin(), doubles.end());
  const std::vector<netcdf::Dimension> shape = {{"y", 3}, {"x", 5}};
  netcdf::Writer file(
      path, {{"a", shape, netcdf::Type::float64, {}}, {"b", shape, netcdf::Type::int8, {}}},
      {{"title", "pieces"}}, {});
  file.write("b", 0, 3, bytes.data());
  file.write("a", 0, 2, doubles.data(), 1);
  file.write("a", 2, 3, &doubles[6], 1);
  file.write_in_row("b", 2, 3, 2, bytes.data());
  CHECK_THROWS_WITH(file.write("a", 2, 2, doubles.data()), says("cannot write it"));
  file.commit();
  CHECK(by_library(path, 0, {{0, 0}, {3, 5}}) ==
        std::vector<double>{-3, -2, 3, 4, 5, -1, 0, 6, 7, 8, 1, 2, 9, 10, 11});
  CHECK(by_library(path, 1, {{2, 0}, {1, 5}}) == std::vector<double>{7, 8, 9, -3, -2});
}

}  // namespace skerry::testing::io_tests

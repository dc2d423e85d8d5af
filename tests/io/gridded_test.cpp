// Maps that are large enough to be read and summed in several pieces.

#include "io/netcdf/writer.hpp"
#include "io/ueb/deck.hpp"
#include "run/output_set.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

#include <array>
#include <numeric>

namespace skerry::testing::io_tests {

namespace netcdf = io::netcdf;
namespace ueb = io::ueb;

TEST_CASE("scattered cells are read from a variable with its dimensions in any order", "[io]") {
  using Order = std::array<int, 3>;
  const Order order = GENERATE(Order{0, 1, 2}, Order{0, 2, 1}, Order{1, 0, 2}, Order{2, 1, 0});
  const std::int64_t rows = GENERATE(9, 301);
  constexpr std::int64_t columns = 263;
  const std::array<netcdf::Dimension, 3> axes = {{{"time", 4}, {"y", rows}, {"x", columns}}};
  const std::array<std::int64_t, 3> weights = {1000000, columns, 1};
  std::vector<double> values;  // a million times the record, plus the cell
  for (std::int64_t i = 0; i < axes[order[0]].length; ++i) {
    for (std::int64_t j = 0; j < axes[order[1]].length; ++j) {
      for (std::int64_t k = 0; k < axes[order[2]].length; ++k) {
        values.push_back(static_cast<double>(i * weights[order[0]] + j * weights[order[1]] +
                                             k * weights[order[2]]));
      }
    }
  }
  std::vector<double> numbers(rows * columns);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Folder folder;
  const std::string path = folder.file("maps.nc");
  constexpr auto type = netcdf::Type::float64;
  netcdf::Writer file(path,
                      {{"y", {axes[1]}, type, {}},
                       {"x", {axes[2]}, type, {}},
                       {"zone", {axes[1], axes[2]}, type, {}},
                       {"value", {axes[order[0]], axes[order[1]], axes[order[2]]}, type, {}}},
                      {}, {});
  file.write("y", 0, rows, numbers.data());
  file.write("x", 0, columns, numbers.data());
  file.write("zone", 0, rows, numbers.data());
  file.write("value", 0, axes[order[0]].length, values.data());
  file.commit();

  const ueb::Watershed watershed({path, "zone", "y", "x", ""});
  ueb::Cells cells;
  for (std::int64_t cell = 2 * columns + 5; cell < (rows - 1) * columns - 9; cell += 1 + cell % 3)
    cells.push_back(cell);
  std::vector<double> got(3 * cells.size());
  const netcdf::GridVariable variable(watershed.file(), "value", watershed, "time");
  variable.read(variable.select(cells), 1, 3, got.data());
  for (std::size_t k = 0; k < got.size(); ++k) {
    const std::int64_t cell = cells[k % cells.size()];
    const std::size_t record = 1 + k / cells.size();
    REQUIRE(got[k] == 1e6 * static_cast<double>(record) + static_cast<double>(cell));
    REQUIRE(watershed.zone(cell) == cell);
  }
}

TEST_CASE("the checksum that a restart keeps of an output is its CRC-32", "[io]") {
  std::string bytes;
  for (int k = 0; k < 1000003; ++k) bytes += static_cast<char>(k % 251);
  workflows::Written written;
  written.add("123456789", 9);
  CHECK(written.checksum == 0xCBF43926U);  // the standard's check value
  written.add(bytes.data(), static_cast<std::int64_t>(bytes.size()));
  CHECK(written.checksum == 0xE4FDAF3AU);  // by Python's zlib.crc32
}

}  // namespace skerry::testing::io_tests

#include "io/vtk.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace skerry::io {

VtkRectangles::VtkRectangles(const std::string& path, std::int64_t count,
                             const std::vector<std::string>& names)
    : file_(path) {
  std::vector<std::int64_t> sizes;
  std::int64_t offset = 0;
  const auto array = [&](const char* type, const std::string& name, int components,
                         std::int64_t bytes_a_cell) {
    starts_.push_back(offset + sizeof(std::int64_t));
    sizes.push_back(bytes_a_cell * count);
    return fmt::format(
        "<DataArray type=\"{}\" Name=\"{}\" NumberOfComponents=\"{}\" format=\"appended\" "
        "offset=\"{}\"/>\n",
        type, name, components, std::exchange(offset, starts_.back() + sizes.back()));
  };
  std::string head = fmt::format(
      "<?xml version=\"1.0\"?>\n<VTKFile type=\"UnstructuredGrid\" version=\"1.0\" "
      "byte_order=\"{}\" header_type=\"UInt64\">\n"
      "<UnstructuredGrid>\n<Piece NumberOfPoints=\"{}\" NumberOfCells=\"{}\">\n<Points>\n",
      __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "LittleEndian" : "BigEndian", 4 * count, count);
  head += array("Float64", "points", 3, 96) + "</Points>\n<Cells>\n";
  head += array("Int64", "connectivity", 1, 32);
  head += array("Int64", "offsets", 1, 8);
  head += array("UInt8", "types", 1, 1) + "</Cells>\n<CellData>\n";
  for (const std::string& name : names) head += array("Float32", name, 1, 4);
  head += "</CellData>\n</Piece>\n</UnstructuredGrid>\n<AppendedData encoding=\"raw\">\n_";
  const auto head_size = static_cast<std::int64_t>(head.size());
  file_.resize(head_size + offset);
  file_.write(0, head);
  file_.write(head_size + offset, "\n</AppendedData>\n</VTKFile>\n");
  for (std::size_t k = 0; k < sizes.size(); ++k) {
    starts_[k] += head_size;
    file_.write(starts_[k] - sizeof sizes[k], &sizes[k], sizeof sizes[k]);
  }
}

void VtkRectangles::write(std::int64_t first, const std::vector<Rectangle>& rectangles) const {
  constexpr std::uint8_t quadrilateral = 9;
  const auto count = static_cast<std::int64_t>(rectangles.size());
  constexpr std::int64_t block = 1 << 13;
  std::vector<double> points;
  std::vector<std::int64_t> numbers;
  for (std::int64_t from = 0; from < count; from += block) {
    const std::int64_t until = std::min(from + block, count);
    points.resize(12 * (until - from));
    for (std::int64_t k = from; k < until; ++k) {
      const Rectangle& r = rectangles[k];
      const std::array<double, 12> corners = {r.west, r.south, 0, r.east, r.south, 0,
                                              r.east, r.north, 0, r.west, r.north, 0};
      std::copy(corners.begin(), corners.end(), &points[12 * (k - from)]);
    }
    const std::int64_t cell = first + from;
    put(0, 12 * cell, points);
    numbers.resize(4 * (until - from));
    std::iota(numbers.begin(), numbers.end(), 4 * cell);
    put(1, 4 * cell, numbers);
    numbers.resize(until - from);
    for (std::int64_t k = 0; k < until - from; ++k) numbers[k] = 4 * (cell + k + 1);
    put(2, cell, numbers);
    put(3, cell, std::vector<std::uint8_t>(until - from, quadrilateral));
  }
}

void VtkRectangles::write(std::int64_t first, std::size_t name,
                          const std::vector<float>& values) const {
  put(4 + name, first, values);
}

void write_vtk_series(const std::string& path,
                      const std::vector<std::pair<double, std::string>>& frames) {
  std::string text =
      "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>\n";
  for (const auto& [time, name] : frames)
    text += fmt::format("<DataSet timestep=\"{:.12g}\" file=\"{}\"/>\n", time, name);
  write_file(path, text + "</Collection>\n</VTKFile>\n");
}

}  // namespace skerry::io

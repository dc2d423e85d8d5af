#pragma once

// VTK's XML formats, which ParaView reads.

#include "io/output_file.hpp"

namespace skerry::io {

/// A .vtu file of rectangles that appears on commit(). Parts may be written in any order.
class VtkRectangles {
 public:
  struct Rectangle {
    double west, east, south, north;
  };

  /// The names of the cells' values must be plain words.
  VtkRectangles(const std::string& path, std::int64_t count, const std::vector<std::string>& names);

  void write(std::int64_t first, const std::vector<Rectangle>& rectangles) const;
  void write(std::int64_t first, std::size_t name, const std::vector<float>& values) const;
  void commit() { file_.commit(); }

 private:
  template <class T>
  void put(std::size_t array, std::int64_t first, const std::vector<T>& values) const {
    file_.write(starts_[array] + first * sizeof(T), values.data(), values.size() * sizeof(T));
  }

  OutputFile file_;
  std::vector<std::int64_t> starts_;  ///< of the points, the three arrays of cells, and the values
};

/// A .pvd file. The frames are times, and plain names of files beside it.
void write_vtk_series(const std::string& path,
                      const std::vector<std::pair<double, std::string>>& frames);

}  // namespace skerry::io

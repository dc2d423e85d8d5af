#pragma once

#include "io/fits/header.hpp"
#include "io/output_file.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace skerry::io::fits {

/// A floating-point image HDU whose pixels arrive in any order and from any thread. CFITSIO makes
/// the header. Its own writes would take one thread, and fill with zeros what is yet to come.
class ImageWriter {
 public:
  /// At `offset` in the file: the primary HDU at 0, else an extension. `axes` are NAXIS1, NAXIS2,
  /// ... and `cards` all but the structural ones.
  ImageWriter(const OutputFile& file, std::int64_t offset, int pixel_bytes,
              const std::vector<std::int64_t>& axes, const Header& cards);

  /// Where the next HDU starts.
  std::int64_t end() const { return end_; }

  /// Real has the size of a pixel.
  template <class Real>
  void write(std::int64_t first_pixel, std::int64_t count, const Real* values) const;

  /// Comes last, since it states the range of the pixels. Pass low > high if none is finite.
  void write_header(double low, double high);

 private:
  const OutputFile& file_;
  Header header_;
  std::int64_t offset_;
  std::int64_t data_offset_;
  std::int64_t end_;
};

struct TableColumn {
  std::string name;
  std::string form;            ///< TFORM
  std::vector<double> values;  ///< [row][element]
};

/// A file of one binary table, which is made in memory. `cards` are all but the structural ones.
void write_table(const std::string& path, std::int64_t rows, std::vector<TableColumn> columns,
                 const Header& cards);

}  // namespace skerry::io::fits

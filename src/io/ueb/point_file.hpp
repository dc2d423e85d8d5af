#pragma once

#include "core/calendar.hpp"
#include "io/output_file.hpp"
#include "io/ueb/growing_file.hpp"

namespace skerry::io::ueb {

/// UEB's text file of all 70 columns of one cell.
class PointFile : public GrowingFile {
 public:
  /// Starts with `earlier`, if the file of this name holds it.
  PointFile(const std::string& path, const std::string& meaning, const Written& earlier);

  /// `values` are the columns after the date, or null for zeros.
  void add(Time time, const double* values);

  void keep_partial() override;
  void commit() override;

 private:
  void flush();

  OutputFile file_;
  std::string pending_;
};

}  // namespace skerry::io::ueb

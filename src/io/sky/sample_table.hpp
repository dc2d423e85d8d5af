#pragma once

// Where a FITS file keeps its samples, in any of the three layouts.

#include "io/fits/file.hpp"
#include "io/sky/frame.hpp"

#include <memory>
#include <optional>
#include <vector>

namespace skerry::io::sky {

enum class Layout { sdfits, table, hcgrid };

struct SampleTable {
  std::shared_ptr<const fits::File> file;
  const fits::Hdu* hdu = nullptr;
  Layout layout = Layout::table;
  std::int64_t rows = 0;
  fits::Field lon;  ///< scaled to degrees
  fits::Field lat;
  fits::Field data;
  std::optional<fits::Field> weight;
  Frame frame;  ///< unless the rows name their own, as in SDFITS

  const std::string& place() const { return hdu->header.place(); }
};

/// Every SDFITS table; else the first table of positions and data; else HCGrid's two images.
/// Throws InputError if the file has none of these.
std::vector<SampleTable> find_sample_tables(const std::string& path, const Frame& wanted);

}  // namespace skerry::io::sky

#pragma once

// Where a FITS file keeps its samples, in any of the three layouts.

#include "io/fits/file.hpp"
#include "io/sky/column.hpp"
#include "io/sky/frame.hpp"

#include <memory>
#include <optional>
#include <vector>

namespace skerry::io::sky {

enum class Layout { sdfits, table, hcgrid };

/// A column that gives something for each channel of each polarisation product. A stride is 0 where
/// they share an element.
struct DatumField {
  fits::Field field;
  std::int64_t channel_stride = 1;
  std::int64_t product_stride = 0;
};

/// CTYPEi, CUNITi, CRVALi, CDELTi and CRPIXi.
struct AxisColumns {
  Column type, unit, value, step, pixel;
};

/// What SDFITS says of a row. Times are scaled to s, velocities to m/s and frequencies to Hz, but
/// for those of the spectral axis, whose type may differ from row to row.
struct SdfitsColumns {
  AxisColumns spectral, stokes;
  Column shape;  ///< TDIMn, if it is a column
  std::string first_shape;
  Column longitude_type, radesys, equinox;
  Column scan, window, polarisation, feed, tsys, exposure;
  Column rest, specsys, veldef, velref, vframe;
  Column date, time, mjd;
  std::array<Column, 3> geocentric;  ///< the site's x, y and z
  std::array<Column, 3> geodetic;    ///< its longitude and latitude [degrees], and its height
};

struct SampleTable {
  std::shared_ptr<const fits::File> file;
  const fits::Hdu* hdu = nullptr;
  Layout layout = Layout::table;
  std::int64_t rows = 0;
  std::int64_t channels = 0;
  std::int64_t products = 1;  ///< spectra in a row, one for each polarisation
  fits::Field lon;            ///< scaled to degrees
  fits::Field lat;
  DatumField data;
  std::optional<DatumField> weight;
  std::vector<DatumField> flags;
  std::vector<Column> units;  ///< the first that is not blank is DATA's
  Column temperature_scale;
  Frame frame;  ///< unless the rows name their own, as in SDFITS
  SdfitsColumns sdfits;

  const std::string& place() const { return hdu->header.place(); }

  /// Of a row counted from 0.
  std::string place(std::int64_t row) const { return place() + ", row " + std::to_string(row + 1); }

  Column column(std::initializer_list<std::string> names) const { return {*file, *hdu, names}; }

  /// Throws InputError if it is missing or holds no real numbers.
  fits::Field numeric_field(const std::string& name) const;

  /// The same for one angle a row, scaled to degrees from its TUNITn or else from `unit`.
  fits::Field angle_field(const std::string& name, const std::string& unit = "") const;
};

/// Every SDFITS table and every table of positions and data; else HCGrid's two images.
/// Throws InputError if the file has none of these.
std::vector<SampleTable> find_sample_tables(const std::string& path, const Frame& wanted);

/// Finds the axes of an SDFITS table's DATA, and its columns. Throws InputError.
void lay_out_sdfits(SampleTable& table);

}  // namespace skerry::io::sky

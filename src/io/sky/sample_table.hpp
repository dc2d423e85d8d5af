#pragma once

// Where a FITS file keeps its samples, in any of the three layouts.

#include "io/fits/reader.hpp"
#include "io/sky/frames.hpp"
#include "io/sky/units.hpp"

#include <cmath>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace skerry::io::sky {

/// A column's values in a run of rows. A keyword's is held once.
template <class T>
struct RowValues {
  std::vector<T> values;
  std::int64_t row_stride = 0;
  std::int64_t polarisation_stride = 0;

  const T& operator()(std::int64_t row, std::int64_t pol = 0) const {
    return values[row * row_stride + pol * polarisation_stride];
  }
};

/// Whether `row` differs in any of the columns from `earlier`, which is negative if there is none.
template <class... T>
bool differs(std::int64_t row, std::int64_t earlier, const RowValues<T>&... columns) {
  return earlier < 0 || ((columns.row_stride != 0 && columns(row) != columns(earlier)) || ...);
}

using Numbers = RowValues<double>;
using Texts = RowValues<std::string>;

/// A column of SDFITS, which may also be a keyword of the table or of the primary header.
class Column {
 public:
  Column() = default;

  /// The first of `names` that is a column, else the first that is a keyword.
  Column(const fits::File& file, const fits::Hdu& hdu, std::initializer_list<std::string> names);

  const std::string& name() const { return name_; }
  const fits::Field* field() const { return field_; }
  bool exists() const { return field_ || !keyword_.empty(); }
  bool holds_numbers() const;

  /// TUNITn, which a keyword lacks.
  std::string unit() const { return field_ ? field_->unit : ""; }

  /// Makes numbers() give the `wanted` unit. Throws InputError for a unit of another kind.
  Column& in_unit(const std::string& wanted) {
    factor_ = factor_to(wanted, unit(), hdu_->header.place() + ", column " + name_);
    return *this;
  }

  /// Throws InputError unless a row has one number, or one for each of its `polarisations`.
  Numbers numbers(fits::Rows& rows, double absent = NAN, std::int64_t polarisations = 1) const;

  /// Blank if there is no such text.
  Texts texts(fits::Rows& rows) const;

 private:
  const fits::Hdu* hdu_ = nullptr;
  const fits::Field* field_ = nullptr;
  std::string name_;
  std::string keyword_;
  double factor_ = 1;
};

enum class Layout { sdfits, table, hcgrid };

/// A column that gives something for each channel of each polarisation product. A stride is 0 where
/// they share an element.
struct DataField {
  fits::Field field;
  std::int64_t channel_stride = 1;
  std::int64_t polarisation_stride = 0;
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
  Column scan, integration, window, polarisation, feed, tsys, exposure;
  Column rest, specsys, veldef, velref, vframe;
  Column date, time, mjd;
  std::array<Column, 3> geocentric;  ///< the site's x, y and z
  std::array<Column, 3> geodetic;    ///< its longitude and latitude [degrees], and its height
};

class FlagFile;

struct SampleTable {
  SampleTable(std::shared_ptr<const fits::File> in, const fits::Hdu& table)
      : file(std::move(in)), hdu(&table) {}

  std::shared_ptr<const fits::File> file;
  const fits::Hdu* hdu;
  Layout layout = Layout::table;
  std::int64_t rows = 0;
  std::int64_t first_record = 0;  ///< the rows of the file's earlier tables
  std::int64_t channels = 0;
  std::int64_t polarisations = 1;  ///< spectra in a row, one for each polarisation
  fits::Field lon;                 ///< scaled to degrees
  fits::Field lat;
  DataField data;
  std::optional<DataField> weight;
  std::vector<DataField> flags;
  std::vector<std::shared_ptr<const FlagFile>> flag_files;
  std::vector<Column> units;  ///< the first that is not blank is DATA's
  Column temperature_scale;
  Frame frame;  ///< unless the rows name their own, as in SDFITS
  SdfitsColumns sdfits;

  const std::string& place() const { return hdu->header.place(); }

  /// Of a row counted from 0.
  std::string place(std::int64_t row) const { return place() + ", row " + std::to_string(row + 1); }

  Column column(std::initializer_list<std::string> names) const { return {*file, *hdu, names}; }
};

/// Every SDFITS table and every table of positions and data; else HCGrid's two images.
/// Throws InputError if the file has none of these.
std::vector<SampleTable> find_sample_tables(const std::string& path, const Frame& wanted);

}  // namespace skerry::io::sky

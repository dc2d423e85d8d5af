#pragma once

#include "io/fits/rows.hpp"

#include <cmath>
#include <initializer_list>
#include <string>
#include <vector>

namespace skerry::io::sky {

/// A column's values in a run of rows. A keyword's is held once.
template <class T>
struct RowValues {
  std::vector<T> values;
  std::int64_t row_stride = 0;
  std::int64_t product_stride = 0;

  const T& operator()(std::int64_t row, std::int64_t product = 0) const {
    return values[row * row_stride + product * product_stride];
  }

  /// Whether `row` differs from `earlier`, which is negative if there is no such row.
  bool changes(std::int64_t row, std::int64_t earlier) const {
    return earlier < 0 || (row_stride != 0 && (*this)(row) != (*this)(earlier));
  }
};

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

  /// Makes numbers() multiply by `factor`.
  void scale(double factor) { factor_ = factor; }

  /// Throws InputError unless a row has one number, or one for each of its `products`.
  Numbers numbers(fits::Rows& rows, double absent = NAN, std::int64_t products = 1) const;

  /// Blank if there is no such text.
  Texts texts(fits::Rows& rows) const;

 private:
  const fits::Hdu* hdu_ = nullptr;
  const fits::Field* field_ = nullptr;
  std::string name_;
  std::string keyword_;
  double factor_ = 1;
};

}  // namespace skerry::io::sky

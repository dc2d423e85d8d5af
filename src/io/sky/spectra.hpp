#pragma once

// The data of a run of rows, with their flags and weights by channel.

#include "io/sky/channel_map.hpp"
#include "io/sky/sample_table.hpp"

#include <algorithm>
#include <limits>

namespace skerry::io::sky {

struct Skipped {
  std::int64_t unselected = 0;  ///< rows
  std::int64_t rows = 0;        ///< without a finite position or weight
  std::int64_t values = 0;      ///< not finite, or with such a weight, in the other rows
  std::int64_t flagged = 0;     ///< values, apart from those

  Skipped& operator+=(const Skipped& other) {
    unselected += other.unselected;
    rows += other.rows;
    values += other.values;
    flagged += other.flagged;
    return *this;
  }
};

template <class Real>
bool is_finite(Real value) {  // in a form that vectorises
  return std::fabs(value) <= std::numeric_limits<Real>::max();
}

template <class Real>
std::int64_t count_blanks(const Real* values, std::int64_t count) {
  std::int64_t blanks = 0;
  for (std::int64_t i = 0; i < count; ++i) blanks += !is_finite(values[i]);
  return blanks;
}

/// Fills to[row][channel] for one product. Bytes are read as flags.
template <class T>
void read_channels(fits::Rows& rows, const DatumField& from, std::int64_t product,
                   ChannelRange range, T* to) {
  const std::int64_t stride = from.channel_stride;
  const std::int64_t span = (range.size() - 1) * stride + 1;
  const auto read = [&](T* buffer) {
    const std::int64_t first = range.first * stride + product * from.product_stride;
    if constexpr (std::is_same_v<T, std::uint8_t>) {
      rows.read_flags(from.field, first, span, buffer);
    } else {
      rows.read(from.field, first, span, buffer);
    }
  };
  if (span == range.size()) return read(to);
  std::vector<T> stored(rows.count() * span);
  read(stored.data());
  for (std::int64_t row = 0; row < rows.count(); ++row) {
    for (std::int64_t c = 0; c < range.size(); ++c) *to++ = stored[row * span + c * stride];
  }
}

/// One product of a run's rows, as [row][channel] over a range of the input's channels.
template <class Real>
struct Spectra {
  ChannelRange range;
  Real* values;                     ///< NaN where flagged
  Real* weights;                    ///< null unless the table has them by channel
  std::vector<std::uint8_t> flags;  ///< empty if the table has none

  void read(const SampleTable& table, fits::Rows& rows, std::int64_t product) {
    read_channels(rows, table.data, product, range, values);
    if (weights) read_channels(rows, table.weight.value(), product, range, weights);
    const std::int64_t count = rows.count() * range.size();
    for (const DatumField& field : table.flags) {
      std::vector<std::uint8_t> more(count);
      read_channels(rows, field, product, range, more.data());
      for (std::size_t i = 0; i < flags.size(); ++i) more[i] |= flags[i];
      flags = std::move(more);
    }
    if (flags.empty()) return;
    const std::uint8_t* is_set = flags.data();
    Real* value = values;
    for (std::int64_t i = 0; i < count; ++i) value[i] = is_set[i] != 0 ? Real(NAN) : value[i];
  }

  std::int64_t index(std::int64_t row, std::int64_t channel) const {
    return row * range.size() + channel - range.first;
  }

  void count_skipped(std::int64_t row, ChannelRange part, Skipped& skipped) const {
    const std::int64_t first = index(row, part.first);
    std::int64_t blanks = count_blanks(values + first, part.size());
    for (std::int64_t i = first; weights && i < first + part.size(); ++i) {
      blanks += is_finite(values[i]) && !is_finite(weights[i]);
    }
    std::int64_t flagged = 0;
    if (blanks > 0 && !flags.empty()) {
      flagged = std::count(flags.begin() + first, flags.begin() + first + part.size(), 1);
    }
    skipped.values += blanks - flagged;
    skipped.flagged += flagged;
  }

  /// Adds the channels of a row that `to` holds, but for the blanks.
  void add_to(RowSums<Real>& to, std::int64_t row, Real row_weight) const {
    const ChannelRange part = to.range();
    const Real* value = values + index(row, part.first);
    Real* sums = to.sums(part.first);
    Real* totals = to.weights(part.first);
    const auto add = [&](const auto& weight_at) {
      for (std::int64_t c = 0; c < part.size(); ++c) {
        const Real datum = value[c];
        const Real weight = is_finite(weight_at(c)) ? row_weight * weight_at(c) : 0;
        sums[c] += is_finite(datum) ? weight * datum : 0;
        totals[c] += is_finite(datum) ? weight : 0;
      }
    };
    if (!weights) return add([](std::int64_t) { return Real(1); });
    const Real* weight = weights + index(row, part.first);
    add([&](std::int64_t c) { return weight[c]; });
  }
};

}  // namespace skerry::io::sky

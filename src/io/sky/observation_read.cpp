#include "core/host_threads.hpp"
#include "core/require.hpp"
#include "io/sky/observation.hpp"

#include <algorithm>
#include <limits>
#include <mutex>

namespace skerry::io::sky {
namespace {

template <class Real>
std::int64_t count_blanks(const Real* values, std::int64_t count) {
  constexpr Real largest = std::numeric_limits<Real>::max();
  std::int64_t blanks = 0;
  for (std::int64_t i = 0; i < count; ++i) blanks += !(std::fabs(values[i]) <= largest);
  return blanks;
}

/// Reads one thread's run of one table's rows.
template <class Real>
struct RunReader {
  const SampleTable& table;
  const Selection& selection;
  ChannelPick pick;  ///< of this read
  std::int64_t weights_per_row;
  fits::Rows& rows;
  SampleBuffers<Real> to;

  Skipped read() {
    if (pick.count > 0) read_channels(table.data, to.values);  // first: the rest may share its read
    rows.read(table.lon, 0, 1, to.lon);
    rows.read(table.lat, 0, 1, to.lat);
    Skipped skipped;
    read_weights(skipped);
    const bool blanks = count_blanks(to.values, rows.count() * pick.count) > 0 ||
                        count_blanks(to.weights, rows.count() * weights_per_row) > 0;
    for (std::int64_t row = 0; row < rows.count(); ++row) {
      if (!std::isfinite(to.lon[row]) || !std::isfinite(to.lat[row])) {
        to.lon[row] = to.lat[row] = NAN;
        ++skipped.rows;
        continue;
      }
      SKERRY_REQUIRE(std::fabs(to.lat[row]) <= 90,
                     table.place()
                         << ", row " << rows.first() + row + 1 << ": the latitude " << to.lat[row]
                         << " is outside [-90, 90]; are the columns swapped?");
      if (blanks) skipped.values += blank_values(row);
    }
    skipped.rows -= skipped.unselected;
    return skipped;
  }

  /// A blank makes its whole group of channels blank.
  void read_channels(const fits::Field& field, Real* out) {
    if (pick.average == 1) return rows.read(field, pick.first, pick.count, out);
    std::vector<double> all(rows.count() * pick.count * pick.average);
    rows.read(field, pick.first, pick.count * pick.average, all.data());
    for (std::int64_t i = 0; i < rows.count() * pick.count; ++i) {
      double sum = 0;
      for (std::int64_t k = 0; k < pick.average; ++k) sum += all[i * pick.average + k];
      out[i] = static_cast<Real>(sum / static_cast<double>(pick.average));
    }
  }

  void read_weights(Skipped& skipped) {
    if (table.weight && table.weight->elements > 1) {
      if (pick.count > 0) read_channels(*table.weight, to.weights);
      return;
    }
    if (table.layout != Layout::sdfits && !table.weight) {
      std::fill_n(to.weights, rows.count() * weights_per_row, Real(1));
      return;
    }
    std::vector<Real> weights(rows.count());
    if (table.weight) {
      rows.read(*table.weight, 0, 1, weights.data());
    } else {
      auto weight = weights.begin();
      for (const RowWeight& row : weigh_rows(table, rows, selection)) {
        *weight++ = static_cast<Real>(row.weight);
        skipped.unselected += row.selected ? 0 : 1;
      }
    }
    for (std::int64_t row = 0; row < rows.count(); ++row) {
      if (!std::isfinite(weights[row])) to.lon[row] = NAN;
      std::fill_n(to.weights + row * weights_per_row, weights_per_row, weights[row]);
    }
  }

  std::int64_t blank_values(std::int64_t row) const {
    const Real* values = to.values + row * pick.count;
    if (!table.weight || table.weight->elements == 1) return count_blanks(values, pick.count);
    std::int64_t blanks = 0;
    for (std::int64_t c = 0; c < pick.count; ++c) {
      blanks += !std::isfinite(values[c]) || !std::isfinite(to.weights[row * pick.count + c]);
    }
    return blanks;
  }
};

}  // namespace

template <class Real>
Skipped Observation::read(std::int64_t first_row, std::int64_t rows, std::int64_t first_channel,
                          std::int64_t channels, const SampleBuffers<Real>& to) const {
  const ChannelPick pick{channels_.first + first_channel * channels_.average, channels,
                         channels_.average};
  const std::int64_t weights_per_row =
      has_channel_weights_ ? channels : std::min<std::int64_t>(has_weights_ ? 1 : 0, channels);
  const fits::Field& data = tables_[0].data;
  const std::int64_t length =
      fits::Rows::run_length(std::max(data.row_bytes, std::min<std::int64_t>(data.elements, 256)));
  std::mutex mutex;
  Skipped total;
  for_each_block(rows, length, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t at = begin; at < end;) {
      const std::int64_t row = first_row + at;
      const auto table =
          std::upper_bound(starts_.begin(), starts_.end(), row) - starts_.begin() - 1;
      fits::Rows run(tables_[table].file->bytes, row - starts_[table],
                     std::min(end - at, starts_[table + 1] - row));
      const SampleBuffers<Real> part{to.lon + at, to.lat + at, to.values + at * channels,
                                     to.weights + at * weights_per_row};
      const Skipped skipped =
          RunReader<Real>{tables_[table], selection_, pick, weights_per_row, run, part}.read();
      const std::lock_guard<std::mutex> lock(mutex);
      total += skipped;
      at += run.count();
    }
  });
  return total;
}

template Skipped Observation::read(std::int64_t, std::int64_t, std::int64_t, std::int64_t,
                                   const SampleBuffers<float>&) const;
template Skipped Observation::read(std::int64_t, std::int64_t, std::int64_t, std::int64_t,
                                   const SampleBuffers<double>&) const;

}  // namespace skerry::io::sky

// Reading an observation's spectra, with their flags and weights, on to the output's channels.

#include "core/host_threads.hpp"
#include "io/sky/observation.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <limits>
#include <mutex>

namespace skerry::io::sky {
namespace {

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

/// Fills to[row][channel] for one polarisation. Bytes are read as flags.
template <class T>
void read_channels(fits::Rows& rows, const DataField& from, std::int64_t pol, ChannelRange range,
                   T* to) {
  const std::int64_t stride = from.channel_stride;
  const std::int64_t span = (range.size() - 1) * stride + 1;
  const std::int64_t first = range.first * stride + pol * from.polarisation_stride;
  if (span == range.size()) return rows.read(from.field, first, span, to);
  std::vector<T> stored(rows.count() * span);
  rows.read(from.field, first, span, stored.data());
  for (std::int64_t row = 0; row < rows.count(); ++row) {
    for (std::int64_t c = 0; c < range.size(); ++c) *to++ = stored[row * span + c * stride];
  }
}

/// One polarisation of a run's rows, as [row][channel] over a range of the input's channels.
template <class Real>
struct Spectra {
  ChannelRange range;
  Real* values;                     ///< NaN where flagged
  Real* weights;                    ///< null unless the table has them by channel
  std::vector<std::uint8_t> flags;  ///< empty if the table has none

  void read(const SampleTable& table, fits::Rows& rows, std::int64_t pol) {
    read_channels(rows, table.data, pol, range, values);
    if (weights) read_channels(rows, table.weight.value(), pol, range, weights);
    const std::int64_t count = rows.count() * range.size();
    for (const DataField& field : table.flags) {
      std::vector<std::uint8_t> more(count);
      read_channels(rows, field, pol, range, more.data());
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
    const ChannelRange part = to.range;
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

/// Reads one thread's run of one table's rows.
template <class Real>
struct RunReader {
  const Observation& observation;
  const SampleTable& table;
  fits::Rows& rows;
  ChannelRange block;  ///< of the output's channels
  std::int64_t weights_per_row;
  SampleBuffers<Real> to;
  bool weighs_by_channel = table.weight && table.weight->channel_stride > 0;
  std::vector<double> weights = {};  ///< [row][pol]
  Skipped skipped = {};

  Skipped read() {
    if (block.size() > 0 && !observation.gives_sums) return copy();
    read_positions();
    if (block.size() > 0) resample();
    return skipped;
  }

  bool keeps(std::int64_t row) const { return !std::isnan(to.lon[row]); }

  /// Leaves `weights` empty if they are all 1.
  void read_weights() {
    if (table.layout == Layout::sdfits) {
      RowWeights weighed = weigh_rows(table, rows, observation.selection);
      weights = std::move(weighed.weights);
      for (std::int64_t row = 0; row < rows.count(); ++row) {
        if (!weighed.keeps(row)) to.lon[row] = NAN;
        skipped.unselected += weighed.states[row] == RowWeights::State::unselected;
      }
    }
    if (!table.weight || weighs_by_channel) return;
    const std::int64_t polarisations = table.polarisations;
    weights.resize(rows.count() * polarisations, 1);
    std::vector<Real> given(rows.count());
    for (std::int64_t pol = 0; pol < polarisations; ++pol) {
      read_channels(rows, *table.weight, pol, {0, 1}, given.data());
      for (std::int64_t row = 0; row < rows.count(); ++row) {
        if (!is_finite(given[row]) && polarisations == 1) to.lon[row] = NAN;
        weights[row * polarisations + pol] *= is_finite(given[row]) ? given[row] : 0;
      }
    }
  }

  void read_positions() {
    rows.read(table.lon, 0, 1, to.lon);
    rows.read(table.lat, 0, 1, to.lat);
    read_weights();
    const std::optional<Frame>& frame = observation.precessed_from;
    for (std::int64_t row = 0; row < rows.count(); ++row) {
      if (!std::isfinite(to.lon[row]) || !std::isfinite(to.lat[row])) {
        to.lon[row] = to.lat[row] = NAN;
        ++skipped.rows;
        continue;
      }
      SKERRY_REQUIRE(std::fabs(to.lat[row]) <= 90,
                     table.place(rows.first() + row)
                         << ": the latitude " << to.lat[row]
                         << " is outside [-90, 90]; are the columns swapped?");
      if (frame) move_to_icrs(*frame, to.lon[row], to.lat[row]);
    }
    skipped.rows -= skipped.unselected;
  }

  /// A blank makes its group of channels blank.
  void read_means(std::int64_t first, std::int64_t average) {
    const std::int64_t count = rows.count() * block.size();
    const std::unique_ptr<Real[]> all(new Real[count * average]);  // not cleared
    Spectra<Real>{
        {first + block.first * average, first + block.last * average}, all.get(), nullptr, {}}
        .read(table, rows, 0);
    for (std::int64_t i = 0; i < count; ++i) {
      double sum = 0;
      for (std::int64_t k = 0; k < average; ++k) sum += all[i * average + k];
      to.values[i] = static_cast<Real>(sum / static_cast<double>(average));
    }
  }

  /// The rows are on the output's channels, and go straight to their place.
  Skipped copy() {
    const ChannelSelection& selected = observation.spectral.selected;
    Spectra<Real> spectra{{selected.first + block.first, selected.first + block.last},
                          to.values,
                          weighs_by_channel ? to.weights : nullptr,
                          {}};
    // The data come first: the rest may share their read.
    selected.average == 1 ? spectra.read(table, rows, 0)
                          : read_means(selected.first, selected.average);
    read_positions();
    for (std::int64_t row = 0; row < rows.count() && !weighs_by_channel; ++row) {
      std::fill_n(to.weights + row * weights_per_row, weights_per_row,
                  weights.empty() ? Real(1) : static_cast<Real>(weights[row]));
    }
    const std::int64_t count = rows.count() * block.size();
    if (count_blanks(to.values, count) == 0 &&
        (!weighs_by_channel || count_blanks(to.weights, count) == 0)) {
      return skipped;
    }
    for (std::int64_t row = 0; row < rows.count(); ++row) {
      if (keeps(row)) spectra.count_skipped(row, spectra.range, skipped);
    }
    return skipped;
  }

  std::vector<ChannelMap> channel_maps() {
    const SpectralPlan& plan = observation.spectral;
    std::vector<ChannelMap> maps(rows.count(), ChannelMap(plan.selected));
    if (!observation.aligns) return maps;
    RowAxes axes(table, rows, plan.rule);
    for (std::int64_t row = 0; row < rows.count(); ++row) {
      if (keeps(row)) maps[row] = plan.map_of(axes.at(row));
    }
    return maps;
  }

  /// A row's polarisations share its position and axis, so they become one sample.
  void resample() {
    const std::vector<ChannelMap> maps = channel_maps();
    ChannelRange needed{table.channels, 0};
    for (std::int64_t row = 0; row < rows.count(); ++row) {
      const ChannelRange part = maps[row].overlapping(block, table.channels);
      if (!keeps(row) || part.size() == 0) continue;
      needed = {std::min(needed.first, part.first), std::max(needed.last, part.last)};
    }
    const std::int64_t count = rows.count() * std::max<std::int64_t>(needed.size(), 0);
    const std::int64_t arrays = weighs_by_channel ? 2 : 1;
    const std::unique_ptr<Real[]> room(
        new Real[table.polarisations * arrays * count]);  // not cleared
    std::vector<Spectra<Real>> polarisations;
    for (std::int64_t pol = 0; pol < table.polarisations && count > 0; ++pol) {
      Real* values = room.get() + pol * arrays * count;
      polarisations.push_back({needed, values, weighs_by_channel ? values + count : nullptr, {}});
      polarisations.back().read(table, rows, pol);
    }

    RowSums<Real> sums;
    for (std::int64_t row = 0; row < rows.count(); ++row) {
      if (!keeps(row)) continue;
      const ChannelRange part = maps[row].overlapping(block, table.channels);
      sums.reset(part);
      for (std::int64_t pol = 0; pol < table.polarisations && part.size() > 0; ++pol) {
        const double weight = weights.empty() ? 1 : weights[row * table.polarisations + pol];
        if (weight == 0) continue;
        polarisations[pol].add_to(sums, row, static_cast<Real>(weight));
        polarisations[pol].count_skipped(row, maps[row].centred_in(block, table.channels), skipped);
      }
      Real* out = to.values + 2 * row * block.size();
      maps[row].resample(sums, block, out, out + block.size());
    }
  }
};

}  // namespace

template <class Real>
Skipped Observation::read(std::int64_t first_row, std::int64_t rows, std::int64_t first_channel,
                          std::int64_t channels, const SampleBuffers<Real>& to) const {
  const ChannelRange block{first_channel, first_channel + channels};
  const std::int64_t weights_per_row =
      has_channel_weights ? channels : std::min<std::int64_t>(has_weights ? 1 : 0, channels);
  std::int64_t row_bytes = 0;
  for (const SampleTable& table : tables) {
    row_bytes = std::max(
        {row_bytes, table.data.field.row_bytes, std::min<std::int64_t>(table.channels, 256)});
  }
  std::mutex mutex;
  Skipped total;
  for_each_block(
      rows, fits::Rows::run_length(row_bytes), [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t at = begin; at < end;) {
          const std::int64_t row = first_row + at;
          const auto table =
              std::upper_bound(starts_.begin(), starts_.end(), row) - starts_.begin() - 1;
          fits::Rows run(tables[table].file->bytes, row - starts_[table],
                         std::min(end - at, starts_[table + 1] - row));
          const SampleBuffers<Real> part{to.lon + at, to.lat + at,
                                         to.values + at * (gives_sums ? 2 : 1) * channels,
                                         to.weights + at * weights_per_row};
          const Skipped skipped =
              RunReader<Real>{*this, tables[table], run, block, weights_per_row, part}.read();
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

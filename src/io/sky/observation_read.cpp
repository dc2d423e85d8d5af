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
  const auto read = [&](T* buffer) {
    const std::int64_t first = range.first * stride + pol * from.polarisation_stride;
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

}  // namespace

/// Reads one thread's run of one table's rows.
template <class Real>
class Observation::RunReader {
 public:
  RunReader(const Observation& observation, const SampleTable& table, fits::Rows& rows,
            ChannelRange block, std::int64_t weights_per_row, const SampleBuffers<Real>& to)
      : observation_(observation),
        table_(table),
        rows_(rows),
        block_(block),
        weights_per_row_(weights_per_row),
        has_channel_weights_(table.weight && table.weight->channel_stride > 0),
        to_(to) {}

  Skipped read() {
    if (block_.size() == 0) {
      read_positions();
    } else if (observation_.gives_sums_) {
      read_positions();
      resample();
    } else {
      copy();
    }
    return skipped_;
  }

 private:
  bool keeps(std::int64_t row) const { return !std::isnan(to_.lon[row]); }

  /// Leaves `weights_` empty if they are all 1.
  void read_weights() {
    if (table_.layout == Layout::sdfits) {
      RowWeights weighed = weigh_rows(table_, rows_, observation_.selection_);
      weights_ = std::move(weighed.weights);
      for (std::int64_t row = 0; row < rows_.count(); ++row) {
        if (!weighed.keeps(row)) to_.lon[row] = NAN;
        skipped_.unselected += weighed.states[row] == RowWeights::State::unselected;
      }
    }
    if (!table_.weight || has_channel_weights_) return;
    const std::int64_t polarisations = table_.polarisations;
    weights_.resize(rows_.count() * polarisations, 1);
    std::vector<Real> given(rows_.count());
    for (std::int64_t pol = 0; pol < polarisations; ++pol) {
      read_channels(rows_, *table_.weight, pol, {0, 1}, given.data());
      for (std::int64_t row = 0; row < rows_.count(); ++row) {
        if (!is_finite(given[row]) && polarisations == 1) to_.lon[row] = NAN;
        weights_[row * polarisations + pol] *= is_finite(given[row]) ? given[row] : 0;
      }
    }
  }

  void read_positions() {
    rows_.read(table_.lon, 0, 1, to_.lon);
    rows_.read(table_.lat, 0, 1, to_.lat);
    read_weights();
    const std::optional<Frame>& frame = observation_.precessed_from_;
    for (std::int64_t row = 0; row < rows_.count(); ++row) {
      if (!std::isfinite(to_.lon[row]) || !std::isfinite(to_.lat[row])) {
        to_.lon[row] = to_.lat[row] = NAN;
        ++skipped_.rows;
        continue;
      }
      SKERRY_REQUIRE(std::fabs(to_.lat[row]) <= 90,
                     table_.place(rows_.first() + row)
                         << ": the latitude " << to_.lat[row]
                         << " is outside [-90, 90]; are the columns swapped?");
      if (frame) move_to_icrs(*frame, to_.lon[row], to_.lat[row]);
    }
    skipped_.rows -= skipped_.unselected;
  }

  /// A blank makes its group of channels blank.
  void read_means(std::int64_t first, std::int64_t average) {
    const std::int64_t count = rows_.count() * block_.size();
    const std::unique_ptr<Real[]> all(new Real[count * average]);  // not cleared
    Spectra<Real>{
        {first + block_.first * average, first + block_.last * average}, all.get(), nullptr, {}}
        .read(table_, rows_, 0);
    for (std::int64_t i = 0; i < count; ++i) {
      double sum = 0;
      for (std::int64_t k = 0; k < average; ++k) sum += all[i * average + k];
      to_.values[i] = static_cast<Real>(sum / static_cast<double>(average));
    }
  }

  /// The rows are on the output's channels, and go straight to their place.
  void copy() {
    const ChannelSelection& selected = observation_.plan_.selected;
    Spectra<Real> spectra{{selected.first + block_.first, selected.first + block_.last},
                          to_.values,
                          has_channel_weights_ ? to_.weights : nullptr,
                          {}};
    // The data come first: the rest may share their read.
    selected.average == 1 ? spectra.read(table_, rows_, 0)
                          : read_means(selected.first, selected.average);
    read_positions();
    for (std::int64_t row = 0; row < rows_.count() && !has_channel_weights_; ++row) {
      std::fill_n(to_.weights + row * weights_per_row_, weights_per_row_,
                  weights_.empty() ? Real(1) : static_cast<Real>(weights_[row]));
    }
    const std::int64_t count = rows_.count() * block_.size();
    if (count_blanks(to_.values, count) == 0 &&
        (!has_channel_weights_ || count_blanks(to_.weights, count) == 0)) {
      return;
    }
    for (std::int64_t row = 0; row < rows_.count(); ++row) {
      if (keeps(row)) spectra.count_skipped(row, spectra.range, skipped_);
    }
  }

  std::vector<ChannelMap> channel_maps() {
    const SpectralPlan& plan = observation_.plan_;
    std::vector<ChannelMap> maps(rows_.count(), ChannelMap(plan.selected));
    if (!observation_.aligns_) return maps;
    RowAxes axes(table_, rows_, plan.rule);
    for (std::int64_t row = 0; row < rows_.count(); ++row) {
      if (keeps(row)) maps[row] = plan.map_of(axes.at(row));
    }
    return maps;
  }

  /// A row's polarisations share its position and axis, so they become one sample.
  void resample() {
    const std::vector<ChannelMap> maps = channel_maps();
    ChannelRange needed{table_.channels, 0};
    for (std::int64_t row = 0; row < rows_.count(); ++row) {
      const ChannelRange part = maps[row].overlapping(block_, table_.channels);
      if (!keeps(row) || part.size() == 0) continue;
      needed = {std::min(needed.first, part.first), std::max(needed.last, part.last)};
    }
    const std::int64_t count = rows_.count() * std::max<std::int64_t>(needed.size(), 0);
    const std::int64_t arrays = has_channel_weights_ ? 2 : 1;
    const std::unique_ptr<Real[]> room(
        new Real[table_.polarisations * arrays * count]);  // not cleared
    std::vector<Spectra<Real>> polarisations;
    for (std::int64_t pol = 0; pol < table_.polarisations && count > 0; ++pol) {
      Real* values = room.get() + pol * arrays * count;
      polarisations.push_back(
          {needed, values, has_channel_weights_ ? values + count : nullptr, {}});
      polarisations.back().read(table_, rows_, pol);
    }

    RowSums<Real> sums;
    for (std::int64_t row = 0; row < rows_.count(); ++row) {
      if (!keeps(row)) continue;
      const ChannelRange part = maps[row].overlapping(block_, table_.channels);
      sums.reset(part);
      for (std::int64_t pol = 0; pol < table_.polarisations && part.size() > 0; ++pol) {
        const double weight = weights_.empty() ? 1 : weights_[row * table_.polarisations + pol];
        if (weight == 0) continue;
        polarisations[pol].add_to(sums, row, static_cast<Real>(weight));
        polarisations[pol].count_skipped(row, maps[row].centred_in(block_, table_.channels),
                                         skipped_);
      }
      Real* out = to_.values + 2 * row * block_.size();
      maps[row].resample(sums, block_, out, out + block_.size());
    }
  }

  const Observation& observation_;
  const SampleTable& table_;
  fits::Rows& rows_;
  ChannelRange block_;  ///< of the output's channels
  std::int64_t weights_per_row_;
  bool has_channel_weights_;  ///< of this table
  SampleBuffers<Real> to_;
  std::vector<double> weights_;  ///< [row][pol]
  Skipped skipped_;
};

template <class Real>
Skipped Observation::read(std::int64_t first_row, std::int64_t rows, std::int64_t first_channel,
                          std::int64_t channels, const SampleBuffers<Real>& to) const {
  const ChannelRange block{first_channel, first_channel + channels};
  const std::int64_t weights_per_row =
      has_channel_weights_ ? channels : std::min<std::int64_t>(has_weights_ ? 1 : 0, channels);
  std::int64_t row_bytes = 0;
  for (const SampleTable& table : tables_) {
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
          fits::Rows run(tables_[table].file->bytes, row - starts_[table],
                         std::min(end - at, starts_[table + 1] - row));
          const SampleBuffers<Real> part{to.lon + at, to.lat + at,
                                         to.values + at * (gives_sums_ ? 2 : 1) * channels,
                                         to.weights + at * weights_per_row};
          const Skipped skipped =
              RunReader<Real>(*this, tables_[table], run, block, weights_per_row, part).read();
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

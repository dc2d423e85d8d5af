// Reading an observation's spectra, with their flags, weights and places on the output's axis.

#include "core/host_threads.hpp"
#include "io/sky/flag_file.hpp"
#include "io/sky/observation.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <cstring>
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
  Real* values;   ///< NaN where flagged
  Real* weights;  ///< null unless the table has them by channel
  std::int64_t rows;
  std::vector<std::uint8_t> flags = {};  ///< may be empty if none is set

  void read(const SampleTable& table, fits::Rows& from, std::int64_t pol) {
    const std::int64_t count = rows * range.size();
    if (count == 0) return;
    read_channels(from, table.data, pol, range, values);
    if (weights) read_channels(from, table.weight.value(), pol, range, weights);
    for (const DataField& field : table.flags) {
      std::vector<std::uint8_t> more(count);
      read_channels(from, field, pol, range, more.data());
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

  bool has_blanks() const {
    const std::int64_t count = rows * range.size();
    return count_blanks(values, count) > 0 || (weights && count_blanks(weights, count) > 0);
  }

  void flag(std::int64_t row, ChannelRange channels) {
    const ChannelRange part = within(channels);
    flags.resize(rows * range.size());
    std::fill_n(flags.begin() + index(row, part.first), part.size(), 1);
    std::fill_n(values + index(row, part.first), part.size(), Real(NAN));
  }

  ChannelRange within(ChannelRange channels) const {
    return {std::clamp(channels.first, range.first, range.last),
            std::clamp(channels.last, range.first, range.last)};
  }

  /// Moves the rows apart, with blanks after each, to the `length` of a wider table's.
  void widen(std::int64_t length) {
    for (Real* array : {values, weights}) {
      for (std::int64_t row = rows - 1; array && length > range.size() && row >= 0; --row) {
        std::memmove(array + row * length, array + row * range.size(), range.size() * sizeof(Real));
        std::fill(array + row * length + range.size(), array + (row + 1) * length, Real(NAN));
      }
    }
  }
};

/// Reads one thread's run of one table's rows. Its spectra go by polarisation, and then by row.
template <class Real>
struct RunReader {
  const Observation& observation;
  const SampleTable& table;
  fits::Rows& rows;
  ChannelRange block;   ///< of the output's channels
  ChannelRange inputs;  ///< of the rows' channels
  std::int64_t weights_per_spectrum;
  SampleBuffers<Real> to;
  bool weighs_by_channel = table.weight && table.weight->channel_stride > 0;
  std::vector<double> weights = {};  ///< [row][pol]
  Skipped skipped = {};

  Skipped read() {
    if (block.size() == 0) {
      read_positions();
      return skipped;
    }
    std::vector<Spectra<Real>> polarisations = read_data();  // first: the rest may share its read
    read_positions();
    const std::vector<ChannelMap> maps = channel_maps();
    // The first polarisation comes last, since the others take their positions from it.
    for (std::int64_t pol = observation.spectra_per_row - 1; pol >= 0; --pol) {
      describe_spectra(pol, maps);
      if (pol >= table.polarisations) continue;
      Spectra<Real>& spectra = polarisations[pol];
      const bool has_blanks = spectra.has_blanks();
      for (std::int64_t row = 0; row < rows.count() && has_blanks; ++row) {
        if (!keeps(pol * rows.count() + row)) continue;
        const ChannelRange part =
            maps.empty() ? inputs : maps[row].centred_in(block, table.channels);
        spectra.count_skipped(row, spectra.within(part), skipped);
      }
      spectra.widen(inputs.size());
    }
    return skipped;
  }

  bool keeps(std::int64_t spectrum) const { return !std::isnan(to.lon[spectrum]); }

  std::vector<Spectra<Real>> read_data() {
    const ChannelRange stored{inputs.first, std::clamp(table.channels, inputs.first, inputs.last)};
    std::vector<Spectra<Real>> polarisations;
    for (std::int64_t pol = 0; pol < table.polarisations; ++pol) {
      const std::int64_t start = pol * rows.count() * inputs.size();
      polarisations.push_back({stored, to.values + start,
                               weighs_by_channel ? to.weights + start : nullptr, rows.count()});
      polarisations.back().read(table, rows, pol);
    }
    for (const auto& file : table.flag_files) {
      file->for_each_match(table, rows, false,
                           [&](std::int64_t row, std::int64_t pol, const auto& ranges) {
                             for (const ChannelRange& channels : ranges)
                               polarisations[pol].flag(row, channels);
                           });
    }
    return polarisations;
  }

  /// Fills in all but the data of one polarisation, which the table may lack.
  void describe_spectra(std::int64_t pol, const std::vector<ChannelMap>& maps) {
    const std::int64_t polarisations = table.polarisations;
    for (std::int64_t row = 0; row < rows.count(); ++row) {
      const std::int64_t spectrum = pol * rows.count() + row;
      double weight = 0;
      if (pol < polarisations) weight = weights.empty() ? 1 : weights[row * polarisations + pol];
      const bool counts = weight != 0 || observation.spectra_per_row == 1;
      to.lon[spectrum] = counts ? to.lon[row] : NAN;
      to.lat[spectrum] = to.lat[row];
      if (!maps.empty()) to.edges[spectrum] = maps[row].edges();
      if (weighs_by_channel) continue;
      std::fill_n(to.weights + spectrum * weights_per_spectrum, weights_per_spectrum,
                  static_cast<Real>(weight));
    }
  }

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
    }
    skipped.rows -= skipped.unselected;
    if (observation.converts) convert_positions();
  }

  void convert_positions() {
    const FrameTransform wanted = FrameTransform::of(observation.frame).value();
    std::optional<RowFrames> frames;
    if (table.layout == Layout::sdfits) frames.emplace(table, rows);
    for (std::int64_t row = 0; row < rows.count(); ++row) {
      // Among positions alone, (0, 0) stays the mark of a row without a pointing.
      if (!keeps(row) || (block.size() == 0 && to.lon[row] == 0 && to.lat[row] == 0)) continue;
      const Frame& own = frames ? frames->at(row) : table.frame;
      if (own.agrees_with(observation.frame)) continue;
      const auto direction = icrs_direction(own, to.lon[row], to.lat[row]);
      SKERRY_REQUIRE(direction, table.place(rows.first() + row)
                                    << ": positions in " << own.describe()
                                    << " cannot be converted");
      wanted.from_icrs(*direction, to.lon[row], to.lat[row]);
    }
  }

  /// None unless the spectra need preparation. Drops the rows that miss the output's axis.
  std::vector<ChannelMap> channel_maps() {
    if (!observation.needs_preparation()) return {};
    const SpectralPlan& plan = observation.spectral;
    std::vector<ChannelMap> maps(rows.count(), ChannelMap(plan.selected));
    if (!observation.aligns) return maps;
    RowAxes axes(table, rows, plan.rule);
    for (std::int64_t row = 0; row < rows.count(); ++row) {
      if (!keeps(row)) continue;
      maps[row] = plan.map_of(axes.at(row));
      if (maps[row].overlapping({0, plan.selected.count}, table.channels).size() == 0)
        to.lon[row] = NAN;
    }
    return maps;
  }
};

}  // namespace

template <class Real>
Skipped Observation::read(std::int64_t first_row, std::int64_t rows, ChannelRange block,
                          const SampleBuffers<Real>& to) const {
  const ChannelRange inputs = block.size() > 0 ? inputs_of(block) : block;
  const std::int64_t weights = has_channel_weights
                                   ? inputs.size()
                                   : std::min<std::int64_t>(has_weights ? 1 : 0, inputs.size());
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
          const std::int64_t first = at * (block.size() > 0 ? spectra_per_row : 1);
          const SampleBuffers<Real> part{
              to.lon + first, to.lat + first, to.values + first * inputs.size(),
              to.weights + first * weights, to.edges ? to.edges + first : nullptr};
          const Skipped skipped =
              RunReader<Real>{*this, tables[table], run, block, inputs, weights, part}.read();
          const std::lock_guard<std::mutex> lock(mutex);
          total += skipped;
          at += run.count();
        }
      });
  return total;
}

template Skipped Observation::read(std::int64_t, std::int64_t, ChannelRange,
                                   const SampleBuffers<float>&) const;
template Skipped Observation::read(std::int64_t, std::int64_t, ChannelRange,
                                   const SampleBuffers<double>&) const;

}  // namespace skerry::io::sky

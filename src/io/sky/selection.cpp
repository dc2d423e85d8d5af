#include "io/sky/selection.hpp"

#include "core/text.hpp"
#include "io/sky/flag_file.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace skerry::io::sky {
namespace {

/// "A:B" or "A". A missing end takes the given default.
std::optional<std::pair<double, double>> parse_range(std::string_view text, double low,
                                                     double high) {
  const auto ends = split(text, ':');
  const auto first = trimmed(ends.front()).empty() ? low : parse_number(ends.front());
  const auto last = trimmed(ends.back()).empty() ? high : parse_number(ends.back());
  if (trimmed(text).empty() || ends.size() > 2 || !first || !last || *first > *last ||
      *first != std::floor(*first) || *last != std::floor(*last)) {
    return std::nullopt;
  }
  return std::make_pair(*first, *last);
}

using State = RowWeights::State;

/// Sets the weights of the spectra that the selection leaves out to 0.
struct Selector {
  const SampleTable& table;
  fits::Rows& rows;
  RowWeights& result;

  void apply(const Selection& selection) {
    const SdfitsColumns& columns = table.sdfits;
    keep_among(columns.scan, selection.scans);
    keep_among(columns.window, selection.windows);
    keep_among(columns.feed, selection.feeds);
    if (table.polarisations == 1) {
      keep_among(columns.polarisation, selection.polarisations);
    } else {
      keep_if([&](std::int64_t, std::int64_t pol) {
        return selection.polarisations.contains(static_cast<double>(pol));
      });
    }
    if (selection.min_tsys || selection.max_tsys) {
      const Numbers tsys = numbers_of(columns.tsys);
      keep_if([&](std::int64_t row, std::int64_t pol) {
        return tsys(row, pol) >= selection.min_tsys.value_or(-HUGE_VAL) &&
               tsys(row, pol) <= selection.max_tsys.value_or(HUGE_VAL);
      });
    }
    keep_stokes(selection);
    drop_flagged_rows();
  }

  /// Returns how many spectra it drops.
  template <class Wanted>
  std::int64_t keep_if(const Wanted& wanted) {
    std::int64_t dropped = 0;
    double* weight = result.weights.data();
    for (std::int64_t row = 0; row < rows.count(); ++row) {
      for (std::int64_t pol = 0; pol < table.polarisations; ++pol, ++weight) {
        if (*weight == 0 || wanted(row, pol)) continue;
        *weight = 0;
        ++dropped;
      }
    }
    return dropped;
  }

  Numbers numbers_of(const Column& column) {
    SKERRY_REQUIRE(column.exists(), table.place()
                                        << ": there is no " << column.name() << " to select by");
    return column.numbers(rows, NAN, table.polarisations);
  }

  void keep_among(const Column& column, const NumberSet& set) {
    if (set.is_all()) return;
    const Numbers values = numbers_of(column);
    keep_if([&](std::int64_t row, std::int64_t pol) { return set.contains(values(row, pol)); });
  }

  void keep_stokes(const Selection& selection) {
    const bool is_default = selection.stokes.empty();
    if (is_default && selection.polarisations.names_members()) return;
    const AxisColumns& axis = table.sdfits.stokes;
    SKERRY_REQUIRE(axis.value.exists() || table.polarisations == 1,
                   table.place() << ": a row has " << table.polarisations << " polarisations, but "
                                 << axis.value.name()
                                 << " does not say which; choose with --plnum");
    if (is_default && !axis.value.exists()) return;
    const auto wanted = is_default ? std::vector<double>{1, -1, -2, -5, -6} : selection.stokes;
    const auto is_wanted = [&](double code) {  // 0 or NaN names no product, and counts as I
      return std::count(wanted.begin(), wanted.end(), code == 0 || std::isnan(code) ? 1 : code) > 0;
    };
    const Numbers value = axis.value.numbers(rows, 0);
    const Numbers step = axis.step.numbers(rows);
    const Numbers pixel = axis.pixel.numbers(rows, 1);
    const std::int64_t dropped = keep_if([&](std::int64_t row, std::int64_t pol) {
      if (table.polarisations == 1 && std::isnan(step(row))) return is_wanted(value(row));
      // Without CDELT, the codes run away from 0 in the standard's order.
      const double stride = std::isnan(step(row)) ? (value(row) < 0 ? -1 : 1) : step(row);
      const double offset = static_cast<double>(pol + 1) - pixel(row);
      return is_wanted(value(row) + offset * stride);
    });
    if (is_default) result.left_out.polarised += dropped;
  }

  void drop_flagged_rows() {
    std::vector<bool> is_counted(rows.count());
    const auto drop = [&](std::int64_t row, std::int64_t pol) {
      if (std::exchange(result.weights[row * table.polarisations + pol], 0) == 0) return;
      result.left_out.flagged += is_counted[row] ? 0 : 1;
      is_counted[row] = true;
    };
    for (const DataField& flags : table.flags) {
      if (flags.channel_stride != 0 || flags.polarisation_stride != 0) continue;
      std::vector<std::uint8_t> is_set(rows.count());
      rows.read(flags.field, 0, 1, is_set.data());
      for (std::int64_t row = 0; row < rows.count(); ++row) {
        for (std::int64_t pol = 0; pol < table.polarisations && is_set[row] != 0; ++pol)
          drop(row, pol);
      }
    }
    for (const auto& file : table.flag_files) {
      file->for_each_match(table, rows, true, [&](std::int64_t row, std::int64_t pol, const auto&) {
        drop(row, pol);
      });
    }
  }
};

}  // namespace

NumberSet::NumberSet(const std::string& text, const std::string& flag, const char* example) {
  if (text.empty()) return;
  for (const std::string_view piece : split(text, ',')) {
    std::string item(trimmed(piece));
    const bool excludes = item.rfind('-', 0) == 0;
    if (excludes) item.erase(std::remove(item.begin(), item.end(), '-'), item.end());
    const auto range = parse_range(item, 0, HUGE_VAL);
    SKERRY_REQUIRE(range, flag << ": " << excerpt(piece)
                               << " is not a whole number or a rising range; write, say, "
                               << example);
    (excludes ? excluded_ : included_).push_back(*range);
  }
}

bool NumberSet::contains(double number) const {
  const auto holds = [&](const Range& range) {
    return number >= range.first && number <= range.second;
  };
  return (included_.empty() || std::any_of(included_.begin(), included_.end(), holds)) &&
         std::none_of(excluded_.begin(), excluded_.end(), holds);
}

std::pair<double, double> NumberSet::bounds() const {
  if (included_.empty()) return {-HUGE_VAL, HUGE_VAL};
  Range all = included_[0];
  for (const auto& [low, high] : included_)
    all = {std::min(all.first, low), std::max(all.second, high)};
  return all;
}

std::vector<bool> listed_channels(const std::string& list, const std::string& flag,
                                  std::int64_t count) {
  std::vector<bool> is_listed(count, list.empty());
  if (list.empty()) return is_listed;
  const auto all = static_cast<double>(count);
  for (const std::string_view piece : split(list, ',')) {
    const auto ends = parse_range(piece, 1, all);
    SKERRY_REQUIRE(ends && ends->first >= 1 && ends->second <= all,
                   flag << ": " << excerpt(piece) << " is not a range A:B within 1:" << count);
    std::fill(is_listed.begin() + static_cast<std::int64_t>(ends->first) - 1,
              is_listed.begin() + static_cast<std::int64_t>(ends->second), true);
  }
  return is_listed;
}

std::vector<double> stokes_codes(const std::string& names) {
  if (names.empty()) return {};
  const std::map<std::string, double> codes = {{"I", 1},   {"Q", 2},   {"U", 3},   {"V", 4},
                                               {"RR", -1}, {"LL", -2}, {"RL", -3}, {"LR", -4},
                                               {"XX", -5}, {"YY", -6}, {"XY", -7}, {"YX", -8}};
  std::vector<double> named;
  for (const std::string_view piece : split(names, ',')) {
    const auto found = codes.find(upper_case(trimmed(piece)));
    SKERRY_REQUIRE(found != codes.end(),
                   "--stokes: " << excerpt(piece)
                                << " is none of I, Q, U, V, RR, LL, RL, LR, XX, YY, XY and YX");
    named.push_back(found->second);
  }
  return named;
}

ChannelSelection ChannelSelection::of(const std::string& range, std::int64_t average,
                                      std::int64_t available) {
  const auto all = static_cast<double>(available);
  const auto ends = parse_range(range.empty() ? ":" : range, 1, all);
  SKERRY_REQUIRE(ends && ends->first >= 1 && ends->second <= all,
                 "--channels: " << excerpt(range) << " is not a range A:B within 1:" << available);
  const auto selected = static_cast<std::int64_t>(ends->second - ends->first) + 1;
  SKERRY_REQUIRE(
      average >= 1 && average <= selected,
      "--average: " << average << " is not from 1 to the number of channels, " << selected);
  return {static_cast<std::int64_t>(ends->first) - 1, selected / average, average};
}

RowWeights weigh_rows(const SampleTable& table, fits::Rows& rows, const Selection& selection) {
  const std::int64_t polarisations = table.polarisations;
  RowWeights result{std::vector<State>(rows.count(), State::unselected),
                    std::vector<double>(rows.count() * polarisations, 1),
                    {}};
  Selector{table, rows, result}.apply(selection);

  const bool is_radiometric = !selection.equal_weights && !table.weight;
  const auto factor = [&](const Column& column) {
    return is_radiometric ? column.numbers(rows, 1, polarisations) : Numbers{{1}};
  };
  const Numbers tsys = factor(table.sdfits.tsys);
  const Numbers exposure = factor(table.sdfits.exposure);
  const std::vector<double> lon = rows.numbers(table.lon);
  const std::vector<double> lat = rows.numbers(table.lat);
  for (std::int64_t row = 0; row < rows.count(); ++row) {
    for (std::int64_t pol = 0; pol < polarisations; ++pol) {
      double& weight = result.weights[row * polarisations + pol];
      if (weight == 0) continue;
      const double temperature = tsys(row, pol);
      weight = exposure(row, pol) / (temperature * temperature);
      if (temperature > 0 && weight > 0 && std::isfinite(weight + lon[row] + lat[row])) {
        result.states[row] = State::kept;
        continue;
      }
      weight = 0;
      if (!result.keeps(row)) result.states[row] = State::unusable;
    }
  }
  return result;
}

}  // namespace skerry::io::sky

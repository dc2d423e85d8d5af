#include "io/sky/flag_file.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>

namespace skerry::io::sky {
namespace {

constexpr std::array<const char*, 8> flag_fields = {"RECNUM", "SCAN",  "INTNUM", "PLNUM",
                                                    "IFNUM",  "FDNUM", "BCHAN",  "ECHAN"};
constexpr std::size_t rules_in_group = 64;
constexpr std::int64_t past_any_channel = std::int64_t{1} << 50;

/// None for `*`.
std::vector<std::int64_t> flagged_ends(std::string_view field, const std::string& place) {
  std::vector<std::int64_t> ends;
  if (field == "*") return ends;
  for (const std::string_view piece : split(field, ',')) {
    const double channel = parse_number(piece).value_or(NAN);
    SKERRY_REQUIRE(channel >= 0 && channel < past_any_channel && channel == std::floor(channel),
                   place << ": " << excerpt(piece) << " is not a channel, counted from 0");
    ends.push_back(static_cast<std::int64_t>(channel));
  }
  return ends;
}

/// None for all channels. A `*` on one side alone is the spectrum's start or end.
std::vector<ChannelRange> flagged_channels(std::string_view begins, std::string_view ends,
                                           const std::string& place) {
  std::vector<std::int64_t> first = flagged_ends(begins, place + ", BCHAN");
  std::vector<std::int64_t> last = flagged_ends(ends, place + ", ECHAN");
  if (first.empty() && last.size() == 1) first = {0};
  if (last.empty() && first.size() == 1) last = {past_any_channel};
  SKERRY_REQUIRE(first.size() == last.size(), place << ": BCHAN has " << first.size()
                                                    << " channel(s), but ECHAN has "
                                                    << last.size());
  std::vector<ChannelRange> ranges;
  for (std::size_t k = 0; k < first.size(); ++k) {
    SKERRY_REQUIRE(first[k] <= last[k],
                   place << ": BCHAN " << first[k] << " is after its ECHAN, " << last[k]);
    ranges.push_back({first[k], last[k] + 1});
  }
  return ranges;
}

}  // namespace

FlagFile::Box FlagFile::Box::empty() {
  Box box{};
  box.low.fill(HUGE_VAL);
  box.high.fill(-HUGE_VAL);
  return box;
}

void FlagFile::Box::include(const Box& other) {
  for (int key = 0; key < keys; ++key) {
    low[key] = std::min(low[key], other.low[key]);
    high[key] = std::max(high[key], other.high[key]);
  }
}

bool FlagFile::Box::meets(const Box& other) const {
  for (int key = 0; key < keys; ++key) {
    if (other.high[key] < low[key] || other.low[key] > high[key]) return false;
  }
  return true;
}

FlagFile::FlagFile(const std::string& path) : path_(path) {
  bool has_started = false;
  for (LineReader lines(path); lines.next();) {
    const std::string_view line = trimmed(lines.line().substr(0, lines.line().find('#')));
    if (upper_case(line) == "[FLAGS]") {
      has_started = true;
      continue;
    }
    if (line.empty() || !has_started) continue;
    const std::string place = lines.place();
    const auto fields = split(line, '|');
    SKERRY_REQUIRE(fields.size() >= flag_fields.size(),
                   place << ": " << excerpt(line)
                         << " is not RECNUM|SCAN|INTNUM|PLNUM|IFNUM|FDNUM|BCHAN|ECHAN|label");
    Rule rule{{},
              flagged_channels(trimmed(fields[keys]), trimmed(fields[keys + 1]), place),
              {},
              lines.number()};
    for (int key = 0; key < keys; ++key) {
      const std::string field(trimmed(fields[key]));
      SKERRY_REQUIRE(!field.empty() && field.find('-') == field.npos,
                     place << ": " << flag_fields[key] << " is " << excerpt(field)
                           << ", not * or a list such as 1:4,7");
      if (field != "*") {
        rule.sets[key] = NumberSet(field, place + ", " + flag_fields[key], "1:4,7");
        if (first_use_[key].empty()) first_use_[key] = place;
      }
      std::tie(rule.box.low[key], rule.box.high[key]) = rule.sets[key].bounds();
    }
    rules_.push_back(std::move(rule));
  }
  SKERRY_REQUIRE(has_started, path << ": not a flag file of GBTIDL: it has no line [flags]");
  std::sort(rules_.begin(), rules_.end(),
            [](const Rule& a, const Rule& b) { return a.box.low < b.box.low; });
  for (std::size_t k = 0; k < rules_.size(); ++k) {
    if (k % rules_in_group == 0) groups_.push_back(Box::empty());
    groups_.back().include(rules_[k].box);
  }
}

Column FlagFile::column_of(const SampleTable& table, int key) {
  const SdfitsColumns& columns = table.sdfits;
  if (key == scan) return columns.scan;
  if (key == integration) return columns.integration;
  if (key == polarisation) return columns.polarisation;
  return key == window ? columns.window : columns.feed;
}

void FlagFile::require_columns(const SampleTable& table) const {
  SKERRY_REQUIRE(table.layout == Layout::sdfits,
                 table.place() << ": not SDFITS, so " << path_ << " cannot flag it");
  for (int key = scan; key < keys; ++key) {
    SKERRY_REQUIRE(first_use_[key].empty() || column_of(table, key).exists() ||
                       (key == polarisation && table.polarisations > 1),
                   first_use_[key] << ": the rule cannot be applied, since " << table.place()
                                   << " has no " << flag_fields[key]);
  }
}

void FlagFile::require_channels(std::int64_t channels, const std::string& input) const {
  const auto is_within = [&](const ChannelRange& range) { return range.first < channels; };
  for (const Rule& rule : rules_) {
    SKERRY_REQUIRE(
        rule.channels.empty() || std::any_of(rule.channels.begin(), rule.channels.end(), is_within),
        path_ << ", line " << rule.line << ": the rule cannot be applied, since the channels of "
              << input << " end at " << channels - 1);
  }
}

void FlagFile::for_each_match(const SampleTable& table, fits::Rows& rows, bool whole,
                              const Visit& visit) const {
  const std::int64_t polarisations = table.polarisations;
  std::array<Numbers, keys> values;
  Box run{};
  for (int key = 0; key < keys; ++key) {
    const auto count_from = [&](std::int64_t first, std::int64_t count) {
      for (std::int64_t k = 0; k < count; ++k)
        values[key].values.push_back(static_cast<double>(first + k));
    };
    if (first_use_[key].empty()) {
      values[key] = {{0}};
    } else if (key == record) {
      count_from(table.first_record + rows.first(), rows.count());
      values[key].row_stride = 1;
    } else if (key == polarisation && polarisations > 1) {
      count_from(0, polarisations);
      values[key].polarisation_stride = 1;
    } else {
      values[key] = column_of(table, key).numbers(rows, NAN, polarisations);
    }
    run.low[key] = HUGE_VAL;
    run.high[key] = -HUGE_VAL;
    for (const double value : values[key].values) {
      run.low[key] = std::fmin(run.low[key], value);
      run.high[key] = std::fmax(run.high[key], value);
    }
  }

  const auto apply = [&](const Rule& rule) {
    for (std::int64_t row = 0; row < rows.count(); ++row) {
      for (std::int64_t pol = 0; pol < polarisations; ++pol) {
        int key = 0;
        while (key < keys && rule.sets[key].contains(values[key](row, pol))) ++key;
        if (key == keys) visit(row, pol, rule.channels);
      }
    }
  };
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    if (!groups_[group].meets(run)) continue;
    const std::size_t last = std::min(rules_.size(), (group + 1) * rules_in_group);
    for (std::size_t k = group * rules_in_group; k < last; ++k) {
      if (rules_[k].channels.empty() == whole && rules_[k].box.meets(run)) apply(rules_[k]);
    }
  }
}

}  // namespace skerry::io::sky

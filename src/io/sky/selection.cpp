#include "io/sky/selection.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <cmath>
#include <map>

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

}  // namespace

NumberSet::NumberSet(const std::string& text, const std::string& flag) {
  if (text.empty()) return;
  for (const std::string_view piece : split(text, ',')) {
    std::string item(trimmed(piece));
    const bool excludes = item.rfind('-', 0) == 0;
    if (excludes) item.erase(std::remove(item.begin(), item.end(), '-'), item.end());
    const auto range = parse_range(item, 0, HUGE_VAL);
    SKERRY_REQUIRE(range, flag << ": " << excerpt(piece)
                               << " is not a whole number or a rising range; write, say, 1:4,7,-2");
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

StokesSet::StokesSet(const std::string& text) {
  if (text.empty()) return;
  const std::map<std::string, double> codes = {{"I", 1},   {"Q", 2},   {"U", 3},   {"V", 4},
                                               {"RR", -1}, {"LL", -2}, {"RL", -3}, {"LR", -4},
                                               {"XX", -5}, {"YY", -6}, {"XY", -7}, {"YX", -8}};
  for (const std::string_view piece : split(text, ',')) {
    const auto found = codes.find(upper_case(trimmed(piece)));
    SKERRY_REQUIRE(found != codes.end(),
                   "--stokes: " << excerpt(piece)
                                << " is none of I, Q, U, V, RR, LL, RL, LR, XX, YY, XY and YX");
    codes_.push_back(found->second);
  }
}

bool StokesSet::contains(double code) const {
  if (code == 0 || std::isnan(code)) code = 1;
  if (codes_.empty()) return code == 1 || code == -1 || code == -2 || code == -5 || code == -6;
  return std::find(codes_.begin(), codes_.end(), code) != codes_.end();
}

ChannelPick ChannelPick::of(const std::string& range, std::int64_t average,
                            std::int64_t available) {
  const auto all = static_cast<double>(available);
  const auto ends = parse_range(range.empty() ? ":" : range, 1, all);
  SKERRY_REQUIRE(ends && ends->first >= 1 && ends->second <= all,
                 "--channels: " << excerpt(range) << " is not a range A:B within 1:" << available);
  const auto picked = static_cast<std::int64_t>(ends->second - ends->first) + 1;
  SKERRY_REQUIRE(
      average >= 1 && average <= picked,
      "--average: " << average << " is not from 1 to the number of channels, " << picked);
  return {static_cast<std::int64_t>(ends->first) - 1, picked / average, average};
}

}  // namespace skerry::io::sky

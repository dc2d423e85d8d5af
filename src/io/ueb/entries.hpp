#pragma once

// The entries of a parameter, site or input control file. Each starts with `code: description`.

#include "core/text.hpp"
#include "io/ueb/deck_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace skerry::io::ueb {

/// In any letter case; -1 if it is none of them.
template <std::size_t Count>
int index_of(const std::string& code, const std::array<const char*, Count>& codes) {
  const std::string upper = upper_case(code);
  const auto found = std::find_if(codes.begin(), codes.end(), [&](const char* known) {
    return upper_case(known) == (upper == "WSIC" ? "WSIS" : upper);  // UEB's decks have both
  });
  return found == codes.end() ? -1 : static_cast<int>(found - codes.begin());
}

/// Calls read(index, code) for each of `codes`, on the line after the one that starts its entry. An
/// entry is known by its code, in any order. One of an unknown code takes its position, as all do
/// in UEB, or is skipped if no code is lacking.
template <std::size_t Count, class Read>
void for_each_entry(DeckFile& file, const std::array<const char*, Count>& codes, const Read& read) {
  std::array<bool, Count> is_named{};
  while (file.next_line()) {
    if (const int index = index_of(file.code(), codes); index >= 0) is_named[index] = true;
  }
  const auto first_lacking = [](const std::array<bool, Count>& flags) {
    return static_cast<std::size_t>(std::find(flags.begin(), flags.end(), false) - flags.begin());
  };
  const auto name = [&](std::size_t index) {
    return fmt::format("entry {} of {}, {}", index + 1, Count, codes.at(index));
  };
  file.rewind();
  std::array<bool, Count> is_read{};
  for (std::size_t position = 0; first_lacking(is_read) < Count;) {
    file.require_line(name(first_lacking(is_read)));
    const int written = index_of(file.code(), codes);
    if (written < 0 && first_lacking(is_named) == Count) continue;
    const std::size_t index = written < 0 ? position : written;
    if (written < 0 && (index >= Count || is_named[index])) {
      file.fail(
          fmt::format("{} starts with none of UEB's codes, and is not in the place of {}, which "
                      "is lacking",
                      excerpt(file.line()), name(first_lacking(is_named))));
    }
    if (is_read[index]) {
      file.fail(fmt::format("the code {} comes a second time, before {}", codes[index],
                            name(first_lacking(is_read))));
    }
    file.require_line("the value of " + name(index));
    read(static_cast<int>(index), codes[index]);
    is_read[index] = true;
    ++position;
  }
}

}  // namespace skerry::io::ueb

#pragma once

// What the decks of the C++ UEB and of UEBFortran have alike. All of it throws InputError.

#include "core/text.hpp"
#include "io/ueb/deck.hpp"

#include <algorithm>
#include <map>

namespace skerry::io::ueb {

inline constexpr std::int64_t largest_count = 2'000'000'000;

/// In any letter case; -1 if it is none of them.
template <std::size_t Count>
int index_of(const std::string& code, const std::array<const char*, Count>& codes) {
  const std::string upper = upper_case(code);
  const auto found = std::find_if(codes.begin(), codes.end(), [&](const char* known) {
    return upper_case(known) == (upper == "WSIC" ? "WSIS" : upper);  // UEB's decks have both
  });
  return found == codes.end() ? -1 : static_cast<int>(found - codes.begin());
}

/// The file or folder `name` below `folder`, with each part that does not exist as it is spelled
/// taken in another letter case. The error, if there are two, starts with `place`.
std::optional<std::string> find_input(const std::string& folder, const std::string& name,
                                      const std::string& place);

/// UEBFortran's way to name a NetCDF variable: "slope.nc;X:xcoord;Y:ycoord;D:slope".
struct TaggedFile {
  static bool is_on_line(const DeckFile& file);

  /// From the present line. The file must exist, and the tag D be given.
  TaggedFile(const DeckFile& file, const std::string& what, const std::string& folder);

  std::string path;
  std::map<std::string, std::string> tags;  ///< by their names in capitals
};

/// The next lines: the start, the end, the step and the offset from UTC. With `ends_with_a_step`,
/// the end is the start of the last step.
void read_clock(DeckFile& file, Deck& deck, bool ends_with_a_step);

void read_parameters(DeckFile file, Deck& deck);
void read_site(DeckFile file, const std::string& folder, Deck& deck);

/// `control` stands on its title. Nothing if it is not UEBFortran's.
std::optional<Deck> read_fortran_deck(DeckFile control, bool with_outputs);

}  // namespace skerry::io::ueb

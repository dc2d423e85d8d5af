#pragma once

#include "io/number_lines.hpp"

namespace skerry::io::ueb {

/// One of UEB's text files. It starts on its first line, which is a title.
class DeckFile : public NumberLines {
 public:
  explicit DeckFile(const std::string& path) : NumberLines(path) { rewind(); }

  void rewind();

  /// What stands before the line's colon, if that is one word.
  std::string code() const;

  /// The path of an input below `folder` whose name, with `suffix`, exists in some letter case. A
  /// name may hold blanks and backslashes. The result lacks the suffix if `suffix` is not empty.
  std::string input(const std::string& what, const std::string& folder,
                    const std::string& suffix = "");

  /// A relative path that stays within its folder.
  std::string output(const std::string& what);
};

/// The file or folder `name` below `folder`, with each part that does not exist as it is spelled
/// taken in another letter case. Throws InputError, which starts with `place`, if there are two.
std::optional<std::string> find_input(const std::string& folder, const std::string& name,
                                      const std::string& place);

}  // namespace skerry::io::ueb

#pragma once

#include "io/text_file.hpp"

namespace skerry::io::ueb {

/// One of UEB's text files: a title, then lines whose leading items count and whose rest is a
/// comment. Blank lines are skipped. Every call that reads throws InputError if it cannot, with
/// `what` it was after.
class DeckFile {
 public:
  explicit DeckFile(const std::string& path);

  const std::string& path() const { return lines_.path(); }

  /// The file and the present line, to start a message with.
  std::string place() const;
  std::int64_t line_number() const { return lines_.number(); }
  std::string_view line() const { return lines_.line(); }

  /// False at the end.
  bool next_line();
  void require_line(const std::string& what);
  void rewind();

  /// Makes the next line this one again. At the start that is the title.
  void hold_line() { is_held_ = true; }

  /// What stands before the line's colon, if that is one word.
  std::string code() const;

  // These take the line's next item.

  /// May be NaN. A decimal comma counts unless it could part thousands.
  double number(const std::string& what);
  std::int64_t integer(const std::string& what, std::int64_t lowest, std::int64_t highest);
  bool has_number();

  /// Up to a blank or "//", or in quotes.
  std::string word(const std::string& what);

  /// The path of an input below `folder` whose name, with `suffix`, exists in some letter case. A
  /// name may hold blanks and backslashes. The result lacks the suffix if `suffix` is not empty.
  std::string input(const std::string& what, const std::string& folder,
                    const std::string& suffix = "");

  /// A relative path that stays within its folder.
  std::string output(const std::string& what);

  [[noreturn]] void fail(const std::string& cause) const;

 private:
  void skip_blanks();
  bool has_decimal_commas();

  LineReader lines_;
  std::string_view rest_;
  bool is_held_ = false;
  std::optional<bool> decimal_commas_;
};

/// The file or folder `name` below `folder`, with each part that does not exist as it is spelled
/// taken in another letter case. Throws InputError, which starts with `place`, if there are two.
std::optional<std::string> find_input(const std::string& folder, const std::string& name,
                                      const std::string& place);

}  // namespace skerry::io::ueb

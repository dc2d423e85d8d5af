#pragma once

#include "io/input_file.hpp"

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace skerry::io::fits {

inline constexpr std::int64_t card_bytes = 80;
inline constexpr std::int64_t block_bytes = 2880;

inline std::int64_t padded_to_blocks(std::int64_t bytes) {
  return (bytes + block_bytes - 1) / block_bytes * block_bytes;
}

std::string keyword_of(const std::string& card);

/// A list of FITS cards, without END.
class Header {
 public:
  /// `place` names the file and HDU in messages.
  explicit Header(std::string place = "") : place_(std::move(place)) {}

  const std::string& place() const { return place_; }
  const std::vector<std::string>& cards() const { return cards_; }

  bool has(const std::string& key) const { return value(key).has_value(); }

  /// Without quotes and padding; empty if the card is absent.
  std::string text(const std::string& key) const;

  /// Nothing if the card is absent or has no value. Throws InputError if it is of another type.
  std::optional<double> number(const std::string& key) const;
  std::optional<std::int64_t> integer(const std::string& key) const;

  // These replace the first card of that name, or add one. Text is cut to fit the card.
  void set_text(const std::string& key, const std::string& text, const std::string& comment = "");
  void set_number(const std::string& key, double number, const std::string& comment = "");
  void set_integer(const std::string& key, std::int64_t integer, const std::string& comment = "");

  void add_card(std::string card);
  void add_cards(const Header& other);
  void add_history(const std::string& text);
  void remove_if(const std::function<bool(const std::string& key)>& unwanted);

  /// With END, and padded to whole blocks.
  std::string bytes() const;

 private:
  std::optional<std::string> value(const std::string& key) const;
  void set(const std::string& key, const std::string& value, const std::string& comment);

  std::string place_;
  std::vector<std::string> cards_;
};

/// The cards from `offset` up to END, past which it moves `offset`. Throws InputError, which starts
/// with `place`.
Header read_cards(const InputFile& file, std::int64_t& offset, const std::string& place);

/// Reads one card a line, or the primary header of a FITS file. Throws InputError.
Header read_header(const std::string& path);

}  // namespace skerry::io::fits

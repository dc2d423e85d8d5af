#pragma once

// GBTIDL's flag files: rules that each blank some channels of some spectra.

#include "io/sky/selection.hpp"

#include <array>
#include <functional>

namespace skerry::io::sky {

class FlagFile {
 public:
  /// Throws InputError, naming the line.
  explicit FlagFile(const std::string& path);

  const std::string& path() const { return path_; }
  std::size_t size() const { return rules_.size(); }
  bool counts_rows() const { return !first_use_[record].empty(); }

  /// Throws InputError for a rule that needs a column which `table` lacks.
  void require_columns(const SampleTable& table) const;

  /// Throws InputError for a rule that flags none of the `channels` of an input's longest spectra.
  void require_channels(std::int64_t channels, const std::string& input) const;

  using Visit = std::function<void(std::int64_t row, std::int64_t pol,
                                   const std::vector<ChannelRange>& channels)>;

  /// Calls `visit` for each spectrum and each rule that flags it: the rules for whole spectra, or
  /// else the others. Their channels may reach past the spectrum's.
  void for_each_match(const SampleTable& table, fits::Rows& rows, bool whole,
                      const Visit& visit) const;

 private:
  /// The fields that pick spectra, in the file's order.
  enum Key { record, scan, integration, polarisation, window, feed, keys };

  /// The least and the most of each key.
  struct Box {
    std::array<double, keys> low, high;

    static Box empty();
    void include(const Box& other);
    bool meets(const Box& other) const;
  };

  struct Rule {
    std::array<NumberSet, keys> sets;
    std::vector<ChannelRange> channels;  ///< none for all
    Box box;
    std::int64_t line;
  };

  static Column column_of(const SampleTable& table, int key);

  std::string path_;
  /// In order, so that the rules of a group are close, and a run of rows meets few groups.
  std::vector<Rule> rules_;
  std::vector<Box> groups_;
  std::array<std::string, keys> first_use_;  ///< the place of the first rule that names each key
};

}  // namespace skerry::io::sky

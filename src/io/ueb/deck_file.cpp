#include "io/ueb/deck_file.hpp"

#include "core/text.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace skerry::io::ueb {
namespace {

namespace fs = std::filesystem;

std::string with_slashes(std::string name) {
  std::replace(name.begin(), name.end(), '\\', '/');
  return name;
}

}  // namespace

void DeckFile::rewind() {
  lines_.rewind();
  lines_.next();
  is_held_ = false;
}

std::string DeckFile::code() const {
  const std::string_view line = lines_.line();
  const std::string_view code = trimmed(line.substr(0, line.find(':')));
  const bool is_code = line.find(':') != std::string_view::npos &&
                       code.find_first_of(blanks) == std::string_view::npos;
  return is_code ? std::string(code) : "";
}

std::string DeckFile::input(const std::string& what, const std::string& folder,
                            const std::string& suffix) {
  skip_blanks();
  const std::string_view line = rest_;
  const std::string first = word(what);
  // Nothing marks where a name ends, so longer ones are tried until one exists.
  std::string name = first;
  for (int tries = 0; tries < 16; ++tries) {
    if (const auto found = find_input(folder, name + suffix, place())) {
      return suffix.empty() ? *found : (fs::path(folder) / with_slashes(name)).string();
    }
    if (rest_.size() < 2) break;
    const std::size_t end =
        std::min({rest_.find_first_of(blanks, 1), rest_.find("//", 1), rest_.size()});
    rest_.remove_prefix(end);
    name = line.substr(0, line.size() - rest_.size());
  }
  require_decoded(first, place());
  fail(fmt::format("{}, {}, does not exist", what,
                   (fs::path(folder) / with_slashes(first + suffix)).string()));
}

std::string DeckFile::output(const std::string& what) {
  const std::string name = word(what);
  require_decoded(name, place());
  const fs::path path = fs::path(with_slashes(name)).lexically_normal();
  if (path.is_absolute() || *path.begin() == ".." || name[1] == ':') {
    fail(what + ", " + excerpt(name) + ", must lie within the output folder");
  }
  if (!path.has_filename() || path == ".") fail(what + ", " + excerpt(name) + ", is a folder");
  return path;
}

std::optional<std::string> find_input(const std::string& folder, const std::string& name,
                                      const std::string& place) {
  fs::path found = folder;
  std::error_code error;
  for (const fs::path& part : fs::path(with_slashes(name))) {
    if (fs::exists(found / part, error)) {
      found /= part;
      continue;
    }
    std::vector<fs::path> alike;
    for (const auto& entry : fs::directory_iterator(found.empty() ? "." : found, error)) {
      const fs::path other = entry.path().filename();
      if (upper_case(other.string()) == upper_case(part.string())) alike.push_back(found / other);
    }
    if (alike.empty()) return std::nullopt;
    std::sort(alike.begin(), alike.end());
    SKERRY_REQUIRE(alike.size() == 1, place << ": " << excerpt(name) << " could be "
                                            << alike[0].string() << " or " << alike[1].string());
    found = alike[0];
  }
  return found;
}

}  // namespace skerry::io::ueb

#pragma once

#include <filesystem>
#include <string>

namespace skerry::io {

/// A name such as "flows.json:01645000": a file, and which of its sites, zones or variables is
/// meant. The name of a file that exists is never split.
struct FilePart {
  explicit FilePart(const std::string& name) : path(name) {
    const std::size_t colon = name.rfind(':');
    std::error_code error;
    if (colon == std::string::npos || std::filesystem::exists(name, error) ||
        !std::filesystem::exists(name.substr(0, colon), error))
      return;
    path = name.substr(0, colon);
    part = name.substr(colon + 1);
  }

  std::string path;
  std::string part;  ///< empty if none is named
};

}  // namespace skerry::io

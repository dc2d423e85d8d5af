#pragma once

#include "test_data.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

namespace skerry::testing {

/// Below tests/data, or below $SKERRY_TEST_DATA for a binary that has left its source tree.
inline std::string data_file(const std::string& name) {
  const char* moved = std::getenv("SKERRY_TEST_DATA");
  return std::string(moved ? moved : SKERRY_TEST_DATA) + "/" + name;
}

inline std::string contents(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// An empty folder that goes when the object does.
class Folder {
 public:
  Folder() : path_(std::filesystem::temp_directory_path() / "skerry-test-XXXXXX") {
    if (!mkdtemp(path_.data())) throw std::runtime_error("cannot make " + path_);
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::string file(const std::string& name) const { return path_ + "/" + name; }

  std::string file(const std::string& name, const std::string& bytes) const {
    std::ofstream(file(name), std::ios::binary) << bytes;
    return file(name);
  }

  auto file_count() const { return std::distance(std::filesystem::directory_iterator(path_), {}); }

 private:
  std::string path_;
};

}  // namespace skerry::testing

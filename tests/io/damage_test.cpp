#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/readers.hpp"

#include <skerry/core/error.hpp>

#include <random>

namespace skerry::testing::io_tests {
namespace {

std::string damaged(std::string bytes, std::mt19937& random) {
  static const std::vector<std::string> pieces = {
      "\n",       ",", ";",   "\"",    " ",          "-",  "#",      std::string(1, '\0'),
      "\xff\xfe", "0", "nan", "1e308", "2147483648", "-1", "1e-320", "99999999999999999999"};
  for (unsigned edits = 1 + random() % 3; edits > 0; --edits) {
    const std::size_t at = random() % (std::min<std::size_t>(bytes.size(), 6000) + 1);
    switch (random() % 8) {
      case 0: bytes.resize(at); break;
      case 1: bytes.erase(at, random() % 40); break;
      case 2: bytes.insert(at, bytes.substr(at, random() % 80)); break;
      case 3: bytes.insert(at, pieces[random() % pieces.size()]); break;
      default: {
        const std::string& piece = pieces[random() % pieces.size()];
        bytes.replace(at, piece.size(), piece);
      }
    }
  }
  return bytes;
}

}  // namespace

TEST_CASE("a damaged file is read, or refused in one line that names a file", "[io]") {
  for (const Reader& reader : readers) {
    const Folder folder;
    const std::string path = lay_out(reader, data_file(""), folder.file(""));
    const std::string sound = contents(path);
    CAPTURE(reader.name);
    REQUIRE_NOTHROW(reader.read(path));
    std::mt19937 random(1);
    int refused = 0;
    for (int trial = 0; trial < 400; ++trial) {
      std::ofstream(path, std::ios::binary) << damaged(sound, random);
      try {
        reader.read(path);
      } catch (const InputError& error) {
        const std::string message = error.what();
        CAPTURE(trial, message);
        REQUIRE(message.find(folder.file("")) != std::string::npos);
        REQUIRE(message.find('\n') == std::string::npos);
        ++refused;
      }
    }
    CHECK(refused > 40);
  }
}

}  // namespace skerry::testing::io_tests

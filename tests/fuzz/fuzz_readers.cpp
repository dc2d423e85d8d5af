// libFuzzer's entry for the reader that $SKERRY_READER names. Only InputError may come out of it.

#include "support/readers.hpp"
#include "test_data.hpp"

#include <skerry/core/error.hpp>

#include <cstdio>
#include <cstdlib>
#include <fstream>

namespace {

const skerry::testing::Reader* reader = nullptr;
std::string path;

}  // namespace

/// Works in the present folder, and leaves the sound file in corpus/ there.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("SKERRY_READER");
  std::string names;
  for (const skerry::testing::Reader& known : skerry::testing::readers) {
    names += std::string(" ") + known.name;
    if (name != nullptr && std::string(name) == known.name) reader = &known;
  }
  if (reader == nullptr || !std::filesystem::create_directory("files")) {
    std::fprintf(stderr, "Run it in an empty folder, with SKERRY_READER as one of:%s\n",
                 names.c_str());
    std::exit(2);
  }
  path = lay_out(*reader, SKERRY_TEST_DATA, "files");
  std::filesystem::create_directory("corpus");
  std::filesystem::copy(path, "corpus");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  std::ofstream(path, std::ios::binary).write(data, static_cast<std::streamsize>(size));
  try {
    reader->read(path);
  } catch (const skerry::InputError&) {
    return 0;
  }
  return 0;
}

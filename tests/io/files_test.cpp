#include "support/files.hpp"
#include "io/fits/reader.hpp"
#include "io/output_file.hpp"
#include "io/sky/observation.hpp"
#include "support/catch.hpp"

#include <skerry/core/error.hpp>
#include <skerry/workflows/session.hpp>

#include <sys/stat.h>

#include <thread>

namespace skerry::testing::io_tests {

TEST_CASE("an output replaces the old file only on commit, and leaves nothing else", "[io]") {
  const Folder folder;
  const std::string path = folder.file("out", "old");
  io::OutputFile(path).write(0, "abandoned");
  CHECK(contents(path) == "old");
  io::OutputFile file(path);
  file.write(0, "new");
  CHECK(contents(path) == "old");
  file.commit();
  CHECK(contents(path) == "new");
  CHECK(folder.file_count() == 1);
}

TEST_CASE("an output that cannot be, or that is an input, is refused", "[io]") {
  const Folder folder;
  CHECK_THROWS_WITH(io::OutputFile(folder.file("no/out")), says("folder does not exist"));
  CHECK_THROWS_WITH(io::OutputFile(folder.file(".")), says("not a file"));
  CHECK_THROWS_WITH(io::OutputFile(folder.file("big")).resize(std::int64_t{1} << 60),
                    says("1.15 EB"));
  const std::string input = folder.file("in", "data");
  std::filesystem::create_symlink(input, folder.file("link"));
  CHECK_THROWS_WITH(io::require_distinct({folder.file("link")}, {input}),
                    says("overwrite the input"));
  CHECK_THROWS_WITH(io::require_distinct({folder.file("a"), folder.file("./a")}, {}),
                    says("two outputs"));
}

TEST_CASE("an unfinished output lies beside the target of its link", "[io]") {
  const Folder folder;
  const Folder disk;
  std::filesystem::create_symlink(disk.file("result"), folder.file("out"));
  io::OutputFile file(folder.file("out"));
  file.write(0, "first part");
  file.keep_partial();
  CHECK(contents(disk.file("result.partial")) == "first part");
  file.commit();
  CHECK(contents(folder.file("out")) == "first part");
  CHECK(disk.file_count() == 1);
}

TEST_CASE("a named pipe is read once in a session, and anew in the next", "[io]") {
  const Folder folder;
  const std::string path = folder.file("pipe");
  REQUIRE(::mkfifo(path.c_str(), 0600) == 0);
  for (const std::string text : {"first", "second"}) {
    const workflows::Session session(workflows::SessionOptions{});
    std::thread writer([=] { std::ofstream(path) << text; });
    const std::string read = io::InputFile(path).read_text(0, 100);
    if (read == text)
      writer.join();
    else
      writer.detach();
    REQUIRE(read == text);
    CHECK(io::InputFile(path).read_text(0, 100) == text);
  }
}

TEST_CASE("a FITS file cut anywhere before the end of its data is refused", "[io]") {
  const Folder folder;
  const std::string name = GENERATE("field.fits", "hcgrid_input1.fits", "dense.fits.gz");
  const std::string whole = contents(data_file("grid/" + name));
  for (std::size_t length = 0; length + 2880 < whole.size(); length += length < 6000 ? 240 : 7001) {
    CAPTURE(name, length);
    REQUIRE_THROWS_AS(io::sky::Observation({folder.file("cut", whole.substr(0, length))}, {}, {}),
                      InputError);
  }
}

TEST_CASE("a damaged card gives an InputError or a readable file, never a crash", "[io]") {
  const Folder folder;
  const std::string name = GENERATE("sdfits.fits", "hcgrid_input1.fits");
  const std::string value =
      GENERATE("-1", "0", "999999999999999999", "'9999999999D'", "'x'", "", "T");
  const std::string whole = contents(data_file("grid/" + name));
  int refused = 0;
  for (std::size_t card = 0; card < 3 * 2880; card += 80) {
    if (whole[card + 8] != '=') continue;
    CAPTURE(name, value, whole.substr(card, 30));
    std::string damaged = whole;
    damaged.replace(card + 10, 70, value + std::string(70 - value.size(), ' '));
    try {
      const io::sky::Observation observation({folder.file("damaged", damaged)}, {}, {});
      std::vector<double> room(observation.rows() * (3 + observation.channels().count));
      double* lon = room.data();
      const std::int64_t rows = observation.rows();
      observation.read<double>(0, rows, {0, observation.channels().count},
                               {lon, lon + rows, lon + 3 * rows, lon + 2 * rows});
    } catch (const InputError& error) {
      REQUIRE_THAT(error.what(), says("damaged"));
      ++refused;
    }
  }
  CHECK(refused > 0);
}

TEST_CASE("header values survive being written and read", "[io]") {
  io::fits::Header header;
  for (const double number : {0.1, -1e-300, 1e22, 3.0, 1420475657.834917}) {
    header.set_number("X", number);
    CHECK(header.number("X") == number);
  }
  header.set_text("OBSERVER", "O'Neil / caf\xc3\xa9");
  CHECK(header.text("OBSERVER") == "O'Neil / caf??");
  CHECK(header.bytes().size() == 2880);
}

}  // namespace skerry::testing::io_tests

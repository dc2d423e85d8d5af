#include "io/ueb/deck.hpp"

#include "io/time_text.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace skerry::testing::io_tests {
namespace {

double first_number(const std::string& lines) {
  const Folder folder;
  io::ueb::DeckFile file(folder.file("deck.dat", "title\n" + lines));
  file.require_line("x");
  return file.number("x");
}

}  // namespace

TEST_CASE("a deck's number ends where its comment starts", "[io]") {
  const auto [text, value] = GENERATE(table<std::string, double>({{"74000//pressure", 74000},
                                                                  {"\n \t.5 m\r\n", 0.5},
                                                                  {"1e-3", 1e-3},
                                                                  {"-2.D1, old", -20},
                                                                  {"3days", 3},
                                                                  {"0,5", 0.5},
                                                                  {"0,125", 0.125},
                                                                  {"1,125\n2,5", 1.125},
                                                                  {"1,500E1", 15}}));
  CAPTURE(text);
  CHECK(first_number(text) == value);
}

TEST_CASE("a comma that could be anything else is refused", "[io]") {
  CHECK_THROWS_WITH(first_number("74,000"), says("line 2: the comma in x, '74,000'"));
  CHECK_THROWS_WITH(first_number("74,000\n0,5\n0.5"), says("decimals or thousands"));
  CHECK_THROWS_WITH(first_number("1.234,5"), says("cannot read x"));
  CHECK_THROWS_WITH(first_number("2009,10,1"), says("cannot read x"));
}

TEST_CASE("lines are whole at any length and with any ending", "[io]") {
  const Folder folder;
  const std::string ending = GENERATE("\n", "\r\n", "\r");
  const std::string first(GENERATE(8191, 8192, 300000), 'a');
  io::LineReader lines(folder.file("long.txt", first + ending + "b" + ending + ending + "c"));
  for (const std::string& expected : {first, std::string("b"), std::string(), std::string("c")}) {
    REQUIRE(lines.next());
    REQUIRE((lines.line() == expected));
  }
  CHECK(lines.number() == 4);
  CHECK_FALSE(lines.next());
}

TEST_CASE("times are read and written", "[io]") {
  for (const char* text : {"2010-01-05T06:30", "2010/1/5 6:30:00.0", " 2010-01-05 06:30:00 -07:00",
                           "20100105 06:30", "5 Jan 2010 6:30 AM", "05-JAN-2010 06:30",
                           "January 5, 2010, 6:30am", "2010-Jan-05 06:30"}) {
    CHECK(io::format_time(io::parse_stamp(text).value_or(io::Stamp{}).time) == "2010-01-05 06:30");
  }
  for (const char* text :
       {"", "2010-02-30", "05/01/2010", "2010-01-05 25:00", "2010-01-05 13 pm", "13/01/10",
        "5 Janvier 2010", "201001", "2010-01-05 06:30+25", "2010-01-05 06:30-"}) {
    CHECK_FALSE(io::parse_stamp(text));
  }
  for (const auto& [text, meant] : {std::pair("1/13/2010 12:15 AM", "2010-01-13 00:15"),
                                    std::pair("13.1.2010 12:15 PM", "2010-01-13 12:15"),
                                    std::pair("Sept. 3 2010 1 pm", "2010-09-03 13:00")}) {
    CHECK(io::format_time(io::parse_stamp(text).value_or(io::Stamp{}).time) == meant);
  }
  for (const auto& [zone, hours] :
       {std::pair("Z", 0.0), std::pair(" -7", -7.0), std::pair("+0545", 5.75),
        std::pair("-03:30", -3.5), std::pair(" +00:00 UTC", 0.0)}) {
    CHECK(io::parse_stamp(std::string("2010-01-05T06:30") + zone).value_or(io::Stamp{}).zone ==
          hours);
  }
  CHECK(io::hours_since({0, 0.75}, 5.5) == "hours since 1970-01-01 00:45:00 +05:30");
  CHECK(io::parse_time_units("days since 1970-1-2 UTC").value_or(io::TimeUnits{}).hours == 24);
  const io::TimeUnits loose =
      io::parse_time_units("ms since 1-1-1 6:29:60.0 5:30").value_or(io::TimeUnits{});
  CHECK(io::format_time(io::on_clock({loose.origin, loose.zone}, 0)) == "0001-01-01 01:00");
  CHECK(loose.hours == 1 / 3.6e6);
  CHECK_FALSE(io::parse_time_units("months since 1970-1-2"));
}

}  // namespace skerry::testing::io_tests

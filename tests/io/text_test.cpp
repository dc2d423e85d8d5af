#include "io/sky/selection.hpp"
#include "io/sky/targets.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

#include <skerry/core/error.hpp>

namespace skerry::testing::io_tests {
namespace {

io::sky::SightLines sight_lines(const std::string& text) {
  const Folder folder;
  return io::sky::read_sight_lines(folder.file("t.csv", text), {});
}

io::sky::SkyMap sky_map(const std::string& text) {
  const Folder folder;
  return io::sky::SkyMap(io::fits::read_header(folder.file("t.hdr", text)));
}

std::string as_utf16(const std::string& text) {
  std::string bytes = "\xff\xfe";
  for (const char c : text) bytes += {c, '\0'};
  return bytes;
}

const std::string cards =
    "NAXIS1 = 4\nNAXIS2 = 3\nCTYPE1 = 'RA---CAR'\nCTYPE2 = 'DEC--CAR'\nCRVAL1 = 10\nCRVAL2 = 0\n"
    "CRPIX1 = 1\nCRPIX2 = 1\nCDELT1 = -0.5\n";

}  // namespace

TEST_CASE("sight lines read the same however the table was saved", "[io]") {
  const std::string text = GENERATE(
      as<std::string>(), "lon,lat\n10.5,-2.25\n370,0\n",
      "\xef\xbb\xbfLAT , Lon\r\n-2.25 , 10.5\r\n0,370\r\n\r\n",
      "name;ra;dec\n\"a;\"\"b\";10,5;-2,25\n;;\nc;+370;0", "glon\tglat\r1.05D1\t-2.25\r370\t0\r",
      "My lon and lat list\n\nlon (deg),lat [deg],note\n\"10.5\",-2.25,\"two\nlines\"\n# "
      "gone\n370,0\n",
      "# lon lat\n  10.5   -2.25\n370 0\n", "ra [h],dec [arcmin]\n0.7,-135\n24.666666666666668,0\n",
      as_utf16("lon\tlat\r\n10.5\t-2.25\r\n370\t0\r\n"));
  CAPTURE(text);
  const auto lines = sight_lines(text).positions;
  CHECK_THAT(lines.lon, Catch::Matchers::Approx(std::vector<double>{10.5, 370}).epsilon(1e-15));
  CHECK_THAT(lines.lat, Catch::Matchers::Approx(std::vector<double>{-2.25, 0}).epsilon(1e-15));
}

TEST_CASE("a wrong table of sight lines is refused with its line", "[io]") {
  CHECK_THROWS_WITH(sight_lines("x,y\n1,2\n"), says("t.csv: no header line"));
  CHECK_THROWS_WITH(sight_lines("lon,lat\n"), says("no sight line"));
  CHECK_THROWS_WITH(sight_lines("lon,lat\n1,2\n3\n"), says("line 3: lat has no value"));
  CHECK_THROWS_WITH(sight_lines("lon,lat\n1,5,2,5\n"), says("line 2: 4 values"));
  for (const char* text :
       {"lon,lat\n\"2,000\",3\n", "lon\tlat\n2,000\t3.5\n", "lon;lat\n2.000;3,5\n"}) {
    CHECK_THROWS_WITH(sight_lines(text), says("may part thousands"));
  }
  for (const char* text : {"lon;lat\n2,000;3\n", "lon\tlat\n2,000\t3,5\n", "lon,lat\n2.000,3\n"})
    CHECK_NOTHROW(sight_lines(text));
  CHECK_THROWS_WITH(sight_lines("lon,lat\n12:30:00,2\n"), says("line 2: 12:30:00 may be hours"));
  CHECK_THROWS_WITH(sight_lines("lon,lat\n#N/A,2\n1,2\n"), says("line 2: lon is '#N/A'"));
  CHECK_THROWS_WITH(sight_lines("lon,lat\nnan,2\n"), says("not a finite number"));
  CHECK_THROWS_WITH(sight_lines("lon,lat\n20,120\n"), says("line 2: the latitude 120"));
  CHECK_THROWS_WITH(sight_lines("lon,lat\n\"1,2\n"), says("never closed"));
  CHECK_THROWS_WITH(sight_lines("lon,lat,lon\n1,2,3\n"), says("two columns"));
  CHECK_THROWS_WITH(sight_lines(std::string("a\0b", 3)), says("not a text file"));
}

TEST_CASE("a header may be typed freely", "[io]") {
  const std::string last =
      GENERATE(as<std::string>(), "CDELT2  =                 0.25 / deg\nEND\n",
               "cdelt2=2.5d-1\r\n\r\nCOMMENT a=b\r\n", "CDELT2 = 900\nCUNIT2 = 'arcsec'",
               "CDELT2 = .25\nCUNIT2 = 'DEG'\nCTYPE3 = 'FREQ'\nCDELT3 = 0\n");
  CAPTURE(last);
  const auto corner = sky_map(cards + last).centres(11, 1);
  CHECK_THAT(corner.lon[0], Catch::Matchers::WithinAbs(8.5, 1e-12));
  CHECK_THAT(corner.lat[0], Catch::Matchers::WithinAbs(0.5, 1e-12));
}

TEST_CASE("a wrong header is refused, and no card falls back to a default", "[io]") {
  CHECK_THROWS_WITH(sky_map(cards), says("axis 2 has no pixel size"));
  CHECK_THROWS_WITH(sky_map(cards + "CDELT2 = 0,25"), says("CDELT2 is '0,25', not a number"));
  CHECK_THROWS_WITH(sky_map(cards + "CDELT2 = 1 000"), says("not a number"));
  CHECK_THROWS_WITH(sky_map(cards + "CDELT2 = 0"), says("WCS is invalid"));
  CHECK_THROWS_WITH(sky_map(cards + "CDELT2 0.25"), says("line 10"));
  CHECK_THROWS_WITH(sky_map(cards + "CDELT1 = 2"), says("line 10: CDELT1 is given twice"));
  CHECK_THROWS_WITH(sky_map(cards.substr(11) + "CDELT2 = 1"), says("NAXIS1 is missing"));
  CHECK_THROWS_WITH(sky_map("NAXIS1=1\nNAXIS2=1\nCTYPE1='X'\nCTYPE2='Y'\nCDELT1=1\nCDELT2=1"),
                    says("not a sky projection"));
}

TEST_CASE("frames agree unless both are named and differ", "[io]") {
  using io::sky::Frame;
  CHECK(Frame::of("RA---TAN", "ICRS").agrees_with(Frame::of("RA", "", 2000)));
  CHECK(Frame::of("LON").agrees_with(Frame::of("GLON")));
  CHECK_FALSE(Frame::of("RA---TAN").agrees_with(Frame::of("GLON")));
  CHECK_FALSE(Frame::of("RA", "ICRS").agrees_with(Frame::of("RA", "", 1950)));
  CHECK_FALSE(Frame::of("RA", "FK5", 2015).agrees_with(Frame::of("RA", "FK5")));
}

TEST_CASE("lists of scans and ranges of channels", "[io]") {
  const io::sky::NumberSet scans("1:4,-2, 9", "--scans");
  for (int scan = 0; scan < 11; ++scan)
    CHECK(scans.contains(scan) == (scan == 1 || scan == 3 || scan == 4 || scan == 9));
  CHECK(io::sky::NumberSet("-2:3", "").contains(4));
  CHECK_FALSE(io::sky::NumberSet("-2:3", "").contains(3));
  for (const char* wrong : {"4:1", "1-4", "a", "1,,2", "1.5"}) {
    CHECK_THROWS_AS(io::sky::NumberSet(wrong, ""), InputError);
  }
  const auto pick = io::sky::ChannelSelection::of("3:9", 2, 10);
  CHECK(pick.count == 3);
  CHECK(pick.input_pixel(1) == 5.5);
  CHECK_THROWS_WITH(io::sky::ChannelSelection::of("0:4", 1, 10), says("within 1:10"));
  CHECK_THROWS_WITH(io::sky::ChannelSelection::of("", 11, 10), says("--average"));
}

}  // namespace skerry::testing::io_tests

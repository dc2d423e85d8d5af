#include <skerry/workflows/cube.hpp>
#include "io/fits/reader.hpp"
#include "io/text_file.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "workflows/cube/output.hpp"

#include <cmath>
#include <sstream>

namespace skerry::testing::grid_tests {
namespace {

std::vector<std::string> reference_cases() {
  std::vector<std::string> lines;
  std::ifstream file(data_file("grid/cases.tsv"));
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

workflows::CubeOptions parse_case(std::istream& words) {
  workflows::CubeOptions request;
  std::string value;
  words >> value;
  request.inputs = {data_file("grid/" + value)};
  for (std::string flag; words >> flag >> value;) {
    if (flag == "--target") request.target = data_file("grid/" + value);
    if (flag == "--targets") request.targets = data_file("grid/" + value);
    if (flag == "--kernel") request.kernel = value;
    if (flag == "--support") request.support = std::stod(value);
    if (flag != "--kernel-params") continue;
    for (const auto piece : io::split(value, ',')) {
      request.kernel_parameters.push_back(io::parse_number(piece).value());
    }
  }
  return request;
}

std::vector<double> pixels(const io::fits::File& file, std::size_t hdu) {
  std::vector<double> values(file.hdus.at(hdu).pixel_count());
  io::fits::Rows(file.bytes, 0, file.hdus[hdu].pixel_count())
      .read(file.hdus[hdu].pixels, 0, 1, values.data());
  return values;
}

/// `share` scales the stored bounds.
std::int64_t count_wrong(const io::fits::File& got, const io::fits::File& expected, std::size_t hdu,
                         double share) {
  const auto values = pixels(got, hdu);
  const auto wanted = pixels(expected, hdu);
  const auto slack = pixels(expected, hdu + 2);
  REQUIRE(values.size() == wanted.size());
  std::int64_t wrong = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const bool right = std::isinf(slack[i]) || values[i] == wanted[i] ||
                       (std::isnan(values[i]) && std::isnan(wanted[i])) ||
                       std::fabs(values[i] - wanted[i]) <= share * slack[i];
    wrong += right ? 0 : 1;
  }
  return wrong;
}

}  // namespace

TEST_CASE("the reference cases match cygrid", "[grid][files]") {
  FOR_EACH_BACKEND();
  REQUIRE(reference_cases().size() == 23);
  std::istringstream words(GENERATE(from_range(reference_cases())));
  const Precision precision = GENERATE(Precision::float32, Precision::float64);
  const std::int64_t memory_limit = GENERATE(0, 200'000);
  std::string name;
  words >> name;
  DYNAMIC_SECTION(name) {
    CAPTURE(precision, memory_limit);
    const Folder folder;
    workflows::CubeOptions request = parse_case(words);
    request.output = folder.file("out.fits");
    request.precision = precision;
    request.memory_limit = memory_limit;
    workflows::SessionOptions options;
    options.backend = to_string(backend);
    workflows::Session session(options);
    run_cube(session, request);

    const io::fits::File got(request.output);
    const io::fits::File expected(data_file("grid/" + name + ".expected.fits"));
    // The bounds are for terms good to 1e-5. In "edge", rounding decides which samples count.
    const double share = precision == Precision::float64 && name != "edge" ? 1e-5 : 1;
    CHECK(count_wrong(got, expected, 0, share) == 0);
    CHECK(count_wrong(got, expected, 1, share) == 0);
    for (const char* key : {"CRVAL1", "CRPIX2", "CD1_2", "CRVAL3", "CDELT3"}) {
      const auto wanted = expected.hdus[0].header.number(key);
      if (wanted)
        CHECK_THAT(got.hdus[0].header.number(key).value(),
                   Catch::Matchers::WithinRel(*wanted, 1e-13));
    }
  }
}

TEST_CASE("the sorted input is in HCGrid's order", "[grid][files]") {
  FOR_EACH_BACKEND();
  const Folder folder;
  io::OutputFile sorted(folder.file("sorted.fits"));
  workflows::write_sorted_input(sorted, data_file("grid/hcgrid_input1.fits"), backend,
                                0.03538840835);
  sorted.commit();
  const bool same = contents(folder.file("sorted.fits")) ==
                    contents(data_file("grid/hcgrid_sorted1.expected.fits"));
  CHECK(same);
}

}  // namespace skerry::testing::grid_tests

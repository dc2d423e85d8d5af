#include <skerry/workflows/microphysics.hpp>
#include "io/netcdf/reader.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

#include <cfenv>
#include <cmath>
#include <fstream>
#include <map>
#include <sstream>

namespace skerry::testing::microphysics_tests {
namespace {

/// absolute + relative * the expected value, or its column's largest for a mixing ratio.
struct Limit {
  double absolute, relative;
};

/// In single, in double, and in a sensitive column. The Fortran at -O3 uses under a tenth of these.
using Limits = std::array<Limit, 3>;
constexpr Limit unchecked{HUGE_VAL, 0};
constexpr Limits condensate = {{{2e-8, 3e-4}, {1e-16, 1e-10}, {3e-5, 0.3}}};
constexpr Limits precipitation = {{{2e-6, 4e-4}, {1e-14, 1e-10}, {2e-3, 0.1}}};
constexpr Limits radius = {{{0, 3e-3}, {0, 1e-8}, unchecked}};
const std::map<std::string, Limits> limits = {{"th", {{{0, 5e-6}, {0, 1e-12}, {0, 2e-3}}}},
                                              {"q", {{{2e-8, 5e-5}, {1e-16, 1e-11}, {1e-4, 0.02}}}},
                                              {"qc", {{{4e-7, 3e-4}, {1e-15, 1e-10}, {1e-4, 0.3}}}},
                                              {"qi", condensate},
                                              {"qr", condensate},
                                              {"qs", condensate},
                                              {"qg", condensate},
                                              {"rain", precipitation},
                                              {"rainncv", precipitation},
                                              {"snow", precipitation},
                                              {"snowncv", precipitation},
                                              {"graupel", precipitation},
                                              {"graupelncv", precipitation},
                                              {"sr", {{{3e-4, 0}, {1e-10, 0}, unchecked}}},
                                              {"refl_10cm", {{{0.05, 0}, {1e-7, 0}, unchecked}}},
                                              {"re_cloud", radius},
                                              {"re_ice", radius},
                                              {"re_snow", radius}};

/// Ratios and radii of next to nothing are noise: the amount, and its floor in each precision.
const std::map<std::string, std::pair<std::string, std::array<double, 2>>> floors = {
    {"sr", {"rainncv", {1e-3, 1e-6}}},
    {"re_cloud", {"qc", {3e-5, 1e-9}}},
    {"re_ice", {"qi", {1e-6, 1e-9}}},
    {"re_snow", {"qs", {1e-6, 1e-9}}}};

std::vector<double> whole(const io::netcdf::Reader& file, const std::string& name) {
  const auto variable = file.find(name).value();
  std::vector<std::size_t> count;
  for (const auto& dimension : variable.dimensions) count.push_back(dimension.length);
  return file.read(variable, std::vector<std::size_t>(count.size()), count);
}

/// As a multiple of its limit. `sensitive` is [j][i].
double worst_error(const io::netcdf::Reader& got, const io::netcdf::Reader& expected,
                   const std::vector<double>& sensitive, const std::string& name, int precision) {
  const auto values = whole(got, name);
  const auto wanted = whole(expected, name);
  REQUIRE(values.size() == wanted.size());
  const bool has_floor = floors.count(name) != 0;
  const auto amounts = has_floor ? whole(expected, floors.at(name).first) : wanted;
  const std::size_t nx = expected.find(name)->dimensions.back().length;
  const std::size_t nz = wanted.size() / sensitive.size();
  double worst = 0;
  for (std::size_t column = 0; column < sensitive.size(); ++column) {
    const auto at = [&](std::size_t k) { return (column / nx * nz + k) * nx + column % nx; };
    const Limit limit = limits.at(name)[sensitive[column] != 0 ? 2 : precision];
    double largest = 0;
    for (std::size_t k = 0; k < nz; ++k) largest = std::max(largest, std::fabs(wanted[at(k)]));
    for (std::size_t k = 0; k < nz; ++k) {
      if (!std::isfinite(values[at(k)])) return HUGE_VAL;
      if (has_floor && amounts[at(k)] < floors.at(name).second[precision]) continue;
      const double scale = name[0] == 'q' ? largest : std::fabs(wanted[at(k)]);
      worst = std::max(worst, std::fabs(values[at(k)] - wanted[at(k)]) /
                                  (limit.absolute + limit.relative * scale));
    }
  }
  return worst;
}

std::vector<std::string> reference_cases(const std::string& scheme) {
  std::vector<std::string> lines;
  std::ifstream file(data_file(scheme + "/cases.tsv"));
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return {lines.begin() + (lines.empty() ? 0 : 1), lines.end()};
}

/// `name` is that of the expected file, with its folder.
void check_case(Backend backend, workflows::MicrophysicsOptions request, const std::string& name,
                const std::string& precision) {
  CAPTURE(name, precision);
  const Folder folder;
  request.precision = precision == "single" ? Precision::float32 : Precision::float64;
  const auto run_on = [&](Backend chosen) {
    request.output = folder.file(to_string(chosen));
    workflows::SessionOptions options;
    options.backend = to_string(chosen);
    workflows::Session session(options);
    std::feclearexcept(FE_ALL_EXCEPT);
    run_microphysics(session, request);
    CHECK(std::fetestexcept(FE_DIVBYZERO | FE_INVALID) == 0);  // a debugging WRF would trap them
    return request.output;
  };
  const io::netcdf::Reader got(run_on(backend));
  const io::netcdf::Reader expected(data_file(name + "." + precision + ".nc"));
  const auto sensitive = whole(expected, "sensitive");
  const auto check_against = [&](const io::netcdf::Reader& other, double allowed) {
    for (const auto& entry : limits) {
      if (!expected.find(entry.first)) continue;
      CAPTURE(entry.first, other.path());
      CHECK(worst_error(got, other, sensitive, entry.first, precision == "single" ? 0 : 1) <=
            allowed);
    }
  };
  check_against(expected, 1);
  const Backend reference = built_backends().back();  // always a CPU's
  if (backend != reference)
    check_against(io::netcdf::Reader(run_on(reference)), is_gpu_backend(backend) ? 1 : 0);
}

}  // namespace

TEST_CASE("the WSM5 cases match WRF and the other backends, cell by cell", "[wsm5][files]") {
  FOR_EACH_BACKEND();
  REQUIRE(reference_cases("wsm5").size() == 24);
  std::istringstream words(GENERATE(from_range(reference_cases("wsm5"))));
  workflows::MicrophysicsOptions request;
  std::string name, precision;
  words >> name >> request.dt.emplace() >> request.steps >> precision;
  request.input = data_file("wsm5/" + name + ".in.nc");
  check_case(backend, request, "wsm5/" + name, precision);
}

TEST_CASE("the WSM6 cases match WRF and the other backends, cell by cell", "[wsm6][files]") {
  FOR_EACH_BACKEND();
  REQUIRE(reference_cases("wsm6").size() == 11);
  std::istringstream words(GENERATE(from_range(reference_cases("wsm6"))));
  workflows::MicrophysicsOptions request;
  request.scheme = workflows::MicrophysicsScheme::wsm6;
  std::string name, input, precision;
  words >> name >> input >> request.dt.emplace() >> request.steps >> precision >>
      request.hail_opt.emplace();
  request.input = data_file("wsm6/" + input + ".in.nc");
  check_case(backend, request, "wsm6/" + name, precision);
}

}  // namespace skerry::testing::microphysics_tests

#include "io/wrf/schemes.hpp"

#include <algorithm>

namespace skerry::io::wrf {

const std::vector<std::string>* species_of(double mp_physics) {
  struct Family {
    std::vector<int> schemes;
    std::vector<std::string> species;
  };
  // The packages of WRF 4.7.1's Registry. The species of 5 and 7 have changed between releases, and
  // the hail of 18 is optional, so those have only what is always there.
  static const std::vector<Family> families = {
      {{0}, {}},
      {{1, wsm3, 5}, {"QCLOUD", "QRAIN"}},
      {{15, 50, 51, 53}, {"QCLOUD", "QRAIN", "QICE"}},
      {{52}, {"QCLOUD", "QRAIN", "QICE", "QICE2"}},
      {{55}, {"QCLOUD", "QRAIN", "QICE", "QICE2", "QICE3"}},
      {{95}, {"QCLOUD", "QRAIN", "QSNOW"}},
      {{96}, {"QCLOUD", "QICE", "QSNOW"}},
      {{4, 11, 13, 14}, {"QCLOUD", "QRAIN", "QICE", "QSNOW"}},
      {{2, 6, 7, 8, 10, 16, 18, 28, 29, 30, 38, 40, 97, 106},
       {"QCLOUD", "QRAIN", "QICE", "QSNOW", "QGRAUP"}},
      {{9, 24, 26, 27, 32, 56}, {"QCLOUD", "QRAIN", "QICE", "QSNOW", "QGRAUP", "QHAIL"}}};
  for (const auto& [schemes, species] : families) {
    if (std::count(schemes.begin(), schemes.end(), mp_physics) != 0) return &species;
  }
  return nullptr;
}

}  // namespace skerry::io::wrf

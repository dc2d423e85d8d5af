#pragma once

#include <nlohmann/json.hpp>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace skerry::perf {

struct Change {
  double slower = 0;  ///< by this share of the earlier median; negative if faster
  double noise = 0;   ///< the share within which the two runs cannot be told apart

  bool is_regression() const { return slower > noise; }
};

/// The times of an earlier run, as `--json` printed them.
class Baseline {
 public:
  /// Throws InputError unless the file is such a report, made with the settings of `report`.
  Baseline(const std::string& path, const nlohmann::ordered_json& report);

  /// Empty for a measurement that the earlier run lacks.
  std::optional<Change> compare(const std::string& benchmark, const std::string& name,
                                const std::vector<double>& seconds) const;

 private:
  std::map<std::pair<std::string, std::string>, std::vector<double>> seconds_;
};

}  // namespace skerry::perf

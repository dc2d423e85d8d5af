#pragma once

// The configuration of `snow ensemble`. docs/ensemble-files.md describes its keys.

#include "ensemble/catchment.hpp"
#include "io/setting.hpp"

namespace skerry::workflows {

enum class Observed { swe, depth, cover };
inline const std::vector<std::string> observed_names = {"swe", "depth", "cover"};
inline const std::vector<std::string> observed_units = {"mm", "m", ""};
inline constexpr std::array<double, 3> largest_observed = {20000, 40, 1};

struct ObserveConfig {
  Observed variable = Observed::swe;
  std::string file;  ///< empty for the stations' own
  ensemble::ErrorModel error = {10, 0.1};
  double full_cover_mm = 20;
};

enum class Method { none, letkf, enkf, pbs, esmda };
inline const std::vector<std::string> method_names = {"none", "letkf", "enkf", "pbs", "esmda"};

struct AssimilateConfig {
  Method method = Method::letkf;
  assim::Localisation localisation;
  assim::Spreading spreading;
  bool leaves_one_out = false;
  double reject_sigma = HUGE_VAL;
  int iterations = 4;  ///< of ES-MDA

  bool is_smoother() const { return method == Method::pbs || method == Method::esmda; }
};

struct RunoffConfig {
  std::string parameters, pet, network, dem, discharge;
  int particles_per_member = 0;
  ensemble::ErrorModel error = {0.01, 0.1};
  double soil_noise = 0.1, soil_length_km = 100, resample_below = 0.5;
};

struct ForecastConfig {
  std::vector<int> years;            ///< which may include its own
  std::vector<std::string> weather;  ///< decks, or tables of stations
};

/// The file is checked key by key. What depends on other files is read from `file` when those are
/// open.
struct EnsembleConfig {
  /// Throws InputError, naming the line and the key.
  explicit EnsembleConfig(const std::string& from);

  std::string path;
  io::Setting file;

  std::string model, output, restart;
  bool continues_in_place = false;  ///< the restart lies in the output's folder
  std::optional<io::Stamp> start, end;
  bool conserves_mass = true;
  bool writes_members = false;
  std::array<bool, 12> is_scored = {};  ///< by month

  ensemble::Perturbation perturbation;  ///< without its memory
  double time_hours = 72;
  std::string save_noise;  ///< absolute
  std::string replay_noise;

  std::string stations;
  double wind = 2;  ///< at stations with their own files [m/s]
  std::vector<ObserveConfig> observe;
  AssimilateConfig assimilate;
  std::optional<RunoffConfig> runoff;
  std::optional<ForecastConfig> forecast;
  int fit_members = 1;  ///< whose mean `snow fit` fits; one is unperturbed

  /// Whether any observations of snow are to change the members.
  bool assimilates_snow() const { return !observe.empty() && assimilate.method != Method::none; }

 private:
  void read_run(const io::Setting& run);
  void read_assimilate(const io::Setting& section);
  void read_perturb(const io::Setting& perturb);  ///< whose defaults depend on the other sections
};

}  // namespace skerry::workflows

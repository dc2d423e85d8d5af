#pragma once

// Snow and runoff as the Basic Model Interface sees them (Hutton et al. 2020), for its C and Python
// forms. docs/bmi.md lists the variables. A Runtime must be alive.

#include <skerry/core/backend.hpp>

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace skerry::workflows {

class BmiModel {
 public:
  enum class Role {
    input,
    output,
    other_input,  ///< not listed, since a host must give all that are
    parameter     ///< not listed, and fixed from the first step on
  };

  /// Grid 0 is a scalar, and grid 1 the model's rows and columns.
  struct Variable {
    std::string name, units;
    Role role;
    int grid;
    std::shared_ptr<std::vector<double>> values;  ///< row by row, and never moved

    double& operator[](std::int64_t k) const { return (*values)[k]; }
  };

  // An empty `backend` is chosen by the model's size. Both throw InputError.
  static std::unique_ptr<BmiModel> snow(const std::string& control_file,
                                        const std::string& backend);
  static std::unique_ptr<BmiModel> runoff(const std::string& config, const std::string& backend);

  virtual ~BmiModel() = default;

  const std::deque<Variable>& variables() const { return variables_; }

  /// Throws InputError if there is none of that name.
  const Variable& variable(const std::string& name) const;

  /// The same, for a host that is about to set it. Throws InputError if it may not.
  virtual const Variable& variable_to_set(const std::string& name);

  /// One step. Throws InputError, with nothing changed, for an impossible input or parameter.
  void update();

  /// How many steps lead to this time. Throws InputError unless it is the end of one, and not past.
  std::int64_t steps_until(double seconds) const;

  double time() const { return static_cast<double>(steps_) * step_seconds; }  ///< [s]

  double step_seconds = 0;
  double end_seconds = 0;
  std::vector<double> y, x;  ///< of grid 1; empty if there is none
  std::vector<std::string> warnings;

 protected:
  const Variable& add(const std::string& name, const std::string& units, Role role, int grid,
                      double value);
  bool has(const std::string& name) const { return places_.count(name) != 0; }
  std::int64_t steps() const { return steps_; }
  static Backend backend_for(const std::string& name, std::size_t cells);

 private:
  virtual void take_step() = 0;

  std::deque<Variable> variables_;
  std::map<std::string, std::size_t> places_;
  std::int64_t steps_ = 0;
};

}  // namespace skerry::workflows

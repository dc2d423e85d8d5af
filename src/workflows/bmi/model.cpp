#include "workflows/bmi/model.hpp"

#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <cmath>

namespace skerry::workflows {

const BmiModel::Variable& BmiModel::variable(const std::string& name) const {
  const auto found = places_.find(name);
  SKERRY_REQUIRE(found != places_.end(), "the model has no variable " << io::excerpt(name));
  return variables_[found->second];
}

const BmiModel::Variable& BmiModel::variable_to_set(const std::string& name) {
  const Variable& found = variable(name);
  SKERRY_REQUIRE(found.role != Role::output, name << " is an output, and cannot be set");
  SKERRY_REQUIRE(found.role != Role::parameter || steps_ == 0,
                 name << " is a parameter, and can be set only before the first step");
  return found;
}

void BmiModel::update() {
  take_step();
  ++steps_;
}

std::int64_t BmiModel::steps_until(double seconds) const {
  const double last = std::round(seconds / step_seconds);
  SKERRY_REQUIRE(std::fabs(seconds - last * step_seconds) < 0.5 &&
                     last >= static_cast<double>(steps_) && last < 0x1p53,
                 "the model is at " << time() << " s with steps of " << step_seconds
                                    << " s, so it cannot go to " << seconds << " s");
  return static_cast<std::int64_t>(last) - steps_;
}

const BmiModel::Variable& BmiModel::add(const std::string& name, const std::string& units,
                                        Role role, int grid, double value) {
  places_.emplace(name, variables_.size());
  const std::size_t size = grid == 0 ? 1 : y.size() * x.size();
  return variables_.emplace_back(
      Variable{name, units, role, grid, std::make_shared<std::vector<double>>(size, value)});
}

Backend BmiModel::backend_for(const std::string& name, std::size_t cells) {
  // A host may step thousands of small models, whose single steps would not repay a launch.
  constexpr std::size_t few_cells = 1000;
  if (!name.empty()) return parse_backend(name);
  return cells <= few_cells ? built_backends().back() : built_backends().front();
}

}  // namespace skerry::workflows

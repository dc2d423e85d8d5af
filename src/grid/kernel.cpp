#include <skerry/grid/kernel.hpp>

#include <skerry/core/require.hpp>

#include <array>
#include <cmath>
#include <string>
#include <utility>

namespace skerry::grid {
namespace {

struct Description {
  const char* name;
  std::size_t parameter_count;
  const char* parameters;
};

// In the order of KernelShape.
constexpr std::array<Description, 4> descriptions = {{
    {"gauss1d", 1, "sigma"},
    {"gauss2d", 3, "sigma_1,sigma_2,angle"},
    {"tapered_sinc", 3, "s,a,b"},
    {"gaussbessel", 3, "s,a,b"},
}};

}  // namespace

const char* to_string(KernelShape shape) { return descriptions.at(static_cast<int>(shape)).name; }

KernelShape parse_kernel_shape(std::string_view name) {
  for (std::size_t i = 0; i < descriptions.size(); ++i) {
    if (name == descriptions[i].name) return static_cast<KernelShape>(i);
  }
  throw InputError("unknown kernel '" + std::string(name) +
                   "'; use gauss1d, gauss2d, tapered_sinc or gaussbessel");
}

Kernel::Kernel(KernelShape shape, std::vector<double> parameters, double support)
    : shape_(shape), parameters_(std::move(parameters)), support_(support) {
  const Description& description = descriptions.at(static_cast<int>(shape));
  SKERRY_REQUIRE(parameters_.size() == description.parameter_count,
                 "the kernel " << description.name << " takes " << description.parameter_count
                               << " parameter(s) (" << description.parameters << "), got "
                               << parameters_.size());
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    const bool is_angle = shape == KernelShape::gauss2d && i == 2;
    SKERRY_REQUIRE(std::isfinite(parameters_[i]) && (is_angle || parameters_[i] > 0),
                   "parameter " << i + 1 << " of the kernel " << description.name << " ("
                                << description.parameters << ") must be "
                                << (is_angle ? "finite" : "positive and finite") << ", got "
                                << parameters_[i]);
  }
  SKERRY_REQUIRE(support > 0 && support <= 180,
                 "the support must be above 0 and at most 180 degrees, got " << support);
}

}  // namespace skerry::grid

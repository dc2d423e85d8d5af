#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace skerry::workflows {

/// Named as in the CF conventions, where those have a name: "units", "long_name", "calendar".
using Attributes = std::map<std::string, std::variant<std::string, double>>;

/// An array on the host. A missing real value is NaN.
struct Variable {
  using Values =
      std::variant<std::vector<double>, std::vector<float>, std::vector<std::int32_t>,
                   std::vector<std::int64_t>, std::vector<std::int8_t>, std::vector<std::string>>;

  std::vector<std::string> dimensions;  ///< slowest first; none for a scalar
  std::vector<std::int64_t> shape;
  Values values;  ///< in C order
  Attributes attributes;
};

/// What a job returns, in the data model of NetCDF and xarray: a variable that is named like a
/// dimension is its coordinate. The arrays are on rank 0, and only where no file took them.
struct Result {
  std::map<std::string, Variable> variables;
  Attributes attributes;

  /// Adds or replaces a variable. Throws Error if `values` do not fill the shape.
  Variable& add(const std::string& name,
                const std::vector<std::pair<std::string, std::int64_t>>& dimensions,
                Variable::Values values, Attributes variable_attributes = {});

  /// Throws InputError, naming those that there are, if there is no such variable.
  const Variable& at(const std::string& name) const;

  /// The values of a variable whose type is T: double, float, int32_t, int64_t, int8_t or
  /// std::string. Throws as at() does, and std::bad_variant_access for another type.
  template <class T>
  const std::vector<T>& values(const std::string& name) const {
    return std::get<std::vector<T>>(at(name).values);
  }
};

}  // namespace skerry::workflows

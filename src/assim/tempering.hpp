#pragma once

// Tempering for smoothers, which see a season's observations at once.
//
// No member follows a station's series exactly, and its misfit lasts for weeks. A smoother that
// took each day's misfit as new evidence would end with far less spread than error. So each series
// gets the further error variance at which the analysis best describes its own misfit.

#include <skerry/assim/observation.hpp>

namespace skerry::assim::detail {

/// The observations of one variable at one place, in order of time. It has some, and none is NaN.
using Series = std::vector<Observation>;

enum class Update { kalman, particles };

/// By series, what to add to the square of each sigma. It is 0 where the members can fit the
/// observations within their errors, as long as enough particles keep a weight.
std::vector<double> tempering_variances(const std::vector<Series>& all,
                                        const Localisation& localisation, Update update);

}  // namespace skerry::assim::detail

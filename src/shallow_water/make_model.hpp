#pragma once

#include <skerry/shallow_water/model.hpp>

namespace skerry::shallow_water {

/// Defined for each enabled execution space. The case is valid, and its surfaces other than the bed
/// are already the cells' own.
template <class Exec>
std::unique_ptr<Model> make_model_on(Case setup, const Options& options);

}  // namespace skerry::shallow_water

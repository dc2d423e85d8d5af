#pragma once

namespace skerry {

/// The real type of a computation that is chosen at run time.
enum class Precision { float32, float64 };

}  // namespace skerry

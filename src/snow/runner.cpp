#include "snow/runner.hpp"

#include "core/facade.hpp"

namespace skerry::snow::detail {

std::unique_ptr<Runner> make_runner(Backend backend, Precision precision, const Run& run) {
  return precision == Precision::float32 ? make_for<Runner>(backend, run, float{})
                                         : make_for<Runner>(backend, run, double{});
}

}  // namespace skerry::snow::detail

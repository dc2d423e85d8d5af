#include "snow/runner.hpp"

#include "snow/steps.hpp"

#include <skerry/core/dispatch.hpp>

namespace skerry::snow::detail {

double bytes_a_cell(int steps_per_day, Precision precision) {
  const double reals = site_columns + state_columns(steps_per_day) - total_columns;
  return reals * (precision == Precision::float32 ? 4 : 8) + sizeof(Totals) +
         3 * sizeof(std::int32_t) + batch_bytes_a_cell;
}

std::unique_ptr<Runner> make_runner(Backend backend, Precision precision, const Run& run) {
  return with_backend_type(backend, [&](auto tag) {
    using Exec = typename decltype(tag)::type;
    return precision == Precision::float32 ? make_runner_on<Exec, float>(run)
                                           : make_runner_on<Exec, double>(run);
  });
}

}  // namespace skerry::snow::detail

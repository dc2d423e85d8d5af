#pragma once

#include "core/tuning/assim.hpp"

namespace skerry::assim::detail {

/// One worker's array, whose values alternate with those of `Width` - 1 other workers.
template <int Width>
struct Work {
  double* data;

  KOKKOS_FORCEINLINE_FUNCTION double& operator[](std::int64_t k) const { return data[k * Width]; }

  /// Splits off the first `count` values.
  KOKKOS_FORCEINLINE_FUNCTION Work take(std::int64_t count) {
    const Work first = *this;
    data = &(*this)[count];
    return first;
  }
};

template <class Body, int Width>
struct TakeRows {
  Body body;
  double* work;
  std::int64_t values, workers, rows;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t worker) const {
    const Work<Width> own{work + worker / Width * Width * values + worker % Width};
    SKERRY_KEEP_LOOP
    for (std::int64_t row = worker; row < rows; row += workers) body(row, own);
  }
};

/// Calls body(row, work), where `work` has room for `values`. Rows share a bounded number of
/// workers, so the workspace does not grow with the model. Does not fence.
template <class Exec, class Body>
void for_each_row(const char* label, const Exec& exec, std::int64_t rows, std::int64_t values,
                  Vector<double, Exec>& workspace, const Body& body) {
  using Shape = tuning::Analysis<Exec>;
  const std::int64_t padded = ceil_div(values, 16) * 16;  // no two workers share a cache line
  const std::int64_t workers =
      clamp<std::int64_t>(Shape::most_work_bytes / 8 / padded, 1,
                          clamp<std::int64_t>(rows, 1, Shape::most_workers(exec)));
  reserve(workspace, "skerry::assim::work",
          ceil_div(workers, Shape::interleaved) * Shape::interleaved * padded);
  Kokkos::parallel_for(
      label, range(exec, workers),
      TakeRows<Body, Shape::interleaved>{body, workspace.data(), padded, workers, rows});
}

}  // namespace skerry::assim::detail

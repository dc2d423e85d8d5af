#include "stream/arrays.hpp"

#include "stream/verified_arrays.hpp"

#include <skerry/core/dispatch.hpp>

namespace skerry::stream {

std::unique_ptr<Arrays> make_arrays(Backend backend, Precision precision, std::int64_t size) {
  return with_backend(backend, [&](const auto& exec) -> std::unique_ptr<Arrays> {
    using Exec = std::decay_t<decltype(exec)>;
    if (precision == Precision::float32) {
      return std::make_unique<VerifiedArrays<Exec, float>>(exec, size);
    }
    return std::make_unique<VerifiedArrays<Exec, double>>(exec, size);
  });
}

}  // namespace skerry::stream

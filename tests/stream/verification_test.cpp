#include "stream/verified_arrays.hpp"
#include "support/catch.hpp"

#include <skerry/core/dispatch.hpp>

namespace skerry::testing {
namespace {

/// A type of this file's own, so that it shares no lambda with the library.
template <class Exec>
struct OwnShape : tuning::Stream<Exec, float> {};

template <class Exec>
void require_fault_is_found(const Exec& exec, float wrong) {
  stream::VerifiedArrays<Exec, float, OwnShape<Exec>> arrays(exec, 5000);
  arrays.fill();
  arrays.time(stream::Kernel::copy, stream::Variant::strided, 1);
  REQUIRE_NOTHROW(arrays.check_replay(stream::Variant::strided));
  for (const int index : {4999, 1234})
    Kokkos::deep_copy(Kokkos::subview(arrays.kernels().c, index), wrong);
  CHECK_THROWS_WITH(arrays.check_replay(stream::Variant::strided),
                    says("c[1234] is") && says("expected 1"));
}

}  // namespace

TEST_CASE("verification names the first wrong element, NaN too", "[stream]") {
  FOR_EACH_BACKEND();
  const float wrong = GENERATE(1.0001F, NAN);
  with_backend(backend, [&](const auto& exec) { require_fault_is_found(exec, wrong); });
}

}  // namespace skerry::testing

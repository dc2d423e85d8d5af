#include "stream/verified_arrays.hpp"
#include "support/catch.hpp"

#include <skerry/core/dispatch.hpp>
#include <skerry/core/transfer.hpp>

namespace skerry::testing::stream_tests {
namespace {

/// A type of this file's own, so that it shares no lambda with the library.
template <class Exec>
struct OwnShape : tuning::Stream<Exec, float> {};

template <class Exec>
void require_fault_is_found(const Exec& exec, float wrong) {
  stream::VerifiedArrays<Exec, float, OwnShape<Exec>> arrays{exec, 5000};
  arrays.fill();
  arrays.time(stream::Kernel::copy, stream::Variant::strided, 1);
  REQUIRE_NOTHROW(arrays.check_replay(stream::Variant::strided));
  for (const int index : {4999, 1234}) Kokkos::deep_copy(Kokkos::subview(arrays.c, index), wrong);
  CHECK_THROWS_WITH(arrays.check_replay(stream::Variant::strided),
                    says("c[1234] is") && says("expected 1"));
}

/// The three arrays after one kernel.
template <class Exec>
std::vector<std::vector<float>> arrays_after(const Exec& exec, std::int64_t size,
                                             stream::Kernel kernel, stream::Variant variant) {
  const stream::VerifiedArrays<Exec, float, OwnShape<Exec>> arrays{exec, size};
  arrays.assign(stream::Hashed<float>{});
  arrays.launch(kernel, variant);
  return {download(exec, arrays.a), download(exec, arrays.b), download(exec, arrays.c)};
}

}  // namespace

TEST_CASE("backends and variants agree element by element", "[stream]") {
  FOR_EACH_BACKEND();
  using stream::Kernel;
  const int size = GENERATE(1, 1031);
  const auto kernel = GENERATE(Kernel::copy, Kernel::scale, Kernel::add, Kernel::triad);
  const auto run = [&](Backend chosen, stream::Variant variant) {
    return with_backend(
        chosen, [&](const auto& exec) { return arrays_after(exec, size, kernel, variant); });
  };
  const auto got = run(backend, GENERATE(stream::Variant::range, stream::Variant::strided));
  const auto expected = run(built_backends().back(), stream::Variant::range);
  for (int array = 0; array < 3; ++array) {
    for (int i = 0; i < size; ++i)  // a fused multiply-add saves one rounding
      REQUIRE_THAT(got[array][i], Catch::Matchers::WithinULP(expected[array][i], 1));
  }
}

TEST_CASE("verification names the first wrong element, NaN too", "[stream]") {
  FOR_EACH_BACKEND();
  const float wrong = GENERATE(1.0001F, NAN);
  with_backend(backend, [&](const auto& exec) { require_fault_is_found(exec, wrong); });
}

}  // namespace skerry::testing::stream_tests

#pragma once

#include "core/timers.hpp"
#include "stream/kernels.hpp"

#include <skerry/core/error.hpp>

#include <cmath>
#include <limits>
#include <sstream>

namespace skerry::stream {

/// One element of each array.
template <class Real>
struct Values {
  Real a, b, c;

  KOKKOS_INLINE_FUNCTION Values after(Kernel kernel) const {
    constexpr Real q = Real(scalar);
    switch (kernel) {
      case Kernel::copy: return {a, b, a};
      case Kernel::scale: return {a, q * c, c};
      case Kernel::add: return {a, b, a + b};
      case Kernel::triad: return {b + q * c, b, c};
      default: return *this;
    }
  }
};

template <class Real>
struct Uniform {
  Values<Real> values;
  KOKKOS_INLINE_FUNCTION Values<Real> operator()(std::int64_t /*i*/) const { return values; }
};

/// Values hashed from the index, after `kernel`. They are multiples of 1/256 below 2, so
/// that Dot is exact in any order and one missing element shows.
template <class Real>
struct Hashed {
  Kernel kernel = Kernel::dot;

  KOKKOS_INLINE_FUNCTION Values<Real> operator()(std::int64_t i) const {
    const std::uint64_t hash = static_cast<std::uint64_t>(i + 1) * 0x9e3779b97f4a7c15;
    const auto value = [hash](int bit) { return 1 + Real((hash >> bit) & 255) / 256; };
    return Values<Real>{value(56), value(48), value(40)}.after(kernel);
  }
};

/// The three arrays, with the means to time and verify kernels on them. The checks throw Error.
template <class Exec, class Real, class Shape = tuning::Stream<Exec, Real>>
class VerifiedArrays {
 public:
  VerifiedArrays(const Exec& exec, std::int64_t size) : kernels_{exec, size} {}

  const Kernels<Exec, Real, Shape>& kernels() const { return kernels_; }

  /// Runs the kernel once on values that depend on the index, and checks every element.
  void check_kernel(Kernel kernel, Variant variant) {
    assign(Hashed<Real>{});
    const double dot = kernels_.launch(kernel, variant);
    const std::string name = std::string(to_string(kernel)) + " (" + to_string(variant) + ")";
    compare(name, Hashed<Real>{kernel}, 2);  // an FMA may differ by one rounding
    if (kernel == Kernel::dot) compare_sum(name, dot, hashed_dot(), 0);
  }

  /// Sets each array to one value, which time() then follows in a scalar replay.
  void fill() {
    replay_ = {1, 2, Real(0.5)};
    dot_ = expected_dot_ = 0;
    assign(Uniform<Real>{replay_});
  }

  /// Seconds for one of `launches` launches, between fences.
  double time(Kernel kernel, Variant variant, int launches) {
    double dot = 0;
    kernels_.exec.fence();
    const Stopwatch watch;
    for (int i = 0; i < launches; ++i) dot = kernels_.launch(kernel, variant);
    kernels_.exec.fence();
    const double seconds = watch.seconds();
    replay_ = replay_.after(kernel);  // once: no kernel reads what it writes
    if (kernel == Kernel::dot) {
      dot_ = dot;
      expected_dot_ = static_cast<double>(kernels_.size) * replay_.a * replay_.b;
    }
    return seconds / launches;
  }

  /// Compares every element, and the last Dot, with the replay.
  void check_replay(Variant variant) {
    const std::string name = std::string(" (") + to_string(variant) + ")";
    compare("the timed kernels" + name, Uniform<Real>{replay_}, 100);
    // Each factor may be 100 epsilon off, and a plain sum of N equal terms N epsilon.
    compare_sum("dot" + name, dot_, expected_dot_,
                200 * double{std::numeric_limits<Real>::epsilon()} +
                    static_cast<double>(kernels_.size) * std::numeric_limits<double>::epsilon());
  }

  // Public because nvcc allows no device lambda in a private member.

  /// Uses the plain kernels' policy, so that first touch places the pages where they are used.
  template <class Pattern>
  void assign(const Pattern& pattern) const {
    const auto a = span(kernels_.a);
    const auto b = span(kernels_.b);
    const auto c = span(kernels_.c);
    Kokkos::parallel_for(
        "skerry::stream::fill", range(kernels_.exec, kernels_.size), KOKKOS_LAMBDA(std::int64_t i) {
          const Values<Real> values = pattern(i);
          a[i] = values.a;
          b[i] = values.b;
          c[i] = values.c;
        });
  }

  template <class Pattern>
  void compare(const std::string& name, const Pattern& pattern, Real epsilons) const {
    const auto a = span(kernels_.a);
    const auto b = span(kernels_.b);
    const auto c = span(kernels_.c);
    const Real tolerance = epsilons * std::numeric_limits<Real>::epsilon();
    std::int64_t first = 0;  // 3 times the index, plus 0 for a, 1 for b or 2 for c
    Kokkos::parallel_reduce(
        "skerry::stream::compare", range(kernels_.exec, kernels_.size),
        KOKKOS_LAMBDA(std::int64_t i, std::int64_t & lowest) {
          const Values<Real> want = pattern(i);
          if (!is_close(c[i], want.c, tolerance)) lowest = min(lowest, 3 * i + 2);
          if (!is_close(b[i], want.b, tolerance)) lowest = min(lowest, 3 * i + 1);
          if (!is_close(a[i], want.a, tolerance)) lowest = min(lowest, 3 * i);
        },
        Kokkos::Min<std::int64_t>(first));
    if (first >= 3 * kernels_.size) return;
    const std::int64_t index = first / 3;
    const int array = static_cast<int>(first % 3);
    const Values<Real> want = pattern(index);
    Real got = 0;
    Kokkos::deep_copy(
        got,
        Kokkos::subview(array == 0 ? kernels_.a : (array == 1 ? kernels_.b : kernels_.c), index));
    fail(name, "abc"[array] + ("[" + std::to_string(index) + "]"), got,
         array == 0 ? want.a : (array == 1 ? want.b : want.c));
  }

  double hashed_dot() const {
    double total = 0;
    Kokkos::parallel_reduce(
        "skerry::stream::expected_dot", range(kernels_.exec, kernels_.size),
        KOKKOS_LAMBDA(std::int64_t i, double& sum) {
          const Values<double> values = Hashed<double>{}(i);
          sum += values.a * values.b;
        },
        total);
    return total;
  }

  /// False for NaN.
  template <class T>
  KOKKOS_INLINE_FUNCTION static bool is_close(T got, T want, T tolerance) {
    return math::fabs(got - want) <= tolerance * math::fabs(want);
  }

 private:
  static void compare_sum(const std::string& name, double got, double want, double tolerance) {
    if (!is_close(got, want, tolerance)) fail(name, "the sum", got, want);
  }

  static void fail(const std::string& name, const std::string& what, double got, double want) {
    std::ostringstream message;
    message.precision(17);
    message << "verification of " << name << " failed: " << what << " is " << got << ", expected "
            << want;
    throw Error(message.str());
  }

  Kernels<Exec, Real, Shape> kernels_;
  Values<Real> replay_{};
  double dot_ = 0;
  double expected_dot_ = 0;
};

}  // namespace skerry::stream

#pragma once

#include "core/timers.hpp"
#include "stream/kernels.hpp"

#include <skerry/core/error.hpp>

#include <array>
#include <limits>
#include <sstream>

namespace skerry::stream {

/// One element of each array, or a Span of each.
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

/// The seconds that `work` takes, between fences.
template <class Exec, class Work>
double seconds_of(const Exec& exec, const Work& work) {
  exec.fence();
  const Stopwatch watch;
  work();
  exec.fence();
  return watch.seconds();
}

/// The three arrays, not initialised, with the means to run, time and verify kernels on them. The
/// checks throw Error. Members are public because nvcc allows no device lambda in a private one.
template <class Exec, class Real, class Shape = tuning::Stream<Exec, Real>>
struct VerifiedArrays {
  Exec exec;
  std::int64_t size;
  Vector<Real, Exec> a = uninitialized<Vector<Real, Exec>>("skerry::stream::a", size);
  Vector<Real, Exec> b = uninitialized<Vector<Real, Exec>>("skerry::stream::b", size);
  Vector<Real, Exec> c = uninitialized<Vector<Real, Exec>>("skerry::stream::c", size);
  Vector<double, Exec> partial{"skerry::stream::partial", Shape::dot_teams};
  // The device writes Dot's sum straight to the host, which saves a copy.
  Kokkos::View<double, HostVisibleSpace<Exec>> result{"skerry::stream::result"};
  Values<Real> replay{};
  double last_dot = 0;
  double expected_dot = 0;

  /// Returns Dot's sum, for which it fences, or 0.
  double launch(Kernel kernel, Variant variant) const {
    switch (kernel) {
      case Kernel::copy: elementwise<Kernel::copy>(variant, c, a, a); break;
      case Kernel::scale: elementwise<Kernel::scale>(variant, b, c, c); break;
      case Kernel::add: elementwise<Kernel::add>(variant, c, a, b); break;
      case Kernel::triad: elementwise<Kernel::triad>(variant, a, b, c); break;
      case Kernel::dot: return variant == Variant::range ? range_dot() : strided_dot();
    }
    return 0;
  }

  template <Kernel Which, class View>
  void elementwise(Variant variant, const View& out, const View& x, const View& y) const {
    const std::string label = std::string("skerry::stream::") + to_string(Which);
    const Elementwise<Real, Which> element{span(out), span(x), span(y)};
    if (variant == Variant::range) return Kokkos::parallel_for(label, range(exec, size), element);
    const Strided<Real, Which, Shape> strided{element, size};
    Kokkos::parallel_for(label + "_strided", range(exec, strided.width + 1), strided);
  }

  double range_dot() const {
    const Span<const Real> x = span(a);
    const Span<const Real> y = span(b);
    double total = 0;
    Kokkos::parallel_reduce(
        "skerry::stream::dot", range(exec, size),
        KOKKOS_LAMBDA(std::int64_t i, double& sum) { sum += double{x[i]} * y[i]; }, total);
    return total;
  }

  double strided_dot() const {
    using Dot = StridedDot<Exec, Real, Shape>;
    constexpr int threads = Shape::dot_threads;
    using Policy = Kokkos::TeamPolicy<Exec, LaunchBounds<threads, Shape::dot_teams_per_sm>>;
    const auto teams = static_cast<int>(
        min<std::int64_t>(Shape::dot_teams, 1 + size / (Dot::step * Shape::packet * 2)));
    Kokkos::parallel_for("skerry::stream::dot_strided", light_weight(Policy(exec, teams, threads)),
                         Dot{span(a), span(b), span(partial), size});
    Kokkos::parallel_for("skerry::stream::dot_total", light_weight(Policy(exec, 1, threads)),
                         DotTotal<Exec, Shape>{span(partial), teams, span(result)});
    exec.fence();
    return result();
  }

  /// Runs the kernel once on values that depend on the index, and checks every element.
  void check_kernel(Kernel kernel, Variant variant) {
    assign(Hashed<Real>{});
    const double dot = launch(kernel, variant);
    const std::string name = std::string(to_string(kernel)) + " (" + to_string(variant) + ")";
    compare(name, Hashed<Real>{kernel}, 2);  // an FMA may differ by one rounding
    if (kernel == Kernel::dot) compare_sum(name, dot, hashed_dot(), 0);
  }

  /// Sets each array to one value, which time() then follows in a scalar replay.
  void fill() {
    replay = {1, 2, Real(0.5)};
    last_dot = expected_dot = 0;
    assign(Uniform<Real>{replay});
  }

  /// Seconds for one of `launches` launches.
  double time(Kernel kernel, Variant variant, int launches) {
    double dot = 0;
    const double seconds = seconds_of(exec, [&] {
      for (int i = 0; i < launches; ++i) dot = launch(kernel, variant);
    });
    replay = replay.after(kernel);  // once: no kernel reads what it writes
    if (kernel == Kernel::dot) {
      last_dot = dot;
      expected_dot = static_cast<double>(size) * replay.a * replay.b;
    }
    return seconds / launches;
  }

  /// Compares every element, and the last Dot, with the replay.
  void check_replay(Variant variant) {
    const std::string name = std::string(" (") + to_string(variant) + ")";
    compare("the timed kernels" + name, Uniform<Real>{replay}, 100);
    // Each factor may be 100 epsilon off, and a plain sum of N equal terms N epsilon.
    compare_sum("dot" + name, last_dot, expected_dot,
                200 * double{std::numeric_limits<Real>::epsilon()} +
                    static_cast<double>(size) * std::numeric_limits<double>::epsilon());
  }

  /// Uses the plain kernels' policy, so that first touch places the pages where they are used.
  template <class Pattern>
  void assign(const Pattern& pattern) const {
    const Values<Span<Real>> to{a, b, c};
    Kokkos::parallel_for(
        "skerry::stream::fill", range(exec, size), KOKKOS_LAMBDA(std::int64_t i) {
          const Values<Real> values = pattern(i);
          to.a[i] = values.a;
          to.b[i] = values.b;
          to.c[i] = values.c;
        });
  }

  template <class Pattern>
  void compare(const std::string& name, const Pattern& pattern, Real epsilons) const {
    const Values<Span<Real>> got{a, b, c};
    const Real tolerance = epsilons * std::numeric_limits<Real>::epsilon();
    std::int64_t first = 0;  // 3 times the index, plus 0 for a, 1 for b or 2 for c
    Kokkos::parallel_reduce(
        "skerry::stream::compare", range(exec, size),
        KOKKOS_LAMBDA(std::int64_t i, std::int64_t & lowest) {
          const Values<Real> want = pattern(i);
          if (!is_close(got.c[i], want.c, tolerance)) lowest = min(lowest, 3 * i + 2);
          if (!is_close(got.b[i], want.b, tolerance)) lowest = min(lowest, 3 * i + 1);
          if (!is_close(got.a[i], want.a, tolerance)) lowest = min(lowest, 3 * i);
        },
        Kokkos::Min<std::int64_t>(first));
    if (first >= 3 * size) return;
    const std::int64_t index = first / 3;
    const std::int64_t array = first % 3;
    const Values<Real> want = pattern(index);
    Real wrong = 0;
    Kokkos::deep_copy(wrong, Kokkos::subview(std::array{a, b, c}[array], index));
    fail(name, "abc"[array] + ("[" + std::to_string(index) + "]"), wrong,
         std::array{want.a, want.b, want.c}[array]);
  }

  double hashed_dot() const {
    double total = 0;
    Kokkos::parallel_reduce(
        "skerry::stream::expected_dot", range(exec, size),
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
};

}  // namespace skerry::stream

#include "core/quick_math.hpp"

#include "support/catch.hpp"

#include <skerry/core/dispatch.hpp>
#include <skerry/core/parallel.hpp>
#include <skerry/core/transfer.hpp>

namespace skerry::testing::quick_math_tests {
namespace {

enum class Function { reciprocal, sqrt, exp2, log2, sin };

template <class Real>
struct Evaluate {
  Function function;
  Span<Scalar<Real>> values;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t group) const {
    const auto own = span(values, group * lane_count<Real>, +lane_count<Real>);
    const Real x = from_lanes<Real>([&](int lane) { return own[lane]; });
    const Real y = function == Function::reciprocal ? quick::reciprocal(x)
                   : function == Function::sqrt     ? quick::sqrt(x)
                   : function == Function::exp2     ? quick::exp2(x)
                   : function == Function::log2     ? quick::log2(x)
                                                    : quick::sin(x);
    for (int lane = 0; lane < lane_count<Real>; ++lane) own[lane] = lane_of(y, lane);
  }
};

/// The number of `arguments` is a multiple of 8.
template <class T>
std::vector<T> evaluate(Backend backend, Function function, const std::vector<T>& arguments) {
  return with_backend(backend, [&](const auto& exec) {
    using Real = SimdOn<std::decay_t<decltype(exec)>, T>;
    const auto values = upload(exec, "test::values", arguments);
    par_for("test::evaluate", exec, values.size() / lane_count<Real>,
            Evaluate<Real>{function, values});
    return download(exec, values);
  });
}

long double exact(Function function, long double x) {
  switch (function) {
    case Function::reciprocal: return 1 / x;
    case Function::sqrt: return std::sqrt(x);
    case Function::exp2: return std::exp2(x);
    case Function::log2: return std::log2(x);
    default: return std::sin(x);
  }
}

/// The largest error in roundings of the answer's magnitude plus `floor`.
template <class T>
double largest_error(Backend backend, Function function, const std::vector<T>& arguments,
                     double floor) {
  const std::vector<T> got = evaluate(backend, function, arguments);
  long double worst = 0;
  for (std::size_t k = 0; k < got.size() && !std::isnan(worst); ++k) {
    const long double expected = exact(function, arguments[k]);
    const long double own = std::fabs(got[k] - expected) / (std::fabs(expected) + floor);
    if (!(own <= worst)) worst = own;
  }
  return static_cast<double>(worst) / std::numeric_limits<T>::epsilon();
}

}  // namespace

TEMPLATE_TEST_CASE("the quick functions are within a few roundings of libm's", "[core]", float,
                   double) {
  FOR_EACH_BACKEND();
  std::vector<TestType> around_zero, positive;
  for (int k = -2000; k < 2000; ++k) {
    around_zero.push_back(TestType(k * 0.00471));
    positive.push_back(TestType(std::pow(1.0371, k)));
  }
  CHECK(largest_error(backend, Function::reciprocal, positive, 0) < 2);
  CHECK(largest_error(backend, Function::sqrt, positive, 0) < 2);
  CHECK(largest_error(backend, Function::exp2, around_zero, 0) < 3);
  CHECK(largest_error(backend, Function::log2, positive, 1) < 3);
  CHECK(largest_error(backend, Function::sin, around_zero, 1) < 4);
}

TEMPLATE_TEST_CASE("the quick functions hide no overflow and no NaN", "[core]", float, double) {
  FOR_EACH_BACKEND();
  const std::vector<TestType> arguments = {0, -1, 2000, -2000, NAN, 1, 1, 1};
  const auto powers = evaluate(backend, Function::exp2, arguments);
  CHECK((powers[0] == 1 && std::isinf(powers[2]) && powers[3] == 0 && std::isnan(powers[4])));
  const auto logarithms = evaluate(backend, Function::log2, arguments);
  CHECK((logarithms[0] < -125 && std::isnan(logarithms[1]) && std::isnan(logarithms[4])));
  const auto roots = evaluate(backend, Function::sqrt, arguments);
  CHECK((roots[0] == 0 && std::isnan(roots[1]) && std::isnan(roots[4])));
}

}  // namespace skerry::testing::quick_math_tests

#include "wsm5/runner.hpp"

#include <skerry/core/dispatch.hpp>

namespace skerry::wsm5::detail {

template <class Real>
std::unique_ptr<Runner<Real>> make_runner(Backend backend) {
  return with_backend_type(
      backend, [](auto tag) { return make_runner_on<typename decltype(tag)::type, Real>(); });
}

template std::unique_ptr<Runner<float>> make_runner(Backend);
template std::unique_ptr<Runner<double>> make_runner(Backend);

}  // namespace skerry::wsm5::detail

#include "core/deferred_gpu.hpp"

#include "core/backend/gpu.hpp"

#include <skerry/core/kokkos_compat.hpp>

#if __has_include(<impl/Kokkos_ExecSpaceManager.hpp>)
#define KOKKOS_IMPL_PUBLIC_INCLUDE  // or Kokkos refuses to let its own headers in
#include <impl/Kokkos_ExecSpaceManager.hpp>
#undef KOKKOS_IMPL_PUBLIC_INCLUDE
#endif

#include <algorithm>
#include <functional>
#include <future>

namespace skerry {
namespace {

/// What the stand-in for the GPU's space does alike in every version of Kokkos.
class HeldGpu {
 public:
  static inline HeldGpu* current = nullptr;

  HeldGpu(int device, void (*check)(int)) : device_(device), check_(check) { current = this; }

  bool is_started() const { return is_started_; }

  void wake() {
    if (is_started_ || context_.valid()) return;
    context_ = std::async(std::launch::async | std::launch::deferred, [this] {
      check_(device_);
      open_gpu(std::max(device_, 0));
    });
  }

  void await() {
    if (is_started_) return;
    wake();
    context_.get();
    start_space_();
    is_started_ = true;
  }

 protected:
  /// Returns whether the space has to be stopped too.
  bool stop() {
    current = nullptr;
    if (context_.valid() &&
        context_.wait_for(std::chrono::seconds(0)) == std::future_status::timeout)
      context_.wait();
    return is_started_;
  }

  std::function<void()> start_space_;
  bool is_started_ = false;

 private:
  int device_;
  void (*check_)(int);
  std::future<void> context_;
};

// Kokkos keeps an object for each space, by name, and passes its start, fences and end on to each.
#if __has_include(<impl/Kokkos_ExecSpaceManager.hpp>)
class GpuStandIn : public Kokkos::Impl::ExecSpaceBase, public HeldGpu {
 public:
  using HeldGpu::HeldGpu;

  void initialize(const Kokkos::InitializationSettings& settings) override {
    start_space_ = [this, settings] { space_.initialize(settings); };
  }
  void finalize() override {
    if (stop()) space_.finalize();
  }
  void static_fence(const std::string& label) override {
    if (is_started_) space_.static_fence(label);
  }
  void print_configuration(std::ostream& text, bool is_verbose) override {
    if (is_started_) space_.print_configuration(text, is_verbose);
  }

 private:
  Kokkos::Impl::ExecSpaceDerived<Kokkos::DefaultExecutionSpace> space_;
};
#define SKERRY_HAS_GPU_STAND_IN
#elif defined(KOKKOS_ENABLE_CUDA) && KOKKOS_VERSION < 30500
class GpuStandIn : public Kokkos::Impl::ExecSpaceInitializerBase, public HeldGpu {
 public:
  using HeldGpu::HeldGpu;

  void initialize(const Kokkos::InitArguments& settings) override {
    start_space_ = [this, settings] { space_.initialize(settings); };
  }
  void finalize(bool all_spaces) override {
    if (stop()) space_.finalize(all_spaces);
  }
  void fence() override {
    if (is_started_) space_.fence();
  }
  void print_configuration(std::ostream& text, bool is_verbose) override {
    if (is_started_) space_.print_configuration(text, is_verbose);
  }

 private:
  Kokkos::Impl::CudaSpaceInitializer space_;
};
#define SKERRY_HAS_GPU_STAND_IN
#endif

}  // namespace

void detail::hold_gpu_back(int device, void (*check)(int)) {
#ifdef SKERRY_HAS_GPU_STAND_IN
  if (is_gpu<Kokkos::DefaultExecutionSpace>) {
    return Kokkos::Impl::ExecSpaceManager::get_instance().register_space_factory(
        std::string("150_") + Kokkos::DefaultExecutionSpace::name(),
        std::make_unique<GpuStandIn>(device, check));
  }
#endif
  check(device);  // Kokkos will start it
}

bool is_gpu_asleep() { return HeldGpu::current != nullptr && !HeldGpu::current->is_started(); }

void wake_gpu() {
  if (HeldGpu::current != nullptr) HeldGpu::current->wake();
}

void await_gpu() {
  if (HeldGpu::current != nullptr) HeldGpu::current->await();
}

}  // namespace skerry

#pragma once

// What a kernel may ask of a GPU's multiprocessor, whichever GPU the build is for.

#include <skerry/core/arithmetic.hpp>
#include <skerry/core/kokkos_compat.hpp>
#include <skerry/core/machine.hpp>

namespace skerry {
namespace detail {

#ifdef KOKKOS_ENABLE_HIP
inline constexpr int gpu_warp_size = 64;  // on Radeon cards, that is two warps of 32
#else
inline constexpr int gpu_warp_size = 32;
#endif

/// The threads that a multiprocessor of a compute capability, such as 86, can hold.
constexpr int resident_threads(int capability) {
  if (capability == 75) return 1024;
  return capability <= 80 || (capability >= 90 && capability < 110) ? 2048 : 1536;
}

/// The second launch bound of NVIDIA's compilers: the teams that a multiprocessor must hold.
constexpr int resident_teams(int threads, int teams, int capability) {
  return min(teams, resident_threads(capability) / threads);
}

/// That of AMD's compiler: the warps that each of a compute unit's four vector units must hold.
constexpr int resident_warps(int threads, int teams) {
  return clamp(threads * teams / (4 * 64), 1, 8);
}

template <int Threads, int Teams>
struct BoundsOfBuild {
  static_assert(Teams <= 16, "skerry: a multiprocessor of Turing or Ampere holds only 16 teams");
#if defined(KOKKOS_ENABLE_HIP)
  using type = Kokkos::LaunchBounds<Threads, resident_warps(Threads, Teams)>;
#elif defined(__CUDA_ARCH_LIST__)
  static constexpr int architectures[] = {__CUDA_ARCH_LIST__};
  using type = Kokkos::LaunchBounds<Threads, resident_teams(Threads, Teams, architectures[0] / 10)>;
#else
  using type = Kokkos::LaunchBounds<Threads, resident_teams(Threads, Teams, 75)>;
#endif
};

}  // namespace detail

/// The threads whose loads coalesce and whose branches diverge together; 1 on a CPU. It is a matter
/// of speed only: no kernel may count on their running in step.
template <class Exec>
inline constexpr int warp_size = is_gpu<Exec> ? detail::gpu_warp_size : 1;

/// A policy's trait: at most `Threads` threads a team, with few enough registers that a
/// multiprocessor holds `Teams` such teams, or as many as it can have. Kokkos refuses the launch
/// unless their scratch fits too.
template <int Threads, int Teams>
using LaunchBounds = typename detail::BoundsOfBuild<Threads, Teams>::type;

/// The bytes of scratch that a team of `threads` can have while a multiprocessor holds `teams`.
inline std::int64_t scratch_room(const GpuLimits& limits, int threads, int teams) {
  constexpr std::int64_t for_driver = 1024;
  const std::int64_t for_kokkos = std::int64_t{8} * threads + 64;  // its reductions and scans
  return min(limits.team_scratch_bytes, limits.multiprocessor_scratch_bytes / teams - for_driver) -
         for_kokkos;
}

}  // namespace skerry

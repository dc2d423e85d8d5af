#pragma once

// The policies, Views and scratch memory that kernels are written with.
//
// A function that holds a KOKKOS_LAMBDA must be static, or be instantiated in one file only. nvcc
// keeps a lambda's host functions by file, and the linker may join halves from two files.

#include <skerry/core/arithmetic.hpp>
#include <skerry/core/kokkos_compat.hpp>
#include <skerry/core/machine.hpp>
#include <skerry/core/occupancy.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace skerry {

template <class T, class Exec>
using Vector = Kokkos::View<T*, typename Exec::memory_space>;

/// The first index in [first, last) for which `below` is false; `below` must be true, then false.
template <class Index, class Predicate>
KOKKOS_FORCEINLINE_FUNCTION Index partition_point(Index first, Index last, const Predicate& below) {
  while (first < last) {
    const Index middle = first + (last - first) / 2;
    if (below(middle)) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }
  return first;
}

// The hint passes a functor of over 512 bytes as kernel arguments. The default, constant memory,
// makes the host wait for the previous kernel.
template <class Policy>
auto light_weight(const Policy& policy) {
  return Kokkos::Experimental::require(policy,
                                       Kokkos::Experimental::WorkItemProperty::HintLightWeight);
}

/// The indices 0 to `count` - 1.
template <class Exec>
auto range(const Exec& exec, std::int64_t count) {
  return light_weight(Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>(exec, 0, count));
}

template <class Exec>
using Team = typename Kokkos::TeamPolicy<Exec>::member_type;

/// With room to align it, and in whole words: Kokkos rounds a request up, but not what it reserves.
template <class Scratch>
inline constexpr std::size_t scratch_bytes = (sizeof(Scratch) + alignof(Scratch) + 15) / 16 * 16;

/// `count` teams of `threads` threads, each with one `Scratch`. `Traits` are Kokkos's own.
/// The teams do without the last `unused` bytes of it, a multiple of 16.
template <class Scratch, class... Traits, class Exec>
auto teams_with_scratch(const Exec& exec, std::int64_t count, int threads, int unused = 0) {
  static_assert(!is_gpu<Exec> || scratch_bytes<Scratch> < 46 * 1024,
                "skerry: a team on a GPU has 48 KB of scratch, of which Kokkos takes some");
  Kokkos::TeamPolicy<Exec, Traits...> policy(exec, static_cast<int>(count), threads);
  policy.set_scratch_size(0, Kokkos::PerTeam(scratch_bytes<Scratch> - unused + 16));
  policy.set_chunk_size(1);
  return light_weight(policy);
}

/// This team's uninitialised `Scratch`, as requested by teams_with_scratch.
template <class Scratch, class Member>
KOKKOS_FORCEINLINE_FUNCTION Scratch& team_scratch(const Member& team, int unused = 0) {
  auto* raw = static_cast<char*>(team.team_shmem().get_shmem(scratch_bytes<Scratch> - unused));
  assume_in_scratch(raw);
  raw += (0 - reinterpret_cast<std::uintptr_t>(raw)) % alignof(Scratch);
  return *reinterpret_cast<Scratch*>(raw);
}

template <class View, class... Extents>
View uninitialized(const std::string& label, Extents... extents) {
  View view(Kokkos::view_alloc(Kokkos::WithoutInitializing, label), extents...);
  if (std::is_same_v<typename View::memory_space, Kokkos::HostSpace>) {
    prefer_huge_pages(view.data(), view.span() * sizeof(typename View::value_type));
  }
  return view;
}

/// Makes a workspace hold at least `count` elements. Its contents are lost if it grows.
template <class View>
void reserve(View& view, const char* label, std::int64_t count) {
  if (static_cast<std::int64_t>(view.size()) >= count) return;
  view = View();  // frees first, so that old and new never coexist
  view = uninitialized<View>(label, count);
}

/// The first `count` elements of a workspace.
template <class View>
View head(const View& view, std::int64_t count) {
  return Kokkos::subview(view, Kokkos::make_pair(std::int64_t{0}, count));
}

/// A copy of `values` in the memory of `exec`. Fences.
template <class Exec, class T>
Vector<T, Exec> upload(const Exec& exec, const char* label, const std::vector<T>& values) {
  auto view = uninitialized<Vector<T, Exec>>(label, values.size());
  Kokkos::deep_copy(exec, view,
                    Kokkos::View<const T*, Kokkos::HostSpace>(values.data(), view.size()));
  exec.fence();
  return view;
}

/// What a kernel holds of a View that someone else owns, in whichever memory it runs on. Any
/// contiguous View of rank 1 converts to it, and a build with bounds checks checks its indices.
template <class T>
using Span = Kokkos::View<T*, Kokkos::AnonymousSpace, Kokkos::MemoryUnmanaged>;

/// The `count` elements at an address. The constructor that takes a count would check the rank at
/// run time.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Span<T> span_at(T* address, std::int64_t count) {
  return Span<T>(address, typename Span<T>::array_layout(count));
}

/// The elements of a contiguous View of any rank.
template <class View>
KOKKOS_FORCEINLINE_FUNCTION Span<typename View::value_type> span(const View& view) {
  return span_at(view.data(), view.size());
}

/// `count` of those elements, from `first` on. Cheaper than Kokkos::subview in a kernel.
template <class View>
KOKKOS_FORCEINLINE_FUNCTION Span<typename View::value_type> span(const View& view,
                                                                 std::int64_t first,
                                                                 std::int64_t count) {
#ifdef KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK
  if (first < 0 || count < 0 || first + count > static_cast<std::int64_t>(view.size()))
    Kokkos::abort("skerry::span: the part lies outside the bounds of its View");
#endif
  return span_at(view.data() + first, count);
}

}  // namespace skerry

#pragma once

// What the command and the bindings need around skerry::Runtime.

#include <skerry/core/runtime.hpp>

#include <functional>

namespace skerry {

/// Ranks on one host share its cores and take its GPUs in turn, where `asked` leaves that open.
RuntimeOptions share_of_host(RuntimeOptions asked, int rank_on_host, int ranks_on_host);

/// Runs `release` when Kokkos stops, whoever stops it, while Views can still be freed.
void before_kokkos_stops(std::function<void()> release);

}  // namespace skerry

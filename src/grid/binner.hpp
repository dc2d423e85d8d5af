#pragma once

#include "grid/tile.hpp"

#include <skerry/core/parallel.hpp>
#include <skerry/core/require.hpp>
#include <skerry/core/sort.hpp>

namespace skerry::grid::detail {

/// Returns the number of rows without a finite position. Throws InputError for a latitude outside
/// [-90, 90]. Fences.
template <class Exec>
static std::int64_t check_positions(const Exec& exec, const Span<const double>& lon,
                                    const Span<const double>& lat) {
  const auto count = static_cast<std::int64_t>(lon.size());
  std::int64_t missing = 0;
  std::int64_t first_bad = 0;
  Kokkos::parallel_reduce(
      "skerry::grid::check_positions", range(exec, count),
      KOKKOS_LAMBDA(std::int64_t row, std::int64_t & skipped, std::int64_t & bad) {
        const bool finite = is_finite(lon[row]) && is_finite(lat[row]);
        if (!finite) ++skipped;
        if (finite && math::fabs(lat[row]) > 90) bad = min(bad, row);
      },
      Kokkos::Sum<std::int64_t>(missing), Kokkos::Min<std::int64_t>(first_bad));
  exec.fence();
  SKERRY_REQUIRE(first_bad >= count, "the latitude of sample "
                                         << first_bad
                                         << " (from 0) is outside [-90, 90]; are longitude and "
                                            "latitude swapped?");
  return missing;
}

/// Sorts batches of samples by cell and finds each tile's candidates, all on the device.
/// Members are public because nvcc allows no device lambda in a private one.
template <class Exec, class Real>
struct Binner {
  int tile_size;
  std::int64_t tile_count = 0;
  ChordMetric metric{};
  CellLookup lookup{};
  Vector<double, Exec> target_lon, target_lat;
  Vector<std::int32_t, Exec> tile_targets;
  Vector<Band, Exec> bands;
  Vector<CellRange, Exec> cell_ranges;
  Vector<KeyRange, Exec> key_ranges;
  Vector<std::int64_t, Exec> first_range;

  KeySorter<Exec, std::uint32_t> sorter;
  Vector<SampleRange, Exec> ranges;
  Vector<double, Exec> points;

  /// Fences.
  Binner(const Exec& exec, const Targets& targets, const Kernel& kernel, int width, int height)
      : tile_size(width * height), metric(make_metric(kernel)) {
    const CellPlan plan = plan_cells(targets, width, height, kernel.support());
    tile_count = static_cast<std::int64_t>(plan.tiles.size()) / tile_size;
    target_lon = upload(exec, "skerry::grid::target_lon", targets.lon);
    target_lat = upload(exec, "skerry::grid::target_lat", targets.lat);
    tile_targets = upload(exec, "skerry::grid::tile_targets", plan.tiles);
    bands = upload(exec, "skerry::grid::bands", plan.bands);
    cell_ranges = upload(exec, "skerry::grid::cell_ranges", plan.cell_ranges);
    key_ranges = upload(exec, "skerry::grid::key_ranges", plan.ranges);
    first_range = upload(exec, "skerry::grid::first_range", plan.first_range);
    ranges = uninitialized<decltype(ranges)>("skerry::grid::ranges", plan.ranges.size());
    lookup = {span(bands), span(cell_ranges), plan.bands_per_degree, plan.key_count};
  }

  /// For at least one tile and one row. The result holds until the next call. Does not fence.
  SortedSamples bin(const Exec& exec, const SampleBatch<Real>& rows) {
    const Region region("skerry::grid::bin");
    assign_keys(exec, rows);
    sorter.sort(exec, lookup.out_of_reach);
    find_ranges(exec, static_cast<int>(rows.count));
    gather_points(exec, rows.lon, rows.lat, rows.count);
    const auto axis = [&](int which) { return span(points, which * rows.count, rows.count); };
    return {span(target_lon),
            span(target_lat),
            span(tile_targets),
            span(first_range),
            span(ranges),
            axis(0),
            axis(1),
            axis(2),
            span(sorter.indices()),
            metric};
  }

  void assign_keys(const Exec& exec, const SampleBatch<Real>& rows) {
    const auto keys = span(sorter.new_keys(rows.count));
    const CellLookup cells = lookup;
    par_for(
        "skerry::grid::keys", exec, rows.count, KOKKOS_LAMBDA(std::int64_t row) {
          const double lon = rows.lon[row];
          const double lat = rows.lat[row];
          const bool usable = is_finite(lon) && is_finite(lat) && is_finite(rows.row_weight(row));
          keys[row] = usable ? cells.key(lon, lat) : cells.out_of_reach;
        });
  }

  void find_ranges(const Exec& exec, int count) {
    const auto keys = span(sorter.keys());
    const auto wanted = span(key_ranges);
    const auto found = span(ranges);
    par_for(
        "skerry::grid::find_ranges", exec, ranges.size(), KOKKOS_LAMBDA(std::int64_t i) {
          const KeyRange own = wanted[i];
          if (own.last <= keys[0] || own.first > keys[count - 1]) {
            found[i] = {0, 0};
            return;
          }
          const int first = partition_point(0, count, [&](int k) { return keys[k] < own.first; });
          int step = 1;  // most ranges are short, so gallop to their end
          while (step < count - first && keys[first + step] < own.last) step *= 2;
          const int last = partition_point(first, min(first + step, count),
                                           [&](int k) { return keys[k] < own.last; });
          found[i] = {last - first, first};
        });
    const auto first = span(first_range);
    par_for(
        "skerry::grid::join_ranges", exec, tile_count, KOKKOS_LAMBDA(std::int64_t tile) {
          std::int32_t before = 0;
          for (std::int64_t i = first[tile]; i < first[tile + 1]; ++i) {
            found[i] = {before + found[i].end, found[i].shift - before};
            before = found[i].end;
          }
        });
  }

  void gather_points(const Exec& exec, const Span<const double>& lon, const Span<const double>& lat,
                     std::int64_t count) {
    const auto keys = span(sorter.keys());
    const auto rows = span(sorter.indices());
    const std::uint32_t out_of_reach = lookup.out_of_reach;
    reserve(points, "skerry::grid::points", 3 * count);
    const auto xyz = span(points);
    par_for(
        "skerry::grid::gather_points", exec, count, KOKKOS_LAMBDA(std::int64_t i) {
          if (keys[i] == out_of_reach) return;
          const std::uint32_t soon = rows[min(i + 16, count - 1)];
          prefetch(&lon[soon]);
          prefetch(&lat[soon]);
          const Point point = unit_vector(lon[rows[i]], lat[rows[i]]);
          xyz[i] = point.x;
          xyz[count + i] = point.y;
          xyz[2 * count + i] = point.z;
        });
  }
};

}  // namespace skerry::grid::detail

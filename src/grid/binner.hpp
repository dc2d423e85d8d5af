#pragma once

#include "grid/tile.hpp"

#include <skerry/core/parallel.hpp>
#include <skerry/core/require.hpp>
#include <skerry/core/sort.hpp>
#include <skerry/core/transfer.hpp>

#include <tuple>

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

/// Room for a batch's points. Their type is the profile's, which may be wider than the data's.
template <class Exec>
struct PointStorage {
  std::tuple<Vector<SamplePoint<float>, Exec>, Vector<SamplePoint<double>, Exec>> by_type;

  template <class Exact>
  Span<SamplePoint<Exact>> room(std::int64_t count) {
    auto& points = std::get<Vector<SamplePoint<Exact>, Exec>>(by_type);
    reserve(points, "skerry::grid::points", count);
    return span(points, 0, count);
  }
};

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
  PointStorage<Exec> points;             ///< in the order of the rows
  Vector<int, Exec> found_odd_position;  ///< one element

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
    found_odd_position = uninitialized<Vector<int, Exec>>("skerry::grid::found_odd_position", 1);
    lookup = {span(bands), span(cell_ranges), plan.bands_per_degree, plan.key_count};
  }

  /// For at least one tile and one row. The result holds until the next call. Does not fence.
  template <class Exact>
  SortedSamples bin(const Exec& exec, const SampleBatch<Real>& rows) {
    const Region region("skerry::grid::bin");
    assign_keys(exec, rows, points.template room<Exact>(rows.count));
    sorter.sort(exec, lookup.out_of_reach);
    find_ranges(exec, static_cast<int>(rows.count));
    return {span(target_lon),
            span(target_lat),
            span(tile_targets),
            span(first_range),
            span(ranges),
            span(sorter.indices()),
            metric};
  }

  /// Whether the last batch had a position that is not finite or not on the sphere. Fences.
  bool has_odd_position(const Exec& exec) const {
    return download(exec, found_odd_position)[0] != 0;
  }

  template <class Exact>
  void assign_keys(const Exec& exec, const SampleBatch<Real>& rows,
                   const Span<SamplePoint<Exact>>& to) {
    const auto keys = span(sorter.new_keys(rows.count));
    const CellLookup cells = lookup;
    const double scale = metric.scale;
    const auto found_odd = span(found_odd_position);
    fill_with_zeros(exec, found_odd);
    par_for(
        "skerry::grid::keys", exec, rows.count, KOKKOS_LAMBDA(std::int64_t row) {
          const double lon = rows.lon[row];
          const double lat = rows.lat[row];
          const Real value = rows.values[row * rows.value_stride];
          const bool is_odd = !is_finite(lon) || !(math::fabs(lat) <= 90);
          if (is_odd && found_odd[0] == 0) Kokkos::atomic_exchange(&found_odd[0], 1);
          const bool usable = !is_odd && is_finite(rows.row_weight(row));
          const std::uint32_t key = usable ? cells.key(lon, lat) : cells.out_of_reach;
          keys[row] = key;
          if (key != cells.out_of_reach) to[row] = SamplePoint<Exact>::at(lon, lat, scale, value);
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
};

}  // namespace skerry::grid::detail

#pragma once

// Forest's members, which instances.hpp compiles once for each backend.

#include "mesh/forest.hpp"
#include "mesh/validation.hpp"

namespace skerry::mesh::detail {

/// The coarse cell with a given place in Morton order, found by counting those in each quadrant.
struct ListCoarseCells {
  std::int64_t nx, ny, first;
  int max_level, top_bit;
  Span<Id> ids;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t cell) const {
    std::int64_t rest = first + cell;
    std::int64_t i = 0;
    std::int64_t j = 0;
    for (std::int64_t side = std::int64_t{1} << top_bit; side > 0; side /= 2) {
      const std::int64_t lower = min(nx - i, 2 * side) * min(ny - j, side);
      if (rest >= lower) {
        rest -= lower;
        j += side;
      }
      const std::int64_t on_left = min(nx - i, side) * min(ny - j, side);
      if (rest >= on_left) {
        rest -= on_left;
        i += side;
      }
    }
    ids[cell] = id_of(static_cast<std::uint32_t>(i), static_cast<std::uint32_t>(j), max_level);
  }
};

struct ListLevels {
  Span<const Id> ids;
  int max_level;
  Span<std::uint8_t> levels;
  Span<Flag> flags;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell) const {
    levels[cell] = static_cast<std::uint8_t>(max_level - depth_of(ids[cell]));
    flags[cell] = keep;
  }
};

struct ListCells {
  Topology topology;
  Span<std::int32_t> i, j, level;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell) const {
    i[cell] = static_cast<std::int32_t>(topology.i(cell));
    j[cell] = static_cast<std::int32_t>(topology.j(cell));
    level[cell] = topology.level(cell);
  }
};

struct ListZones {
  Owners owners;
  Span<const Id> ids;
  std::int64_t owned;
  Span<const std::uint8_t> counts;
  Span<Zone> zones;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t cell) const {
    if (cell < owned) {
      zones[cell] = counts[cell] > 0 ? Zone::border : Zone::interior;
      return;
    }
    bool is_inner = false;
    owners.around(ids[cell], [&](Key key) { is_inner = is_inner || owners.is_own(key); });
    zones[cell] = is_inner ? Zone::inner_ghost : Zone::outer_ghost;
  }
};

struct CellTerm {
  Topology topology;
  Span<const double> values;
  bool by_area;

  KOKKOS_FORCEINLINE_FUNCTION double operator()(std::int64_t cell) const {
    return values[cell] * (by_area ? squared(topology.width(cell)) : 1);
  }
};

/// Only cells beyond the interior can have other neighbours once the outer ghosts have come.
struct QueryAgain {
  Query<Curve> query;
  Span<const Zone> zones;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t cell) const {
    if (zones[cell] != Zone::interior) query(cell);
  }
};

template <class Exec>
Forest<Exec>::Forest(const Exec& exec, const Communicator& ranks, const Domain& domain, int fields,
                     const Options& options)
    : partition(ranks, fields), timers(options.is_timed), domain_(domain), hash_(options.hash) {
  require_valid(domain);
  const std::int64_t first = share_start(domain.nx * domain.ny, ranks.rank(), ranks.size());
  partition.owned = share_start(domain.nx * domain.ny, ranks.rank() + 1, ranks.size()) - first;
  partition.require_room(partition.owned);
  int top_bit = 0;
  while (std::int64_t{2} << top_bit < max(domain.nx, domain.ny)) ++top_bit;
  grow(exec, partition.ids.now, "skerry::mesh::column", partition.owned);
  par_for(
      "skerry::mesh::list_coarse_cells", exec, partition.owned,
      ListCoarseCells{domain.nx, domain.ny, first, domain.max_level, top_bit, partition.ids.now});
  for (auto& field : partition.fields) {
    grow(exec, field.now, "skerry::mesh::column", partition.owned);
    fill_with_zeros(exec, field.now);
  }
  connect(exec, false);
}

template <class Exec>
Forest<Exec>::Forest(const Exec& exec, const Communicator& ranks, const Domain& domain,
                     const Cells<Exec>& cells,
                     const std::vector<Column<Exec, const double>>& values, const Options& options)
    : partition(ranks, static_cast<int>(values.size())),
      timers(options.is_timed),
      domain_(domain),
      hash_(options.hash) {
  partition.owned = static_cast<std::int64_t>(cells.i.size());
  ranks.together([&] {
    require_valid(domain);
    list_of(domain, cells);
    for (std::size_t k = 0; k < values.size(); ++k) {
      SKERRY_REQUIRE(values[k].size() == cells.i.size(),
                     "field " << k << " has " << values[k].size() << " values for "
                              << partition.owned << " cells");
      grow(exec, partition.fields[k].now, "skerry::mesh::column", partition.owned);
      Kokkos::deep_copy(exec, head(partition.fields[k].now, partition.owned), values[k]);
    }
  });
  const Grid grid = Grid::of(domain);
  timers.time(exec, Phase::validation,
              [&] { identify_in_range(exec, list_of(domain, cells), partition); });
  timers.time(exec, Phase::sorting, [&] { partition.sort(exec, grid.last_key()); });
  timers.time(exec, Phase::validation, [&] { require_tiling(exec, grid, partition); });
  timers.time(exec, Phase::load_balance, [&] {
    partition.update_offsets(exec);
    if (ranks.size() > 1) partition.balance_load(exec);
  });
  connect(exec, false, true);
}

template <class Exec>
Cells<Exec> Forest<Exec>::cells(const Exec& exec) {
  grow(exec, cells_, "skerry::mesh::cells", 3 * size());
  par_for("skerry::mesh::list_cells", exec, size(),
          ListCells{topology(), span(cells_, 0, size()), span(cells_, size(), size()),
                    span(cells_, 2 * size(), size())});
  return {part_of(cells_, 0, size()), part_of(cells_, size(), size()),
          part_of(cells_, 2 * size(), size())};
}

template <class Exec>
void Forest<Exec>::connect(const Exec& exec, bool may_move, bool checks_balance) {
  constexpr double most_imbalance = 1.05;
  partition.update_offsets(exec);
  if (may_move && partition.offsets.imbalance() > most_imbalance) {
    timers.time(exec, Phase::load_balance, [&] {
      partition.balance_load(exec);
      partition.update_offsets(exec);
    });
  }
  if (ranks().size() == 1) return find_neighbours(exec, checks_balance, false);
  timers.time(exec, Phase::ghost_layers, [&] {
    refill(exec, starts_, "skerry::mesh::starts", partition.offsets.keys);
    const Owners owners{Grid::of(domain_), starts_, ranks().size(),
                        partition.offsets.keys[ranks().rank()],
                        partition.offsets.keys[ranks().rank() + 1]};
    fetch_ghosts(exec, {owners, partition.ids.now}, inner_counts_);
    grow(exec, inner_counts_, "skerry::mesh::destinations", size(), owned());
    par_for("skerry::mesh::mark_ghosts", exec, halo_.ghosts(),
            Fill<std::uint8_t>{span(inner_counts_, owned(), halo_.ghosts()), 1});
    find_neighbours(exec, checks_balance, false);
    fetch_ghosts(exec, {owners, partition.ids.now, inner_counts_, topology()}, counts_);
    grow(exec, zones_, "skerry::mesh::zones", size());
    par_for("skerry::mesh::list_zones", exec, size(),
            ListZones{owners, partition.ids.now, owned(), counts_, zones_});
    find_neighbours(exec, false, true);
    for (auto& field : partition.fields)
      grow(exec, field.now, "skerry::mesh::column", size(), owned());
  });
}

template <class Exec>
void Forest<Exec>::fetch_ghosts(const Exec& exec, const Destinations& destinations,
                                Vector<std::uint8_t, Exec>& counts) {
  grow(exec, counts, "skerry::mesh::destinations", owned());
  par_for("skerry::mesh::count_destinations", exec, owned(),
          CountDestinations{destinations, counts});
  timers.time(exec, Phase::halo_plan, [&] { halo_.plan(exec, partition, destinations, counts); });
  grow(exec, partition.ids.now, "skerry::mesh::column", size(), owned());
  halo_.start(exec, partition, std::vector{span(partition.ids.now)});
  halo_.finish(exec, partition, std::vector{span(partition.ids.now)});
}

template <class Exec>
double Forest<Exec>::sum(const Exec& exec, const Span<const double>& values, bool by_area) {
  return reducer_.sum(exec, ranks(), owned(), CellTerm{topology(), values, by_area});
}

template <class Exec>
void Forest<Exec>::find_neighbours(const Exec& exec, bool checks_balance, bool is_repeat) {
  const bool has_room = size() <= stride_;
  timers.time(exec, Phase::hash_set_up, [&] {
    grow(exec, levels_, "skerry::mesh::levels", size());
    grow(exec, flags_, "skerry::mesh::flags", size());
    if (!has_room) stride_ = ceil_div(levels_.size(), 32) * 32;
    reserve(neighbours_, "skerry::mesh::neighbours", 4 * stride_);
    par_for("skerry::mesh::list_levels", exec, size(),
            ListLevels{partition.ids.now, domain_.max_level, levels_, flags_});
  });
  curve_.ids = partition.ids.now;
  curve_.size = static_cast<std::int32_t>(size());
  if (is_repeat && hash_ != Hash::automatic) return hash_neighbours(exec);
  if (is_repeat && has_room) {
    return timers.time(exec, Phase::hash_query, [&] {
      par_for("skerry::mesh::search_again", exec, size(),
              QueryAgain{{curve_, NeighbourArrays::in(neighbours_, stride_)}, zones_});
    });
  }
  const Grid grid = Grid::of(domain_);
  const Key first = partition.offsets.keys[ranks().rank()];
  curve_ = {grid,
            curve_.ids,
            static_cast<std::int32_t>(owned()),
            curve_.size,
            first,
            min(partition.offsets.keys[ranks().rank() + 1] - 1, grid.last_key())};
  if (owned() > 0)
    report_ = finder_.along_curve(exec, curve_, NeighbourArrays::in(neighbours_, stride_), timers,
                                  timers.is_on());
  if (checks_balance)
    timers.time(exec, Phase::validation, [&] { require_balance(exec, curve_, partition); });
  if (ranks().size() == 1 && hash_ != Hash::automatic) hash_neighbours(exec);
}

template <class Exec>
void Forest<Exec>::hash_neighbours(const Exec& exec) {
  ranks().together([&] {
    report_ = finder_.find(exec, domain_, list_of(domain_, cells(exec)), size(),
                           NeighbourArrays::in(neighbours_, stride_), hash_, ranks().size() > 1,
                           timers, timers.is_on());
  });
}

}  // namespace skerry::mesh::detail

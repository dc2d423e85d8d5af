#pragma once

// The members of Forest and of the public classes. CMake compiles this file once for each
// SKERRY_EXEC.

#include "mesh/adaptation.hpp"
#include "mesh/validation.hpp"

namespace skerry::mesh {
namespace detail {

/// The coarse cells from the `first` in Morton order on, found by counting those in each quadrant.
template <class Exec>
static void list_coarse_cells(const Exec& exec, const Domain& domain, std::int64_t first,
                              const Span<Id>& ids) {
  const std::int64_t nx = domain.nx;
  const std::int64_t ny = domain.ny;
  std::int64_t quadrant = 1;
  while (2 * quadrant < max(nx, ny)) quadrant *= 2;
  par_for(
      "skerry::mesh::list_coarse_cells", exec, ids.size(), KOKKOS_LAMBDA(std::int64_t cell) {
        std::int64_t rest = first + cell;
        std::int64_t i = 0;
        std::int64_t j = 0;
        for (std::int64_t side = quadrant; side > 0; side /= 2) {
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
        ids[cell] =
            id_of(static_cast<std::uint32_t>(i), static_cast<std::uint32_t>(j), domain.max_level);
      });
}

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
  grow(exec, partition.ids.now, "skerry::mesh::column", partition.owned);
  list_coarse_cells(exec, domain, first, span(partition.ids.now, 0, partition.owned));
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
  timers.time(exec, Phase::sorting, [&] { sample_sort(exec, partition, grid.last_key()); });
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
  const auto i = part_of(cells_, 0, size());
  const auto j = part_of(cells_, size(), size());
  const auto level = part_of(cells_, 2 * size(), size());
  const Topology all = topology();
  par_for(
      "skerry::mesh::list_cells", exec, size(), KOKKOS_LAMBDA(std::int64_t cell) {
        i[cell] = static_cast<std::int32_t>(all.i(cell));
        j[cell] = static_cast<std::int32_t>(all.j(cell));
        level[cell] = all.level(cell);
      });
  return {i, j, level};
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
  const Topology all = topology();
  return reducer_.sum(
      exec, ranks(), owned(), KOKKOS_LAMBDA(std::int64_t cell) {
        return values[cell] * (by_area ? squared(all.width(cell)) : 1);
      });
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
  const Search search{NeighbourArrays::in(neighbours_, stride_), timers, timers.is_on()};
  const auto by_hash = [&] {
    const CellList list = list_of(domain_, cells(exec));
    report_ = finder_.find(exec, domain_, list, hash_, ranks().size() > 1, search);
  };
  if (is_repeat && hash_ != Hash::automatic) return ranks().together(by_hash);
  if (is_repeat && has_room) {
    return timers.time(exec, Phase::hash_query, [&] {
      par_for("skerry::mesh::search_again", exec, size(),
              QueryAgain{{curve_, search.found}, zones_});
    });
  }
  curve_.grid = Grid::of(domain_);
  curve_.owned = static_cast<std::int32_t>(owned());
  curve_.first = partition.offsets.keys[ranks().rank()];
  curve_.last = min(partition.offsets.keys[ranks().rank() + 1] - 1, curve_.grid.last_key());
  if (owned() > 0) report_ = finder_.along_curve(exec, curve_, search);
  if (checks_balance)
    timers.time(exec, Phase::validation, [&] { require_balance(exec, *this, search.found); });
  if (ranks().size() == 1 && hash_ != Hash::automatic) by_hash();
}

template class Forest<SKERRY_EXEC>;

/// A Forest, and the workspace of what Mesh does with it.
template <class Exec>
struct MeshState {
  Forest<Exec> forest;
  Adapter<Exec> adapter = {};
  std::optional<std::vector<Span<double>>> exchanged = {};

  void require_at_rest() const {
    SKERRY_REQUIRE(!exchanged, "an exchange has been started and not finished");
  }

  void require_length(const char* name, std::size_t length, std::int64_t least) const {
    SKERRY_REQUIRE(static_cast<std::int64_t>(length) >= least,
                   name << " has " << length << " values, but needs " << least);
  }
};

/// Rank r starts at the first cell with r / ranks of the weight before it.
template <class Exec>
void balance_weights(const Exec& exec, Partition<Exec>& partition,
                     const Span<const std::int32_t>& weights) {
  const Communicator& ranks = partition.ranks;
  const auto before =
      uninitialized<Vector<std::int64_t, Exec>>("skerry::mesh::weights", partition.owned);
  DeviceScalar<std::int64_t, Exec> scalar;
  const std::int64_t own = scan("skerry::mesh::add_weights", exec, partition.owned, scalar, weights,
                                Keep<std::int64_t>{before});
  const std::int64_t earlier = sum_before(ranks, own);
  const std::int64_t total = ranks.sum(own);
  if (total == 0) return partition.balance_load(exec);
  std::vector<std::int64_t> bounds(ranks.size());
  for (int rank = 0; rank < ranks.size(); ++rank)
    bounds[rank] = share_start(total, rank, ranks.size()) - earlier;
  Vector<std::int64_t, Exec> workspace;
  partition.migrate(exec, plan_by_splitters(exec, ranks, before, bounds, workspace));
}

}  // namespace detail

template <class Exec>
void validate(const Exec& exec, const Domain& domain, const Cells<Exec>& cells) {
  const detail::Forest<Exec> checked(exec, Communicator(), domain, cells, {}, {});
  exec.fence();
}

template <class Exec>
NeighbourFinder<Exec>::NeighbourFinder() : finder_(std::make_shared<detail::Finder<Exec>>()) {}

template <class Exec>
HashReport NeighbourFinder<Exec>::find(const Exec& exec, const Domain& domain,
                                       const Cells<Exec>& cells, const Neighbours<Exec>& neighbours,
                                       Hash hash, bool counts_probes) {
  detail::require_valid(domain);
  detail::NeighbourArrays found{};
  for (int side = 0; side < 4; ++side) {
    SKERRY_REQUIRE(neighbours[side].size() == cells.i.size(),
                   "the neighbours of side " << side << " have " << neighbours[side].size()
                                             << " values for " << cells.i.size() << " cells");
    found.by_side[side] = neighbours[side];
  }
  const Region region("skerry::mesh::find_neighbours");
  detail::Timers untimed;
  return finder_->find(exec, domain, detail::list_of(domain, cells), hash, false,
                       {found, untimed, counts_probes});
}

template <class Exec>
Mesh<Exec>::Mesh(const Exec& exec, const Ranks& ranks, const Domain& domain, int fields,
                 const Options& options) {
  SKERRY_REQUIRE(fields >= 0, "there cannot be " << fields << " fields");
  state_.reset(
      new detail::MeshState<Exec>{{exec, Communicator::of(ranks), domain, fields, options}});
  exec.fence();
}

template <class Exec>
Mesh<Exec>::Mesh(const Exec& exec, const Ranks& ranks, const Domain& domain,
                 const Cells<Exec>& cells, const std::vector<Column<Exec, const double>>& values,
                 const Options& options)
    : state_(new detail::MeshState<Exec>{
          {exec, Communicator::of(ranks), domain, cells, values, options}}) {
  exec.fence();
}

template <class Exec>
std::int64_t Mesh<Exec>::owned() const {
  return state_->forest.owned();
}

template <class Exec>
std::int64_t Mesh<Exec>::size() const {
  return state_->forest.size();
}

template <class Exec>
std::int64_t Mesh<Exec>::total() const {
  return state_->forest.total();
}

template <class Exec>
std::int64_t Mesh<Exec>::first_index() const {
  return state_->forest.first_index();
}

template <class Exec>
Topology Mesh<Exec>::topology() const {
  return state_->forest.topology();
}

template <class Exec>
typename Mesh<Exec>::Field Mesh<Exec>::field(int index) const {
  const auto& fields = state_->forest.partition.fields;
  SKERRY_REQUIRE(index >= 0 && index < static_cast<int>(fields.size()),
                 "there is no field " << index << " among " << fields.size());
  return head(fields[index].now, size());
}

template <class Exec>
Column<Exec, Flag> Mesh<Exec>::flags() const {
  return head(state_->forest.flags(), owned());
}

template <class Exec>
Column<Exec, const std::int32_t> Mesh<Exec>::border() const {
  return state_->forest.border();
}

template <class Exec>
void Mesh<Exec>::start_exchange(const Exec& exec, const std::vector<Field>& fields) {
  state_->require_at_rest();
  std::vector<Span<double>> columns;
  for (const Field& field : fields) {
    state_->require_length("a field", field.size(), size());
    columns.push_back(field);
  }
  state_->forest.start_exchange(exec, state_->exchanged.emplace(columns));
}

template <class Exec>
void Mesh<Exec>::finish_exchange(const Exec& exec) {
  SKERRY_REQUIRE(state_->exchanged, "no exchange has been started");
  state_->forest.finish_exchange(exec, *std::exchange(state_->exchanged, std::nullopt));
}

template <class Exec>
bool Mesh<Exec>::adapt(const Exec& exec, Remap remap) {
  state_->require_at_rest();
  const Region region("skerry::mesh::adapt");
  detail::Forest<Exec>& forest = state_->forest;
  const bool has_changed =
      state_->adapter.adapt(exec, forest, [&](std::int64_t count, const auto& apply) {
        std::vector<Span<double>> columns;
        for (const auto& field : forest.partition.fields) columns.push_back(field.now);
        forest.exchange(exec, columns);
        for (auto& field : forest.partition.fields)
          apply(detail::FieldRule{forest.topology(), remap == Remap::linear, field.now,
                                  field.spare(exec, count)});
      });
  if (!has_changed)
    par_for("skerry::mesh::clear_flags", exec, size(), detail::Fill<Flag>{forest.flags(), keep});
  exec.fence();
  return has_changed;
}

template <class Exec>
void Mesh<Exec>::rebalance(const Exec& exec, const Column<Exec, const std::int32_t>& weights) {
  detail::Forest<Exec>& forest = state_->forest;
  const bool is_weighted = forest.ranks().sum(weights.size()) > 0;
  const auto is_negative = KOKKOS_LAMBDA(std::int64_t cell) { return weights[cell] < 0; };
  forest.ranks().together([&] {
    state_->require_at_rest();
    if (!is_weighted) return;
    state_->require_length("weights", weights.size(), owned());
    const auto negative = detail::first_fault(exec, owned(), is_negative);
    SKERRY_REQUIRE(!negative, "the weight of cell " << first_index() + *negative << " is negative");
  });
  forest.timers.time(exec, detail::Phase::load_balance, [&] {
    is_weighted ? detail::balance_weights(exec, forest.partition, weights)
                : forest.partition.balance_load(exec);
  });
  forest.connect(exec, false);
  state_->adapter.rebalances = !is_weighted;
  exec.fence();
}

template <class Exec>
double Mesh<Exec>::sum(const Exec& exec, const Column<Exec, const double>& values) const {
  state_->require_length("the field", values.size(), owned());
  return state_->forest.sum(exec, values, false);
}

template <class Exec>
double Mesh<Exec>::integral(const Exec& exec, const Column<Exec, const double>& values) const {
  state_->require_length("the field", values.size(), owned());
  return state_->forest.sum(exec, values, true);
}

template <class Exec>
HashReport Mesh<Exec>::hash_report() const {
  return state_->forest.report();
}

template <class Exec>
std::vector<PhaseTime> Mesh<Exec>::timings() const {
  return state_->forest.timers.summary(state_->forest.ranks());
}

template void validate(const SKERRY_EXEC&, const Domain&, const Cells<SKERRY_EXEC>&);
template class NeighbourFinder<SKERRY_EXEC>;
template class Mesh<SKERRY_EXEC>;

}  // namespace skerry::mesh

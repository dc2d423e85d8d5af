#pragma once

// Chooses a way to find neighbours, and runs it.

#include "core/text.hpp"
#include "mesh/hashes.hpp"
#include "mesh/timers.hpp"

#include <skerry/core/dispatch.hpp>
#include <skerry/core/lanes.hpp>
#include <skerry/mesh/neighbours.hpp>

namespace skerry::mesh::detail {

/// Where a search writes each cell's neighbours.
struct NeighbourArrays {
  Span<std::int32_t> by_side[4];

  static NeighbourArrays in(const Span<std::int32_t>& all, std::int64_t stride) {
    return {{span(all, 0, stride), span(all, stride, stride), span(all, 2 * stride, stride),
             span(all, 3 * stride, stride)}};
  }
};

template <class Table>
KOKKOS_FORCEINLINE_FUNCTION void look_up(const Table& table, std::int32_t index,
                                         std::int32_t (&neighbours)[4], std::int64_t& probes) {
  const auto cell = table.cell(index);
  SKERRY_UNROLL
  for (int side = 0; side < 4; ++side) neighbours[side] = table.neighbour(cell, side, probes);
}

/// Two of a finest cell's neighbours are its siblings, which need no table.
KOKKOS_FORCEINLINE_FUNCTION void look_up(const FoldedTable& table, std::int32_t index,
                                         std::int32_t (&neighbours)[4], std::int64_t& probes) {
  const Cell c = table.cell(index);
  if (c.level < table.max_level) return look_up<FoldedTable>(table, index, neighbours, probes);
  const Cell parent = c.parent();
  const auto a = static_cast<std::int32_t>(c.i & 1);
  const auto b = static_cast<std::int32_t>(c.j & 1);
  const std::int32_t in_x =
      table.cousin({parent.i + 2 * a - 1, parent.j, parent.level}, 1 - a + 2 * b);
  const std::int32_t in_y =
      table.cousin({parent.i, parent.j + 2 * b - 1, parent.level}, a + 2 - 2 * b);
  neighbours[left] = a != 0 ? index - 1 : in_x;
  neighbours[right] = a != 0 ? in_x : index + 1;
  neighbours[bottom] = b != 0 ? index - 2 : in_y;
  neighbours[top] = b != 0 ? in_y : index + 2;
  probes += 2;
}

template <class Table>
struct Query {
  Table table;
  NeighbourArrays found;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index) const {
    std::int64_t uncounted = 0;
    (*this)(index, uncounted);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index, std::int64_t& probes) const {
    std::int32_t neighbours[4];
    look_up(table, static_cast<std::int32_t>(index), neighbours, probes);
    SKERRY_UNROLL
    for (int side = 0; side < 4; ++side) found.by_side[side][index] = neighbours[side];
  }
};

/// Looks at a sample of the cells, so that shuffled ones are not first written to a FoldedTable.
struct SampleOrder {
  static constexpr int samples = 256;

  FoldedTable table;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t sample) const {
    const auto index = static_cast<std::int32_t>(sample * table.i.extent_int(0) / samples);
    const Cell c = table.cell(index);
    if (c.level == table.max_level && !table.follows_sibling(index, c))
      raise_flag(table.is_scattered);
  }
};

/// A thread takes `Batch` cells, and reads all their first entries in one short loop, so that a CPU
/// has many cache misses in flight.
template <int Batch>
struct PagedQuery {
  PagedTable table;
  NeighbourArrays found;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t batch) const {
    std::int64_t uncounted = 0;
    (*this)(batch, uncounted);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t batch, std::int64_t& probes) const {
    const auto first = static_cast<std::int32_t>(batch * Batch);
    const int count = Batch == 1 ? 1 : min(Batch, table.i.extent_int(0) - first);
    const std::int32_t* where[Batch][4];
    for (int k = 0; k < count; ++k) {
      const Cell c = table.cell(first + k);
      SKERRY_UNROLL
      for (int side = 0; side < 4; ++side) {
        const Cell beyond = c.across(side);
        where[k][side] = table.holds(beyond) ? &table.entry(beyond) : nullptr;
      }
    }
    std::int32_t on_own_level[Batch][4];
    for (int k = 0; k < count; ++k) {
      SKERRY_UNROLL
      for (int side = 0; side < 4; ++side)
        on_own_level[k][side] = where[k][side] != nullptr ? *where[k][side] : outside;
    }
    for (int k = 0; k < count; ++k) {
      const Cell c = table.cell(first + k);
      probes += 4;
      SKERRY_UNROLL
      for (int side = 0; side < 4; ++side)
        found.by_side[side][first + k] =
            on_any_level(table, c, side, on_own_level[k][side], probes);
    }
  }
};

template <class Exec>
CellList list_of(const Domain& domain, const Cells<Exec>& cells) {
  SKERRY_REQUIRE(cells.j.size() == cells.i.size() && cells.level.size() == cells.i.size() &&
                     cells.i.size() < std::size_t{1} << 31,
                 "i, j and level have " << cells.i.size() << ", " << cells.j.size() << " and "
                                        << cells.level.size()
                                        << " values, but need the same number, below 2^31");
  const auto nx = static_cast<std::uint32_t>(domain.nx);
  const auto ny = static_cast<std::uint32_t>(domain.ny);
  return {cells.i, cells.j, cells.level, nx, ny, domain.max_level};
}

/// Whether a's first key is below b's, without working out either.
KOKKOS_FORCEINLINE_FUNCTION bool precedes(const Cell& a, const Cell& b, int max_level) {
  const std::uint32_t ax = a.i << (max_level - a.level);
  const std::uint32_t ay = a.j << (max_level - a.level);
  const std::uint32_t bx = b.i << (max_level - b.level);
  const std::uint32_t by = b.j << (max_level - b.level);
  const std::uint32_t dx = ax ^ bx;
  const std::uint32_t dy = ay ^ by;
  return dy < dx && dy < (dx ^ dy) ? ax < bx : ay < by;  // the highest bit that differs decides
}

struct Identify {
  CellList cells;
  Span<Id> ids;
  Span<int> is_unordered;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t at) const {
    const auto index = static_cast<std::int32_t>(at);
    const Cell c = cells.cell(index);
    ids[index] = id_of(c.i, c.j, cells.max_level - c.level);
    if (index > 0 && !precedes(cells.cell(index - 1), c, cells.max_level)) raise_flag(is_unordered);
  }
};

struct Search {
  NeighbourArrays found;
  Timers& timers;
  bool counts_probes;  ///< which fences
};

/// The ways to find neighbours, and their workspace.
template <class Exec>
class Finder {
 public:
  /// The cells are only a part of the mesh if `is_partial`, and `hash` is then not automatic.
  HashReport find(const Exec& exec, const Domain& domain, const CellList& cells, Hash hash,
                  bool is_partial, const Search& search) {
    const std::int32_t count = cells.i.extent_int(0);
    const double entries = PerfectTable::entries_before(domain, domain.max_level + 1);
    if (hash == Hash::perfect || (hash == Hash::automatic && entries <= 8.0 * count))
      return by_perfect_hash(exec, cells, entries, is_partial, search);
    if (hash == Hash::compact || count == 0) return by_compact_hash(exec, cells, search);
    const double coarser = PerfectTable::entries_before(domain, domain.max_level);
    if (domain.max_level > 0 && coarser <= 8.0 * count)
      return by_folded_hash(exec, domain, cells, static_cast<std::int64_t>(coarser), search);
    search.timers.time(exec, Phase::hash_set_up, [&] {
      reserve(ids_, "skerry::mesh::ids", count);
      par_for("skerry::mesh::identify", exec, count,
              Identify{cells, ids_, is_unordered_.reset(exec)});
    });
    const Grid grid = Grid::of(domain);
    Curve curve{grid, ids_, count, count, 0, grid.last_key()};
    HashReport report = is_unordered_.read(exec) == 0 ? along_curve(exec, curve, search)
                                                      : in_any_order(exec, domain, cells, search);
    report.bytes += count * sizeof(Id);
    return report;
  }

  HashReport along_curve(const Exec& exec, Curve& curve, const Search& search) {
    std::int64_t slots = 0;
    search.timers.time(exec, Phase::hash_set_up,
                       [&] { slots = fill_directory(exec, curve, table_); });
    return query("curve", "skerry::mesh::search_curve", exec, curve, curve.size, slots, search);
  }

 private:
  HashReport by_perfect_hash(const Exec& exec, const CellList& cells, double entries,
                             bool is_partial, const Search& search) {
    if (entries > static_cast<double>(table_.size())) {
      const double needed = entries * sizeof(std::int32_t);
      const auto free = static_cast<double>(describe(backend_of<Exec>()).free_bytes +
                                            table_.size() * sizeof(std::int32_t));
      SKERRY_REQUIRE(needed <= free, "a perfect hash table needs "
                                         << format_bytes(needed) << ", but " << format_bytes(free)
                                         << " is free; use the compact hash or auto");
    }
    const auto slots = static_cast<std::int64_t>(entries);
    reserve(table_, "skerry::mesh::table", slots);
    const PerfectTable table{cells, table_};
    search.timers.time(exec, Phase::hash_set_up, [&] {
      if (is_partial) clear(exec, table_, slots);
      par_for("skerry::mesh::write_perfect", exec, cells.i.size(), table);
    });
    return query("perfect", "skerry::mesh::read_perfect", exec, table, cells.i.size(), slots,
                 search);
  }

  /// Falls back on another table unless the finest cells lie in fours.
  HashReport by_folded_hash(const Exec& exec, const Domain& domain, const CellList& cells,
                            std::int64_t slots, const Search& search) {
    reserve(table_, "skerry::mesh::table", slots);
    FoldedTable table{cells, PerfectTable{cells, table_}, is_unordered_.reset(exec)};
    --table.coarser.max_level;

    search.timers.time(exec, Phase::hash_set_up, [&] {
      par_for("skerry::mesh::sample_order", exec, SampleOrder::samples, SampleOrder{table});
      par_for("skerry::mesh::write_folded", exec, cells.i.size(), table);
    });
    if (is_unordered_.read(exec) != 0) return in_any_order(exec, domain, cells, search);
    return query("folded", "skerry::mesh::read_folded", exec, table, cells.i.size(), slots, search);
  }

  /// By a PagedTable, unless the mesh is too deep for its directory, or leaves its pages too empty.
  HashReport in_any_order(const Exec& exec, const Domain& domain, const CellList& cells,
                          const Search& search) {
    const std::int64_t count = cells.i.extent_int(0);
    const double size = PagedTable::directory_size(domain);
    if (size > 2.0 * static_cast<double>(count)) return by_compact_hash(exec, cells, search);
    const auto directory = static_cast<std::int64_t>(size);
    reserve(directory_, "skerry::mesh::directory", directory);
    PagedTable table{cells, directory_};
    search.timers.time(exec, Phase::hash_set_up, [&] {
      clear(exec, directory_, directory, 0);
      par_for("skerry::mesh::number_pages", exec, count, NumberPages{table, pages_.reset(exec, 1)});
    });
    const std::int64_t slots = std::int64_t{pages_.read(exec)} * PagedTable::page_entries;
    if (slots > 8 * count) return by_compact_hash(exec, cells, search);
    reserve(table_, "skerry::mesh::table", slots);
    table.entries = table_;
    search.timers.time(exec, Phase::hash_set_up, [&] {
      clear(exec, table_, slots);
      par_for("skerry::mesh::write_paged", exec, count, table);
    });
    constexpr int batch = tuning::Mesh<Exec>::cells_a_paged_query;
    return run_query("paged", "skerry::mesh::read_paged", exec,
                     PagedQuery<batch>{table, search.found}, ceil_div(count, batch), count,
                     directory + slots, search);
  }

  HashReport by_compact_hash(const Exec& exec, const CellList& cells, const Search& search) {
    const std::int64_t count = cells.i.extent_int(0);
    std::int64_t slots = 4;
    while (slots < 2 * count) slots *= 2;
    reserve(table_, "skerry::mesh::table", slots);
    const CompactTable table{cells, table_, static_cast<std::uint32_t>(slots - 1)};
    search.timers.time(exec, Phase::hash_set_up, [&] {
      clear(exec, table_, slots);
      par_for("skerry::mesh::write_compact", exec, count, table);
    });
    return query("compact", "skerry::mesh::read_compact", exec, table, count, slots, search);
  }

  static void clear(const Exec& exec, const Span<std::int32_t>& table, std::int64_t slots,
                    std::int32_t value = absent) {
    using Four = Packet<std::int32_t, 4>;
    par_for("skerry::mesh::clear_table", exec, slots / 4,
            Fill<Four>{span_at(reinterpret_cast<Four*>(table.data()), table.size() / 4),
                       {{value, value, value, value}}});
  }

  template <class Table>
  HashReport query(const char* method, const char* label, const Exec& exec, const Table& table,
                   std::int64_t count, std::int64_t slots, const Search& search) {
    return run_query(method, label, exec, Query<Table>{table, search.found}, count, count, slots,
                     search);
  }

  template <class Kernel>
  HashReport run_query(const char* method, const char* label, const Exec& exec,
                       const Kernel& kernel, std::int64_t threads, std::int64_t count,
                       std::int64_t slots, const Search& search) {
    std::int64_t probes = 0;
    search.timers.time(exec, Phase::hash_query, [&] {
      if (!search.counts_probes) return par_for(label, exec, threads, kernel);
      par_reduce(label, exec, threads, kernel, Kokkos::Sum<std::int64_t>(probes));
    });
    return {method, slots, slots * std::int64_t{sizeof(std::int32_t)},
            static_cast<double>(count) / static_cast<double>(slots),
            static_cast<double>(probes) / static_cast<double>(4 * max<std::int64_t>(count, 1))};
  }

  Vector<std::int32_t, Exec> table_, directory_;
  Vector<Id, Exec> ids_;
  DeviceScalar<int, Exec> is_unordered_;
  DeviceScalar<std::int32_t, Exec> pages_;
};

}  // namespace skerry::mesh::detail

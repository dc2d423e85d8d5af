#pragma once

#include "core/text.hpp"
#include "mesh/curve.hpp"
#include "mesh/hashes.hpp"
#include "mesh/timers.hpp"

#include <skerry/core/dispatch.hpp>
#include <skerry/core/lanes.hpp>
#include <skerry/core/require.hpp>
#include <skerry/mesh/neighbours.hpp>

#include <optional>

namespace skerry::mesh::detail {

template <class Exec>
CellList list_of(const Domain& domain, const Cells<Exec>& cells) {
  SKERRY_REQUIRE(cells.j.size() == cells.i.size() && cells.level.size() == cells.i.size() &&
                     cells.i.size() < std::size_t{1} << 31,
                 "i, j and level have " << cells.i.size() << ", " << cells.j.size() << " and "
                                        << cells.level.size()
                                        << " values, but need the same number, below 2^31");
  return {cells.i,
          cells.j,
          cells.level,
          static_cast<std::uint32_t>(domain.nx),
          static_cast<std::uint32_t>(domain.ny),
          domain.max_level};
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

/// The ways to find neighbours, and their workspace.
template <class Exec>
class Finder {
 public:
  /// The cells are only a part of the mesh if `is_partial`.
  HashReport find(const Exec& exec, const Domain& domain, const CellList& cells, std::int64_t count,
                  const NeighbourArrays& found, Hash hash, bool is_partial, Timers& timers,
                  bool counts) {
    const double entries = PerfectTable::entries_before(domain, domain.max_level + 1);
    if (hash == Hash::automatic && entries <= 8 * static_cast<double>(count)) hash = Hash::perfect;
    if (hash == Hash::perfect)
      return by_perfect_hash(exec, cells, count, found, entries, is_partial, timers, counts);
    if (hash == Hash::compact || count == 0)
      return by_compact_hash(exec, cells, count, found, timers, counts);
    const double coarser = PerfectTable::entries_before(domain, domain.max_level);
    if (!is_partial && domain.max_level > 0 && coarser <= 8 * static_cast<double>(count)) {
      if (auto report = by_folded_hash(exec, cells, count, found,
                                       static_cast<std::int64_t>(coarser), timers, counts))
        return *report;
      return by_compact_hash(exec, cells, count, found, timers, counts);
    }
    bool is_ordered = false;
    timers.time(exec, Phase::hash_set_up, [&] {
      reserve(ids_, "skerry::mesh::ids", count);
      par_for("skerry::mesh::identify", exec, count,
              Identify{cells, ids_, is_unordered_.reset(exec)});
      is_ordered = is_unordered_.read(exec) == 0;
    });
    const Grid grid = Grid::of(domain);
    Curve curve{
        grid, ids_,           static_cast<std::int32_t>(count), static_cast<std::int32_t>(count),
        0,    grid.last_key()};
    HashReport report = is_ordered ? along_curve(exec, curve, found, timers, counts)
                                   : by_compact_hash(exec, cells, count, found, timers, counts);
    report.bytes += count * sizeof(Id);
    return report;
  }

  HashReport along_curve(const Exec& exec, Curve& curve, const NeighbourArrays& found,
                         Timers& timers, bool counts) {
    std::int64_t entries = 0;
    timers.time(exec, Phase::hash_set_up, [&] { entries = fill_directory(exec, curve, table_); });
    return ask("curve", "skerry::mesh::search_curve", exec, curve, curve.size, entries, found,
               timers, counts);
  }

 private:
  HashReport by_perfect_hash(const Exec& exec, const CellList& cells, std::int64_t count,
                             const NeighbourArrays& found, double entries, bool is_partial,
                             Timers& timers, bool counts) {
    if (entries > static_cast<double>(table_.size())) {
      const auto free = static_cast<double>(describe(backend_of<Exec>()).free_bytes +
                                            table_.size() * sizeof(std::int32_t));
      if (entries * sizeof(std::int32_t) > free) {
        throw InputError("a perfect hash table needs " +
                         format_bytes(entries * sizeof(std::int32_t)) + ", but " +
                         format_bytes(free) + " is free; use the compact hash or auto");
      }
    }
    const auto slots = static_cast<std::int64_t>(entries);
    reserve(table_, "skerry::mesh::table", slots);
    const PerfectTable table{cells, table_};
    timers.time(exec, Phase::hash_set_up, [&] {
      if (is_partial) clear(exec, slots);
      par_for("skerry::mesh::write_perfect", exec, count, table);
    });
    return ask("perfect", "skerry::mesh::read_perfect", exec, table, count, slots, found, timers,
               counts);
  }

  /// Gives nothing unless the finest cells lie in fours.
  std::optional<HashReport> by_folded_hash(const Exec& exec, const CellList& cells,
                                           std::int64_t count, const NeighbourArrays& found,
                                           std::int64_t slots, Timers& timers, bool counts) {
    reserve(table_, "skerry::mesh::table", slots);
    FoldedTable table{cells, PerfectTable{cells, table_}, is_unordered_.reset(exec)};
    --table.coarser.max_level;
    timers.time(exec, Phase::hash_set_up,
                [&] { par_for("skerry::mesh::write_folded", exec, count, table); });
    if (is_unordered_.read(exec) != 0) return std::nullopt;
    return ask("folded", "skerry::mesh::read_folded", exec, table, count, slots, found, timers,
               counts);
  }

  HashReport by_compact_hash(const Exec& exec, const CellList& cells, std::int64_t count,
                             const NeighbourArrays& found, Timers& timers, bool counts) {
    std::int64_t slots = 4;
    while (slots < 2 * count) slots *= 2;
    reserve(table_, "skerry::mesh::table", slots);
    const CompactTable table{cells, table_, static_cast<std::uint32_t>(slots - 1)};
    timers.time(exec, Phase::hash_set_up, [&] {
      clear(exec, slots);
      par_for("skerry::mesh::write_compact", exec, count, table);
    });
    return ask("compact", "skerry::mesh::read_compact", exec, table, count, slots, found, timers,
               counts);
  }

  void clear(const Exec& exec, std::int64_t slots) {
    using Four = Packet<std::int32_t, 4>;
    par_for("skerry::mesh::clear_table", exec, slots / 4,
            Fill<Four>{span_at(reinterpret_cast<Four*>(table_.data()), table_.size() / 4),
                       {{absent, absent, absent, absent}}});
  }

  template <class Table>
  HashReport ask(const char* method, const char* label, const Exec& exec, const Table& table,
                 std::int64_t count, std::int64_t slots, const NeighbourArrays& found,
                 Timers& timers, bool counts) {
    HashReport report{method, slots, slots * std::int64_t{sizeof(std::int32_t)},
                      static_cast<double>(count) / static_cast<double>(slots), 0};
    timers.time(exec, Phase::hash_query,
                [&] { report.probes = query(label, exec, count, table, found, counts); });
    return report;
  }

  Vector<std::int32_t, Exec> table_;
  Vector<Id, Exec> ids_;
  DeviceScalar<int, Exec> is_unordered_;
};

}  // namespace skerry::mesh::detail

// CTest also runs these under mpirun.

#include "mesh/brute_force.hpp"
#include "support/catch.hpp"

#include <skerry/core/communicator.hpp>
#include <skerry/core/dispatch.hpp>
#include <skerry/core/parallel.hpp>
#include <skerry/core/random.hpp>
#include <skerry/core/transfer.hpp>
#include <skerry/mesh/mesh.hpp>

#include <numeric>
#include <set>

namespace skerry::testing::mesh_tests {
namespace {

using namespace mesh;

struct Seen {
  std::int64_t i, j;
  int level;
  Zone zone;
  std::int32_t neighbour[4];
};

struct Look {
  Topology topology;
  Span<Seen> seen;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t c) const {
    seen[c] = {topology.i(c), topology.j(c), topology.level(c), topology.zone(c), {}};
    for (int side = 0; side < 4; ++side) seen[c].neighbour[side] = topology.neighbour(c, side);
  }
};

template <class Exec>
std::vector<Seen> look(const Exec& exec, const Mesh<Exec>& grid) {
  const auto seen = uninitialized<Vector<Seen, Exec>>("test::seen", grid.size());
  Kokkos::parallel_for("test::look", range(exec, grid.size()), Look{grid.topology(), seen});
  return download(exec, seen);
}

template <class Exec, class Of>
void set_flags(const Exec& exec, const Mesh<Exec>& grid, const Of& flag_of) {
  std::vector<Flag> flags;
  for (const Seen& cell : look(exec, grid))
    flags.push_back(static_cast<Flag>(flag_of(Leaf{cell.i, cell.j, cell.level})));
  overwrite(exec, grid.flags(), flags.data());
}

/// Random, with a steady pull toward one point so that the mesh gets deep.
std::function<int(const Leaf&)> random_flags(int round, const Domain& domain) {
  return [=](const Leaf& leaf) {
    const double number =
        RandomSequence(100 * round + leaf.level).uniform(leaf.i * 1000003 + leaf.j);
    const bool is_at_point =
        leaf.i == (domain.nx << leaf.level) * 5 / 7 && leaf.j == (domain.ny << leaf.level) / 3;
    return is_at_point || number < (round % 4 < 2 && leaf.level < 3 ? 0.2 : 0.005) ? 1
           : number < 0.25 && round % 4 < 2                                        ? 0
                                                                                   : -1;
  };
}

template <class Exec>
Cells<Exec> cells_of(const Exec& exec, const std::vector<Leaf>& leaves) {
  std::array<std::vector<std::int32_t>, 3> columns;
  for (const Leaf& leaf : leaves) {
    columns[0].push_back(static_cast<std::int32_t>(leaf.i));
    columns[1].push_back(static_cast<std::int32_t>(leaf.j));
    columns[2].push_back(leaf.level);
  }
  return {upload(exec, "test::i", columns[0]), upload(exec, "test::j", columns[1]),
          upload(exec, "test::level", columns[2])};
}

/// Its cells, ghosts, neighbours and first field. Counts the faults, so that no rank stops early.
template <class Exec>
int faults_against(const Exec& exec, Mesh<Exec>& grid, const PlainMesh& plain) {
  const auto total = static_cast<std::int64_t>(plain.leaves.size());
  if (grid.total() != total) return 1;
  const std::int64_t first = grid.first_index();
  const std::vector<int> distance = plain.distances(first, first + grid.owned());
  const std::vector<int> before = plain.distances(0, first);
  const std::vector<int> after = plain.distances(first + grid.owned(), total);
  std::vector<int> global(grid.owned());
  std::iota(global.begin(), global.end(), first);
  for (int k = 0; k < total; ++k) {
    if (distance[k] == 1 || distance[k] == 2) global.push_back(k);
  }
  grid.start_exchange(exec, {grid.field(0)});
  grid.finish_exchange(exec);
  const std::vector<Seen> seen = look(exec, grid);
  if (seen.size() != global.size()) return 2;
  const std::vector<double> values = download(exec, grid.field(0));
  std::vector<std::int32_t> border;
  int faults = 0;
  for (std::size_t c = 0; c < seen.size(); ++c) {
    const int k = global[c];
    const Leaf& leaf = plain.leaves[k];
    const bool is_border = distance[k] == 0 && min(before[k], after[k]) <= 2;
    if (is_border) border.push_back(static_cast<std::int32_t>(c));
    faults += seen[c].i != leaf.i || seen[c].j != leaf.j || seen[c].level != leaf.level ||
              std::fabs(values[c] - leaf.value) > 1e-13;
    faults += seen[c].zone != static_cast<Zone>(distance[k] > 0 ? distance[k] + 1 : is_border);
    for (int side = 0; side < 4; ++side) {
      const int expected = plain.neighbour(k, side);
      const std::int32_t got = seen[c].neighbour[side];
      faults += (got < 0 ? got : global[got]) !=
                (expected >= 0 && distance[expected] > 2 ? absent : expected);
    }
  }
  return faults + (download(exec, grid.border()) != border);
}

PlainMesh random_mesh(const Domain& domain, int rounds) {
  PlainMesh plain(domain);
  for (int round = 0; round < rounds; ++round) plain.adapt(random_flags(round, domain));
  return plain;
}

/// With 50 x 40 finest cells in the north-east corner, so that a paged table's pages are well
/// filled.
PlainMesh patched_mesh(const Domain& domain) {
  PlainMesh plain(domain);
  for (int round = 0; round < domain.max_level; ++round) {
    plain.adapt([&](const Leaf& leaf) {
      const int depth = domain.max_level - leaf.level;
      return static_cast<int>(((leaf.i + 1) << depth) + 50 > domain.nx << domain.max_level &&
                              ((leaf.j + 1) << depth) + 40 > domain.ny << domain.max_level);
    });
  }
  return plain;
}

const std::vector<Domain> domains = {{1, 1, 0}, {1, 1, 5}, {5, 3, 4}, {1, 9, 3}, {2, 2, 30}};

}  // namespace

TEST_CASE("random adaptation equals brute force", "[mesh]") {
  FOR_EACH_BACKEND();
  const Domain domain = GENERATE(from_range(domains));
  const Hash hash = GENERATE(Hash::automatic, Hash::compact, Hash::perfect);
  if (domain.max_level == 30 && hash == Hash::perfect) return;
  CAPTURE(domain.nx, domain.ny, domain.max_level, hash);
  with_backend(backend, [&](const auto& exec) {
    PlainMesh plain(domain);
    Mesh<std::decay_t<decltype(exec)>> grid(exec, ranks(), domain, 1, {hash});
    std::vector<double> values;
    for (Leaf& leaf : plain.leaves)
      values.push_back(leaf.value = std::sin(static_cast<double>(values.size())));
    overwrite(exec, head(grid.field(0), grid.owned()), values.data() + grid.first_index());
    for (int round = 0; round < max(domain.max_level + 1, 12); ++round) {
      CAPTURE(round);
      set_flags(exec, grid, random_flags(round, domain));
      plain.adapt(random_flags(round, domain));
      grid.adapt(exec, Remap::constant);
      REQUIRE(Communicator::of(ranks()).sum(faults_against(exec, grid, plain)) == 0);
      CHECK(grid.owned() <= 1.05 * ceil_div(grid.total(), ranks().size()));
    }
    CHECK(std::any_of(plain.leaves.begin(), plain.leaves.end(),
                      [&](const Leaf& leaf) { return leaf.level == domain.max_level; }));
    CHECK_FALSE(grid.adapt(exec));
  });
}

TEST_CASE("an adapted mesh and its field equal Serial's, cell by cell", "[mesh]") {
  FOR_EACH_BACKEND();
  const auto adapted = [](const auto& exec) {
    const Domain domain{7, 5, 4};
    Mesh<std::decay_t<decltype(exec)>> grid(exec, ranks(), domain, 1);
    std::vector<double> values(grid.owned());
    for (std::size_t c = 0; c < values.size(); ++c)
      values[c] = RandomSequence(2).uniform(grid.first_index() + c);
    overwrite(exec, head(grid.field(0), grid.owned()), values.data());
    for (int round = 0; round < 6; ++round) {
      set_flags(exec, grid, random_flags(round, domain));
      grid.adapt(exec, Remap::linear);
    }
    std::vector<std::int64_t> cells;
    for (const Seen& c : look(exec, grid)) {
      cells.insert(cells.end(), {c.i, c.j, c.level});
      cells.insert(cells.end(), c.neighbour, c.neighbour + 4);
    }
    return std::pair(cells, download(exec, head(grid.field(0), grid.owned())));
  };
  const auto expected = with_backend(built_backends().back(), adapted);
  const auto got = with_backend(backend, adapted);
  CHECK(got.first == expected.first);
  // Values near 1 take a few roundings a level, and fused multiply-adds may move them.
  CHECK_THAT(got.second, Catch::Matchers::Approx(expected.second).epsilon(0).margin(1e-14));
}

TEST_CASE("every hash finds the neighbours of cells in any order", "[mesh]") {
  FOR_EACH_BACKEND();
  with_backend(backend, [&](const auto& exec) {
    using Exec = std::decay_t<decltype(exec)>;
    NeighbourFinder<Exec> finder;  // one for all, so that stale entries would show
    std::vector<PlainMesh> meshes = {random_mesh({8, 4, 3}, 6), random_mesh({4, 4, 1}, 2)};
    for (const Domain& domain : domains)
      meshes.push_back(random_mesh(domain, max(domain.max_level, 6)));
    for (const Domain& domain : {Domain{9, 7, 5}, Domain{3, 5, 7}, Domain{33, 21, 3}})
      meshes.push_back(patched_mesh(domain));
    std::set<std::string> chosen;
    for (const PlainMesh& plain : meshes) {
      const Domain& domain = plain.domain;
      const std::size_t count = plain.leaves.size();
      for (const std::size_t stride : {std::size_t{1}, std::size_t{1000003}}) {
        std::vector<Leaf> leaves(count);
        for (std::size_t k = 0; k < count; ++k) leaves[k * stride % count] = plain.leaves[k];
        const Cells<Exec> cells = cells_of(exec, leaves);
        validate(exec, domain, cells);
        Neighbours<Exec> found;
        for (auto& side : found) side = Column<Exec>("test::neighbours", count);
        for (const Hash hash : {Hash::automatic, Hash::compact, Hash::perfect}) {
          CAPTURE(domain.nx, domain.max_level, stride, hash);
          if (domain.max_level == 30 && hash == Hash::perfect) {
            CHECK_THROWS_WITH(finder.find(exec, domain, cells, found, hash), says("EB"));
            continue;
          }
          const HashReport report = finder.find(exec, domain, cells, found, hash, true);
          CHECK((hash != Hash::automatic || report.bytes <= 48 * static_cast<std::int64_t>(count)));
          CHECK((count == 1 || (report.probes > 0.2 && report.probes < 10)));
          if (hash == Hash::automatic) chosen.insert(report.method);
          int faults = 0;
          for (int side = 0; side < 4; ++side) {
            const std::vector<std::int32_t> got = download(exec, found[side]);
            fill_with_zeros(exec, found[side]);
            for (std::size_t k = 0; k < count; ++k) {
              const int expected = plain.neighbour(k, side);
              faults += got[k * stride % count] !=
                        (expected < 0 ? outside : static_cast<int>(expected * stride % count));
            }
          }
          CHECK(faults == 0);
        }
      }
    }
    CHECK(chosen == std::set<std::string>{"compact", "curve", "folded", "paged", "perfect"});
  });
}

TEST_CASE("a mesh comes from cells on any ranks, and is balanced by weight", "[mesh]") {
  FOR_EACH_BACKEND();
  with_backend(backend, [&](const auto& exec) {
    using Exec = std::decay_t<decltype(exec)>;
    PlainMesh plain = random_mesh({5, 3, 4}, 6);
    std::vector<Leaf> own;
    std::vector<double> values;
    for (std::size_t k = plain.leaves.size(); k-- > 0;) {
      plain.leaves[k].value = static_cast<double>(k);
      if (static_cast<int>(k * k % ranks().size()) != ranks().rank())
        continue;  // some ranks get none
      own.push_back(plain.leaves[k]);
      values.push_back(plain.leaves[k].value);
    }
    Mesh<Exec> grid(exec, ranks(), plain.domain, cells_of(exec, own),
                    {upload(exec, "test::values", values)});
    CHECK(faults_against(exec, grid, plain) == 0);
    CHECK(grid.first_index() == grid.total() * ranks().rank() / ranks().size());

    for (const std::int32_t heavy :
         {10, 1000000}) {  // one so heavy that ranks are left with nothing
      const auto weight = [&](std::int64_t k) { return k == 40 ? heavy : k < 100 ? 7 : 1; };
      std::vector<std::int32_t> weights(grid.owned());
      for (std::int64_t c = 0; c < grid.owned(); ++c) weights[c] = weight(grid.first_index() + c);
      grid.rebalance(exec, upload(exec, "test::weights", weights));
      CHECK(faults_against(exec, grid, plain) == 0);
      std::vector<std::int64_t> before = {0};
      for (std::int64_t k = 0; k < grid.total(); ++k) before.push_back(before.back() + weight(k));
      CHECK(grid.first_index() ==
            std::lower_bound(before.begin(), before.end(),
                             before.back() * ranks().rank() / ranks().size()) -
                before.begin());
    }
    set_flags(exec, grid, random_flags(2, plain.domain));
    plain.adapt(random_flags(2, plain.domain));
    grid.adapt(exec, Remap::constant);
    CHECK(faults_against(exec, grid, plain) == 0);

    if (ranks().rank() == 0) own.pop_back();
    CHECK_THROWS_WITH(Mesh<Exec>(exec, ranks(), plain.domain, cells_of(exec, own), {}),
                      says("gap: no cell covers (i = 0, j = 0, level = 4)"));
  });
}

TEST_CASE("fields keep their integral, and the same bits on any number of ranks", "[mesh]") {
  FOR_EACH_BACKEND();
  with_backend(backend, [&](const auto& exec) {
    const Domain domain{9, 7, 3};
    const auto history = [&](const Ranks& group) {
      Mesh<std::decay_t<decltype(exec)>> grid(exec, group, domain, 3);
      std::array<std::vector<double>, 3> values;
      for (const Seen& cell : look(exec, grid)) {
        values[0].push_back(1e-200 * std::exp(static_cast<double>(cell.i * cell.j % 5)));
        values[1].push_back(static_cast<double>(2 * cell.i - cell.j));
        values[2].push_back(cell.j > 0 || cell.i > 1 ? 0.25 : cell.i == 0 ? 1e20 : -1e20);
      }
      for (int k = 0; k < 3; ++k) overwrite(exec, grid.field(k), values[k].data());
      CHECK(grid.sum(exec, grid.field(2)) == 61 * 0.25);
      std::vector<double> sums = {grid.integral(exec, grid.field(0))};
      for (int round = 0; round < 8; ++round) {
        set_flags(exec, grid, random_flags(round, domain));
        grid.adapt(exec);
        CHECK(std::fabs(grid.integral(exec, grid.field(0)) / sums[0] - 1) < 1e-15);
        sums.push_back(grid.sum(exec, grid.field(0)));
        const std::vector<Seen> seen = look(exec, grid);
        const std::vector<double> plane = download(exec, grid.field(1));
        for (std::int64_t c = 0; c < grid.owned() && round == 0;
             ++c) {  // a plane stays one, away from the edge
          const auto centre = [&](std::int64_t k) {
            return (static_cast<double>(k) + 0.5) / (1 << seen[c].level) - 0.5;
          };
          const double x = centre(seen[c].i);
          const double y = centre(seen[c].j);
          if (x > 0.5 && x < 7.5 && y > 0.5 && y < 5.5) CHECK(plane[c] == 2 * x - y);
        }
      }
      return sums;
    };
    CHECK(history(ranks()) == history(Ranks()));
  });
}

TEST_CASE("exchanges of changing sizes follow each other without a barrier", "[mesh]") {
  FOR_EACH_BACKEND();
  with_backend(backend, [&](const auto& exec) {
    using Exec = std::decay_t<decltype(exec)>;
    Mesh<Exec> grid(exec, ranks(), {40, 40, 0}, 3);
    const std::vector<Seen> cells = look(exec, grid);
    int round = 0;
    int faults = 0;
    // With some 100 ghosts, 200 fields outgrow the first shared outbox, and 2000 go as messages.
    for (const int width : {3, 9, 3, 200, 6, 2000, 3, 2000, 17, 3, 3, 3}) {
      std::vector<typename Mesh<Exec>::Field> fields(width);
      for (int k = 0; k < width; ++k) fields[k] = grid.field(k % 3);
      std::vector<std::vector<double>> expected(3);
      for (int k = 0; k < 3; ++k, ++round) {
        for (const Seen& cell : cells)
          expected[k].push_back(1e4 * round + static_cast<double>(100 * cell.i + cell.j));
        overwrite(exec, head(fields[k], grid.owned()), expected[k].data());
      }
      grid.start_exchange(exec, fields);
      grid.finish_exchange(exec);
      for (int k = 0; k < 3; ++k) faults += download(exec, fields[k]) != expected[k];
    }
    CHECK(faults == 0);
  });
}

TEST_CASE("an exchange carries any number of fields, and wrong calls are named", "[mesh]") {
  FOR_EACH_BACKEND();
  with_backend(backend, [&](const auto& exec) {
    using Exec = std::decay_t<decltype(exec)>;
    Mesh<Exec> grid(exec, ranks(), {6, 5, 1}, 0, {Hash::automatic, true});
    std::vector<typename Mesh<Exec>::Field> fields;
    std::vector<std::vector<double>> expected(40);
    for (std::vector<double>& values : expected) {
      for (const Seen& cell : look(exec, grid))
        values.push_back(static_cast<double>(100 * fields.size() + 10 * cell.i + cell.j));
      fields.push_back(zeros<double>(exec, "test::field", grid.size()));
      overwrite(exec, head(fields.back(), grid.owned()), values.data());
    }
    CHECK_THROWS_WITH(grid.finish_exchange(exec), says("no exchange"));
    grid.start_exchange(exec, fields);
    CHECK_THROWS_WITH(grid.adapt(exec), says("not finished"));
    grid.finish_exchange(exec);
    for (std::size_t k = 0; k < fields.size(); ++k) CHECK(download(exec, fields[k]) == expected[k]);
    CHECK_THROWS_WITH(grid.start_exchange(exec, {head(fields[0], 1)}),
                      says("a field has 1 values"));
    CHECK_THROWS_WITH(Mesh<Exec>(exec, ranks(), {3, 1, 30}, 0), says("limit of 1 to 2"));
    CHECK(grid.timings().at(0).name == "hash set-up");
  });
}

}  // namespace skerry::testing::mesh_tests

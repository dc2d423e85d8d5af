#include "shallow_water/okada.hpp"

#include "shallow_water/tiles.hpp"

#include <algorithm>
#include <numeric>

namespace skerry::shallow_water {
namespace {

using Position = std::array<double, 3>;  ///< on the unit sphere, or on the plane in metres

Position position_of(const Case& setup, double x, double y) {
  if (!setup.is_on_sphere) return {x * setup.metres_per_unit[0], y * setup.metres_per_unit[1], 0};
  const double from_axis = std::cos(y * degree);
  return {from_axis * std::cos(x * degree), from_axis * std::sin(x * degree), std::sin(y * degree)};
}

/// The most that a unit of x and of y is on the ground.
Point metres_of(const Case& setup) {
  const double arc = setup.earth_radius * degree;
  return setup.is_on_sphere ? Point{arc, arc} : setup.metres_per_unit;
}

class Dislocation {
 public:
  Dislocation(const Case& setup, const Fault& fault)
      : fault_(fault),
        radius_(setup.is_on_sphere ? setup.earth_radius : 0),
        origin_(position_of(setup, fault.x, fault.y)),
        sin_dip_(std::sin(fault.dip * degree)),
        cos_dip_(std::cos(fault.dip * degree)),
        strike_slip_(fault.slip * std::cos(fault.rake * degree)),
        dip_slip_(fault.slip * std::sin(fault.rake * degree)) {
    // The formulas are singular on the trace of a fault that breaks the surface.
    fault_.depth = max(fault.depth, 1e-6 * fault.width);
    const double lon = setup.is_on_sphere ? fault.x * degree : -M_PI / 2;
    const double lat = setup.is_on_sphere ? fault.y * degree : M_PI / 2;
    const Position east{-std::sin(lon), std::cos(lon), 0};
    const Position north{-std::sin(lat) * std::cos(lon), -std::sin(lat) * std::sin(lon),
                         std::cos(lat)};
    const double strike = fault.strike * degree;
    for (int k = 0; k < 3; ++k) {
      along_[k] = std::sin(strike) * east[k] + std::cos(strike) * north[k];
      leftward_[k] = std::sin(strike) * north[k] - std::cos(strike) * east[k];
    }
  }

  /// Okada's equations 24 to 26. His origin lies over the start of the fault's lower edge.
  double uplift_at(const Position& position) const {
    const auto [along, leftward] = offset_of(position);
    const double x = along + fault_.length / 2;
    const double p = leftward * cos_dip_ + fault_.depth * sin_dip_ + fault_.width;
    const double q = leftward * sin_dip_ - fault_.depth * cos_dip_;
    return -(corner(x, p, q) - corner(x, p - fault_.width, q) - corner(x - fault_.length, p, q) +
             corner(x - fault_.length, p - fault_.width, q)) /
           (2 * M_PI);
  }

  /// No point of the surface within `reach` of a position is nearer to the fault than this.
  double least_distance(const Position& position, double reach) const {
    const auto [along, leftward] = offset_of(position);
    const double half = fault_.width * cos_dip_ / 2;
    const double to_outline = std::hypot(positive_part(std::fabs(along) - fault_.length / 2),
                                         positive_part(std::fabs(leftward + half) - half));
    return std::hypot(positive_part(to_outline - reach), fault_.depth);
  }

 private:
  /// From the middle of the top edge, along the strike and to its left [m]. On the sphere, distance
  /// and bearing from there are true.
  Point offset_of(const Position& position) const {
    const auto toward = [&](const Position& direction) {
      double sum = 0;
      for (int k = 0; k < 3; ++k) sum += (position[k] - origin_[k]) * direction[k];
      return sum;
    };
    const Point offset{toward(along_), toward(leftward_)};
    const double sine = std::sqrt(squared(offset[0]) + squared(offset[1]));
    if (radius_ == 0 || sine == 0) return offset;
    const double scale = radius_ * std::atan2(sine, 1 + toward(origin_)) / sine;
    return {scale * offset[0], scale * offset[1]};
  }

  double corner(double xi, double eta, double q) const {
    constexpr double stiffness = 0.5;  // mu / (lambda + mu), for Poisson's ratio 0.25
    const double r = std::sqrt(xi * xi + eta * eta + q * q);
    const double x = std::sqrt(xi * xi + q * q);
    const double d = eta * sin_dip_ - q * cos_dip_;
    const double r_eta = eta < 0 ? x * x / (r - eta) : r + eta;  // these forms do not cancel
    const double r_xi = xi < 0 ? (eta * eta + q * q) / (r - xi) : r + xi;
    const bool is_vertical = cos_dip_ < 1e-6;
    const double i4 = is_vertical
                          ? -stiffness * q / (r + d)
                          : stiffness / cos_dip_ * (std::log(r + d) - sin_dip_ * std::log(r_eta));
    const double i5_cos = is_vertical || xi == 0
                              ? 0
                              : 2 * stiffness *
                                    std::atan((eta * (x + q * cos_dip_) + x * (r + x) * sin_dip_) /
                                              (xi * (r + x) * cos_dip_));
    const double angle = q == 0 ? 0 : std::atan(xi * eta / (q * r));
    return strike_slip_ * (d * q / (r * r_eta) + sin_dip_ * (q / r_eta + i4)) +
           dip_slip_ * (d * q / (r * r_xi) + sin_dip_ * (angle - i5_cos));
  }

  Fault fault_;
  double radius_;  ///< 0 on a plane
  Position origin_, along_{}, leftward_{};
  double sin_dip_, cos_dip_, strike_slip_, dip_slip_;
};

/// Some nodes, with the sum of the faults that are far from them as a polynomial. A fault's uplift
/// is smooth over a block that is no wider than its distance, so it is computed at a few Chebyshev
/// points there, and its cost grows only with the logarithm of the count of nodes.
struct NodeBlock {
  static constexpr int order = 6;
  using Weights = std::array<double, order>;

  /// Among the nodes.
  static Weights points_in(const IndexRange& nodes) {
    Weights points{};
    for (int k = 0; k < order; ++k) {
      points[k] = static_cast<double>(nodes.first + nodes.last) / 2 +
                  static_cast<double>(nodes.size()) / 2 * std::cos(M_PI * (k + 0.5) / order);
    }
    return points;
  }

  /// Lagrange's, at a position.
  static Weights weights_at(const Weights& points, double position) {
    Weights weights{};
    for (int k = 0; k < order; ++k) {
      weights[k] = 1;
      for (int other = 0; other < order; ++other)
        weights[k] *= other == k ? 1 : (position - points[other]) / (points[k] - points[other]);
    }
    return weights;
  }

  /// Calls visit(place in `xs`, place in `ys`, value of the polynomial).
  template <class List, class Visit>
  void for_each_value(const List& xs, const List& ys, const Visit& visit) const {
    const Weights own_xs = points_in(columns);
    const Weights own_ys = points_in(rows);
    std::vector<Weights> across;
    across.reserve(xs.size());
    for (const double x : xs) across.push_back(weights_at(own_xs, x));
    for (std::size_t j = 0; j < ys.size(); ++j) {
      const Weights up = weights_at(own_ys, ys[j]);
      Weights row{};
      for (int k = 0; k < order * order; ++k)
        row[k % order] += up[k / order] * far[k / order][k % order];
      for (std::size_t i = 0; i < xs.size(); ++i)
        visit(i, j, std::inner_product(row.begin(), row.end(), across[i].begin(), 0.0));
    }
  }

  IndexRange columns, rows;
  std::vector<const Dislocation*> near;
  std::array<Weights, order> far = {};  ///< at the Chebyshev points, row by row
};

class UpliftGrid {
 public:
  UpliftGrid(const Case& setup, const std::vector<Dislocation>& faults, const Nodes& nodes)
      : setup_(setup), uplift_(std::vector<double>(nodes.columns * nodes.rows), nodes) {
    std::vector<NodeBlock> blocks = {{{0, nodes.columns - 1}, {0, nodes.rows - 1}, {}}};
    for (const Dislocation& fault : faults) blocks[0].near.push_back(&fault);
    while (!blocks.empty()) {
      std::vector<std::vector<NodeBlock>> parts(blocks.size());
      for_each_item(blocks.size(), [&](std::size_t k) { parts[k] = finish_or_split(blocks[k]); });
      blocks.clear();
      for (auto& some : parts) std::move(some.begin(), some.end(), std::back_inserter(blocks));
    }
  }

  Surface take() && { return std::move(uplift_); }

 private:
  Position position_at(double column, double row) const {
    const Nodes& nodes = uplift_.nodes;
    return position_of(setup_, nodes.x + column * nodes.dx, nodes.y + row * nodes.dy);
  }

  double sum_at(const std::vector<const Dislocation*>& faults, double column, double row) const {
    if (faults.empty()) return 0;
    const Position position = position_at(column, row);
    double sum = 0;
    for (const Dislocation* fault : faults) sum += fault->uplift_at(position);
    return sum;
  }

  std::vector<NodeBlock> finish_or_split(NodeBlock& block) {
    const Point metres = metres_of(setup_);
    const double width = static_cast<double>(block.columns.size()) * uplift_.nodes.dx * metres[0];
    const double height = static_cast<double>(block.rows.size()) * uplift_.nodes.dy * metres[1];
    const bool is_small = block.columns.size() * block.rows.size() <= 64;
    if (!is_small) take_far_faults(block, max(width, height), std::hypot(width, height) / 2);
    if (is_small || block.near.empty()) {
      finish(block);
      return {};
    }
    const auto halves = [](const IndexRange& nodes, bool is_long) -> std::vector<IndexRange> {
      const std::int64_t middle = nodes.first + nodes.size() / 2;
      if (!is_long || nodes.size() == 1) return {nodes};
      return {{nodes.first, middle - 1}, {middle, nodes.last}};
    };
    std::vector<NodeBlock> parts;
    for (const auto& rows : halves(block.rows, 1.5 * height > width || block.columns.size() == 1)) {
      for (const auto& columns :
           halves(block.columns, 1.5 * width > height || block.rows.size() == 1)) {
        NodeBlock& part = parts.emplace_back(NodeBlock{columns, rows, block.near});
        block.for_each_value(NodeBlock::points_in(columns), NodeBlock::points_in(rows),
                             [&](auto i, auto j, double value) { part.far[j][i] = value; });
      }
    }
    return parts;
  }

  void take_far_faults(NodeBlock& block, double size, double reach) const {
    const NodeBlock::Weights xs = NodeBlock::points_in(block.columns);
    const NodeBlock::Weights ys = NodeBlock::points_in(block.rows);
    const Position middle = position_at((xs[0] + xs.back()) / 2, (ys[0] + ys.back()) / 2);
    const auto first_far = std::stable_partition(
        block.near.begin(), block.near.end(),
        [&](const Dislocation* fault) { return fault->least_distance(middle, reach) < size; });
    const std::vector<const Dislocation*> far(first_far, block.near.end());
    block.near.erase(first_far, block.near.end());
    for (int j = 0; j < NodeBlock::order; ++j) {
      for (int i = 0; i < NodeBlock::order; ++i) block.far[j][i] += sum_at(far, xs[i], ys[j]);
    }
  }

  void finish(const NodeBlock& block) {
    std::vector<double> xs(block.columns.size());
    std::vector<double> ys(block.rows.size());
    std::iota(xs.begin(), xs.end(), static_cast<double>(block.columns.first));
    std::iota(ys.begin(), ys.end(), static_cast<double>(block.rows.first));
    const std::int64_t stride = uplift_.nodes.columns;
    double* first = &uplift_.values[block.rows.first * stride + block.columns.first];
    block.for_each_value(xs, ys, [&](std::size_t i, std::size_t j, double far) {
      first[j * stride + i] = far + sum_at(block.near, xs[i], ys[j]);
    });
  }

  const Case& setup_;
  Surface uplift_;
};

/// The centres of a level's cells in a box, and one more all round.
Nodes centres_in(const Case& setup, const Box& box, int level) {
  const Box cell = setup.box_of(0, 0, level);
  const double dx =
      (setup.extent.east - setup.extent.west) / static_cast<double>(setup.domain.nx << level);
  const double dy =
      (setup.extent.north - setup.extent.south) / static_cast<double>(setup.domain.ny << level);
  const double column = std::round((box.west - cell.west) / dx) - 1;
  const double row = std::round((box.south - cell.south) / dy) - 1;
  return {std::llround((box.east - box.west) / dx) + 2,
          std::llround((box.north - box.south) / dy) + 2,
          cell.x() + column * dx,
          cell.y() + row * dy,
          dx,
          dy};
}

/// The part of the domain where the uplift has the faults' own scales. It may be empty.
Box box_around_faults(const Case& setup) {
  const Box& domain = setup.extent;
  const Point metres = metres_of(setup);
  Box box{HUGE_VAL, -HUGE_VAL, HUGE_VAL, -HUGE_VAL};
  for (const Fault& fault : setup.faults) {
    const double reach = fault.length + 2 * (fault.width + fault.depth);
    const double x =
        setup.is_on_sphere ? domain.x() + std::remainder(fault.x - domain.x(), 360) : fault.x;
    const double dx = reach / metres[0] / (setup.is_on_sphere ? std::cos(fault.y * degree) : 1);
    box = {min(box.west, x - dx), max(box.east, x + dx),
           min(box.south, fault.y - reach / metres[1]),
           max(box.north, fault.y + reach / metres[1])};
  }
  return {max(box.west, domain.west), min(box.east, domain.east), max(box.south, domain.south),
          min(box.north, domain.north)};
}

}  // namespace

std::vector<Surface> fault_uplift(const Case& setup) {
  if (setup.faults.empty()) return {};
  std::vector<Dislocation> faults;
  faults.reserve(setup.faults.size());
  for (const Fault& fault : setup.faults) faults.emplace_back(setup, fault);
  constexpr double most_nodes = 0x1p20;
  const int coarse = setup.finest_level_within(most_nodes);
  std::vector<Surface> parts;
  parts.push_back(UpliftGrid(setup, faults, centres_in(setup, setup.extent, coarse)).take());

  const Box around = box_around_faults(setup);
  const double cells = around.fraction_of(setup.extent) * static_cast<double>(setup.domain.nx) *
                       static_cast<double>(setup.domain.ny);
  int fine = setup.domain.max_level;
  while (fine > coarse && std::ldexp(cells, 2 * fine) > most_nodes) --fine;
  if (fine == coarse || cells == 0) return parts;
  const Nodes nodes = centres_in(setup, around, fine);
  Surface correction = UpliftGrid(setup, faults, nodes).take();
  const Nodes& whole = parts[0].nodes;
  for (std::int64_t j = 0; j < nodes.rows; ++j) {
    for (std::int64_t i = 0; i < nodes.columns; ++i) {
      const double x = (nodes.x + static_cast<double>(i) * nodes.dx - whole.x) / whole.dx;
      const double y = (nodes.y + static_cast<double>(j) * nodes.dy - whole.y) / whole.dy;
      const bool is_on_rim = i == 0 || j == 0 || i + 1 == nodes.columns || j + 1 == nodes.rows;
      double& value = correction.values[j * nodes.columns + i];
      value = is_on_rim ? 0 : value - interpolate(parts[0].values.data(), whole, x, y);
    }
  }
  parts.push_back(std::move(correction));
  return parts;
}

}  // namespace skerry::shallow_water

#include "shallow_water/bilinear.hpp"

namespace skerry::shallow_water {
namespace {

/// 1 - a cot a. A band of latitude 2a high has its centroid that, times the tangent of its middle,
/// nearer the equator than its middle.
double centroid_factor(double a) {
  const double s = a * a;
  return a > 0.05
             ? 1 - a / std::tan(a)
             : s * (1.0 / 3 + s * (1.0 / 45 + s * (2.0 / 945 + s * (1.0 / 4725 + s * 2 / 93555))));
}

}  // namespace

SampleRuns::SampleRuns(const Case& setup, const CellsAmongNodes& among, int axis,
                       const IndexRange& cells, int level) {
  const std::int64_t finest = std::int64_t{1} << (setup.domain.max_level - level);  // in a cell
  const auto last_node = static_cast<double>(among.nodes - 1);
  // Of a finest cell [rad], where the areas of rows differ.
  const double height =
      (setup.extent.north - setup.extent.south) / static_cast<double>(among.cells) * degree;
  for (std::int64_t cell = cells.first; cell <= cells.last; ++cell) {
    const std::int64_t stop = (cell + 1) * finest;
    double total = 0;
    for (std::int64_t first = cell * finest, end = 0; first < stop; first = end) {
      const double node = clamp(std::floor(among.centre(first)), -1.0, last_node);
      const double beyond = std::ceil((node + 1 - among.start) / among.width - 0.5);
      end = node == last_node ? stop
                              : std::llround(clamp(beyond, static_cast<double>(first + 1),
                                                   static_cast<double>(stop)));
      const bool is_between = node >= 0 && node < last_node;
      const std::int64_t own = std::llround(positive_part(node));
      Run run{own,
              own,
              among.centre(first) - node,
              among.centre(end - 1) - node,
              0,
              static_cast<double>(end - first)};
      if (is_between && run.last > 0) ++run.next;
      run.centroid = (run.first + run.last) / 2;
      if (setup.is_on_sphere && axis == 1) {
        const double middle =
            setup.extent.south * degree + static_cast<double>(first + end) / 2 * height;
        const double half = run.weight * height / 2;
        run.centroid -= std::tan(middle) * (centroid_factor(half) - centroid_factor(height / 2)) /
                        height * among.width;
        run.weight = std::cos(middle) * std::sin(half);
      }
      total += run.weight;
      runs.push_back(run);
    }
    for (std::size_t k = starts.back(); k < runs.size(); ++k) runs[k].weight /= total;
    starts.push_back(runs.size());
  }
}

}  // namespace skerry::shallow_water

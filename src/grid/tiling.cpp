#include "grid/tiling.hpp"

#include "grid/sphere.hpp"

#include <algorithm>
#include <array>

namespace skerry::grid::detail {
namespace {

struct Member {
  std::array<double, 3> at;
  std::int32_t target;
};

using Iterator = std::vector<Member>::iterator;

class Tiler {
 public:
  Tiler(const Targets& targets, double support, int tile_size)
      : targets_(targets), max_chord_(8 * support * degree), tile_size_(tile_size) {}

  void include(std::int64_t target) {
    if (!is_finite(targets_.lon[target]) || !is_finite(targets_.lat[target])) return;
    const Point point = unit_vector(targets_.lon[target], targets_.lat[target]);
    group_.push_back({{point.x, point.y, point.z}, static_cast<std::int32_t>(target)});
  }

  /// Makes tiles of the targets included since the last call.
  void close_group() {
    if (!group_.empty()) split(group_.begin(), group_.end());
    group_.clear();
  }

  std::vector<std::int32_t> tiles;

 private:
  bool is_compact(Iterator first, Iterator last) const {
    return std::all_of(first, last, [&](const Member& member) {
      double square = 0;
      for (int axis = 0; axis < 3; ++axis) {
        const double offset = member.at[axis] - first->at[axis];
        square += offset * offset;
      }
      return square <= max_chord_ * max_chord_;
    });
  }

  static int longest_axis(Iterator first, Iterator last) {
    std::array<double, 3> length{};
    for (int axis = 0; axis < 3; ++axis) {
      const auto [low, high] = std::minmax_element(
          first, last,
          [axis](const Member& a, const Member& b) { return a.at[axis] < b.at[axis]; });
      length[axis] = high->at[axis] - low->at[axis];
    }
    return static_cast<int>(std::max_element(length.begin(), length.end()) - length.begin());
  }

  // A k-d split, at a multiple of the tile size so that tiles come out full.
  void split(Iterator first, Iterator last) {
    const std::int64_t count = last - first;
    if (count <= tile_size_ && is_compact(first, last)) {
      for (int i = 0; i < tile_size_; ++i) tiles.push_back(i < count ? first[i].target : no_target);
      return;
    }
    const int axis = longest_axis(first, last);
    const auto middle =
        first + (count <= tile_size_ ? count / 2 : ceil_div(count, tile_size_) / 2 * tile_size_);
    std::nth_element(first, middle, last,
                     [axis](const Member& a, const Member& b) { return a.at[axis] < b.at[axis]; });
    split(first, middle);
    split(middle, last);
  }

  const Targets& targets_;
  double max_chord_;
  int tile_size_;
  std::vector<Member> group_;
};

/// Goes down each column of tiles before moving right, so that tiles which share samples run
/// close together in time.
void tile_map_strip(Tiler& tiler, std::int64_t first, std::int64_t last, std::int64_t row_length,
                    int width, int height) {
  for (std::int64_t left = 0; left < row_length; left += width) {
    const std::int64_t right = std::min(left + width, row_length);
    for (std::int64_t top = first; top < last; top += height * row_length) {
      const std::int64_t bottom = std::min(top + height * row_length, last);
      for (std::int64_t row = top; row < bottom; row += row_length) {
        for (std::int64_t x = left; x < right; ++x) tiler.include(row + x);
      }
      tiler.close_group();
    }
  }
}

}  // namespace

std::vector<std::int32_t> make_tiles(const Targets& targets, double support, int width,
                                     int height) {
  Tiler tiler(targets, support, width * height);
  const auto count = static_cast<std::int64_t>(targets.lon.size());
  const std::int64_t strip = strip_size(targets.row_length);
  for (std::int64_t first = 0; first < count; first += strip) {
    const std::int64_t last = std::min(first + strip, count);
    if (targets.row_length > 0) {
      tile_map_strip(tiler, first, last, targets.row_length, width, height);
    } else {
      for (std::int64_t target = first; target < last; ++target) tiler.include(target);
      tiler.close_group();
    }
  }
  return std::move(tiler.tiles);
}

}  // namespace skerry::grid::detail

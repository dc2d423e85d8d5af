#include "workflows/microphysics/lid.hpp"

#include "core/host_threads.hpp"
#include "io/wrf/balance.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace skerry::workflows {
namespace {

namespace detail = wsm5::detail;

constexpr double above_clouds = 8000;  // [Pa], about 18 km
constexpr double trace = 0.01;         // [mm]
// [m]. A whole atmosphere in a handful of layers is a test of the scheme, and keeps WRF's result.
constexpr double thickest_layer = 2500;
constexpr std::int64_t cells_at_a_time = 1 << 20;

template <class Real>
bool has_top_in_clouds(const detail::Tile<Real>& row) {
  for (std::int64_t at = (row.nz - 2) * row.nx; at < row.nz * row.nx; ++at) {
    const auto value = [&](int array) { return double{row.data[array][at]}; };
    const bool is_highest = at >= (row.nz - 1) * row.nx;
    const double air = value(detail::den) * value(detail::delz);
    const double falling = air * (value(detail::qi) + value(detail::qr) + value(detail::qs));
    if (falling > trace && (is_highest || value(detail::delz) < thickest_layer)) return true;
    const double pressure = value(detail::p);
    if (is_highest && pressure * std::exp(-io::wrf::gravity * air / (2 * pressure)) > above_clouds)
      return true;
  }
  return false;
}

}  // namespace

template <class Real>
void RaisedLid<Real>::run(const detail::Tile<Real>& block, bool is_cut_off, const Step& step) {
  // Each row decides for itself, so that the result does not depend on blocks or ranks.
  std::vector<char> is_raised(block.ny);
  for_each_block(block.ny, 1, [&](std::int64_t j, std::int64_t /*last*/) {
    is_raised[j] = is_cut_off || has_top_in_clouds(block.rows(j, 1));
  });
  const std::int64_t most_raised = std::max<std::int64_t>(cells_at_a_time / block.field.j, 1);
  for (std::int64_t first = 0, count = 0; first < block.ny; first += count) {
    const auto start = is_raised.begin() + first;
    count = std::find(start, is_raised.end(), !*start) - start;
    if (*start) {
      count = std::min(count, most_raised);
      run_raised(block.rows(first, count), step);
    } else {
      step(block.rows(first, count));
    }
  }
}

template <class Real>
void RaisedLid<Real>::run_raised(const detail::Tile<Real>& rows, const Step& step) {
  detail::Tile<Real> tall = rows;
  tall.nz += empty_layers;
  if (const std::int64_t size = tall.packed_size(); size > capacity_) {
    buffer_.reset(new Real[size]);  // make_unique would clear it first
    capacity_ = size;
  }
  tall = tall.packed(buffer_.get());
  const auto for_each_row = [&](bool (*is_wanted)(int), const auto& copy) {
    for_each_block(rows.ny, 1, [&](std::int64_t j, std::int64_t /*last*/) {
      const detail::Tile<Real> own = rows.rows(j, 1);
      const detail::Tile<Real> raised = tall.rows(j, 1);
      for (int array = 0; array < detail::array_count; ++array) {
        if (own.data[array] && is_wanted(array))
          copy(array, own.data[array], raised.data[array], rows.nx * rows.levels(array));
      }
    });
  };
  for_each_row(detail::is_read, [&](int array, const Real* own, Real* raised, std::int64_t size) {
    std::copy_n(own, size, raised);
    const bool is_water = array >= detail::q && array <= detail::qs;
    for (std::int64_t at = size; at < tall.nx * tall.levels(array); ++at)
      raised[at] = is_water ? 0 : raised[at - tall.nx];
  });
  step(tall);
  for_each_row(detail::is_written, [](int /*array*/, Real* own, const Real* raised,
                                      std::int64_t size) { std::copy_n(raised, size, own); });
}

template class RaisedLid<float>;
template class RaisedLid<double>;

}  // namespace skerry::workflows

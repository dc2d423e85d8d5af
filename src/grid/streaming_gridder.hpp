#pragma once

// The module as code without Kokkos sees it: HostGridder, and the command, which streams files.

#include "core/facade.hpp"
#include "grid/channel_edges.hpp"

#include <skerry/grid/host_gridder.hpp>

#include <cstdint>
#include <functional>
#include <memory>

namespace skerry::grid::detail {

/// Up to this many channels are gridded one by one; more take the path for spectra. The two round
/// differently, so a block of a cube's channels must be wider than this to give the cube's bits.
inline constexpr std::int64_t max_map_channels = 8;

/// Upper bounds on a gridder's memory, on the host and the device together.
inline constexpr std::int64_t bytes_per_sum = 16;  // for each target and channel
inline constexpr std::int64_t bytes_per_target = 320;
inline constexpr std::int64_t bytes_per_batch_row = 88;

/// Targets are tiled in strips of this many: 16 rows of a map, or a long run of sight lines. So a
/// gridder for some whole strips gives the same bits as one for all of them.
inline std::int64_t strip_size(std::int64_t row_length) {
  return row_length > 0 ? 16 * row_length : std::int64_t{1} << 18;
}

/// Whether a batch has values that are not finite.
enum class Blanks { unknown, none, some };

/// Host buffers for a source to fill, laid out as in HostSamples.
template <class Real>
struct Batch {
  double* lon;
  double* lat;
  Real* values;
  Real* weights;
  /// For each row, if there is a Preparation. Its `inputs` then take the place of the channels.
  ChannelEdges* edges;
};

template <class Real>
struct Source {
  std::int64_t rows;
  std::int64_t batch_rows;
  Weighting weighting;
  /// Fills the batch with `count` rows from `first` on. Finite latitudes must lie in [-90, 90].
  std::function<Blanks(std::int64_t first, std::int64_t count, const Batch<Real>&)> fill;
};

inline std::int64_t weights_per_row(Weighting weighting, std::int64_t channels) {
  if (weighting == Weighting::none) return 0;
  return weighting == Weighting::by_sample ? 1 : channels;
}

template <class Real>
std::int64_t row_bytes(Weighting weighting, std::int64_t channels) {
  return 16 + (channels + weights_per_row(weighting, channels)) * std::int64_t{sizeof(Real)};
}

/// The moments 0, 1 and 2, and the noise.
inline constexpr int measures = 4;

/// What to find of each target's spectrum, which is its mean times `scale`.
struct Measurements {
  double scale = 1;
  std::vector<double> velocities = {}, widths = {};  ///< of the channels; empty for no moments
  double clip = -HUGE_VAL;                           ///< moments take only values above this
  std::vector<bool> is_noise = {};                   ///< by channel; empty for no noise
  std::int64_t workspace_bytes = 1 << 24;
};

template <class Real>
class StreamingGridder {
 public:
  /// For make_for.
  template <class Exec>
  static std::unique_ptr<StreamingGridder> make_on(Targets targets, const Kernel& kernel,
                                                   std::int64_t channels);

  virtual ~StreamingGridder() = default;

  virtual std::int64_t channels() const = 0;
  virtual void set_kernel(const Kernel& kernel) = 0;
  virtual void clear() = 0;
  virtual std::int64_t add(const HostSamples<Real>& samples) = 0;

  /// Applies to later calls of stream() and add_resident(Batch).
  virtual void set_preparation(Preparation preparation) = 0;

  /// The spectra so far that had too few data for their baseline, and were left out.
  virtual std::int64_t spectra_without_baseline() = 0;

  /// Returns [measure][target], with NaN where too few channels count.
  virtual std::vector<double> measure(const Measurements& wanted) = 0;

  /// Adds a source batch by batch. On a GPU, one batch is filled while the one before is copied
  /// and the one before that is gridded, in four buffers of a batch each.
  virtual void stream(const Source<Real>& source) = 0;

  /// Fills planes[channel][target] for `count` channels.
  virtual void read(Quantity quantity, std::int64_t first_channel, std::int64_t count,
                    Real* planes) = 0;

  // add() and read() for arrays that are in the backend's own memory.
  virtual std::int64_t add_resident(const HostSamples<Real>& samples) = 0;
  /// A preparation may change the values.
  virtual void add_resident(const Batch<Real>& batch, std::int64_t count, Weighting weighting) = 0;
  virtual void read_resident(Quantity quantity, std::int64_t first_channel, std::int64_t count,
                             Real* planes) = 0;
};

/// The rows in order of their HEALPix RING index (Gorski et al. 2005), at HCGrid's resolution for a
/// Gaussian kernel of width `sigma` (degrees), sorted on `backend`. Ties keep their order, and rows
/// without a finite position come last. For fewer than 2^32 rows.
std::vector<std::uint32_t> healpix_order(Backend backend, const std::vector<double>& lon,
                                         const std::vector<double>& lat, double sigma);

}  // namespace skerry::grid::detail

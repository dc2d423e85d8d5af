#pragma once

// Correlated noise as a sum of plane waves whose wavenumbers sample the spectrum of the exponential
// correlation. Its cost is linear in places, and its state is the waves' coefficients alone.

#include "assim/statistics.hpp"
#include "core/tuning/assim.hpp"

#include <skerry/assim/observation.hpp>
#include <skerry/core/lanes.hpp>
#include <skerry/core/parallel.hpp>
#include <skerry/core/transfer.hpp>

namespace skerry::assim::detail {

/// Two standard normal numbers, by the Box-Muller transform.
KOKKOS_FORCEINLINE_FUNCTION RandomPair normal_pair(std::uint64_t seed, Counter counter) {
  const RandomPair uniform = uniform_pair(seed, counter);
  const double radius = math::sqrt(-2 * inline_log(uniform.first));
  const SinCos angle = sincos_degrees(360 * uniform.second);
  return {radius * angle.cos, radius * angle.sin};
}

/// A matrix (line, term) cut into panels of `Width` lines, each stored term by term.
template <class Real, int Width>
struct Panels {
  Span<Real> values;
  int terms;

  static std::int64_t padded(std::int64_t lines) { return ceil_div(lines, Width) * Width; }

  KOKKOS_FORCEINLINE_FUNCTION Real& operator()(std::uint64_t line, int term) const {
    return values[(line / Width * terms + term) * Width + line % Width];
  }

  /// The rest of the panel from `line` on. Its terms are `Width` apart.
  KOKKOS_FORCEINLINE_FUNCTION Span<Real> from(std::uint64_t line) const {
    return span(values, line / Width * terms * Width + line % Width, terms * Width - line % Width);
  }
};

/// The `Size` values from `first` on, which must be aligned.
template <int Size, class Real>
KOKKOS_FORCEINLINE_FUNCTION Packet<Real, Size>& packet_at(const Span<Real>& values,
                                                          std::int64_t first) {
  return *reinterpret_cast<Packet<Real, Size>*>(span(values, first, Size).data());
}

template <class Shape, class Real>
struct EvolveWaves {
  static constexpr int width = Shape::members_per_thread;

  std::uint64_t seed;
  int members, fields;
  double memory;
  std::uint32_t streams[max_fields];
  double mixing[max_fields][max_fields];
  Span<double> state;                        ///< [field][term][member]
  Panels<Real, Shape::panel_columns> drawn;  ///< a line is (step, field, member)
  std::int64_t first;
  int count;
  bool starts_afresh;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t thread) const {
    const auto groups = static_cast<int>(ceil_div(members, width));
    SKERRY_KEEP_LOOP
    for (int step = 0; step < count; ++step) {
      advance(static_cast<int>(thread / groups), static_cast<int>(thread % groups) * width, step);
    }
  }

  SKERRY_SHARED_FUNCTION void advance(int wave, int member, int step) const {
    double normals[max_fields][2][width];
    const double kept = step == 0 && starts_afresh ? 0 : memory;
    const double renewed = math::sqrt(1 - kept * kept);
    const int used = min(+width, members - member);
    for (int field = 0; field < fields; ++field) {
      const Counter counter{static_cast<std::uint32_t>(wave), static_cast<std::uint32_t>(member),
                            static_cast<std::uint32_t>(first + step), streams[field]};
      draw(seed, counter, normals[field]);
      for (int part = 0; part < 2; ++part) {
        double mixed[width] = {};
        for (int other = 0; other <= field; ++other) {
          SKERRY_VECTORISE
          for (int l = 0; l < width; ++l)
            mixed[l] += mixing[field][other] * normals[other][part][l];
        }
        const int term = 2 * wave + part;
        const auto own =
            span(state, (std::int64_t{field} * drawn.terms + term) * members + member, used);
        const std::int64_t line = (std::int64_t{step} * fields + field) * members + member;
        for (int l = 0; l < used; ++l) {
          own[l] = kept * own[l] + renewed * mixed[l];
          drawn(line + l, term) = Real(own[l]);
        }
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void draw(std::uint64_t seed, Counter c,
                                               double (&to)[2][width]) {
    SKERRY_UNROLL_ON_DEVICE
    for (int l = 0; l < width; ++l) {
      const RandomPair pair = normal_pair(seed, {c.index, c.member + l, c.step, c.stream});
      to[0][l] = pair.first;
      to[1][l] = pair.second;
    }
  }
};

/// The coefficients of the waves, and those of the last steps drawn.
template <class Exec, class Real>
struct Waves {
  using Shape = tuning::Noise<Exec, Real>;
  using Drawn = Panels<Real, Shape::panel_columns>;

  NoiseModel model;
  int terms;
  std::int64_t max_columns, columns = 0;
  Vector<double, Exec> state;
  Vector<Real, Exec> drawn;  ///< laid out as Drawn

  Waves(const Exec& exec, const NoiseModel& noise_model, int max_steps)
      : model(noise_model),
        terms(2 * model.waves),
        max_columns(Drawn::padded(std::int64_t{max_steps} * model.fields() * model.members)),
        state(zeros<double>(exec, "skerry::assim::waves",
                            std::int64_t{terms} * model.fields() * model.members)),
        drawn(zeros<Real>(exec, "skerry::assim::drawn_waves", max_columns * terms)) {}

  /// Draws the steps from `first` on. The first is independent of the past if it `starts_afresh`.
  void draw(const Exec& exec, std::int64_t first, int count, bool starts_afresh) {
    const int fields = model.fields();
    columns = std::int64_t{count} * fields * model.members;
    if (columns == 0) return;
    EvolveWaves<Shape, Real> evolve{
        model.seed, model.members,  fields, model.memory, {},           {},
        state,      {drawn, terms}, first,  count,        starts_afresh};
    for (int i = 0; i < fields; ++i) {
      evolve.streams[i] = model.streams[i];
      evolve.mixing[i][i] = 1;
      for (int j = 0; j <= i && !model.mixing.empty(); ++j)
        evolve.mixing[i][j] = model.mixing[i * fields + j];
    }
    par_for("skerry::assim::evolve_waves", exec,
            model.waves * ceil_div(model.members, Shape::members_per_thread), evolve);
  }
};

/// Sets each place's cosine and sine of each wave. `length` is that of the correlation. A local
/// share n turns each phase by a fixed random angle of the variance -ln(1 - n). That keeps the
/// noise's variance, and multiplies its correlation with other places by the root of 1 - n.
template <class Exec, class Real, int Width>
static void fill_basis(const Exec& exec, const Span<const Position>& positions, std::int64_t places,
                       const Span<const LocalNoise>& local, double length,
                       const Panels<Real, Width>& basis) {
  const int waves = basis.terms / 2;
  par_for(
      "skerry::assim::fill_basis", exec, places * waves, KOKKOS_LAMBDA(std::int64_t thread) {
        const auto wave = static_cast<int>(thread / places);
        const std::int64_t place = thread % places;
        const double wavenumber = math::sqrt(squared(waves / (wave + 0.5)) - 1) / length;
        const double direction = wave * M_PI * (3 - math::sqrt(5.0));  // by the golden angle
        double phase = wavenumber * (math::cos(direction) * positions[place].x +
                                     math::sin(direction) * positions[place].y);
        if (local.size() > 0 && local[place].share > 0) {
          const Counter counter{static_cast<std::uint32_t>(wave), local[place].key, 0, ~0U};
          phase += math::sqrt(-math::log(1 - local[place].share)) * normal_pair(0, counter).first;
        }
        basis(place, 2 * wave) = Real(math::cos(phase) / math::sqrt(double(waves)));
        basis(place, 2 * wave + 1) = Real(math::sin(phase) / math::sqrt(double(waves)));
      });
}

/// Each value is summed term by term, so it has the same bits wherever it lies in a tile.
template <class Shape, class Real>
struct SumWaves {
  static constexpr int high = Shape::tile_places;
  static constexpr int wide = Shape::tile_columns;
  static constexpr int tiles_across = Shape::panel_columns / wide;
  static constexpr int tiles = Shape::panel_places / high * tiles_across;

  Panels<Real, Shape::panel_places> basis;
  Panels<Real, Shape::panel_columns> drawn;
  std::int64_t places, panels_across, stride;
  Span<Real> values;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t thread) const {
    const std::int64_t panel = thread / tiles;
    const auto tile = static_cast<int>(thread % tiles);
    const std::int64_t place =
        panel / panels_across * Shape::panel_places + tile / tiles_across * high;
    const std::int64_t column =
        panel % panels_across * Shape::panel_columns + tile % tiles_across * wide;
    if (place >= places) return;
    const Span<Real> down = basis.from(place);
    const Span<Real> across = drawn.from(column);
    Lanes<Real, wide> sums[high];
    SKERRY_UNROLL
    for (int i = 0; i < high; ++i) sums[i] = Lanes<Real, wide>::all(0);
    for (int term = 0; term < basis.terms; term += 2) {
      SKERRY_UNROLL
      for (int part = 0; part < 2; ++part) {
        const auto factors = packet_at<high>(down, (term + part) * Shape::panel_places);
        const auto lanes =
            Lanes<Real, wide>::widen(packet_at<wide>(across, (term + part) * Shape::panel_columns));
        SKERRY_UNROLL
        for (int i = 0; i < high; ++i) sums[i].add_product(factors.lane[i], lanes);
      }
    }
    SKERRY_UNROLL
    for (int i = 0; i < high; ++i) {
      Packet<Real, wide> packet;
      sums[i].store(packet.lane);
      if (place + i < places) packet_at<wide>(values, (place + i) * stride + column) = packet;
    }
  }
};

/// The noise at some places. Nothing here fences.
template <class Exec, class Real>
class NoiseField {
 public:
  using Shape = tuning::Noise<Exec, Real>;
  using Basis = Panels<Real, Shape::panel_places>;

  /// `local` is by place, or empty.
  NoiseField(const Exec& exec, const Waves<Exec, Real>& waves,
             const Vector<Position, Exec>& positions, const Vector<LocalNoise, Exec>& local = {})
      : places_(waves.model.fields() > 0 ? positions.size() : 0),
        stride_(waves.max_columns),
        basis_(zeros<Real>(exec, "skerry::assim::basis", Basis::padded(places_) * waves.terms)),
        values_(zeros<Real>(exec, "skerry::assim::noise", places_ * stride_)) {
    fill_basis(exec, positions, places_, local, waves.model.length, Basis{basis_, waves.terms});
  }

  /// The noise as [place][step][field][member], with places stride() apart.
  const Vector<Real, Exec>& values() const { return values_; }
  std::int64_t stride() const { return stride_; }

  /// Sums the waves of the steps that were drawn last.
  void evaluate(const Exec& exec, const Waves<Exec, Real>& waves) {
    using Sum = SumWaves<Shape, Real>;
    const std::int64_t across = ceil_div(waves.columns, Shape::panel_columns);
    const Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>, typename Shape::Bounds> policy(
        exec, 0, ceil_div(places_, Shape::panel_places) * across * Sum::tiles);
    const Basis basis{basis_, waves.terms};
    Kokkos::parallel_for("skerry::assim::sum_waves", light_weight(policy),
                         Sum{basis, {waves.drawn, waves.terms}, places_, across, stride_, values_});
  }

 private:
  std::int64_t places_, stride_;
  Vector<Real, Exec> basis_, values_;
};

}  // namespace skerry::assim::detail

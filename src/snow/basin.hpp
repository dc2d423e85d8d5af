#pragma once

// The memory of a set of cells: their constants, their forcing, and the state of their members.
// An item is one member of one cell, and has the index cell * members + member.

#include "core/host_threads.hpp"
#include "snow/checks.hpp"
#include "snow/weather.hpp"

#include <skerry/core/columns.hpp>
#include <skerry/core/require.hpp>
#include <skerry/core/transfer.hpp>

#include <algorithm>
#include <functional>

namespace skerry::snow::detail {

/// Step k of a launch reads record (k + steps_done) / steps_per_record. Strides of 0 share values.
template <class Real>
struct InputField {
  Span<const Real> values = {};
  std::int64_t record_stride = 0;
  int cell_stride = 0;
  int member_stride = 0;
  int steps_per_record = 1;
  int steps_done = 0;
};

/// All that the kernel needs to take some steps.
template <class Real>
struct StepParameters {
  Coefficients<Real> coefficients;
  Timeline timeline;
  double dt = 0;           ///< that of the timeline, which a kernel would have to divide for
  std::int64_t first = 0;  ///< counted from the start of the run
  int count = 0;

  std::int64_t items = 0;
  int members = 1;
  Span<const std::int32_t> order;  ///< the cells, forest first, so that a warp holds one kind
  std::int64_t forest_items = 0;
  Columns<Real> sites;  ///< by cell
  Columns<Real> packs;  ///< by item, followed by the day's temperatures
  Columns<double> totals;
  Span<Health> health;  ///< one element

  InputField<Real> inputs[input_count] = {};
  Perturbations<Real> perturbations = {};

  Span<Real> samples;  ///< [slot][sample][item], of the steps that are multiples of the stride
  std::int64_t sample_stride = 1;
  std::int64_t slot_stride = 0;
  Slots slots = {};

  Span<Real> rows;                 ///< [probe][step][output]
  Span<const std::int32_t> probe;  ///< by item; -1 for most

  /// Samples these outputs into `to`, which has room for `capacity` samples of each. Throws
  /// InputError if an output comes twice.
  void sample(const std::vector<Output>& outputs, std::int64_t stride, const Span<Real>& to,
              std::int64_t capacity) {
    samples = outputs.empty() ? Span<Real>() : to;
    sample_stride = stride;
    slot_stride = capacity * items;
    int slot_count = 0;
    for (int& slot : slots.of) slot = -1;
    for (const Output output : outputs) {
      const int index = static_cast<int>(output);
      SKERRY_REQUIRE(index >= 0 && index < output_count && slots.of[index] < 0,
                     "output " << index << " is unknown or listed twice");
      slots.of[index] = slot_count++;
    }
  }
};

/// Takes the steps. Does not fence. Defined for each enabled execution space.
template <class Exec, class Real>
void launch(const Exec& exec, const StepParameters<Real>& steps);

/// Copies a cell's initial values to its members, whose state is otherwise 0.
template <class Real>
struct InitialiseMembers {
  struct Initial {
    Real energy, swe, surface_age, canopy_swe, surface_temperature;
  };

  StepParameters<Real> steps;
  Span<const Initial> initial;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    const std::int64_t cell = item / steps.members;
    const Initial from = initial[cell];
    const Real ice = steps.sites.template load<SiteTerms<Real>>(cell).glacier_ice;
    const Real bulk =
        bulk_temperature(from.energy, from.swe + ice, steps.coefficients.soil_heat_capacity);
    steps.packs.store(item,
                      Pack<Real>{from.energy, from.swe, from.surface_age, from.canopy_swe, 0, 0});
    steps.packs(item, pack_columns) = from.surface_temperature;
    steps.packs(item, pack_columns + steps.timeline.steps_per_day) = bulk;
    Totals totals{};
    totals.surface_temperatures = from.surface_temperature;
    totals.bulk_temperatures = bulk;
    totals.initial_water = double{from.swe} + double{from.canopy_swe};
    steps.totals.store(item, totals);
  }
};

template <class Exec, class Real>
class Basin {
 public:
  /// Throws InputError for an impossible value. Fences.
  Basin(const Exec& exec, const Parameters& parameters, const Clock& clock, std::int64_t cells,
        int members, const std::function<Site(std::int64_t)>& site)
      : parameters_(parameters), cells_(cells) {
    require_valid(clock);
    const auto fault = parameter_fault(entries_of(parameters));
    SKERRY_REQUIRE(!fault, "the parameter " << fault->cause);
    SKERRY_REQUIRE(cells >= 0 && cells <= std::numeric_limits<std::int32_t>::max() &&
                       cells * members < std::int64_t{1} << Health::item_bits,
                   "there cannot be " << cells << " cells of " << members << " members");
    const std::int64_t items = cells * members;
    const std::int64_t stride = Columns<Real>::stride_for(items);
    packs_ =
        zeros<Real>(exec, "skerry::snow::packs", stride * (pack_columns + 2 * clock.steps_per_day));
    totals_ = zeros<double>(exec, "skerry::snow::totals", stride * total_columns);
    health_ = upload(exec, "skerry::snow::health", std::vector<Health>(1));
    steps_.coefficients = coefficients<Real>(parameters, clock.steps_per_day);
    steps_.timeline = Timeline::of(clock);
    steps_.dt = steps_.timeline.dt();
    steps_.items = items;
    steps_.members = members;
    steps_.packs = {packs_, items, stride};
    steps_.totals = {totals_, items, stride};
    steps_.health = health_;
    describe_cells(exec, clock, site);
  }

  const Parameters& parameters() const { return parameters_; }
  std::int64_t cells() const { return cells_; }
  std::int64_t steps_done() const { return steps_.first; }
  void set_steps_done(std::int64_t steps) { steps_.first = steps; }

  /// The next `count` steps, still without inputs and outputs.
  StepParameters<Real> next(int count) const {
    StepParameters<Real> steps = steps_;
    steps.count = count;
    return steps;
  }

  /// Takes steps that came from next(). Does not fence.
  void advance(const Exec& exec, const StepParameters<Real>& steps) {
    launch(exec, steps);
    steps_.first += steps.count;
  }

  /// Fences.
  Health health(const Exec& exec) const { return download(exec, health_)[0]; }

  Vector<Real, Exec> pack_column(int column) const { return column_of(packs_, column); }

  /// Calls `function` with the View, by item, of one of the state_columns().
  template <class Function>
  auto with_column(int column, const Function& function) const {
    const int reals = state_columns(steps_.timeline.steps_per_day) - total_columns;
    return column < reals ? function(column_of(packs_, column))
                          : function(column_of(totals_, column - reals));
  }

 private:
  template <class View>
  View column_of(const View& table, int column) const {
    return part_of(table, column * Columns<Real>::stride_for(steps_.items), steps_.items);
  }

  void describe_cells(const Exec& exec, const Clock& clock,
                      const std::function<Site(std::int64_t)>& site_of) {
    const std::int64_t stride = Columns<Real>::stride_for(cells_);
    sites_ = uninitialized<Vector<Real, Exec>>("skerry::snow::sites", stride * site_columns);
    using HostSites = Kokkos::View<Real*, Kokkos::HostSpace>;
    const auto host_sites = is_gpu<Exec> ? uninitialized<HostSites>(sites_.label(), sites_.size())
                                         : HostSites(sites_.data(), sites_.size());
    const Columns<Real> sites{host_sites, cells_, stride};
    std::vector<typename InitialiseMembers<Real>::Initial> initial(cells_);
    std::vector<char> forest(cells_);
    for_each_block(cells_, 1024, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t cell = first; cell < last; ++cell) {
        const Site site = site_of(cell);
        const auto fault = site_fault(entries_of(site), parameters_);
        SKERRY_REQUIRE(!fault, "cell " << cell << ": " << fault->cause);
        forest[cell] = is_forest(site) ? 1 : 0;
        sites.store(cell, site_terms<Real>(site, parameters_, clock.utc_offset));
        sites.store(cell, exposure_of<Real>(site), exposure_column);
        for (int month = 0; month < 12; ++month) {
          sites(cell, month_column + month) = Real(range_coefficient(site.monthly_range[month]));
        }
        initial[cell] = {Real(site.initial_energy), Real(site.initial_swe),
                         Real(site.initial_surface_age), Real(site.initial_canopy_swe),
                         Real(site.initial_surface_temperature)};
      }
    });
    std::vector<std::int32_t> order(cells_);
    std::iota(order.begin(), order.end(), 0);
    std::stable_partition(order.begin(), order.end(),
                          [&](std::int32_t cell) { return forest[cell] != 0; });
    order_ = upload(exec, "skerry::snow::order", order);
    Kokkos::deep_copy(exec, sites_, host_sites);
    const auto initial_values = upload(exec, "skerry::snow::initial", initial);
    steps_.order = order_;
    steps_.forest_items = std::count(forest.begin(), forest.end(), 1) * steps_.members;
    steps_.sites = {sites_, cells_, stride};
    par_for("skerry::snow::initialise_members", exec, steps_.items,
            InitialiseMembers<Real>{steps_, initial_values});
    exec.fence();
  }

  Parameters parameters_;
  std::int64_t cells_;
  Vector<std::int32_t, Exec> order_;
  Vector<Real, Exec> sites_, packs_;
  Vector<double, Exec> totals_;
  Vector<Health, Exec> health_;
  StepParameters<Real> steps_ = {};
};

/// The forcing of a batch of steps, on its way from the host to the kernel.
template <class Exec, class Real>
class StagedInputs {
 public:
  /// There is one set of forcing for all members, or one for each.
  StagedInputs(const InputShapes& shapes, std::int64_t cells, int sets = 1)
      : shapes_(shapes), cells_(cells), sets_(sets) {}

  const InputShapes& shapes() const { return shapes_; }

  void reserve(int steps) {
    for (int input = 0; input < input_count; ++input) {
      if (!shapes_[input]) continue;
      const std::int64_t size = shapes_[input]->max_records(steps) * sets_ * width(input);
      buffers_[input].reserve("skerry::snow::forcing", size, size);
    }
  }

  void set(int turn, Input input, int record, const double* values, int set = 0) {
    const std::int64_t count = width(static_cast<int>(input));
    const Span<Real> buffer = buffers_[static_cast<int>(input)].host(turn);
    Real* to = span(buffer, (record * sets_ + set) * count, count).data();
    const auto copy = [&](std::int64_t first, std::int64_t last) {
      std::copy(values + first, values + last, to + first);
    };
    count > 1 << 15 ? for_each_block(count, 1 << 14, copy) : copy(0, count);
  }

  /// Copies what `steps` will read, and points them to it. Does not fence.
  void send(const Exec& exec, int turn, StepParameters<Real>& steps) const {
    for (int input = 0; input < input_count; ++input) {
      if (!shapes_[input]) continue;
      const InputShape& shape = *shapes_[input];
      const int done = shape.steps_done(steps.first);
      const auto& buffer = buffers_[input];
      const std::int64_t record = sets_ * width(input);
      buffer.send(exec, turn, ceil_div(done + steps.count, shape.steps_per_record) * record);
      const int member_stride = sets_ > 1 ? static_cast<int>(width(input)) : 0;
      steps.inputs[input] = {buffer.device(turn),    record, shape.by_cell ? 1 : 0, member_stride,
                             shape.steps_per_record, done};
    }
  }

 private:
  std::int64_t width(int input) const { return shapes_[input]->by_cell ? cells_ : 1; }

  InputShapes shapes_;
  std::int64_t cells_;
  int sets_;
  std::array<StagingBuffer<Real, Exec>, input_count> buffers_;
};

}  // namespace skerry::snow::detail

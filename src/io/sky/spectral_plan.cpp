#include "io/sky/spectral_plan.hpp"

#include <skerry/core/require.hpp>

namespace skerry::io::sky {
namespace {

/// The axis of `type` that passes through the first and last picked channel of `row`.
SpectralAxis axis_through(const RowAxis& row, const ChannelPick& pick, SpectralType type) {
  SpectralAxis axis{type, NAN, NAN, row.rest};
  const double first = pick.input_pixel(0) - 1;
  const auto average = static_cast<double>(pick.average);
  const auto value_at = [&](double kept) {
    return axis.value_of(row.axis.frequency_at(first + kept * average));
  };
  const auto steps = static_cast<double>(pick.count - 1);
  axis.start = value_at(0);
  if (!axis.is_velocity() && !row.axis.is_velocity()) {
    axis.step = row.axis.step * average;
  } else {
    axis.step = steps > 0 ? (value_at(steps) - axis.start) / steps : value_at(0.5) - value_at(-0.5);
  }
  return axis;
}

}  // namespace

SpectralPlan SpectralPlan::of(const SampleTable& table, std::int64_t row,
                              const Selection& selection, const SpectralRequest& request,
                              FrameRule rule) {
  SpectralPlan plan;
  plan.rule = std::move(rule);
  plan.first_channels = table.channels;
  if (request.count > 0) {
    SKERRY_REQUIRE(selection.channels.empty() && selection.average == 1 && request.aligns,
                   "--spectral-axis sets the channels, so it excludes --channels, --average and "
                   "--no-align");
    plan.pick.count = request.count;
  } else {
    plan.pick = ChannelPick::of(selection.channels, selection.average, table.channels);
  }
  if (table.layout == Layout::sdfits && row < table.rows) {
    fits::Rows rows(table.file->bytes, row, 1);
    RowAxes axes(table, rows, plan.rule);
    plan.first = axes.at(0);
    plan.first_reference_value = axes.reference_value(0);
    plan.first_pointing = axes.pointing(0);
    plan.is_radio = axes.uses_radio_velocities();
  }
  if (!plan.first.axis.is_valid()) {
    SKERRY_REQUIRE(!request.is_chosen && !request.specsys && !request.rest,
                   table.place() << ": the rows give no frequencies, which --spectral-axis, "
                                    "--specsys and --restfreq need");
    return plan;
  }
  plan.frame = plan.first.frame;
  plan.axis =
      request.count > 0 ? request.axis : axis_through(plan.first, plan.pick, request.axis.type);
  plan.axis->rest = plan.first.rest;
  if (plan.axis->is_velocity()) plan.is_radio = plan.axis->type == SpectralType::radio;
  return plan;
}

ChannelMap SpectralPlan::map_of(const RowAxis& row) const {
  SpectralAxis output = axis.value();
  output.rest = row.rest;
  return {row.axis, output, pick.count};
}

double SpectralPlan::middle_frequency() const {
  return axis.value().frequency_at(static_cast<double>(pick.count - 1) / 2);
}

double SpectralPlan::velocity_resolution() const {
  const double middle = static_cast<double>(pick.count - 1) / 2;
  const double width = axis.value().frequency_at(middle + 0.5) - axis->frequency_at(middle - 0.5);
  return speed_of_light * std::fabs(width / middle_frequency());
}

}  // namespace skerry::io::sky

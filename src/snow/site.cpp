#include "snow/site.hpp"

#include "snow/optics.hpp"

namespace skerry::snow::detail {
namespace {

constexpr double seconds_per_hour = 3600;

/// The resistance between the ground and a height [m], in a wind of 1 m/s there [s/m].
double ground_resistance(double height, const Parameters& p) {
  return squared(std::log(height / p.roughness_length) / von_karman);
}

/// The wind is logarithmic above the trees and decays exponentially among them.
template <class Real>
void set_forest_turbulence(const Site& site, const Parameters& p, SiteTerms<Real>& terms) {
  const double leaf_area = site.canopy_cover * site.leaf_area_index;
  const double top = site.canopy_height;
  const double z = p.measurement_height;
  const auto [displacement, roughness] = canopy_heights(site);
  const double decay = p.wind_decay * leaf_area;
  const double profile = std::log((top + z - displacement) / roughness);
  const double sink = (displacement + roughness) / top;
  // The wind below is taken at z, but no higher than where the leaves exchange their heat, nor
  // within the roughness of the snow. UEB takes it at z even above the trees.
  const double low =
      p.conserve_mass ? min(z, max(displacement + roughness, 2 * p.roughness_length)) : z;
  const double low_share = p.conserve_mass ? min(low / top, sink) : low / top;

  const double wind_at_top = std::log((top - displacement) / roughness) / profile;
  const double wind_below = wind_at_top * std::exp(-decay * (1 - low_share));
  const double wind_at_sink = wind_at_top * std::exp(-decay * (1 - sink));
  const double diffusivity = squared(von_karman) * (top - displacement) / profile;
  const double mixing = top / (decay * diffusivity);
  const double above =
      profile * std::log((top + z - displacement) / (top - displacement)) / squared(von_karman) +
      mixing * std::expm1(decay * (1 - sink));
  const double below =
      mixing * (std::expm1(decay * (1 - low_share)) - std::expm1(decay * (1 - sink))) +
      ground_resistance(low, p) / wind_below;

  constexpr double leaf_width = 0.04;  // [m]
  terms.buoyancy = 2 * gravity * low;
  terms.wind_below = wind_below;
  terms.above_conductance = seconds_per_hour / above;
  terms.below_conductance = seconds_per_hour / below;
  terms.leaf_conductance = seconds_per_hour * leaf_area * (0.02 / decay) *
                           std::sqrt(wind_at_sink / leaf_width) * -std::expm1(-decay / 2);
}

}  // namespace

CanopyHeights canopy_heights(const Site& site) {
  const double leaf_area = site.canopy_cover * site.leaf_area_index;
  const double age = site.forest_structure - 1;
  const double roughness = leaf_area < 1 ? 0.1 : 0.23 - std::pow(leaf_area, 0.25) / 10 - age / 67;
  return {site.canopy_height * (0.05 + std::pow(leaf_area, 0.2) / 2 + age / 20),
          site.canopy_height * roughness};
}

template <class Real>
Exposure<Real> exposure_of(const Site& site) {
  const double slope = site.slope * degree;
  const double aspect = site.aspect * degree;
  const double sin_latitude = std::sin(site.latitude * degree);
  const double cos_latitude = std::cos(site.latitude * degree);
  const double northward = std::sin(slope) * std::cos(aspect);
  const double plane =
      std::asin(clamp(northward * cos_latitude + std::cos(slope) * sin_latitude, -1.0, 1.0));
  return {Real(sin_latitude), Real(cos_latitude), Real(std::sin(plane)), Real(std::cos(plane)),
          Real(std::atan2(std::sin(aspect) * std::sin(slope),
                          std::cos(slope) * cos_latitude - northward * sin_latitude))};
}

template <class Real>
SiteTerms<Real> site_terms(const Site& site, const Parameters& parameters, double utc_offset) {
  SiteTerms<Real> terms{};
  terms.hours_ahead = site.longitude / 15 - utc_offset;
  terms.cos_slope = std::cos(site.slope * degree);
  terms.drift_factor = site.drift_factor;
  terms.albedo_depth = site.albedo_depth;
  terms.substrate_albedo = site.substrate_albedo;
  terms.glacier_ice = site.is_glacier ? glacier_layer : 0;
  terms.surface_runoff_share = site.surface_runoff_share;
  if (!is_forest(site)) {
    terms.diffuse_transmittance = terms.longwave_transmittance = terms.wind_below = 1;
    terms.buoyancy = 2 * gravity * parameters.measurement_height;
    terms.below_conductance =
        seconds_per_hour / ground_resistance(parameters.measurement_height, parameters);
    return terms;
  }
  const double leaf_area = site.canopy_cover * site.leaf_area_index;
  const double leaf_depth = parameters.leaf_orientation * leaf_area;
  const Optics<double> diffuse = diffuse_optics(leaf_depth, parameters.shortwave_scattering);
  terms.canopy_cover = max(site.canopy_cover, 1e-30);  // stays positive as a float
  terms.branch_load = site.branch_load * leaf_area / water_density;
  terms.optical_depth = std::sqrt(1 - parameters.shortwave_scattering) * leaf_depth;
  terms.diffuse_transmittance = diffuse.transmittance;
  terms.diffuse_reflectance = diffuse.reflectance;
  terms.longwave_transmittance =
      diffuse_optics(leaf_depth, parameters.longwave_scattering).transmittance;
  set_forest_turbulence(site, parameters, terms);
  return terms;
}

double range_coefficient(double monthly_range) { return 0.036 * std::exp(-0.154 * monthly_range); }

template Exposure<float> exposure_of(const Site&);
template Exposure<double> exposure_of(const Site&);
template SiteTerms<float> site_terms(const Site&, const Parameters&, double);
template SiteTerms<double> site_terms(const Site&, const Parameters&, double);

}  // namespace skerry::snow::detail

#pragma once

namespace skerry::wsm5 {

/// The physical constants that WRF passes to the scheme, under WRF's names and with its values.
struct Constants {
  double cpd = 1004.5;       ///< heat capacity of dry air [J/kg/K]
  double cpv = 4 * 461.6;    ///< of vapour
  double cliq = 4190;        ///< of water
  double cice = 2106;        ///< of ice
  double rv = 461.6;         ///< gas constant of vapour [J/kg/K]
  double ep2 = 287 / 461.6;  ///< that of dry air over `rv`
  double t0c = 273.15;       ///< melting point [K]
  double psat = 610.78;      ///< vapour pressure at the triple point [Pa]
  double xlv0 = 2.5e6;       ///< latent heat of evaporation [J/kg]
  double xls = 2.85e6;       ///< of sublimation
  double xlf0 = 3.5e5;       ///< of melting
  double den0 = 1.28;        ///< reference density of air [kg/m^3]
  double denr = 1000;        ///< density of water
  double dens = 100;         ///< of snow
  double qmin = 1e-15;       ///< the least mixing ratio that counts [kg/kg]
};

}  // namespace skerry::wsm5

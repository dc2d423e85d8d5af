#pragma once

// What defines a soil and a network of channels.

#include <cstdint>
#include <limits>
#include <vector>

namespace skerry::runoff {

/// Of the Sacramento model, by its own names. All must be set.
struct SoilParameters {
  // Capacities [mm].
  double uztwm = 0;  ///< upper tension water
  double uzfwm = 0;  ///< upper free water
  double lztwm = 0;  ///< lower tension water
  double lzfsm = 0;  ///< lower supplemental (fast) free water
  double lzfpm = 0;  ///< lower primary (slow) free water

  double uzk = 0;    ///< the share of upper free water that drains in a day
  double lzsk = 0;   ///< the same of supplemental water
  double lzpk = 0;   ///< the same of primary water
  double pctim = 0;  ///< the share of the area that is always impervious
  double adimp = 0;  ///< the share that is impervious when wet
  double zperc = 0;  ///< the size of the extra percolation into a dry lower zone
  double rexp = 0;   ///< its exponent
  double pfree = 0;  ///< the share of percolation that bypasses lower tension water
  double rserv = 0;  ///< the share of the lower free capacity that plants cannot reach
  double riva = 0;   ///< the share of the area under riparian vegetation
  double side = 0;   ///< baseflow lost to depth, for each unit that reaches the channel
};

/// What the five capacities hold, and the tension water under the area `adimp` [mm].
struct Stores {
  double uztwc = 0, uzfwc = 0, lztwc = 0, lzfsc = 0, lzfpc = 0, adimc = 0;
};
inline constexpr int store_count = 6;

/// A unit hydrograph in the form of a gamma density.
struct Gamma {
  double shape = 1;
  double scale = 1;  ///< [days]
};

/// The hillslopes and the channel of one cell, in SI units.
struct Drainage {
  static constexpr int masked = -1;
  static constexpr double unset = std::numeric_limits<double>::quiet_NaN();

  /// Where it drains to: 1 east, 2 south-east, 4 south, ... 128 north-east. It is an outlet if this
  /// is 0, or points off the grid or at a masked cell.
  int d8 = masked;
  double drainage_density = 0.0025;  ///< length of channel by area [1/m]
  double hill_slope = 0.1;
  double hill_n = 0.15;  ///< Manning's
  double channel_slope = 0.01;
  double channel_n = 0.04;
  double alpha = 5, beta = 0.5;   ///< the channel is alpha H^beta wide at the depth H
  double q0 = unset, m = unset;   ///< discharge is q0 A^m; if set, these replace the four above
  double channel_length = unset;  ///< the distance to the next cell unless set
};

/// The cells that are not masked are numbered row by row.
struct Network {
  std::int64_t rows = 0, columns = 0;
  double north_per_row = -1000;   ///< [m]; negative if row 0 is the northernmost
  double east_per_column = 1000;  ///< [m]
  std::vector<Drainage> grid;     ///< row by row
  int reaches = 4;                ///< of each channel
  double substep = 900;           ///< the longest step of the routing [s]
};

}  // namespace skerry::runoff

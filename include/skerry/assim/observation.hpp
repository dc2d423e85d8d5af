#pragma once

#include <limits>
#include <vector>

namespace skerry::assim {

/// On a plane. Any units serve, if Localisation has the same.
struct Position {
  double x = 0;
  double y = 0;
  double elevation = 0;
};

struct Observation {
  Position position;
  double value = 0;               ///< NaN if it is missing
  double sigma = 1;               ///< the standard deviation of its error
  std::vector<double> predicted;  ///< what each member would have shown
};

/// Where the weight of an observation reaches zero, by Gaspari & Cohn's (1999) taper.
struct Localisation {
  double radius = std::numeric_limits<double>::infinity();
  double vertical = std::numeric_limits<double>::infinity();
};

/// Against an ensemble that is too sure of itself.
struct Spreading {
  double inflation = 1;   ///< of the prior's covariance; at least 1
  double relaxation = 0;  ///< to the prior's spread (Whitaker & Hamill 2012); from 0 to 1
};

}  // namespace skerry::assim

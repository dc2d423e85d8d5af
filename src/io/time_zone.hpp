#pragma once

#include "io/time_text.hpp"

namespace skerry::io {

/// Of a label such as "UTC", "GMT-7", "+01:00" or "PST", in any letter case. None for other text.
UtcOffset parse_zone(std::string_view label);

}  // namespace skerry::io

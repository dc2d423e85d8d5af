#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace skerry {

std::string upper_case(std::string_view text);

/// Without leading and trailing white space.
std::string_view trimmed(std::string_view text);

/// Such as "4.10 GB". Units are powers of 1000.
std::string format_bytes(double bytes);

}  // namespace skerry

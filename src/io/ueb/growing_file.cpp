#include "io/ueb/growing_file.hpp"

#include "core/host_threads.hpp"
#include "io/netcdf/time_axis.hpp"
#include "io/output_file.hpp"
#include "io/ueb/deck_file.hpp"

#include <skerry/core/arithmetic.hpp>
#include <skerry/core/error.hpp>

#include <zlib.h>

#include <algorithm>
#include <filesystem>
#include <vector>

namespace skerry::io::ueb {

Written Written::start(const std::string& meaning) {
  Written written;
  written.add(meaning.data(), static_cast<std::int64_t>(meaning.size()));
  return written;
}

void Written::add(const void* data, std::int64_t bytes) {
  constexpr std::int64_t block = 1 << 17;
  std::vector<uLong> parts(ceil_div(bytes, block));
  for_each_block(bytes, block, [&](std::int64_t first, std::int64_t last) {
    parts[first / block] = crc32_z(0, static_cast<const Bytef*>(data) + first, last - first);
  });
  for (std::int64_t first = 0; first < bytes; first += block)
    checksum = crc32_combine(checksum, parts[first / block], std::min(block, bytes - first));
}

bool may_hold_steps_before(const std::string& path, Time time) {
  std::error_code error;
  if (std::filesystem::file_size(path, error) == 0 || error) return false;
  const double limit = 24.0 * time.day + time.hour - 0.001;  // point files round the hour
  try {
    if (InputFile(path).read_text(1, 3) == "HDF") {
      const auto axis = netcdf::read_time_axis(netcdf::Reader(path), "time");
      return !axis || (!axis->times.empty() && axis->times[0] < limit);
    }
    DeckFile file(path);
    file.hold_line();
    file.require_line("");
    const auto next = [&] { return static_cast<int>(file.integer("", 1, 9999)); };
    const Date date{next(), next(), next()};
    return 24.0 * day_number(date) + file.number("") < limit;
  } catch (const InputError&) {
    return true;
  }
}

std::optional<std::string> GrowingFile::find_earlier(
    const std::string& path, const Written& earlier,
    const std::function<void(const std::string&, Written&)>& measure) const {
  if (earlier.amount == 0) return std::nullopt;
  for (const std::string& name : {OutputFile::partial_name(path), path}) {
    Written found = written_;
    try {
      measure(name, found);
    } catch (const InputError&) {
      continue;
    }
    if (found == earlier) return name;
  }
  return std::nullopt;
}

}  // namespace skerry::io::ueb

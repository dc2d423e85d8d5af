#include "io/ueb/growing_file.hpp"

#include "io/output_file.hpp"

#include <skerry/core/error.hpp>

#include <zlib.h>

namespace skerry::io::ueb {

Written Written::start(const std::string& meaning) {
  Written written;
  written.add(meaning.data(), static_cast<std::int64_t>(meaning.size()));
  return written;
}

void Written::add(const void* data, std::int64_t bytes) {
  if (bytes > 0) checksum = crc32_z(checksum, static_cast<const Bytef*>(data), bytes);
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

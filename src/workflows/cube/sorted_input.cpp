#include "core/host_threads.hpp"
#include "grid/streaming_gridder.hpp"
#include "workflows/cube/setup.hpp"

#include <skerry/core/require.hpp>

namespace skerry::workflows {
namespace {

/// Copies an image's bytes as lists of order.size() items of `item_bytes`, each list reordered.
/// Returns where the next HDU starts.
std::int64_t copy_reordered(const io::fits::File& input, const io::fits::Hdu& hdu,
                            std::int64_t item_bytes, const std::vector<std::uint32_t>& order,
                            const io::OutputFile& output, std::int64_t offset) {
  io::fits::Header header = hdu.header;
  header.remove_if([](const std::string& key) { return key == "CHECKSUM" || key == "DATASUM"; });
  output.write(offset, header.bytes());
  offset += static_cast<std::int64_t>(header.bytes().size());
  const auto rows = static_cast<std::int64_t>(order.size());
  const std::int64_t bytes = hdu.pixel_count() * hdu.pixels.element_bytes;
  for (std::int64_t start = 0; start < bytes; start += rows * item_bytes) {
    const std::string list = input.bytes.read_text(hdu.data_offset + start, rows * item_bytes);
    for_each_block(rows, 1 + (1 << 20) / item_bytes, [&](std::int64_t first, std::int64_t last) {
      std::string sorted;
      for (std::int64_t i = first; i < last; ++i)
        sorted.append(list, order[i] * item_bytes, item_bytes);
      output.write(offset + start + first * item_bytes, sorted);
    });
  }
  const std::int64_t end = offset + io::fits::padded_to_blocks(bytes);
  output.write(offset + bytes, std::string(end - offset - bytes, '\0'));
  return end;
}

}  // namespace

void write_sorted_input(const io::OutputFile& output, const std::string& input, Backend backend,
                        double sigma) {
  const io::sky::Observation observation({input}, {}, {});
  const io::sky::SampleTable& table = observation.tables()[0];
  SKERRY_REQUIRE(table.layout == io::sky::Layout::hcgrid,
                 input << ": --sorted_file needs an input in HCGrid's layout, not a table");
  std::vector<double> lon(table.rows);
  std::vector<double> lat(table.rows);
  observation.read<double>(0, table.rows, 0, 0, {lon.data(), lat.data(), nullptr, nullptr});
  const auto order = grid::detail::healpix_order(backend, lon, lat, sigma);
  const io::fits::File& file = *table.file;
  const std::int64_t next =
      copy_reordered(file, file.hdus[0], table.data.field.row_bytes, order, output, 0);
  copy_reordered(file, file.hdus[1], table.lon.row_bytes, order, output, next);
}

}  // namespace skerry::workflows

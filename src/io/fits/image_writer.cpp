#include "io/fits/image_writer.hpp"

#include "io/byte_order.hpp"

#include <memory>

namespace skerry::io::fits {

ImageWriter::ImageWriter(const OutputFile& file, std::int64_t offset, int pixel_bytes,
                         const std::vector<std::int64_t>& axes, const Header& cards)
    : file_(file), offset_(offset) {
  offset == 0 ? header_.set_true("SIMPLE") : header_.set_text("XTENSION", "IMAGE");
  header_.set_integer("BITPIX", std::int64_t{-8} * pixel_bytes);
  header_.set_integer("NAXIS", static_cast<std::int64_t>(axes.size()));
  std::int64_t bytes = pixel_bytes;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    header_.set_integer("NAXIS" + std::to_string(axis + 1), axes[axis]);
    bytes *= axes[axis];
  }
  if (offset == 0) {
    header_.set_true("EXTEND");
  } else {
    header_.set_integer("PCOUNT", 0);
    header_.set_integer("GCOUNT", 1);
  }
  header_.add_cards(cards);
  header_.set_number("DATAMIN", 0);
  header_.set_number("DATAMAX", 0);
  data_offset_ = offset + static_cast<std::int64_t>(header_.bytes().size());
  end_ = data_offset_ + padded_to_blocks(bytes);
}

template <class Real>
void ImageWriter::write(std::int64_t first_pixel, std::int64_t count, const Real* values) const {
  constexpr std::int64_t size = sizeof(Real);
  const std::unique_ptr<char[]> bytes(new char[count * size]);
  char* to = bytes.get();
  for (std::int64_t i = 0; i < count; ++i) copy_big_endian<size>(to + i * size, values + i);
  file_.write(data_offset_ + first_pixel * size, to, count * size);
}

template void ImageWriter::write(std::int64_t, std::int64_t, const float*) const;
template void ImageWriter::write(std::int64_t, std::int64_t, const double*) const;

void ImageWriter::write_header(double low, double high) {
  if (low <= high) {
    header_.set_number("DATAMIN", low);
    header_.set_number("DATAMAX", high);
  } else {
    header_.remove_if([](const std::string& key) { return key == "DATAMIN" || key == "DATAMAX"; });
    header_.add_card("");  // blank cards keep the header's length
    header_.add_card("");
  }
  file_.write(offset_, header_.bytes());
}

}  // namespace skerry::io::fits

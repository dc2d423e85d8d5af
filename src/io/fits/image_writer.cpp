#include "io/fits/image_writer.hpp"

#include "io/byte_order.hpp"

#include <skerry/core/error.hpp>

#include <fitsio.h>

#include <array>
#include <memory>

namespace skerry::io::fits {

ImageWriter::ImageWriter(const OutputFile& file, std::int64_t offset, int pixel_bytes,
                         const std::vector<std::int64_t>& axes, const Header& cards)
    : file_(file), offset_(offset) {
  fitsfile* model = nullptr;
  int status = 0;
  std::vector<LONGLONG> lengths(axes.begin(), axes.end());
  fits_create_file(&model, "mem://", &status);
  if (offset > 0) fits_create_img(model, BYTE_IMG, 0, nullptr, &status);
  fits_create_imgll(model, -8 * pixel_bytes, static_cast<int>(axes.size()), lengths.data(),
                    &status);
  int count = 0;
  if (status == 0) fits_get_hdrspace(model, &count, nullptr, &status);
  for (int number = 1; number <= count; ++number) {
    std::array<char, FLEN_CARD> card{};
    fits_read_record(model, number, card.data(), &status);
    header_.add_card(card.data());
  }
  fits_modify_key_lng(model, "NAXIS1", 0, nullptr,
                      &status);  // or closing would allocate the pixels
  if (model) fits_close_file(model, &status);
  if (status != 0) throw Error(file.path() + ": CFITSIO's error " + std::to_string(status));
  header_.add_cards(cards);
  header_.set_number("DATAMIN", 0);
  header_.set_number("DATAMAX", 0);
  data_offset_ = offset + static_cast<std::int64_t>(header_.bytes().size());
  std::int64_t bytes = pixel_bytes;
  for (const std::int64_t length : axes) bytes *= length;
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

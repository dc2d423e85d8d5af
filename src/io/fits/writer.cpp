#include "io/fits/writer.hpp"

#include "io/byte_order.hpp"
#include "io/fits/memory_file.hpp"

#include <skerry/core/error.hpp>

#include <array>
#include <memory>

namespace skerry::io::fits {

ImageWriter::ImageWriter(const OutputFile& file, std::int64_t offset, int pixel_bytes,
                         const std::vector<std::int64_t>& axes, const Header& cards)
    : file_(file), offset_(offset) {
  MemoryFile model;
  std::vector<LONGLONG> lengths(axes.begin(), axes.end());
  if (offset > 0) fits_create_img(model.handle, BYTE_IMG, 0, nullptr, &model.status);
  fits_create_imgll(model.handle, -8 * pixel_bytes, static_cast<int>(axes.size()), lengths.data(),
                    &model.status);
  int count = 0;
  fits_get_hdrspace(model.handle, &count, nullptr, &model.status);
  for (int number = 1; number <= count; ++number) {
    std::array<char, FLEN_CARD> card{};
    fits_read_record(model.handle, number, card.data(), &model.status);
    header_.add_card(card.data());
  }
  // Or closing the model would allocate its pixels.
  fits_modify_key_lng(model.handle, "NAXIS1", 0, nullptr, &model.status);
  if (model.status != 0) throw Error(file.path() + ": " + model.cause());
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

// NOLINTNEXTLINE(performance-unnecessary-value-param): CFITSIO takes nothing as const
void write_table(const std::string& path, std::int64_t rows, std::vector<TableColumn> columns,
                 const Header& cards) {
  MemoryFile file;
  fits_create_tbl(file.handle, BINARY_TBL, rows, 0, nullptr, nullptr, nullptr, nullptr,
                  &file.status);
  int number = 0;
  for (auto& [name, form, values] : columns) {
    fits_insert_col(file.handle, ++number, name.data(), form.data(), &file.status);
    fits_write_col_dbl(file.handle, number, 1, 1, static_cast<LONGLONG>(values.size()),
                       values.data(), &file.status);
  }
  for (const std::string& card : cards.cards())
    fits_write_record(file.handle, card.c_str(), &file.status);
  fits_flush_file(file.handle, &file.status);
  if (file.status != 0) throw Error(path + ": " + file.cause());
  write_file(path, std::string(static_cast<const char*>(file.bytes), file.handle->Fptr->filesize));
}

}  // namespace skerry::io::fits

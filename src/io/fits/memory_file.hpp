#pragma once

#include "io/text_file.hpp"

#include <fitsio.h>

#include <array>
#include <cstdlib>
#include <new>
#include <string>

namespace skerry::io::fits {

/// A new FITS file in memory. CFITSIO gets no other, so it never takes a path for a URL or a
/// filter.
struct MemoryFile {
  MemoryFile() {
    fits_clear_errmsg();
    if (fits_create_memfile(&handle, &bytes, &size, 0, std::realloc, &status) != 0)
      throw std::bad_alloc();
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() {
    fits_close_file(handle, &status);
    std::free(bytes);
  }

  /// CFITSIO's words for `status`.
  std::string cause() const {
    std::array<char, FLEN_ERRMSG> text{};
    if (fits_read_errmsg(text.data()) == 0) fits_get_errstatus(status, text.data());
    return printable(text.data());
  }

  fitsfile* handle = nullptr;
  int status = 0;
  void* bytes = nullptr;
  std::size_t size = 0;
};

}  // namespace skerry::io::fits

#pragma once

// GDAL brings over a hundred libraries, so it is loaded on first use: other jobs start without it.

namespace skerry::io {

/// Throws Error if the library cannot be loaded.
void* gdal_symbol(const char* name);

}  // namespace skerry::io

/// A function of GDAL's C interface, whose header must be included.
#define SKERRY_GDAL(name) (reinterpret_cast<decltype(&(name))>(skerry::io::gdal_symbol(#name)))

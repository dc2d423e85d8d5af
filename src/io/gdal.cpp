#include "io/gdal.hpp"

#include "io/gdal_library.hpp"

#include <skerry/core/error.hpp>

#include <cpl_error.h>
#include <dlfcn.h>

#include <string>

namespace skerry::io {
namespace {

void* checked(void* found) {
  if (found == nullptr) throw Error(std::string("cannot load GDAL: ") + dlerror());
  return found;
}

void* load() {
  void* library = checked(dlopen(SKERRY_GDAL_LIBRARY, RTLD_LAZY));
  // The callers say what is wrong, with the file and the place.
  reinterpret_cast<decltype(&CPLSetErrorHandler)>(checked(dlsym(library, "CPLSetErrorHandler")))(
      [](CPLErr, CPLErrorNum, const char*) {});
  return library;
}

}  // namespace

void* gdal_symbol(const char* name) {
  static void* const library = load();
  return checked(dlsym(library, name));
}

}  // namespace skerry::io

#include "io/gdal.hpp"

#include "io/gdal_library.hpp"

#include <skerry/core/error.hpp>

#include <cpl_error.h>
#include <cpl_vsi.h>
#include <dlfcn.h>
#include <gdal_frmts.h>
#include <ogr_srs_api.h>
#include <sys/mman.h>

#include <array>
#include <regex>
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
  // With PROJ_NETWORK=ON, which conda sets, PROJ would download the grids of a datum shift.
  reinterpret_cast<decltype(&OSRSetPROJEnableNetwork)>(
      checked(dlsym(library, "OSRSetPROJEnableNetwork")))(0);
  return library;
}

void* loaded_library() {
  static void* const library = load();
  return library;
}

}  // namespace

void* gdal_symbol(const char* name) { return checked(dlsym(loaded_library(), name)); }

GDALDriverH gdal_driver(const std::string& name) {
  // A driver that is not in the library is a plugin, as conda-forge's for NetCDF is.
  void* built_in = dlsym(loaded_library(), ("GDALRegister_" + name).c_str());
  if (built_in != nullptr)
    reinterpret_cast<decltype(&GDALRegister_GTiff)>(built_in)();
  else if (SKERRY_GDAL(GDALGetDriverByName)(name.c_str()) == nullptr)
    SKERRY_GDAL(GDALAllRegister)();
  GDALDriverH driver = SKERRY_GDAL(GDALGetDriverByName)(name.c_str());
  if (driver == nullptr) throw Error("GDAL (" SKERRY_GDAL_LIBRARY ") has no " + name + " driver");
  return driver;
}

GdalDataset::GdalDataset(const InputFile& file, const std::string& driver,
                         const std::string& variable)
    : name_("/vsimem/skerry" + std::to_string(reinterpret_cast<std::uintptr_t>(this))),
      mapping_(file.map()),
      bytes_(file.size()) {
  gdal_driver(driver);
  auto* bytes = static_cast<GByte*>(mapping_.get());
  SKERRY_GDAL(VSIFCloseL)(SKERRY_GDAL(VSIFileFromMemBuffer)(name_.c_str(), bytes, file.size(), 0));
  const std::array<const char*, 2> allowed = {driver.c_str(), nullptr};
  const std::string whole = variable.empty() ? name_ : "NETCDF:\"" + name_ + "\":" + variable;
  SKERRY_GDAL(CPLErrorReset)();
  handle_ =
      SKERRY_GDAL(GDALOpenEx)(whole.c_str(), GDAL_OF_RASTER, allowed.data(), nullptr, nullptr);
}

GdalDataset::~GdalDataset() {
  if (handle_ != nullptr) SKERRY_GDAL(GDALClose)(handle_);
  SKERRY_GDAL(VSIUnlink)(name_.c_str());
}

void GdalDataset::forget() const {
  GDALRasterBandH band = SKERRY_GDAL(GDALGetRasterBand)(handle_, 1);
  for (GDALRasterBandH own : {band, SKERRY_GDAL(GDALGetMaskBand)(band)})
    SKERRY_GDAL(GDALFlushRasterCache)(own);
  ::madvise(mapping_.get(), bytes_, MADV_DONTNEED);
}

std::string GdalDataset::cause() const {
  return std::regex_replace(SKERRY_GDAL(CPLGetLastErrorMsg)(),
                            std::regex(R"((/vsimem/)?skerry\d+[,:]? ?|\n)"), "");
}

}  // namespace skerry::io

// The entry points of Michalakes & Vachharajani's (2008) CUDA wrapper, in Fortran's three
// manglings. Their callers ignore the result, so an error stops the program.

#include <skerry/wsm5/wsm5.h>

#include "wsm5/tile.hpp"

#include <cstdio>
#include <cstdlib>
#include <mutex>

namespace {

int or_stop(int status) {
  if (status == 0) return 0;
  static std::mutex first_to_stop;  // threads that exit at the same time would crash
  first_to_stop.lock();
  std::fprintf(stderr, "skerry wsm5: %s\n", skerry_wsm5_error());
  std::exit(status);
}

}  // namespace

extern "C" {

int wsm5_gpu_init_(const int* /*myproc*/, const int* /*nproc*/, const int* mydevice) {
  return or_stop(skerry_wsm5_init(nullptr, *mydevice, nullptr));
}

int get_wsm5_gpu_levels_(int* retval) {
  *retval = skerry::wsm5::detail::max_levels;
  return 0;
}

int wsm5_host_(float* th, const float* pii, float* q, float* qc, float* qi, float* qr, float* qs,
               const float* den, const float* p, const float* delz, const float* delt, float* rain,
               float* rainncv, float* sr, float* snow, float* snowncv, const int* /*ids*/,
               const int* /*ide*/, const int* /*jds*/, const int* /*jde*/, const int* /*kds*/,
               const int* /*kde*/, const int* ims, const int* ime, const int* jms, const int* jme,
               const int* kms, const int* kme, const int* ips, const int* ipe, const int* jps,
               const int* jpe, const int* kps, const int* kpe) {
  const skerry_wsm5_arrays arrays{th,      q,       qc,      qi,      qr,      qs, pii,
                                  den,     p,       delz,    rain,    rainncv, sr, snow,
                                  snowncv, nullptr, nullptr, nullptr, nullptr};
  const skerry_wsm5_bounds bounds{*ims, *ime, *jms, *jme, *kms, *kme,
                                  *ips, *ipe, *jps, *jpe, *kps, *kpe};
  return or_stop(skerry_wsm5_step(sizeof(float), &arrays, &bounds, *delt, nullptr));
}

// NOLINTBEGIN(bugprone-reserved-identifier): f2c and g77 append two underscores
decltype(wsm5_gpu_init_) wsm5_gpu_init __attribute__((alias("wsm5_gpu_init_")));
decltype(wsm5_gpu_init_) wsm5_gpu_init__ __attribute__((alias("wsm5_gpu_init_")));
decltype(get_wsm5_gpu_levels_) get_wsm5_gpu_levels __attribute__((alias("get_wsm5_gpu_levels_")));
decltype(get_wsm5_gpu_levels_) get_wsm5_gpu_levels__ __attribute__((alias("get_wsm5_gpu_levels_")));
decltype(wsm5_host_) wsm5_host __attribute__((alias("wsm5_host_")));
decltype(wsm5_host_) wsm5_host__ __attribute__((alias("wsm5_host_")));
// NOLINTEND(bugprone-reserved-identifier)
}

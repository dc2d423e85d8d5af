#include "bindings/c/microphysics_service.hpp"
#include "core/gpu_memory.hpp"

#include <skerry/wsm5/wsm5.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

using skerry::microphysics::SchemeName;
using skerry::microphysics::Service;
using skerry::microphysics::status_of;

namespace {

skerry_wsm6_arrays without_graupel(const skerry_wsm5_arrays& a) {
  return {a.th,    a.q,     a.qc,        a.qi,       a.qr,      a.qs,      nullptr, a.pii,
          a.den,   a.p,     a.delz,      a.rain,     a.rainncv, a.sr,      a.snow,  a.snowncv,
          nullptr, nullptr, a.refl_10cm, a.re_cloud, a.re_ice,  a.re_snow, nullptr, nullptr};
}

int or_stop(int status) {
  if (status == 0) return 0;
  static std::mutex first_to_stop;  // threads that exit at the same time would crash
  first_to_stop.lock();
  std::fprintf(stderr, "skerry wsm5: %s\n", skerry_wsm5_error());
  std::exit(status);
}

}  // namespace

void skerry_wsm5_default_constants(skerry_wsm5_constants* constants) {
  const skerry::wsm5::Constants defaults;
  std::memcpy(constants, &defaults, sizeof defaults);
}

void skerry_wsm5_default_radii(skerry_wsm5_radii* radii) {
  const skerry::microphysics::RadiusLimits limits;
  *radii = {limits.cloud.background, limits.ice.background, limits.snow.background,
            limits.cloud.most,       limits.ice.most,       limits.snow.most};
}

int skerry_wsm5_init(const char* backend, int device, const skerry_wsm5_constants* constants) {
  return status_of([&] { Service::get().init(SchemeName::wsm5, backend, device, constants); });
}

int skerry_wsm5_set_radii(const skerry_wsm5_radii* radii) {
  return status_of([&] { Service::get().set_radii(SchemeName::wsm5, radii); });
}

const char* skerry_wsm5_description() { return Service::get().description(SchemeName::wsm5); }

int skerry_wsm5_step(int real_bytes, const skerry_wsm5_arrays* arrays,
                     const skerry_wsm5_bounds* bounds, double dt,
                     const skerry_wsm5_constants* constants) {
  return status_of([&] {
    const auto all = without_graupel(arrays ? *arrays : skerry_wsm5_arrays{});
    Service::get().run(
        {SchemeName::wsm5, real_bytes, arrays ? &all : nullptr, bounds, dt, constants, nullptr});
  });
}

int skerry_wsm5_pin(void* array, size_t bytes) {
  return status_of([&] {
    if (!skerry::is_gpu_backend(Service::get().backend())) return;
    skerry::use_kokkos_gpu_on_this_thread();
    skerry::pin(array, bytes);
  });
}

int skerry_wsm5_unpin(void* array) {
  return status_of([&] {
    if (skerry::is_gpu_backend(Service::get().backend())) skerry::unpin(array);
  });
}

// The entry points of Michalakes & Vachharajani's (2008) CUDA wrapper, in Fortran's three
// manglings. Their callers ignore the result, so an error stops the program.
extern "C" {

int wsm5_gpu_init_(const int* /*myproc*/, const int* /*nproc*/, const int* mydevice) {
  return or_stop(skerry_wsm5_init(nullptr, *mydevice, nullptr));
}

int get_wsm5_gpu_levels_(int* retval) {
  *retval = skerry::microphysics::max_levels;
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

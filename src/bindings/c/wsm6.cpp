#include "bindings/c/microphysics_service.hpp"

#include <skerry/wsm6/wsm6.h>

using skerry::microphysics::SchemeName;
using skerry::microphysics::Service;
using skerry::microphysics::status_of;

void skerry_wsm6_default_constants(skerry_wsm6_constants* constants) {
  skerry_wsm5_default_constants(constants);
}

void skerry_wsm6_default_radii(skerry_wsm6_radii* radii) { skerry_wsm5_default_radii(radii); }

int skerry_wsm6_init(const char* backend, int device, const skerry_wsm6_constants* constants,
                     int hail_opt) {
  return status_of(
      [&] { Service::get().init(SchemeName::wsm6, backend, device, constants, hail_opt); });
}

const char* skerry_wsm6_description() { return Service::get().description(SchemeName::wsm6); }

int skerry_wsm6_step(int real_bytes, const skerry_wsm6_arrays* arrays,
                     const skerry_wsm6_bounds* bounds, double dt,
                     const skerry_wsm6_constants* constants, const skerry_wsm6_radii* radii) {
  return status_of([&] {
    Service::get().run({SchemeName::wsm6, real_bytes, arrays, bounds, dt, constants, radii});
  });
}

int skerry_wsm6_diagnose(int real_bytes, const skerry_wsm6_arrays* arrays,
                         const skerry_wsm6_bounds* bounds, const skerry_wsm6_constants* constants,
                         const skerry_wsm6_radii* radii) {
  return status_of([&] {
    Service::get().run({SchemeName::wsm6, real_bytes, arrays, bounds, {}, constants, radii});
  });
}

int skerry_wsm6_pin(void* array, size_t bytes) { return skerry_wsm5_pin(array, bytes); }
int skerry_wsm6_unpin(void* array) { return skerry_wsm5_unpin(array); }
const char* skerry_wsm6_error() { return skerry_wsm5_error(); }

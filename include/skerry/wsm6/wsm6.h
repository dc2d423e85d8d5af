/* WSM6 for C and Fortran: WRF's or MPAS's arrays, on the host or on the GPU.
 *
 * The conventions, and whatever has no comment here, are those of wsm5.h. The two schemes share
 * the backend, the GPU and the pinned arrays, and each keeps its own constants. */
#ifndef SKERRY_WSM6_WSM6_H
#define SKERRY_WSM6_WSM6_H

#include <skerry/wsm5/wsm5.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Macros, since a typedef could not follow `struct`. */
#define skerry_wsm6_constants skerry_wsm5_constants
#define skerry_wsm6_bounds skerry_wsm5_bounds
#define skerry_wsm6_radii skerry_wsm5_radii

/* snow and all after it may be NULL. So may pii, and th then holds the temperature. */
struct skerry_wsm6_arrays {
  void *th, *q, *qc, *qi, *qr, *qs, *qg;
  const void *pii, *den, *p, *delz;
  void *rain, *rainncv, *sr, *snow, *snowncv, *graupel, *graupelncv;
  void *refl_10cm, *re_cloud, *re_ice, *re_snow, *rainprod, *evapprod;
};

void skerry_wsm6_default_constants(struct skerry_wsm6_constants* constants);
void skerry_wsm6_default_radii(struct skerry_wsm6_radii* radii);

/* `hail_opt` is 1 for hail, and 0 for graupel. */
int skerry_wsm6_init(const char* backend, int device, const struct skerry_wsm6_constants* constants,
                     int hail_opt);

const char* skerry_wsm6_description(void);

/* NULL `radii` are WRF's. */
int skerry_wsm6_step(int real_bytes, const struct skerry_wsm6_arrays* arrays,
                     const struct skerry_wsm6_bounds* bounds, double dt,
                     const struct skerry_wsm6_constants* constants,
                     const struct skerry_wsm6_radii* radii);

/* Fills those of refl_10cm and the radii that are given, and changes nothing else. Reflectivity
 * needs th, q, qr, qs, qg and p; the radii need th, qc, qi, qs and den. Arrays that the host can
 * read are worked on by the calling thread, whatever the backend. */
int skerry_wsm6_diagnose(int real_bytes, const struct skerry_wsm6_arrays* arrays,
                         const struct skerry_wsm6_bounds* bounds,
                         const struct skerry_wsm6_constants* constants,
                         const struct skerry_wsm6_radii* radii);

int skerry_wsm6_pin(void* array, size_t bytes);
int skerry_wsm6_unpin(void* array);
const char* skerry_wsm6_error(void);

#ifdef __cplusplus
}
#endif

#endif

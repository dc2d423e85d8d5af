/* WSM5 for C and Fortran: WRF's arrays, on the host or on the GPU.
 *
 * Functions return 0, 1 for a failure or 2 for wrong arguments; skerry_wsm5_error then has the
 * message. Many threads may call skerry_wsm5_step at once, on different tiles. There is no call
 * to finalise. */
#ifndef SKERRY_WSM5_WSM5_H
#define SKERRY_WSM5_WSM5_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* As skerry::wsm5::Constants, in constants.hpp. */
struct skerry_wsm5_constants {
  double cpd, cpv, cliq, cice, rv, ep2, t0c, psat, xlv0, xls, xlf0, den0, denr, dens, qmin;
};

/* Inclusive. The arrays span the memory bounds; only the tile is read and written. */
struct skerry_wsm5_bounds {
  int ims, ime, jms, jme, kms, kme;
  int its, ite, jts, jte, kts, kte;
};

/* All float or all double, with i fastest: (i, k, j) or (i, j). scheme.hpp gives their meanings.
 * Each may be ordinary, pinned or GPU memory. snow, snowncv and the last four may be NULL. */
struct skerry_wsm5_arrays {
  void *th, *q, *qc, *qi, *qr, *qs;
  const void *pii, *den, *p, *delz;
  void *rain, *rainncv, *sr, *snow, *snowncv;
  void *refl_10cm, *re_cloud, *re_ice, *re_snow;
};

/* The effective radii of cloud water, cloud ice and snow in a cell without them, and the largest
 * that they may be, in m. */
struct skerry_wsm5_radii {
  double re_qc_bg, re_qi_bg, re_qs_bg;
  double re_qc_max, re_qi_max, re_qs_max;
};

/* WRF's values. */
void skerry_wsm5_default_constants(struct skerry_wsm5_constants* constants);
void skerry_wsm5_default_radii(struct skerry_wsm5_radii* radii);

/* Starts Kokkos, unless the host has, so call it outside any parallel region. `backend` is "cuda",
 * "hip", "openmp" or "serial"; NULL takes $SKERRY_BACKEND, else the fastest. `device` is a GPU's
 * number; -1 takes $SKERRY_DEVICE, else one by the rank on this host. Later calls keep the first's
 * GPU. The size distributions and derived constants come from `constants`, or WRF's if it is NULL.
 */
int skerry_wsm5_init(const char* backend, int device,
                     const struct skerry_wsm5_constants* constants);

/* Sets the radii's limits for all later steps. */
int skerry_wsm5_set_radii(const struct skerry_wsm5_radii* radii);

/* A line for the host's log, such as "skerry 0.1.0 runs WSM5 on GPU 0, NVIDIA H100". It is empty
 * before skerry_wsm5_init, and lasts until this thread asks for another. */
const char* skerry_wsm5_description(void);

/* Advances a tile by `dt` seconds, and returns when the arrays hold the result. `real_bytes` is 4
 * or 8. NULL `constants` are those of skerry_wsm5_init, which is called if it has not been. */
int skerry_wsm5_step(int real_bytes, const struct skerry_wsm5_arrays* arrays,
                     const struct skerry_wsm5_bounds* bounds, double dt,
                     const struct skerry_wsm5_constants* constants);

/* Lets the GPU reach a host array directly, so that the host's threads copy nothing. Unpin it
 * before it is freed. Both do nothing on a CPU backend. */
int skerry_wsm5_pin(void* array, size_t bytes);
int skerry_wsm5_unpin(void* array);

/* The message of this thread's last failure. */
const char* skerry_wsm5_error(void);

#ifdef __cplusplus
}
#endif

#endif

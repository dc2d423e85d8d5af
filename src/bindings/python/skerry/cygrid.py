"""Convolution gridding on the sphere, with the interface of cygrid (Winkel, Lenz & Floer 2016).

In a script, replace ``import cygrid`` with ``from skerry import cygrid``.
"""

import math
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._arrays import Array, Place, extremes, type_of, writable
from ._core import InputError
from ._runtime import Owned, backend_named, call, kernels_for, pieces, require_module, worker

require_module("grid")
__all__ = ["Cygrid", "ShapeError", "SlGrid", "WcsGrid", "produce_mock_data"]

_KERNELS = ("gauss1d", "gauss2d", "tapered_sinc", "gaussbessel")
_Quantity: TypeAlias = _core.Quantity


class ShapeError(Exception):
    """The shapes of the arrays do not match."""


def _require_positions(lons: Array, lats: Array) -> None:
    if lons.ndim != 1 or lons.shape != lats.shape:
        raise ShapeError(
            "longitudes and latitudes must have one axis of one length, "
            f"not the shapes {tuple(lons.shape)} and {tuple(lats.shape)}"
        )


class _Kernel(NamedTuple):
    name: str
    parameters: tuple[float, ...]
    support: float


class _Sums:
    """The library's gridder, for arrays of any place and type.

    The gridder skips a value, in its channel, if that or its weight is not finite. Unless blanks
    are to be skipped, each makes the sums within its reach NaN, as in cygrid.
    """

    def __init__(self, grid: "Cygrid", channels: int, kernel: _Kernel) -> None:
        self._backend, self._real, self._skips_blanks = grid._backend, grid._real, grid._skips_nan
        self._channels, self._count = channels, grid._lon.size
        row_length = grid._lon.shape[-1] if grid._lon.ndim == 2 else 0
        self._targets = (grid._lon.ravel(), grid._lat.ravel(), row_length, channels)
        self._gridder = self._new_gridder(kernel)
        self._blanks: dict[_Quantity, Owned] = {}  # count those that spoil SUM, or WEIGHT too

    def _new_gridder(self, kernel: _Kernel) -> Owned:
        make = kernels_for(self._real).make_gridder
        return Owned(call(make, self._backend, *self._targets, kernel))

    def _planes(self, gridder: Owned, quantity: _Quantity, place: Place) -> Array:
        planes = place.empty((self._channels, self._count), self._real)
        gridder.read(quantity, planes)
        return planes

    def add(self, kernel: _Kernel, place: Place, samples: Sequence[Array]) -> None:
        """`samples` are lon, lat, values as (rows, channels), and weights or None."""
        for part in pieces(len(samples[0]), self._channels + 16, 1 << 26, self._backend):
            lon, lat = (place.convert(array[part], np.float64) for array in samples[:2])
            values = place.convert(samples[2][part], self._real)
            weights = place.convert([] if samples[3] is None else samples[3][part], self._real)
            if not self._skips_blanks:
                values = self._count_blanks(_Quantity.SUM, kernel, place, lon, lat, values)
                weights = self._count_blanks(_Quantity.WEIGHT, kernel, place, lon, lat, weights)
            self._gridder.add(kernel, lon, lat, values, weights)

    def _count_blanks(
        self, spoilt: _Quantity, kernel: _Kernel, place: Place, lon: Array, lat: Array, array: Array
    ) -> Array:
        """Returns the array with 0 for each blank, so that a blank value's weight still counts."""
        library = place.library
        if all(map(math.isfinite, extremes(array, self._backend))):
            return array
        is_blank = ~library.isfinite(array)
        rows = is_blank.any(1)
        marks = place.zeros((int(rows.sum()), self._channels), self._real)
        marks += is_blank[rows]
        flat = _Kernel("gauss1d", (10 * kernel.support,), kernel.support)
        if spoilt not in self._blanks:
            self._blanks[spoilt] = self._new_gridder(flat)
        self._blanks[spoilt].add(flat, lon[rows], lat[rows], marks, place.empty((0,), self._real))
        return library.nan_to_num(array, nan=0.0, posinf=0.0, neginf=0.0)

    def read(self, quantity: _Quantity, place: Place) -> Array:
        """As (channels, targets)."""
        planes = self._planes(self._gridder, quantity, place)
        for spoilt, blanks in self._blanks.items():
            if quantity != _Quantity.WEIGHT or spoilt == _Quantity.WEIGHT:
                planes[self._planes(blanks, _Quantity.SUM, place) > 0] = np.nan
        return planes

    def clear(self) -> None:
        self._gridder.clear()
        self._blanks.clear()


class Cygrid:
    """What WcsGrid and SlGrid share. Both take these keywords:

    `dtype` is that of the sums, float32 (the default) or float64. `datacube` and `weightcube` are
    arrays to add the sums and the weights to, in place. With `skip_nan`, a value that is not
    finite, or whose weight is not, is left out; otherwise it makes the targets within its reach
    NaN. `backend` is as in skerry.configure. `dbg_messages` has no effect.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError("use WcsGrid or SlGrid")

    def _set_up(
        self,
        targets: tuple[NDArray[np.float64], NDArray[np.float64]],
        /,
        dtype: DTypeLike = np.float32,
        datacube: Array | None = None,
        weightcube: Array | None = None,
        dbg_messages: bool = False,
        skip_nan: bool = False,
        backend: str | None = None,
        **ignored: Any,
    ) -> None:
        for name in ignored:  # cygrid accepts any, and old scripts pass some that it has dropped
            warnings.warn(f"the keyword {name} has no effect", stacklevel=3)
        self._lon, self._lat = targets
        self._real, self._skips_nan = np.dtype(dtype), skip_nan
        self._backend = backend_named(backend)
        self._kernel: _Kernel | None = None
        self._sums: _Sums | None = None
        self._shape: tuple[int, ...] = ()
        self._place = Place()
        # Once the caller holds these, every call moves its sums into them.
        self._datacube, self._weightcube = datacube, weightcube

    def set_kernel(
        self,
        kernel_type: str,
        kernel_params: float | Sequence[float] | NDArray[Any],
        sphere_radius: float,
        hpx_max_resolution: float | None = None,
    ) -> None:
        """Choose the kernel for later samples, cut off at `sphere_radius`. Widths are in degrees.

        gauss1d takes (sigma), gauss2d (sigma, sigma across, bearing in radians), and tapered_sinc
        and gaussbessel (width, a, b). `hpx_max_resolution` has no effect.
        """
        if kernel_type not in _KERNELS:
            raise TypeError(f"unknown kernel {kernel_type!r}; use one of {', '.join(_KERNELS)}")
        parameters = tuple(float(value) for value in np.ravel(kernel_params))
        kernel = _Kernel(kernel_type, parameters, min(float(sphere_radius), 180))
        _core.check_kernel(kernel)
        self._kernel = kernel

    def grid(self, lons: Array, lats: Array, data: Array, weights: Array = None) -> None:
        """Add N samples at `lons` and `lats` [degrees].

        `data` has the shape (N,) + E, and the first call fixes E. `weights` has the shape of
        `data`, or (N,). The results are CuPy or PyTorch arrays if the first call's `data` is.
        """
        if self._kernel is None:
            raise RuntimeError("call set_kernel before grid")
        place = Place.of([data, weights, lons, lats])
        lons, lats = place.convert(lons, np.float64), place.convert(lats, np.float64)
        data = place.view(data)
        _require_positions(lons, lats)
        count, shape = len(lons), tuple(data.shape)
        if shape[:1] != (count,) or 0 in shape[1:]:
            raise ShapeError(f"data has the shape {shape}, but there are {count} positions")
        if weights is not None:
            weights = place.view(weights)
            if (given := tuple(weights.shape)) not in (shape, (count,)):
                raise ShapeError(f"weights has the shape {given}, but data has {shape}")
        if any(a is not None and not type_of(a).isnative for a in (data, weights)):
            warnings.warn("converting the data to this machine's byte order", stacklevel=2)
        self._require_latitudes(lons, lats, place)
        sums = self._sums_for(shape[1:], self._kernel, place)

        channels = math.prod(shape[1:])
        if weights is not None:
            weights = weights.reshape(count, channels if weights.ndim > 1 else 1)
        try:
            sums.add(self._kernel, place, (lons, lats, data.reshape(count, channels), weights))
        finally:
            self._move_to_cubes(sums)

    def _require_latitudes(self, lons: Array, lats: Array, place: Place) -> None:
        """Of the whole call, before any of its pieces is added."""
        if all(abs(value) <= 90 for value in extremes(lats, self._backend)):
            return
        finite = place.library.isfinite
        is_wrong = finite(lons) & finite(lats) & (abs(lats) > 90)
        if is_wrong.any():
            raise InputError(
                f"the latitude of sample {int((is_wrong * 1).argmax())} (from 0) is outside "
                "[-90, 90]; are longitude and latitude swapped?"
            )

    def _sums_for(self, extra: tuple[int, ...], kernel: _Kernel, place: Place) -> _Sums:
        shape = extra + self._lon.shape
        if self._sums is not None:
            if shape != self._shape:
                raise ShapeError(f"these data make a cube of {shape}, but it is of {self._shape}")
            return self._sums
        given = {"datacube": self._datacube, "weightcube": self._weightcube}
        cubes = {name: cube for name, cube in given.items() if cube is not None}
        self._place = Place.of(cubes.values()) if cubes else place
        cubes = {name: writable(name, cube, self._place) for name, cube in cubes.items()}
        if len({type_of(cube) for cube in cubes.values()}) > 1:
            raise TypeError("datacube and weightcube must be of one type")
        for name, cube in cubes.items():
            if tuple(cube.shape) != shape:
                raise ShapeError(f"{name} has the shape {tuple(cube.shape)}, but needs {shape}")
            if type_of(cube) != self._real:
                warnings.warn(f"using {name}'s {type_of(cube)}, not {self._real}", stacklevel=3)
                self._real = type_of(cube)
        self._sums, self._shape = _Sums(self, math.prod(extra), kernel), shape
        self._datacube, self._weightcube = cubes.get("datacube"), cubes.get("weightcube")
        if cubes:
            self._make_cubes()
        return self._sums

    def _started(self) -> _Sums:
        if self._sums is None:
            raise RuntimeError("there is no cube before the first call of grid")
        return self._sums

    def _make_cubes(self) -> tuple[Array, Array]:
        sums, is_new = self._started(), self._datacube is None or self._weightcube is None
        if self._datacube is None:
            self._datacube = self._place.zeros(self._shape, self._real)
        if self._weightcube is None:
            self._weightcube = self._place.zeros(self._shape, self._real)
        if is_new:
            self._move_to_cubes(sums)
        return self._datacube, self._weightcube

    def _move_to_cubes(self, sums: _Sums) -> None:
        if self._datacube is not None:
            self._datacube += sums.read(_Quantity.SUM, self._place).reshape(self._shape)
            self._weightcube += sums.read(_Quantity.WEIGHT, self._place).reshape(self._shape)
            sums.clear()

    def get_datacube(self) -> Array:
        """Return the map or cube as a new array of E + the targets' shape; NaN without weight."""
        sums = self._started()
        if self._datacube is None:
            return sums.read(_Quantity.MEAN, self._place).reshape(self._shape)
        with np.errstate(divide="ignore", invalid="ignore"):
            return self._datacube / self._weightcube

    def get_unweighted_datacube(self) -> Array:
        """Return the sums of kernel, weight and value. The array follows later calls."""
        return self._make_cubes()[0]

    def get_weights(self) -> Array:
        """Return the sums of kernel and weight. The array follows later calls."""
        return self._make_cubes()[1]

    def clear_data_and_weights(self) -> None:
        """Set the sums to 0. Their shape stays."""
        if self._sums is not None:
            self._sums.clear()
        for cube in (self._datacube, self._weightcube):
            if cube is not None:
                cube[...] = 0

    def clear_cache(self) -> None:
        """Do nothing: no cache grows with the samples."""

    def set_num_threads(self, nthreads: int) -> None:
        """Set the host threads, if this process has computed nothing yet."""
        if not worker.has_started:
            worker.threads = max(nthreads, 0)


class WcsGrid(Cygrid):
    """Grids onto the pixels of a FITS `header`, a dict or an astropy Header. See Cygrid."""

    def __init__(self, header: Any, **keywords: Any) -> None:
        from astropy import wcs  # slow to import, and SlGrid does without

        self._header = header
        self._wcs = wcs.WCS(header, naxis=[wcs.WCSSUB_CELESTIAL])
        if not self._wcs.has_celestial:
            raise InputError("the header has no celestial axes")
        y, x = np.indices((header["NAXIS2"], header["NAXIS1"]))
        lon, lat = (np.ascontiguousarray(a) for a in self._wcs.wcs_pix2world(x, y, 0))
        self._set_up((lon, lat), **keywords)

    def get_header(self) -> Any:
        """Return the header that was passed in."""
        return self._header

    def get_wcs(self) -> Any:
        """Return its celestial astropy WCS."""
        return self._wcs

    def get_world_coords(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return each pixel's longitude and latitude [degrees]; NaN off the sky."""
        return self._lon.copy(), self._lat.copy()

    def get_pixel_coords(self) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
        """Return each pixel's x and y, from 0."""
        y, x = np.indices(self._lon.shape, dtype=np.uint64)
        return x, y


class SlGrid(Cygrid):
    """Grids onto the sight lines at `sl_lons` and `sl_lats` [degrees]. See Cygrid."""

    def __init__(self, sl_lons: Array, sl_lats: Array, **keywords: Any) -> None:
        lon, lat = (Place().convert(angles, np.float64).copy() for angles in (sl_lons, sl_lats))
        _require_positions(lon, lat)
        self._set_up((lon, lat), **keywords)


def produce_mock_data(
    mapcenter: tuple[float, float],
    mapsize: tuple[float, float],
    beamsize_fwhm: float,
    num_samples: int,
    num_sources: int,
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """Return the longitudes, latitudes and signal of random samples over 1.1 times a map.

    The signal is noise of 1, and point sources of heights up to 10. Angles are in degrees.
    """
    half_height = 0.55 * mapsize[1]
    half_width = 0.55 * mapsize[0] / math.cos(math.radians(mapcenter[1]))

    def scatter(count: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        return (
            np.random.uniform(mapcenter[0] - half_width, mapcenter[0] + half_width, count),
            np.random.uniform(mapcenter[1] - half_height, mapcenter[1] + half_height, count),
        )

    lons, lats = scatter(num_samples)
    signal = np.random.normal(0, 1, num_samples)
    sigma = beamsize_fwhm / math.sqrt(8 * math.log(2))
    for _ in range(num_sources):
        (lon, lat), height = scatter(1), np.random.uniform(0, 10)
        signal += height * np.exp(-((lons - lon) ** 2 + (lats - lat) ** 2) / (2 * sigma**2))
    return lons, lats, signal

"""The library's gridder, for arrays of any place and type."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import Array, Place, is_finite
from ._runtime import Owned, call, kernels_for, pieces


class Quantity(IntEnum):
    MEAN = 0
    WEIGHT = 1
    SUM = 2


class Kernel(NamedTuple):
    name: str
    parameters: tuple[float, ...]
    support: float


@dataclass(frozen=True)
class Plan:
    backend: _core.Backend
    lon: Array
    lat: Array
    row_length: int
    channels: int
    real: np.dtype[Any]


class Gridder:
    """It skips a value, in its channel, if that or its weight is not finite."""

    def __init__(self, plan: Plan, kernel: Kernel) -> None:
        self._plan, self._kernel, self._kernels = plan, kernel, kernels_for(plan.real)
        targets = (plan.lon, plan.lat, plan.row_length, plan.channels)
        self._sums = Owned(call(self._kernels.make_grid, plan.backend, *targets, *kernel))

    def add(self, kernel: Kernel, lon: Array, lat: Array, values: Array, weights: Array) -> None:
        if kernel != self._kernel:
            self._kernel = kernel
            call(self._kernels.set_kernel, self._sums.handle, *kernel)
        call(self._kernels.add_samples, self._sums.handle, lon, lat, values, weights)

    def read(self, quantity: Quantity, place: Place) -> Array:
        planes = place.empty((self._plan.channels, self._plan.lon.size), self._plan.real)
        call(self._kernels.read_grid, self._sums.handle, int(quantity), planes)
        return planes

    def clear(self) -> None:
        call(self._kernels.clear_grid, self._sums.handle)


class Sums:
    """Unless it skips blanks, each makes the sums within its reach NaN, as in cygrid."""

    def __init__(self, plan: Plan, kernel: Kernel, skips_blanks: bool) -> None:
        self._plan, self._skips_blanks = plan, skips_blanks
        self._gridder = Gridder(plan, kernel)
        self._blanks: dict[Quantity, Gridder] = {}  # count those that spoil SUM, or WEIGHT too

    def add(self, kernel: Kernel, place: Place, samples: tuple[Array, Array, Array, Array]) -> None:
        """`samples` are lon, lat, values as (rows, channels), and weights or None."""
        plan = self._plan
        for part in pieces(len(samples[0]), plan.channels + 16, 1 << 26, plan.backend):
            lon, lat = (place.convert(array[part], np.float64) for array in samples[:2])
            values = place.convert(samples[2][part], plan.real)
            weights = place.convert([] if samples[3] is None else samples[3][part], plan.real)
            if not self._skips_blanks:
                values = self._count_blanks(Quantity.SUM, kernel, place, lon, lat, values)
                weights = self._count_blanks(Quantity.WEIGHT, kernel, place, lon, lat, weights)
            self._gridder.add(kernel, lon, lat, values, weights)

    def _count_blanks(
        self, spoilt: Quantity, kernel: Kernel, place: Place, lon: Array, lat: Array, array: Array
    ) -> Array:
        """Returns the array with 0 for each blank, so that a blank value's weight still counts."""
        plan, library = self._plan, place.library
        if is_finite(array, plan.backend):
            return array
        is_blank = ~library.isfinite(array)
        rows = is_blank.any(1)
        marks = place.zeros((int(rows.sum()), plan.channels), plan.real)
        marks += is_blank[rows]
        flat = Kernel("gauss1d", (10 * kernel.support,), kernel.support)
        if spoilt not in self._blanks:
            self._blanks[spoilt] = Gridder(plan, flat)
        self._blanks[spoilt].add(flat, lon[rows], lat[rows], marks, place.empty((0,), plan.real))
        return library.nan_to_num(array, nan=0.0, posinf=0.0, neginf=0.0)

    def read(self, quantity: Quantity, place: Place) -> Array:
        """As (channels, targets)."""
        planes = self._gridder.read(quantity, place)
        for spoilt, blanks in self._blanks.items():
            if quantity != Quantity.WEIGHT or spoilt == Quantity.WEIGHT:
                planes[blanks.read(Quantity.SUM, place) > 0] = np.nan
        return planes

    def clear(self) -> None:
        self._gridder.clear()
        self._blanks.clear()

"""The library's gridder, for arrays of any place and type."""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _core
from ._arrays import Array, Place, is_finite
from ._runtime import Owned, call, kernels_for, pieces, require_module

require_module("grid")
Quantity: TypeAlias = _core.Quantity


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

    def gridder(self, kernel: Kernel) -> Owned:
        """The gridder skips a value, in its channel, if that or its weight is not finite."""
        targets = (self.lon, self.lat, self.row_length, self.channels)
        return Owned(call(kernels_for(self.real).make_gridder, self.backend, *targets, kernel))

    def read(self, gridder: Owned, quantity: Quantity, place: Place) -> Array:
        planes = place.empty((self.channels, self.lon.size), self.real)
        gridder.read(quantity, planes)
        return planes


class Sums:
    """Unless it skips blanks, each makes the sums within its reach NaN, as in cygrid."""

    def __init__(self, plan: Plan, kernel: Kernel, skips_blanks: bool) -> None:
        self._plan, self._skips_blanks = plan, skips_blanks
        self._gridder = plan.gridder(kernel)
        self._blanks: dict[Quantity, Owned] = {}  # count those that spoil SUM, or WEIGHT too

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
            self._blanks[spoilt] = plan.gridder(flat)
        self._blanks[spoilt].add(flat, lon[rows], lat[rows], marks, place.empty((0,), plan.real))
        return library.nan_to_num(array, nan=0.0, posinf=0.0, neginf=0.0)

    def read(self, quantity: Quantity, place: Place) -> Array:
        """As (channels, targets)."""
        planes = self._plan.read(self._gridder, quantity, place)
        for spoilt, blanks in self._blanks.items():
            if quantity != Quantity.WEIGHT or spoilt == Quantity.WEIGHT:
                planes[self._plan.read(blanks, Quantity.SUM, place) > 0] = np.nan
        return planes

    def clear(self) -> None:
        self._gridder.clear()
        self._blanks.clear()

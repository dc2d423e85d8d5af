"""From the water that reaches the ground to a river's discharge, for cells and ensemble members.

Series have the axes (steps, cells, members). An input may leave out the last one or two, or have
an extent of 1 there, and then serves all. A model that is made without `members` leaves that axis
out of its results, and one without `cells` too leaves out both.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from . import _core
from ._arrays import Array, Place, as_int32, require_shape, require_values
from ._core import InputError
from ._runtime import Owned, backend_named, call, pieces, require_module

require_module("runoff")
__all__ = ["Fluxes", "Routing", "Soil", "UnitHydrograph"]

_FILLED = {"uztwc": "uztwm", "uzfwc": "uzfwm", "lztwc": "lztwm", "lzfsc": "lzfsm", "lzfpc": "lzfpm"}


def _columns(given: Mapping[str, Array], shape: tuple[int, ...]) -> dict[str, Array]:
    arrays = {name: Place().convert(values, np.float64) for name, values in given.items()}
    for name, array in arrays.items():
        require_shape(name, array, (), shape)
    return arrays


class _Model:
    _model: Owned

    def __init__(self, cells: int | None, members: int | None, backend: str | None) -> None:
        self._cells = 1 if cells is None else cells
        self._members = 1 if members is None else members
        if self._cells < 0 or self._members < 1:
            raise InputError(f"there cannot be {self._cells} cells of {self._members} members")
        self._axes = 3 if members is not None else 2 if cells is not None else 1
        self._backend, self._place = backend_named(backend), Place()

    @property
    def state(self) -> Array:
        """A copy of all that the model carries on, as (rows, members). Assign to restore it."""
        state = self._place.empty(self._state_shape(), np.float64)
        self._model.read_state(state)
        return state

    @state.setter
    def state(self, state: Array) -> None:
        state = Place.of([state]).convert(state, np.float64)
        require_shape("state", state, self._state_shape())
        require_values("state", state, self._backend)
        self._model.write_state(state)

    def _state_shape(self) -> tuple[int, int]:
        return self._model.state_rows(), self._members

    def _advance(self, given: dict[str, Array], outputs: int, width: int, cost: int) -> list[Array]:
        self._place = Place.of(given.values())
        inputs = [self._place.convert(series, np.float64) for series in given.values()]
        steps = len(inputs[0]) if inputs[0].ndim else 0
        fields = [(steps, c, m) for c in (self._cells, 1) for m in (self._members, 1)]
        for name, series in zip(given, inputs, strict=True):
            require_shape(name, series, *(f[:axes] for axes in (1, 2, 3) for f in fields))
            require_values(name, series, self._backend, "not negative")
        shape = (steps, width, self._members)
        results = [self._place.empty(shape, np.float64) for _ in range(outputs)]
        for part in pieces(steps, cost * self._cells * self._members, 1 << 23, self._backend):
            self._model.advance(inputs[0][part], inputs[1][part], [r[part] for r in results])
        return [result.reshape(shape[: self._axes]) for result in results]


class Fluxes(NamedTuple):
    """Totals of each step [mm]. `fast` and `slow` go into the channel."""

    fast: Array
    slow: Array
    evaporation: Array
    deep_loss: Array


class Soil(_Model):
    """The Sacramento soil moisture accounting model (Burnash et al. 1973), without frozen ground.

    `parameters` has uztwm, uzfwm, lztwm, lzfsm, lzfpm [mm], uzk, lzsk, lzpk [1/day], pctim, adimp,
    zperc, rexp, pfree, rserv, riva and side. `stores` may have uztwc, uzfwc, lztwc, lzfsc and
    lzfpc, which start half full, and adimc, which starts as uztwc + lztwc [mm]. Each is a number
    or an array of (cells,). A row of `state` is store * cells + cell, in that order of stores.
    """

    def __init__(
        self,
        parameters: Mapping[str, Array],
        step_hours: float,
        *,
        stores: Mapping[str, Array] | None = None,
        cells: int | None = None,
        members: int | None = None,
        backend: str | None = None,
    ) -> None:
        super().__init__(cells, members, backend)
        soil = _columns(parameters, (self._cells,))
        held = {name: np.ravel(soil.get(size, 0)) / 2 for name, size in _FILLED.items()}
        held |= _columns(stores or {}, (self._cells,))
        held.setdefault("adimc", np.ravel(held["uztwc"] + held["lztwc"]))
        sizes = (self._cells, self._members)
        self._model = Owned(call(_core.make_soil, self._backend, soil, held, *sizes, step_hours))

    def advance(self, water: Array, demand: Array) -> Fluxes:
        """Take melt and rain, and potential evapotranspiration [mm in a step]."""
        return Fluxes(*self._advance({"water": water, "demand": demand}, 4, self._cells, 1))


class UnitHydrograph(_Model):
    """Delays each cell's runoff by a gamma density, whose `scale` is in days."""

    def __init__(
        self,
        shape: float,
        scale: float,
        step_hours: float,
        *,
        cells: int | None = None,
        members: int | None = None,
        backend: str | None = None,
    ) -> None:
        super().__init__(cells, members, backend)
        settings = (shape, scale, self._cells, self._members, step_hours)
        self._model = Owned(call(_core.make_hydrograph, self._backend, *settings))

    def advance(self, fast: Array, slow: Array) -> Array:
        """Return the flow from this runoff; all in mm in a step."""
        return self._advance({"fast": fast, "slow": slow}, 1, self._cells, 1)[0]


class Routing(_Model):
    """Kinematic waves on the hillslopes and in the channels of a grid (Koren et al. 2004).

    `d8` is (rows, columns): 1 east, 2 south-east, 4 south, ... 128 north-east, 0 for an outlet, and
    -1 or masked outside the basin. The other cells are numbered row by row. `gauges` are (row,
    column). Spacings are in metres, and `north_per_row` is negative if row 0 is the northernmost.
    `parameters` may have drainage_density_per_m, hill_slope, hill_n, channel_slope, channel_n,
    alpha, beta, q0, m and channel_length, each a number or a map. Slopes that it lacks come from
    the map `elevation` [m]. `codes` is "esri", "whitebox" or "taudem"; without it, codes that do
    not look like ESRI's are refused.
    """

    def __init__(
        self,
        d8: Array,
        gauges: Sequence[tuple[int, int]],
        step_hours: float,
        *,
        north_per_row: float,
        east_per_column: float,
        parameters: Mapping[str, Array] | None = None,
        elevation: Array | None = None,
        codes: str | None = None,
        reaches: int = 4,
        substep: float = 900,
        members: int | None = None,
        backend: str | None = None,
    ) -> None:
        grid = as_int32("d8", np.nan_to_num(Place().view(d8), nan=-1), Place())
        if grid.ndim != 2:
            raise InputError(f"d8 has the shape {grid.shape}, but needs (rows, columns)")
        numbers = np.cumsum(grid != -1).reshape(grid.shape) - 1
        for row, column in gauges:
            is_on_grid = 0 <= row < grid.shape[0] and 0 <= column < grid.shape[1]
            if not is_on_grid or grid[row, column] == -1:
                raise InputError(f"the gauge at row {row}, column {column} is outside the basin")
        super().__init__(int(np.count_nonzero(grid != -1)), members, backend)
        heights: Array = []
        if elevation is not None:
            given = Place().convert(elevation, np.float64)
            require_shape("elevation", given, grid.shape)
            heights = np.where(grid == -1, np.nan, given).ravel()
        maps = (grid, codes or "", heights, _columns(parameters or {}, grid.shape))
        network = (*maps, north_per_row, east_per_column, reaches, substep)
        outlets = [int(numbers[row, column]) for row, column in gauges]
        self._model = Owned(
            call(_core.make_routing, self._backend, *network, outlets, self._members, step_hours)
        )
        self._gauges = len(gauges)
        self._cost = reaches * math.ceil(3600 * step_hours / substep)

    def advance(self, fast: Array, slow: Array) -> Array:
        """From runoff [mm in a step] to mean discharge [m3/s], as (steps, gauges, members)."""
        return self._advance({"fast": fast, "slow": slow}, 1, self._gauges, self._cost)[0]

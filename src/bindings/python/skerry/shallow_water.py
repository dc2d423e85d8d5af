"""Shallow water on an adaptive mesh, stepped by the caller.

Units are SI, and heights are positive upward. The water stays on the backend's device, and is read
as NumPy arrays. Maps have the axes (y, x), with y rising.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from . import _core
from ._arrays import Array, Place, require_shape
from ._core import InputError
from ._runtime import Owned, backend_named, call, require_module

require_module("mesh")
__all__ = ["Checkpoint", "Grid", "Level", "Maps", "Model", "Patch", "Region", "Water", "Wave"]

Span: TypeAlias = tuple[float, float]
_SIDES = ("left", "right", "bottom", "top")
_CRITERIA = ("surface", "relative_depth", "wave")


class Grid(NamedTuple):
    """A surface whose `values` (y, x) lie at evenly spaced `x` and `y`, which may rise or fall."""

    x: Array
    y: Array
    values: Array


class Level(NamedTuple):
    """A side held at a level, or at `levels` for rising `times`. After the last it is open."""

    levels: Array
    times: Array = 0


class Wave(Level):
    """A side with the level of the incoming wave alone. Waves from inside leave."""


@dataclass(frozen=True)
class Patch:
    """Initial water within `x` and `y`, or within `radius` of `centre`."""

    level: float
    x: Span | None = None
    y: Span | None = None
    centre: tuple[float, float] | None = None
    radius: float | None = None
    u: float = 0
    v: float = 0


@dataclass(frozen=True)
class Region:
    """Bounds on the refinement level within `x` and `y`, from the time `start` to `until`."""

    x: Span | None = None
    y: Span | None = None
    min_level: int = 0
    max_level: int | None = None
    start: float = 0
    until: float = math.inf


class Water(NamedTuple):
    """Depth, discharges [m²/s], bed and refinement level at the places `x` and `y`."""

    x: Array
    y: Array
    h: Array
    qx: Array
    qy: Array
    bed: Array
    level: Array

    @property
    def eta(self) -> Array:
        """The height of the surface, or of the bed where that is dry."""
        return self.h + self.bed

    @property
    def u(self) -> Array:
        return self.qx / np.where(self.h > 0, self.h, math.inf)

    @property
    def v(self) -> Array:
        return self.qy / np.where(self.h > 0, self.h, math.inf)


class Maps(NamedTuple):
    """Since the start. `arrival_time` is NaN where the wave has not come."""

    x: Array
    y: Array
    max_depth: Array
    arrival_time: Array
    bed: Array


class Checkpoint(NamedTuple):
    """What continues a model of the same arguments, bit for bit. It can be pickled."""

    totals: Array
    cells: Array
    maps: Array


def _doubles(array: Array) -> Array:
    return Place().convert(array, np.float64)


def _surface(name: str, given: Array, x: Span, y: Span) -> tuple[Array, float, float, float, float]:
    values = _doubles(given.values if isinstance(given, Grid) else given)
    if values.ndim not in (0, 2) or values.size == 0:
        raise InputError(f"{name} has the shape {values.shape}, but must be a number or a map")
    values = np.atleast_2d(values)
    if not isinstance(given, Grid):
        dx, dy = (x[1] - x[0]) / values.shape[1], (y[1] - y[0]) / values.shape[0]
        return values, x[0] + dx / 2, y[0] + dy / 2, dx, dy
    firsts, steps = [], []
    for axis, nodes, (low, high) in ((1, _doubles(given.x), x), (0, _doubles(given.y), y)):
        require_shape(f"{'yx'[axis]} of {name}", nodes, (values.shape[axis],))
        if nodes[-1] < nodes[0]:
            nodes, values = nodes[::-1], np.flip(values, axis)
        even, step = np.linspace(nodes[0], nodes[-1], max(nodes.size, 2), retstep=True)
        if not (np.abs(nodes - even) < 0.01 * step + 1.2e-7 * np.abs(even)).all():
            raise InputError(f"{'yx'[axis]} of {name} is not evenly spaced")
        if nodes[0] - 0.51 * step > low or nodes[-1] + 0.51 * step < high:
            raise InputError(f"{name} does not cover the domain along {'yx'[axis]}")
        firsts.append(float(nodes[0]))
        steps.append(float(step))
    return _doubles(values), firsts[0], firsts[1], steps[0], steps[1]


def _boundary(side: str, given: str | Level) -> tuple[int, list[float], list[float]]:
    if isinstance(given, Level):
        levels, times = (_doubles(column).reshape(-1).tolist() for column in given)
        return 3 if isinstance(given, Wave) else 2, times, levels
    if given not in ("wall", "open"):
        raise InputError(f"{side} is {given!r}, but must be 'wall', 'open', a Level or a Wave")
    return int(given == "open"), [], []


def _patch(patch: Patch, x: Span, y: Span) -> list[float]:
    water = [patch.level, patch.u, patch.v]
    if patch.centre is None and patch.radius is None:
        return [*(patch.x or x), *(patch.y or y), 0, *water]
    if patch.centre is None or patch.radius is None or patch.x or patch.y:
        raise InputError("a patch has either a centre and a radius, or x and y")
    return [*(at + sign * patch.radius for at in patch.centre for sign in (-1, 1)), 1, *water]


class Model:
    """The water within the spans `x` and `y`, on `cells` = (nx, ny) coarse cells.

    The arguments are the keys of a case file of `skerry mesh run`. `bed`, `manning` and the initial
    `level`, `u` and `v` are surfaces: a number, a map (y, x) of pixels that fill the domain with
    y rising, or a Grid. The default level is dry. `boundaries` maps left, right, bottom and top to
    "wall" (the default), "open", a Level or a Wave. Raises InputError for a wrong value.
    """

    def __init__(
        self,
        x: Span,
        y: Span,
        cells: tuple[int, int],
        *,
        max_level: int = 0,
        bed: Array = 0,
        crests: bool = True,
        manning: Array = 0,
        gravity: float = 9.81,
        dry_depth: float = 1e-6,
        level: Array = -1e5,
        u: Array = 0,
        v: Array = 0,
        patches: Sequence[Patch] = (),
        boundaries: Mapping[str, str | Level] | None = None,
        criterion: Literal["surface", "relative_depth", "wave"] = "surface",
        tolerance: float | None = None,
        regions: Sequence[Region] = (),
        courant: float = 0.45,
        min_step: float = 1e-9,
        max_step: float = math.inf,
        maps: bool = True,
        raster_level: int | None = None,
        arrival_change: float = 0.01,
        restart: Checkpoint | None = None,
        backend: str | None = None,
    ) -> None:
        sides = dict.fromkeys(_SIDES, "wall") | dict(boundaries or {})
        if len(sides) > len(_SIDES):
            raise InputError(f"{list(sides)[-1]!r} is not a side: {', '.join(_SIDES)}")
        if criterion not in _CRITERIA:
            raise InputError(f"criterion is {criterion!r}, not one of {', '.join(_CRITERIA)}")
        self._x, self._y, self._cells, self._keeps_maps = x, y, cells, maps
        names = ("west", "east", "south", "north", "nx", "ny")
        numbers: dict[str, float | None] = dict(zip(names, (*x, *y, *cells), strict=True))
        numbers |= {"max_level": max_level, "gravity": gravity, "dry_depth": dry_depth}
        numbers |= {"criterion": _CRITERIA.index(criterion), "tolerance": tolerance}
        numbers |= {"courant": courant, "min_step": min_step, "max_step": max_step}
        numbers |= {"maps": maps, "raster_level": raster_level, "arrival_change": arrival_change}
        numbers["crests"] = crests
        surfaces = {"bed": bed, "manning": manning, "level": level, "u": u, "v": v}
        bounds = []
        for r in regions:
            finest = max_level if r.max_level is None else r.max_level
            bounds.append([*(r.x or x), *(r.y or y), r.min_level, finest, r.start, r.until])
        saved = [_doubles(table) for table in restart or ()]
        for name, table, rows in zip(Checkpoint._fields, saved, (6, 7, 2), strict=False):
            require_shape(f"the checkpoint's {name}", table, (rows, table.size // rows))
        handle = call(
            _core.make_water,
            backend_named(backend),
            {name: float(value) for name, value in numbers.items() if value is not None},
            [_surface(name, given, x, y) for name, given in surfaces.items()],
            [_patch(patch, x, y) for patch in patches],
            bounds,
            [_boundary(side, given) for side, given in sides.items()],
            saved,
        )
        self._owned = Owned(handle)

    def _status(self) -> list[float]:
        return call(_core.water_status, self._owned.handle)

    @property
    def time(self) -> float:
        return self._status()[0]

    @property
    def steps(self) -> int:
        return int(self._status()[1])

    @property
    def inflow(self) -> float:
        """The volume that has come in through the boundaries [m³]."""
        return self._status()[5]

    @property
    def tolerance(self) -> float:
        """That of the adaptation."""
        return self._status()[8]

    def volume(self) -> float:
        return call(_core.water_volume, self._owned.handle)

    def step(self, until: float = math.inf) -> float:
        """Take the longest stable step that ends by `until`, adapt the mesh, and return its length.

        Raises Error, naming a place, if the flow is unstable. No step may follow that.
        """
        return call(_core.step_water, self._owned.handle, until, 0)

    def advance_to(self, time: float) -> None:
        """Step to exactly this time."""
        if not self.time <= time < math.inf:
            raise InputError(f"the model cannot advance to t = {time} s: it is {self.time}")
        while self.time < time:  # in pieces, so that Ctrl-C is felt
            call(_core.step_water, self._owned.handle, time, 0.2)

    def _read(self, what: str, shape: tuple[int, ...]) -> Array:
        table = np.empty(shape)
        call(_core.read_water, self._owned.handle, what, table)
        return table

    def _centres(self, i: Array, j: Array, level: Array) -> tuple[Array, Array]:
        (west, east), (south, north), (nx, ny) = self._x, self._y, self._cells
        x = west + (east - west) * (i + 0.5) / (nx * 2.0**level)
        return x, south + (north - south) * (j + 0.5) / (ny * 2.0**level)

    def _pixels(self) -> tuple[Array, Array]:
        level = int(self._status()[7])
        i, j = (np.arange(int(count) << level) for count in self._cells)
        return self._centres(i, j, level)

    def cells(self) -> Water:
        """The water of each cell, with its centre. A level halves a cell's width."""
        i, j, level, h, qx, qy, bed = self._read("cells", (7, int(self._status()[6])))
        return Water(*self._centres(i, j, level), h, qx, qy, bed, level.astype(np.int32))

    def raster(self) -> Water:
        """The water at the pixels of `raster_level`, to single precision. `x` and `y` are axes."""
        x, y = self._pixels()
        h, qx, qy, bed, level = np.moveaxis(self._read("raster", (y.size, x.size, 5)), 2, 0)
        return Water(x, y, h, qx, qy, bed, level.astype(np.int32))

    def maps(self) -> Maps:
        """The greatest depth, the wave's arrival and the mean bed, on the same pixels."""
        if not self._keeps_maps:
            raise InputError("this model was made with maps=False")
        x, y = self._pixels()
        depth, arrival, bed = self._read("maps", (3, y.size, x.size))
        return Maps(x, y, depth, np.where(np.isinf(arrival), np.nan, arrival), bed)

    def gauges(self, x: Array, y: Array) -> Water:
        """The water at points, over the bed of the finest cell there, whatever the mesh is."""
        x, y = np.broadcast_arrays(_doubles(x), _doubles(y))
        table = np.empty((x.size, 5))
        points = np.column_stack([x.ravel(), y.ravel()]).tolist()
        call(_core.water_gauges, self._owned.handle, points, table)
        h, qx, qy, bed, level = table.T.reshape(5, *x.shape)
        return Water(x, y, h, qx, qy, bed, level.astype(np.int32))

    def checkpoint(self) -> Checkpoint:
        """For the argument `restart`."""
        status, (x, y) = self._status(), self._pixels()
        maps = self._read("maps", (3, y.size * x.size))[:2] if self._keeps_maps else np.empty((2, 0))
        return Checkpoint(np.c_[status[:6]], self._read("cells", (7, int(status[6]))), maps)

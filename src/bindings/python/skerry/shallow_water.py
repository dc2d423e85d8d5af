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

    totals: tuple[float, ...]
    cells: tuple[Array, ...]
    maps: tuple[Array, ...]


def _doubles(array: Array) -> Array:
    return Place().convert(array, np.float64)


def _surface(name: str, given: Array, x: Span, y: Span) -> _core.Surface:
    values = _doubles(given.values if isinstance(given, Grid) else given)
    if values.ndim not in (0, 2) or values.size == 0:
        raise InputError(f"{name} has the shape {values.shape}, but must be a number or a map")
    values = np.atleast_2d(values)
    rows, columns = values.shape
    if not isinstance(given, Grid):
        dx, dy = (x[1] - x[0]) / columns, (y[1] - y[0]) / rows
        return _core.Surface(
            values, _core.Nodes(columns, rows, x[0] + dx / 2, y[0] + dy / 2, dx, dy)
        )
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
    return _core.Surface(_doubles(values), _core.Nodes(columns, rows, *firsts, *steps))


def _boundary(side: str, given: str | Level) -> _core.Boundary:
    if isinstance(given, Level):
        kind = _core.BoundaryKind["wave" if isinstance(given, Wave) else "level"]
        return _core.Boundary(kind, _doubles(given.times), _doubles(given.levels))
    if given not in ("wall", "open"):
        raise InputError(f"{side} is {given!r}, but must be 'wall', 'open', a Level or a Wave")
    return _core.Boundary(_core.BoundaryKind[given], [], [])


def _patch(patch: Patch, x: Span, y: Span) -> _core.Patch:
    if patch.centre is None and patch.radius is None:
        edges = [*(patch.x or x), *(patch.y or y)]
    elif patch.centre is None or patch.radius is None or patch.x or patch.y:
        raise InputError("a patch has either a centre and a radius, or x and y")
    else:
        edges = [at + sign * patch.radius for at in patch.centre for sign in (-1, 1)]
    return _core.Patch(_core.Box(*edges), patch.radius is not None, patch.level, patch.u, patch.v)


def _region(region: Region, x: Span, y: Span, max_level: int) -> _core.Region:
    box = _core.Box(*(region.x or x), *(region.y or y))
    finest = max_level if region.max_level is None else region.max_level
    return _core.Region(box, region.min_level, finest, region.start, region.until)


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
        case = dict(locals())
        sides = dict.fromkeys(_SIDES, "wall") | dict(boundaries or {})
        if len(sides) > len(_SIDES):
            raise InputError(f"{list(sides)[-1]!r} is not a side: {', '.join(_SIDES)}")
        if criterion not in (criteria := _core.Criterion.__members__):
            raise InputError(f"criterion is {criterion!r}, not one of {', '.join(criteria)}")
        for name in ("bed", "manning", "level", "u", "v"):
            case[name] = _surface(name, case[name], x, y)
        case["extent"], case["criterion"] = _core.Box(*x, *y), criteria[criterion]
        case["patches"] = [_patch(patch, x, y) for patch in patches]
        case["regions"] = [_region(region, x, y, max_level) for region in regions]
        case["boundaries"] = [_boundary(side, given) for side, given in sides.items()]
        self._x, self._y, self._cells, self._keeps_maps = x, y, cells, maps
        self._model = Owned(call(_core.make_water, backend_named(backend), _core.Case(case)))

    @property
    def time(self) -> float:
        return float(self._model.totals()[0])

    @property
    def steps(self) -> int:
        return int(self._model.totals()[1])

    @property
    def inflow(self) -> float:
        """The volume that has come in through the boundaries [m³]."""
        return float(self._model.totals()[5])

    @property
    def tolerance(self) -> float:
        """The tolerance of the adaptation."""
        return float(self._model.tolerance())

    def volume(self) -> float:
        return float(self._model.volume())

    def step(self, until: float = math.inf) -> float:
        """Take the longest stable step that ends by `until`, adapt the mesh, and return its length.

        Raises Error, naming a place, if the flow is unstable. No step may follow that.
        """
        return float(self._model.step(until, 0))

    def advance_to(self, time: float) -> None:
        """Step to exactly this time."""
        if not self.time <= time < math.inf:
            raise InputError(f"the model cannot advance to t = {time} s: it is {self.time}")
        while self.time < time:  # in pieces, so that Ctrl-C is felt
            self._model.step(time, 0.2)

    def _centres(self, i: Array, j: Array, level: Array) -> tuple[Array, Array]:
        (west, east), (south, north), (nx, ny) = self._x, self._y, self._cells
        x = west + (east - west) * (i + 0.5) / (nx * 2.0**level)
        return x, south + (north - south) * (j + 0.5) / (ny * 2.0**level)

    def _pixels(self) -> tuple[Array, Array]:
        level = self._model.pixel_level()
        i, j = (np.arange(int(count) << level) for count in self._cells)
        return self._centres(i, j, level)

    def cells(self) -> Water:
        """The water of each cell, with its centre. A level halves a cell's width."""
        i, j, level, h, qx, qy, bed = self._model.cells()
        return Water(*self._centres(i, j, level), h, qx, qy, bed, level)

    def raster(self) -> Water:
        """The water at the pixels of `raster_level`, to single precision. `x` and `y` are axes."""
        x, y = self._pixels()
        return Water(x, y, *(field.reshape(y.size, x.size) for field in self._model.raster()))

    def maps(self) -> Maps:
        """The greatest depth, the wave's arrival and the mean bed, on the same pixels."""
        if not self._keeps_maps:
            raise InputError("this model was made with maps=False")
        x, y = self._pixels()
        fields = (*self._model.maps(), self._model.raster_bed())
        depth, arrival, bed = (field.reshape(y.size, x.size) for field in fields)
        return Maps(x, y, depth, np.where(np.isinf(arrival), np.nan, arrival), bed)

    def gauges(self, x: Array, y: Array) -> Water:
        """The water at points, over the bed of the finest cell there, whatever the mesh is."""
        x, y = np.broadcast_arrays(_doubles(x), _doubles(y))
        points = np.column_stack([x.ravel(), y.ravel()]).tolist()
        return Water(x, y, *(field.reshape(x.shape) for field in self._model.gauges(points)))

    def checkpoint(self) -> Checkpoint:
        """For the argument `restart`."""
        return Checkpoint(self._model.totals(), self._model.cells(), self._model.maps())

"""Shallow water on an adaptive mesh, stepped by the caller.

Units are SI, and heights are positive upward. The water stays on the backend's device, and is read
as NumPy arrays. Maps have the axes (y, x), with y rising.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from . import _core
from ._arrays import Array
from ._core import InputError
from ._runtime import Owned, backend_named, call, require_module
from ._water_domain import Domain, Point, Span, doubles, points

require_module("mesh")
__all__ = ["Balance", "Checkpoint", "Classes", "Culvert", "Discharge", "Fault", "GreenAmpt", "Grid"]
__all__ += ["Inflow", "Level", "Losses", "Maps", "Model", "MovingBed", "Patch", "Rain", "Region"]
__all__ += ["Sections", "Slope", "Stretch", "Water", "Wave", "Weir", "Zone"]

_SIDES = ("left", "right", "bottom", "top")
_MM_AN_HOUR = 1e-3 / 3600  # in m/s


class Grid(NamedTuple):
    """A surface whose `values` (y, x) lie at evenly spaced `x` and `y`, which may rise or fall."""

    x: Array
    y: Array
    values: Array


class Classes(NamedTuple):
    """Roughness by land use: a map or a Grid of classes, and Manning's n for each."""

    land_use: Array
    manning: Mapping[int, float]


class Fault(NamedTuple):
    """Lifts the bed, and the water on it, at the start (Okada 1985).

    `x`, `y` and `depth` are those of the middle of its top edge. Angles are in degrees.
    """

    x: float
    y: float
    depth: float
    length: float
    width: float
    slip: float
    strike: float
    dip: float
    rake: float


class MovingBed(NamedTuple):
    """How far the bed has risen, as a surface for each of the rising `times`; linear between."""

    displacements: Sequence[Array]
    times: Array


class Level(NamedTuple):
    """A side held at a level, or at `levels` for rising `times`. After the last it is open."""

    levels: Array
    times: Array = 0


class Wave(Level):
    """A side with the level of the incoming wave alone. Waves from inside leave."""


class Discharge(NamedTuple):
    """What enters [m³/s]: one value, or `values` for rising `times`, of which the last holds."""

    values: Array
    times: Array = 0


class Slope(NamedTuple):
    """A side by which Manning's discharge for this slope leaves, at the normal depth."""

    slope: float


class Stretch(NamedTuple):
    """The part of a side within `span`, which is of y for left and right, and else of x."""

    side: str
    span: Span
    boundary: str | Level | Discharge | Slope


@dataclass(frozen=True)
class Patch:
    """Initial water in a shape: within `x` and `y`, within `radius` of `centre`, or in `polygon`.

    A polygon is rows of x and y, a mapping of GeoJSON, or anything with a __geo_interface__, as
    Shapely's and GeoPandas's objects have. On the sphere a radius is in metres.
    """

    level: float
    x: Span | None = None
    y: Span | None = None
    centre: Point | None = None
    radius: float | None = None
    u: float = 0
    v: float = 0
    polygon: Any = None


@dataclass(frozen=True)
class Region:
    """Bounds on the refinement level in a shape like a Patch's, from time `start` to `until`."""

    x: Span | None = None
    y: Span | None = None
    min_level: int = 0
    max_level: int | None = None
    start: float = 0
    until: float = math.inf
    centre: Point | None = None
    radius: float | None = None
    polygon: Any = None


@dataclass(frozen=True)
class Zone:
    """Replaces the roughness, or lifts the bed by `raise_by`, in a shape like a Patch's."""

    manning: float | None = None
    raise_by: float = 0
    x: Span | None = None
    y: Span | None = None
    centre: Point | None = None
    radius: float | None = None
    polygon: Any = None


@dataclass(frozen=True)
class Inflow:
    """Water that arrives evenly, and at rest, over a shape like a Patch's."""

    discharge: float | Discharge
    x: Span | None = None
    y: Span | None = None
    centre: Point | None = None
    radius: float | None = None
    polygon: Any = None


class Rain(NamedTuple):
    """A surface for each of the rising `times`, which holds until the next."""

    rates_mm_h: Sequence[Array]
    times: Array


class Losses(NamedTuple):
    """Infiltration as a first loss, and then a steady one. Both are surfaces."""

    initial_mm: Array = 0
    rate_mm_h: Array = 0


class GreenAmpt(NamedTuple):
    """Infiltration after Green and Ampt (1911). All are surfaces."""

    conductivity_mm_h: Array
    suction_m: Array
    deficit: Array


class Weir(NamedTuple):
    """Passes coefficient · head^1.5 for each metre of `line`, which is rows of x and y."""

    line: Array
    crest: float
    coefficient: float = 1.705


@dataclass(frozen=True)
class Culvert:
    """A pipe with a `diameter`, or a box. Its default `invert` is the higher bed at its ends."""

    start: Point
    end: Point
    diameter: float | None = None
    width: float | None = None
    height: float | None = None
    invert: float | None = None
    coefficient: float = 0.6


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
    """Since the start. Where there was never water, `max_depth` is 0 and the other peaks are NaN.

    `arrival_time` is NaN where the wave has not come. `hazard` is the highest class, from 1 to 6.
    """

    x: Array
    y: Array
    max_depth: Array
    arrival_time: Array
    bed: Array
    max_eta: Array
    max_speed: Array
    max_depth_speed: Array
    time_of_max_depth: Array
    hazard: Array


class Balance(NamedTuple):
    """The volume at the start, and what has come and gone since [m³]. None is negative."""

    first_volume: float
    boundary_in: float
    boundary_out: float
    inflow: float
    rain: float
    infiltration: float


class Sections(NamedTuple):
    """Through each section, from its left to its right: in the last step [m³/s] and so far [m³]."""

    discharge: Array
    volume: Array


class Checkpoint(NamedTuple):
    """What continues a model of the same arguments, bit for bit. It can be pickled."""

    totals: tuple[Any, ...]
    cells: tuple[Array, ...]
    maps: tuple[Array, ...]


def _side(name: str) -> int:
    if name not in _SIDES:
        raise InputError(f"{name!r} is not a side: {', '.join(_SIDES)}")
    return _SIDES.index(name)


def _series(given: float | Level | Discharge) -> _core.Series:
    values, times = given if isinstance(given, Level | Discharge) else (given, 0)
    return _core.Series(doubles(times), doubles(values))


def _boundary(side: str, given: str | Level | Discharge | Slope) -> _core.Boundary:
    kinds, none = _core.BoundaryKind, _core.Series([], [])
    if isinstance(given, Level):
        return _core.Boundary(
            kinds["wave" if isinstance(given, Wave) else "level"], _series(given), 0
        )
    if isinstance(given, Discharge):
        return _core.Boundary(kinds["discharge"], _series(given), 0)
    if isinstance(given, Slope):
        return _core.Boundary(kinds["normal_depth"], none, given.slope)
    if given not in ("wall", "open", "outfall"):
        raise InputError(
            f"{side} is {given!r}, but must be 'wall', 'open', 'outfall', a Level, a Wave, "
            "a Discharge or a Slope"
        )
    return _core.Boundary(kinds[given], none, 0)


def _roughness(given: Array | Classes, domain: Domain) -> _core.Surface:
    if not isinstance(given, Classes):
        return domain.surface("manning", given)
    values, nodes = domain.nodes("manning", given.land_use)
    classes, places = np.unique(values, return_inverse=True)
    for found in classes.tolist():
        if found not in given.manning:
            raise InputError(f"manning has no value for the class {found:g}")
    roughness = doubles([given.manning[found] for found in classes.tolist()])
    surface = _core.Surface(roughness[places], _core.Nodes(*nodes))
    surface.is_stepwise = True
    return surface


def _movement(given: MovingBed | None, domain: Domain) -> _core.BedMovement:
    frames, times = given or ([], [])
    surfaces = [domain.surface("moving_bed", frame, must_cover=False) for frame in frames]
    return _core.BedMovement(doubles(times), surfaces)


def _region(region: Region, domain: Domain) -> _core.Region:
    finest = domain.max_level if region.max_level is None else region.max_level
    shape = domain.shape("a region", region)
    return _core.Region(shape, region.min_level, finest, region.start, region.until)


def _rain(given: Array | Rain | None, domain: Domain) -> _core.Rain:
    rates, times = given if isinstance(given, Rain) else ([], []) if given is None else ([given], 0)
    return _core.Rain(doubles(times), [domain.scaled("rain", rate, _MM_AN_HOUR) for rate in rates])


def _infiltration(given: Losses | GreenAmpt | None, domain: Domain) -> _core.Infiltration:
    if isinstance(given, GreenAmpt):
        kind, parts = "green_ampt", (given.conductivity_mm_h, 0, given.suction_m, given.deficit)
    elif isinstance(given, Losses):
        kind, parts = "initial_and_continuing", (given.rate_mm_h, given.initial_mm, 0, 0)
    elif given is None:
        kind, parts = "none", (0, 0, 0, 0)
    else:
        raise InputError(f"infiltration is {given!r}, but must be Losses or GreenAmpt")
    pairs = zip(parts, (_MM_AN_HOUR, 1e-3, 1, 1), strict=True)
    surfaces = [domain.scaled("infiltration", part, factor) for part, factor in pairs]
    return _core.Infiltration(_core.InfiltrationKind[kind], *surfaces)


def _culvert(given: Culvert) -> _core.Culvert:
    if (given.diameter is None) != bool(given.width and given.height) or (
        given.diameter is not None and (given.width or given.height)
    ):
        raise InputError("a culvert has either a diameter, or a width and a height")
    size = (given.width, given.height) if given.diameter is None else (given.diameter, 0)
    return _core.Culvert(given.start, given.end, *size, given.invert, given.coefficient)


def _coriolis(given: bool | float, is_on_sphere: bool) -> float:
    if given and isinstance(given, bool | np.bool_) != is_on_sphere:
        raise InputError("coriolis must be True or False on the sphere, and f in 1/s on a plane")
    return float(given) * (_core.earth_coriolis if is_on_sphere else 1)


class Model:
    """The water within the spans `x` and `y`, on `cells` = (nx, ny) coarse cells.

    The arguments are the keys of a case file of `skerry mesh run`. `bed`, `manning`, `rain` [mm/h]
    and the initial `level`, `u` and `v` are surfaces: a number, a map (y, x) of pixels that fill
    the domain with y rising, or a Grid. The default level is dry. `boundaries` maps left, right,
    bottom and top to "wall" (the default), "open", "outfall", a Level, a Wave, a Discharge or a
    Slope. `sections` are lines, each as rows of x and y.

    `surveys` replace the bed, and those before them, wherever they have a value. NaN and masked
    values are no data. Raises InputError for a wrong value.
    """

    def __init__(
        self,
        x: Span,
        y: Span,
        cells: tuple[int, int],
        *,
        max_level: int = 0,
        coordinates: Literal["plane", "sphere"] = "plane",
        earth_radius: float = 6371000,
        coriolis: bool | float = False,
        bed: Array = 0,
        surveys: Sequence[Grid] = (),
        nodata: Literal["refuse", "wall"] = "refuse",
        crests: bool = True,
        manning: Array | Classes = 0,
        zones: Sequence[Zone] = (),
        faults: Sequence[Fault] = (),
        moving_bed: MovingBed | None = None,
        gravity: float = 9.81,
        dry_depth: float = 1e-6,
        level: Array = -1e5,
        u: Array = 0,
        v: Array = 0,
        patches: Sequence[Patch] = (),
        boundaries: Mapping[str, str | Level | Discharge | Slope] | None = None,
        stretches: Sequence[Stretch] = (),
        inflows: Sequence[Inflow] = (),
        rain: Array | Rain | None = None,
        infiltration: Losses | GreenAmpt | None = None,
        weirs: Sequence[Weir] = (),
        culverts: Sequence[Culvert] = (),
        sections: Sequence[Array] = (),
        criterion: Literal["surface", "relative_depth", "wave"] = "surface",
        tolerance: float | None = None,
        regions: Sequence[Region] = (),
        courant: float = 0.95,
        local_steps: bool | None = None,
        min_step: float = 1e-9,
        max_step: float = math.inf,
        maps: bool = True,
        raster_level: int | None = None,
        arrival_change: float = 0.01,
        restart: Checkpoint | None = None,
        backend: str | None = None,
    ) -> None:
        case = dict(locals())
        criteria = _core.Criterion.__members__
        for name, choices in (
            ("coordinates", ["plane", "sphere"]),
            ("nodata", ["refuse", "wall"]),
            ("criterion", list(criteria)),
        ):
            if case[name] not in choices:
                raise InputError(f"{name} is {case[name]!r}, not one of {', '.join(choices)}")
        is_on_sphere = case["is_on_sphere"] = coordinates == "sphere"
        domain = Domain(x, y, max_level, earth_radius if is_on_sphere else None)
        case["coriolis"] = _coriolis(coriolis, is_on_sphere)
        for name in ("bed", "level", "u", "v"):
            case[name] = domain.surface(name, case[name])
        case["surveys"] = [domain.survey(survey) for survey in surveys]
        case["gaps_are_walls"], case["manning"] = nodata == "wall", _roughness(manning, domain)
        case["zones"] = [
            _core.Zone(domain.shape("a zone", z), z.manning, z.raise_by) for z in zones
        ]
        case["faults"] = [_core.Fault(*fault) for fault in faults]
        case["moving_bed"] = _movement(moving_bed, domain)
        case["extent"], case["criterion"] = _core.Box(*x, *y), criteria[criterion]
        case["patches"] = [
            _core.Patch(domain.shape("a patch", p), p.level, p.u, p.v) for p in patches
        ]
        case["regions"] = [_region(region, domain) for region in regions]
        case["boundaries"] = [_boundary(side, "wall") for side in _SIDES]
        for side, given in (boundaries or {}).items():
            case["boundaries"][_side(side)] = _boundary(side, given)
        case["stretches"] = [
            _core.Stretch(_side(side), *span, _boundary("a stretch", given))
            for side, span, given in stretches
        ]
        case["inflows"] = [
            _core.Inflow(domain.shape("an inflow", inflow), _series(inflow.discharge))
            for inflow in inflows
        ]
        case["rain"], case["infiltration"] = (
            _rain(rain, domain),
            _infiltration(infiltration, domain),
        )
        case["weirs"] = [_core.Weir(points("a weir", line), *rest) for line, *rest in weirs]
        case["culverts"] = [_culvert(culvert) for culvert in culverts]
        case["sections"] = [points("a section", line) for line in sections]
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
        """The volume gained through the boundaries and from all sources, less all losses [m³]."""
        _, entered, left, inflow, rain, lost = self.balance()
        return entered + inflow + rain - left - lost

    @property
    def tolerance(self) -> float:
        """The tolerance of the adaptation."""
        return float(self._model.tolerance())

    def volume(self) -> float:
        return float(self._model.volume())

    def balance(self) -> Balance:
        return Balance(*self._model.totals()[4:10])

    def sections(self) -> Sections:
        return Sections(self._model.discharges(), self._model.totals()[10])

    def step(self, until: float = math.inf) -> float:
        """Take the longest stable step that ends by `until`, and return its length.

        Raises Error, naming a place, if the flow is unstable. No step may follow that.
        """
        return float(self._model.step(until))

    def advance_to(self, time: float) -> None:
        """Step to exactly this time. This is much faster than step(), and takes local steps."""
        if not self.time <= time < math.inf:
            raise InputError(f"the model cannot advance to t = {time} s: it is {self.time}")
        while self.time < time:  # in pieces, so that Ctrl-C is felt
            self._model.advance(time, 0.2)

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
        i, j, level, h, qx, qy, bed, _ = self._model.cells()
        return Water(*self._centres(i, j, level), h, qx, qy, bed, level)

    def raster(self) -> Water:
        """The water at the pixels of `raster_level`, to single precision. `x` and `y` are axes."""
        x, y = self._pixels()
        return Water(x, y, *(field.reshape(y.size, x.size) for field in self._model.raster()))

    def maps(self) -> Maps:
        """The peaks, the wave's arrival and the mean bed, on the same pixels."""
        if not self._keeps_maps:
            raise InputError("this model was made with maps=False")
        x, y = self._pixels()
        fields = (*self._model.maps(), self._model.raster_bed())
        depth, arrival, eta, speed, product, time, hazard, _, bed = (
            f.reshape(y.size, x.size) for f in fields
        )
        depth[np.isnan(bed)] = arrival[np.isinf(arrival)] = hazard[hazard == 0] = np.nan
        return Maps(x, y, depth, arrival, bed, eta, speed, product, time, hazard)

    def gauges(self, x: Array, y: Array) -> Water:
        """The water at points, over the bed of the finest cell there, whatever the mesh is."""
        x, y = np.broadcast_arrays(doubles(x), doubles(y))
        places = np.column_stack([x.ravel(), y.ravel()]).tolist()
        return Water(x, y, *(field.reshape(x.shape) for field in self._model.gauges(places)))

    def checkpoint(self) -> Checkpoint:
        """For the argument `restart`."""
        return Checkpoint(self._model.totals(), self._model.cells(), self._model.maps())

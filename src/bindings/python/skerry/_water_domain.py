"""Surfaces and shapes of skerry.shallow_water, as its native model takes them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._arrays import Array, Place, require_shape
from ._core import InputError

Span: TypeAlias = tuple[float, float]
Point: TypeAlias = tuple[float, float]


def doubles(array: Array) -> Array:
    return Place().convert(array, np.float64)


def points(name: str, given: Array) -> list[Point]:
    """From rows of x and y, or a line with a __geo_interface__. Any height is dropped."""
    if hasattr(given, "__geo_interface__"):
        given = given.__geo_interface__["coordinates"]
    rows = doubles(given)
    if rows.ndim != 2 or rows.shape[1] not in (2, 3):
        raise InputError(f"{name} has the shape {rows.shape}, but must be rows of x and y")
    return [(x, y) for x, y in rows[:, :2].tolist()]


def _polygons(name: str, given: Any) -> Iterator[list[list[Point]]]:
    given = getattr(given, "__geo_interface__", given)
    if not isinstance(given, Mapping):
        yield [points(name, given)]
    elif (kind := given.get("type")) in ("Polygon", "MultiPolygon"):
        for rings in [given["coordinates"]] if kind == "Polygon" else given["coordinates"]:
            yield [points(name, ring) for ring in rings]
    elif kind in ("Feature", "FeatureCollection", "GeometryCollection"):
        for part in given.get("features", given.get("geometries", [given.get("geometry")])):
            if part is not None:
                yield from _polygons(name, part)
    else:
        raise InputError(f"{name} holds a {kind}, but polygons are needed")


@dataclass(frozen=True)
class Domain:
    x: Span
    y: Span
    max_level: int
    sphere_radius: float | None

    def surface(self, name: str, given: Array, must_cover: bool = True) -> _core.Surface:
        """From a number, a map of pixels that fill the domain, or a Grid."""
        values, nodes = self.nodes(name, given, must_cover)
        return _core.Surface(values, _core.Nodes(*nodes))

    def survey(self, given: Array) -> _core.NestedBed:
        """It reaches half a step beyond its outer nodes."""
        values, nodes = self.nodes("a survey", given, must_cover=False)
        columns, rows, x, y, dx, dy = nodes
        extent = _core.Box(x - dx / 2, x + (columns - 0.5) * dx, y - dy / 2, y + (rows - 0.5) * dy)
        return _core.NestedBed(_core.Surface(values, _core.Nodes(*nodes)), extent)

    def nodes(
        self, name: str, given: Array, must_cover: bool = True
    ) -> tuple[Array, tuple[float, ...]]:
        """The values with x and y rising, and the arguments of their Nodes."""
        is_grid = getattr(given, "_fields", None) == ("x", "y", "values")
        values = doubles(given.values if is_grid else given)
        if values.ndim not in (0, 2) or values.size == 0:
            raise InputError(f"{name} has the shape {values.shape}, but must be a number or a map")
        values = np.atleast_2d(values)
        rows, columns = values.shape
        x, y = self.x, self.y
        if not is_grid:
            dx, dy = (x[1] - x[0]) / columns, (y[1] - y[0]) / rows
            return values, (columns, rows, x[0] + dx / 2, y[0] + dy / 2, dx, dy)
        firsts, steps = [], []
        for axis, nodes, (low, high) in ((1, doubles(given.x), x), (0, doubles(given.y), y)):
            require_shape(f"{'yx'[axis]} of {name}", nodes, (values.shape[axis],))
            if nodes[-1] < nodes[0]:
                nodes, values = nodes[::-1], np.flip(values, axis)
            even, step = np.linspace(nodes[0], nodes[-1], max(nodes.size, 2), retstep=True)
            if not (np.abs(nodes - even) < 0.01 * step + 1.2e-7 * np.abs(even)).all():
                raise InputError(f"{'yx'[axis]} of {name} is not evenly spaced")
            if must_cover and (nodes[0] - 0.51 * step > low or nodes[-1] + 0.51 * step < high):
                raise InputError(f"{name} does not cover the domain along {'yx'[axis]}")
            firsts.append(float(nodes[0]))
            steps.append(float(step))
        return doubles(values), (columns, rows, *firsts, *steps)

    def scaled(self, name: str, given: Array, factor: float) -> _core.Surface:
        return self.surface(name, given).times(factor)

    def shape(self, name: str, part: Any) -> _core.Shape:
        """From a part's `x` and `y`, `centre` and `radius`, or `polygon`."""
        has_x, has_y, has_centre, has_radius, has_polygon = (
            getattr(part, key) is not None for key in ("x", "y", "centre", "radius", "polygon")
        )
        if has_centre != has_radius or (has_x or has_y) + has_centre + has_polygon > 1:
            raise InputError(f"{name} has either a centre and a radius, or x and y, or a polygon")
        if has_polygon:
            return _core.Shape.of(list(_polygons(f"the polygon of {name}", part.polygon)))
        if has_centre and self.sphere_radius is not None:
            return _core.circle_on_sphere(part.centre, part.radius / self.sphere_radius)
        if has_centre:
            return _core.Shape.circle(part.centre, part.radius)
        return _core.Shape(
            _core.Box(*(part.x if has_x else self.x), *(part.y if has_y else self.y))
        )

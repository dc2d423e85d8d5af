"""Neighbours in a cell-based adaptive mesh."""

from typing import Literal, NamedTuple

import numpy as np

from . import _core
from ._arrays import Array, Place, as_int32, require_shape
from ._core import InputError
from ._runtime import backend_named, call, require_module

require_module("mesh")
__all__ = ["Neighbors", "neighbors"]

_HASHES = ("auto", "perfect", "compact")


class Neighbors(NamedTuple):
    """Indices by cell; -1 beyond the domain. Of two finer cells it is the lower or the left."""

    left: Array
    right: Array
    bottom: Array
    top: Array


def neighbors(
    i: Array,
    j: Array,
    level: Array,
    *,
    nx: int,
    ny: int,
    max_level: int | None = None,
    hash: Literal["auto", "perfect", "compact"] = "auto",
    backend: str | None = None,
) -> Neighbors:
    """Find the neighbours of cells, in any order, on `nx` by `ny` coarse ones.

    The cell (i, j, level) has the children (2i + a, 2j + b, level + 1), and j grows upward.
    `max_level` defaults to the finest level present. Raises InputError, naming a cell, unless the
    cells cover the domain exactly once and neighbours differ by at most one level.
    """
    if hash not in _HASHES:
        raise InputError(f"hash is {hash!r}, but must be one of {', '.join(_HASHES)}")
    place = Place.of([i, j, level])
    given = {"i": i, "j": j, "level": level}
    cells = {name: as_int32(name, column, place) for name, column in given.items()}
    count = len(cells["i"].reshape(-1))
    for name, column in cells.items():
        require_shape(name, column, (count,))
    if max_level is None:
        max_level = int(cells["level"].max()) if count else 0
    found = place.empty((4, count), np.int32)
    where, method = backend_named(backend), _HASHES.index(hash)
    call(_core.find_neighbours, where, nx, ny, max_level, list(cells.values()), method, found)
    return Neighbors(*found)

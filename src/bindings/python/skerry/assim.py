"""Data assimilation for ensembles of any model."""

import math

import numpy as np

from . import _core
from ._arrays import Array, Place, require_shape, require_values, type_of, writable
from ._core import InputError
from ._runtime import backend_named, call, pieces, require_module

require_module("assim")
__all__ = ["letkf"]


def _with_three_columns(name: str, positions: Array, count: int, place: Place) -> Array:
    positions = place.convert(positions, np.float64)
    require_shape(name, positions, (count,), (count, 1), (count, 2), (count, 3))
    if positions.ndim == 1:
        positions = positions[:, None]
    if positions.shape[1] == 3:
        return positions
    padded = place.zeros((count, 3), np.float64)
    padded[:, : positions.shape[1]] = positions
    return padded


def letkf(
    state: Array,
    predicted: Array,
    observed: Array,
    sigma: Array,
    *,
    state_positions: Array | None = None,
    observed_positions: Array | None = None,
    radius: float = math.inf,
    vertical: float = math.inf,
    inflation: float = 1,
    relaxation: float = 0,
    backend: str | None = None,
) -> None:
    """Update `state` in place by the local ensemble transform Kalman filter (Hunt et al. 2007).

    `state` is (rows, members) of float64, and `predicted` (observations, members) is what each
    member would have shown. `observed` is NaN where missing. `sigma` is the standard deviation of
    its error, for each or for all.

    Positions have the columns x, y and elevation, or the first one or two. An observation's weight
    reaches zero at the distance `radius` and the height `vertical`; without those this is the ETKF.
    `inflation` multiplies the prior's covariance, and `relaxation`, from 0 to 1, restores that
    share of the prior's spread.
    """
    place, host, where = Place.of([state]), Place(), backend_named(backend)
    state = writable("state", state, place)
    if state.ndim != 2 or type_of(state) != np.float64:
        raise TypeError("state must be an array of float64 with the axes (rows, members)")
    rows, members = state.shape
    require_values("state", state, where)
    observed, sigma, predicted = (host.convert(a, np.float64) for a in (observed, sigma, predicted))
    count = observed.size
    require_shape("observed", observed, (count,))
    require_shape("sigma", sigma, (count,), ())
    require_shape("predicted", predicted, (count, members))
    table = np.column_stack([np.zeros((count, 3)), observed, sigma * np.ones(count), predicted])
    table = host.convert(table, np.float64)

    positions = place.empty((0, 3), np.float64)
    if state_positions is not None and observed_positions is not None:
        positions = _with_three_columns("state_positions", state_positions, rows, place)
        require_values("state_positions", positions, where)
        table[:, :3] = _with_three_columns("observed_positions", observed_positions, count, host)
    elif min(radius, vertical) < math.inf:
        raise InputError("radius and vertical need state_positions and observed_positions")
    settings = (radius, vertical, inflation, relaxation)
    for part in pieces(rows, members * min(members, count) ** 2, 1 << 30, where):
        call(_core.letkf, where, state[part], positions[part], table, *settings)

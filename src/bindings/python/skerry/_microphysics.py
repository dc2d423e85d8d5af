"""What WSM5 and WSM6 share: the checks of their arrays, and the call."""

import math
from collections.abc import Collection, Mapping

from ._arrays import Array, Place, require_shape, require_values, type_of, writable
from ._core import InputError
from ._runtime import backend_named, call, kernels_for, pieces

# The outputs, in the order of the kernels' arrays.
PLANES = ("rain", "rainncv", "sr", "snow", "snowncv", "graupel", "graupelncv")
RADII = ("re_cloud", "re_ice", "re_snow")
CHEMISTRY = ("rainprod", "evapprod")
FIELDS = ("refl_10cm", *RADII, *CHEMISTRY)


def advance(
    given: Mapping[str, Array],
    held: Mapping[str, Array],
    wanted: Collection[str],
    *,
    dt: float,
    steps: int,
    level_axis: int,
    constants: Mapping[str, float] | None,
    check_values: bool,
    backend: str | None,
    hail_opt: int = 0,
) -> dict[str, Array]:
    """Step the `given` state in place, with WSM6 if it has a qg. Return the `wanted` outputs."""
    place, where = Place.of(given.values()), backend_named(backend)
    state = {name: writable(name, array, place) for name, array in given.items()}
    shape, real = tuple(state["th"].shape), type_of(state["th"])
    air = {name: place.convert(array, real) for name, array in held.items()}
    if level_axis not in (0, 1) or not level_axis < len(shape) <= 3:
        raise InputError(
            f"th has the shape {shape}, but needs up to 3 axes, with level_axis 0 or 1"
        )
    if steps < 1:
        raise InputError(f"steps is {steps}, but must be at least 1")
    for name, array in (state | air).items():
        require_shape(name, array, shape)
        if type_of(array) != real:
            raise TypeError(f"{name} is of {type_of(array)}, but th is of {real}")
        if check_values:
            require_values(name, array, where, "finite" if name[0] == "q" else "positive")
    if check_values and all(shape):
        top = tuple(-1 if axis == level_axis else 0 for axis in range(len(shape)))
        if air["p"][top] > air["p"][(0,) * len(shape)]:
            raise InputError(f"p rises along axis {level_axis}, but level 0 must be at the ground")

    plane = shape[:level_axis] + shape[level_axis + 1 :]
    required = ("rain", "rainncv", "sr")
    outputs = {name: place.zeros(plane, real) for name in PLANES if name in (*required, *wanted)}
    outputs |= {name: place.empty(shape, real) for name in FIELDS if name in wanted}
    absent = place.empty((0,), real)
    if level_axis == 0 and len(shape) == 2:  # one row, which keeps x contiguous
        state = {name: array[:, None, :] for name, array in state.items()}
    for part in pieces(steps, math.prod(shape), 1 << 23, where):
        call(
            kernels_for(real).step_microphysics,
            where,
            list(state.values()),
            list(air.values()),
            [outputs.get(name, absent) for name in PLANES + FIELDS],
            level_axis == 1,
            dt,
            part.stop - part.start,
            dict(constants or {}),
            hail_opt,
        )
    return outputs

"""WRF's Single-Moment 5-class cloud microphysics, as in WRF 4.7.1."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ._arrays import Array, Place, require_shape, require_values, type_of, writable
from ._core import InputError
from ._runtime import backend_named, call, kernels_for, pieces, require_module

require_module("wsm5")
__all__ = ["Result", "step"]


@dataclass(frozen=True)
class Result:
    """What fell in each column over all steps, and the diagnostics that were asked for."""

    rain: Array  #: liquid and frozen [mm]
    snow: Array  #: frozen [mm]
    refl_10cm: Array | None  #: radar reflectivity [dBZ]
    re_cloud: Array | None  #: effective radii [m]
    re_ice: Array | None
    re_snow: Array | None


def step(
    *,
    th: Array,
    q: Array,
    qc: Array,
    qi: Array,
    qr: Array,
    qs: Array,
    pii: Array,
    den: Array,
    p: Array,
    delz: Array,
    dt: float,
    steps: int = 1,
    level_axis: Literal[0, 1] = 0,
    reflectivity: bool = False,
    radii: bool = False,
    constants: Mapping[str, float] | None = None,
    check_values: bool = True,
    backend: str | None = None,
) -> Result:
    """Advance the state in place by `steps` steps of `dt` seconds.

    The state is the dry potential temperature `th` [K], and vapour `q`, cloud water `qc`, cloud
    ice `qi`, rain `qr` and snow `qs` [kg/kg]; all float32 or all float64. The Exner function `pii`,
    the dry density `den` [kg/m3], the pressure `p` [Pa] and the thickness `delz` [m] are held.

    All have one shape: (levels,), (levels, x), or (levels, y, x) as in a wrfout file. With
    `level_axis=1` it is (y, levels, x), as in WRF's memory. Level 0 is at the ground. `constants`
    replaces WRF's, by its names. `check_values=False` saves a pass over each array.
    """
    given = {"th": th, "q": q, "qc": qc, "qi": qi, "qr": qr, "qs": qs}
    held = {"pii": pii, "den": den, "p": p, "delz": delz}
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
    rain, last_rain, frozen_share, snow, last_snow = (place.zeros(plane, real) for _ in range(5))
    wanted = (reflectivity, radii, radii, radii)
    diagnostics = [place.empty(shape, real) if is_wanted else None for is_wanted in wanted]
    outputs = [rain, last_rain, frozen_share, snow, last_snow, *diagnostics]
    if level_axis == 0 and len(shape) == 2:  # one row, which keeps x contiguous
        state = {name: array[:, None, :] for name, array in state.items()}
    for part in pieces(steps, math.prod(shape), 1 << 23, where):
        call(
            kernels_for(real).step_wsm5,
            where,
            list(state.values()),
            list(air.values()),
            [place.empty((0,), real) if array is None else array for array in outputs],
            level_axis == 1,
            dt,
            part.stop - part.start,
            dict(constants or {}),
        )
    return Result(rain, snow, *diagnostics)

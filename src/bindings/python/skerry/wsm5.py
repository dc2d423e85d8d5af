"""WRF's Single-Moment 5-class cloud microphysics, as in WRF 4.7.1."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ._arrays import Array
from ._microphysics import RADII, advance
from ._runtime import require_module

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
    outputs = advance(
        {"th": th, "q": q, "qc": qc, "qi": qi, "qr": qr, "qs": qs},
        {"pii": pii, "den": den, "p": p, "delz": delz},
        ("snow",) + ("refl_10cm",) * bool(reflectivity) + RADII * bool(radii),
        dt=dt,
        steps=steps,
        level_axis=level_axis,
        constants=constants,
        check_values=check_values,
        backend=backend,
    )
    return Result(outputs["rain"], outputs["snow"], *map(outputs.get, ("refl_10cm", *RADII)))

"""WRF's Single-Moment 6-class cloud microphysics, with graupel or hail, as in WRF 4.7.1."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ._arrays import Array
from ._microphysics import CHEMISTRY, FIELDS, RADII, advance
from ._runtime import require_module

require_module("wsm6")
__all__ = ["Result", "step"]


@dataclass(frozen=True)
class Result:
    """What fell in each column over all steps, and the diagnostics that were asked for."""

    rain: Array  #: liquid and frozen [mm]
    snow: Array  #: snow and cloud ice [mm]
    graupel: Array  #: graupel or hail [mm]
    refl_10cm: Array | None  #: radar reflectivity [dBZ]
    re_cloud: Array | None  #: effective radii [m]
    re_ice: Array | None
    re_snow: Array | None
    rainprod: Array | None  #: cloud water and ice turning to precipitation [kg/kg/s]
    evapprod: Array | None  #: precipitation turning to vapour [kg/kg/s]


def step(
    *,
    th: Array,
    q: Array,
    qc: Array,
    qi: Array,
    qr: Array,
    qs: Array,
    qg: Array,
    pii: Array,
    den: Array,
    p: Array,
    delz: Array,
    dt: float,
    steps: int = 1,
    hail_opt: Literal[0, 1] = 0,
    level_axis: Literal[0, 1] = 0,
    reflectivity: bool = False,
    radii: bool = False,
    chemistry: bool = False,
    constants: Mapping[str, float] | None = None,
    check_values: bool = True,
    backend: str | None = None,
) -> Result:
    """Advance the state in place by `steps` steps of `dt` seconds.

    The arguments are those of ``skerry.wsm5.step``, and the state has one more species, `qg`
    [kg/kg]. That is graupel, or hail with `hail_opt=1`. `chemistry` asks for WRF-Chem's two rates,
    which are those of the last minor step.
    """
    wanted = ("refl_10cm",) * bool(reflectivity) + RADII * bool(radii) + CHEMISTRY * bool(chemistry)
    outputs = advance(
        {"th": th, "q": q, "qc": qc, "qi": qi, "qr": qr, "qs": qs, "qg": qg},
        {"pii": pii, "den": den, "p": p, "delz": delz},
        ("snow", "graupel", *wanted),
        dt=dt,
        steps=steps,
        level_axis=level_axis,
        constants=constants,
        check_values=check_values,
        backend=backend,
        hail_opt=hail_opt,
    )
    return Result(outputs["rain"], outputs["snow"], outputs["graupel"], *map(outputs.get, FIELDS))

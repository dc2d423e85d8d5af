"""Whole jobs, from a user's files to the answer, as the ``skerry`` command runs them.

A keyword is the command's flag of that name, and None leaves it at its default. With no output
named, a job writes nothing and returns its arrays. `plot` names a PNG file, and `precision` is
"single", "double" or a NumPy type. What the command prints goes to the logger "skerry", at INFO.
Wrong options or data raise InputError. Ctrl-C stops a job, after its checkpoint if it keeps one.
"""

import contextlib
import datetime
import logging
import os
import queue
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import wait
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._core import Error, InputError
from ._runtime import WAIT_SECONDS, backend_named, worker

__all__ = ["Result", "SkerryWarning", "Variable", "bandwidth", "cube", "ensemble", "fit", "flood"]
__all__ += ["microphysics", "neighbours", "runoff", "snow"]
__all__ += ["basin_calibrate", "basin_forecast", "basin_hindcast", "basin_init", "basin_run"]

Path: TypeAlias = str | os.PathLike[str]
Date: TypeAlias = str | datetime.date

_log = logging.getLogger("skerry")


class SkerryWarning(UserWarning):
    """What the command prints as a warning."""


class Variable(NamedTuple):
    """An array with the names of its dimensions, and attributes such as "units"."""

    dims: tuple[str, ...]
    data: NDArray[Any]
    attrs: dict[str, str | float]


@dataclass(frozen=True, eq=False)
class Result(Mapping[str, NDArray[Any]]):
    """A job's arrays by name, as in ``result["rain"]``. A missing value is NaN."""

    variables: dict[str, Variable]
    attrs: dict[str, str | float]

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.variables[name].data

    def __iter__(self) -> Iterator[str]:
        return iter(self.variables)

    def __len__(self) -> int:
        return len(self.variables)

    def to_xarray(self) -> Any:
        """Return an ``xarray.Dataset``, with its times and coordinates decoded."""
        import xarray

        return xarray.decode_cf(xarray.Dataset(self.variables, attrs=self.attrs))


def _plain(name: str, value: Any) -> Any:
    """The value as the extension takes it: text as bytes, and a precision as its size."""
    if name == "precision" and value is not None:
        if np.dtype(value) not in (np.float32, np.float64):
            raise InputError(f"precision must be single or double, not {np.dtype(value)}")
        return np.dtype(value).itemsize
    if name in ("moments", "noise") and isinstance(value, bool):
        return b"" if value else None  # a map without a file's name is returned
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[s]")
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, datetime.date):
        value = value.isoformat()
    if isinstance(value, str | os.PathLike):
        if b"\0" in os.fsencode(value):
            raise InputError(f"{name} holds a null character")
        return os.fsencode(value)
    if isinstance(value, list | tuple | Iterator):
        return [_plain(name, item) for item in value]
    return value


def _run(job: str, options: dict[str, Any]) -> Result:
    run = getattr(getattr(_core, "jobs", None), job, None)
    if run is None:
        raise Error(f"this skerry was built without the {job} job")
    named = options.pop("backend") or worker.backend
    backend = backend_named(named).name if named else ""
    keywords = {name: _plain(name, value) for name, value in options.items()}
    unrecorded = ("output", "output_dir", "plot", "restart_every")
    given = [
        f"{name}={os.fspath(value) if isinstance(value, os.PathLike) else value!a}"
        for name, value in options.items()
        if name not in unrecorded and value is not None and value is not False
    ]
    command = f"skerry.workflows.{job}({', '.join(given)})"
    stop = _core.StopFlag(False)
    warned: queue.SimpleQueue[str | None] = queue.SimpleQueue()
    future = worker.submit(lambda: run(keywords, command, backend, _log.info, warned.put, stop))
    try:
        future.add_done_callback(lambda _: warned.put(None))
        while not (future.done() and warned.empty()):
            with contextlib.suppress(queue.Empty):
                if line := warned.get(timeout=WAIT_SECONDS):  # for this thread's filters and stack
                    warnings.warn(line, SkerryWarning, stacklevel=3)
    except BaseException:
        stop.set()
        if not future.cancel() and wait([future]) and future.exception():
            _log.warning("%s", future.exception())  # it says how to continue
        raise
    arrays, attrs = future.result()
    variables = {
        name: Variable(tuple(dims), np.reshape(data, shape), about)
        for name, (dims, shape, data, about) in arrays.items()
    }
    return Result(variables, attrs)


def cube(
    inputs: Path | Sequence[Path],
    *,
    output: Path | None = None,
    plot: Path | None = None,
    target: Path | None = None,
    targets: Path | None = None,
    mapcenter: Sequence[float] | None = None,
    size: Sequence[int] | None = None,
    pixelwidth: float | None = None,
    projection: str | None = None,
    frame: str | None = None,
    kernel: str | None = None,
    kernel_params: float | Sequence[float] | None = None,
    support: float | None = None,
    beam_fwhm: float | None = None,
    diameter: float | None = None,
    no_beam_scale: bool = False,
    spectral_axis: str | None = None,
    specsys: str | None = None,
    restfreq: float | None = None,
    no_align: bool = False,
    channels: str | None = None,
    average: int = 1,
    scans: str | None = None,
    ifnum: str | None = None,
    plnum: str | None = None,
    fdnum: str | None = None,
    stokes: str | None = None,
    mintsys: float | None = None,
    maxtsys: float | None = None,
    equalweight: bool = False,
    flag_file: Path | Sequence[Path] | None = None,
    baseline: int | None = None,
    baseline_channels: str | None = None,
    moments: Path | bool = False,
    moment_clip: float | None = None,
    noise: Path | bool = False,
    noise_channels: str | None = None,
    noweight: bool = False,
    as_gbtgridder: bool = False,
    clobber: bool = False,
    precision: DTypeLike | None = None,
    memory_limit: int | None = None,
    backend: str | None = None,
) -> Result:
    """Grid telescope samples into a map, a cube or spectra, as ``skerry grid`` does.

    `target` is a map's FITS header and `targets` a table of sight lines; by default the map covers
    the samples. Angles are in degrees, but `pixelwidth` in arcsec. `diameter` is in m, `restfreq`
    in MHz, `mintsys` and `maxtsys` in K, and `memory_limit` in bytes. `channels` is "A:B" from 1,
    and `scans`, `ifnum`, `plnum` and `fdnum` are lists such as "1:4,7,-2".

    Returns "data" and "weights" by (channel, y, x), (y, x) or (channel, target), with "lon", "lat"
    and "channel". ``attrs["header"]`` is for astropy's ``Header.fromstring``. `moments` and `noise`
    name FITS files, or are True to return "mom0", "mom1", "mom2" and "noise". `as_gbtgridder`
    writes the files of ``skerry gbtgridder``.
    """
    return _run("cube", locals())


def microphysics(
    input: Path,
    *,
    scheme: str = "wsm5",
    hail_opt: int | None = None,
    output: Path | None = None,
    plot: Path | None = None,
    dt: float | None = None,
    steps: int = 1,
    time_index: int | None = None,
    as_is: bool = False,
    no_reflectivity: bool = False,
    no_radii: bool = False,
    precision: DTypeLike = "single",
    backend: str | None = None,
) -> Result:
    """Step a wrfout or wrfinput file, as ``skerry wsm5`` or ``skerry wsm6`` does.

    `scheme` is "wsm5" or "wsm6", whose `hail_opt` is 0 for graupel and 1 for hail. `dt` is in s,
    and by default the file's. `as_is` takes the fields exactly as stored. Returns the state by
    (south_north, bottom_top, west_east), "rain", "snow" and "graupel" in mm, and the diagnostics.
    """
    return _run("microphysics", locals())


def snow(
    control: Path,
    *,
    output_dir: Path | None = None,
    plot: Path | None = None,
    physics: str | None = None,
    precision: DTypeLike | None = None,
    stop_at: Date | None = None,
    restart: Path | None = None,
    allow_changes: bool = False,
    save_restart: bool = False,
    restart_every: float | None = None,
    backend: str | None = None,
) -> Result:
    """Run the UEB deck of a control file, as ``skerry snow run`` does.

    `physics` is "conserving" or "ueb", and `restart_every` is in minutes of the wall clock. Returns
    each gridded output under its UEB symbol, such as "SWE", each output by zone as "zone_SWE", and
    each point's table as "point_ROW_COLUMN".
    """
    return _run("snow", locals())


def ensemble(
    config: Path,
    *,
    output_dir: Path | None = None,
    plot: Path | None = None,
    restart: Path | None = None,
    allow_changes: bool = False,
    restart_every: float | None = None,
    backend: str | None = None,
) -> Result:
    """Assimilate snow and forecast streamflow by a TOML file, as ``skerry snow ensemble`` does.

    The file's `output` is not used. Without `output_dir`, returns the variables of snow.nc, and
    those of the other outputs after their file's stem, such as "forecast_discharge".
    """
    return _run("ensemble", locals())


def fit(
    config: Path,
    *,
    output: Path | None = None,
    from_: Date | None = None,
    to: Date | None = None,
    backend: str | None = None,
) -> Result:
    """Calibrate an ensemble's stations between two dates, as ``skerry snow fit`` does.

    Returns "precipitation_factor" and "temperature_offset" [K] by "station".
    """
    return _run("fit", locals())


def runoff(
    forcing: Path,
    *,
    params: Path,
    output: Path | None = None,
    plot: Path | None = None,
    area: float | None = None,
    network: Path | None = None,
    d8: str | None = None,
    dem: Path | None = None,
    outlet: tuple[float, float] | None = None,
    discharge: Path | None = None,
    score_from: Date | None = None,
    particles: int = 0,
    input_noise: float | None = None,
    soil_noise: float | None = None,
    error_relative: float | None = None,
    error_min: float | None = None,
    leads: int | None = None,
    seed: int | None = None,
    backend: str | None = None,
) -> Result:
    """Turn a table of melt and rain into streamflow, as ``skerry runoff`` does.

    `area` is in km2, and `network` a D8 grid to route on. `discharge` is a gauge's table, which
    `particles` assimilate; their noises are relative, and `error_min` is in m3/s. Returns the
    table's columns along "time", and with a gauge the attributes "nse", "kge", "rmse" and "crps".
    With particles, "lead_nse" and "lead_persistence_nse" score the forecasts along "lead".
    """
    return _run("runoff", locals())


def basin_init(
    folder: Path,
    *,
    dem: Path | None = None,
    dem_unit: str | None = None,
    outlet: Sequence[float] | Sequence[Sequence[float]] | None = None,
    gauge: Path | Sequence[Path] | None = None,
    outline: Path | None = None,
    ice: Path | None = None,
    latlon: Sequence[float] | None = None,
    weather: Path | Sequence[Path] | None = None,
    weather_elevation: float | Sequence[float] | None = None,
    lapse_rate: float | None = None,
    precipitation_gradient: float | None = None,
    plot: Path | None = None,
    backend: str | None = None,
) -> Result:
    """Delineate a basin and write its folder, as ``skerry basin init`` does.

    `outlet` is (x, y), or a list of those with a `gauge` for each. Returns the columns of units.csv
    and gauges.csv, such as "units_elevation_m" and "gauges_area_km2".
    """
    if outlet is not None:
        outlet = [float(value) for value in np.ravel(outlet)]
    return _run("basin_init", locals())


def basin_run(
    basin: Path,
    *,
    from_: Date | None = None,
    to: Date | None = None,
    output_dir: Path | None = None,
    plot: Path | None = None,
    backend: str | None = None,
) -> Result:
    """Simulate the basin of a folder, as ``skerry basin run`` does.

    Returns each column after its table's name, such as "flow_simulated_m3s", "balance_swe_mm" and
    "scores_nse", and "swe" and the other variables of units.nc by (time, unit).
    """
    return _run("basin_run", locals())


def basin_calibrate(
    basin: Path,
    *,
    from_: Date | None = None,
    to: Date | None = None,
    objective: str | None = None,
    population: int | None = None,
    generations: int | None = None,
    seed: int | None = None,
    output_dir: Path | None = None,
    plot: Path | None = None,
    backend: str | None = None,
) -> Result:
    """Fit a basin to its gauges, as ``skerry basin calibrate`` does.

    It always writes calibrated.csv into the basin's folder, for the later jobs. Returns what
    `basin_run` does, and "parameters_name", "parameters_value" and the like.
    """
    return _run("basin_calibrate", locals())


def basin_forecast(
    basin: Path,
    *,
    issue: Date | None = None,
    days: int | None = None,
    weather: Path | Sequence[Path] | None = None,
    threshold: float | Sequence[float] | None = None,
    output_dir: Path | None = None,
    plot: Path | None = None,
    backend: str | None = None,
) -> Result:
    """Forecast a basin's flow, as ``skerry basin forecast`` does.

    `threshold` is in m3/s. Returns each column after its table's name, such as "forecast_q50_m3s",
    "volumes_q10_m3", "traces_peak_m3s" and "exceedance_volume_m3".
    """
    return _run("basin_forecast", locals())


def basin_hindcast(
    basin: Path,
    *,
    from_: Date,
    to: Date | None = None,
    days: int | None = None,
    every: int | None = None,
    output_dir: Path | None = None,
    plot: Path | None = None,
    backend: str | None = None,
) -> Result:
    """Score a basin's past forecasts, as ``skerry basin hindcast`` does.

    `every` is in days. Returns each column after its table's name, such as "hindcast_crps_m3",
    "skill_lead_days" and "skill_crps_persistence_m3s".
    """
    return _run("basin_hindcast", locals())


def flood(
    config: Path,
    *,
    output_dir: Path | None = None,
    plot: Path | None = None,
    stop_at: float | None = None,
    restart: Path | None = None,
    restart_every: float | None = None,
    backend: str | None = None,
) -> Result:
    """Run the flood or tsunami of a TOML file, as ``skerry mesh run`` does.

    `stop_at` is in s. Returns frames such as "eta" by (time, y, x), maps such as "max_depth" and
    "hazard", the tables as "gauge_eta", "section_discharge", "balance_rain" and so on, and the
    last mesh as "cell_h" and so on. On the sphere the axes are lat and lon.
    """
    return _run("flood", locals())


def neighbours(
    input: Path,
    *,
    output: Path | None = None,
    plot: Path | None = None,
    plot_by: str | None = None,
    hash: str = "auto",
    ghosts: Path | None = None,
    ranks: int | None = None,
    backend: str | None = None,
) -> Result:
    """Check a file's mesh and find its neighbours, as ``skerry mesh neighbors`` does.

    Returns "i", "j", "level", "left", "right", "bottom" and "top" by cell. With `ranks`, and no
    file `ghosts` for it, "ghost_layer" by (rank, cell) too.
    """
    return _run("neighbours", locals())


def bandwidth(
    *,
    size: int | None = None,
    precision: DTypeLike = "double",
    repeats: int = 20,
    kernels: str | Sequence[str] | None = None,
    variant: str = "all",
    sweep: bool = False,
    transfers: bool = False,
    plot: Path | None = None,
    backend: str | None = None,
) -> Result:
    """Measure memory bandwidth on arrays of `size` elements, as ``skerry stream`` does.

    Returns the columns of its JSON, such as "kernel", "variant", "size" and "best_gb_per_s".
    """
    return _run("bandwidth", locals())

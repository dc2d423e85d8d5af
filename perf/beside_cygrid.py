#!/usr/bin/env python3
"""Times cygrid and skerry-perf's OpenMP backend on the same problems and threads.

Needs cygrid from PyPI. The problems are those of grid_problem.cpp.
"""

import argparse
import json
import os
import subprocess
import time
from dataclasses import dataclass
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

CENTRE_LON, CENTRE_LAT, FIELD_SIZE = 60.0, 30.0, 5.0


@dataclass
class Problem:
    lon: NDArray[np.float64]
    lat: NDArray[np.float64]
    values: NDArray[np.float32]
    weights: NDArray[np.float32] | None
    side: int
    fwhm_arcsec: float
    sigmas: float


def place(
    u: NDArray[np.float64], v: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    lon = CENTRE_LON + (u - 0.5) * FIELD_SIZE / np.cos(np.radians(CENTRE_LAT))
    return lon, CENTRE_LAT + (v - 0.5) * FIELD_SIZE


def map_problem(rng: np.random.Generator) -> Problem:
    count = 10**7
    lon, lat = place(rng.random(count), rng.random(count))
    return Problem(lon, lat, rng.standard_normal(count, np.float32), None, 90, 300, 5)


def cube_problem(rng: np.random.Generator) -> Problem:
    count, lines, channels = 10**6, 500, 1024
    line, along = np.divmod((np.arange(count) + 0.5) * lines / count, 1)
    lon, lat = place(np.where(line % 2, 1 - along, along), (line + 0.5) / lines)
    lon += rng.normal(0, 5 / 3600, count)
    lat += rng.normal(0, 5 / 3600, count)
    # cygrid wants a weight for every value.
    weights = np.repeat(rng.uniform(0.5, 2, (count, 1)).astype(np.float32), channels, axis=1)
    return Problem(lon, lat, rng.random((count, channels), np.float32), weights, 300, 90, 3)


def cygrid_seconds(cygrid: ModuleType, problem: Problem, threads: int) -> float:
    """From host arrays to the finished map, with a new gridder."""
    pixel = FIELD_SIZE / problem.side
    header = {"NAXIS": 2, "CTYPE1": "RA---SIN", "CTYPE2": "DEC--SIN"}
    header |= {"CRVAL1": CENTRE_LON, "CRVAL2": CENTRE_LAT, "CDELT1": -pixel, "CDELT2": pixel}
    for axis in "12":
        header |= {f"NAXIS{axis}": problem.side, f"CRPIX{axis}": problem.side / 2}
    sigma = problem.fwhm_arcsec / 3600 / np.sqrt(8 * np.log(2))
    start = time.perf_counter()
    gridder = cygrid.WcsGrid(header)
    gridder.set_num_threads(threads)
    gridder.set_kernel("gauss1d", (sigma,), problem.sigmas * sigma, sigma / 2)
    gridder.grid(problem.lon, problem.lat, problem.values, problem.weights)
    gridder.get_datacube()
    return time.perf_counter() - start


def main() -> None:
    problems = {"map-1e7": map_problem, "cube": cube_problem}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--perf", default="build/bin/skerry-perf", help="path of skerry-perf")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--case", choices=problems, help="default: both")
    args = parser.parse_args()
    names = [args.case] if args.case else list(problems)
    command = [args.perf, *names, "--backend=openmp", f"--threads={args.threads}", "--json"]
    results = json.loads(subprocess.check_output(command))["results"]
    # Only now: under OMP_PROC_BIND the import binds this process, and any later child, to one core.
    import cygrid

    for name, own in zip(names, results, strict=True):
        peer = cygrid_seconds(cygrid, problems[name](np.random.default_rng(1)), args.threads)
        print(
            f"{name}, {args.threads} threads: cygrid {cygrid.__version__} {peer:.2f} s; "
            f"skerry {own['median_s']:.3f} s ({peer / own['median_s']:.1f}x), "
            f"first call {own['first_s']:.3f} s ({peer / own['first_s']:.1f}x)",
            flush=True,
        )


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Measures the peak memory of each rank of a flood on a large bed, beside the size of that bed.

The finest cells are the bed's pixels, and the water is a pond on a small part of it. Needs netCDF4,
Open MPI's or MPICH's mpiexec, and room for the bed in TMPDIR.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import netCDF4
import numpy as np

CASE = """
initial = {{patch = [{{centre = [{middle}, {middle}], radius = 20, level = 30}}]}}
adapt = {{tolerance = 0.5}}
time = {{end = 2}}
output = {{formats = [], raster_level = 0}}
[domain]
bed = {bed}
x = [0, {side}]
y = [0, {side}]
cells = [{cells}, {cells}]
max_level = 6
"""

# Each rank is started by an interpreter of its own, which prints its child's peak in kB.
WRAPPER = (
    "import os, resource as r, subprocess as s, sys;"
    "s.run(sys.argv[1:], check=True, close_fds=False);"
    "os.write(1, b'peak %d\\n' % r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
)


def write_bed(path: Path, side: int) -> None:
    centres = np.arange(side) + 0.5
    with netCDF4.Dataset(path, "w") as file:
        for axis in "yx":
            file.createDimension(axis, side)
            file.createVariable(axis, "f8", axis)[:] = centres
        bed = file.createVariable("z", "f4", ("y", "x"))
        for row in range(0, side, 256):
            bed[row : row + 256] = 5 * np.outer(
                np.sin(centres[row : row + 256] / 31), np.sin(centres / 43)
            )


def measure(program: Path, folder: Path, ranks: int, bed: str, side: int) -> tuple[float, float]:
    """The largest peak among the ranks in MB, and the seconds to read and set up."""
    case = CASE.format(bed=bed, side=side, cells=side // 64, middle=side / 2)
    (folder / "case.toml").write_text(case)
    command = ["mpiexec", "-n", str(ranks), sys.executable, "-S", "-c", WRAPPER, str(program)]
    command += ["mesh", "run", "case.toml", "--output-dir", "out", "--threads", "1", "--timings"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    peaks = [int(peak) for peak in re.findall(r"peak (\d+)", done.stdout)]
    seconds = re.findall(r"(?m)^(?:read|set up) +([\d.]+) s$", done.stderr)
    return max(peaks) * 1024 / 1e6, sum(map(float, seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skerry", type=Path, default="build/bin/skerry", help="the command")
    parser.add_argument("--quick", action="store_true", help="a small bed; measures little")
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2, 4])
    args = parser.parse_args()
    side = 256 if args.quick else 8192
    whole = 8 * side**2 / 1e6
    print(f"The bed has {side} x {side} pixels, which are {whole:.0f} MB in double.")
    headings = ("ranks", "peak MB", "on a flat bed", "difference/bed", "set-up s")
    print("".join(f"{heading:>16}" for heading in headings))
    with tempfile.TemporaryDirectory() as name:
        folder, program = Path(name), args.skerry.resolve()
        write_bed(folder / "bed.nc", side)
        for ranks in args.ranks:
            peak, seconds = measure(program, folder, ranks, '"bed.nc"', side)
            flat, _ = measure(program, folder, ranks, "0", side)
            print(
                f"{ranks:16}{peak:16.0f}{flat:16.0f}{(peak - flat) / whole:16.2f}{seconds:16.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()

"""Runs measured floods and tsunamis, and prints each one's errors and times.

docs/flood-validation.md says where the data are from. They are not part of skerry.
"""

import argparse
import csv
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.floating[Any]]


def columns(path: Path, **where: str) -> dict[str, Values]:
    """The numeric columns of those rows of a table that have the given values."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if where.items() <= row.items()]
    numeric = re.compile(r"[-+.\de]*")
    names = [name for name in rows[0] if all(numeric.fullmatch(row[name]) for row in rows)]
    return {name: np.array([float(row[name] or "nan") for row in rows]) for name in names}


def rms(values: Values) -> float:
    return float(np.sqrt(np.mean(values**2)))


def gauges(xs: Values, ys: Values) -> str:
    places = enumerate(zip(xs, ys, strict=True))
    return (
        "gauge = [" + ", ".join(f'{{name = "{k}", x = {x}, y = {y}}}' for k, (x, y) in places) + "]"
    )


@dataclass
class Study:
    data: Path
    folder: Path
    command: list[str]
    finer: int  # levels more than the usual

    def run(self, case: str) -> None:
        (self.folder / "case.toml").write_text(case)
        start = time.perf_counter()
        said = subprocess.check_output(self.command, cwd=self.folder, text=True)
        steps = said.split("Steps")[1].splitlines()[0].strip()
        print(f"  {time.perf_counter() - start:.2f} s in all; steps: {steps}")

    def gauge(self, number: int) -> dict[str, Values]:
        return columns(self.folder / "out/gauges.csv", gauge=str(number))

    def peaks(self, least_depth: float) -> list[Values]:
        """The x, y, bed and highest level of the pixels that got deeper than that."""
        with netCDF4.Dataset(self.folder / "out/maps.nc") as maps:
            x, y, bed, depth = (maps[k][:].filled(np.nan) for k in ("x", "y", "bed", "max_depth"))
        return [values[depth > least_depth] for values in (*np.meshgrid(x, y), bed, bed + depth)]

    def write_surface(self, name: str, x: Values, y: Values, values: Values) -> None:
        with netCDF4.Dataset(self.folder / name, "w") as file:
            for axis, nodes in (("y", y), ("x", x)):
                file.createDimension(axis, nodes.size)
                file.createVariable(axis, "f8", (axis,))[:] = nodes
            file.createVariable("z", "f8", ("y", "x"))[:] = np.broadcast_to(
                values, (y.size, x.size)
            )


def malpasset_case(data: Path, finer: int) -> str:
    file = data / "malpasset.nc"
    return f"""
        physics = {{manning = 0.033}}
        initial.level = {{file = "{file}", variable = "level", fill = -100}}
        adapt = {{tolerance = 0.25}}
        time = {{end = 2400}}
        output = {{formats = []}}
        [domain]
        bed = {{file = "{file}", variable = "bed", fill = 110}}
        x = [525, 17805]
        y = [-2400, 6960]
        cells = [144, 78]
        max_level = {2 + finer}"""


def malpasset(study: Study) -> None:
    study.run(malpasset_case(study.data, study.finer))
    points = columns(study.data / "malpasset_points.csv")
    x, y, _, level = study.peaks(0.1)
    nearest = [
        np.hypot(x - a, y - b).argmin() for a, b in zip(points["x"], points["y"], strict=True)
    ]
    error = (level[nearest] - points["max_level_m"])[:26]
    print(f"  rms {rms(error[:17]):.2f} m at the marks, {rms(error[17:]):.2f} m at the gauges")
    print("  errors:", *error.round(1))


def merewether_case(data: Path, finer: int) -> str:
    points = columns(data / "merewether_points.csv")
    return f"""
        physics = {{manning = 0.04}}
        zone = [{{polygon = "{data}/merewether_road.geojson", manning = 0.02}},
                {{polygon = "{data}/merewether_houses.geojson", raise = 3}}]
        inflow = [{{centre = [382265, 6354280], radius = 10, discharge = 19.7}}]
        boundary = {{top = "outfall", right = "outfall"}}
        time = {{end = 800}}
        output = {{formats = [], gauges_every = 10}}
        {gauges(points["x"], points["y"])}
        [domain]
        bed = "{data}/merewether_bed.tif"
        nodata = "wall"
        x = [382250, 382570]
        y = [6354266, 6354674]
        cells = [80, 102]
        max_level = {2 + finer}"""


def merewether(study: Study) -> None:
    study.run(merewether_case(study.data, study.finer))
    points = columns(study.data / "merewether_points.csv")
    levels = np.array([study.gauge(k)["eta_m"].max() for k in range(points["x"].size)])
    error = levels - points["max_level_m"]
    print(f"  worst {np.abs(error).max():.3f} m, rms {rms(error):.3f} m; levels:", *levels.round(2))


def chile_case(data: Path, finer: int) -> str:
    return f"""
        physics = {{manning = 0.025, dry_depth = 1e-3}}
        initial = {{level = 0}}
        boundary = {{left = "open", right = "open", bottom = "open", top = "open"}}
        time = {{end = 18000}}
        output = {{formats = [], gauges_every = 60}}
        {gauges(np.array([-86.392]), np.array([-17.975]))}
        [domain]
        coordinates = "sphere"
        bed = "{data}/chile2010_bed.nc"
        cells = [90, 90]
        max_level = {2 + finer}
        [[fault]]
        x = -72.668
        y = -35.826
        depth = 35e3
        length = 450e3
        width = 100e3
        slip = 15
        strike = 16
        dip = 14
        rake = 104"""


def chile(study: Study) -> None:
    study.run(chile_case(study.data, study.finer))
    buoy, record = study.gauge(0), columns(study.data / "chile2010_dart32412.csv")
    error = buoy["eta_m"] - np.interp(buoy["time_s"], record["time_s"], record["eta_m"])
    crest = buoy["eta_m"].argmax()
    print(f"  crest {buoy['eta_m'][crest]:.3f} m at {buoy['time_s'][crest]:.0f} s", end="; ")
    print(f"rms {rms(error[buoy['time_s'] >= 9000]):.3f} m after 9000 s")


def cone(study: Study) -> None:
    depth, height = 0.32, 0.0285
    x, y = np.linspace(0, 24, 961), np.linspace(4.2, 23.4, 769)
    radius = np.hypot(x - 12.96, y[:, None] - 13.8)
    study.write_surface("bed.nc", x, y, np.clip((3.6 - radius) / 4, 0, 0.625) - depth)
    x, y = x[::2], y[::2]
    wave = height / np.cosh(np.sqrt(0.75 * height / depth**3) * (x - 5)) ** 2
    study.write_surface("level.nc", x, y, wave)
    study.write_surface("u.nc", x, y, 2 * np.sqrt(9.81) * (np.sqrt(depth + wave) - np.sqrt(depth)))
    study.run(f"""
        domain = {{bed = "bed.nc", cells = [60, 48], max_level = {3 + study.finer}}}
        physics = {{manning = 0.015}}
        initial = {{level = "level.nc", u = "u.nc"}}
        boundary = {{left = "open", right = "open"}}
        time = {{end = 12}}
        output = {{formats = []}}""")
    x, y, bed, level = study.peaks(1e-3)
    bearing = np.degrees(np.arctan2(x - 12.96, 13.8 - y))
    measured = columns(study.data / "cone_runup.csv", case="B")
    sectors = [
        np.abs((bearing - degrees + 180) % 360 - 180) < 1.5 for degrees in measured["degrees"]
    ]
    runup = np.array([level[sector & (bed > 0)].max(initial=0) for sector in sectors])
    lee = runup[np.abs(measured["degrees"] - 90) < 3].max()
    print(f"  run-up {100 * runup.max():.1f} cm, in the lee {100 * lee:.1f} cm", end="; ")
    print(f"{np.mean(np.abs(runup / measured['runup_m'] - 1)):.0%} off on average")


def rain(study: Study) -> None:
    (study.folder / "rain.csv").write_text("time_s,rain_mm_h\n0,317\n45,0\n")
    study.run(f"""
        domain.bed = "{study.data}/cea2008_bed.nc"
        domain.cells = {[100 << study.finer, 125 << study.finer]}
        physics = {{manning = 0.009}}
        rain = {{rate_mm_h = "rain.csv"}}
        boundary = {{bottom = "outfall"}}
        time = {{end = 120}}
        output = {{formats = [], gauges_every = 1}}""")
    balance = columns(study.folder / "out/balance.csv")
    record = columns(study.data / "cea2008_outflow.csv", case="C1")
    flow = np.interp(
        record["time_s"], balance["time_s"][1:] - 0.5, np.diff(balance["boundary_out_m3"])
    )
    efficiency = (
        1 - np.mean((flow - record["discharge_m3_s"]) ** 2) / record["discharge_m3_s"].var()
    )
    print(f"  peak {1000 * flow.max():.3f} l/s; Nash-Sutcliffe efficiency {efficiency:.2f}")


CASES: list[Callable[[Study], None]] = [malpasset, merewether, chile, cone, rain]


def main() -> None:
    names = {case.__name__: case for case in CASES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the data")
    parser.add_argument("--cases", nargs="+", choices=names, default=list(names))
    parser.add_argument("--finer", nargs="+", type=int, default=[0], help="levels to add")
    parser.add_argument("--skerry", type=Path, default=Path("build/bin/skerry"))
    options, flags = parser.parse_known_args()
    command = [
        str(options.skerry.resolve()),
        "mesh",
        "run",
        "case.toml",
        "--output-dir",
        "out",
        *flags,
    ]
    for name in options.cases:
        for finer in options.finer:
            print(f"{name}, {finer} levels finer", flush=True)
            with tempfile.TemporaryDirectory() as folder:
                names[name](Study(options.data.resolve(), Path(folder), command, finer))


if __name__ == "__main__":
    main()

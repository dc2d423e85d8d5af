"""Files as large as skerry-perf's cases. Each function fills a folder, and returns the arguments
of a command that reads from it and writes into its subfolder `out`."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import netCDF4
import numpy as np
from astropy.io import fits
from numpy.typing import NDArray


@dataclass
class Site:
    program: Path
    folder: Path
    is_quick: bool
    is_small: bool = False  # for one core

    def run(self, *arguments: str) -> None:
        subprocess.run([self.program, *arguments, "--quiet"], cwd=self.folder, check=True)


def sky(site: Site, rows: int, channels: int, side: int, fwhm_arcsec: float, cut: int) -> list[str]:
    """A field of 5 degrees, in random order for single values and in scans for spectra."""
    rows //= 1000 if site.is_quick else 10 if site.is_small else 1
    rng = np.random.default_rng(1)
    line, along = np.divmod((np.arange(rows) + 0.5) * 500 / rows, 1)
    u, v = rng.random((2, rows)) if channels == 1 else (along, (line + 0.5) / 500)
    layout = [("LON", ">f8"), ("LAT", ">f8"), ("DATA", f"({channels},)>f4")]
    header = fits.BinTableHDU(np.zeros(0, layout)).header
    header["NAXIS2"] = rows
    with (site.folder / "samples.fits").open("wb") as file:
        file.write((fits.PrimaryHDU().header.tostring() + header.tostring()).encode())
        for part in np.array_split(np.arange(rows), 100):
            block = np.zeros(part.size, layout)
            block["LON"] = 60 + 5 * (u[part] - 0.5) / np.cos(np.radians(30))
            block["LAT"] = 30 + 5 * (v[part] - 0.5)
            block["DATA"] = rng.random((part.size, channels), np.float32)
            file.write(block.tobytes())
        file.write(bytes(-file.tell() % 2880))
    side //= 10 if site.is_quick else 1
    cards = {"NAXIS": 2, "NAXIS1": side, "NAXIS2": side, "CRPIX1": side / 2, "CRPIX2": side / 2}
    cards |= {"CRVAL1": 60, "CRVAL2": 30, "CDELT1": -5 / side, "CDELT2": 5 / side}
    target = fits.Header([*cards.items(), ("CTYPE1", "RA---SIN"), ("CTYPE2", "DEC--SIN")])
    target.totextfile(site.folder / "map.hdr")
    sigma = fwhm_arcsec / 3600 / np.sqrt(8 * np.log(2))
    kernel = f"--kernel gauss1d --kernel-params {sigma} --support {cut * sigma}"
    return f"grid samples.fits --target map.hdr {kernel} -o out/map.fits".split()


def conus(site: Site) -> list[str]:
    """The demo's weather, repeated to fill the domain."""
    ny, nx = (12, 17) if site.is_quick else (300, 425)
    site.run("demo", "wsm5", "--output-dir", "demo")
    with (
        netCDF4.Dataset(site.folder / "demo/wsm5_input.nc") as demo,
        netCDF4.Dataset(site.folder / "weather.nc", "w", format="NETCDF3_64BIT_OFFSET") as file,
    ):
        for name, length in (("south_north", ny), ("bottom_top", 35), ("west_east", nx)):
            file.createDimension(name, length)
        for name, variable in demo.variables.items():
            file.createVariable(name, "f4", variable.dimensions)
        for name, variable in demo.variables.items():
            file[name][:] = np.tile(variable[:], (3, 1, 3))[:ny, :, :nx]
    return ["wsm5", "weather.nc", "--dt", "72", "--steps", "10", "-o", "out/after.nc"]


def square_grid(path: Path, side: int, dy_m: float, dx_m: float) -> netCDF4.Dataset:
    """A new file that holds only the axes y and x."""
    file = netCDF4.Dataset(path, "w", format="NETCDF3_64BIT_OFFSET")
    for axis, spacing in (("y", dy_m), ("x", dx_m)):
        file.createDimension(axis, side)
        file.createVariable(axis, "f8", axis)[:] = spacing * np.arange(side)
    return file


def write_deck(site: Site, side: int) -> None:
    """The example deck, repeated to fill a square, through ten hourly days on a deep pack."""
    site.run("snow", "init", ".")
    for name in ("site.nc", "watershed.nc"):
        path = site.folder / name
        with netCDF4.Dataset(path) as small:
            grids = {key: value[:] for key, value in small.variables.items() if value.ndim == 2}
        with square_grid(path, side, dy_m=30.0, dx_m=30.0) as file:
            for key, grid in grids.items():
                tiled = np.tile(grid.filled(1), (13, 13))[:side, :side]
                file.createVariable(key, tiled.dtype, ("y", "x"))[:] = tiled
    for name in ("Prec.dat", "Ta.dat", "v.dat", "RH.dat"):
        title, *rows = (site.folder / name).read_text().splitlines()
        march = [row.split() for row in rows if row.startswith("2010 3 ")][14 * 8 :]
        hourly = [f"2010 3 {d} {int(h) + k} {x}" for _, _, d, h, x in march for k in range(3)]
        (site.folder / name).write_text("\n".join([title, *hourly]))
    control = (site.folder / "control.dat").read_text().splitlines()
    control[8:11], control[13] = ["2010 3 15 0", "2010 3 25 0", "1"], "24 1 1"
    (site.folder / "control.dat").write_text("\n".join(control))
    initial = (site.folder / "siteinitial.dat").read_text().splitlines()
    initial[6] = "0.4"  # WSis
    (site.folder / "siteinitial.dat").write_text("\n".join(initial))


def basin(site: Site) -> list[str]:
    write_deck(site, 32 if site.is_quick else 128 if site.is_small else 512)
    return ["snow", "run", "control.dat", "--output-dir", "out"]


def ensemble(site: Site) -> list[str]:
    """50 members with four perturbed variables, and a daily LETKF of 20 stations."""
    side = 24 if site.is_quick else 32 if site.is_small else 128
    members = 4 if site.is_quick else 50
    write_deck(site, side)
    places = 30.0 * (side - 1) * np.random.default_rng(1).random((20, 2))
    stations = "".join(f"s{k},{y},{x}\n" for k, (y, x) in enumerate(places))
    (site.folder / "stations.csv").write_text("id,y,x\n" + stations)
    readings = "".join(f"2010-03-{day},s{k},400\n" for day in range(16, 26) for k in range(20))
    (site.folder / "swe.csv").write_text("time,station,value\n" + readings)
    (site.folder / "case.toml").write_text(
        f'run = {{model = "control.dat", members = {members}}}\n'
        "perturb = {temperature = 1.5, precipitation = 0.4, shortwave = 0.2, longwave = 20}\n"
        'stations = {table = "stations.csv"}\n'
        'observe = [{file = "swe.csv"}]\n'
        "assimilate = {radius_km = 100}\n"
    )
    return ["snow", "ensemble", "case.toml"]


def river(site: Site) -> list[str]:
    """The valley of river_case.cpp through six days of storms, with particles for members."""
    side = 14 if site.is_quick else 63 if site.is_small else 252
    with square_grid(site.folder / "valley.nc", side, dy_m=-1000.0, dx_m=1000.0) as file:
        across = np.arange(side) - side // 2
        codes = np.select([across < 0, across > 0], [1, 16], 4)
        file.createVariable("d8", "i4", ("y", "x"))[:] = np.tile(codes, (side, 1))
    times = np.datetime64("2020-05-01T00:00") + np.timedelta64(6, "h") * np.arange(24)
    storms = "".join(f"{time},{k * 7 % 23},0.8\n" for k, time in enumerate(times))
    (site.folder / "storms.csv").write_text("time,water_input_mm,pet_mm\n" + storms)
    readings = "".join(f"{time},{side * (k + 1)}\n" for k, time in enumerate(times))
    (site.folder / "gauge.csv").write_text("time,discharge_m3s\n" + readings)
    (site.folder / "soil.csv").write_text(
        "name,value\nuztwm,50\nuzfwm,40\nlztwm,140\nlzfsm,30\nlzfpm,120\nuzk,0.3\nlzsk,0.07\n"
        "lzpk,0.006\npctim,0.01\nadimp,0.1\nzperc,60\nrexp,2\npfree,0.3\nrserv,0.3\nriva,0.03\n"
        "side,0.1\n"
    )
    inputs = "storms.csv --params soil.csv --network valley.nc --discharge gauge.csv"
    return f"runoff {inputs} --particles {3 if site.is_quick else 50} -o out/flow.csv".split()


def morton_keys(x: NDArray[np.int64], y: NDArray[np.int64]) -> NDArray[np.int64]:
    spread = np.array([int(f"{k:b}", 4) for k in range(1 << 14)])
    keys: NDArray[np.int64] = spread[x] + 2 * spread[y]
    return keys


def rings(site: Site) -> list[str]:
    """The mesh of rings.hpp."""
    deepest = 1 if site.is_quick else 6
    i, j = np.divmod(np.arange(256 * 256), 256)
    leaves = []
    for level in range(deepest + 1):
        side = 64 >> level
        square = (i * side + side // 2 - 8100) ** 2 + (j * side + side // 2 - 8300) ** 2
        reach = 9 + 16 * side
        splits = np.zeros(i.size, bool)
        for radius in range(1500, 7501, 1500) if level < deepest else []:
            splits |= (square > (radius - reach) ** 2) & (square < (radius + reach) ** 2)
        leaves.append(np.stack([i, j, np.full(i.size, level)])[:, ~splits])
        i = (2 * i[splits, None] + [0, 1, 0, 1]).ravel()
        j = (2 * j[splits, None] + [0, 0, 1, 1]).ravel()
    cells = np.concatenate(leaves, axis=1)
    order = np.argsort(morton_keys(*(cells[:2] << (6 - cells[2]))))
    with netCDF4.Dataset(site.folder / "rings.nc", "w", format="NETCDF3_64BIT_OFFSET") as file:
        file.setncatts({"nx": np.int32(256), "ny": np.int32(256), "max_level": np.int32(6)})
        file.createDimension("cell", order.size)
        for name, values in zip(("i", "j", "level"), cells, strict=True):
            file.createVariable(name, "i4", "cell")[:] = values[order]
    return ["mesh", "neighbors", "rings.nc", "-o", "out/neighbours.nc"]


def dam_break(site: Site) -> list[str]:
    """The example, or about 500 steps on 2048 x 2048 cells and 3 levels with two frames."""
    case = (Path(__file__).parents[1] / "examples" / "dam-break.toml").read_text()
    if site.is_quick:
        case = case.replace("end = 1", "end = 0.01")
    elif not site.is_small:
        changes = {"64": "1024", "128": "2048", "max_level = 2": "max_level = 3"}
        changes |= {"radius = 6": "radius = 96", "end = 1": "end = 0.5", "frames_every = 0.25": ""}
        for old, new in changes.items():
            case = case.replace(old, new)
    (site.folder / "case.toml").write_text(case)
    return ["mesh", "run", "case.toml", "--output-dir", "out"]


CASES: dict[str, Callable[[Site], list[str]]] = {
    "map-1e7": lambda site: sky(site, 10**7, 1, 90, 300, 5),
    "cube": lambda site: sky(site, 10**6, 1024, 300, 90, 3),
    "conus": conus,
    "basin": basin,
    "ensemble": ensemble,
    "river": river,
    "rings": rings,
    "dam-break": dam_break,
}

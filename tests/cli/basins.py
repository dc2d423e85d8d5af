"""Made-up valleys, weather and rivers for `skerry basin`."""

import json
from pathlib import Path

import netCDF4
import numpy as np
from helpers import read_csv, skerry

CELL = 100
PLACE = ["--latlon", "46,8"]


def valley(side=30.0, fall=5.0):
    """40 x 41 heights, north first. Columns 5 to 35 drain to column 20, and south along it."""
    row, column = np.indices((40, 41))
    return 1200 + side * (15.4 - abs(abs(column - 20) - 15.4)) + fall * (36.4 - abs(row - 2.6))


def at(row, column=20):
    return f"{(column + 0.5) * CELL},{(40 - row - 0.5) * CELL}"


def write_dem(heights, name="dem.asc", cell=CELL, corner=(0, 0)):
    rows, columns = heights.shape
    header = f"ncols {columns}\nnrows {rows}\nxllcorner {corner[0]}\nyllcorner {corner[1]}\n"
    np.savetxt(
        name, np.nan_to_num(heights, nan=-9999), header=f"{header}cellsize {cell}", comments=""
    )
    return name


def write_polygon(name, *rings):
    closed = [[*map(list, ring), list(ring[0])] for ring in rings]
    Path(name).write_text(json.dumps({"type": "Polygon", "coordinates": closed}))
    return name


def box(west, south, east, north):
    return [(west, south), (east, south), (east, north), (west, north)]


def climate(years=2, mean=3.0, seed=5):
    """Dates from 1 October 2000, precipitation in mm and temperature in C."""
    dates = np.arange("2000-10-01", f"{2000 + years}-10-01", dtype="datetime64[D]")
    random = np.random.default_rng(seed)
    days = np.arange(len(dates))
    wetness = np.array([1, 0.5, 1.6, 0.8, 1.3, 0.6])[days // 365 % 6]
    wetness = np.where(days % 365 < 182, wetness, 1)
    rain = (random.random(len(days)) < 0.35) * random.exponential(9, len(days)) * wetness
    warmth = mean + 10 * np.cos((days + 72) * 2 * np.pi / 365.25) + random.normal(0, 2, len(days))
    return dates, rain.round(1), warmth.round(1)


def write_table(name, header, *columns, above=""):
    rows = "".join(",".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))
    Path(name).write_text(f"{above}{header}\n{rows}")
    return name


def write_weather(weather, name="weather.csv", above=""):
    return write_table(name, "date,precip (mm),temp (C)", *weather, above=above)


def write_gauge(dates, flow, name="river.csv"):
    return write_table(name, "date,flow (m3/s)", dates, flow)


def write_grid(name, axes, variables, **attributes):
    """`axes` and `variables` map names to values and attributes."""
    with netCDF4.Dataset(name, "w") as file:
        file.setncatts(attributes)
        for key, (values, about) in axes.items():
            file.createDimension(key, len(values))
            file.createVariable(key, "f8", (key,))[:] = values
            file[key].setncatts(about)
        for key, (values, about) in variables.items():
            file.createVariable(key, "f8", list(axes)[len(axes) - np.ndim(values) :])[:] = values
            file[key].setncatts(about)
    return name


def river(weather, km2=10.0):
    """Degree-day snow over two linear stores, in m3/s."""
    pack, quick, slow, flow = np.zeros(3), 0.0, 50.0, []
    for rain, warmth in zip(*weather[1:], strict=True):
        air = warmth + np.array([-1.2, 0, 1.2])
        pack += rain * (air < 1)
        melt = np.minimum(pack, 3.5 * np.maximum(air, 0))
        pack -= melt
        water = 0.75 * (rain * (air >= 1) + melt).mean()
        quick, slow = 0.7 * quick + 0.6 * water, 0.98 * slow + 0.4 * water
        flow.append(0.3 * quick + 0.02 * slow)
    return np.round(np.array(flow) * km2 / 86.4, 5)


def init_command(*flags, folder="b", dem=None, outlet=None):
    dem = dem or write_dem(valley())
    return ["basin", "init", folder, "--dem", dem, "--outlet", outlet or at(35), *PLACE, *flags]


def init(*flags, **options):
    return skerry(*init_command(*flags, **options))


def gauged(weather, flow=None, folder="b"):
    flow = river(weather) if flow is None else flow
    gauge = write_gauge(weather[0][: len(flow)], flow, f"{folder}-river.csv")
    init("--weather", write_weather(weather, f"{folder}.csv"), "--gauge", gauge, folder=folder)


def configure(section, *lines, folder="b"):
    path = Path(folder, "basin.toml")
    text, added = path.read_text(), "\n".join(["", section, *lines, ""])
    is_there = f"\n{section}\n" in text
    path.write_text(text.replace(f"\n{section}\n", added) if is_there else text + added)


def output(name, folder="b"):
    return read_csv(f"{folder}/out/{name}.csv")


def balance(*flags, folder="b", **options):
    init(*flags, folder=folder, **options)
    skerry("basin", "run", folder)
    return output("balance", folder)


def variable(path, name):
    with netCDF4.Dataset(path) as file:
        return np.ma.filled(file[name][:].astype(float), np.nan)

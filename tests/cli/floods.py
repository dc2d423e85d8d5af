"""Cases of `mesh run`, and their results."""

import json
from pathlib import Path

import netCDF4
import numpy as np
from helpers import read_csv, skerry

EXAMPLES = Path(__file__).parents[2] / "examples"
G = 9.81


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


def command(case, out="out"):
    """A line for each section. There are no frames unless the case asks."""
    case = case | {"output": {"formats": []} | case.get("output", {})}
    Path("case.toml").write_text("".join(f"{key} = {toml(item)}\n" for key, item in case.items()))
    return ["mesh", "run", "case.toml", "--output-dir", out]


def imbalance(said):
    return abs(float(said.split("off by ")[1].split()[0]))


def run(case, *flags, out="out"):
    """The last mesh, with its cells' centres and areas. The volume must balance."""
    said = skerry(*command(case, out), *flags).stdout
    assert imbalance(said) < 1e-13
    return final(out) | {
        "steps": int(said.split("Steps")[1].split()[0]),
        "first_volume": float(said.split("Volume")[1].split()[0]),
    }


def final(out="out"):
    with netCDF4.Dataset(Path(out, "final.nc")) as file:
        cells = {name: np.asarray(values[:]) for name, values in file.variables.items()}
        dx = (file.x_max - file.x_min) / file.nx / 2.0 ** cells["level"]
        dy = (file.y_max - file.y_min) / file.ny / 2.0 ** cells["level"]
        x, y = file.x_min + (cells["i"] + 0.5) * dx, file.y_min + (cells["j"] + 0.5) * dy
        assert cells["h"].min() >= 0
        return cells | {"x": x, "y": y, "area": dx * dy, "time": file.time}


def error(cells, exact):
    return np.sum(np.abs(cells["h"] - exact) * cells["area"]) / np.sum(exact * cells["area"])


def write_grid(path, function, half, count):
    """At the centres of count x count cells that reach `half` from the origin."""
    centres = (np.arange(count) + 0.5) * 2 * half / count - half
    with netCDF4.Dataset(path, "w") as file:
        for axis in "yx":
            file.createDimension(axis, count)
            file.createVariable(axis, "f8", axis)[:] = centres
        file.createVariable("z", "f8", ("y", "x"))[:] = function(*np.meshgrid(centres, centres))
    return path


def write_esri(path, function, x, y, step, prj=None):
    """Pixels that fill the spans `x` and `y`."""
    xs, ys = np.meshgrid(*(np.arange(low + step / 2, high, step) for low, high in (x, y)))
    header = f"ncols {xs.shape[1]}\nnrows {xs.shape[0]}\n"
    header += f"xllcorner {x[0]}\nyllcorner {y[0]}\ncellsize {step}"
    np.savetxt(path, (function(xs, ys) + 0.0 * xs)[::-1], "%.15g", header=header, comments="")
    if prj:
        Path(path).with_suffix(".prj").write_text(prj)
    return path


def write_nodes(path, function, x, y, step, units=None, **mapping):
    """NetCDF, with nodes from end to end of the spans `x` and `y`."""
    nodes = [np.linspace(low, high, round((high - low) / step) + 1) for low, high in (x, y)]
    with netCDF4.Dataset(path, "w") as file:
        for axis, values in zip("xy", nodes, strict=True):
            file.createDimension(axis, values.size)
            file.createVariable(axis, "f8", axis)[:] = values
            if units:
                file[axis].units = units
        xs, ys = np.meshgrid(*nodes)
        file.createVariable("z", "f8", ("y", "x"))[:] = function(xs, ys) + 0.0 * xs
        if mapping:
            file.createVariable("crs", "i4").setncatts(mapping)
            file["z"].grid_mapping = "crs"
    return path


def square(half, cells, max_level=0, **more):
    return {
        "x": [-half, half],
        "y": [-half, half],
        "cells": [cells, cells],
        "max_level": max_level,
    } | more


def islands(x, y):
    return 1.2 * np.sin(2.1 * x + 0.3) * np.cos(1.7 * y) + 0.2 * np.sin(9 * x * y) - 0.3


def surge():
    """A given level that floods islands, with all kinds of boundary and output."""
    Path("wave.csv").write_text("time_s,eta_m\n0,0\n0.2,0.3\n0.6,0.1\n")
    return {
        "domain": square(2, 12, 2, bed=write_grid("bed.nc", islands, 2, 48)),
        "physics": {"manning": 0.03},
        "initial": {"level": 0},
        "boundary": {"left": {"level": "wave.csv"}, "top": "open"},
        "time": {"end": 0.8},
        "output": {"frames_every": 0.3, "gauges_every": 0.1, "formats": ["vtk", "netcdf"]},
        "gauge": [{"name": "sea", "x": -1, "y": 0.1}, {"name": "hill, dry", "x": 0.6, "y": 0}],
    }


def strip(length, width, cells, max_level=0, **more):
    return {"x": [0, length], "y": [0, width], "cells": cells, "max_level": max_level} | more


def write_table(path, **columns):
    rows = [",".join(map(str, row)) for row in zip(*columns.values(), strict=True)]
    Path(path).write_text("\n".join([",".join(columns), *rows]) + "\n")
    return path


def rows(file, name, out="out"):
    """Those of one gauge in "gauges", or of one section in "sections"."""
    table = read_csv(Path(out, file + ".csv"))
    return {key: values[table[file[:-1]] == name] for key, values in table.items()}


def maps(out="out"):
    with netCDF4.Dataset(Path(out, "maps.nc")) as file:
        return {
            name: np.ma.filled(v[:].astype(float), np.nan) for name, v in file.variables.items()
        }


def files(out):
    return {path.name: path.read_bytes() for path in Path(out).iterdir()}

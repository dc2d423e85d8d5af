"""Small ensembles to change: a deck of a few cells, or stations with daily reports."""

import datetime
import json
from pathlib import Path

import netCDF4
import numpy as np
from decks import set_line
from helpers import read_csv, skerry

SOIL = Path(__file__).parents[1] / "data" / "runoff" / "unit_hydrograph" / "params.csv.gz"
NOISE = {"temperature": 1.5, "precipitation": 0.5, "humidity": 0.1, "waves": 16}
FIRST_DAY = datetime.date(2005, 9, 1)
HEADINGS = [
    "Date",
    "Snow Water Equivalent (in)",
    "Snow Depth (in)",
    "Air Temperature Maximum (degF)",
    "Air Temperature Minimum (degF)",
    "Precipitation Increment (in)",
]


def merged(config, **sections):
    """A key or a section of None is removed."""
    result = dict(config)
    for name, keys in sections.items():
        is_table = isinstance(keys, dict)
        result[name] = result.get(name, {}) | keys if is_table else keys
    return {name: keys for name, keys in result.items() if keys is not None}


def write_config(config, path="case.toml"):
    lines = []
    for name, section in config.items():
        for keys in section if isinstance(section, list) else [section]:
            lines.append(f"[[{name}]]" if isinstance(section, list) else f"[{name}]")
            lines += [f"{key} = {json.dumps(v)}" for key, v in keys.items() if v is not None]
    Path(path).write_text("\n".join(lines) + "\n")
    return ["snow", "ensemble", path]


def run(config, *flags, out="out", **sections):
    config = merged(merged(config, **sections), run={"output": out})
    return skerry(*write_config(config), *flags)


def write_report(path, seed=0, change=lambda day, row: row, headings=HEADINGS):
    """Five winters. `change` may alter a day's row, or drop it."""
    rng = np.random.default_rng(seed)
    lines = ["# Made up (1)", "# Daily Data, provisional", "#", ",".join(headings)]
    swe = 0
    for k in range(5 * 366):
        day = FIRST_DAY + datetime.timedelta(k)
        mean = 40 - 20 * np.cos(2 * np.pi * (k - 135) / 365.25) + rng.normal(0, 3)
        rain = round(rng.exponential(0.6), 1) if rng.random() < 0.4 else 0
        row = [f"{swe:.1f}", f"{3 * swe:.0f}", f"{mean + 9:.0f}", f"{mean - 9:.0f}", f"{rain}"]
        if row := change(day.isoformat(), row):
            lines.append(",".join([day.isoformat(), *row]))
        swe = max(0, swe + (1.3 * rain if mean < 33 else 0.08 * (33 - mean)))
    Path(path).write_text("\n".join(lines) + "\n")


def stations():
    rows = ["id,latitude,longitude,elevation_m,file"]
    for k, name in enumerate("abc"):
        write_report(f"{name}.txt")
        rows.append(f"{name},{39 + k / 10},-120,{2000 + 100 * k},{name}.txt")
    Path("stations.csv").write_text("\n".join(rows) + "\n")
    return {
        "run": {"start": "2007-12-01", "end": "2008-03-01", "step_hours": 6, "members": 8},
        "perturb": NOISE,
        "stations": {"table": "stations.csv"},
        "observe": [{"variable": "swe"}],
        "assimilate": {"radius_km": 200, "rtps": 0.5, "leave_one_out": True},
    }


def shrink(deck, side):
    """Masks all but a square in the middle, and gives it cells of 3 km that drain south-east."""
    with netCDF4.Dataset(deck / "watershed.nc", "a") as file:
        zones = np.full((40, 40), -9999)
        zones[18 : 18 + side, 18 : 18 + side] = 1
        file["watershed"][:] = zones
        codes = np.full((40, 40), 1)
        codes[:, 17 + side] = 4
        file.createVariable("d8", "i4", ("y", "x"))[:] = codes
    set_line(deck / "outputcontrol.dat", 3, "18 18 point.txt")
    for name in ("watershed.nc", "site.nc"):
        with netCDF4.Dataset(deck / name, "a") as file:
            for axis in "yx":
                file[axis][:] = 50 * file[axis][:]


def basin(side=3):
    """With a station in the first cell and one in the last, a gauge and a network."""
    skerry("snow", "init", "deck")
    shrink(Path("deck"), side)
    corners = [f"s{k},{3000 * (21 - at)},{3000 * (18 + at)}" for k, at in enumerate([0, side - 1])]
    Path("stations.csv").write_text("\n".join(["id,y,x", *corners]) + "\n")
    days = [datetime.date(2009, 10, 2) + datetime.timedelta(k) for k in range(250)]
    swe = [f"{day},s{k % 2},{max(0, 3 * k - 90)}" for k, day in enumerate(days)]
    Path("swe.csv").write_text("\n".join(["time,station,value", *swe]) + "\n")
    Path("gauge.csv").write_text("time,discharge_m3s\n" + "".join(f"{d},0.4\n" for d in days))
    Path("pet.csv").write_text("month,pet_mm\n" + "".join(f"{k + 1},1\n" for k in range(12)))
    return {
        "run": {
            "model": "deck/control.dat",
            "end": "2009-12-15",
            "members": 6,
            "output_members": True,
        },
        "perturb": NOISE,
        "stations": {"table": "stations.csv"},
        "observe": [{"variable": "swe", "file": "swe.csv"}],
        "assimilate": {"radius_km": 40, "rtps": 0.5, "leave_one_out": True},
        "runoff": {
            "params": str(SOIL),
            "pet": "pet.csv",
            "network": "deck/watershed.nc",
            "discharge": "gauge.csv",
            "particles_per_member": 2,
            "step_hours": 6,
            "substep_seconds": 10800,
        },
    }


def arrays(path):
    with netCDF4.Dataset(path) as file:
        file.set_auto_mask(False)
        return {name: variable[:] for name, variable in file.variables.items()}


def assert_same_files(first, second, names):
    for name in names:
        read = arrays if name.endswith(".nc") else read_csv
        np.testing.assert_equal(read(Path(first, name)), read(Path(second, name)), err_msg=name)


def station_swe(estimate, folder="out"):
    """(station, time, member)"""
    data = arrays(Path(folder, "stations.nc"))
    return data["swe"][list(data["run"]).index(estimate)]


def score(estimate, folder="out", name="rmse", station="all"):
    table = read_csv(Path(folder, "scores.csv"))
    return table[name][(table["run"] == estimate) & (table["station"] == station)][0]

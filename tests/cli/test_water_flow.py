"""What the default numerics must get right: open sides, thin sheets and long waves."""

from pathlib import Path

import netCDF4
import numpy as np
import pytest
from floods import G, run, write_esri, write_nodes
from helpers import read_csv

SIDES = ["left", "right", "bottom", "top"]


def test_the_sea_returns_to_its_level_behind_open_sides():
    span = (0, 100e3)

    def bed(x, y):
        return -1000 + 400 * np.sin(x / 7e3 + 1) * np.cos(y / 9e3) + 0.003 * x

    def hump(x, y):
        return 2 + np.exp(-((x - 50e3) ** 2 + (y - 50e3) ** 2) / 8e3**2)

    case = {
        "domain": {"bed": write_nodes("bed.nc", bed, span, span, 1e3), "cells": [20, 20]},
        "initial": {"level": write_nodes("level.nc", hump, span, span, 1e3)},
        "boundary": dict.fromkeys(SIDES, "open"),
        "time": {"end": 14400},
    }
    cells = run(case)
    assert np.abs(cells["h"] + cells["bed"] - 2).max() < 0.002


@pytest.mark.parametrize("outlet", SIDES)
def test_a_river_passes_open_ends_at_its_normal_depth(outlet):
    is_x, sign = outlet in SIDES[:2], (1 if outlet in ("right", "top") else -1)
    spans = [(0, 1000), (0, 40)][:: 1 if is_x else -1]

    def bed(x, y):
        return -0.001 * sign * (x if is_x else y)

    case = {
        "domain": {
            "bed": write_esri("bed.asc", bed, *spans, 10),
            "cells": [(high - low) // 20 for low, high in spans],
            "max_level": 1,
        },
        "physics": {"manning": 0.03},
        "initial": {
            "level": write_esri("level.asc", lambda x, y: bed(x, y) + 2, *spans, 10),
            "u" if is_x else "v": sign * 2 ** (2 / 3) * 0.001**0.5 / 0.03,
        },
        "boundary": dict.fromkeys(SIDES[:2] if is_x else SIDES[2:], "open"),
        "time": {"end": 1800},
    }
    assert run(case)["h"] == pytest.approx(2, abs=1e-6)


@pytest.mark.parametrize(("slope", "depth"), [(0.001, 2), (0.04, 0.5)], ids=["mild", "steep"])
def test_a_river_from_a_given_level_keeps_its_normal_depth(slope, depth):
    spans = (0, 1000), (0, 20)
    case = {
        "domain": {
            "bed": write_nodes("bed.nc", lambda x, y: -slope * x, *spans, 20),
            "cells": [50, 1],
        },
        "physics": {"manning": 0.03},
        "initial": {
            "level": write_nodes("level.nc", lambda x, y: depth - slope * x, *spans, 20),
            "u": depth ** (2 / 3) * slope**0.5 / 0.03,
        },
        "boundary": {"left": {"level": depth}, "right": "open"},
        "time": {"end": 1800},
    }
    assert run(case)["h"] == pytest.approx(depth, rel=1e-3)


def test_an_open_side_that_was_dry_lets_no_water_in():
    bed = write_nodes("bed.nc", lambda x, y: -0.02 * x - 0.1 * (x < 5), (0, 200), (0, 8), 2)
    case = {
        "domain": {"bed": bed, "cells": [50, 2]},
        "physics": {"manning": 0.03},
        "initial": {"patch": [{"x": [8, 60], "level": 1}]},
        "boundary": {"left": "open"},
        "time": {"end": 600},
    }
    cells = run(case)
    assert 0.3 < np.sum(cells["h"] * cells["area"]) / cells["first_volume"] < 1


def test_a_dam_break_leaves_through_open_sides_as_if_they_were_not_there():
    def depths(half):
        case = {
            "domain": {"x": [-half, half], "y": [0, 1], "cells": [20 * half, 1]},
            "initial": {"level": 0.5, "patch": [{"x": [-half, 0], "level": 1}]},
            "boundary": {"left": "open", "right": "open"},
            "time": {"end": 5},
        }
        cells = run(case)
        return cells["h"][np.abs(cells["x"]) < 5]

    assert depths(5) == pytest.approx(depths(20), rel=0.005)


def test_a_wave_side_sends_in_its_wave_and_lets_the_echo_out():
    rows = "".join(f"{t},{3 + 0.05 * np.exp(-(((t - 100) / 30) ** 2))}\n" for t in range(1200))
    Path("wave.csv").write_text("time_s,eta_m\n" + rows)
    case = {
        "domain": {"bed": -7, "x": [0, 3000], "y": [0, 20], "cells": [75, 1], "max_level": 2},
        "initial": {"level": 3},
        "boundary": {"left": {"wave": "wave.csv"}},
        "time": {"end": 1100},
        "output": {"gauges_every": 2},
        "gauge": [{"x": 1505, "y": 5}],
    }
    run(case)
    gauge = read_csv("out/gauges.csv")
    assert gauge["eta_m"][gauge["time_s"] < 400].max() - 3 == pytest.approx(0.05, rel=0.02)
    assert np.abs(gauge["eta_m"][gauge["time_s"] > 720] - 3).max() < 0.0005


@pytest.mark.parametrize(
    ("depth", "cell", "bumps", "within"),
    [(0.01, 10, 0, 0.01), (0.002, 30, 0, 0.01), (0.002, 10, 0.15, 0.08)],
)
def test_a_sheet_carries_mannings_discharge(depth, cell, bumps, within):
    """Bumps far higher than the sheet is deep vary the slope, which slows it by a few percent."""

    def bed(x, y):
        return -0.05 * x + bumps * np.sin(x * x / 37)

    spans = (0, 100 * cell), (0, cell)
    case = {
        "domain": {"bed": write_esri("bed.asc", bed, *spans, cell), "cells": [100, 1]},
        "physics": {"manning": 0.1},
        "initial": {"level": write_esri("level.asc", lambda x, y: bed(x, y) + depth, *spans, cell)},
        "time": {"end": 1500},
    }
    cells = run(case)
    q = depth ** (5 / 3) * 0.05**0.5 / 0.1
    crossed = (cells["h"][cells["i"] >= 50].sum() - 50 * depth) * cell
    assert crossed / 1500 == pytest.approx(q, rel=2 * within)  # it starts from rest
    assert cells["qx"][np.abs(cells["i"] - 55) < 15].mean() == pytest.approx(q, rel=within)


def pulse_case(height, width, cells, max_level):
    def pulse(x, y):
        return height * np.exp(-np.log(2) * ((x - 405e3) / (width / 2)) ** 2)

    spans = (0, 5000e3), (0, 5000e3 / cells)
    return {
        "domain": dict(zip("xy", map(list, spans), strict=True))
        | {"bed": -4000, "cells": [cells, 1], "max_level": max_level},
        "initial": {
            "level": write_nodes("level.nc", pulse, *spans, 5e3),
            "u": write_nodes("u.nc", lambda x, y: pulse(x, y) * np.sqrt(G / 4000), *spans, 5e3),
        },
        "time": {"end": 4000e3 / np.sqrt(G * 4000)},
    }


def test_a_pulse_of_ten_cells_keeps_its_height_over_400():
    surface = run(pulse_case(0.1, 100e3, 500, 0))["h"] - 4000
    assert 0.09 < surface.max() < 0.1
    assert surface.min() > -0.0005


def test_a_low_bore_grows_no_ripples():
    case = {
        "domain": {"bed": -10, "x": [0, 4000], "y": [0, 10], "cells": [400, 1]},
        "initial": {"level": 0, "patch": [{"x": [0, 500], "level": 0.1}]},
        "time": {"end": 250},
    }
    assert run(case)["h"].min() > 10 - 0.0005
    with netCDF4.Dataset("out/maps.nc") as maps:
        assert 0.049 < maps["max_depth"][0, 100:].max() - 10 < 0.0505


@pytest.mark.parametrize(
    ("height", "adapt"), [(1, {}), (0.002, {}), (0.1, {"criterion": "wave", "tolerance": 0.005})]
)
def test_the_mesh_follows_a_long_wave_of_any_height(height, adapt):
    cells = run(pulse_case(height, 150e3, 125, 2) | {"adapt": adapt})
    assert cells["h"].max() - 4000 == pytest.approx(height, rel=0.04)
    assert cells["h"].size < 500 * 4 / 4


@pytest.mark.parametrize(
    "regions",
    [
        [{"max_level": 0, "from": 10, "until": 20}],
        [{"max_level": 1, "until": 10}],
        [{"max_level": 0}, {"x": [900, 1050], "min_level": 3, "from": 10, "until": 20}],
    ],
)
def test_regions_that_start_and_end_leave_still_water_still(regions):
    def bed(x, y):
        return 0.02 * (x - 1130) + 3 * np.sin(y / 90)

    case = {
        "domain": {
            "bed": write_nodes("bed.nc", bed, (0, 1600), (0, 800), 12.5),
            "cells": [8, 4],
            "max_level": 3,
        },
        "initial": {"level": 0},
        "adapt": {"region": regions},
        "time": {"end": 40},
    }
    cells = run(case)
    assert np.abs(cells["h"] + cells["bed"])[cells["h"] > 0].max() < 1e-12

"""Shallow water against closed forms (Delestre et al. 2013).

The bounds are 1.5 times the errors of a separate serial program of Heun's method.
"""

import gzip
from pathlib import Path

import netCDF4
import numpy as np
import pytest
from floods import EXAMPLES, G, error, final, imbalance, islands, run, square, write_grid
from helpers import is_png, read_csv, skerry


def test_a_lake_stays_at_rest_while_the_mesh_adapts():
    rng = np.random.default_rng(1)
    corners = rng.uniform(-2, 1.2, (60, 2))
    regions = [
        {
            "x": [x, x + 0.8],
            "y": [y, y + 0.8],
            "min_level": 3,
            "from": k / 20,
            "until": k / 20 + 0.1,
        }
        for k, (x, y) in enumerate(corners)
    ]
    case = {
        "domain": square(2, 8, 3, bed=write_grid("bed.nc", islands, 2, 64)),
        "initial": {"level": 0.1},
        "adapt": {"region": regions},
        "time": {"end": 12},
        "output": {"gauges_every": 0.05},
        "gauge": [{"x": -0.9, "y": 0}],
    }
    cells = run(case)
    wet = cells["h"] > 0
    assert cells["steps"] > 1000
    assert 0.1 < 1 - wet.mean() < 0.9
    np.testing.assert_array_equal(wet, cells["bed"] < 0.1)
    assert np.abs(cells["h"] + cells["bed"] - 0.1)[wet].max() < 1e-12
    assert np.hypot(cells["qx"], cells["qy"]).max() < 1e-12
    changes = np.diff(read_csv("out/gauges.csv")["level"])
    assert changes.min() < 0 < changes.max()


def dam(x, right):
    """Ritter's and Stoker's depths at t = 1."""
    fan = np.clip(2 * np.sqrt(G) - x, 0, None) ** 2 / (9 * G)
    return (
        np.minimum(fan, 1)
        if right == 0
        else np.where(x > 3.105133651, right, np.clip(fan, 0.396174817, 1))
    )


@pytest.mark.parametrize(
    ("right", "bounds"),
    [(0, [3.2e-3, 1.6e-3, 7.7e-4, 1.2e-3]), (0.1, [3.3e-3, 1.7e-3, 8.6e-4, 8.7e-4])],
)
def test_ritter_and_stoker(right, bounds):
    for (count, levels), bound in zip(
        [(200, 0), (400, 0), (800, 0), (100, 3)], bounds, strict=True
    ):
        along, across = ("x", "y") if count != 400 else ("y", "x")
        sides = {
            along: [-10, 10],
            across: [0, 20 / count],
            "cells": [count, 1] if along == "x" else [1, count],
        }
        case = {
            "domain": sides | {"max_level": levels},
            "initial": {"level": right, "patch": [{along: [-10, 0], "level": 1}]},
            "adapt": {"tolerance": 0.005},
            "time": {"end": 1},
        }
        cells = run(case)
        assert error(cells, dam(cells[along], right)) < 1.5 * bound


def bowl(x, y):
    return 0.1 * (x * x + y * y - 1)


def planar(x, y):
    return 0.05 * (2 * x - 0.5)


def radial(x, y):
    b = (1 - 0.64) / (1 + 0.64)
    return 0.1 * (
        np.sqrt(1 - b * b) / (1 - b) - 1 - (x * x + y * y) * ((1 - b * b) / (1 - b) ** 2 - 1)
    )


@pytest.mark.parametrize(
    ("level", "frequency", "v", "bounds"),
    [
        (planar, np.sqrt(0.2 * G), 0.5 * np.sqrt(0.2 * G), [6.6e-2, 1.9e-2, 6.2e-3, 6.2e-3]),
        (radial, np.sqrt(0.8 * G), 0, [7.8e-2, 2.8e-2, 8.8e-3, 1.3e-2]),
    ],
)
def test_thackers_bowl_after_one_period(level, frequency, v, bounds):
    for (count, levels), bound in zip([(50, 0), (100, 0), (200, 0), (50, 2)], bounds, strict=True):
        finest = count << levels
        case = {
            "domain": square(2, count, levels, bed=write_grid("bed.nc", bowl, 2, finest)),
            "initial": {"level": write_grid("level.nc", level, 2, finest), "v": v},
            "adapt": {"tolerance": 0.002},
            "time": {"end": 2 * np.pi / frequency},
        }
        cells = run(case)
        exact = np.maximum(level(cells["x"], cells["y"]) - bowl(cells["x"], cells["y"]), 0)
        assert error(cells, exact) < 1.5 * bound


@pytest.mark.parametrize(
    ("patch", "bounds"), [(0, [1.1e-4, 2.1e-5, 4.2e-6]), (1, [1.0e-4, 2.2e-5, 5.0e-6])]
)
def test_a_vortex_converges_at_second_order(patch, bounds):
    def spin(x, y):
        return 0.5 * np.exp((1 - x * x - y * y) / 2)

    fields = {
        "level": lambda x, y: 1 - spin(x, y) ** 2 / (2 * G),
        "u": lambda x, y: -y * spin(x, y),
        "v": lambda x, y: x * spin(x, y),
    }
    errors = []
    for count in (48, 96, 192):
        case = {
            "domain": square(6, count, patch),
            "initial": {name: write_grid(f"{name}.nc", of, 6, 768) for name, of in fields.items()},
            "adapt": {"tolerance": 9, "region": [{"x": [0, 3], "y": [-1, 1], "min_level": patch}]},
            "time": {"end": 1},
        }
        cells = run(case)
        assert cells["area"][cells["level"] == 1].sum() == 6 * patch
        errors.append(error(cells, fields["level"](cells["x"], cells["y"])))
    assert (np.array(errors) < 1.5 * np.array(bounds)).all()
    assert (np.log2(errors[:-1]) - np.log2(errors[1:]) > 1.9).all()


def test_friction_slows_a_uniform_flow_exactly():
    case = {
        "domain": square(200, 80),
        "physics": {"manning": 0.05},
        "initial": {"level": 0.4, "u": 1.2, "v": -0.5},
        "time": {"end": 20},
    }
    cells = run(case)
    far_from_walls = np.maximum(np.abs(cells["x"]), np.abs(cells["y"])) < 10
    share = 1 / (1 + G * 0.05**2 * 1.3 * 20 / 0.4 ** (4 / 3))
    for q, speed in (("qx", 1.2), ("qy", -0.5)):
        np.testing.assert_allclose(cells[q][far_from_walls], 0.4 * speed * share, rtol=1e-13)


def test_a_band_of_sideways_flow_drifts_through_water_that_is_otherwise_uniform():
    band = {"x": [2, 4], "level": 1, "u": 1, "v": 0.5}
    case = {
        "domain": {"x": [0, 10], "y": [-50, 50], "cells": [200, 51]},
        "initial": {"level": 1, "u": 1, "patch": [band]},
        "boundary": {"left": "open", "right": "open"},
        "time": {"end": 3},
    }
    cells = run(case)
    middle = cells["j"] == 25
    momentum = cells["qy"][middle] * 0.05
    assert momentum.sum() == pytest.approx(1, rel=1e-12)
    assert np.average(cells["x"][middle], weights=momentum) == pytest.approx(6, abs=0.01)


def test_a_given_level_sends_in_a_wave_of_its_height_and_floods_dry_land():
    Path("wave.csv").write_text(
        "time (s);level (cm)\n"
        + "".join(f"{t / 10};{np.sin(t / 20 * np.pi) ** 2}\n" for t in range(21))
    )
    case = {
        "domain": {"x": [0, 1], "y": [0, 20], "cells": [1, 400], "bed": -1},
        "initial": {"level": 0},
        "boundary": {"top": {"level": "wave.csv"}, "bottom": "open"},
        "time": {"end": 12},
        "output": {"arrival_change": 0.005},
    }
    assert np.abs(run(case)["h"] - 1).max() < 1e-4  # it has left
    with netCDF4.Dataset("out/maps.nc") as maps:
        np.testing.assert_allclose(maps["max_depth"][:, 0], 1.01, atol=3e-4)
        np.testing.assert_allclose(
            maps["arrival_time"][:, 0], 0.5 + (20 - maps["y"][:]) / np.sqrt(G), atol=0.05
        )

    Path("wave.csv").write_text("time_s,eta_m\n0,-2\n5,-2\n6,-0.5\n99,-0.5\n")
    cells = run(case | {"initial": {}, "time": {"end": 7}})
    assert cells["h"][cells["y"] > 19.9].min() > 0.3
    # From t = 17/3 on, a front runs at 3 sqrt(g h) at the most, and the inflow is critical.
    assert cells["h"][cells["y"] < 20 - 4 / 3 * 3 * np.sqrt(G / 2)].max() < 1e-6
    assert np.sum(cells["h"] * cells["area"]) == pytest.approx(
        np.sqrt(G / 8) * (1 + 0.4 / 3), rel=0.02
    )


def test_clamrs_dam_break():
    said = skerry("mesh", "run", EXAMPLES / "dam-break.toml", "--output-dir", "out").stdout
    assert imbalance(said) < 1e-13
    cells = final()
    with gzip.open(Path(__file__).parents[1] / "data/mesh/dambreak_radial.csv.gz") as file:
        table = np.genfromtxt(file, delimiter=",", names=True)
    exact = np.interp(np.hypot(cells["x"], cells["y"]), table["r"], table["h_t1"])
    share = np.sum(np.abs(cells["h"] - exact) * cells["area"]) / np.sum(
        np.abs(exact - 10) * cells["area"]
    )
    assert share < 1.5 * 0.037  # CLAMR has 0.08
    order = np.lexsort((cells["x"], cells["y"]))
    for x, y in ((-cells["x"], cells["y"]), (cells["y"], cells["x"])):
        np.testing.assert_allclose(cells["h"][np.lexsort((x, y))], cells["h"][order], rtol=1e-10)
    assert (cells["time"], cells["level"].max()) == (1, 2)
    assert not np.any([cells[q][np.hypot(cells["x"], cells["y"]) > 45] for q in ("qx", "qy")])
    assert is_png("out/frame_00004.png")

    skerry("mesh", "neighbors", "out/final.nc", "-o", "again.nc")
    with netCDF4.Dataset("again.nc") as again:
        for side in ("left", "right", "bottom", "top"):
            np.testing.assert_array_equal(again[side][:], cells[side])


def test_regions_bound_the_levels():
    case = {
        "domain": square(8, 16, 3),
        "initial": {"level": 1, "patch": [{"centre": [0, 0], "radius": 3, "level": 2}]},
        "adapt": {
            "region": [{"x": [0, 8], "max_level": 1}, {"x": [-8, -7], "y": [7, 8], "min_level": 2}]
        },
        "time": {"end": 0.2},
    }
    cells = run(case)
    assert cells["level"][cells["x"] > 1].max() == 1
    assert cells["level"][cells["x"] < 0].max() == 3
    assert cells["level"][(cells["x"] < -7) & (cells["y"] > 7)].min() == 2

"""Boundaries, sources and structures of `mesh run`, against closed forms."""

import netCDF4
import numpy as np
import pytest
from floods import G, command, maps, rows, run, strip, write_esri, write_nodes, write_table
from helpers import read_csv, refusal, skerry


def volume(cells, where=True):
    return np.sum((cells["h"] * cells["area"])[where])


def slope(fall, length, width):
    return write_nodes("bed.nc", lambda x, y: -fall * x, (0, length), (0, width), width)


@pytest.mark.parametrize("side", ["left", "right", "bottom", "top"])
def test_a_hydrograph_enters_a_dry_valley_by_its_channel(side):
    def across(x, y):
        return np.abs((y if side in ("left", "right") else x) - 50)

    bed = write_esri("bed.asc", lambda x, y: 0.1 * across(x, y), (0, 120), (0, 120), 5)
    flow = write_table("flow.csv", time_s=[0, 50, 80, 140], discharge_m3_s=[0, 0, 6, 2])
    case = {
        "domain": {"bed": bed, "cells": [6, 6], "max_level": 2},
        "physics": {"manning": 0.03},
        "boundary": {side: {"discharge": flow}},
        "time": {"end": 200},
    }
    assert volume(run(case)) == pytest.approx(6 * 30 / 2 + 4 * 60 + 2 * 60, rel=1e-9)
    peaks = maps()
    assert not peaks["max_depth"][across(*np.meshgrid(peaks["x"], peaks["y"])) > 20].any()
    assert "no water" not in skerry(*command(case | {"time": {"end": 1}})).stderr


@pytest.mark.parametrize(("q", "fall", "manning"), [(1.5, 0.002, 0.04), (0.8, 0.03, 0.02)])
def test_a_river_settles_at_its_normal_depth(q, fall, manning):
    cells = run(
        {
            "domain": strip(600, 10, [60, 1], bed=slope(fall, 600, 10)),
            "physics": {"manning": manning},
            "boundary": {"left": {"discharge": 10 * q}, "right": {"slope": fall}},
            "time": {"end": 5000},
        }
    )
    far = cells["x"] > 150  # a steep river enters at its critical depth
    assert cells["h"][far] == pytest.approx((q * manning / fall**0.5) ** 0.6, rel=0.01)
    assert cells["qx"][far] == pytest.approx(q, rel=0.01)


def test_a_lake_leaves_by_an_outfall_as_behind_a_broken_dam():
    case = {"domain": strip(3, 100, [1, 200]), "initial": {"level": 0.7}, "time": {"end": 25}}
    run(case | {"boundary": {"bottom": "outfall"}})
    balance = read_csv("out/balance.csv")
    assert balance["boundary_out_m3"][-1] == pytest.approx(
        8 / 27 * (G * 0.7**3) ** 0.5 * 3 * 25, rel=0.02
    )
    assert balance["boundary_in_m3"][-1] == 0


def test_stretches_feed_drain_and_close_their_own_parts_of_a_side():
    bed = write_esri("bed.asc", lambda x, y: 5.0 * (np.abs(x % 30 - 25) < 5), (0, 80), (0, 40), 5)
    stretches = [
        {"side": "bottom", "x": [4, 16], "discharge": 2},
        {"side": "top", "x": [0, 55], "kind": "wall"},
        {"side": "bottom", "x": [30, 50], "level": 1.5},
    ]
    cells = run(
        {
            "domain": {"bed": bed, "cells": [16, 8]},
            "physics": {"manning": 0.2},
            "initial": {"level": 1},
            "boundary": {"top": "outfall", "stretch": stretches},
            "time": {"end": 400},
        }
    )
    assert volume(cells, cells["x"] < 25) == pytest.approx(800 + 2 * 400, rel=1e-9)
    assert volume(cells, np.abs(cells["x"] - 40) < 15) == pytest.approx(1.5 * 800, rel=0.02)
    assert volume(cells, cells["x"] > 55) < 0.2 * 800


@pytest.mark.parametrize(
    "shape",
    [
        {"centre": [65, 35], "radius": 6},
        {"x": [60, 70], "y": [30, 40]},
        {"polygon": [[57, 35], [65, 27], [73, 35], [65, 43]]},
    ],
)
def test_an_inflow_spreads_from_its_shape(shape):
    cells = run(
        {
            "domain": strip(160, 80, [4, 2], 3),
            "physics": {"manning": 0.05},
            "inflow": [shape | {"discharge": 0.5}],
            "time": {"end": 60},
        }
    )
    assert [volume(cells), read_csv("out/balance.csv")["inflow_m3"][-1]] == pytest.approx([30, 30])
    weights = cells["h"] * cells["area"]
    assert [np.average(cells[k], weights=weights) for k in "xy"] == pytest.approx([65, 35], abs=1)


def test_rain_runs_off_a_plane_as_a_kinematic_wave():
    rain, fall, manning = 0.06 / 3600, 0.04, 0.05
    run(
        {
            "domain": strip(120, 4, [30, 1], bed=slope(fall, 120, 4)),
            "physics": {"manning": manning},
            "rain": {"rate_mm_h": 60},
            "boundary": {"right": "outfall"},
            "section": [{"name": "low", "line": [[100, 0], [100, 4]]}],
            "time": {"end": 1500},
            "output": {"gauges_every": 300},
        }
    )
    flow = rows("sections", "low")["discharge_m3_s"]
    assert flow[1] == pytest.approx(4 * fall**0.5 / manning * (rain * 300) ** (5 / 3), rel=0.05)
    assert flow[-1] == pytest.approx(4 * 100 * rain, rel=0.01)


PLOT = {"domain": strip(20, 10, [2, 1]), "time": {"end": 1800}, "output": {"gauges_every": 300}}


def test_each_rate_of_a_table_holds_until_the_next():
    write_table("rain.txt", time_min=[5, 15, 20], rain_mm_h=[36, 120, 0])
    run(PLOT | {"rain": {"rate_mm_h": "rain.txt"}})
    depths = read_csv("out/balance.csv")["volume_m3"] / 200
    assert depths == pytest.approx([0, 0, 0.003, 0.006, 0.016, 0.016, 0.016], rel=1e-9)
    write_table("rain.txt", time_s=[0, 60], rain_mm_h=[36, 12])
    assert "holds until" in skerry(*command(PLOT | {"rain": {"rate_mm_h": "rain.txt"}})).stderr


def test_rain_from_a_map():
    rate = write_esri("rain.txt", lambda x, y: 10 + 20 * (x > 10), (0, 20), (0, 10), 10)
    assert volume(run(PLOT | {"rain": {"rate_mm_h": rate}})) == pytest.approx(100 * (0.005 + 0.015))


@pytest.mark.parametrize(
    ("units", "values", "time", "depth"),
    [
        ("mm/h", [12, 60], {}, 2 + 20),
        ("kg m-2 s-1", [0.01, 0], {}, 6),
        ("mm", [3, 5], {}, 8),
        ("mm", [3, 5], {"start": "2021-07-14T08:05+02:00"}, 1.5 + 5),
    ],
)
def test_rain_from_grids_in_time(units, values, time, depth):
    with netCDF4.Dataset("radar.nc", "w") as file:
        for name, nodes in (("time", [0, 10]), ("y", [0, 10]), ("x", [0, 20])):
            file.createDimension(name, 2)
            file.createVariable(name, "f8", name)[:] = nodes
        file["time"].units = "minutes since 2021-07-14 06:00:00"
        if units == "mm":
            file.createDimension("ends", 2)
            file.createVariable("bounds", "f8", ("time", "ends"))[:] = [[0, 10], [10, 20]]
            file["time"].bounds = "bounds"
        file.createVariable("rain", "f8", ("time", "y", "x"))[:] = np.repeat(values, 4).reshape(
            2, 2, 2
        )
        file["rain"].units = units
    case = PLOT | {"rain": {"rate_mm_h": "radar.nc"}, "time": PLOT["time"] | time}
    assert volume(run(case)) == pytest.approx(200 * depth / 1000, rel=1e-9)
    case["time"]["start"] = "2021-07-15"
    assert "lie outside the run" in refusal(*command(case))


def test_the_steady_loss_follows_the_first():
    run(PLOT | {"rain": {"rate_mm_h": 48}, "infiltration": {"initial_mm": 8, "rate_mm_h": 12}})
    balance = read_csv("out/balance.csv")
    assert balance["volume_m3"] / 0.2 == pytest.approx([0, 0, 0, 3, 6, 9, 12], abs=1e-6)
    assert balance["infiltration_m3"][-1] / 0.2 == pytest.approx(8 + 4)


def test_a_pond_soaks_in_as_green_and_ampt_say():
    conductivity, storage, taken = 0.025 / 3600, 0.2 * 0.25, 0.03
    soil = {"conductivity_mm_h": 25, "suction_m": 0.2, "deficit": 0.25}
    end = (taken - storage * np.log(1 + taken / storage)) / conductivity
    cells = run(PLOT | {"initial": {"level": 0.2}, "infiltration": soil, "time": {"end": end}})
    assert [*cells["infiltrated"], *(0.2 - cells["h"])] == pytest.approx([taken] * 4, rel=0.01)


@pytest.mark.parametrize(
    ("weir", "tail"),
    [
        ({"line": [[40, 0], [40, 12]]}, None),
        ({"line": [[34, 0], [43, 12]], "coefficient": 1.4}, None),
        ({"line": [[40, 12], [40, 0]]}, 3.4),
    ],
)
def test_the_head_over_a_weir(weir, tail):
    cells = run(
        {
            "domain": strip(60, 12, [30, 6]),
            "physics": {"manning": 0.03},
            "initial": {"patch": [{"x": [0, 60 if tail else 30], "level": 3.4}]},
            "boundary": {"left": {"discharge": 9}, "right": {"level": tail} if tail else "outfall"},
            "weir": [weir | {"crest": 3}],
            "time": {"end": 600},
        }
    )
    head = cells["h"][cells["x"] < 30].mean() - 3
    free = weir.get("coefficient", 1.705) * np.hypot(*np.subtract(*weir["line"])) * head**1.5
    drowned = (1 - ((tail - 3) / head) ** 1.5) ** 0.385 if tail else 1
    assert free * drowned == pytest.approx(9, rel=0.03)


def ponds():
    bed = write_esri("bed.asc", lambda x, y: 8.0 * (np.abs(x - 50) < 10), (0, 100), (0, 30), 10)
    return {"domain": {"bed": bed, "cells": [10, 3]}, "physics": {"manning": 0.1}}


@pytest.mark.parametrize(
    ("barrel", "area", "sign"),
    [
        ({"diameter": 0.8}, 0.6 * np.pi * 0.16, 1),
        ({"width": 0.9, "height": 0.4, "coefficient": 0.8}, 0.8 * 0.36, -1),
    ],
)
def test_a_drowned_culvert_evens_out_two_ponds(barrel, area, sign):
    cells = run(
        ponds()
        | {
            "initial": {"level": 3, "patch": [{"x": [0, 50], "level": 3 + sign}]},
            "culvert": [{"from": [35, 15], "to": [65, 15]} | barrel],
            "time": {"end": 400},
        }
    )
    left = (1 - area * np.sqrt(2 * G) * 400 / 1200) ** 2
    difference = (volume(cells, cells["x"] < 50) - volume(cells, cells["x"] > 50)) / 1200
    assert difference == pytest.approx(sign * left, rel=0.03)


def test_a_culvert_with_a_free_outlet_is_ruled_by_its_inlet():
    """Boyd's law for a box whose inlet is not drowned."""
    box = {"from": [35, 15], "to": [65, 15], "width": 2, "height": 2, "invert": 0.5}
    cells = run(
        ponds()
        | {
            "initial": {"patch": [{"x": [0, 50], "level": 1.2}]},
            "boundary": {"left": {"discharge": 2}, "right": "outfall"},
            "culvert": [box],
            "time": {"end": 1500},
        }
    )
    head = cells["h"][cells["x"] < 40].mean() - 0.5
    assert 0.544 * G**0.5 * 2 * head**1.5 == pytest.approx(2, rel=0.02)


@pytest.mark.parametrize(
    ("domain", "physics", "f"),
    [
        ({"x": [-2e5, 2e5], "y": [-2e5, 2e5]}, {"coriolis": -2e-4}, -2e-4),
        (
            {"coordinates": "sphere", "x": [-2, 2], "y": [58, 62]},
            {"coriolis": True},
            2 * 7.2921e-5 * np.sin(np.pi / 3),
        ),
    ],
)
def test_a_current_turns_in_an_inertial_circle(domain, physics, f):
    quarter = np.pi / 2 / abs(f)
    run(
        {
            "domain": domain | {"cells": [21, 21], "bed": -1},
            "physics": physics,
            "initial": {"level": 0, "v": 0.05},
            "gauge": [{"name": "a", "x": 0, "y": np.mean(domain["y"])}],
            "time": {"end": quarter},
            "output": {"gauges_every": quarter},
        }
    )
    gauge = rows("gauges", "a")
    assert [gauge["u_m_s"][-1], gauge["v_m_s"][-1]] == pytest.approx(
        [0.05 * np.sign(f), 0], abs=0.001
    )


def test_local_steps_and_the_courant_number_set_the_work():
    def work(**time):
        case = {
            "domain": strip(160, 160, [16, 16], 3),
            "initial": {"level": 1},
            "adapt": {"region": [{"centre": [85, 85], "radius": 3, "min_level": 3}]},
            "time": {"end": 20} | time,
        }
        steps = run(case)["steps"]
        with netCDF4.Dataset("out/checkpoint.nc") as file:
            return steps, file.cell_updates

    steps, updates = work(local_steps=False)
    assert steps == pytest.approx(20 * 2 * G**0.5 / 1.25 / 0.95, rel=0.1)
    assert work(local_steps=False, courant=0.475)[0] == pytest.approx(2 * steps, rel=0.03)
    assert work()[1] == work(local_steps=True)[1] < 0.6 * updates


SECTION = {"line": [[10, 0], [10, 10]]}
PIPE = {"from": [5, 5], "to": [15, 5], "diameter": 1}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"boundary": {"left": {"level": 1, "slope": 0.1}}}, "left needs just one of"),
        ({"boundary": {"left": {"flow": 1}}}, "left.flow is an unknown key"),
        ({"boundary": {"left": {"discharge": -1}}}, "discharge is -1"),
        ({"boundary": {"left": {"slope": 0}}}, "slope is 0"),
        ({"boundary": {"left": {"slope": 0.01}}}, "Manning's n above 0"),
        ({"boundary": {"stretch": [{"side": "left", "x": [0, 5], "level": 1}]}}, "x is an unknown"),
        ({"boundary": {"stretch": [{"side": "top", "level": 1}]}}, "stretch.x is missing"),
        ({"boundary": {"stretch": [{"side": "top", "x": [30, 40], "level": 1}]}}, "lies outside"),
        ({"boundary": {"stretch": [{"side": "top", "x": [0, 5]}]}}, "needs just one of"),
        ({"inflow": [{"discharge": 1}]}, "inflow needs a shape"),
        ({"inflow": [{"x": [0, 5]}]}, "inflow.discharge is missing"),
        ({"rain": {}}, "rate_mm_h is missing"),
        ({"rain": {"rate_mm_h": -2}}, "rate_mm_h is -2"),
        ({"infiltration": {}}, "needs either"),
        ({"infiltration": {"conductivity_mm_h": 5}}, "needs either"),
        ({"infiltration": {"rate_mm_h": 5, "deficit": 0.1}}, "needs either"),
        ({"infiltration": {"conductivity_mm_h": 5, "suction_m": 110, "deficit": 0.3}}, "is 110"),
        ({"weir": [SECTION]}, "weir.crest is missing"),
        ({"weir": [{"line": [[1, 1], [1, 1]], "crest": 1}]}, "2 different points"),
        ({"culvert": [PIPE | {"width": 1}]}, "either a diameter"),
        ({"culvert": [PIPE | {"diameter": 900}]}, "diameter is 900"),
        ({"culvert": [PIPE | {"to": [25, 5]}]}, "culvert.to is 25"),
        ({"culvert": [PIPE | {"to": [6, 5]}]}, "both ends in one cell"),
        ({"section": [SECTION], "output": {}}, "gauges_every is missing"),
        ({"section": [SECTION | {"name": "a"}] * 2}, "name is that of an earlier"),
        ({"section": [{"line": [[30, 0], [30, 10]]}]}, "lies outside the domain"),
        ({"physics": {"coriolis": True}}, "must be f in 1/s on a plane"),
        ({"time": {"end": 1, "courant": 1.1}}, "courant is 1.1"),
        ({"output": {"maps": False, "geotiff": True}}, "geotiff needs the maps"),
    ],
)
def test_a_wrong_source_or_structure_is_named(change, cause):
    assert cause in refusal(*command(PLOT | change))

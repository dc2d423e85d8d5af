"""Okada's faults, a bed that moves in time, and other grids in time."""

from pathlib import Path

import netCDF4
import numpy as np
import pytest
from floods import G, command, final, run
from helpers import needs_mpi, on_ranks, read_csv, refusal, skerry

MOMENT = {"end": 1e-9}
THRUST = {"x": 3e3, "y": -5e3, "depth": 6e3, "length": 60e3, "width": 30e3, "slip": 8}
THRUST |= {"strike": 25, "dip": 18, "rake": 110}


def point_sources(fault, east, north):
    """Okada's (1985) equations 8 to 11 for a point, summed over the fault by Gauss's rule."""
    strike, dip, rake = np.radians([fault["strike"], fault["dip"], fault["rake"]])
    along = east * np.sin(strike) + north * np.cos(strike)
    left = north * np.sin(strike) - east * np.cos(strike)
    points, weights = np.polynomial.legendre.leggauss(40)
    total = 0
    for down, weight in zip((points + 1) / 2 * fault["width"], weights, strict=True):
        x = along[:, None] - points * fault["length"] / 2
        y, d = left[:, None] + down * np.cos(dip), fault["depth"] + down * np.sin(dip)
        r = np.sqrt(x**2 + y**2 + d**2)
        p, q = y * np.cos(dip) + d * np.sin(dip), y * np.sin(dip) - d * np.cos(dip)
        common = (2 * r + d) / (r**3 * (r + d) ** 2)
        i4, i5 = -0.5 * x * y * common, 0.5 * (1 / (r * (r + d)) - x**2 * common)
        each = np.cos(rake) * (3 * x * d * q / r**5 + i4 * np.sin(dip))
        each += np.sin(rake) * (3 * d * p * q / r**5 - i5 * np.sin(dip) * np.cos(dip))
        total += weight * each @ weights
    return -total * fault["slip"] * fault["length"] * fault["width"] / 4 / (2 * np.pi)


def sea(faults, **domain):
    square = {"bed": -4000, "x": [-2e5, 2e5], "y": [-2e5, 2e5], "cells": [64, 64]}
    return {"domain": square | domain, "initial": {"level": 0}, "fault": faults, "time": MOMENT}


@pytest.mark.parametrize("more", [{}, {"dip": 90, "rake": 30}, {"dip": 0, "strike": 300}])
def test_a_fault_lifts_the_bed_and_the_water_on_it(more):
    fault = THRUST | more
    cells = run(sea([fault]))
    expected = point_sources(fault, cells["x"] - fault["x"], cells["y"] - fault["y"])
    assert cells["bed"] + 4000 == pytest.approx(expected, abs=1e-4 * expected.max())
    assert cells["h"] == pytest.approx(4000, abs=1e-8)


@pytest.mark.parametrize(("rake", "uplift"), [(0, -2.747e-3), (90, -3.564e-2)])
def test_the_second_case_of_okadas_table(rake, uplift):
    dip = np.radians(70)
    fault = {"x": 1.5, "y": 2 * np.cos(dip), "depth": 4 - 2 * np.sin(dip), "length": 3, "width": 2}
    fault |= {"slip": 1, "strike": 90, "dip": 70, "rake": rake}
    cells = run(sea([fault], bed=0, x=[1.5, 2.5], y=[2.5, 3.5], cells=[1, 1]))
    assert cells["bed"] == pytest.approx(uplift, rel=2e-4)


def test_a_fault_on_the_sphere_has_true_distances_and_bearings():
    domain = {"coordinates": "sphere", "x": [176, 184], "y": [58, 62]}
    cells = run(sea([THRUST | {"x": -179.5, "y": 60}], **domain))
    lon, lat, lat0 = np.radians(cells["x"] - 180.5), np.radians(cells["y"]), np.radians(60)
    arc = 6371e3 * np.arccos(np.sin(lat) * np.sin(lat0) + np.cos(lat) * np.cos(lat0) * np.cos(lon))
    bearing = np.arctan2(np.sin(lon), np.cos(lat0) * np.tan(lat) - np.sin(lat0) * np.cos(lon))
    expected = point_sources(THRUST, arc * np.sin(bearing), arc * np.cos(bearing))
    assert cells["bed"] + 4000 == pytest.approx(expected, abs=1e-4 * expected.max())

    in_km = THRUST | {"x": 180, "y": 60, "depth": 6, "length": 60, "width": 30}
    assert "must be in metres" in refusal(*command(sea([in_km], **domain)))


def test_a_table_of_subfaults_adds_up_to_their_fault_which_breaks_the_surface():
    fault = THRUST | {"depth": 0}
    strike, dip = np.radians([fault["strike"], fault["dip"]])
    rows = ["Rake,Strike,Dip,x,y,depth_km,length (km),width_m,slip_cm"]
    for along in np.arange(-28.5e3, 30e3, 3e3):
        for down in np.arange(0, 30e3, 3e3):
            x = fault["x"] + along * np.sin(strike) + down * np.cos(dip) * np.cos(strike)
            y = fault["y"] + along * np.cos(strike) - down * np.cos(dip) * np.sin(strike)
            rows.append(f"110,25,18,{x},{y},{down * np.sin(dip) / 1e3},3,3000,800")
    Path("slip.csv").write_text("\n".join(rows))
    whole = run(sea([fault]))["bed"]
    assert whole.max() > -3998
    assert run(sea([{"file": "slip.csv"}]))["bed"] == pytest.approx(whole, abs=1e-3)
    Path("slip.csv").write_text("\n".join([*rows[:3], "110,25,118,0,0,1,3,3000,800"]))
    assert "slip.csv, line 4: dip is 118" in refusal(*command(sea([{"file": "slip.csv"}])))
    Path("slip.csv").write_text("\n".join(rows).replace("depth_km", "depth"))
    assert "the depth has none" in refusal(*command(sea([{"file": "slip.csv"}])))


def test_a_small_fault_in_a_wide_sea_is_resolved_by_the_finest_cells():
    """The finest grid has 2^26 cells, and the fault is smaller than a coarse one."""
    case = sea([THRUST], x=[-4e6, 4e6], y=[-4e6, 4e6], cells=[32, 32], max_level=8)
    case |= {"adapt": {"tolerance": 0.1}, "output": {"raster_level": 0}}
    cells = run(case)
    finest = np.flatnonzero(cells["level"] == 8)[::7]
    expected = point_sources(THRUST, cells["x"][finest] - 3e3, cells["y"][finest] + 5e3)
    assert expected.max() > 2
    assert cells["bed"][finest] + 4000 == pytest.approx(expected, abs=1e-3)


def test_the_sea_beyond_an_open_side_does_not_rise():
    case = sea([THRUST], x=[-1e4, 2e4], y=[-2e4, 1e4], cells=[12, 12]) | {"time": {"end": 3000}}
    cells = run(case | {"boundary": dict.fromkeys(["left", "right", "bottom", "top"], "open")})
    assert cells["bed"].mean() > -3999
    assert cells["h"] + cells["bed"] == pytest.approx(0, abs=0.01)


def write_frames(path, frames, x, y, times, units, unit=None, bounds=None):
    with netCDF4.Dataset(path, "w") as file:
        for axis, values in (("time", times), ("y", y), ("x", x)):
            file.createDimension(axis, len(values))
            file.createVariable(axis, "f8", axis)[:] = values
        file["time"].units = units
        file.createVariable("dz", "f8", ("time", "y", "x"))[:] = frames
        if unit:
            file["dz"].units = unit
        if bounds:
            file.createDimension("ends", 2)
            file.createVariable("bounds", "f8", ("time", "ends"))[:] = bounds
            file["time"].bounds = "bounds"
    return path


XS, YS = np.arange(-400.0, 401, 25), np.array([0.0, 400])
BULGE = np.cos(np.pi * XS / 800) ** 2 * np.ones((2, 1))  # 400 m2 in section
RISES = np.array([0, 0.0625, 0.125])[:, None, None] * BULGE


def channel(displacement, end=420):
    return {
        "domain": {"bed": -40, "x": [-12e3, 12e3], "y": [0, 400], "cells": [60, 1], "max_level": 3},
        "initial": {"level": 0},
        "moving_bed": {"displacement": displacement},
        "time": {"end": end},
        "output": {"gauges_every": 10},
        "gauge": [{"name": "over", "x": 25, "y": 200}, {"name": "far", "x": 3010, "y": 200}],
    }


def test_a_bed_that_rises_steadily_sends_out_its_volume_as_two_waves():
    run(channel(write_frames("dz.nc", RISES, XS, YS, [1, 3, 5], "minutes")))
    gauges = read_csv("out/gauges.csv")
    time, bed = (gauges[name][gauges["gauge"] == "over"] for name in ("time_s", "bed_m"))
    assert bed + 40 == pytest.approx(
        np.interp(time, [60, 300], [0, 0.125 * BULGE[0, 17]]), abs=1e-7
    )
    far = gauges["eta_m"][gauges["gauge"] == "far"]
    height = 400 * 0.125 / 240 / (2 * np.sqrt(G * 40))
    assert far[(time > 260) & (time < 400)] == pytest.approx(height, rel=0.01)
    assert far[time < 150] == pytest.approx(0, abs=1e-6)


def write_dtopo(per_line):
    head = [(33, "mx"), (2, "my"), (3, "mt"), (-400, "xlower"), (0, "ylower"), (60, "t0")]
    head += [(25, "dx"), (400, "dy"), (120, "dt")]
    header = "\n".join(f"{value:7}   {name}" for value, name in head)
    np.savetxt("dz.tt3", RISES[:, ::-1].reshape(-1, per_line), header=header, comments="")
    return "dz.tt3"


@pytest.mark.parametrize(
    "write",
    [
        lambda: write_dtopo(33),
        lambda: write_dtopo(1),
        lambda: write_frames(
            "b.nc", RISES, XS, YS, [60, 180, 300], "seconds since 2010-02-27 06:34"
        ),
        lambda: write_frames(
            "b.nc", 100 * RISES[:, :, ::-1], XS[::-1], YS, [60, 180, 300], "s", "cm"
        ),
    ],
)
def test_a_moving_bed_in_any_form(write):
    plain = run(channel(write_frames("dz.nc", RISES, XS, YS, [60, 180, 300], "s"), 200))
    assert np.ptp(plain["h"]) > 0.05
    assert run(channel(write(), 200))["h"] == pytest.approx(plain["h"], abs=1e-11)


def test_a_moving_bed_with_a_fault_in_its_file_is_refused():
    write_dtopo(33)
    Path("dz.tt3").write_text(Path("dz.tt3").read_text().rsplit("\n", 2)[0])
    assert "header says 3 times 2 rows of 33" in refusal(*command(channel("dz.tt3")))
    falling = write_frames("dz.nc", RISES, XS, YS, [0, 5, 4], "s")
    assert "time does not rise at index 2" in refusal(*command(channel(falling)))
    elsewhere = write_frames("dz.nc", RISES, XS + 1e5, YS, [0, 1, 2], "s")
    assert "does not cover the domain" in refusal(*command(channel(elsewhere)))
    timeless = write_frames("dz.nc", RISES, XS, YS, [0, 1, 2], "1")
    assert "none of those has times" in refusal(*command(channel(timeless)))


@needs_mpi
def test_ranks_and_a_restart_in_mid_movement_give_the_same_bits():
    case = channel(write_frames("dz.nc", RISES, XS, YS, [10, 50, 90], "s"), 120)
    case["domain"]["max_level"] = 6
    case["adapt"] = {"tolerance": 0.01}
    case["fault"] = [THRUST | {"slip": 0.1}]
    skerry(*command(case, "one"))
    on_ranks(3, *command(case), "--stop-at", 30)
    on_ranks(2, *command(case), "--restart", "out/checkpoint.nc")
    np.testing.assert_array_equal(final()["h"], final("one")["h"])
    assert Path("out/gauges.csv").read_text() == Path("one/gauges.csv").read_text()
    with netCDF4.Dataset("out/maps.nc") as many, netCDF4.Dataset("one/maps.nc") as one:
        np.testing.assert_array_equal(many["max_depth"][:], one["max_depth"][:])


def test_rain_from_grids_of_rates_or_of_amounts():
    def fallen(*frames, **more):
        grid = np.array([12, 36])[:, None, None] * np.array([[0, 2], [0, 2]])
        case = {
            "domain": {"x": [0, 100], "y": [0, 100], "cells": [4, 4]},
            "physics": {"manning": 0.1},
            "rain": {
                "rate_mm_h": write_frames("rain.nc", grid, [0, 100], [0, 100], *frames, **more)
            },
            "time": {"end": 1800},
        }
        return command(case)

    def depth(words):
        skerry(*words)
        return final()["h"].mean()

    assert depth(fallen([10, 20], "min", "mm/h")) == pytest.approx(0.002 + 0.006)
    dated = [10, 20], "minutes since 2020-01-01", "kg m-2"
    assert depth(fallen(*dated, bounds=[[0, 10], [10, 20]])) == pytest.approx(0.048)
    assert "no bounds of its times" in refusal(*fallen(*dated))

"""The maps, sections, balance and pictures of `mesh run`."""

import os
import re
import zlib
from pathlib import Path

import netCDF4
import numpy as np
import pytest
from floods import G, command, files, maps, rows, run, strip, write_esri, write_table
from helpers import is_png, needs_mpi, on_ranks, read_csv, refusal, skerry

# Ritter's solution holds until the waves reach the ends.
DEPTH, END = 2.5, 10
DAM = {
    "domain": {"x": [-80, 120], "y": [0, 2], "cells": [100, 1], "max_level": 2},
    "initial": {"patch": [{"x": [-80, 0], "level": DEPTH}]},
    "adapt": {"tolerance": 0.005},
    "time": {"end": END},
}
PEAKS = ["max_eta", "max_speed", "max_depth_speed", "time_of_max_depth", "hazard"]


def test_the_peaks_of_a_dam_break():
    run(DAM)
    found = maps()
    x, c = found["x"], np.sqrt(G * DEPTH)
    speed, depth = 2 / 3 * (c + x / END), (2 * c - x / END) ** 2 / 9 / G
    behind, ahead = (x > -40) & (x < -5), (x > 5) & (x < 50)
    assert found["max_speed"][0, behind] == pytest.approx(speed[behind], abs=0.03)
    assert found["max_eta"][0, behind] == pytest.approx(DEPTH)
    assert found["max_eta"][0, ahead] == pytest.approx(depth[ahead], abs=0.02)
    assert found["time_of_max_depth"][0, ahead] == pytest.approx(END, abs=0.1)
    # Ahead of the dam the speed peaks first and the depth last, so their product's peak is less.
    for part in (behind, ahead):
        assert found["max_depth_speed"][0, part] == pytest.approx((speed * depth)[part], rel=0.04)
    assert all(np.isnan(found[name][:, x > 105]).all() for name in PEAKS)
    assert not found["max_depth"][:, x > 105].any()


@pytest.mark.parametrize(
    ("depth", "speed", "hazard"),
    [
        (0.25, 1, 1),
        (0.25, 1.5, 2),
        (0.45, 0, 2),
        (0.55, 1, 3),
        (0.55, 1.5, 4),
        (1.9, 0.5, 4),
        (0.1, 2.1, 5),
        (3.9, 0, 5),
        (0.1, 4.1, 6),
        (2, 2.1, 6),
    ],
)
def test_the_hazard_of_a_steady_stream(depth, speed, hazard):
    stream = {
        "initial": {"level": depth, "u": speed},
        "boundary": {"left": "open", "right": "open"},
    }
    run({"domain": strip(40, 10, [4, 1]), "time": {"end": 5}} | stream)
    assert (maps()["hazard"] == hazard).all()


def test_sections_have_a_side_and_add_up_to_the_water_behind_them():
    lines = {"dam": [[0, 0], [0, 2]], "back": [[0.6, 2], [-0.7, 1.1], [0.4, 0]]}
    sections = [{"name": name, "line": line} for name, line in lines.items()]
    cells = run(DAM | {"section": sections, "output": {"gauges_every": 2.5}})
    flow = 2 * 8 / 27 * np.sqrt(G * DEPTH**3)
    dam = rows("sections", "dam")
    assert list(dam["time_s"]) == [0, 2.5, 5, 7.5, 10]
    assert dam["discharge_m3_s"][1:] == pytest.approx(flow, rel=0.02)
    assert rows("sections", "back")["discharge_m3_s"][-1] == pytest.approx(-flow, rel=0.02)
    assert dam["volume_m3"][-1] == pytest.approx(
        np.sum((cells["h"] * cells["area"])[cells["x"] > 0])
    )


def valley(**output):
    """With a corner that has no ground, and all sources and structures."""

    def bed(x, y):
        return np.where(
            (x > 500140) & (y > 4100060), -9999, 0.03 * np.abs(y - 4100035) - 0.004 * (x - 5e5)
        )

    def at(*points):
        return [[5e5 + x, 4.1e6 + y] for x, y in points]

    write_esri("bed.asc", bed, (5e5, 500160), (4.1e6, 4100080), 5)
    flow = write_table("flow.csv", time_s=[0, 40, 100], discharge_m3_s=[0, 12, 3])
    start, end, spring = at([70, 35], [95, 35], [50, 60])
    return {
        "domain": {
            "bed": "bed.asc",
            "nodata": "wall",
            "crs": "EPSG:32610",
            "cells": [8, 4],
            "max_level": 2,
        },
        "physics": {"manning": 0.035},
        "boundary": {"left": {"discharge": flow}, "right": {"slope": 0.004}},
        "inflow": [{"centre": spring, "radius": 6, "discharge": 0.5}],
        "rain": {"rate_mm_h": write_table("rain.csv", time_s=[20, 70], rain_mm_h=[90, 0])},
        "infiltration": {"conductivity_mm_h": 8, "suction_m": 0.05, "deficit": 0.1},
        "weir": [{"line": at([80, 0], [85, 80]), "crest": 0}],
        "culvert": [{"from": start, "to": end, "diameter": 0.4}],
        "section": [{"name": "low", "line": at([120, 0], [120, 80])}],
        "gauge": [{"name": "pool", "x": start[0], "y": start[1]}],
        "time": {"end": 150},
        "output": {"gauges_every": 20} | output,
    }


def test_the_balance_closes_in_every_row():
    run(valley())
    b = read_csv("out/balance.csv")
    assert list(b["time_s"]) == [*range(0, 150, 20), 150]
    gained = b["boundary_in_m3"] + b["inflow_m3"] + b["rain_m3"]
    assert b["volume_m3"] == pytest.approx(
        gained - b["boundary_out_m3"] - b["infiltration_m3"], abs=1e-8
    )
    assert b["inflow_m3"] == pytest.approx(0.5 * b["time_s"])
    assert b["rain_m3"][-1] == pytest.approx(0.09 / 3600 * 50 * (160 * 80 - 400))
    assert min(terms[-1] for terms in b.values()) > 0


def test_the_balance_needs_no_gauges():
    run(DAM | {"time": {"end": 1}, "output": {"gauges_every": 0.4}})
    assert list(read_csv("out/balance.csv")["time_s"]) == [0, 0.4, 0.8, 1]


@pytest.mark.parametrize("ranks", [1, pytest.param(3, marks=needs_mpi)])
def test_every_file_has_the_same_bits_after_a_restart_and_on_any_ranks(ranks):
    case = valley(geotiff=True, formats=["png", "vtk", "netcdf"], frames_every=80)
    run(case, out="whole")
    run(case, "--stop-at", 50)
    words = [*command(case), "--restart", "out/checkpoint.nc"]
    skerry(*words) if ranks == 1 else on_ranks(ranks, *words)
    assert {"hazard.png", "gauges.png", "hazard.tif", "sections.csv"} < set(files("out"))
    assert files("out") == files("whole")


@pytest.mark.parametrize(
    "change",
    [
        {"rain": {"rate_mm_h": 5}},
        {"infiltration": {"rate_mm_h": 8}},
        {"inflow": []},
        {"weir": []},
        {"culvert": []},
        {"section": []},
        {"physics": {"manning": 0.035, "coriolis": 1e-4}},
        {"boundary": {"left": {"discharge": "flow.csv"}, "right": {"slope": 0.005}}},
        {"time": {"end": 150, "local_steps": False}},
    ],
)
def test_a_restart_refuses_other_sources_and_structures(change):
    run(valley(), "--stop-at", 1)
    assert "another case" in refusal(*command(valley() | change), "--restart", "out/checkpoint.nc")


def test_ground_without_data_is_missing_and_takes_no_gauge():
    run(valley(formats=["netcdf"]) | {"time": {"end": 30}})
    found = maps()
    solid = (found["x"] > 500140) & (found["y"][:, None] > 4100060)
    for name in ("max_depth", "bed"):
        np.testing.assert_array_equal(np.isnan(found[name]), solid)
    with netCDF4.Dataset("out/frame_00001.nc") as frame:
        for name in ("h", "bed", "u", "v"):
            np.testing.assert_array_equal(frame[name][0].mask, solid)
    gauge = {"gauge": [{"x": 500150, "y": 4100070}]}
    assert "gauge lies where there is no bed" in refusal(*command(valley() | gauge, "other"))


def test_a_geotiff_holds_its_map_in_its_place():
    run(valley(geotiff=True) | {"time": {"end": 60}})
    first = maps()
    again = {"domain": {"bed": {"file": "out/max_eta.tif", "fill": -1}}, "time": {"end": 1}}
    run(again, out="again")
    for axis in "xy":
        np.testing.assert_allclose(maps("again")[axis], first[axis], rtol=1e-15)
    np.testing.assert_allclose(maps("again")["bed"], np.nan_to_num(first["max_eta"], nan=-1))


def test_a_giss_overviews_and_statistics_do_not_outlive_their_map():
    case = valley(geotiff=True) | {"time": {"end": 1}}
    run(case)
    stale, own = {"max_depth.tif.ovr", "hazard.tif.aux.xml"}, "survey.tif.ovr"
    for name in {*stale, own}:
        Path("out", name).write_text(name)
    run(case)
    assert files("out/earlier-1") == {name: name.encode() for name in stale}
    assert {*stale, own} & {*os.listdir("out")} == {own}


def test_a_first_run_leaves_the_users_own_maps_in_its_folder():
    Path("out").mkdir()
    Path("out/max_depth.tif").write_text("from another model")
    run(valley() | {"time": {"end": 1}})
    assert Path("out/max_depth.tif").read_text() == "from another model"


@pytest.mark.parametrize(
    ("change", "is_said"),
    [
        ({}, True),
        ({"physics": {"manning": 0.03}}, False),
        ({"zone": [{"x": [0, 9], "manning": 1}]}, False),
    ],
)
def test_a_run_without_friction_says_so(change, is_said):
    said = skerry(*command(DAM | {"time": {"end": 0.1}} | change)).stdout
    assert ("Friction  none" in said) == is_said


def test_a_gauge_asks_for_the_time_between_its_readings():
    assert "gauges and sections need" in refusal(*command(DAM | {"gauge": [{"x": 0, "y": 1}]}))


def test_gdal_opens_every_map():
    gdal = pytest.importorskip("osgeo.gdal")
    run(valley(geotiff=True) | {"time": {"end": 60}})
    for name in ["max_depth", "arrival_time", *PEAKS]:
        data = gdal.Open(f"out/{name}.tif")
        assert data.GetSpatialRef().GetAuthorityCode(None) == "32610"
        assert data.GetGeoTransform() == (5e5, 5, 0, 4100080, 0, -5)
        band = data.GetRasterBand(1)
        expected = np.nan_to_num(maps()[name], nan=band.GetNoDataValue())
        np.testing.assert_array_equal(band.ReadAsArray()[::-1], expected)
    assert band.GetColorTable().GetColorEntry(6)[:3] == (0xD7, 0x19, 0x1C)


def test_rasters_on_the_sphere_have_longitudes_and_latitudes():
    sea = {"coordinates": "sphere", "x": [170, 190], "y": [-10, 0], "cells": [4, 2], "bed": -50}
    run(
        {
            "domain": sea,
            "initial": {"level": 0},
            "time": {"end": 1},
            "output": {"formats": ["netcdf"]},
        }
    )
    for name, variable in (("maps", "max_eta"), ("frame_00001", "eta")):
        with netCDF4.Dataset(f"out/{name}.nc") as file:
            assert file[variable].dimensions[-2:] == ("lat", "lon")
            assert (file["lon"].units, file["lat"].units) == ("degrees_east", "degrees_north")
            assert list(file["lon"][:]) == [172.5, 177.5, 182.5, 187.5]
            assert file[file[variable].grid_mapping].grid_mapping_name == "latitude_longitude"


def read_png(path):
    """Rows of RGB. skerry's pictures have no filters."""
    data, at, packed = Path(path).read_bytes(), 8, b""
    while at < len(data):
        size = int.from_bytes(data[at : at + 4], "big")
        packed += data[at + 8 : at + 8 + size] if data[at + 4 : at + 8] == b"IDAT" else b""
        at += size + 12
    height = int.from_bytes(data[20:24], "big")
    lines = np.frombuffer(zlib.decompress(packed), "u1").reshape(height, -1)
    assert not lines[:, 0].any()
    return lines[:, 1:].reshape(height, -1, 3).astype(int)


def test_pictures_show_the_water_in_its_place_over_lit_ground():
    """A lake 5 m deep in the south-west, and a ridge that runs north through x = 75."""

    def bed(x, y):
        return np.where((x < 25) & (y < 25), -5, 10 - 0.2 * np.abs(x - 75) * (x > 50))

    domain = {"bed": write_esri("bed.asc", bed, (0, 100), (0, 100), 5), "cells": [20, 20]}
    run(
        {
            "domain": domain,
            "initial": {"level": 0},
            "time": {"end": 1},
            "output": {"formats": ["png"]},
        }
    )

    def colour(name, x, y):  # the map has 640 pixels a side
        return read_png(f"out/{name}.png")[44 + round(6.4 * (100 - y)), 125 + round(6.4 * x)]

    assert list(colour("hazard", 10, 10)) == [0xD7, 0x19, 0x1C]
    for name in ("max_depth", "frame_00001"):
        red, _, blue = colour(name, 10, 10)
        assert blue > 2 * red
        assert colour(name, 65, 80)[0] > colour(name, 35, 80)[0] > colour(name, 85, 80)[0] > 100


@pytest.mark.parametrize(
    ("output", "name"), [({}, "max_eta.png"), ({"picture": "depth"}, "max_depth.png")]
)
def test_a_sea_is_drawn_by_its_surface(output, name):
    sea = {"domain": strip(8, 8, [4, 4], bed=-3), "initial": {"level": 0}, "time": {"end": 1}}
    run(sea | {"output": {"formats": ["png"]} | output})
    assert [path.name for path in Path("out").glob("max_*")] == [name]
    assert is_png(f"out/{name}")


@pytest.mark.parametrize(
    ("name", "ranks"),
    [
        ("frame_00000.nc", 1),
        ("frame_00003.png", 1),
        ("frame_00003.vtu", 1),
        pytest.param("frame_00002.nc", 2, marks=needs_mpi),
        pytest.param("frame_00002.vtu", 2, marks=needs_mpi),
    ],
)
def test_a_frame_that_fails_behind_the_steps_leaves_a_checkpoint_of_its_time(name, ranks):
    def launch(*words, **options):
        return skerry(*words, **options) if ranks == 1 else on_ranks(ranks, *words, **options)

    formats = {".nc": "netcdf", ".png": "png"}.get(Path(name).suffix, "vtk")
    case = valley(geotiff=True, formats=[formats], frames_every=10) | {"time": {"end": 60}}
    run(case, out="whole")
    Path("out", name).mkdir(parents=True)
    assert launch(*command(case), status=1).stderr.count("--restart out/checkpoint.nc") == 1
    with netCDF4.Dataset("out/checkpoint.nc") as file:
        assert file.time == file["frame_time"][-1] == 10 * int(name[6:11])
    Path("out", name).rmdir()
    launch(*command(case), "--restart", "out/checkpoint.nc")
    assert files("out") == files("whole")


def test_a_case_that_the_model_refuses_leaves_an_unfinished_run_alone():
    run(valley(), "--stop-at", 1)
    before = files("out")
    refusal(*command(valley() | {"physics": {"manning": 0}}))
    assert files("out") == before


def test_the_manual_shows_the_demos_river():
    skerry("demo", "mesh", "--output-dir", ".")
    page = (Path(__file__).parents[2] / "docs/shallow-water.md").read_text()
    (shown,) = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    assert shown == Path("river/case.toml").read_text()
    assert shown.count("\n") < 20

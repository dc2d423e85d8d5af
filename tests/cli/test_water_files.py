"""The inputs, outputs and checkpoints of `mesh run`."""

import csv
import gzip
import os
import resource
import signal
import subprocess
import time
import xml.etree.ElementTree as ET
from pathlib import Path

import netCDF4
import numpy as np
import pytest
from floods import command, files, final, islands, run, square, surge, write_esri, write_grid
from helpers import needs_mpi, on_ranks, read_csv, refusal, skerry

STORED = Path(__file__).parents[1] / "data" / "mesh"


def read_vtu(path):
    head, data = Path(path).read_bytes().split(b'<AppendedData encoding="raw">\n_')
    assert data.endswith(b"</AppendedData>\n</VTKFile>\n")
    arrays = {}
    for array in ET.fromstring(head + b"</VTKFile>").iter("DataArray"):
        start = int(array.get("offset"))
        size = int(np.frombuffer(data, "u8", 1, start)[0])
        arrays[array.get("Name")] = np.frombuffer(
            data[start + 8 : start + 8 + size], array.get("type").lower()
        )
    return arrays


def test_the_outputs_agree_with_the_last_mesh():
    cells = run(surge())
    series = [
        (float(frame.get("timestep")), frame.get("file"))
        for frame in ET.parse("out/frames.pvd").iter("DataSet")
    ]
    assert series == [(t, f"frame_{k:05}.vtu") for k, t in enumerate([0, 0.3, 0.6, 0.8])]
    vtk = read_vtu("out/frame_00003.vtu")
    corners = vtk["points"].reshape(-1, 3)[vtk["connectivity"]].reshape(-1, 4, 3)
    np.testing.assert_allclose(corners.mean(axis=1)[:, :2].T, [cells["x"], cells["y"]], atol=1e-12)
    np.testing.assert_array_equal(vtk["h"], cells["h"].astype("f4"))
    assert (vtk["offsets"][-1], set(vtk["types"])) == (4 * len(cells["h"]), {9})

    with netCDF4.Dataset("out/frame_00003.nc") as frame, netCDF4.Dataset("out/maps.nc") as maps:
        assert (frame["time"][0], frame["time"].standard_name) == (0.8, "time")
        assert frame["time"].units.startswith("seconds since ")
        assert frame["h"][:].sum() / 12**2 == pytest.approx(
            np.sum(cells["h"] * cells["area"]), rel=1e-5
        )
        np.testing.assert_array_equal(frame["eta"][:].mask, frame["h"][:] <= 1e-6)
        assert (maps["max_depth"][:] + maps["bed"][:] >= frame["eta"][0] - 1e-6).all()
        np.testing.assert_allclose(
            maps["bed"][:], islands(*np.meshgrid(maps["x"][:], maps["y"][:])), atol=1e-6
        )
        flooded = (maps["bed"][:] > 0) & (maps["max_depth"][:] > 0.02)
        assert flooded.any()
        assert maps["arrival_time"][:][flooded].filled(-1).min() > 0

    gauges = read_csv("out/gauges.csv")
    np.testing.assert_allclose(gauges["time_s"][::2], np.arange(9) / 10)
    assert list(gauges["gauge"][:2]) == ["sea", "hill, dry"]
    assert list(gauges["dry"]) == [0, 1] * 9
    half = np.sqrt(cells["area"]) / 2
    own = (np.abs(cells["x"] + 0.999) < half) & (np.abs(cells["y"] - 0.1) < half)
    assert gauges["eta_m"][-2] == pytest.approx((cells["h"] + cells["bed"])[own][0], rel=1e-11)
    assert gauges["level"][-2] == cells["level"][own][0]
    np.testing.assert_allclose(gauges["bed_m"][::2], islands(-23 / 24, 1 / 8), rtol=1e-11)
    np.testing.assert_allclose(gauges["depth_m"], gauges["eta_m"] - gauges["bed_m"], atol=1e-11)


def test_gauge_names_come_back_and_are_no_formulas():
    names = ['pier "A", north', "two\nlines", "Hōei; 7", "=1+1"]
    run(SMALL | {"gauge": [{"name": name, "x": 0, "y": 0} for name in names]})
    with open("out/gauges.csv", encoding="utf-8-sig", newline="") as file:
        assert [row["gauge"] for row in csv.DictReader(file)][:4] == [*names[:3], "'=1+1"]


def test_a_bed_reads_the_same_in_every_form():
    centres = np.arange(-1.75, 2, 0.5)
    z = np.round(islands(*np.meshgrid(centres, centres)), 3)
    rows = "\r\n".join(" ".join(map(str, row)) for row in z[::-1])
    Path("corner.asc").write_text(
        "NCOLS 8\nNROWS 8\nxllcorner -2\nyllcorner -2\ncellsize 0.5\n" + rows
    )
    Path("centre.asc").write_text(
        "ncols 8\nnrows 8\nxllcenter -1,75\nyllcenter -1,75\ncellsize 0,5\nNODATA_value -99\n"
        + rows.replace(".", ",")
    )
    with netCDF4.Dataset("odd.nc", "w") as file:
        for axis in ("x", "northing"):
            file.createDimension(axis, 8)
            file.createVariable(axis, "f8", axis)[:] = centres[::-1] / 1000
            file[axis].units = "km"
        file.createVariable("depth", "f8", ("x", "northing"))[:] = -100 * z[::-1, ::-1].T
        file["depth"].setncatts({"units": "cm", "positive": "down"})
        file.createVariable("other", "f8", ("northing", "x"))[:] = -z[::-1, ::-1]
    beds = [
        "corner.asc",
        "centre.asc",
        {"file": "odd.nc", "variable": "depth"},
        {"file": "odd.nc", "variable": "other", "scale": -1},
    ]
    for bed in beds:
        cells = run({"domain": square(2, 8, bed=bed), "time": {"end": 1}})
        np.testing.assert_allclose(cells["bed"], z[cells["j"], cells["i"]], atol=1e-12)
    assert (
        run({"domain": {"cells": [8, 8], "bed": "corner.asc"}, "time": {"end": 1}})["x"].max()
        == 1.75
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"time": {}}, "time.end is missing"),
        ({"tme": {"end": 1}}, "tme is an unknown key"),
        ({"domain": {"cells": [4, 4]}}, "domain.x is missing"),
        ({"domain": square(2, 4, 30)}, "outside the limit"),
        ({"domain": square(3, 4, bed="bed.nc")}, "does not cover the domain"),
        ({"domain": square(2, 4, bed="wave.csv")}, "neither NetCDF nor an ESRI ASCII grid"),
        ({"domain": square(2, 4, bed="holed.asc")}, "holed.asc, x = 1, y = 1: there is no value"),
        ({"domain": square(2, 4, bed="short.asc")}, "there are 3 values"),
        ({"domain": square(2, 4, bed="wrong.asc")}, "wrong.asc, line 7: 'O' is not a number"),
        ({"domain": square(2, 4, bed="long.asc")}, "there are 5 values"),
        ({"physics": {"manning": -1}}, "line 2: physics.manning is -1"),
        ({"boundary": {"left": "sponge"}}, "one of wall, open"),
        (
            {"boundary": {"left": {"level": "back.csv"}}},
            "back.csv, line 3: the time 0 is not after",
        ),
        ({"gauge": [{"x": 7, "y": 0}]}, "gauge.x is 7"),
        (
            {"initial": {"patch": [{"centre": [9, 9], "radius": 1, "level": 1}]}},
            "outside the domain",
        ),
        ({"adapt": {"region": [{"min_level": 3}]}}, "min_level is 3"),
    ],
)
def test_a_wrong_case_is_named(change, cause):
    header = "ncols 2\nnrows 2\nxllcorner -2\nyllcorner -2\ncellsize 2\n"
    Path("holed.asc").write_text(header + "0 -9999\n0 0\n")
    Path("short.asc").write_text(header + "0 0\n0\n")
    Path("wrong.asc").write_text(header + "0 0\n0 O\n")
    Path("long.asc").write_text(header + "0 0\n0 0 0\n")
    Path("back.csv").write_text("time_s,eta_m\n1,0\n0,0\n")
    assert cause in refusal(*command(surge() | change))


def test_a_split_run_and_any_threads_give_the_same_files():
    run(surge(), "--threads", 1, out="whole")
    assert 0.35 <= run(surge(), "--stop-at", 0.35, "--threads", 3)["time"] <= 0.4
    run(surge(), "--restart", "out/checkpoint.nc", "--restart-every", 1e-9)
    assert files("out") == files("whole")


@needs_mpi
def test_any_ranks_give_the_same_files_and_continue_each_other():
    run(surge(), out="whole")
    on_ranks(3, *command(surge()), "--stop-at", 0.2)
    on_ranks(4, *command(surge()), "--stop-at", 0.5, "--restart", "out/checkpoint.nc")
    on_ranks(2, *command(surge()), "--restart", "out/checkpoint.nc")
    assert files("out") == files("whole")

    tiny = {"domain": square(1, 1, 1), "initial": {"level": 1, "u": 0.1}, "time": {"end": 1}}
    run(tiny, out="alone")
    on_ranks(3, *command(tiny, "idle"))
    assert files("idle") == files("alone")


def test_a_checkpoint_must_be_whole_and_of_the_case():
    case = surge()
    run(case, "--stop-at", 0.1)
    assert "another case" in refusal(
        *command(case | {"physics": {"manning": 0.04}}), "--restart", "out/checkpoint.nc"
    )
    Path("cut.nc").write_bytes(Path("out/checkpoint.nc").read_bytes()[:-5000])
    assert "truncated" in refusal(*command(case), "--restart", "cut.nc")
    assert "not a skerry mesh checkpoint" in refusal(*command(case), "--restart", "out/final.nc")
    write_grid("bed.nc", lambda x, y: islands(x, y) + 1e-9, 2, 48)
    assert "another case" in refusal(*command(case), "--restart", "out/checkpoint.nc")


def test_a_restart_refuses_other_lengths_and_a_given_tolerance():
    north = {"x": [0, 100], "y": [8e6, 8e6 + 100], "cells": [4, 4], "crs": "EPSG:3857"}
    case = {"domain": north, "initial": {"level": 1}, "time": {"end": 10}}
    run(case, "--stop-at", 0.1)
    for change in ({"adapt": {"tolerance": 0.01}}, {"domain": north | {"coordinates": "plane"}}):
        assert "another case" in refusal(*command(case | change), "--restart", "out/checkpoint.nc")
    assert "is to stop at" in refusal(
        *command(case), "--restart", "out/checkpoint.nc", "--stop-at", 0.05
    )


SMALL = {
    "domain": square(2, 8),
    "initial": {"level": 1, "patch": [{"x": [-2, 0], "level": 2}]},
    "time": {"end": 0.3},
    "output": {"formats": ["vtk"], "frames_every": 0.1, "gauges_every": 0.1},
    "gauge": [{"x": 0.2, "y": 0.2}],
}


@pytest.mark.parametrize(
    ("name", "flags"),
    [("frame_00002.vtu", []), ("frame_00003.vtu", []), ("wave.png", ["--stop-at", 0.15])],
)
def test_a_run_whose_write_failed_can_be_finished(name, flags):
    def words(out):
        return [*command(SMALL, out), "--plot", f"{out}/wave.png", *flags]

    skerry(*words("whole"))
    if name == "wave.png":  # the largest file
        room = (Path("whole", name).stat().st_size - 1,) * 2
        skerry(
            *words("out"),
            status=1,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, room),
        )
    else:
        Path("out", name).mkdir(parents=True)
        assert "--restart out/checkpoint.nc" in skerry(*words("out"), status=1).stderr
        Path("out", name).rmdir()
    skerry(*words("out"), "--restart", "out/checkpoint.nc")
    assert files("out") == files("whole")


def test_no_file_of_another_run_passes_for_this_ones():
    run(SMALL)
    earlier = files("out")
    Path("out/frame_notes.txt").write_text("mine")
    shorter = SMALL | {"time": {"end": 0.1}, "gauge": [], "output": {"formats": ["netcdf"]}}
    run(shorter)
    own = {"checkpoint.nc", "final.nc", "maps.nc", "balance.csv"}
    own |= {"frame_00000.nc", "frame_00001.nc"}
    assert set(os.listdir("out")) == own | {"frame_notes.txt", "earlier-1"}
    assert files("out/earlier-1") == {name: earlier[name] for name in set(earlier) - own}

    run(SMALL, "--stop-at", 0.1, out="first")
    run(SMALL, "--restart", "first/checkpoint.nc")
    assert {path.name for path in Path("out").glob("frame_0*")} == {
        f"frame_0000{k}.vtu" for k in (2, 3)
    }


def test_the_list_of_frames_is_not_rewritten_for_each():
    def written():  # by this process and its ended children
        return int(Path("/proc/self/io").read_text().split("wchar:")[1].split()[0])

    before = written()
    run(
        SMALL
        | {
            "domain": square(2, 1),
            "gauge": [],
            "output": {"formats": ["vtk"], "frames_every": 0.001},
        }
    )
    assert written() - before < 2 * sum(map(len, files("out").values()))
    assert len(list(ET.parse("out/frames.pvd").iter("DataSet"))) == 301


STORED_CASE = {
    "domain": square(2, 4, 1),
    "initial": {"level": 1, "patch": [{"x": [-2, 0], "level": 2}]},
    "time": {"end": 0.2},
    "output": {"gauges_every": 0.05},
    "gauge": [{"x": 0.2, "y": 0.2}],
}


def stored(name):
    return netCDF4.Dataset(name, memory=gzip.decompress((STORED / name).read_bytes()))


@pytest.mark.parametrize("name", ["checkpoint-1.nc.gz", "checkpoint-2.nc.gz"])
def test_every_version_of_the_checkpoint_opens_whole(name):
    with stored(name) as old:
        # A step of a few roundings shows the state as it was read.
        moment = {"time": {"end": old.time * (1 + 1e-11), "min_step": 0}}
        cells = run(STORED_CASE | moment, "--restart", STORED / name)
        assert cells["steps"] == old.steps + 1
        area = 4.0 ** -old["level"][:]
        for field in ("h", "qx"):
            assert np.sum(cells[field] * cells["x"] * cells["area"]) == pytest.approx(
                np.sum(old[field][:] * ((old["i"][:] + 0.5) * np.sqrt(area) - 2) * area), abs=1e-9
            )
        with netCDF4.Dataset("out/checkpoint.nc") as new:
            for kept in ("gauge_records", "max_depth", "arrival_time"):
                np.testing.assert_allclose(new[kept][: old[kept].size], old[kept][:], rtol=1e-9)
    assert run(STORED_CASE, "--restart", STORED / name)["time"] == 0.2


def test_a_run_from_version_2_has_no_peaks_of_its_last_part_alone():
    flags = ["--restart", STORED / "checkpoint-2.nc.gz", "--stop-at", 0.15]
    case = STORED_CASE | {"output": STORED_CASE["output"] | {"geotiff": True}}
    for restart in (flags, ["--restart", "out/checkpoint.nc"]):
        assert "the only maps are max_depth and" in skerry(*command(case), *restart).stderr
        with netCDF4.Dataset("out/maps.nc") as maps:
            assert set(maps.variables) == {"x", "y", "max_depth", "arrival_time", "bed"}
    assert len(list(Path("out").glob("*.tif"))) == 3
    assert read_csv("out/balance.csv")["volume_m3"][[0, -1]] == pytest.approx(24, rel=1e-12)


@pytest.mark.parametrize(("gain", "term"), [(1.5, "boundary_in_m3"), (-1.5, "boundary_out_m3")])
def test_the_net_inflow_of_version_2_becomes_one_term(gain, term):
    Path("old.nc").write_bytes(gzip.decompress((STORED / "checkpoint-2.nc.gz").read_bytes()))
    with netCDF4.Dataset("old.nc", "a") as old:
        old.inflow, old.first_volume = gain, 24 - gain
    run(STORED_CASE, "--restart", "old.nc")
    balance = read_csv("out/balance.csv")
    assert balance[term][[0, -1]].tolist() == [0, 1.5]
    assert balance["boundary_in_m3"][-1] + balance["boundary_out_m3"][-1] == 1.5


STORED_RIVER = {
    "domain": square(2, 4, 1),
    "physics": {"manning": 0.03},
    "initial": {"patch": [{"x": [-2, -1], "level": 0.2}]},
    "boundary": {"left": {"discharge": 0.5}, "bottom": "outfall"},
    "inflow": [{"centre": [-1, 1], "radius": 0.5, "discharge": 0.1}],
    "rain": {"rate_mm_h": 50},
    "infiltration": {"initial_mm": 2, "rate_mm_h": 10},
    "time": {"end": 1},
    "output": {"gauges_every": 0.1},
    "gauge": [{"x": -1.2, "y": 0.2}],
    "section": [{"line": [[-1, -2], [-1, 2]]}],
}


def test_version_3_of_the_checkpoint_opens_whole():
    """A run that is at its stop takes no step, and writes again all that it has read."""
    with stored("checkpoint-3.nc.gz") as old:
        run(STORED_RIVER, "--restart", STORED / "checkpoint-3.nc.gz", "--stop-at", old.stop)
        with netCDF4.Dataset("out/checkpoint.nc") as new:
            assert old.dimensions["wet_pixel"].size < old.dimensions["pixel"].size
            for name, values in old.variables.items():
                np.testing.assert_allclose(new[name][:], values[:], rtol=1e-6, err_msg=name)
            for name in set(old.ncattrs()) - {"source", "format_version"}:
                assert new.getncattr(name) == old.getncattr(name), name
    assert run(STORED_RIVER, "--restart", STORED / "checkpoint-3.nc.gz")["time"] == 1


def stored_lake():
    bed = write_esri(
        "bed.asc", lambda x, y: (x * 2 % 3 + y * 2 % 5) // 1 - 5, (-2, 2), (-2, 2), 1 / 8
    )
    return {"domain": square(2, 4, 1, bed=bed), "initial": {"level": 0}, "time": {"end": 1}}


def test_a_run_from_version_1_keeps_the_bed_that_it_began_on():
    """Its cells have the finer grid's values at their centres, and not its means."""
    name = "checkpoint-1-lake.nc.gz"
    run(stored_lake(), "--restart", STORED / name, "--stop-at", 0.5)
    cells = run(stored_lake(), "--restart", "out/checkpoint.nc")
    with stored(name) as old:
        np.testing.assert_array_equal(cells["bed"], old["bed"][:])
    assert np.abs(cells["h"] + cells["bed"])[cells["h"] > 0].max() < 1e-12
    assert run(stored_lake(), out="anew")["first_volume"] != pytest.approx(cells["first_volume"])


@pytest.mark.parametrize(
    "launch",
    [
        lambda *a, **k: skerry(*a, **k),
        pytest.param(lambda *a, **k: on_ranks(2, *a, **k), marks=needs_mpi),
    ],
)
def test_an_unstable_run_says_where_and_keeps_what_it_has(launch):
    case = surge() | {"time": {"end": 0.8, "min_step": 1e-4}}
    case["output"]["checkpoint_every"] = 0.2
    Path("wave.csv").write_text("time_s,eta_m\n0,0\n0.45,0\n0.46,90000\n1,90000\n")
    message = launch(*command(case), status=1).stderr
    assert message.count("the run is unstable at t = 0.4") == 1
    assert "x = -1." in message
    assert read_csv("out/gauges.csv.partial")["time_s"][-1] == 0.4
    assert Path("out/frame_00001.vtu").exists()
    assert not Path("out/final.nc").exists()
    assert run(case, "--restart", "out/checkpoint.nc", "--stop-at", 0.42)["time"] < 0.451


def test_an_interrupted_run_can_be_completed():
    case = surge() | {"time": {"end": 3}}
    run(case, out="whole")
    with subprocess.Popen(
        [os.environ["SKERRY"], *command(case), "--restart-every", "1e-9"], stderr=subprocess.PIPE
    ) as process:
        while not Path("out/checkpoint.nc").exists() and process.poll() is None:
            time.sleep(0.002)
        process.send_signal(signal.SIGTERM)
        assert "--restart out/checkpoint.nc" in process.communicate()[1].decode()
    run(case, "--restart", "out/checkpoint.nc")
    assert files("out") == files("whole")
    assert final()["time"] == 3

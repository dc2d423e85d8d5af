import gzip
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import DATA, INFO, is_png, refusal, skerry
from wsm5_files import PLAIN, WRFOUT, assert_equal, load, netcdf, run, save


def test_the_output_is_cf_with_its_origin_and_a_plot():
    done = skerry("wsm5", WRFOUT, "--steps", 2, "-o", "out.nc", "--plot", "rain.png")
    assert "2 of 45 s (the file's DT)" in done.stdout
    assert is_png("rain.png")
    with netcdf.Dataset("out.nc") as file:
        assert (file.Conventions, file.dt, file.steps) == ("CF-1.8", 45, 2)
        assert file.source == f"skerry {INFO['version']}, backend {INFO['default_backend']}"
        assert "--steps 2" in file.history
        assert len(file.variables) == 19
        assert all(v.units and v.long_name and v.dtype == "f4" for v in file.variables.values())
        assert file["qr"].dimensions == ("south_north", "bottom_top", "west_east")


def test_diagnostics_can_be_switched_off():
    full = run(PLAIN, "--dt", 72)
    without_echo = run(PLAIN, "--dt", 72, "--no-reflectivity")
    assert set(full) - set(without_echo) == {"refl_10cm"}
    bare = run(PLAIN, "--dt", 72, "--no-reflectivity", "--no-radii")
    assert set(without_echo) - set(bare) == {"re_cloud", "re_ice", "re_snow"}
    assert_equal(full, bare)


def test_the_budget_is_that_of_the_files():
    done = skerry("wsm5", PLAIN, "--dt", 72, "--precision", "double", "-o", "out.nc")
    before, after = load(PLAIN), load("out.nc")
    air = before["den"][1].astype(float) * before["delz"][1]

    def held(fields):
        return sum((air * fields[name][1]).sum(1).mean() for name in ("q", "qc", "qi", "qr", "qs"))

    printed = re.search(r"total +(\S+) +(\S+)", done.stdout).groups()
    totals = [held(before), held(after) + after["rain"][1].mean()]
    assert [float(number) for number in printed] == pytest.approx(totals, abs=1e-6)
    assert abs(totals[1] - totals[0]) < 0.01 * after["rain"][1].mean()


def test_a_run_goes_on_from_its_own_output():
    variables = load(WRFOUT)
    variables["Times"] = [("Time", "DateStrLen"), np.array([list("2011-04-27_21:30:00")], "S1"), {}]
    whole = run(save(variables, DT=45.0), "--steps", 5)
    skerry("wsm5", "in.nc", "--steps", 2, "-o", "half.nc")
    rest = run("half.nc", "--steps", 3)
    for total in ("rain", "snow"):
        first = load("half.nc")[total][1]
        np.testing.assert_allclose(first + rest[total], whole.pop(total), rtol=1e-6)
    assert_equal(rest, whole)
    with netcdf.Dataset("out.nc") as file:
        assert file.initial_time == "2011-04-27_21:30:00"


def test_a_later_time_of_a_wrf_file_with_its_coordinates():
    expected = run(WRFOUT)
    variables = load(WRFOUT)
    for entry in variables.values():
        entry[1] = np.concatenate([entry[1] * np.nan, entry[1]])
    places = np.arange(42, dtype="f4").reshape(2, 3, 7)
    for name in ("XLAT", "XLONG"):
        variables[name] = [("Time", "south_north", "west_east"), places, {}]
    got = run(save(variables, DT=45.0), "--time-index", 1)
    assert_equal(got, expected | {"XLAT": places[1]})
    assert "no time index 2" in refusal("wsm5", "in.nc", "--time-index", 2, "-o", "x.nc")


def test_absent_species_of_a_wrf_file_start_at_zero():
    variables = load(WRFOUT)
    variables["QICE"][1][:] = 0
    expected = run(save(variables, DT=45.0))
    del variables["QICE"]
    assert_equal(run(save(variables, DT=45.0)), expected)
    assert "has no QICE" in skerry("wsm5", "in.nc", "-o", "out.nc").stderr


@pytest.mark.parametrize("file_format", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_DATA", "NETCDF4"])
def test_other_formats_orders_units_and_packing(file_format):
    variables = load(PLAIN)
    variables["delz"][1] = np.round(variables["delz"][1])
    expected = run(save(variables), "--dt", 72)
    variables["delz"][1:] = (2 * variables["delz"][1] - 100).astype("i2"), {}
    variables["delz"][2] = {"scale_factor": 0.5, "add_offset": 50.0}
    variables["p"][1:] = variables["p"][1].astype(float) / 100, {"units": "hPa"}
    variables["qc"][1:] = variables["qc"][1].astype(float) * 1000, {"units": "g kg**-1"}
    variables["qr"][:2] = variables["qr"][0][::-1], variables["qr"][1].T
    assert_equal(run(save(variables, "é [1].nc", file_format), "--dt", 72), expected)


@pytest.mark.parametrize(
    ("source", "name", "value", "cause"),
    [
        (PLAIN, "q", np.nan, "q at {} is NaN or a fill value"),
        (PLAIN, "th", 9.969209968386869e36, "th at {} is NaN or a fill value"),
        (PLAIN, "qs", np.inf, "qs at {} is infinite"),
        (PLAIN, "q", 12, "q at {} is 12, not a mixing ratio"),
        (PLAIN, "den", 0, "den at {} is 0, but must be positive"),
        (PLAIN, "delz", -3, "delz at {} is -3, but must be positive"),
        (WRFOUT, "PB", np.nan, "PB at {} is NaN"),
        (WRFOUT, "PH", 1e6, "the thickness delz (from PH + PHB) at {} is -"),
    ],
)
def test_a_wrong_value_is_named_with_its_index(source, name, value, cause):
    variables = load(source)
    variables[name][1][(1, 4, 2) if source == PLAIN else (0, 4, 1, 2)] = value
    message = refusal("wsm5", save(variables), "--dt", 60, "-o", "out.nc")
    index = "south_north 1, bottom_top 4, west_east 2 (from 0)"
    assert "in.nc: " + cause.format(index) in message


def test_a_wrong_file():
    def message(path, *flags):
        return refusal("wsm5", path, *(flags or ["--dt", 60]), "-o", "out.nc")

    variables = load(PLAIN)
    assert "pass --dt" in message(PLAIN, "--steps", 1)
    assert "not a positive number" in message(PLAIN, "--dt", 0)
    assert "not a NetCDF file" in message(DATA / "field.fits")
    assert "pii is missing" in message(save({k: v for k, v in variables.items() if k != "pii"}))
    flat = {name: [d, values[:, :1], {}] for name, (d, values, _) in variables.items()}
    assert "at least 2 levels" in message(save(flat))
    variables["qc"][:2] = ("south_north", "few", "west_east"), variables["qc"][1][:, :3]
    assert "few = 3, west_east" in message(save(variables))
    for whole in (PLAIN.read_bytes(), WRFOUT.read_bytes(), Path(save(load(PLAIN))).read_bytes()):
        Path("cut.nc").write_bytes(whole[:-4])
        assert "truncated" in message("cut.nc")
    assert "overwrite the input" in refusal("wsm5", "cut.nc", "-o", "cut.nc")


def test_gzip_and_the_thread_count_change_nothing():
    Path("in.gz").write_bytes(gzip.compress(PLAIN.read_bytes()))
    expected = run(PLAIN, "--dt", 300, "--threads", 1)
    assert_equal(run("in.gz", "--dt", 300, "--threads", 3), expected)

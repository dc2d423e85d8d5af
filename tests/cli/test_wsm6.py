import re

import numpy as np
import pytest
from helpers import DATA, is_png, refusal, skerry
from wsm5_files import PLAIN, WRFOUT, assert_equal, load, netcdf, run, save

CASES = DATA.parent / "wsm6"
STORM = CASES / "convection.in.nc"
TOTALS = ("rain", "snow", "graupel")


def run6(*args):
    return run(*args, scheme="wsm6")


def wrfout(stamp="2011-04-27_21:30:00", **shares):
    """WRF's variables, where each of `shares` holds that part of the snow."""
    variables = load(WRFOUT)
    dimensions, snow, about = variables["QSNOW"]
    variables["Times"] = [("Time", "DateStrLen"), np.array([list(stamp)], "S1"), {}]
    return variables | {name: [dimensions, snow * part, about] for name, part in shares.items()}


@pytest.mark.parametrize(("hail_opt", "name"), [(0, "convection"), (1, "hail")])
def test_the_budget_and_the_output_have_the_sixth_class(hail_opt, name):
    flags = ["--dt", 30, "--precision", "double", "--hail-opt", hail_opt, "--plot", "rain.png"]
    said = skerry("wsm6", STORM, *flags, "-o", "out.nc").stdout
    got, expected = load("out.nc"), load(CASES / f"{name}.double.nc")
    for key in ("qg", "graupel", "graupelncv", "sr"):
        np.testing.assert_allclose(got[key][1], expected[key][1], rtol=1e-8, atol=1e-14)
    landed = re.search(rf"precipitation, {('graupel', 'hail')[hail_opt]} +\S+ +(\S+)", said)
    assert float(landed[1]) == pytest.approx(expected["graupel"][1].mean(), abs=1e-6)
    before, after = map(float, re.search(r"total +(\S+) +(\S+)", said).groups())
    assert after == pytest.approx(before, abs=0.01)
    assert is_png("rain.png")
    with netcdf.Dataset("out.nc") as file:
        assert (file.hail_opt, len(file.variables)) == (hail_opt, 22)
        assert all(v.units and v.long_name for v in file.variables.values())


def test_a_file_without_graupel_starts_with_none():
    done = skerry("wsm6", PLAIN, "--dt", 72, "-o", "first.nc")
    assert "there is no qg, so graupel starts at 0" in done.stdout
    variables = load(PLAIN)
    variables["qg"] = [variables["qs"][0], 0 * variables["qs"][1], {}]
    expected = {name: values for name, (_, values, _) in load("first.nc").items()}
    assert_equal(run6(save(variables), "--dt", 72), expected)


def test_hail_joins_the_graupel_unless_the_file_is_taken_as_it_is():
    expected = run6(save(wrfout(QGRAUP=1), DT=45.0))
    save(wrfout(QGRAUP=0.5, QHAIL=0.5), DT=45.0, MP_PHYSICS=24)
    assert "QHAIL joins the graupel" in skerry("wsm6", "in.nc", "-o", "out.nc").stdout
    assert_equal(run6("in.nc"), expected)
    as_stored = run6("in.nc", "--as-is")
    assert_equal(as_stored, run6(save(wrfout(QGRAUP=0.5), DT=45.0), "--as-is"))


def test_graupel_is_converted_and_checked_as_the_other_species_are():
    variables = load(STORM)
    variables["qg"][1] = variables["qg"][1].astype(float) * 1000
    assert "qg" in refusal("wsm6", save(variables), "--dt", 30, "-o", "x.nc")
    variables["qg"][2] = {"units": "g kg-1"}
    assert_equal(run6(save(variables), "--dt", 30), run6(STORM, "--dt", 30))
    save(wrfout(), DT=45.0, MP_PHYSICS=6)
    assert "QGRAUP is missing" in refusal("wsm6", "in.nc", "-o", "x.nc")


def test_graupel_under_a_low_lid_is_kept():
    variables = {name: [axes, v[:, :18], {}] for name, (axes, v, _) in load(STORM).items()}
    assert variables["qg"][1][:, -1].max() > 1e-4
    said = skerry("wsm6", save(variables), "--dt", 30, "--steps", 5, "-o", "out.nc").stdout
    before, after = map(float, re.search(r"total +(\S+) +(\S+)", said).groups())
    assert after == pytest.approx(before, abs=0.02)


def test_a_wrong_hail_opt_is_refused():
    assert "--hail-opt" in refusal("wsm6", STORM, "--dt", 30, "--hail-opt", 2, "-o", "x.nc")
    assert "--hail-opt" in refusal("wsm5", STORM, "--dt", 30, "--hail-opt", 1, "-o", "x.nc")
    assert "hail_opt is 3" in refusal("wsm6", save(load(STORM), DT=30.0, hail_opt=3), "-o", "x.nc")


def test_a_run_goes_on_with_its_hail_and_its_time():
    save(wrfout("2012-02-28_23:58:00", QGRAUP=1), DT=45.0)
    whole = run6("in.nc", "--hail-opt", 1, "--steps", 5)
    skerry("wsm6", "in.nc", "--hail-opt", 1, "--steps", 2, "-o", "half.nc")
    said = skerry("wsm6", "half.nc", "--steps", 3, "-o", "rest.nc").stdout
    assert "2012-02-28_23:59:30 to 2012-02-29_00:01:45" in said
    rest = {name: values for name, (_, values, _) in load("rest.nc").items()}
    for total in TOTALS:
        np.testing.assert_allclose(load("half.nc")[total][1] + rest[total], whole.pop(total), 1e-6)
    assert_equal(rest, whole)
    with netcdf.Dataset("rest.nc") as file:
        assert (file.initial_time, file.elapsed_seconds) == ("2012-02-28_23:58:00", 225)
        assert file.valid_time == "2012-02-29_00:01:45"
        time = file["time"]
        assert str(netcdf.num2date(time[:], time.units, time.calendar)) == "2012-02-29 00:01:45"


@pytest.mark.parametrize(
    ("stamp", "after"),
    [("0001-01-01_00:00:00", "0001-01-01_00:00:45"), ("2011-02-30_00:00:00", None)],
)
def test_the_time_of_an_idealised_run_is_kept(stamp, after):
    run6(save(wrfout(stamp), DT=45.0))
    with netcdf.Dataset("out.nc") as file:
        assert (file.initial_time, file.elapsed_seconds) == (stamp, 45)
        assert file.__dict__.get("valid_time") == after


def test_outputs_that_were_joined_keep_their_own_times():
    save(wrfout(QGRAUP=1), DT=45.0)
    parts = []
    for steps in (1, 4):
        run6("in.nc", "--steps", steps)
        parts.append(load("out.nc"))
    joined = {
        name: [("time", *axes), np.stack([part[name][1] for part in parts]), about]
        for name, (axes, _, about) in parts[0].items()
    }
    save(joined, "joined.nc", dt=45.0, initial_time="2011-04-27_21:30:00", elapsed_seconds=45.0)
    assert run6("joined.nc", "--time-index", 1)["time"] == 225


def test_wsm5_goes_on_from_wsm6_with_the_graupel_as_snow():
    skerry("wsm6", STORM, "--dt", 30, "-o", "six.nc")
    assert "qg joins the snow" in skerry("wsm5", "six.nc", "-o", "five.nc").stdout
    with netcdf.Dataset("five.nc") as file:
        assert file.elapsed_seconds == 60
        assert "hail_opt" not in file.__dict__


def test_columns_of_very_thin_layers_keep_their_water():
    """A CPU lets columns of over 512 levels fall one at a time."""
    variables = {
        name: [axes, np.repeat(v[:1], 16, axis=1) / (16 if name == "delz" else 1), {}]
        for name, (axes, v, _) in load(STORM).items()
    }
    said = skerry("wsm6", save(variables), "--dt", 30, "--as-is", "-o", "out.nc").stdout
    before, after = map(float, re.search(r"total +(\S+) +(\S+)", said).groups())
    assert after == pytest.approx(before, abs=0.002)
    assert load("out.nc")["rain"][1].max() > 0.1

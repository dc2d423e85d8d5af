import datetime
import gzip
from pathlib import Path

import netCDF4
import numpy as np
import pytest
from helpers import is_png, read_csv, refusal, skerry

DATA = Path(__file__).parents[1] / "data" / "runoff"
CASES = [line.split("\t")[0] for line in (DATA / "cases.tsv").read_text().splitlines()[1:]]
COMMAND = ["runoff", "forcing.csv", "--params", "params.csv", "-o", "out.csv"]


def unpack(case="unit_hydrograph"):
    for name in ("forcing.csv", "params.csv", "expected.csv"):
        Path(name).write_bytes(gzip.decompress((DATA / case / f"{name}.gz").read_bytes()))


def replace(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new, 1))


@pytest.mark.parametrize("case", CASES)
def test_reference_cases(case):
    unpack(case)
    said = skerry(*COMMAND).stdout
    got, expected = read_csv("out.csv"), read_csv("expected.csv")
    assert list(got) == list(expected)
    assert list(got.pop("time")) == list(expected["time"])
    for name, values in got.items():
        np.testing.assert_allclose(values, expected[name], rtol=1e-9, atol=1e-10)  # ten digits
    assert abs(float(said.split("off by ")[1].split()[0])) < 1e-10


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("forcing.csv", "2014-10-03,0,2.868\n", "", "line 4: time 2014-10-04 00:00 leaves a gap"),
        ("forcing.csv", "2014-10-03", "2014-10-02", "line 4: time 2014-10-02 00:00 repeats"),
        ("forcing.csv", "2014-10-02", "2014-10-01T00:30", "line 3: time has a step of 0.5 h"),
        ("forcing.csv", "2014-10-03", "10/03/2014", "line 4: time is '10/03/2014'"),
        ("forcing.csv", "03,0,2.868", "03,,2.868", "line 4: water_input_mm has no value"),
        ("forcing.csv", "2.868", "-1", "line 4: pet_mm is -1"),
        ("forcing.csv", "2.868", "nan", "line 4: pet_mm is 'nan'"),
        ("params.csv", "uzk,", "uzq,", "line 4: name is 'uzq'"),
        ("params.csv", "uzk,", "UZTWM,", "line 4: the name UZTWM is repeated from line 2"),
        ("params.csv", "uzk,0.31\n", "", "the parameter uzk is missing"),
        ("params.csv", "uzk,0.31", "uzk,1.31", "line 4: the value of uzk is 1.31"),
        ("params.csv", "pctim,0.012", "pctim,0.9", "together with pctim"),
        ("params.csv", "uztwc,31.1", "uztwc,52", "not pass its capacity, 51.3"),
        ("params.csv", "unit_scale,1.42", "", "unit_scale is missing"),
    ],
)
def test_wrong_input_is_named(name, old, new, cause):
    unpack()
    replace(name, old, new)
    message = refusal(*COMMAND)
    assert name in message
    assert cause in message


def with_dates(spelling, rows=None):
    unpack()
    head, *lines = Path("forcing.csv").read_text().splitlines()
    days = [datetime.date.fromisoformat(line[:10]) for line in lines[:rows]]
    lines = [f'"{day:{spelling}}"{line[10:]}' for day, line in zip(days, lines, strict=False)]
    Path("forcing.csv").write_text("\n".join([head, *lines]))


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y 12:00 AM", "%Y%m%d", "%B %d, %Y"])
def test_dates_are_read_however_they_are_spelled(spelling):
    with_dates(spelling)
    skerry(*COMMAND)
    assert list(read_csv("out.csv")["time"]) == list(read_csv("expected.csv")["time"])


def test_day_and_month_are_never_guessed():
    with_dates("%d/%m/%Y", rows=12)
    assert "line 2: time is '01/10/2014', and no row shows whether the day" in refusal(*COMMAND)
    with_dates("%d/%m/%Y")
    replace("forcing.csv", "20/10/2014", "10/20/2014")
    assert "line 21: time is '10/20/2014', but another row has" in refusal(*COMMAND)


def test_times_in_other_zones_are_moved_to_the_forcings_clock():
    unpack()
    start = datetime.datetime.fromisoformat("2014-11-01T00:00-06:00")

    def write(name, header, values, zone_of):
        times = [start + datetime.timedelta(hours=k) for k in range(48)]
        zones = [datetime.timezone(datetime.timedelta(hours=zone_of(k))) for k in range(48)]
        rows = [f"{times[k].astimezone(zones[k])},{values(k)}" for k in range(48)]
        Path(name).write_text("\n".join([header, *rows]))

    write("forcing.csv", "time,water_input_mm,pet_mm", lambda k: "1,0", lambda k: -6 - (k >= 26))
    write("gauge.csv", "time,discharge_m3s", lambda k: k, lambda k: 5.5)
    skerry(*COMMAND, "--area", 10, "--discharge", "gauge.csv")
    got = read_csv("out.csv")
    assert got["time"][-1] == "2014-11-02T23:00"
    assert list(got["observed_m3s"]) == list(range(48))


def write_network(codes):
    with netCDF4.Dataset("d8.nc", "w") as file:
        for name, values in (("y", [2000, 0]), ("x", [0, 2000])):
            file.createDimension(name, 2)
            file.createVariable(name, "f8", name)[:] = values
        file.createVariable("d8", "i4", ("y", "x"), fill_value=-1)[:] = codes


def test_a_network_delivers_the_runoff_of_its_area():
    unpack()
    write_network([[2, 4], [-1, 0]])
    assert "hill_slope = 0.1" in skerry(*COMMAND, "--network", "d8.nc").stderr
    got = read_csv("out.csv")
    assert 0 < got["runoff_mm"].sum() - got["flow_mm"].sum() < 1  # what is still on its way
    np.testing.assert_allclose(got["discharge_m3s"], got["flow_mm"] * 12 / 86.4)
    write_network([[1, 16], [-1, 0]])
    assert "d8.nc: row 0, column" in refusal(*COMMAND, "--network", "d8.nc")


GAUGES = {
    "table": ("time,discharge_m3s\n", lambda day, q: f"{day},{q}\n"),
    "cfs": ("time,discharge (cfs)\n", lambda day, q: f"{day},{q / 0.028316846592}\n"),
    "original": ("-9999\nY M D H Q\n", lambda day, q: f"{day.replace('-', ' ')} 12 {q}\n"),
    "camels": ("", lambda day, q: f"09081600 {day.replace('-', ' ')} {q / 0.028316846592} A\n"),
}


@pytest.mark.parametrize("layout", GAUGES)
def test_the_particle_filter_corrects_a_wrong_soil(layout):
    unpack()
    truth = read_csv("expected.csv")
    header, line = GAUGES[layout]
    Path("gauge").write_text(header + "".join(map(line, truth["time"], truth["flow_mm"])))
    replace("params.csv", "lztwm,143.7", "lztwm,300")
    errors = []
    for flags in ([], ["--particles", 400, "--plot", "flow.png"]):
        skerry(*COMMAND, "--area", 86.4, "--discharge", "gauge", *flags)
        got = read_csv("out.csv")
        np.testing.assert_allclose(got["observed_m3s"], truth["flow_mm"])
        errors.append(np.abs(got["discharge_m3s"] - truth["flow_mm"]).mean())
    assert errors[1] < 0.6 * errors[0]
    assert is_png("flow.png")

"""Gauges and forcing as agencies write them, and what their readings are set against."""

import gzip
import re
from pathlib import Path

import netCDF4
import numpy as np
import pytest
from ensembles import SOIL, assert_same_files, merged, run, stations
from helpers import read_csv, refusal, skerry

COMMAND = ["runoff", "forcing.csv", "--params", SOIL, "-o", "out.csv", "--area", 86.4]
GAUGED = [*COMMAND, "--discharge", "gauge"]
START = np.datetime64("2012-09-01T00:00")
CUBIC_FOOT = 0.028316846592


def write(path, heading, rows):
    Path(path).write_text("\n".join([heading, *rows]) + "\n")


def storms(days, hours, zone=""):
    times = START + np.timedelta64(hours, "h") * np.arange(days * 24 // hours)
    rows = [
        f"{t}{zone},{hours * 2 * (k * hours // 24 % 9 == 1)},{hours / 8}"
        for k, t in enumerate(times)
    ]
    write("forcing.csv", "time,water_input_mm,pet_mm", rows)
    return times


def flow(*command):
    skerry(*command)
    return read_csv("out.csv")


@pytest.mark.parametrize("stamp", ["", "T12:00", "T23:59", "T00:00Z"])
def test_daily_means_are_scored_against_daily_means(stamp):
    days = storms(20, 1)[::24].astype("datetime64[D]")
    means = flow(*COMMAND)["discharge_m3s"].reshape(-1, 24).mean(axis=1)
    write(
        "gauge", "time,discharge_m3s", [f"{d}{stamp},{q}" for d, q in zip(days, means, strict=True)]
    )
    said = skerry(*GAUGED).stdout
    assert float(re.search(r"RMSE (\S+)", said)[1]) < 1e-8  # the table's ten digits
    assert "over 20 of its means" in said
    np.testing.assert_allclose(read_csv("out.csv")["observed_m3s"], np.repeat(means, 24))


def test_monthly_means_are_scored_against_monthly_means():
    storms(91, 24)
    months = np.split(flow(*COMMAND)["discharge_m3s"], [30, 61])
    write(
        "gauge",
        "date,flow (m3/s)",
        [f"2012-{9 + k:02}-01,{q.mean()}" for k, q in enumerate(months)],
    )
    assert float(re.search(r"RMSE (\S+)", skerry(*GAUGED).stdout)[1]) < 1e-8


def test_a_daily_gauge_reweighs_hourly_particles_at_the_end_of_its_day():
    storms(3, 1)
    free = flow(*COMMAND)["discharge_m3s"]
    write("gauge", "time,discharge_m3s", [f"2012-09-02,{free[24:48].mean()}"])
    got = flow(*GAUGED, "--particles", 100, "--error-relative", 0.3)
    np.testing.assert_allclose(got["effective_size"][:48], 100)
    assert 50 < got["effective_size"][48] < 99.99


def test_an_ensemble_sets_a_daily_gauge_against_its_days_and_restarts_within_one():
    river = {"params": str(SOIL), "area_km2": 100, "step_hours": 6}
    config = merged(stations(), observe=None, runoff=river, run={"end": "2007-12-21"})
    run(config, out="free")
    daily = read_csv("free/discharge.csv")
    rows = [f"{t},{q}" for t, q in zip(daily["time"], daily["mean_m3s"], strict=True)]
    write("gauge", "time,discharge_m3s", rows)
    config = merged(config, runoff={"discharge": "gauge"}, run={"output_hours": 6})
    run(config, out="scored", runoff={"particles_per_member": 0})
    scores = read_csv("scored/scores.csv")
    assert (scores["count"][-1], scores["variable"][-1]) == (20, "discharge")
    assert scores["rmse"][-1] < 1e-8
    assert "20 discharges used" in run(config, out="whole").stdout
    run(config, out="first", run={"end": "2007-12-10T12:00:00"})
    assert "11 discharges used" in run(config, run={"restart": "first/restart.nc"}).stdout
    assert_same_files("whole", "out", ["restart.nc"])
    with netCDF4.Dataset("first/restart.nc", "a") as file:
        file.renameVariable("river_recent_discharge", "other")  # as from a run without the gauge
    assert "10 discharges used" in run(config, run={"restart": "first/restart.nc"}).stdout


@pytest.mark.parametrize(
    ("heading", "row", "scale"),
    [
        ("time,discharge (l/s)", "2012-09-0{day},{q}", 1000),
        ("Date,Discharge (mm/d)", "2012-09-0{day},{q}", 1),
        ("datetime,flow_cfs", "2012-09-0{day},{q}", 1 / CUBIC_FOOT),
        ("date,discharge_spec(mm/d),discharge_vol(m3/s)", "2012-09-0{day},7,{q}", 1),
        ("year month day q[m3/s]", "2012 9 {day} {q}", 1),
        ("date,discharge,unit", "2012-09-0{day},{q},ft3/s", 1 / CUBIC_FOOT),
        ("-99\nYear Month Day Hour Q(cfs)", "2012 9 {day} 0 {q}", 1 / CUBIC_FOOT),
        ("-99\nYear Month Day Hour Minute Q", "2012 9 {day} 0 30 {q}", 1),
        ("-99\nThe river", "2012 9 {day} 0 30 {q}", 1),
    ],
)
def test_layouts_and_units_of_a_gauge(heading, row, scale):
    storms(3, 24)
    write("gauge", heading, [row.format(day=d, q=q * scale) for d, q in ((1, 1.5), (3, 2.25))])
    np.testing.assert_allclose(flow(*GAUGED)["observed_m3s"], [1.5, np.nan, 2.25])


@pytest.mark.parametrize(
    ("heading", "row"),
    [
        ("date,time,discharge_m3s", "2012-09-01,{local}:30,{q}"),
        ("time,hour,minute,discharge_m3s", "2012-09-01,{local},30,{q}"),
        ("time,hour,discharge_m3s", "2012-09-01 {local}:00,24,{q}"),
        ("time (UTC),discharge_m3s", "2012-09-01 {utc}:30,{q}"),
        ("time_utc,discharge_m3s", "2012-09-01 {utc}:30,{q}"),
        ("datetime,tz_cd,discharge_m3s", "2012-09-01 {utc}:30,GMT,{q}"),
        ("datetime,tz_cd,discharge_m3s", "2012-09-01 {local}:30,PDT,{q}"),
        ("-99\nY M D H(UTC) Q", "2012 9 1 {utc} {q}"),
    ],
)
def test_times_and_zones_in_headings_and_further_columns(heading, row):
    storms(1, 1, "-07:00")
    write("gauge", heading, [row.format(local=k, utc=k + 7, q=k) for k in range(12)])
    np.testing.assert_equal(flow(*GAUGED)["observed_m3s"], [*range(12), *[np.nan] * 12])


def test_uneven_readings_count_for_the_time_that_they_hold():
    storms(1, 24)
    readings = {"00:00": 1, "12:00": 9, "13:00": 9, "14:00": 9, "15:00": 1}
    write("gauge", "time,discharge_m3s", [f"2012-09-01T{t},{q}" for t, q in readings.items()])
    assert flow(*GAUGED)["observed_m3s"] == pytest.approx(2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,discharge\n2012-09-01,1", "line 1: discharge needs a unit"),
        ("time,site,flow_cfs\n2012-09-01,a,1\n2012-09-01,b,2", "line 3: the gauge 'b' follows 'a'"),
        ("time (AEST),flow_cfs\n2012-09-01T01:00,1", "the zone 'AEST' is unknown"),
        ("-99\nY M D H Q flag\n2012 9 1 0 15 1", "line 3: '2012 9 1 0 15 1' has 6 numbers"),
    ],
)
def test_a_doubtful_gauge_is_refused(text, cause):
    storms(1, 24)
    Path("gauge").write_text(text + "\n")
    assert cause in refusal(*GAUGED)


def test_rates_of_forcing_and_units_of_parameters_are_converted():
    storms(5, 6)
    wanted = flow(*COMMAND)["discharge_m3s"]
    given = read_csv("forcing.csv")
    rows = [f"{t},{w / 6},{p * 4 / 25.4}" for t, w, p in zip(*given.values(), strict=True)]
    write("forcing.csv", "time,water_input (mm/h),pet_mm (in/day)", rows)
    np.testing.assert_allclose(flow(*COMMAND)["discharge_m3s"], wanted)
    soil = gzip.decompress(SOIL.read_bytes()).decode().replace("value", "value,unit")
    Path("soil.csv").write_text(soil.replace("uztwm,51.3", "uztwm,5.13,cm"))
    np.testing.assert_allclose(
        flow(*COMMAND[:3], "soil.csv", *COMMAND[4:])["discharge_m3s"], wanted
    )

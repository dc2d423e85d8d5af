"""Hydrographs and measurements of `mesh run`, in seconds and in dates."""

import re
from pathlib import Path

import netCDF4
import numpy as np
import pytest
from ensembles import SOIL
from floods import command, run, strip, write_table
from helpers import is_png, read_csv, refusal, skerry

CUBIC_FOOT = 0.028316846592


def basin(discharge, end=7200, **time):
    return {
        "domain": strip(2000, 2000, [1, 1]),
        "inflow": [{"x": [0, 2000], "discharge": discharge}],
        "time": {"end": end} | time,
    }


def delivered(*args, **time):
    run(basin(*args, **time))
    return read_csv("out/balance.csv")["inflow_m3"][-1]


def written(text):
    Path("flow.csv").write_text(text)
    return "flow.csv"


DATED = "date,flow\n2021-07-14 06:00,0\n2021-07-14 07:00,10\n2021-07-14 08:00,4\n"
TWO_RIVERS = "time_s,gauge,flow,q95_cfs\n0,a,1,10\n0,b,2,20\n7200,a,1,10\n7200,b,4,20\n"


@pytest.mark.parametrize(
    ("text", "factor"),
    [
        ("time_s,discharge_m3_s\n0,0\n3600,10\n7200,4\n", 1),
        ("Ahr at Altenahr\ntime (h);Q (l/s)\r\n0;0\r\n1,0;10\r\n2;4,0\r\n", 1e-3),
        ("flow_cfs\ttime_min\n0\t0\n10\t60\n4\t120\n", CUBIC_FOOT),
        ("time,q\n0,0\n3600,10\n7200,4\n", 1),
        (DATED, 1),
        ("year,month,day,hour,discharge\n2021,7,14,23,0\n2021,7,15,0,10\n2021,7,15,1,4\n", 1),
        ("date,time,flow\n14/07/2021,06:00,0\n14/07/2021,07:00,10\n14/07/2021,08:00,4\n", 1),
        (
            "agency_cd\tsite_no\tdatetime\ttz_cd\t5_00060\t5_00060_cd\n5s\t15s\t20d\t6s\t14n\t10s\n"
            + "".join(
                f"USGS\t1\t2012-09-01 0{k}:00\tEDT\t{q}\tP\n" for k, q in enumerate([0, 10, 4])
            ),
            CUBIC_FOOT,
        ),
    ],
)
def test_a_hydrograph_in_any_form_is_linear_between_its_rows(text, factor):
    assert delivered(written(text)) == pytest.approx(factor * 3600 * (5 + 7), rel=1e-9)


def test_a_column_and_a_gauge_are_chosen():
    file = {"file": written(TWO_RIVERS), "gauge": "b"}
    assert delivered(file) == pytest.approx(3 * 7200)
    assert delivered(file | {"column": "q95_cfs", "scale": 0.5}) == pytest.approx(
        7200 * 10 * CUBIC_FOOT
    )


def test_dates_count_from_the_start_in_its_zone():
    assert delivered(written(DATED), 3600, start="2021-07-14T07:00") == pytest.approx(7 * 3600)
    zoned = written(DATED.replace(":00,", ":00+02:00,"))
    assert delivered(zoned, "2021-07-14T05:00Z", start="2021-07-14T04:00Z") == pytest.approx(
        5 * 3600
    )
    case = basin(zoned) | {"output": {"formats": ["netcdf"]}}
    assert "Starts    2021-07-14 06:00" in skerry(*command(case)).stdout
    with netCDF4.Dataset("out/frame_00001.nc") as frame:
        end = netCDF4.num2date(frame["time"][0], frame["time"].units)
    assert end.isoformat() == "2021-07-14T06:00:00"  # in UTC


def test_only_gaps_within_the_run_count_in_a_dated_record():
    record = written(
        "date,flow\n" + "".join(f"2021-07-1{k},{q}\n" for k, q in enumerate(["", 2, 2, -9999]))
    )
    assert delivered(record, start="2021-07-11") == pytest.approx(2 * 7200)
    assert "flow.csv, line 5: -9999" in refusal(*command(basin(record, start="2021-07-12")))


def test_the_runoff_models_table_delivers_its_whole_volume():
    days = [f"2020-05-0{day}" for day in range(1, 6)]
    write_table("storm.csv", time=days, water_input_mm=[60, 30, 0, 0, 0], pet_mm=[1] * 5)
    skerry("runoff", "storm.csv", "--params", SOIL, "--area", 3, "-o", "flow.csv")
    total = 1000 * 3 * read_csv("flow.csv")["flow_mm"].sum()
    assert total > 1e4
    assert delivered("flow.csv", 5 * 86400) == pytest.approx(total, rel=1e-9)


def test_the_daily_means_of_the_usgs_peak_at_noon():
    table = (
        "agency_cd\tsite_no\tdatetime\t5_00060_00003\t5_00060_00003_cd\n5s\t15s\t20d\t14n\t10s\n"
    )
    table += "".join(f"USGS\t1\t2012-09-0{k + 1}\t{q}\tA\n" for k, q in enumerate([0, 10, 0]))
    half = delivered(written(table), end=1.5 * 86400)
    assert half == pytest.approx(5 * 86400 * CUBIC_FOOT, rel=1e-6)


@pytest.mark.parametrize(("first", "second"), [(20000, 210000), (9990, 9999), (999990, 999999)])
def test_the_flow_of_a_great_river_is_no_mark_of_a_gap(first, second):
    table = written(f"time_s,flow\n0,{first}\n10,{second}\n")
    assert delivered(table, end=10) == pytest.approx(5 * (first + second), rel=1e-9)


@pytest.mark.parametrize(
    ("section", "column", "advice"),
    [
        ({"rain": {"rate_mm_h": "table.csv"}}, "rain_mm", "divide each amount by its interval"),
        ({"boundary": {"left": {"level": "table.csv"}}}, "stage_m", "the gauge's zero"),
    ],
)
def test_amounts_of_rain_and_stages_are_refused_with_advice(section, column, advice):
    write_table("table.csv", time_s=[0, 600], **{column: [1, 2]})
    assert advice in refusal(*command(basin(1) | section))


def test_an_ensembles_table_gives_its_mean_or_a_quantile():
    table = written(
        "time,observed_m3s,mean_m3s,q05_m3s,q50_m3s,q95_m3s,effective_size\n"
        "2020-05-01T00:00,,2,1,2,3,9\n2020-05-01T01:00,5,4,1,4,9,9\n"
    )
    assert delivered(table) == pytest.approx(6 * 3600)
    assert delivered({"file": table, "column": "q95_m3s"}) == pytest.approx(12 * 3600)


@pytest.mark.parametrize(
    ("text", "keys", "time", "cause"),
    [
        ("time_s,flow\n0,1\n10,9999\n", {}, {}, "line 3: 9999 marks a gap"),
        ("time_s,flow\n0,1\n10,999999\n", {}, {}, "line 3: 999999 marks a gap"),
        ("time_s,flow\n0,1\n10,9999999\n", {}, {}, "marks a gap"),
        ("time_s,flow (l/s)\n0,1\n10,1e10\n", {}, {}, "marks a gap"),
        ("time_s,flow\n0,1\n10,-99.9\n", {}, {}, "line 3: -99.9 marks a gap"),
        (DATED, {}, {"end": "2021-07-14"}, "or a date if time.start is given"),
        ("time_s,flow\n0,1\n10,\n20,1\n", {}, {}, "line 3: the discharge is missing"),
        ("time_s,flow\n0,1\n10,-2\n", {}, {}, "line 3: the discharge is -2"),
        ("time_s,flow\n0,1\n0,2\n", {}, {}, "line 3: the time 0 is not after"),
        ("time,flow\n44391.25,1\n44391.5,2\n", {}, {}, "looks like a date as a number"),
        ("time_s,flow\n", {}, {}, "it has no rows"),
        ("time_s,flow (m)\n0,1\n", {}, {}, "does not convert to m3/s"),
        ("time,runoff_mm,flow_mm\n2020-05-01,1,1\n", {}, {}, "--area"),
        ("time,flow_mm\n2020-05-01,1\n", {"column": "flow_mm"}, {}, "does not convert to m3/s"),
        (TWO_RIVERS, {}, {}, "line 3: 'b' follows 'a'; choose one"),
        (TWO_RIVERS, {"gauge": "c"}, {}, "no rows of 'c', but of a, b"),
        (TWO_RIVERS, {"column": "q5"}, {}, "names the columns time_s, q5"),
        (DATED, {}, {"start": "2022-07-14"}, "lie outside the run"),
        (DATED, {}, {"start": "2021-07-14", "end": "2021-07-13"}, "end must be after"),
    ],
)
def test_a_wrong_table_is_named(text, keys, time, cause):
    assert cause in refusal(*command(basin({"file": written(text)} | keys, **time)))


def test_inputs_that_start_on_different_dates_need_a_start():
    write_table("rain.csv", time=["2021-07-14T05:00", "2021-07-14T07:00"], rain_mm_h=[1, 0])
    case = basin(written(DATED)) | {"rain": {"rate_mm_h": "rain.csv"}}
    assert "give the run's as time.start" in refusal(*command(case))


def test_measurements_are_compared_between_the_readings():
    """The water rises by 1 mm a second over a bed at 2 m. Rows outside the run do not count."""
    times = np.array([-5, 3, 14, 27, 50, 200])
    errors = np.array([9, 0.03, -0.04, 0, 0, 9])
    levels = [*(2 + times / 1000 + errors)]
    levels[3], levels[4] = "", -999
    write_table("stage.csv", time_s=times, level_m=levels)
    write_table("depth.csv", time_s=[10, 20], depth_cm=[2, 3])
    write_table("flow.csv", time_s=[50], flow=[3])
    case = {
        "domain": strip(10, 10, [2, 1], bed=2),
        "rain": {"rate_mm_h": 3600},
        "gauge": [{"x": 1, "y": 1, "observed": name} for name in ("stage.csv", "depth.csv")],
        "section": [{"name": "dam", "line": [[5, 0], [5, 10]], "observed": "flow.csv"}],
        "time": {"end": 100},
        "output": {"gauges_every": 20},
    }
    found = re.findall(r"(\w+): rms error (\S+) \S+ over (\d+)", skerry(*command(case)).stdout)
    assert found == [("1", "0.0354", "2"), ("2", "0.01", "2"), ("dam", "3", "1")]
    assert is_png("out/gauges.png")
    Path("flow.csv").write_text(DATED)
    assert "needs a time.start" in refusal(*command(case))

"""What an ensemble reads, and what it says of wrong input."""

from pathlib import Path

import netCDF4
import numpy as np
import pytest
from ensembles import (
    HEADINGS,
    SOIL,
    arrays,
    assert_same_files,
    basin,
    merged,
    run,
    station_swe,
    stations,
    write_config,
    write_report,
)
from helpers import refusal


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        ({"run": {"member": 3}}, "line 6: run.member is an unknown key"),
        ({"asimilate": {"method": "none"}}, "asimilate is an unknown key"),
        ({"run": None}, "[run] is missing"),
        ({"run": {"members": 0}}, "line 5: run.members is 0"),
        ({"run": {"members": 1}}, "assimilation needs at least 2"),
        ({"run": {"members": "many"}}, "run.members is 'many'"),
        ({"run": {"end": "2007-11-01"}}, "run.end is 2007-11-01 00:00, but must be after"),
        ({"run": {"end": "2020-11-01"}}, "a.txt: it runs from 2005-09-01"),
        ({"run": {"step_hours": 7}}, "must divide a day"),
        ({"run": {"output_hours": 8}}, "must be a multiple of the step"),
        ({"perturb": {"precipitation": -0.1}}, "perturb.precipitation is -0.1"),
        ({"perturb": {"length_km": 0}}, "perturb.length_km is 0, but must be above 0"),
        ({"perturb": {"correlate": [["wind", "snow", 0.1]]}}, "is 'snow'"),
        (
            {
                "perturb": {
                    "correlate": [
                        ["temperature", "humidity", 0.9],
                        ["temperature", "precipitation", 0.9],
                    ]
                }
            },
            "contradict",
        ),
        ({"assimilate": {"method": "4dvar"}}, "one of none, letkf, enkf, pbs, esmda"),
        ({"assimilate": {"inflation": 0.5}}, "assimilate.inflation is 0.5"),
        ({"observe": [{"error_min": 0, "error_relative": 0}]}, "no observation is exact"),
        ({"observe": [{"variable": "cover"}]}, "observe.file is missing"),
        ({"stations": None}, "nothing to run"),
        ({"runoff": {"params": str(SOIL)}}, "runoff.area_km2 is missing"),
        (
            {"forecast": {"issue": "2009-04-01", "until": "2009-05-01", "years": [2006, 2007]}},
            "within the run",
        ),
        (
            {"forecast": {"issue": "2008-02-01", "until": "2008-05-01", "years": [2003, 2007]}},
            "is needed from 2003-02-01",
        ),
        (
            {"forecast": {"issue": "2008-02-01", "until": "2008-05-01", "years": [2008, 2008]}},
            "own year",
        ),
    ],
)
def test_a_wrong_configuration_is_named(sections, cause):
    assert cause in refusal(*write_config(merged(stations(), **sections)))


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("case.toml", "members = 8", "members = 8 8", "case.toml, line 5"),
        ("stations.csv", "39.1", "139.1", "stations.csv, line 3: latitude is 139.1"),
        ("stations.csv", "b,", "a,", "line 3: id is 'a'"),
        ("stations.csv", ",b.txt", ",", "line 3: file has no value"),
        (
            "b.txt",
            "Equivalent (in)",
            "Equivalent (lb)",
            "b.txt, line 4: Snow Water Equivalent has the unit 'lb'",
        ),
        ("b.txt", "Maximum", "Observed", "Air Temperature Maximum"),
        ("b.txt", "2005-09-03", "2005-09-02", "line 7: the day 2005-09-02 has a row already"),
    ],
)
def test_a_wrong_file_is_named(name, old, new, cause):
    command = write_config(stations())
    Path(name).write_text(Path(name).read_text().replace(old, new, 1))
    assert cause in refusal(*command)


def test_reports_are_read_by_heading_and_unit():
    config = stations()
    run(config, out="plain")
    total = [0]

    def metric(day, row):
        swe, _, highest, lowest, rain = map(float, row)
        total.append(total[-1] + 25.4 * rain)
        return [
            f"{v:.12g}"
            for v in ((lowest - 32) / 1.8, (highest - 32) / 1.8, 1, 25.4 * swe, total[-2])
        ]

    names = [
        "Air Temperature Minimum (degC)",
        "Air Temperature Maximum (degC)",
        "Change In Snow Water Equivalent (mm)",
        "Snow Water Equivalent (mm) Start of Day Values",
        "Precipitation Accumulation (mm) Start of Day Values",
    ]
    write_report(
        "b.txt", change=metric, headings=[HEADINGS[0]] + [f"Made Up (1) {name}" for name in names]
    )
    run(config)
    np.testing.assert_allclose(station_swe("analysis"), station_swe("analysis", "plain"), atol=1e-3)


def test_no_observation_blocks_another_and_unusable_ones_are_named():
    config = merged(stations(), observe=[{"file": "swe.csv"}], assimilate={"reject_sigma": 9})
    good = ["2008-01-05T00:00,b,100", "2008-01-20T06:00,a,250", "2008-02-01T00:00,c,300"]
    Path("swe.csv").write_text("\n".join(["time,station,value", *good]))
    run(config, out="clean")
    rows = [
        good[2],
        "2008-01-05,a,",
        "2008-01-20T04:10,a,250",
        "2008-01-07,c,-9999",
        good[0],
        "2008-01-05T01:00,b,7",
        "2008-01-09,c,9000",
        "1999-01-01,a,1",
    ]
    Path("swe.csv").write_text("\n".join(["time,station,value", *rows]))
    done = run(config)
    assert_same_files("clean", "out", ["restart.nc"])
    assert "3 used, 1 missing, 3 rejected" in done.stdout
    for cause in (
        "line 5: swe is -9999",
        "line 7: line 6 has the same station",
        "station c, 2008-01-09",
    ):
        assert cause in done.stderr
    Path("swe.csv").write_text("time,station,value\n2008-01-05,d,1\n")
    assert "swe.csv, line 2: the station 'd' is not in stations.csv" in refusal(
        "snow", "ensemble", "case.toml"
    )


@pytest.mark.parametrize(
    ("local", "zoned"),
    [
        (["2008-01-05T18:00", "2008-01-20T06:00"], ["2008-01-06T02:00Z", "2008-01-20 07:00-0700"]),
        (["2008-01-05", "2008-01-20"], ["2008-01-05T00:00:00Z", "2008-01-20T00:00:00Z"]),
    ],
)
def test_times_move_to_the_runs_clock_but_dates_do_not(local, zoned):
    config = merged(stations(), observe=[{"file": "swe.csv"}])
    for out, times in (("local", local), ("zoned", zoned)):
        Path("swe.csv").write_text("time,station,value\n" + "".join(f"{t},a,200\n" for t in times))
        assert "2 used" in run(config, out=out).stdout
    assert_same_files("local", "zoned", ["restart.nc"])


def test_the_originals_observations_bring_their_stations():
    config = merged(basin(), runoff=None)
    Path("swe.csv").write_text(
        "time,station,value\n2009-11-20,s1,125\n2009-12-01,s0,250\n2009-12-01,s1,500\n"
    )
    run(config, out="table")
    Path("obs.dat").write_text(
        "-99 2\n63000 54000 57000 60000\nY M D H\n2009 11 20 0 -99 0.125\n2009 12 1 0 0.25 0.5\n"
    )
    for table in (config["stations"], None):
        assert (
            "3 used, 1 missing" in run(config, observe=[{"file": "obs.dat"}], stations=table).stdout
        )
        assert_same_files("table", "out", ["snow.nc"])


def test_analyses_reach_as_far_as_their_radii():
    config = merged(basin(), runoff=None)

    def reached(**settings):
        run(config, assimilate=settings)
        return (arrays("out/restart.nc")["grid_increments"] != 0).any(axis=1).astype(int).tolist()

    assert reached(radius_km=3.1) == [1, 1, 0, 1, 0, 1, 0, 1, 1]
    with netCDF4.Dataset("deck/watershed.nc", "a") as file:
        file.createVariable("elevation", "f4", ("y", "x"))[:] = 500 * np.arange(40)[
            :, None
        ] + np.zeros(40)
    assert reached(vertical_m=400) == [1, 1, 1, 0, 0, 0, 1, 1, 1]

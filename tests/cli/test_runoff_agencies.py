"""Gauges as the USGS serves them, and soils as NOAA writes them. All values are made up."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from ensembles import SOIL, merged, run, stations
from helpers import read_csv, refusal, skerry

COMMAND = ["runoff", "forcing.csv", "-o", "out.csv"]
GAUGED = [*COMMAND, "--params", SOIL, "--area", 10, "--discharge"]
CUBIC_FOOT = 0.028316846592
RDB = """# Data provided for site 01000001
agency_cd\tsite_no\tdatetime\t7_00060_00003\t7_00060_00003_cd
5s\t15s\t20d\t14n\t10s
USGS\t01000001\t2012-09-01\t100\tA
USGS\t01000001\t2012-09-02\tIce\tP
USGS\t01000001\t2012-09-03\t300\tP:e
"""
SECOND_SITE = """#
agency_cd\tsite_no\tdatetime\t8_00060_00001\t8_00060_00001_cd\t9_00060_00003\t9_00060_00003_cd
5s\t15s\t20d\t14n\t10s\t14n\t10s
USGS\t01000002\t2012-09-02\t99\tA\t20\tA
"""


def storm(hours=24, zone=""):
    times = np.datetime64("2012-09-01T00:00") + np.timedelta64(hours, "h") * np.arange(3)
    rows = [f"{time}{zone},10,1\n" for time in times]
    Path("forcing.csv").write_text("time,water_input_mm,pet_mm\n" + "".join(rows))


def observed(text, site=""):
    """In cubic feet a second."""
    Path("gauge").write_text(text)
    skerry(*GAUGED, "gauge" + site)
    return read_csv("out.csv")["observed_m3s"] / CUBIC_FOOT


def time_series(site, parameter, statistic, *sensors):
    variable = {
        "variableCode": [{"value": parameter}],
        "unit": {"unitCode": "ft3/s" if parameter == "00060" else "ft"},
        "options": {"option": [{"optionCode": statistic}]},
    }
    values = [
        {
            "value": [{"dateTime": t, "value": q} for t, q in one.items()],
            "method": [{"methodID": k}],
        }
        for k, one in enumerate(sensors, 70)
    ]
    return {"sourceInfo": {"siteCode": [{"value": site}]}, "variable": variable, "values": values}


def water_ml(*series):
    return json.dumps({"value": {"timeSeries": series}}, indent=1)


@pytest.mark.parametrize("text", [RDB, RDB.replace("\t", ",").replace(",01", ",1")])
def test_rdb_as_it_is_served_or_saved_by_a_spreadsheet(text):
    storm()
    np.testing.assert_allclose(observed(text, ":01000001"), [100, np.nan, 300])


def test_rdb_of_two_sites_needs_a_choice_and_gives_its_means():
    storm()
    np.testing.assert_allclose(observed(RDB + SECOND_SITE, ":01000002"), [np.nan, 20, np.nan])
    assert "line 10: the gauge '01000002' follows" in refusal(*GAUGED, "gauge")
    assert "no gauge '3', only 01000001, 01000002" in refusal(*GAUGED, "gauge:3")
    assert "gauge" in refusal(*GAUGED, "gauge:01000001", "--plot", "gauge")
    assert Path("gauge").read_text() == RDB + SECOND_SITE


def test_instants_of_rdb_are_moved_from_their_zone():
    storm(1, "-05:00")
    rows = [f"USGS\t1\t2012-09-01 0{hour}:00\tEDT\t{hour}\tP\n" for hour in range(1, 4)]
    text = "agency_cd\tsite_no\tdatetime\ttz_cd\t5_00060\t5_00060_cd\n" + "".join(rows)
    np.testing.assert_allclose(observed(text), [1, 2, 3])


def test_json_of_nwis():
    storm()
    days = {"2012-09-01T00:00:00.000": "100", "2012-09-02T00:00:00.000": "-999999"}
    text = water_ml(
        time_series("01", "00065", "00003", {"2012-09-03T00:00:00.000": "7"}),
        time_series("01", "00060", "00001", {"2012-09-03T00:00:00.000": "8"}),
        time_series("01", "00060", "00003", days, {"2012-09-03T00:00:00.000": "300"}),
        time_series("02", "00060", "00003", {}),
    )
    np.testing.assert_allclose(observed(text), [100, np.nan, 300])


def test_two_sensors_at_one_time_need_a_choice():
    storm()
    text = water_ml(time_series("01", "00060", "00003", {"2012-09-01": "1"}, {"2012-09-01": "2"}))
    np.testing.assert_allclose(observed(text, ":71"), [2, np.nan, np.nan])
    assert "the series '70' and '71' both have 2012-09-01" in refusal(*GAUGED, "gauge")


@pytest.mark.parametrize("form", ["json", "csv"])
def test_the_water_data_apis(form):
    storm(1, "-05:00")
    names = ["monitoring_location_id", "parameter_code", "statistic_id", "time", "value"]
    rows = [
        ["USGS-01", code, "00011", f"2012-09-01T0{hour}:00:00+00:00", f"{scale * hour}"]
        for hour in (7, 5, 6)
        for code, scale in (("00060", 1), ("00065", 9))
    ]
    features = [{"properties": dict(zip(names, row, strict=True))} for row in rows]
    table = "\n".join(",".join(row) for row in [names, *rows])
    text = json.dumps({"features": features}) if form == "json" else table
    np.testing.assert_allclose(observed(text, ":01"), [5, 6, 7])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (RDB.replace("00060", "00065"), "no mean or instantaneous discharge"),
        (RDB.replace("300", "3,00"), "line 6: the discharge is '3,00', not a number"),
        (water_ml()[:-3], "it is damaged, or not the JSON of the USGS: parse error at line"),
        ('{"value": 3}', "not the JSON of the USGS"),
    ],
)
def test_a_wrong_download_is_refused(text, cause):
    storm()
    Path("gauge").write_text(text)
    assert cause in refusal(*GAUGED, "gauge")


def write_zones():
    """The second has the tests' soil."""
    rows = [line.split(",") for line in gzip.decompress(SOIL.read_bytes()).decode().split()[1:]]
    lines = [f"{name} {float(value) / 2} {value}\n" for name, value in rows]
    Path("zones.txt").write_text("hru_id LOW HIGH\nhru_area 30.5 12.5\n" + "".join(lines))


def test_a_zone_of_noaas_file_brings_its_area():
    storm()
    write_zones()
    skerry(*COMMAND, "--params", SOIL, "--area", 12.5)
    wanted = read_csv("out.csv")
    skerry(*COMMAND, "--params", "zones.txt:HIGH")
    np.testing.assert_equal(read_csv("out.csv"), wanted)
    assert "pick one of LOW, HIGH as FILE:ZONE" in refusal(*COMMAND, "--params", "zones.txt")
    assert "it has no zone 'MID'" in refusal(*COMMAND, "--params", "zones.txt:MID")


def test_an_ensemble_takes_a_zone_too():
    write_zones()
    config = merged(stations(), observe=None, run={"end": "2007-12-10", "members": 1})
    run(config, out="own", runoff={"params": str(SOIL), "area_km2": 12.5})
    run(config, runoff={"params": "zones.txt:HIGH"})
    np.testing.assert_equal(read_csv("out/discharge.csv"), read_csv("own/discharge.csv"))

"""Stations' records with their gaps and faults, stations that copy cells, and the soil's demand."""

from pathlib import Path

import netCDF4
import numpy as np
import pytest
from ensembles import SOIL, arrays, assert_same_files, basin, merged, run, station_swe, write_config
from helpers import read_csv, refusal, skerry

DAYS = np.datetime64("2009-09-01") + np.arange(170)
RANDOM = np.random.default_rng(2)
RAIN = np.round((RANDOM.random(170) < 0.3) * RANDOM.exponential(14, 170), 1)
RAIN[29] = 0  # on 30 September, which a level of the day's start does not show
LOW = np.round(RANDOM.normal(-13, 2, 170), 1)
TOTAL = np.cumsum(RAIN) - RAIN
LEVEL = TOTAL + np.where(np.arange(170) < 30, 700, -TOTAL[30])
SWE, LEVELS = "Snow Water Equivalent (mm)", "Precipitation Accumulation (mm)"
INCREMENTS = "Precipitation Increment (mm)"
CONFIG = {
    "run": {"start": "2009-09-02", "end": "2010-02-10", "members": 1, "step_hours": 6},
    "stations": {"table": "stations.csv"},
}


def extremes(low=LOW):
    return {"Air Temperature Maximum (degC)": low + 8, "Air Temperature Minimum (degC)": low}


def write_stations(*records, days=DAYS):
    rows = ["id,latitude,longitude,elevation_m,file"]
    for k, columns in enumerate(records):
        lines = [",".join(["Date", *columns])]
        lines += [",".join(map(str, row)) for row in zip(days, *columns.values(), strict=True)]
        Path(f"{k}.csv").write_text("\n".join(lines).replace("nan", "") + "\n")
        rows.append(f"s{k},{40 + k / 10},105,3000,{k}.csv")
    Path("stations.csv").write_text("\n".join(rows) + "\n")


def snow(*records, **options):
    """The first station's SWE [mm]."""
    write_stations(*records, **options)
    run(CONFIG)
    return station_swe("open_loop")[0, :, 0]


def without(values, first, last):
    return np.where((np.arange(170) >= first) & (np.arange(170) < last), np.nan, values)


@pytest.fixture
def whole():
    return snow(extremes() | {INCREMENTS: RAIN})


@pytest.mark.parametrize(("when", "shift"), [("Start", 0), ("End", -1)])
def test_values_belong_to_the_start_or_the_end_of_their_day(whole, when, shift):
    levels = np.roll(LEVEL, shift)
    if shift:
        levels[29] = LEVEL[29]  # the old year's last
    values = {SWE: np.roll(TOTAL, shift), LEVELS: levels}
    got = snow(extremes() | {f"{name} {when} of Day Values": v for name, v in values.items()})
    np.testing.assert_allclose(got, whole, atol=1e-4)
    table = read_csv("out/stations.csv")
    np.testing.assert_allclose(table["observed_mm"][table["run"] == "open_loop"], TOTAL[2:163])


def test_the_accumulation_fills_a_gap_in_the_increments(whole):
    record = extremes() | {INCREMENTS: without(RAIN, 60, 110), LEVELS: LEVEL}
    np.testing.assert_allclose(snow(record), whole, atol=1e-4)
    record[LEVELS] = without(LEVEL, 70, 100)
    np.testing.assert_allclose(snow(record, extremes() | {INCREMENTS: 2 * RAIN}), whole, atol=1e-4)
    assert snow(record)[-1] == pytest.approx(whole[-1], abs=10)  # when it fell is not known


def test_increments_that_hide_the_falls_of_a_level_add_no_water(whole):
    levels = LEVEL + np.random.default_rng(4).choice([0, 2.5, 5], 170)
    clipped = np.diff(levels, append=levels[-1]).clip(0)
    assert clipped.sum() > RAIN.sum() + 100
    got = snow(extremes() | {INCREMENTS: clipped, LEVELS: levels})
    np.testing.assert_allclose(got, whole, atol=10)
    measured = snow(extremes() | {INCREMENTS: RAIN, LEVELS: levels})
    np.testing.assert_allclose(measured, whole, atol=1e-4)


def test_neighbours_fill_long_gaps_by_their_ratio_and_difference(whole):
    own = extremes(without(LOW, 40, 100)) | {INCREMENTS: without(RAIN, 70, 130)}
    got = snow(own, extremes(LOW + 4) | {INCREMENTS: RAIN / 2})
    np.testing.assert_allclose(got, whole, atol=1e-4)


def test_a_lone_station_fills_only_short_gaps():
    even = np.full(170, 3.0)
    rising = np.linspace(-20, -10, 170)
    wanted = snow(extremes(rising) | {INCREMENTS: even})
    write_stations(extremes(without(rising, 40, 42)) | {INCREMENTS: without(even, 70, 73)})
    assert "precipitation on 3 day(s) from its other days" in run(CONFIG).stderr
    np.testing.assert_allclose(station_swe("open_loop")[0, :, 0], wanted, atol=1e-4)
    write_stations(extremes() | {INCREMENTS: without(RAIN, 70, 74)})
    assert "no precipitation from 2009-11-10 to 2009-11-13" in refusal(*write_config(CONFIG))
    write_stations(extremes(without(LOW, 70, 90)) | {INCREMENTS: RAIN})
    assert "no temperatures from 2009-11-10 to 2009-11-29" in refusal(*write_config(CONFIG))


def test_a_run_starts_where_the_weather_does():
    write_stations(extremes(without(LOW, 0, 30)) | {INCREMENTS: RAIN})
    assert "2009-10-01 00:00 to" in run(CONFIG, run={"start": None}).stdout


def test_plain_tables(whole):
    plain = {
        "prcp (in/day)": [mm / 25.4 or "T" for mm in RAIN],
        "tmin_c": LOW,
        "Tmax [K]": LOW + 281.15,
    }
    np.testing.assert_allclose(snow(plain), whole, atol=1e-4)
    midnights = [f"{day - 1}T17:00Z" for day in DAYS]  # at 105 degrees east
    np.testing.assert_allclose(snow(plain, days=midnights), whole, atol=1e-4)
    write_stations({"prcp": RAIN, "tmin (C)": LOW, "tmax (C)": LOW + 8})
    assert "prcp needs a unit" in refusal(*write_config(CONFIG))


def test_the_table_of_stations_has_units_and_no_misspelt_columns():
    write_stations(extremes() | {INCREMENTS: RAIN})

    def with_table(heading, row):
        Path("stations.csv").write_text(f"id,file,lat,lon,{heading}\ns,0.csv,40,105,{row}\n")
        return write_config(CONFIG)

    skerry(*with_table("elevation_m,temperature_offset,state", "3048,10,CO"))
    wanted = station_swe("open_loop")
    skerry(*with_table("Elevation (ft),temperature offset (degF)", "10000,18"))
    np.testing.assert_allclose(station_swe("open_loop"), wanted, atol=1e-4)
    for wrong, right in (
        ("precip_factor", "precipitation_factor"),
        ("precipitaion_factor", "precipitation_factor"),
        ("asimilate", "assimilate"),
        ("temp_offset", "temperature_offset"),
    ):
        assert f"name it {right}" in refusal(*with_table(f"elevation_m,{wrong}", "3000,1"))


def test_a_copy_of_a_cell_follows_the_lapse_rate_and_must_be_near():
    config = merged(basin(), observe=None, runoff=None, perturb=None, run={"members": 1})
    with netCDF4.Dataset("deck/watershed.nc", "a") as file:
        file.createVariable("elevation", "f4", ("y", "x"))[:] = 2000
    rows = [
        f"{name},60000,57000,{rest}"
        for name, rest in (("a", "3000,0"), ("b", ",-6.5"), ("c", "2000,0"))
    ]
    Path("stations.csv").write_text("\n".join(["id,y,x,elevation_m,temperature_offset", *rows]))
    run(config)
    high, cold, level = station_swe("open_loop")
    np.testing.assert_allclose(high, cold)
    assert high.max() > 1.1 * level.max()
    Path("stations.csv").write_text("id,y,x\nfar,60000,560000\n")
    assert "line 2: station far lies 500 km outside" in refusal(*write_config(config))


def test_the_watersheds_own_latitudes_and_longitudes_place_a_station():
    config = merged(basin(), observe=None, runoff=None, perturb=None, run={"members": 1})
    row, column = np.indices((40, 40))
    with netCDF4.Dataset("deck/watershed.nc", "a") as file:
        file.createVariable("lat", "f8", ("y", "x"))[:] = 45 - 0.027 * row
        file.createVariable("lon", "f8", ("y", "x"))[:] = -110 + 0.038 * column
    Path("stations.csv").write_text(f"id,lat,lon\na,{45 - 0.027 * 18},{-110 + 0.038 * 20}\n")
    run(config)
    cell = arrays("out/snow.nc")["swe_mean"][:, 18, 20]
    np.testing.assert_allclose(station_swe("open_loop")[0, :, 0], cell, rtol=1e-6)  # float32
    assert cell.max() > 0


def test_a_decks_demand_goes_on_across_a_restart_within_the_soils_step():
    river = {"pet": None, "network": None, "discharge": None, "step_hours": 24}
    config = merged(basin(), observe=None, runoff=river, run={"end": "2009-10-11", "members": 2})
    run(config, out="whole")
    run(config, out="first", run={"end": "2009-10-05T12:00:00"})
    run(config, run={"restart": "first/restart.nc"})
    assert_same_files("whole", "out", ["restart.nc"])
    Path("pet.csv").write_text("month,pet_mm\n" + "".join(f"{k + 1},0\n" for k in range(12)))
    run(config, out="wet", runoff={"pet": "pet.csv"})
    assert (
        arrays("whole/restart.nc")["river_soil"].sum()
        < arrays("wet/restart.nc")["river_soil"].sum()
    )


def test_without_a_file_the_demand_is_oudins():
    """FAO's paper 56 gives 32.2 MJ/m2 above the atmosphere at 20 degrees south on 3 September."""
    write_stations(extremes(np.full(170, 11.0)) | {INCREMENTS: np.zeros(170)})
    Path("stations.csv").write_text(Path("stations.csv").read_text().replace("40.0,", "-20,"))
    config = merged(
        CONFIG,
        run={"start": "2009-09-03", "end": "2009-09-04"},
        runoff={"params": str(SOIL), "area_km2": 1},
    )

    def upper_tension_water(**runoff):
        assert run(config, runoff=runoff).stderr == ""
        with netCDF4.Dataset("out/restart.nc") as file:
            return file["river_soil"][0, 0]

    inches = 32.2 / 2.45 * (15 + 5) / 100 / 25.4
    Path("pet.csv").write_text(
        "month,pet (in/day)\n" + "".join(f"{k + 1},{inches}\n" for k in range(12))
    )
    estimated = upper_tension_water()
    assert estimated == pytest.approx(upper_tension_water(pet="pet.csv"), abs=0.005)
    assert estimated < 30  # of 31.1 mm

"""A basin's weather: the same facts in other layouts give the plain table's run."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from basins import (
    PLACE,
    at,
    balance,
    box,
    climate,
    configure,
    init,
    init_command,
    output,
    valley,
    variable,
    write_dem,
    write_grid,
    write_polygon,
    write_table,
    write_weather,
)
from helpers import DATA, read_csv, refusal, skerry

DATES, RAIN, WARMTH = WEATHER = climate(1)
DAYS = (np.arange(len(DATES)), {"units": "days since 2000-10-01"})


def assert_weather(run, rain=RAIN, warmth=WARMTH):
    assert run["precipitation_mm"] == pytest.approx(rain, abs=2e-3)
    assert run["temperature_c"] == pytest.approx(warmth, abs=2e-3)


def mean_height():
    units = read_csv("b/units.csv")
    return np.average(units["elevation_m"], weights=units["area_km2"])


def test_a_table_is_valid_at_the_mean_height_and_keeps_its_total():
    assert_weather(balance("--weather", write_weather(WEATHER)))
    rise = (read_csv("b/units.csv")["elevation_m"] - mean_height()) / 1000
    assert variable("b/out/units.nc", "temperature")[0] == pytest.approx(
        WARMTH[0] - 6.5 * rise, abs=1e-4
    )
    totals = variable("b/out/units.nc", "precipitation").sum(axis=0)
    assert totals / totals[0] == pytest.approx(np.exp(0.3 * (rise - rise[0])), rel=1e-5)


@pytest.mark.parametrize("mean", [-12, 3, 25])
def test_the_balance_closes_with_ice_a_lag_and_deep_loss(mean):
    ice = write_polygon("ice.json", box(500, 2000, 1200, 3500))
    init("--weather", write_weather(climate(2, mean)), "--ice", ice, "--outlet", at(18))
    held = ["lag = 2.3", "side = 0.3", "precipitation_delay = 0.3", "storm_onset = 0.4"]
    configure("[parameters]", *held, "snowfall_factor = 1.2", "celerity = 0.1")
    skerry("basin", "run", "b")
    b = output("balance")
    gain = b["precipitation_mm"] + b["ice_melt_mm"] - b["et_mm"] - b["deep_loss_mm"] - b["flow_mm"]
    assert np.cumsum(gain[1:]) == pytest.approx(b["storage_mm"][1:] - b["storage_mm"][0], abs=0.01)
    assert (b["ice_melt_mm"].sum() > 100) == (mean > 0)
    assert (b["swe_mm"].max() > 100) == (mean < 10)


def test_a_delay_moves_precipitation_into_the_next_day():
    init("--weather", write_weather(WEATHER))
    configure("[parameters]", "precipitation_delay = 0.25")
    skerry("basin", "run", "b")
    assert_weather(output("balance"), 0.75 * RAIN + 0.25 * np.r_[0, RAIN[:-1]])


def test_pet_is_oudins_unless_it_is_given():
    """FAO-56's example 8 has 32.2 MJ/m2 above the air on 3 September at 20 S."""
    flags = init_command("--weather", write_weather((DATES, RAIN, 0 * WARMTH + 20)))
    flags[flags.index(PLACE[1])] = "-20,30"
    skerry(*flags)
    skerry("basin", "run", "b", "--from", "2001-09-03", "--to", "2001-09-04")
    assert output("balance")["pet_mm"] == pytest.approx([32.2 / 2.45 * 25 / 100], rel=0.005)
    given = write_table("w.csv", "date,p (mm),t (C),pet (in/day)", *WEATHER, 0 * RAIN + 0.1)
    assert balance("--weather", given)["pet_mm"] == pytest.approx(2.54)


def test_hourly_records_in_us_units_and_utc():
    """The basin's days are an hour ahead of UTC."""
    times = DATES[0] + (np.arange(24 * len(DATES)) - 1).astype("timedelta64[h]")
    cycle = np.tile(np.sin(np.arange(24) * np.pi / 12), len(DATES))
    columns = np.repeat(RAIN, 24) / 24 / 25.4, 32 + 1.8 * (np.repeat(WARMTH, 24) + 4 * cycle)
    write_table("hours.csv", "time,prcp (in),tair (F)", [f"{t}:00Z" for t in times], *columns)
    run = balance("--weather", "hours.csv")
    assert_weather(run)
    write_table("days.csv", "date,p_mm,tmin_c,tmax_c", DATES, RAIN, WARMTH - 4, WARMTH + 4)
    assert run["flow_mm"] == pytest.approx(balance("--weather", "days.csv")["flow_mm"], abs=0.01)


@pytest.mark.parametrize("stamp", [(0, "06:00+08:00"), (-1, "23:00Z"), (0, "23:00")])
def test_daily_records_keep_their_local_dates(stamp):
    times = [f"{date + stamp[0]}T{stamp[1]}" for date in DATES]
    run = balance("--weather", write_weather((times, RAIN, WARMTH)))
    assert run["time"][0] == "2000-10-01"


def test_camels_daymet_and_nrcs_give_their_heights():
    parts = [str(date).split("-") for date in DATES]
    rows = [
        f"{y} {m} {d} 12\t43200\t{rain}\t300\t0\t{warmth + 4:.1f}\t{warmth - 4:.1f}\t500\n"
        for (y, m, d), rain, warmth in zip(parts, RAIN, WARMTH, strict=True)
    ]
    names = "dayl(s)\tprcp(mm/day)\tsrad(W/m2)\tswe(mm)\ttmax(C)\ttmin(C)\tvp(Pa)"
    Path("camels.txt").write_text(f"46.0\n914.40\n1e7\nYear Mnth Day Hr {names}\n{''.join(rows)}")
    columns = RAIN, WARMTH + 4, WARMTH - 4
    years = DATES.astype("datetime64[Y]")
    daymet = "year,yday,prcp (mm/day),tmax (deg c),tmin (deg c)"
    yday = (DATES - years).astype(int) + 1
    write_table("daymet.csv", daymet, years, yday, *columns, above="Elevation: 914.4 meters\n")
    nrcs = "Date,Precipitation Increment (mm),Air Temperature Maximum (degC),"
    nrcs += "Air Temperature Minimum (degC)"
    write_table("nrcs.csv", nrcs, DATES, *columns, above="# Nevada  SNOTEL Site - 3000 ft\n")
    plain = "date,Total Precip (mm),tmax (C),tmin (C)"
    write_table("prism.csv", plain, DATES, *columns, above="Location: Elev: 3000ft\n")
    place = "latitude,longitude,elevation,timezone\n47,9,914.4,GMT\n\n"
    write_table("meteo.csv", plain, DATES, *columns, above=place)
    for name in ("camels.txt", "daymet.csv", "nrcs.csv", "prism.csv", "meteo.csv"):
        run = balance("--weather", name, "--precipitation-gradient", 0)
        assert_weather(run, warmth=WARMTH - 6.5e-3 * (mean_height() - 914.4))


def test_two_stations_are_brought_to_one_height_and_cover_each_others_gaps():
    keep = (np.datetime64("2001-01-10") > DATES) | (np.datetime64("2001-03-01") < DATES)
    low = write_weather((DATES[keep], RAIN[keep], WARMTH[keep] + 6.5), "low.csv")
    high = write_weather((DATES, RAIN * np.exp(0.3), WARMTH), "high.csv")
    both = balance("--weather", low, high, "--weather-elevation", 500, 1500)
    alone = balance("--weather", high, "--weather-elevation", 1500)
    assert_weather(both, alone["precipitation_mm"], alone["temperature_c"])


def test_short_gaps_are_filled_from_earlier_days_and_long_ones_refused():
    rain = RAIN.copy()
    rain[100:103] = -9999
    assert (
        "3 day(s) without precipitation"
        in init("--weather", write_weather((DATES, rain, WARMTH))).stderr
    )
    skerry("basin", "run", "b")
    rain[100:103] = RAIN[69:100].mean()
    assert_weather(output("balance"), rain)
    rain[100:104] = np.nan
    write_weather((DATES, rain, WARMTH))
    assert "from 2001-01-09 to 2001-01-12" in refusal("basin", "run", "b")
    skerry("basin", "run", "b", "--from", "2001-02-01")
    assert output("balance")["precipitation_mm"] == pytest.approx(RAIN[123:], abs=2e-3)


@pytest.mark.parametrize("kind", ["metres", "degrees", "curvilinear"])
def test_a_grid_is_sampled_by_its_coordinates(kind):
    """Its eastern cells, from the stream on, have three times the precipitation."""
    east, north = np.array([-3000, -1000, 1000, 3000]) - 50, np.array([4000, 2000, 0, -2000, -4000])
    lon, lat = 8 + east / 77463, 46 + north / 111151
    metres = {"y": (2000 + north, {"units": "m"}), "x": (2050 + east, {"units": "m"})}
    degrees = {"lat": (lat, {"units": "degrees_north"}), "lon": (lon, {"units": "degrees_east"})}
    pattern = np.ones((5, 1)) * [9, 1, 3, 9]
    maps = {
        "pr": (RAIN[:, None, None] * pattern / 86400, {"units": "kg m-2 s-1"}),
        "t2m": (WARMTH[:, None, None] + 0 * pattern + 273.15, {"units": "K"}),
    }
    axes = metres if kind == "metres" else degrees
    if kind == "curvilinear":
        axes = {"j": (np.arange(5), {}), "i": (np.arange(4), {})}
        maps |= {"lat": (lat[:, None] + 0 * lon, {}), "lon": (lon + 0 * lat[:, None], {})}
    dem = write_dem(valley())
    if kind == "curvilinear":
        Path("dem.prj").write_text(
            'PROJCS["local",GEOGCS["WGS 84",DATUM["WGS_1984",'
            'SPHEROID["WGS 84",6378137,298.257223563]],PRIMEM["Greenwich",0],'
            'UNIT["degree",0.0174532925199433]],PROJECTION["Transverse_Mercator"],'
            'PARAMETER["latitude_of_origin",46],PARAMETER["central_meridian",8],'
            'PARAMETER["false_easting",2050],PARAMETER["false_northing",2000],UNIT["metre",1]]'
        )
    grid = write_grid("w.nc", {"time": DAYS, **axes}, maps)
    run = balance("--weather", grid, "--precipitation-gradient", 0, dem=dem)
    mask = variable("b/basin.nc", "mask")
    share = mask[:, 20:].sum() / mask.sum()
    assert run["precipitation_mm"] == pytest.approx(RAIN * (1 + 2 * share), rel=0.01)
    assert run["temperature_c"] == pytest.approx(WARMTH, abs=0.02)


def masked_grid(name, is_valid):
    """Cells of 500 m from the south-west corner on, which are all valid at 1000 m."""
    centres = (np.arange(9) * 500 + 250, {"units": "m"})
    mask = np.where(is_valid, 1, np.nan)
    maps = {
        "pr": (RAIN[:, None, None] * mask, {"units": "mm"}),
        "tas": (WARMTH[:, None, None] * mask, {"units": "degC"}),
        "orog": (np.full((9, 9), 1000), {"units": "m"}),
    }
    return write_grid(name, {"time": DAYS, "y": centres, "x": centres}, maps)


def test_units_under_masked_cells_take_the_nearest_weather_at_their_own_height():
    row, column = np.indices((9, 9))
    whole = balance("--weather", masked_grid("whole.nc", row >= 0))
    floor = masked_grid("floor.nc", abs(column - 4) <= 1)
    assert "cells are masked" in init("--weather", floor).stderr
    assert_weather(balance("--weather", floor), whole["precipitation_mm"], whole["temperature_c"])
    is_outlet = (row == 0) & (column == 4)
    outlet = masked_grid("outlet.nc", is_outlet)
    assert "% of the basin" in refusal(*init_command("--weather", outlet))
    assert "masked" not in init("--weather", outlet, masked_grid("rest.nc", ~is_outlet)).stderr


def test_a_week_without_temperature_in_the_first_year_takes_the_week_before():
    warmth = WARMTH.copy()
    warmth[100:107] = np.nan
    run = balance("--weather", write_weather((DATES, RAIN, warmth)))
    warmth[100:107] = WARMTH[93:100].mean()
    assert_weather(run, warmth=warmth)


def test_a_grid_of_another_place_is_refused():
    axes = {"time": DAYS, "y": ([0, 4000], {"units": "m"}), "x": ([3000, 5000], {"units": "m"})}
    maps = {"pr": (np.ones((len(DATES), 2, 2)), {"units": "mm"})}
    assert "does not cover" in refusal(*init_command("--weather", write_grid("w.nc", axes, maps)))


@pytest.mark.parametrize(
    ("header", "columns", "cause"),
    [
        ("date,precip,temp (C)", WEATHER, "needs a unit"),
        ("date,precip (mm),height", WEATHER, "has no temperature"),
        ("date,precip (mm),temp (C)", (DATES, RAIN, WARMTH + 273), "check the units"),
        ("date,precip (mm),temp (C)", (DATES, RAIN.cumsum(), WARMTH), "running total"),
        ("date,precip (mm),temp (C)", [column[::30] for column in WEATHER], "30 days apart"),
        ("date,precip (mm),temp (C)", [np.tile(column, 2) for column in WEATHER], "comes twice"),
        ("date,rain (mm),temp (C),snowfall (mm)", [*WEATHER, RAIN], "leaves out the snowfall"),
    ],
)
def test_wrong_weather_is_refused(header, columns, cause):
    assert cause in refusal(*init_command("--weather", write_table("w.csv", header, *columns)))


def test_a_stored_basin_of_version_1_runs_as_a_new_one():
    wanted = balance("--weather", write_weather(WEATHER))
    shutil.copy(DATA.parent / "basin/basin_v1.nc", "b/basin.nc")
    skerry("basin", "run", "b")
    assert output("balance")["flow_mm"] == pytest.approx(wanted["flow_mm"], rel=1e-6)

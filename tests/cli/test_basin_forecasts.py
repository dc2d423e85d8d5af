"""Calibration, forecasts and hindcasts, against a river that no part of skerry made."""

from pathlib import Path

import numpy as np
import pytest
from basins import (
    climate,
    configure,
    gauged,
    output,
    river,
    write_gauge,
    write_grid,
    write_table,
    write_weather,
)
from helpers import is_png, read_csv, refusal, skerry

DATES, RAIN, WARMTH = WEATHER = climate(5)
FLOW = river(WEATHER)
QUICK = ["--from", "2001-10-01", "--to", "2003-10-01", "--population", 16, "--generations", 16]


def index(date):
    return int((np.datetime64(date) - DATES[0]).astype(int))


def crps(members, observed):
    members = np.asarray(members)
    return abs(members - observed).mean() - abs(members - members[:, None]).mean() / 2


def forecast(*flags, folder="b", issue="2003-04-01"):
    skerry("basin", "forecast", folder, "--issue", issue, "--days", 60, *flags)
    return output("forecast", folder)


def test_calibration_fits_later_years_and_reads_only_its_own():
    gauged(WEATHER)
    other = 3 * FLOW
    own = slice(index("2001-10-01"), index("2003-10-01"))
    other[own] = FLOW[own]
    gauged(WEATHER, other, "other")
    skerry("basin", "calibrate", "b", *QUICK, "--plot", "fit.png")
    skerry("basin", "calibrate", "other", *QUICK, "--threads", 2)
    assert Path("b/calibrated.csv").read_text() == Path("other/calibrated.csv").read_text()
    flow, scores = output("flow")["simulated_m3s"], output("scores")
    assert list(scores["period"]) == ["calibration", "validation"]
    for k, days in enumerate([own, slice(own.stop, None)]):
        got, seen = flow[days], FLOW[days]
        parts = np.corrcoef(got, seen)[0, 1], got.std() / seen.std(), got.mean() / seen.mean()
        assert scores["kge"][k] == pytest.approx(1 - np.linalg.norm(np.subtract(parts, 1)))
        assert scores["nse"][k] == pytest.approx(1 - ((got - seen) ** 2).mean() / seen.var())
        assert scores["bias"][k] == pytest.approx(parts[2] - 1, abs=1e-9)
    assert scores["kge"][1] > 0.8
    spread = output("parameters")
    keys = "range_low", "spread_low", "value", "spread_high", "range_high"
    assert (np.diff([spread[key] for key in keys], axis=0) >= 0).all()
    # Both are scales, and the search may end anywhere along zperc's wide valley.
    high, low = (dict(zip(spread["name"], spread[key], strict=True)) for key in (keys[3], keys[1]))
    ratios = [high[name] / low[name] for name in ("precipitation_factor", "zperc")]
    assert 1 < ratios[0] < ratios[1]
    skerry("basin", "run", "b")
    assert (output("flow")["simulated_m3s"] == flow).all()
    assert is_png("fit.png")


@pytest.mark.parametrize("objective", ["kge", "nse"])
def test_calibration_finds_the_parameters_that_made_the_flow(objective):
    truth = {"precipitation_factor": 1.3, "temperature_offset": -1.2, "uzk": 0.6, "lag": 0.7}
    gauged(climate(3))
    config = Path("b/basin.toml").read_text()
    configure("[parameters]", *[f"{name} = {value}" for name, value in truth.items()])
    skerry("basin", "run", "b")
    write_gauge(climate(3)[0], output("flow")["simulated_m3s"], "b-river.csv")
    Path("b/basin.toml").write_text(config)
    skerry("basin", "calibrate", "b", *QUICK, "--objective", objective)
    found = read_csv("b/calibrated.csv")
    found = dict(zip(found["name"], found["value"], strict=True))
    assert output("scores")[objective][0] > 0.98
    assert found["precipitation_factor"] * found["snowfall_factor"] == pytest.approx(1.3, rel=0.15)
    assert found["lag"] + found["precipitation_delay"] == pytest.approx(0.7, abs=0.3)


def test_a_forecast_uses_nothing_from_its_issue_on():
    issue = index("2003-04-01")
    later = (np.arange(len(DATES)) >= issue) & (np.datetime64("2004-01-01") > DATES)
    rain, warmth = RAIN.copy(), WARMTH.copy()
    rain[issue - 2 : issue] = warmth[issue - 2 : issue] = np.nan  # a gap must not look ahead
    gauged((DATES, rain, warmth), FLOW)
    gauged((DATES, rain + 20 * later, warmth - 9 * later), FLOW + 5 * later, "other")
    expected, got = forecast(), forecast(folder="other")
    assert all((got[key] == expected[key]).all() for key in ("q10_m3s", "q50_m3s", "q90_m3s"))


def test_a_forecasts_tables_agree_with_its_traces():
    gauged(WEATHER)
    daily = forecast("--threshold", 1.5, "--plot", "forecast.png")
    traces, volumes, chances = output("traces"), output("volumes"), output("exceedance")
    assert set(traces["year"]) == {2001, 2002, 2004, 2005}
    assert set(traces["member"]) == set(range(50))
    quantiles = [volumes[key][0] for key in ("q10_m3", "q50_m3", "q90_m3")]
    assert quantiles == pytest.approx(np.quantile(traces["volume_m3"], [0.1, 0.5, 0.9]))
    assert chances["peak_m3s"] == pytest.approx(
        np.quantile(traces["peak_m3s"], 1 - chances["probability"])
    )
    assert volumes["chance_above_threshold"] == pytest.approx((traces["peak_m3s"] > 1.5).mean())
    record = [86400 * FLOW[index(f"{year:.0f}-04-01") :][:60].sum() for year in set(traces["year"])]
    assert volumes["median_of_record_m3"] == pytest.approx(np.median(record))
    assert (len(daily["time"]), daily["time"][0]) == (60, "2003-04-01")
    assert is_png("forecast.png")


def test_one_member_on_the_true_weather_is_the_simulation():
    gauged(WEATHER)
    configure("[run]", "members = 1")
    configure("[parameters]", "lag = 1.4", "precipitation_delay = 0.3")
    skerry("basin", "run", "b", "--from", "2003-04-01", "--to", "2003-05-31")
    ahead = write_weather([column[index("2003-03-25") :] for column in WEATHER], "ahead.csv")
    assert forecast("--weather", ahead)["q50_m3s"] == pytest.approx(
        output("flow")["simulated_m3s"], 1e-5
    )


@pytest.mark.parametrize("method", ["letkf", "enkf"])
def test_the_gauge_corrects_the_first_days(method):
    gauged(WEATHER, 2 * FLOW)
    configure("[assimilate]", 'method = "none"')
    seen = 2 * FLOW[index("2003-02-01")]
    free = forecast(issue="2003-02-01")["q50_m3s"][0]
    config = Path("b/basin.toml")
    config.write_text(config.read_text().replace('\nmethod = "none"', f'\nmethod = "{method}"'))
    assert abs(forecast(issue="2003-02-01")["q50_m3s"][0] - seen) < 0.3 * abs(free - seen)


def test_observed_snow_changes_the_volume_by_about_its_water():
    gauged(WEATHER)
    configure("[[gauge]]", "assimilate = false")
    skerry("basin", "run", "b", "--from", "2003-03-19", "--to", "2003-03-20")
    swe = output("balance")["swe_mm"][0]
    config = Path("b/basin.toml").read_text()

    def volume(*lines):
        Path("b/basin.toml").write_text(config + "\n".join(lines))
        skerry("basin", "forecast", "b", "--issue", "2003-04-01", "--days", 150)
        return output("volumes")["q50_m3"][0] / 1000 / read_csv("b/gauges.csv")["area_km2"][0]

    free = volume()
    observe = ["[[observe]]", "error_relative = 0"]
    write_table(
        "swe.csv", "time,station,value", ["2003-03-20", "2003-04-01"], ["basin"] * 2, [swe + 150, 0]
    )
    assert volume(*observe, 'file = "../swe.csv"') - free == pytest.approx(150, abs=35)
    axes = {
        "time": ([0], {"units": "days since 2003-03-20"}),
        "y": ([1000, 3000], {"units": "m"}),
        "x": ([1000, 3000], {"units": "m"}),
    }
    lines = [*observe, 'variable = "depth"', 'file = "../depth.nc"']
    volumes = []
    for density in (250, 500):  # deep snow of late winter lies between
        write_grid("depth.nc", axes, {"hs": (np.full((1, 2, 2), swe / density), {"units": "m"})})
        volumes.append(volume(*lines))
    assert volumes[0] > free + 20 > free - 20 > volumes[1]


def test_a_hindcast_is_the_forecasts_with_their_scores():
    gauged(WEATHER)
    configure("[run]", "members = 12")
    skerry("basin", "hindcast", "b", "--from", "2002-04-01", "--days", 60, "--plot", "past.png")
    past, skill = output("hindcast"), output("skill")
    starts = [index(f"{year}-04-01") for year in range(2001, 2006)]
    volumes = np.array([86400 * FLOW[start : start + 60].sum() for start in starts])
    assert past["observed_m3"] == pytest.approx(volumes[1:])
    forecast()
    assert past["crps_m3"][1] == pytest.approx(crps(output("traces")["volume_m3"], volumes[2]))
    assert past["crps_climate_m3"][1] == pytest.approx(crps(np.delete(volumes, 2), volumes[2]))
    errors = [abs(FLOW[start : start + 60] - FLOW[start - 1]) for start in starts[1:]]
    assert skill["crps_persistence_m3s"] == pytest.approx(np.mean(errors, axis=0))
    assert past["crps_m3"].mean() < past["crps_climate_m3"].mean()
    assert is_png("past.png")

    skerry(
        "basin",
        "hindcast",
        "b",
        "--from",
        "2003-03-02",
        "--to",
        "2003-04-02",
        "--every",
        10,
        "--days",
        60,
    )
    assert output("hindcast")["q50_m3"][3] == past["q50_m3"][1]


def test_a_hindcast_within_the_calibration_says_so():
    gauged(WEATHER)
    Path("b/calibrated.csv").write_text("name,value\nuzk,0.4\nfrom,20011001\nto,20031001\n")
    flags = ["--from", "2003-04-01", "--to", "2003-04-02", "--days", 2]
    assert "fitted to flow until 2003-10-01" in skerry("basin", "hindcast", "b", *flags).stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["run", "b", "--from", "1999-01-01"], "runs from 2000-10-01"),
        (["run", "b", "--to", "soon"], "not a date"),
        (["run", "elsewhere"], "basin init"),
        (["calibrate", "b", "--from", "2001-01-01", "--to", "2001-01-10"], "30 days"),
        (["calibrate", "b", "--objective", "rmse"], "--objective"),
        (["forecast", "b", "--issue", "2003-01-01"], "the day before"),
        (["forecast", "b", "--issue", "2001-04-01"], "no other year"),
        (["forecast", "b", "--days", 0], "--days"),
        (["hindcast", "b", "--from", "2010-04-01", "--to", "2012-01-01"], "no issue"),
    ],
)
def test_impossible_jobs_are_refused(words, cause):
    gauged(climate(1))
    done = skerry("basin", *words, status=2)
    assert cause in done.stderr.splitlines()[-1]
    assert not Path("b/out").exists()


def test_a_wrong_parameter_is_named():
    gauged(climate(1))
    Path("b/calibrated.csv").write_text("name,value\nuzk,1.5\n")
    assert "line 2: uzk is 1.5" in refusal("basin", "run", "b")


def test_the_default_calibration_takes_two_thirds_of_the_days_that_have_a_flow():
    flow = FLOW.copy()
    flow[index("2001-11-01") : index("2004-01-01")] = np.nan
    gauged(WEATHER, flow)
    skerry("basin", "calibrate", "b", *QUICK[4:])
    days = np.flatnonzero(np.isfinite(flow))
    later = days[-(len(days) // 3) :]
    bias = output("flow")["simulated_m3s"][later].mean() / flow[later].mean() - 1
    assert output("scores")["bias"][1] == pytest.approx(bias, abs=1e-6)


def test_a_gap_in_the_weather_ends_the_validation_and_delays_hindcasts():
    rain = RAIN.copy()
    rain[index("2003-12-01") : index("2004-01-01")] = np.nan
    gauged((DATES, rain, WARMTH), FLOW)
    assert "the validation ends there" in skerry("basin", "calibrate", "b", *QUICK).stderr
    soon = ["--from", "2004-02-01", "--to", "2004-06-01", "--days", 10]
    assert "unbroken weather" in refusal("basin", "hindcast", "b", *soon)


def test_a_forecast_warns_of_few_years_and_of_an_old_gauge():
    gauged(WEATHER, FLOW[: index("2003-01-01")])
    told = skerry("basin", "forecast", "b", "--issue", "2003-04-01", "--days", 30).stderr
    assert "only 4 other year(s)" in told
    assert "record ends on 2002-12-31" in told

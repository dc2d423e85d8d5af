"""What an ensemble does when it is told little."""

from pathlib import Path

import numpy as np
import pytest
from ensembles import (
    arrays,
    assert_same_files,
    basin,
    merged,
    run,
    score,
    station_swe,
    stations,
    write_config,
    write_report,
)
from helpers import skerry

USUAL_NOISE = {
    "temperature": 1.5,
    "precipitation": 0.4,
    "shortwave": 0.2,
    "longwave": 20,
    "correlate": [
        ["precipitation", "shortwave", -0.8],
        ["precipitation", "longwave", 0.5],
        ["shortwave", "longwave", -0.5],
    ],
}


@pytest.mark.parametrize("perturb", [None, {"waves": 8}])
def test_an_assimilating_run_has_noise_relaxation_and_a_radius(perturb):
    config = merged(stations(), perturb=None, assimilate=None)
    run(config, perturb=perturb)
    assert score("analysis") < 0.5 * score("open_loop")
    settings = {"rtps": 0.7, "radius_km": 250}
    run(config, out="told", perturb=USUAL_NOISE | (perturb or {}), assimilate=settings)
    assert_same_files("out", "told", ["stations.nc"])


def test_a_run_that_only_scores_has_no_noise():
    run(stations(), perturb=None, assimilate={"method": "none"})
    assert np.ptp(station_swe("prior"), axis=-1).max() == 0
    assert "learn nothing" in run(merged(stations(), perturb=None), perturb={"wind": 0}).stderr


def test_a_station_beyond_the_noises_correlation_changes_nothing():
    run(
        merged(stations(), assimilate=None),
        perturb={"length_km": 4},
        assimilate={"leave_one_out": True},
    )
    np.testing.assert_array_equal(station_swe("leave_one_out"), station_swe("open_loop"))


@pytest.mark.parametrize("members", [20, 60])
@pytest.mark.parametrize("method", ["pbs", "esmda"])
def test_a_smoothers_spread_matches_its_error_under_daily_observations(method, members):
    config = merged(stations(), assimilate=None, run={"end": "2008-06-01", "members": members})
    said = run(config, assimilate={"method": method, "radius_km": 5})
    assert said.stderr == ""
    assert score("analysis") < 0.6 * score("open_loop")
    assert 0.6 < score("analysis", name="spread") / score("analysis") < 2


def with_unmeasured_snowfall(inches):
    """The gauges catch nothing, and the pillows show snow from New Year on."""
    config = merged(stations(), assimilate=None, run={"members": 20, "end": "2008-01-10"})
    for name, depth in zip("abc", inches, strict=True):
        write_report(
            f"{name}.txt",
            change=lambda day, row, depth=depth: [depth * (day > "2008") or "0", *row[1:4], "0"],
        )
    return config


@pytest.mark.parametrize("method", ["letkf", "enkf", "pbs", "esmda"])
def test_snow_that_no_member_has_is_inserted(method):
    said = run(with_unmeasured_snowfall(["4", "0", "8"]), assimilate={"method": method})
    assert said.stderr == ""
    assert station_swe("open_loop").max() == 0
    swe = station_swe("analysis")
    assert swe[:, :30].max() == 0
    for day in (30, -1):
        # The members' noise of 10% leaves 2% in their mean.
        np.testing.assert_allclose(swe[:, day].mean(axis=-1), [101.6, 0, 203.2], rtol=0.08)
    np.testing.assert_allclose(swe[:, 30].std(axis=-1), [10, 0, 20], rtol=0.5)


def test_a_pillows_drift_is_not_snow():
    run(with_unmeasured_snowfall(["0.3"] * 3))
    assert station_swe("analysis").max() == 0


def test_inserted_snow_reaches_cold_places_but_not_warm_ones():
    config = with_unmeasured_snowfall(["8", "", ""])
    for name, warmth in (("b", ["20", "10"]), ("c", ["70", "50"])):
        write_report(f"{name}.txt", change=lambda day, row, t=warmth: ["", "", *t, "0"])
    run(config)
    own, cold, warm = station_swe("analysis")[:, 30].mean(axis=-1)
    assert cold / own == pytest.approx(0.884, abs=0.002)  # exp(-11.1 / 100), and the taper
    assert warm == 0


def test_inserted_snow_is_booked_on_the_grid():
    config = merged(basin(), runoff=None, run={"end": "2009-10-03"})
    Path("swe.csv").write_text("time,station,value\n2009-10-02,s0,300\n")
    said = run(config).stdout
    assert float(said.split("is at most ")[1].split()[0]) < 1e-12
    maps = arrays("out/snow.nc")
    for name in ("swe_mean", "swe_increment"):
        assert maps[name][0, 18, 18] == pytest.approx(300, rel=0.15)


@pytest.mark.parametrize("quote", ['"', ""])
def test_times_with_a_zone_are_moved_to_the_forcings_clock(quote):
    config = merged(stations(), run={"members": 2}, assimilate=None)  # at UTC-8
    forecast = {"issue": "2007-12-31", "until": "2008-01-05", "years": [2006, 2007]}
    run(config, out="local", run={"end": "2008-01-02"}, forecast=forecast)
    command = write_config(merged(config, run={"end": "2008-01-02"}, forecast=forecast))
    text = Path("case.toml").read_text()
    for local, zoned in {
        "2007-12-01": "2007-12-01T08:00:00Z",
        "2008-01-02": "2008-01-01T22:30:00-09:30",
        "2007-12-31": "2007-12-31T21:00:00+13:00",
        "2008-01-05": "2008-01-05T00:00:00-08:00",
    }.items():
        text = text.replace(f'"{local}"', quote + zoned + quote)
    Path("case.toml").write_text(text)
    skerry(*command)
    assert_same_files("local", "out", ["stations.csv", "forecast.nc"])

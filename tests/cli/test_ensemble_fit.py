"""What a fit does beside its two numbers: drifting thermometers, noise, and local errors."""

from pathlib import Path

import numpy as np
import pytest
from ensembles import arrays, merged, run, score, station_swe, stations, write_config, write_report
from helpers import read_csv, skerry


def add_columns(heading, *values):
    first, *rows = Path("stations.csv").read_text().split()
    rows = [f"{row},{value}" for row, value in zip(rows, values, strict=True)]
    Path("stations.csv").write_text("\n".join([f"{first},{heading}", *rows]) + "\n")


def warmer_lows(since):
    return lambda day, row: [*row[:3], f"{int(row[3]) + 7 * (day >= since)}", row[4]]


def test_a_new_thermometer_is_corrected_from_earlier_days_of_its_neighbours():
    period = {"start": "2009-10-01", "end": "2010-06-01", "members": 1}
    config = merged(stations(), observe=None, perturb=None, run=period)
    run(config, out="true")
    write_report("a.txt", change=warmer_lows("2008-11"))
    run(config, out="drifted")
    add_columns("fitted_from,fitted_to", *["2005-09-01,2008-09-01"] * 3)
    assert "a.txt: against its neighbours" in run(config).stderr
    true, drifted, got = (station_swe("open_loop", out) for out in ("true", "drifted", "out"))
    assert abs(got - true)[0].max() < 0.1 * abs(drifted - true)[0].max()
    np.testing.assert_equal(got[1:], true[1:])

    write_report("a.txt", change=warmer_lows("2010-03"))
    run(config)
    np.testing.assert_equal(station_swe("open_loop")[:, :151], true[:, :151])


def test_a_local_share_loosens_a_stations_noise_and_keeps_its_variance():
    config = merged(stations(), observe=None, run={"members": 200, "end": "2007-12-11"})
    add_columns("local_share", 0, 0.64, 0.64)
    noise = {"save": "z.nc", "length_km": 1e6, "time_hours": 0, "waves": 256}
    run(config, perturb=noise, assimilate=None)
    z = arrays("z.nc")["temperature"].transpose(1, 0, 2).reshape(3, -1)
    wanted = [[1, 0.6, 0.6], [0.6, 1, 0.36], [0.6, 0.36, 1]]
    np.testing.assert_allclose(np.cov(z), wanted, atol=0.08)


def observe_one_member(noise, truth_noise, shares=0):
    """Gives three stations the SWE of one run. Returns the configuration of their ensemble."""
    period = {"start": "2005-10-01", "end": "2009-07-01", "step_hours": 24}
    config = merged(stations(), observe=None, assimilate=None, perturb=noise, run=period)
    plain = Path("stations.csv").read_text()
    add_columns("local_share", *[shares] * 3)
    run(config, run={"members": 1, "seed": 7}, perturb=truth_noise)
    truth = read_csv("out/stations.csv")
    for name in "abc":
        own = truth["station"] == name
        swe = dict(zip(truth["time"][own], truth["mean_mm"][own] / 25.4, strict=True))
        write_report(
            f"{name}.txt", change=lambda day, row, swe=swe: [f"{swe.get(day, 0):.2f}", *row[1:]]
        )
    Path("stations.csv").write_text(plain)
    return config


def fit(config, members):
    write_config(merged(config, fit={"members": members}))
    skerry("snow", "fit", "case.toml", "-o", "fitted.csv")
    return read_csv("fitted.csv")


def test_a_fit_with_members_frees_their_mean_of_the_noises_bias():
    config = observe_one_member({"temperature": 4, "precipitation": 0}, None)
    biases = []
    for members in (1, 12):
        fitted = fit(config, members)
        run(config, stations={"table": "fitted.csv"}, run={"members": 12})
        biases.append(score("open_loop", name="bias"))
    assert abs(biases[1]) < -0.3 * biases[0]
    assert (fitted["fitted_from"][0], fitted["fitted_to"][0]) == ("2005-10-01", "2009-07-01")


@pytest.mark.parametrize(("shares", "least", "most"), [(0, 0, 0.25), (0.9, 0.5, 0.9)])
def test_a_fit_with_members_finds_how_local_the_errors_are(shares, least, most):
    config = observe_one_member({"length_km": 1000}, {}, shares)
    assert least <= fit(config, 12)["local_share"][0] <= most

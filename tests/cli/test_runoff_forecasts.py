"""The filter's forecasts, their correction, and their skill by lead."""

import re
from pathlib import Path

import numpy as np
import pytest
from ensembles import SOIL
from helpers import read_csv, skerry

COMMAND = ["runoff", "forcing.csv", "--params", SOIL, "-o", "out.csv", "--area", 86.4]
DAYS = np.datetime64("2001-01-01") + np.arange(700)


def write(path, heading, *columns):
    rows = [",".join(map(str, row)) for row in zip(DAYS, *columns, strict=True)]
    Path(path).write_text("\n".join([heading, *rows]) + "\n")


def river():
    """The model's flow, and a slow wave that no state of its soil can follow."""
    rng = np.random.default_rng(2)
    rain = (rng.random(len(DAYS)) < 0.3) * rng.exponential(10, len(DAYS))
    write("forcing.csv", "time,water_input_mm,pet_mm", rain, 0 * rain + 1)
    skerry(*COMMAND)
    return read_csv("out.csv")["discharge_m3s"] + 4 + 4 * np.sin(np.arange(len(DAYS)) / 9)


def filtered(flow, *flags):
    write("gauge.csv", "time,discharge_m3s", flow)
    said = skerry(*COMMAND, "--discharge", "gauge.csv", "--particles", 50, *flags).stdout
    rows = [re.search(rf"{name}(.*)", said)[1].split() for name in ("t's NSE", "persistence's")]
    return read_csv("out.csv")["discharge_m3s"], *np.array(rows, float)


def nse(simulated, observed):
    return 1 - np.mean((simulated - observed) ** 2) / np.var(observed)


def test_forecasts_beat_the_last_reading_at_every_lead():
    flow = river()
    next_day, forecast, persistence = filtered(flow, "--leads", 5, "--score-from", DAYS[200])
    wanted = [nse(flow[200 - lead : -lead], flow[200:]) for lead in range(1, 6)]
    assert persistence == pytest.approx(wanted, abs=6e-4)
    assert forecast[0] == pytest.approx(nse(next_day[200:], flow[200:]), abs=6e-4)
    assert (forecast > persistence).all()


def test_a_forecast_knows_no_later_reading():
    flow = river()
    first = filtered(flow)[0]
    flow[400:] *= 2
    second = filtered(flow)[0]
    np.testing.assert_equal(first[:401], second[:401])
    assert second[401] > first[401]


def test_a_perfect_model_forecasts_perfectly_in_every_batch_of_issues():
    river()
    own = read_csv("out.csv")["discharge_m3s"]
    # So many leads that the issues do not all run at once.
    forecast = filtered(own, "--leads", 680, "--input-noise", 0, "--soil-noise", 0)[1]
    assert forecast.tolist() == [1] * 680

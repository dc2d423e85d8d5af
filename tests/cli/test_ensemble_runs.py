"""Forecasts, restarts, threads and ranks."""

import gzip
from pathlib import Path

import decks
import netCDF4
import numpy as np
import pytest
from ensembles import (
    NOISE,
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
from helpers import needs_mpi, on_ranks, read_csv, refusal, skerry
from small_deck import SmallDeck, X, Y

DATA = Path(__file__).parents[1] / "data" / "ensemble"
OUTPUTS = [
    "snow.nc",
    "stations.nc",
    "stations.csv",
    "discharge.csv",
    "scores.csv",
    "ranks.csv",
    "restart.nc",
]
LUMPED = {"params": str(SOIL), "area_km2": 100}


def assert_continues(first, second, whole, names):
    assert_same_files(second, whole, ["restart.nc"])
    for name in names:
        parts = Path(first, name), Path(second, name)
        if name.endswith(".csv"):
            assert (
                parts[0].read_text() + parts[1].read_text().split("\n", 1)[1]
                == Path(whole, name).read_text()
            )
        else:
            joined = np.concatenate([arrays(part)["swe_increment"] for part in parts])
            np.testing.assert_array_equal(joined, arrays(Path(whole, name))["swe_increment"])


@pytest.mark.parametrize(
    ("split", "method"), [("2009-11-20", "letkf"), ("2009-11-20T15:00", "enkf")]
)
def test_a_split_run_equals_an_unbroken_one(split, method):
    config = merged(basin(), assimilate={"method": method})
    run(config, out="whole")
    run(config, out="first", run={"end": split})
    run(config, out="second", run={"start": split, "restart": "first/restart.nc"})
    assert_continues("first", "second", "whole", ["snow.nc", "stations.csv", "discharge.csv"])


@pytest.mark.parametrize("method", ["pbs", "esmda"])
def test_a_smoother_splits_between_water_years(method):
    config = merged(
        stations(), assimilate={"method": method, "iterations": 2}, run={"end": "2009-01-01"}
    )
    run(config, out="whole")
    run(config, out="first", run={"end": "2008-10-01"})
    run(config, out="second", run={"restart": "first/restart.nc"})
    assert_continues("first", "second", "whole", ["stations.csv"])


def test_a_restart_must_suit_the_run():
    config = stations()
    run(config, out="first", run={"end": "2008-01-01"}, assimilate={"leave_one_out": False})
    config = merged(config, run={"restart": "first/restart.nc"})
    for keys, cause in [
        ({"members": 9}, "it has 8 members"),
        ({"step_hours": 3}, "it has steps of 6 h"),
        ({"start": "2008-01-02"}, "continues at 2008-01-01"),
        ({"restart": "first/stations.nc"}, "not a skerry snow ensemble restart"),
    ]:
        assert cause in refusal(*write_config(merged(config, run=keys)))
    run(config, assimilate={"method": "none"})
    np.testing.assert_array_equal(station_swe("leave_one_out"), station_swe("open_loop"))


def test_a_restarts_noise_goes_on_when_another_variable_joins_it():
    config = merged(stations(), run={"end": "2007-12-03", "members": 50}, assimilate=None)
    run(config, out="whole")
    run(config, out="first", run={"end": "2007-12-02"})
    joined = {"wind": 0.2, "correlate": [["temperature", "wind", 0.9]], "waves": None}
    assert run(config, run={"restart": "first/restart.nc"}, perturb=joined).stderr == ""
    got, whole = arrays("out/restart.nc"), arrays("whole/restart.nc")
    for name in ("waves_temperature", "waves_precipitation", "waves_humidity"):
        np.testing.assert_array_equal(got[name], whole[name])
    wind = got["waves_wind"].ravel()  # 1600 draws
    assert wind.std() == pytest.approx(1, abs=0.06)
    assert np.corrcoef(wind, got["waves_temperature"].ravel())[0, 1] == pytest.approx(0.9, abs=0.02)


def test_a_smoother_holds_the_noise_of_a_filters_restart():
    config = merged(stations(), perturb={"time_hours": 1e30}, observe=None, assimilate=None)
    run(config, out="whole", assimilate={"method": "pbs"})
    run(config, out="first", run={"end": "2008-01-01"})
    said = run(config, run={"restart": "first/restart.nc"}, assimilate={"method": "pbs"})
    assert said.stderr == ""
    assert_same_files("whole", "out", ["restart.nc"])


def test_a_river_that_a_restart_lacks_needs_its_stores_and_gets_no_earlier_melt():
    config = merged(stations(), observe=None, perturb=None, run={"members": 1, "end": "2008-07-01"})
    run(config, out="first")
    config = merged(config, run={"restart": "first/restart.nc", "end": "2008-07-11"})
    full = "uztwm uzfwm lztwm lzfsm lzfpm pctim".split()  # noqa: SIM905
    rest = "uzk lzsk lzpk adimp zperc rexp pfree rserv riva side".split()  # noqa: SIM905
    sealed = "name,value\n" + "".join(f"{name},{int(name in full)}\n" for name in full + rest)
    Path("soil.csv").write_text(sealed)
    config = merged(config, runoff={"params": "soil.csv", "area_km2": 86.4})  # 1 m3/s is 1 mm/day
    assert "stores at 2008-07-01 00:00 are unknown" in refusal(*write_config(config))
    Path("soil.csv").write_text(sealed + "uztwc,0\nuzfwc,0\nlztwc,0\nlzfsc,0\nlzfpc,0\n")
    run(config)
    before, after = (arrays(f"{out}/restart.nc")["stations_outflow"] for out in ("first", "out"))
    flow = read_csv("out/discharge.csv")["mean_m3s"].sum()
    assert flow == pytest.approx(1000 * (after - before).mean())


def test_a_restart_keeps_its_physics_and_serves_a_part_of_its_cells():
    config = merged(basin(), runoff=None, run={"end": "2009-11-25"})
    run(config, out="whole", run={"conserve_mass": False})
    run(config, out="first", run={"conserve_mass": False, "end": "2009-11-15"})
    with netCDF4.Dataset("deck/watershed.nc", "a") as file:
        file["watershed"][19, 19] = -9999
    run(config, run={"restart": "first/restart.nc"})
    for name in ("grid_swe", "grid_energy"):
        whole = arrays("whole/restart.nc")[name]
        np.testing.assert_array_equal(arrays("out/restart.nc")[name], np.delete(whole, 4, axis=0))


def test_a_river_and_noise_of_the_whole_grid_serve_a_mask_of_it():
    deck = SmallDeck(days=6)
    deck.constant(Ta=5, Prec=1e-3)
    with netCDF4.Dataset("deck/watershed.nc", "a") as file:
        file.createVariable("d8", "i4", ("y", "x"))[:] = [[0, 16, 16], [4, 4, 4]]
        file.setncatts({"gauge_row": 0, "gauge_column": 0})
    Path("stations.csv").write_text(f"id,y,x\na,{Y[0]},{X[1]}\n")
    config = {
        "run": {"model": "deck/control.dat", "members": 3},
        "perturb": NOISE | {"length_km": 1},
        "stations": {"table": "stations.csv"},
        "runoff": {"params": str(SOIL), "network": "deck/watershed.nc"},
    }
    run(config, out="whole", perturb={"save": "noise.nc"})
    run(config, out="first", run={"end": "2010-01-04"})
    with netCDF4.Dataset("deck/watershed.nc", "a") as file:
        file["zone"][:] = [[1, 1, 0], [0, 1, 0]]
    run(config, run={"restart": "first/restart.nc"}, perturb={"replay": "noise.nc"})
    got, whole = arrays("out/restart.nc"), arrays("whole/restart.nc")
    np.testing.assert_allclose(got["copies_precipitation"], whole["copies_precipitation"], 1e-6)
    for name in ("grid_precipitation", "river_soil", "river_volumes"):
        kept = whole[name].reshape(-1, 6, 3)[:, [0, 1, 4]]
        values = got[name].reshape(kept.shape)
        if name == "river_volumes":  # only the last cell has lost no tributary
            values, kept = values[:, 2], kept[:, 2]
        np.testing.assert_allclose(values, kept, 1e-4, err_msg=name)


def test_version_1_of_the_stored_formats_opens():
    config = merged(basin(2), run={"members": 2, "end": "2009-11-21"}, perturb={"waves": 2})
    run(config, out="whole")
    stored = str(DATA / "restart-1.nc.gz")
    Path("stored.nc").write_bytes(gzip.decompress(Path(stored).read_bytes()))
    forecast = {"issue": "2009-11-20", "until": "2009-11-21", "weather": ["deck/control.dat"]}
    run(config, out="copy", run={"restart": stored, "end": "2009-11-20"}, forecast=forecast)
    copy, first = arrays("copy/restart.nc"), arrays("stored.nc")
    np.testing.assert_equal({name: copy[name] for name in first}, first)
    np.testing.assert_allclose(copy["grid_settled_depth"], first["grid_swe"] * 1000 / 337)

    run(config, out="drawn", run={"restart": "copy/restart.nc"})
    run(config, run={"restart": stored}, perturb={"replay": str(DATA / "noise-1.nc.gz")})
    got, whole = arrays("out/restart.nc"), arrays("whole/restart.nc")
    assert list(got) == list(whole)
    # The weather's totals and noise owe nothing to the physics or the analyses of the first run.
    unbroken = {n: v for n, v in whole.items() if n.startswith("waves_") or "precipitation" in n}
    for name, values in (arrays("drawn/restart.nc") | unbroken).items():
        # The files come from one backend, and noise is single.
        np.testing.assert_allclose(got[name], values, rtol=1e-3, atol=1e-3, err_msg=name)


def test_threads_change_nothing():
    config = basin()
    for threads in (1, 3):
        run(config, "--threads", threads, out=f"on{threads}")
    assert_same_files("on1", "on3", OUTPUTS)


@needs_mpi
@pytest.mark.parametrize(("side", "ranks", "network"), [(3, 2, "deck/watershed.nc"), (2, 5, None)])
def test_ranks_change_nothing(side, ranks, network):
    forecast = {"issue": "2009-11-25", "until": "2009-11-30", "weather": ["deck/control.dat"]}
    config = merged(
        basin(side), runoff={"network": network}, forecast=forecast, run={"end": "2009-11-28"}
    )
    run(config, out="alone", perturb={"save": "alone/z.nc"})
    on_ranks(ranks, *write_config(merged(config, perturb={"save": "out/z.nc"})))
    assert_same_files("alone", "out", [*OUTPUTS, "forecast.csv", "forecast.nc", "z.nc"])


@pytest.mark.parametrize("method", ["letkf", "esmda"])
def test_nothing_after_the_issue_reaches_a_forecast_of_29_february(method):
    forecast = {"issue": "2008-02-29", "until": "2008-06-01", "years": [2006, 2007]}
    gauge = LUMPED | {"discharge": "gauge.csv"}
    config = merged(
        stations(),
        forecast=forecast,
        runoff=gauge,
        run={"end": "2008-04-01"},
        assimilate={"method": method},
    )
    for out, later in (("first", None), ("second", ["99", "99", "80", "60", "3"])):
        for name in "abc":
            gap = "2008-02-28"  # must not be filled from the day after
            write_report(
                f"{name}.txt",
                change=lambda day, row, later=later, gap=gap: (
                    None
                    if day == gap
                    else later
                    if later and day > "2008-02-29"
                    else row[:2] + (later or row)[2:]
                    if day == "2008-02-29"
                    else row
                ),
            )
        Path("gauge.csv").write_text(
            f"time,discharge_m3s\n2008-02-28,0.3\n2008-02-29,{9 if later else 0.1}\n"
        )
        run(config, out=out)
    assert_same_files("first", "second", ["forecast.csv", "forecast.nc"])
    assert (station_swe("analysis", "first") != station_swe("analysis", "second")).any()


def test_a_forecast_draws_on_every_member_and_on_each_year_alike():
    config = merged(stations(), run={"members": 10})
    run(config, forecast={"issue": "2008-03-01", "until": "2008-03-02", "years": [2006, 2009]})
    traces = arrays("out/forecast.nc")
    assert list(traces["year"]) == [2006, 2007, 2009] * 4
    assert list(traces["member"]) == [*range(10), 0, 1]
    start = station_swe("analysis")[:, -1].mean(axis=0)[traces["member"]]
    gains = (traces["swe"][0] - start).reshape(4, 3)
    assert np.ptp(gains, axis=0).max() < 0.1 * np.ptp(start)  # a day's weather is that of its year


def test_a_trace_is_a_run_through_its_years_weather():
    config = merged(
        stations(),
        perturb=None,
        observe=None,
        runoff=LUMPED,
        run={"members": 2, "end": "2008-03-10"},
    )
    run(config, forecast={"issue": "2008-03-10", "until": "2008-06-01", "years": [2006, 2009]})
    table, traces = read_csv("out/forecast.csv"), arrays("out/forecast.nc")
    assert list(table["year"]) == [2006, 2007, 2009]
    assert list(table["member"]) == [0, 1, 0]
    np.testing.assert_allclose(table["volume_m3"], traces["discharge"].sum(axis=0) * 86400)
    np.testing.assert_allclose(table["peak_m3s"], traces["discharge"].max(axis=0))

    rows = dict(line.split(",", 1) for line in Path("a.txt").read_text().splitlines()[4:])
    write_report(
        "then.txt",
        change=lambda day, row: (
            rows["2007" + day[4:]].split(",") if "2008-03-10" <= day < "2008-07" else row
        ),
    )
    Path("then.csv").write_text(
        Path("stations.csv")
        .read_text()
        .replace("a.txt", "then.txt")
        .replace("b.txt", "then.txt")
        .replace("c.txt", "then.txt")
    )
    run(config, out="then", stations={"table": "then.csv"}, run={"end": "2008-06-01"})
    np.testing.assert_allclose(
        read_csv("then/discharge.csv")["mean_m3s"][100:], traces["discharge"][:, 1], rtol=1e-10
    )

    given = {"issue": "2008-03-10", "until": "2008-06-01", "weather": ["stations.csv", "then.csv"]}
    run(config, out="given", forecast=given, run={"start": None, "restart": "out/restart.nc"})
    np.testing.assert_array_equal(arrays("given/forecast.nc")["swe"][:, 1], traces["swe"][:, 1])


def test_a_weather_ensemble_has_a_deck_for_each_trace():
    config = merged(
        basin(), perturb=None, observe=None, runoff={"discharge": None}, run={"members": 1}
    )
    skerry("snow", "init", "wet")
    for name in ("watershed.nc", "site.nc", "outputcontrol.dat"):
        Path("wet", name).write_bytes(Path("deck", name).read_bytes())
    Path("wet/Prec.dat").write_text(Path("deck/Prec.dat").read_text().replace(" 0\n", " 0.001\n"))
    forecast = {
        "issue": "2009-11-15",
        "until": "2009-12-15",
        "weather": ["deck/control.dat", "wet/control.dat"],
    }
    run(config, forecast=forecast)
    traces = arrays("out/forecast.nc")
    np.testing.assert_allclose(
        traces["discharge"][:, 0], read_csv("out/discharge.csv")["mean_m3s"][45:], rtol=1e-10
    )
    assert traces["swe"][-1, 1] > traces["swe"][-1, 0] + 200
    with netCDF4.Dataset("out/forecast.nc") as file:
        assert file.configuration == Path("case.toml").read_text()
    decks.set_entry(Path("wet/inputcontrol.dat"), "Qg", -1, 0)
    assert "the same inputs" in refusal("snow", "ensemble", "case.toml")

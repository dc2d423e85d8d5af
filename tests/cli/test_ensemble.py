"""What an ensemble computes."""

from pathlib import Path

import decks
import numpy as np
import pytest
from ensembles import (
    arrays,
    assert_same_files,
    basin,
    run,
    score,
    station_swe,
    stations,
    write_report,
)
from helpers import is_png, read_csv, skerry

METHODS = ["letkf", "enkf", "pbs", "esmda"]


@pytest.mark.parametrize("name", ["grid", "daily-south", "glacier-6h"])
def test_without_noise_each_member_equals_the_deterministic_run(name):
    deck = decks.copy(name)
    decks.run(deck, "--conserve-mass", "--save-restart", out="alone")
    run({"run": {"model": "deck/control.dat", "members": 3}})
    members = arrays("out/restart.nc")
    for state, values in arrays("alone/restart.nc").items():
        for member in range(3 * (f"grid_{state}" in members)):
            np.testing.assert_array_equal(members[f"grid_{state}"][..., member], values)
    assert members["grid_precipitation"].min() > 0


def test_a_member_does_not_depend_on_the_others_but_on_the_seed():
    config = stations()
    for out, members, seed in (("few", 3, 5), ("many", 70, 5), ("other", 3, 6)):
        run(config, out=out, run={"members": members, "seed": seed}, assimilate={"method": "none"})
    np.testing.assert_array_equal(
        station_swe("prior", "few"), station_swe("prior", "many")[..., :3]
    )
    assert (station_swe("prior", "few") != station_swe("prior", "other"))[:, -1].all()
    assert station_swe("prior", "many")[:, -1].std(axis=-1).min() > 10


@pytest.mark.parametrize("method", METHODS)
def test_a_station_in_a_cell_shares_its_noise_and_its_analyses(method):
    run(basin(), assimilate={"method": method, "rtps": 0}, runoff=None)
    grid = arrays("out/restart.nc")["grid_swe"]
    np.testing.assert_array_equal(station_swe("analysis")[:, -1], 1000 * grid[[0, -1]])
    assert score("analysis") < score("open_loop")


@pytest.mark.parametrize("method", METHODS)
def test_leaving_one_out_does_not_leak(method):
    config = stations()
    settings = {"method": method, "reject_sigma": 6}
    run(config, assimilate=settings, out="first")
    write_report("a.txt", change=lambda day, row: ["" if day.endswith("3") else "9", *row[1:]])
    run(config, assimilate=settings, out="second")
    first, second = (station_swe("leave_one_out", out) for out in ("first", "second"))
    np.testing.assert_array_equal(first[0], second[0])
    assert (first[1] != second[1]).any()


@pytest.mark.parametrize("method", METHODS)
def test_each_method_helps_a_station_that_is_left_out(method):
    loose = [{"error_min": 100, "error_relative": 0}]
    run(stations(), assimilate={"method": method, "rtps": 0}, observe=loose, run={"members": 40})
    assert score("leave_one_out") < 0.6 * score("open_loop")


def test_increments_are_booked_and_are_not_melt():
    config = basin()
    said = run(config, runoff=None).stdout
    assert float(said.split("is at most ")[1].split()[0]) < 1e-12
    state = {name.removeprefix("grid_"): v for name, v in arrays("out/restart.nc").items()}
    lost = state["outflow"] + state["sublimation"] + state["canopy_sublimation"]
    held = state["swe"] + state["canopy_swe"]
    np.testing.assert_allclose(
        state["precipitation"] + state["increments"] - lost, held, atol=1e-12
    )
    maps = {name: v[..., 18:21, 18:21] for name, v in arrays("out/snow.nc").items() if v.ndim > 1}
    for total, column in (("swe_increment", "increments"), ("outflow_mean", "outflow")):
        expected = 1000 * state[column].mean(axis=1)
        np.testing.assert_allclose(maps[total].sum(axis=0).ravel(), expected, atol=1e-3)
        assert np.abs(expected).min() > 1
    np.testing.assert_allclose(maps["swe_mean"], maps["swe"].mean(axis=1), atol=1e-3)
    np.testing.assert_allclose(maps["swe_sd"], maps["swe"].std(axis=1, ddof=1), atol=1e-3)


def test_the_tables_agree_with_the_members():
    run(stations(), "--plot", "picture.png", run={"score_months": [1]})
    table = read_csv("out/stations.csv")
    rows = (table["station"] == "b") & (table["run"] == "prior")
    members = station_swe("prior")[1]
    np.testing.assert_allclose(table["q05_mm"][rows], np.quantile(members, 0.05, axis=1), atol=1e-8)
    np.testing.assert_allclose(table["sd_mm"][rows], members.std(axis=1, ddof=1), atol=1e-8)
    scored = np.char.startswith(table["time"][rows], "2008-01")
    errors = (members.mean(axis=1) - table["observed_mm"][rows])[scored]
    assert score("prior", station="b") == pytest.approx(np.sqrt(np.mean(errors**2)))
    ranks = read_csv("out/ranks.csv")
    assert ranks["count"][ranks["run"] == "prior"].sum() == score("prior", name="count") == 93
    assert is_png("picture.png")


def test_depth_and_cover_are_assimilated():
    config = stations()
    run(config, observe=[{"variable": "depth", "error_relative": 0.05}])
    assert score("analysis") < 0.5 * score("open_loop")
    Path("cover.csv").write_text("time,station,value,sigma\n2008-02-01,b,0.1,0.01\n")
    cover = [{"variable": "cover", "file": "cover.csv", "full_cover_mm": 2000}]
    run(config, observe=cover, assimilate={"method": "esmda", "rtps": 0}, run={"members": 30})
    assert score("analysis") < 0.3 * score("open_loop")


@pytest.mark.parametrize("method", ["letkf", "esmda"])
def test_saved_noise_replays_under_another_seed(method):
    config = basin()
    run(config, assimilate={"method": method}, runoff=None, perturb={"save": "z.nc"}, out="saved")
    run(
        config,
        assimilate={"method": method},
        runoff=None,
        perturb={"replay": "z.nc"},
        run={"seed": 9},
    )
    assert_same_files("saved", "out", ["snow.nc", "stations.nc"])
    assert 0.5 < arrays("z.nc")["humidity"].std() < 1.5


@pytest.mark.parametrize("network", ["deck/watershed.nc", None])
def test_the_river_carries_the_snows_outflow(network):
    config = basin()
    sealed = "uztwm uzfwm lztwm lzfsm lzfpm pctim".split()  # noqa: SIM905
    rest = "uzk lzsk lzpk adimp zperc rexp pfree rserv riva side".split()  # noqa: SIM905
    rows = [f"{name},{int(name in sealed)}" for name in sealed + rest]
    Path("soil.csv").write_text("\n".join(["name,value", *rows]))
    run(config, runoff={"params": "soil.csv", "particles_per_member": 0, "network": network})
    outflow = arrays("out/snow.nc")["outflow_mean"][:, 18:21, 18:21].sum() * 9000
    state = arrays("out/restart.nc")
    held = state["river_volumes"].sum(axis=0).mean() if network else 0
    assert read_csv("out/discharge.csv")["mean_m3s"].sum() * 86400 + held == pytest.approx(outflow)


def test_particles_survive_absurd_discharge_and_keep_their_stores_possible():
    config = basin()
    run(config, out="free", runoff={"particles_per_member": 0})
    Path("gauge.csv").write_text(Path("gauge.csv").read_text().replace("10-20,0.4", "10-20,0"))
    noisy = {
        "particles_per_member": 60,
        "soil_noise": 2,
        "error_min": 1e-4,
        "resample_below": 1,
        "network": None,
    }
    run(config, runoff=noisy)
    assert np.isfinite(read_csv("out/discharge.csv")["mean_m3s"]).all()
    soil = arrays("out/restart.nc")["river_soil"]
    assert (soil.max(axis=1) <= [51.3, 38.7, 143.7, 27.9, 118.3, 195]).all()
    assert (soil.max(axis=1) == [51.3, 38.7, 143.7, 27.9, 118.3, 195]).any()
    assert (soil[5] >= soil[0]).all()
    assert_same_files("free", "out", ["snow.nc"])  # each slot keeps its snow

    run(config, runoff={"particles_per_member": 10, "soil_noise": 0.3})
    table, free = read_csv("out/discharge.csv"), read_csv("free/discharge.csv")
    assert (
        np.abs(table["mean_m3s"] - 0.4)[30:].mean()
        < 0.5 * np.abs(free["mean_m3s"] - 0.4)[30:].mean()
    )
    assert 30 <= table["effective_size"].min() < 59


def test_the_worked_example_halves_the_error_where_nothing_is_observed():
    assert "warning" not in skerry("demo", "ensemble", "--output-dir", ".").stderr
    config = Path("ensemble/forecast.toml").read_text()
    config = config[: config.index("[runoff]")].replace('"out"', '"free"')
    Path("ensemble/free.toml").write_text(config.replace("2010-08-01", "2010-04-01"))
    skerry("snow", "ensemble", "ensemble/free.toml")
    truth, free, got = (
        arrays(f"ensemble/{out}/snow.nc")["swe_mean"][:182] for out in ("truth", "free", "out")
    )
    unobserved = truth[0] >= 0
    for y, x in zip(*(read_csv("ensemble/stations.csv")[axis] for axis in "yx"), strict=True):
        unobserved[11 - int(y) // 2000, int(x) // 2000] = False
    errors = [np.sqrt(np.mean((swe - truth)[:, unobserved] ** 2)) for swe in (free, got)]
    assert errors[1] < 0.5 * errors[0]
    assert (read_csv("ensemble/out/forecast.csv")["volume_m3"] > 1e8).sum() == 27
    assert is_png("ensemble.png")


def test_the_fit_finds_a_known_bias():
    config = stations()
    Path("biased.csv").write_text(
        "id,latitude,longitude,elevation_m,file,precipitation_factor,temperature_offset\na,39,-120,2000,a.txt,1.4,-1.5\n"
    )
    period = {"start": "2007-10-01", "end": "2008-07-01", "members": 1}
    config = config | {"perturb": {}, "observe": []}
    Path("sub").mkdir()
    run(config, run=period)
    skerry("snow", "fit", "case.toml", "-o", "ranges.csv")
    ranges = read_csv("ranges.csv")
    assert ranges["b01"][0] == 10  # 18 F
    header, row = Path("biased.csv").read_text().split()
    months = [f"b{k + 1:02}" for k in range(12)]
    Path("biased.csv").write_text(
        f"{header},{','.join(months)}\n{row},{','.join(str(ranges[m][0]) for m in months)}\n"
    )
    run(config, run=period, stations={"table": "biased.csv"})
    truth = read_csv("out/stations.csv")
    swe = {day: f"{mm / 25.4:.3f}" for day, mm in zip(truth["time"], truth["mean_mm"], strict=True)}
    write_report("a.txt", change=lambda day, row: [swe.get(day, ""), *row[1:]])
    write_report("b.txt", change=lambda day, row: day > "2007-11" and row)  # too short to fit
    run(config)
    skerry(
        "snow",
        "fit",
        "case.toml",
        "--from",
        "2007-10-01",
        "--to",
        "2008-07-01",
        "-o",
        "sub/fitted.csv",
    )
    fitted = read_csv("sub/fitted.csv")
    assert fitted["precipitation_factor"][0] == pytest.approx(1.4, abs=0.03)
    assert fitted["temperature_offset"][0] == pytest.approx(-1.5, abs=0.2)
    assert fitted["precipitation_factor"][1] == 1
    write_report("b.txt")
    run(config, run=period, stations={"table": "sub/fitted.csv"})
    assert score("open_loop", station="a") < 10

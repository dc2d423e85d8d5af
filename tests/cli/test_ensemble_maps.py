"""The snow's depth, and maps of SWE, depth and cover."""

import datetime
import tarfile
from pathlib import Path

import netCDF4
import numpy as np
import pytest
from ensembles import SOIL, arrays, assert_same_files, merged, run, score, write_config
from helpers import needs_mpi, on_ranks, read_csv, refusal
from small_deck import START, SmallDeck, X, Y, write_grid

METHODS = ["letkf", "enkf", "pbs", "esmda"]
NOISE = {"precipitation": 0.4, "temperature": 1, "time_hours": 1000, "waves": 16}
CLOUD = -9999


def small(days=4, members=20, **weather):
    """Some 100 mm of cold snow fall in four days."""
    deck = SmallDeck(days=days)
    deck.constant(**{"Prec": 1e-3, "Ta": -8} | weather)
    config = {"run": {"model": "deck/control.dat", "members": members}, "perturb": NOISE}
    return deck, config


def large(**options):
    """9 x 9 cells, whose members' noise is all but the same in each."""
    axes = {"y": Y[0] + 1000 * np.arange(9), "x": X[0] + 1000 * np.arange(9)}
    _, config = small(**options)
    write_grid("deck/watershed.nc", "zone", 1, **axes)
    return axes, config


def write_map(values, day=4, name="swe", variable="swe", error=5, **options):
    axis = {"units": f"days since {START}"}
    options = {"units": "mm", "missing_value": float(CLOUD)} | options
    write_grid("map.nc", name, [values], time=[day], axis=axis, **options)
    return [{"variable": variable, "file": "map.nc", "error_min": error, "error_relative": 0}]


def last(name="swe_mean", folder="out"):
    return arrays(Path(folder, "snow.nc"))[name][-1]


def test_snow_settles_as_andersons_equations_say():
    deck, _ = small(days=40)
    deck.text("Prec", np.where(np.arange(320) < 8, 0.2 / 24, 0))
    point = deck.run()
    run({"run": {"model": "deck/control.dat", "members": 1}})
    got = arrays("out/snow.nc")
    densities = got["swe_mean"][:, 0, 0] / got["depth_mean"][:, 0, 0]
    fresh = 50 + 1.7 * (15 + point["TSURFs"][:8].max()) ** 1.5
    assert fresh < densities[0] < 1.25 * fresh  # it has settled for half a day
    wanted = [densities[0] / 1000]
    for swe, cold in zip(point["SWE"][8:], point["Tave"][8:], strict=True):  # in g, cm and h
        overburden = 0.01 * 50 * swe * np.exp(0.08 * cold - 21 * wanted[-1])
        breaking = 0.01 * np.exp(0.04 * cold - 46 * max(wanted[-1] - 0.2, 0))
        wanted.append(wanted[-1] * np.exp(3 * (overburden + breaking)))
    np.testing.assert_allclose(densities, 1000 * np.array(wanted[::8]), rtol=0.02)


def test_depth_does_not_depend_on_the_times_of_output_and_starts_at_uebs_density():
    deck, config = small(days=6, members=3)
    run(config, out="often", run={"output_hours": 9})
    run(config, run={"output_hours": 144})
    np.testing.assert_equal(last("depth_mean"), last("depth_mean", "often"))
    deck.constant(Prec=0)
    deck.site(WSis=0.3)
    run(config, run={"output_hours": 3})
    got = arrays("out/snow.nc")
    assert got["swe_mean"][0] / got["depth_mean"][0] == pytest.approx(337, abs=0.5)


def test_an_analysis_keeps_the_density():
    _, config = small()
    config = merged(config, run={"output_hours": 6, "end": "2010-01-03T06:00:00"})
    run(config, out="free")
    run(config, observe=write_map(np.full((2, 3), 80), day=2.25))
    assert (last() > 1.2 * last(folder="free")).all()
    np.testing.assert_allclose(
        *(last(folder=f) / last("depth_mean", f) for f in ("out", "free")), 0.02
    )


@pytest.mark.parametrize("method", ["letkf", "pbs", "esmda"])
def test_a_small_map_counts_as_a_station_in_each_cell(method):
    _, config = small()
    config = merged(config, perturb={"length_km": 2}, assimilate={"method": method})
    depth = np.array([[0.7, 0.8, 0.9], [1.0, 1.1, CLOUD]])
    cells = list(np.ndindex(2, 3))[:5]
    Path("s.csv").write_text("id,y,x\n" + "".join(f"{r}{c},{Y[r]},{X[c]}\n" for r, c in cells))
    rows = "".join(f"2010-01-04,{r}{c},{depth[r, c]}\n" for r, c in cells)
    Path("depth.csv").write_text("time,station,value\n" + rows)
    values = np.where(depth > 0, 100 * depth, CLOUD)[::-1]
    observe = write_map(values, 3, "HS", "depth", 0.05, y=Y[::-1], units="cm")
    assert "Observed  5 used, 1 missing" in run(config, observe=observe).stdout
    points = [observe[0] | {"file": "depth.csv"}]
    run(config, out="points", observe=points, stations={"table": "s.csv"})
    np.testing.assert_allclose(last(), last(folder="points"), rtol=1e-5)


@pytest.mark.parametrize("method", METHODS)
def test_a_large_map_gives_its_pattern_and_helps_under_its_clouds(method):
    axes, config = large(members=60)
    truth = 125 + 20 * (-1.0) ** np.arange(81).reshape(9, 9)
    seen = truth.copy()
    seen[3:5] = CLOUD
    observe = write_map(seen[:, :8], y=axes["y"], x=axes["x"][:8])  # and one column is not flown
    run(config, observe=observe, assimilate={"method": method})
    is_seen = (seen > 0) & (np.arange(9) < 8)
    assert abs(last() - truth)[is_seen].max() < 10
    assert 102 < last()[~is_seen].mean() < 135  # 96 mm have fallen in the open loop
    assert score("analysis", station="maps") < 0.3 * score("prior", station="maps")


def test_fine_cover_is_averaged_without_its_codes_and_adds_snow_that_is_missed():
    _, config = small(Prec=0)
    cover = np.kron([[100, 0, 100], [0, 0, 250]], np.ones((2, 2)))
    cover[0, 2] = cover[0, 4] = 250  # for a cloud
    fine = {"y": Y[0] - 250 + 500 * np.arange(4), "x": X[0] - 250 + 500 * np.arange(6)}
    done = run(config, observe=write_map(cover, 4, "NDSI", "cover", 0.05, units="%", **fine))
    assert "6 value(s) of cover lie outside 0 to 1, such as 2.5" in done.stderr
    np.testing.assert_allclose(last(), [[20, 0, 20], [0, 0, 0]], atol=1)


def test_a_map_after_the_issue_is_only_scored():
    _, config = small()
    forecast = {"issue": "2010-01-03", "until": "2010-01-05", "weather": ["deck/control.dat"]}
    run(config, out="free")
    run(config, observe=write_map(np.full((2, 3), 150), day=3), forecast=forecast)
    np.testing.assert_equal(last(), last(folder="free"))
    assert score("prior", station="maps") > 50


@needs_mpi
@pytest.mark.parametrize("method", ["letkf", "pbs"])
def test_maps_give_the_same_on_any_ranks_and_across_a_restart(method):
    axes, config = large(members=8)
    seen = np.where(np.arange(81).reshape(9, 9) % 7 < 2, CLOUD, 0.6)
    observe = write_map(seen, 2, "depth", "depth", 0.05, units="m", **axes)
    config = merged(config, observe=observe, assimilate={"method": method})
    run(config, out="whole")
    # A smoother sees a whole year at once, so only a filter can be split within one.
    on_ranks(
        2,
        *write_config(
            merged(config, run={"end": "2010-01-03T06:00:00" if method == "letkf" else None})
        ),
    )
    run(config, run={"restart": "out/restart.nc"})
    assert_same_files("whole", "out", ["snow.nc", "scores.csv"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"units": ""}, "swe needs the attribute units"),
        ({"units": "K"}, "does not convert to mm"),
        (
            {"name": "snow_depth"},
            "snow_depth holds depth, but the variable of its [[observe]] is swe",
        ),
        (
            {"name": "a", "variable": "cover", "units": "1"},
            "is 50 at 2010-01-05 00:00, so it is no",
        ),
        ({"x": X + 1e5}, "swe does not cover the watershed's row 0, column 0"),
    ],
)
def test_a_doubtful_map_is_refused(options, cause):
    config = merged(small()[1], observe=write_map(np.full((2, 3), 50), **options))
    assert cause in refusal(*write_config(config))


def with_river(days=8):
    _, config = small(days=days, members=2, Ta=0.5)
    first = START.date()
    rows = "".join(f"{first + datetime.timedelta(k)},{2 + k % 2 / 10}\n" for k in range(days))
    Path("gauge.csv").write_text("time,discharge_m3s\n" + rows)
    river = {"params": str(SOIL), "discharge": "gauge.csv", "particles_per_member": 2}
    return merged(config, perturb={"waves": 2}, runoff=river)


def test_a_run_of_version_1_continues_in_its_own_folder():
    config = with_river()
    with tarfile.open(Path(__file__).parents[1] / "data/ensemble/folder-1.tar.gz") as stored:
        for name in stored.getnames():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_bytes(stored.extractfile(name).read())
    before, flow = arrays("out/snow.nc"), read_csv("out/discharge.csv")["mean_m3s"]
    run(config, out="other", run={"restart": "out/restart.nc", "output_hours": 24})
    other = arrays("other/snow.nc")
    assert 200 < other["swe_mean"][0, 0, 0] / other["depth_mean"][0, 0, 0] < 337  # with fresh snow
    for end in ("2010-01-07", None):
        said = run(config, run={"restart": "out/restart.nc", "end": end}).stderr
        assert "its first part has no depth_mean" in said
    after = arrays("out/snow.nc")
    assert list(after) == list(before)
    np.testing.assert_equal(
        after["swe_mean"], np.concatenate([before["swe_mean"], other["swe_mean"]])
    )
    np.testing.assert_equal(read_csv("out/discharge.csv")["mean_m3s"][:4], flow)
    with netCDF4.Dataset("out/restart.nc") as file:
        assert file.format_version == 2


def test_an_ensembles_river_and_forecast_start_from_the_gauge():
    config = merged(with_river(40), run={"end": "2010-02-05"})
    forecast = {"issue": "2010-02-05", "until": "2010-02-10", "weather": ["deck/control.dat"]}
    run(config, out="free", runoff={"particles_per_member": 0})
    assert "; persistence has NSE -3.0" in run(config, forecast=forecast).stdout
    assert abs(read_csv("free/discharge.csv")["mean_m3s"][-1] - 2) > 0.8
    assert read_csv("out/discharge.csv")["mean_m3s"][-1] == pytest.approx(2, abs=0.25)
    assert arrays("out/forecast.nc")["discharge"][0] == pytest.approx(2, abs=0.3)

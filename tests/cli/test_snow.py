"""The outputs of skerry snow run, against those of the original UEB."""

import gzip
from pathlib import Path

import netCDF4
import numpy as np
import pytest
from decks import COLUMNS, DECKS, arguments, copy, results, run, set_line, variable
from helpers import INFO, is_png, needs_mpi, on_ranks, refusal, skerry

NAMES = sorted(path.parent.name for path in DECKS.glob("*/control.dat"))
FROM_FORCING = {*COLUMNS[4:16], *COLUMNS[38:45], "Pr", "Ps", "cump", "Vz", "Inmax"}
STORES = {"SWE", "cumMr", "cumes", "Alb", "Qsns", "Qsnc"}
SWITCHING = {"refDepth", "totalRefDepth", "Q", "FM", "QMs", "SWIT", "smelt", *COLUMNS[62:]}
FLOORS = {"Tave": 1, "TSURFs": 1, "Tc": 1, "Tac": 1, "cumes": 0.02, "cumMr": 0.02, "errMB": 0.02}


def assert_close(symbol, got, expected, precision):
    """By the mean error, since rounding can flip one of the model's switches in a single step.

    The limits in single precision are about twice what the original's own single build shows.
    """
    if symbol in FROM_FORCING:
        limit = 1e-4
    elif precision == "double":
        limit = 2e-4
    else:
        limit = 1e-2 if symbol in STORES else 0.3 if symbol in SWITCHING else 0.15
    floor = FLOORS.get(symbol, 10 if symbol.startswith("Q") else 1e-5)
    error = np.maximum(np.abs(got - expected) - 1.5e-6, 0).mean()  # files hold six decimals
    assert error <= limit * (np.abs(expected).mean() + floor), symbol


@pytest.mark.parametrize("backend", ["serial", "openmp", "cuda", "hip"])
@pytest.mark.parametrize("precision", ["double", "single"])
@pytest.mark.parametrize("name", NAMES)
def test_a_deck_gives_the_outputs_of_the_original(name, precision, backend):
    if backend not in INFO["backends"]:
        pytest.skip(f"{backend} is not built")
    run(DECKS / name, "--physics", "ueb", "--precision", precision, "--backend", backend)
    for path in (DECKS / name / "expected").glob("*.gz"):
        lines = gzip.decompress(path.read_bytes()).decode().splitlines()
        expected, got = np.loadtxt(lines), np.loadtxt(Path("out") / path.stem)
        assert len(got) == int(lines[0].split()[2])
        rows = {tuple(row[:4]): row for row in got}
        got = np.array([rows[tuple(row[:4])] for row in expected])
        for k, symbol in enumerate(COLUMNS):
            assert_close(symbol, got[:, k], expected[:, k], precision)
    for path in (DECKS / name / "expected").glob("*.nc"):
        with netCDF4.Dataset(path) as wanted, netCDF4.Dataset(Path("out") / path.name) as file:
            assert file.data_model == "NETCDF4"
            np.testing.assert_array_equal(file["time"][:], wanted["time"][:])
            for symbol in set(wanted.variables) & set(COLUMNS):
                got, expected = file[symbol], wanted[symbol]
                assert (got.dimensions, got.units) == (expected.dimensions, expected.units)
                np.testing.assert_array_equal(got[:].mask, expected[:].mask)
                assert_close(symbol, got[:].compressed(), expected[:].compressed(), precision)


@pytest.mark.parametrize("name", NAMES)
def test_the_default_physics_closes_the_balance(name):
    done = run(DECKS / name)
    assert float(done.stdout.split("at most ")[1].split()[0]) < 1e-9
    assert done.stderr == ""


def test_a_leak_is_reported():
    assert "off by up to 94.7 mm" in run(DECKS / "forest-3h", "--physics", "ueb").stderr


def test_a_grid_carries_the_watersheds_description_and_the_true_time_zone():
    deck = copy()
    set_line(deck / "control.dat", 9, "2009 12 15 0.75")
    run(deck)
    with netCDF4.Dataset("out/SWE.nc") as file:
        assert file["time"].units == "hours since 2009-12-15 00:45:00 -07:00"
        assert file[file["SWE"].grid_mapping].longitude_of_central_meridian == -111
        assert (file["x"].units, file.title[:9]) == ("m", "Two zones")
        assert file.source.startswith("skerry")
    np.testing.assert_array_equal(variable("out/SWE.nc", "y"), variable(deck / "watershed.nc", "y"))


@pytest.mark.parametrize(
    ("stride_line", "order_line", "axes"),
    [("1 1 1", "1 1", (1, 2, 0)), ("1 15 16 2 1", "0 0", (2, 0, 1))],
)
def test_dimensions_come_in_the_order_asked_for(stride_line, order_line, axes):
    deck = copy()
    set_line(deck / "control.dat", 14, "1 1 1")
    run(deck, out="plain")
    set_line(deck / "control.dat", 14, stride_line)
    set_line(deck / "control.dat", 15, order_line)
    run(deck)
    for name, order in (("SWE.nc", axes), ("aggout.nc", (1, 0))):
        expected = variable(f"plain/{name}", "SWE").transpose(order)
        np.testing.assert_array_equal(variable(f"out/{name}", "SWE"), expected)


def test_all_70_symbols_can_be_gridded_and_summed_over_zones_of_any_number():
    deck = copy()
    with netCDF4.Dataset(deck / "watershed.nc", "a") as file:
        zones = file["watershed"][:] * -50 + 70
        file["watershed"][:] = zones
    row, column = np.argwhere((variable(deck / "site.nc", "subtype") == 3) & ~zones.mask)[0]
    grids = [f"{symbol.upper()} sub\\{k}.nc u" for k, symbol in enumerate(COLUMNS)]
    sums = [f"{symbol} u sum" for symbol in COLUMNS]
    points = ["0 1 p.txt", f"{row} {column} ice.txt"]
    lines = ["", 2, *points, 70, *grids, 71, *sums, "ws m Ave// comment"]
    (deck / "outputcontrol.dat").write_text("\n".join(map(str, lines)))
    run(deck)
    point, ice = np.loadtxt("out/p.txt"), np.loadtxt("out/ice.txt")
    np.testing.assert_array_equal(ice[:, :4], point[:, :4])
    assert not ice[:, 4:].any()
    assert list(variable("out/aggout.nc", "Outletlocations")) == [-30, 20]
    for k, symbol in enumerate(COLUMNS):
        grid = variable(f"out/sub/{k}.nc", symbol.upper())
        np.testing.assert_allclose(grid[:, 0, 1], point[:1274:7, k], rtol=1e-7, atol=6e-7)
        sums = np.stack([grid[:, zones.filled(0) == zone].sum(axis=1) for zone in (-30, 20)], 1)
        rounding = 1e-6 * np.nanmax(np.abs(grid))
        np.testing.assert_allclose(variable("out/aggout.nc", symbol), sums, 1e-6, rounding)
    cells = [(zones == zone).sum() for zone in (-30, 20)]
    means = variable("out/aggout.nc", "SWE") / cells
    np.testing.assert_allclose(variable("out/aggout.nc", "ws"), means, rtol=1e-6)


def test_the_clock_does_not_drift_and_keeps_each_days_range():
    deck = copy("arctic-30min")
    for path in deck.glob("*.dat"):
        text = (
            path.read_text().replace("2018 4 5 ", "2012 2 28 ").replace("2018 4 6 ", "2012 2 29 ")
        )
        path.write_text(text.replace("2018 4 7 ", "2012 3 1 ").replace("2018 4 8 ", "2012 3 2 "))
    set_line(deck / "control.dat", 9, "2012 2 28 12")
    set_line(deck / "control.dat", 10, "2012 3 2 0.1")
    set_line(deck / "control.dat", 11, "0.333")
    run(deck)
    rows = np.loadtxt("out/point.txt")
    assert len(rows) == 2.5 * 72 + 1
    assert [list(row[:4]) for row in rows[36::72]] == [
        [2012, 2, 29, 0],
        [2012, 3, 1, 0],
        [2012, 3, 2, 0],
    ]
    assert [len(set(rows[rows[:, 2] == day, 4])) for day in (28, 29, 1)] == [1, 1, 1]


def test_a_state_that_is_not_finite_stops_the_run_and_leaves_nothing():
    deck = copy("netrad-3h")
    for line in (21, 27):  # the soil's density and depth, whose product is no float
        set_line(deck / "param.dat", line, "1e-30")
    message = run(deck, "--precision", "single", status=1).stderr
    assert "row 0, column 0 is not finite after the step from 20" in message
    assert not list(Path("out").iterdir())


def test_init_writes_a_deck_that_runs_and_is_drawn():
    skerry("snow", "init", "new deck")
    assert "exists already" in refusal("snow", "init", "new deck")
    run("new deck", "--plot", "swe.png")
    swe = variable("out/aggout.nc", "SWE")
    assert swe.max() > 0.2
    assert swe[-1].max() < swe.max() / 4
    assert is_png("swe.png")


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_threads_do_not_change_a_byte():
    run(DECKS / "grid", "--threads", 1, out="one")
    run(DECKS / "grid", "--threads", 3)
    assert files("out") == files("one")


@needs_mpi
@pytest.mark.parametrize(("name", "ranks"), [("grid", 3), ("forest-hourly", 2)])
def test_ranks_do_not_change_a_byte_even_across_a_restart(name, ranks):
    stop = ["--stop-at", "2010-02-10T12:00" if name == "grid" else "2013-04-01T12:00"]
    alone = run(DECKS / name, *stop, out="one")
    assert on_ranks(ranks, *arguments(DECKS / name), *stop).stderr == alone.stderr
    assert files("out") == files("one")
    on_ranks(ranks + 1, *arguments(DECKS / name), "--restart", "out/restart.nc")
    run(DECKS / name, out="whole")
    assert results() == results("whole")


@needs_mpi
def test_bad_forcing_on_one_rank_ends_all_with_one_message():
    deck = copy()
    with netCDF4.Dataset(deck / "ta1.nc", "a") as file:
        file["ta"][5, 2, 3] = np.nan
    message = on_ranks(3, *arguments(deck), status=2).stderr
    assert message.count("ta1.nc, ta at time 5, row 2, column 3") == 1

import os
import signal
import subprocess
import time
from pathlib import Path

import netCDF4
import numpy as np
import pytest
from decks import DECKS, arguments, copy, results, run, set_line, variable
from helpers import refusal, skerry
from small_deck import SmallDeck, write_grid

CONTINUE = ["--restart", "out/restart.nc"]


@pytest.mark.parametrize("precision", ["double", "single"])
@pytest.mark.parametrize(
    ("name", "stops"),
    [
        ("grid", ["2009-12-15T03:00", "2010-02-10T12:00", "2010-04-01"]),
        ("forest-hourly", ["2013-04-01T12:00"]),
        ("daily-south", [None]),
        ("glacier-6h", [None]),
    ],
)
def test_a_split_run_equals_an_unbroken_one(name, stops, precision):
    deck = copy(name)
    set_line(deck / "control.dat", 15, "1 1")
    flags = ["--precision", precision, "--physics", "ueb" if name == "grid" else "conserving"]
    run(deck, *flags, "--save-restart", out="whole")
    for part, stop in enumerate(stops):
        if stop is None:
            year, month, day = np.loadtxt("whole/point.txt")[700, :3].astype(int)
            stop = f"{year}-{month}-{day} 12:00"
        run(deck, "--stop-at", stop, *(CONTINUE if part else flags))  # the restart holds the flags
    run(deck, *CONTINUE, "--save-restart")
    assert results() == results("whole")
    assert Path("out/restart.nc").read_bytes() == Path("whole/restart.nc").read_bytes()


def test_a_restart_of_version_1_continues_into_another_folder():
    run(DECKS / "grid", "--physics", "ueb", out="whole")
    run(DECKS / "grid", "--restart", DECKS / "restart-1.nc")
    rows = np.loadtxt("out/r0c1.txt")
    assert list(rows[0, :4]) == [2010, 2, 10, 12]
    # Another backend or compiler wrote it.
    np.testing.assert_allclose(rows[:200], np.loadtxt("whole/r0c1.txt")[460:660], 1e-5, 1e-3)
    times = variable("out/SWE.nc", "time")
    np.testing.assert_array_equal(times, variable("whole/SWE.nc", "time")[66:])


def test_a_deck_that_starts_at_the_restart_knows_the_mornings_temperatures():
    deck = copy("open-hourly")
    run(deck, out="whole")
    year, month, day = np.loadtxt("whole/point.txt")[2004, :3].astype(int)
    run(deck, "--stop-at", f"{year}-{month}-{day}T12")
    set_line(deck / "control.dat", 9, f"{year} {month} {day} 12")
    for name in ("Prec", "Ta", "v", "RH"):
        lines = (deck / f"{name}.dat").read_text().splitlines(keepends=True)
        (deck / f"{name}.dat").write_text("".join(lines[:1] + lines[2005:]))
    assert run(deck, *CONTINUE).stderr == ""
    assert results() == results("whole")


def test_a_deck_that_ends_within_a_day_knows_the_afternoons_temperatures():
    run(DECKS / "grid", out="whole")
    deck = copy()
    set_line(deck / "control.dat", 10, "2010 1 10 6")
    set_line(deck / "control.dat", 14, "1 1 1")
    run(deck, "--save-restart", out="first")
    assert run(DECKS / "grid", "--restart", "first/restart.nc").stderr == ""
    parts = [Path(folder, "r0c1.txt").read_text() for folder in ("first", "out")]
    assert "".join(parts) == Path("whole/r0c1.txt").read_text()
    run(deck, "--save-restart", "--physics", "ueb", out="first")
    assert "ended within a day" in run(DECKS / "grid", "--restart", "first/restart.nc").stderr


def test_where_the_records_end_within_a_day_its_range_is_that_of_the_last_24_hours():
    deck = SmallDeck(days=2.25)
    deck.text("Ta", np.tile([-9, -10, -8, -2, 2, 1, -3, -7], 3)[:18])
    assert len(set(deck.run()["atff"])) == 1


@pytest.mark.parametrize("name", ["point.txt", "point.txt.partial", "zones.nc"])
def test_the_steps_before_a_restart_are_never_replaced(name):
    deck = SmallDeck()
    deck.run("--stop-at", "2010-01-03")
    if name == "zones.nc":
        set_line(deck.folder / "outputcontrol.dat", 7, "SWE m AVE")
    else:
        Path("out/point.txt").rename(Path("out", name)).write_text("2010 1 1 0.000 edited\n")
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    assert f"out/{name}: it cannot be extended" in deck.refusal(*CONTINUE)
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before
    for _ in range(2):  # the second replaces only what follows the restart
        assert run(deck.folder, *CONTINUE, out="other").stderr == ""


def test_flags_overrule_a_restart_whose_cells_may_be_more_than_the_decks():
    deck = SmallDeck(utc=-6)
    whole = deck.run("--physics", "ueb")["SWE"]
    deck.run("--physics", "ueb", "--precision", "single", "--stop-at", "2010-01-03T06:00Z")
    write_grid("deck/watershed.nc", "zone", [[1, 0, 1], [0, 0, 1]])
    said = run(deck.folder, *CONTINUE, "--conserve-mass", "--precision", "double", out="on").stdout
    assert "2010-01-03 00:00 to 2010-01-05 00:00, in double precision\n" in said
    np.testing.assert_allclose(np.loadtxt("on/point.txt")[:, 17], whole[16:], atol=2e-6)


def test_a_restart_that_does_not_suit_is_refused():
    deck = copy()
    old = DECKS / "restart-1.nc"
    assert "not a skerry snow restart" in refusal(*arguments(deck), "--restart", deck / "site.nc")
    assert "the deck simulates 1 of" in refusal(*arguments(DECKS / "forest-3h"), "--restart", old)
    assert "it has steps of 3 h" in refusal(*arguments(DECKS / "open-hourly"), "--restart", old)
    assert "not within the run" in refusal(*arguments(deck), "--stop-at", "2011-01-01")
    assert "not a time" in refusal(*arguments(deck), "--stop-at", "noon")
    Path("cut.nc").write_bytes(old.read_bytes()[:-8])
    assert "truncated" in refusal(*arguments(deck), "--restart", "cut.nc")
    Path("new.nc").write_bytes(old.read_bytes())
    with netCDF4.Dataset("new.nc", "a") as file:
        file.format_version = 2
    assert "needs a newer skerry" in refusal(*arguments(deck), "--restart", "new.nc")
    set_line(deck / "control.dat", 10, "2010 1 10 0")
    assert "it continues at 2010-02-10 12:00" in refusal(*arguments(deck), "--restart", old)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_harms_nothing_and_can_be_completed(number):
    skerry("snow", "init", "deck")
    set_line(Path("deck/control.dat"), 10, "2010 5 1 0")
    set_line(Path("deck/control.dat"), 14, "1 1 1")
    flags = ["--backend", "serial"]  # slow enough to be caught running
    run("deck", *flags)
    whole = results()
    command = [os.environ["SKERRY"], *map(str, arguments("deck")), *flags]
    with subprocess.Popen([*command, "--restart-every", "1e-9"], stderr=subprocess.PIPE) as process:
        while not Path("out/restart.nc").exists() and process.poll() is None:
            time.sleep(0.002)
        process.send_signal(number)
        message = process.communicate()[1].decode()
    if number == signal.SIGKILL:
        assert process.returncode == -number
    else:
        assert process.returncode == 1
        assert "run the same command with --restart out/restart.nc" in message
    assert {name: values for name, values in results().items() if name in whole} == whole
    for name in whole:
        Path("out", name).unlink()
    run("deck", *flags, *CONTINUE)
    assert results() == whole


def test_a_stored_parameter_is_compared_whatever_its_text():
    deck = copy()
    run(deck, "--save-restart")
    with netCDF4.Dataset("out/restart.nc", "a") as file:
        file.parameters = file.parameters.replace("\ntr = 3\n", "\ntr = ts = 3\n")
    message = refusal(*arguments(deck, "next"), "--restart", "out/restart.nc")
    assert "tr was ts = 3 and is now 3" in message

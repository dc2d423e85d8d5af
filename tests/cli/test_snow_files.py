"""The set of a snow run's files: signals, reruns, failed writes and CF's attributes."""

import os
import re
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import netCDF4
import numpy as np
import pytest
from decks import arguments, copy, results, run, set_line, variable
from helpers import INFO, MPIEXEC, OPEN_MPI, needs_mpi, refusal
from small_deck import SmallDeck, write_grid

CONTINUE = ["--restart", "out/restart.nc"]


def names(folder="out"):
    return sorted(os.listdir(folder))


@pytest.fixture
def long_run():
    """Starts a century of 10,000 cells, and returns once it has opened its outputs."""
    started = []

    def start(*launcher):
        deck = SmallDeck(days=36500)
        axis = 100.0 * np.arange(100)
        write_grid("deck/watershed.nc", "zone", 1, y=axis, x=axis)
        set_line(deck.folder / "control.dat", 14, "80000 1 1")
        words = [*launcher, os.environ["SKERRY"], *map(str, arguments("deck")), "--threads", "1"]
        process = subprocess.Popen(
            words,
            env=os.environ | OPEN_MPI,
            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
        )
        started.append(process)
        wait_for("out/zones.nc.partial", process)
        return process

    yield start
    for process in started:
        process.terminate()  # which mpiexec passes on
        process.wait(120)


def wait_for(path, process):
    deadline = time.monotonic() + 120
    while not Path(path).exists():
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.01)


def steps_done():
    with netCDF4.Dataset("out/restart.nc") as file:
        return file.steps_done


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGXCPU])
def test_sigusr1_saves_and_a_warning_stops(long_run, number):
    process = long_run()
    process.send_signal(signal.SIGUSR1)
    wait_for("out/restart.nc", process)
    first = steps_done()
    process.send_signal(number)
    assert process.wait(120) == 1
    assert len(np.loadtxt("out/point.txt.partial")) == steps_done() > first


@needs_mpi
def test_sigterm_through_mpiexec_leaves_a_restart(long_run):
    """Open MPI sends SIGKILL a second later."""
    process = long_run(MPIEXEC, "-n", "2")
    process.terminate()
    process.wait(120)
    assert steps_done() > 0


@pytest.mark.parametrize("flags", [[], ["--save-restart"], ["--stop-at", "2010-01-02T12:00"]])
def test_a_run_whose_plot_cannot_be_written_can_be_finished(flags):
    deck = SmallDeck(days=2)
    run(deck.folder, *flags, "--plot", "whole.png", out="whole")
    room = Path("whole.png").stat().st_size - 1
    said = run(
        deck.folder,
        *flags,
        "--plot",
        "swe.png",
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    ).stderr
    assert "to finish, run the same command with --restart out/restart.nc" in said
    run(deck.folder, *flags, "--plot", "swe.png", *CONTINUE)
    assert results() == results("whole")
    assert pixels("swe.png") == pixels("whole.png")


def pixels(path):
    """The compressed image, without the comment that records the command."""
    data = Path(path).read_bytes()
    return data[data.index(b"IDAT") :]


def test_the_plot_of_a_split_run_shows_all_of_it():
    deck = SmallDeck()
    deck.run("--plot", "whole.png")
    deck.run("--plot", "swe.png", "--stop-at", "2010-01-03")
    deck.run("--plot", "swe.png", *CONTINUE)
    assert pixels("swe.png") == pixels("whole.png")


def test_a_rerun_sets_an_unfinished_run_aside():
    deck = SmallDeck()
    deck.run("--stop-at", "2010-01-03")
    earlier = {name: Path("out", name).read_bytes() for name in names()}
    deck.run("--stop-at", "2010-01-02")
    assert "now in out/earlier-1" in deck.stderr
    assert {name: Path("out/earlier-1", name).read_bytes() for name in earlier} == earlier


def test_a_rerun_leaves_no_output_that_passes_for_its_own():
    deck = SmallDeck()
    deck.run()
    Path("out/notes.txt").write_text("mine")
    (deck.folder / "outputcontrol.dat").write_text("Title\n0\n1\nSWE SWE.nc m\n0\n")
    run(deck.folder)
    assert names() == ["SWE.nc", "earlier-1", "notes.txt", "zones.nc"]
    assert names("out/earlier-1") == ["P.nc", "point.txt"]


@pytest.mark.parametrize("change", ["rho was 337 and is now 450", "df was", "checksum of slope"])
def test_a_restart_refuses_other_parameters_and_sites(change):
    deck = SmallDeck()
    write_grid("deck/slope.nc", "slope", [[1, 2, 3], [4, 5, 6]])
    deck.site(slope="slope.nc slope")
    deck.run("--stop-at", "2010-01-03")
    deck.site(WSis=0.5)  # only the start uses it
    assert run(deck.folder, *CONTINUE, out="same").stderr == ""
    if change.startswith("rho"):
        set_line(deck.folder / "param.dat", 19, "450")
    elif change.startswith("df"):
        deck.site(df=1.25)
    else:
        write_grid("deck/slope.nc", "slope", [[2, 1, 3], [4, 5, 6]])
    assert change in deck.refusal(*CONTINUE)
    deck.run(*CONTINUE, "--allow-changes")
    assert change in deck.stderr


def test_a_restart_is_on_the_disk_before_it_gets_its_name():
    trace = ["strace", "-f", "-y", "-o", "calls", "-e", "trace=/sync,/^rename"]
    if not shutil.which("strace") or subprocess.run([*trace, "true"]).returncode != 0:
        pytest.skip("needs strace")
    run(SmallDeck().folder, "--save-restart", launcher=trace)
    before = Path("calls").read_text().partition('restart.nc"')[0]
    for name in ("point.txt", "P.nc", "zones.nc"):
        assert re.search(rf"fdatasync\(\d+<[^>]*{name}.partial>", before)
    assert "fdatasync(" in before.splitlines()[-2]


def test_an_output_cannot_reach_the_deck_through_a_missing_folder():
    deck = SmallDeck()
    set_line(deck.folder / "control.dat", 6, "watershed.nc")
    assert "would overwrite the input" in refusal(*arguments("deck", "results/../deck"))


def test_a_linked_output_is_continued_behind_its_link():
    deck = SmallDeck()
    run(deck.folder, out="whole")
    for folder in ("out", "disk"):
        Path(folder).mkdir()
    Path("out/P.nc").symlink_to("../disk/P.nc")
    deck.run("--stop-at", "2010-01-03")
    deck.run(*CONTINUE)
    assert names("disk") == ["P.nc"]
    np.testing.assert_array_equal(variable("disk/P.nc", "P"), variable("whole/P.nc", "P"))


def test_a_rerun_keeps_the_partial_file_behind_a_link(long_run):
    for folder in ("out", "disk"):
        Path(folder).mkdir()
    Path("out/point.txt").symlink_to("../disk/point.txt")
    process = long_run()
    process.terminate()
    process.wait(120)
    earlier = Path("disk/point.txt.partial").read_bytes()
    SmallDeck().run("--save-restart")
    assert Path("disk/point.txt.earlier.partial").read_bytes() == earlier
    assert Path("out/earlier-1/point.txt").resolve().name == "point.txt.earlier"


@pytest.mark.skipif(
    INFO["default_backend"] in ("cuda", "hip") or INFO["debug"],
    reason="GPUs and sanitizers reserve terabytes",
)
@pytest.mark.parametrize("side", [1000, 4000])
def test_a_basin_that_is_too_large_for_ulimit_says_what_it_needs(side):
    deck = SmallDeck()
    write_grid("deck/watershed.nc", "zone", 1, y=np.arange(side), x=np.arange(side))
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (500 << 20, 500 << 20))}
    assert "MB is free" in run(deck.folder, "--threads", 1, status=1, **limit).stderr


def test_outputs_say_what_they_hold():
    deck = copy()
    (deck / "outputcontrol.dat").write_text(
        "T\n0\n1\nSWE SWE.nc depth\n2\nSWE m AVE\ntausn - SUM\n"
    )
    run(deck)
    with netCDF4.Dataset("out/SWE.nc") as grid, netCDF4.Dataset("out/aggout.nc") as zones:
        for file in (grid, zones):
            assert file["SWE"].standard_name == "lwe_thickness_of_surface_snow_amount"
            assert file["SWE"].units == "m"
            assert file["x"].standard_name == "projection_x_coordinate"
        assert zones["SWE"].coordinates == "y x"
        assert (zones["tausn"].long_name, zones["tausn"].units) == (
            "age of the snow's surface",
            "1",
        )

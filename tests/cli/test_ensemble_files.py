"""Signals, restarts in place, reruns, and what the outputs say of themselves."""

import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import netCDF4
import numpy as np
import pytest
from ensembles import arrays, assert_same_files, basin, merged, run, stations, write_config
from helpers import MPIEXEC, OPEN_MPI, needs_mpi, refusal, skerry

FORECAST = {"issue": "2009-10-20", "until": "2009-10-25", "weather": ["deck/control.dat"]}
OF_STATIONS = ["stations.nc", "stations.csv", "scores.csv", "ranks.csv"]
OF_BASIN = [*OF_STATIONS, "snow.nc", "discharge.csv", "forecast.csv", "forecast.nc"]


def stopped(words, number, is_ready, launcher=()):
    """Returns the exit status and the error stream."""
    command = [*launcher, os.environ["SKERRY"], *words]
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | OPEN_MPI, **streams) as process:
        while not is_ready() and process.poll() is None:
            time.sleep(0.002)
        process.send_signal(number)
        said = process.communicate()[1].decode()
    return process.returncode, said


def steps_done():
    with netCDF4.Dataset("out/restart.nc") as file:
        return file.steps_done


@pytest.mark.parametrize(
    ("method", "number"),
    [("letkf", signal.SIGTERM), ("enkf", signal.SIGHUP), ("esmda", signal.SIGXCPU)],
)
def test_a_stopped_run_continues_in_place(method, number):
    config = merged(basin(), run={"end": "2010-01-01"}, assimilate={"method": method})
    run(config, out="whole", perturb={"save": "whole/z.nc"})
    words = write_config(merged(config, perturb={"save": "out/z.nc"}))
    status, said = stopped(words, number, Path("out/z.nc.partial").exists)
    assert status == 1
    assert "--restart out/restart.nc" in said
    assert not Path("out/snow.nc").exists()
    skerry(*words, "--restart", "out/restart.nc")
    assert_same_files("whole", "out", [*OF_BASIN[:6], "z.nc", "restart.nc"])
    assert sorted(os.listdir("out")) == sorted(os.listdir("whole"))


def test_sigusr1_does_not_stop_a_run():
    words = write_config(merged(basin(), run={"end": "2010-01-01"}))
    assert stopped(words, signal.SIGUSR1, Path("out/snow.nc.partial").exists)[0] == 0
    assert len(arrays("out/snow.nc")["time"]) == 92


@needs_mpi
def test_sigterm_through_mpirun_leaves_a_restart_between_two_outputs():
    """Open MPI follows SIGTERM with SIGKILL after a second."""
    skerry("snow", "init", "deck")
    config = {"run": {"model": "deck/control.dat", "members": 20, "output_hours": 4800}}
    launcher = [MPIEXEC, "-n", "2"]
    stopped(write_config(config), signal.SIGTERM, Path("out/snow.nc.partial").exists, launcher)
    assert 0 < steps_done() < 1600


def test_a_restart_in_place_extends_all_outputs():
    config = merged(basin(), run={"end": "2009-11-10"}, forecast=FORECAST)
    run(config, "--plot", "whole.png", out="whole")
    run(config, "--plot", "out.png", run={"end": "2009-10-22T15:00"})
    said = run(config, "--plot", "out.png", run={"restart": "out/restart.nc"}).stderr
    assert "no forecast" not in said
    assert_same_files("whole", "out", OF_BASIN)
    assert Path("out.png").read_bytes() == Path("whole.png").read_bytes()


def test_a_restart_does_not_replace_a_first_part_that_it_cannot_extend():
    config = merged(basin(), run={"end": "2009-10-11", "restart": "out/restart.nc"}, runoff=None)
    run(config, run={"end": "2009-10-05", "restart": None})
    first = Path("out/snow.nc").read_bytes()
    said = refusal(*write_config(merged(config, run={"output_members": False})))
    assert "snow.nc: it cannot be extended" in said
    assert Path("out/snow.nc").read_bytes() == first
    for _ in range(2):  # a second part may replace itself
        run(config, out="second", run={"output_members": False})
    assert len(arrays("second/snow.nc")["time"]) == 6


def test_other_parameters_need_to_be_allowed():
    config = merged(basin(), run={"end": "2009-10-05"})
    run(config)
    config = merged(config, run={"end": "2009-10-07"})
    again = ["--restart", "out/restart.nc"]
    changed = write_config(merged(config, assimilate={"method": "enkf"}))
    assert "assimilate.method was letkf and is now enkf" in refusal(*changed, *again)
    again += ["--output-dir", "second"]
    changed = write_config(merged(config, perturb={"precipitation": 0.9}))
    assert "perturb.precipitation was 0.5 and is now 0.9" in refusal(*changed, *again)
    parameters = Path("deck/param.dat")
    parameters.write_text(parameters.read_text().replace("\n337\n", "\n450\n"))
    assert "was 337 and is now 450" in refusal(*write_config(config), *again)
    assert "is now 450" in skerry(*write_config(config), *again, "--allow-changes").stderr


def test_a_run_whose_last_write_failed_can_be_finished():
    config = merged(stations(), run={"end": "2007-12-04", "members": 2}, perturb={"waves": 1})
    run(config, "--plot", "whole.png", out="whole")
    room = max(path.stat().st_size for path in Path("whole").iterdir()) + 200
    assert Path("whole.png").stat().st_size > room
    words = [*write_config(config), "--plot", "out.png"]
    failed = subprocess.run(
        [os.environ["SKERRY"], *words],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert failed.returncode == 1
    assert skerry(*words, "--restart", "out/restart.nc").stderr == ""
    assert_same_files("whole", "out", OF_STATIONS)
    assert Path("out.png").read_bytes() == Path("whole.png").read_bytes()


def test_a_rerun_keeps_an_unfinished_run_and_leaves_no_stale_files():
    config = merged(basin(), run={"end": "2010-03-01"})
    stopped(write_config(config), signal.SIGTERM, Path("out/snow.nc.partial").exists)
    unfinished = Path("out/restart.nc").read_bytes()
    assert "earlier-1" in run(config, run={"end": "2009-10-21"}, forecast=FORECAST).stderr
    assert Path("out/earlier-1/restart.nc").read_bytes() == unfinished
    run(config, run={"end": "2009-10-03"}, runoff=None)
    assert sorted(os.listdir("out/earlier-2")) == ["discharge.csv", "forecast.csv", "forecast.nc"]


def test_no_output_reaches_an_input():
    config = merged(stations(), run={"end": "2007-12-03"})
    shutil.copy("a.txt", "then.txt")
    Path("then.csv").write_text(Path("stations.csv").read_text().replace("a.txt", "then.txt"))
    forecast = {"issue": "2007-12-02", "until": "2007-12-03", "weather": ["then.csv"]}
    for changes, flags in [
        ({}, ["--output-dir", "missing/.."]),  # stations.csv
        ({"forecast": forecast}, ["--plot", "then.txt"]),
        ({"perturb": {"save": "missing/../a.txt"}}, []),
    ]:
        said = refusal(*write_config(merged(config, **changes)), *flags)
        assert "would overwrite the input" in said


def test_sums_and_means_over_time_have_bounds():
    run(basin(), run={"end": "2009-10-21", "output_hours": 12}, forecast=FORECAST)
    for name, variable, method, start in [
        ("snow.nc", "outflow_mean", "sum", -12),
        ("forecast.nc", "discharge", "mean", 0),
    ]:
        with netCDF4.Dataset(f"out/{name}") as file:
            assert file[variable].cell_methods == f"time: {method}"
            expected = file["time"][:][:, None] + [start, start + 12]
            np.testing.assert_array_equal(file[file["time"].bounds][:], expected)

import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import INFO, OPEN_MPI, needs_mpi

PERF = Path(__file__).parents[2] / "perf"
CASES = ["map-1e7", "cube", "conus", "basin", "ensemble", "river", "rings", "dam-break"]


def rows_of(script, *options):
    command = [sys.executable, PERF / script, "--skerry", os.environ["SKERRY"], "--quick", *options]
    return [line.split() for line in subprocess.check_output(command, text=True).splitlines()[1:]]


def test_the_benchmark_of_whole_commands_runs_each_and_accounts_for_its_time():
    rows = rows_of("whole_commands.py", "--beside", INFO["backends"][-1])
    assert [row[0] for row in rows] == CASES
    assert all(float(seconds) >= 0 for row in rows for seconds in row[1:])


@pytest.mark.skipif("openmp" not in INFO["backends"], reason="no OpenMP in this build")
def test_the_benchmark_of_scaling_times_each_case_on_each_number_of_threads():
    rows = rows_of("scaling.py", "--threads", "1", "2")
    assert [row[0] for row in rows] == CASES
    assert all(len(row) == 3 for row in rows)


@needs_mpi
def test_the_benchmark_of_a_beds_memory_has_a_peak_for_each_number_of_ranks(monkeypatch):
    for name, value in OPEN_MPI.items():
        monkeypatch.setenv(name, value)
    rows = rows_of("bed_memory.py", "--ranks", "1", "2")[1:]
    assert [row[0] for row in rows] == ["1", "2"]
    assert all(float(row[1]) > 1 for row in rows)


CYGRID_THAT_BINDS = """
import os
from unittest.mock import Mock
__version__, WcsGrid = "0", Mock()
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
"""
PERF_THAT_LOGS = """#!/bin/sh
echo "$@" "$(env -u OMP_NUM_THREADS nproc)" > called
echo '{"results": [{"median_s": 1, "first_s": 1}]}'
"""


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="only one core")
def test_skerry_keeps_every_core_beside_a_cygrid_that_binds_its_thread():
    Path("cygrid.py").write_text(CYGRID_THAT_BINDS)
    Path("perf").write_text(PERF_THAT_LOGS)
    Path("perf").chmod(0o755)
    path = os.pathsep.join([".", *sys.path])
    command = [sys.executable, PERF / "beside_cygrid.py", "--perf", "./perf", "--case", "map-1e7"]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, check=True)
    cores = len(os.sched_getaffinity(0))
    assert Path("called").read_text().endswith(f"--threads={cores} --json {cores}\n")

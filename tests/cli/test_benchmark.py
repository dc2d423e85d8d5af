import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import INFO

PERF = Path(__file__).parents[2] / "perf"
CASES = ["map-1e7", "cube", "conus", "basin", "ensemble", "river", "rings", "dam-break"]


def rows_of(script, *options):
    command = [sys.executable, PERF / script, "--skerry", os.environ["SKERRY"], "--quick", *options]
    return [line.split() for line in subprocess.check_output(command, text=True).splitlines()[1:]]


def test_the_benchmark_of_whole_commands_runs_each_and_accounts_for_its_time():
    rows = rows_of("whole_commands.py")
    assert [row[0] for row in rows] == CASES
    assert all(float(seconds) >= 0 for row in rows for seconds in row[1:])


@pytest.mark.skipif("openmp" not in INFO["backends"], reason="no OpenMP in this build")
def test_the_benchmark_of_scaling_times_each_case_on_each_number_of_threads():
    rows = rows_of("scaling.py", "--threads", "1", "2")
    assert [row[0] for row in rows] == CASES
    assert all(len(row) == 3 for row in rows)

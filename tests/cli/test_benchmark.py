import os
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "perf" / "whole_commands.py"


def test_the_benchmark_of_whole_commands_runs_each_and_accounts_for_its_time():
    command = [sys.executable, SCRIPT, "--skerry", os.environ["SKERRY"], "--quick"]
    rows = [line.split() for line in subprocess.check_output(command, text=True).splitlines()[1:]]
    assert [row[0] for row in rows] == ["map-1e7", "cube", "conus", "basin", "rings"]
    assert all(float(seconds) >= 0 for row in rows for seconds in row[1:])

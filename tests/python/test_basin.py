"""The basin's jobs, against the files that the command writes."""

import datetime
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from skerry import workflows


@pytest.mark.filterwarnings("ignore::skerry.workflows.SkerryWarning")
def test_the_jobs_return_what_the_command_writes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    row, column = np.indices((12, 11))
    header = "ncols 11\nnrows 12\nxllcorner 0\nyllcorner 0\ncellsize 500"
    np.savetxt("dem.asc", 1500 + 20 * abs(column - 5) - 5 * row, header=header, comments="")
    dates = np.arange("2001-01-01", "2003-01-01", dtype="datetime64[D]")
    rows = [
        f"{date},{k * 3 % 7 * 2},{4 - 9 * np.cos(k / 58):.1f},"
        f"{1 + np.sin(k / 116) ** 2 + k % 7 / 9}\n"
        for k, date in enumerate(dates)
    ]
    Path("days.csv").write_text("date,precip (mm),temp (C),flow (m3/s)\n" + "".join(rows))
    files = {"dem": Path("dem.asc"), "weather": "days.csv", "gauge": ["days.csv"]}
    made = workflows.basin_init("b", outlet=[(2750, 250)], latlon=(46, 8), **files)
    assert made["gauges_area_km2"] == 12 * 11 / 4

    issue = datetime.date(2002, 10, 1)
    for job, options, table, name in [
        ("calibrate", {"population": 4, "generations": 8}, "parameters", "value"),
        ("run", {"from_": issue}, "flow", "simulated_m3s"),
        ("forecast", {"issue": issue, "days": 5, "threshold": 2}, "forecast", "q50_m3s"),
        ("hindcast", {"from_": issue, "days": 5, "every": 50}, "skill", "crps_m3s"),
    ]:
        result = getattr(workflows, f"basin_{job}")("b", **options)
        assert not Path("b/out").exists()
        flags = [f"--{key.rstrip('_')}={value}" for key, value in options.items()]
        command = [os.environ["SKERRY"], "basin", job, "b", *flags, "--output-dir", job]
        subprocess.run(command, check=True, capture_output=True)
        written = np.genfromtxt(f"{job}/{table}.csv", delimiter=",", names=True)[name]
        np.testing.assert_allclose(result[f"{table}_{name}"], written, 1e-11)  # 12 digits

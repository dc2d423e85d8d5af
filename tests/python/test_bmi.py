"""The Basic Model Interface in Python, by CSDMS's own tester and beside the whole job."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import skerry
from skerry import workflows

pytest.importorskip("bmipy")
bmi = skerry.bmi
DATA = Path(__file__).parents[1] / "data"
SOIL = DATA / "runoff/unit_hydrograph/params.csv.gz"


@pytest.mark.parametrize(("name", "config"), [("Snow", "control.dat"), ("Runoff", SOIL.name)])
def test_bmi_tester_passes(name, config, tmp_path):
    tester = pytest.importorskip("bmi_tester")
    folder = tmp_path / "model"
    source = DATA / "snow/grid" if name == "Snow" else SOIL.parent
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("expected"))
    command = [sys.executable, "-m", "bmi_tester", f"skerry.bmi:{name}", "--root-dir", folder]
    # From version 8 on, pytest would not look for the tester's fixtures above each stage's folder.
    options = f"--confcutdir={Path(tester.__file__).parent} -p no:cacheprovider"
    done = subprocess.run(
        [*command, "--config-file", config],
        cwd=folder,
        env=os.environ | {"PYTEST_ADDOPTS": options},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-1000:]
    assert done.stdout.count(" passed") == 4  # its stages


def test_snow_steps_as_the_whole_job_does_and_feeds_the_soil():
    control = DATA / "snow/grid/control.dat"
    wanted = workflows.snow(control)["SWE"]
    snow, soil = bmi.Snow(), bmi.Runoff()
    snow.initialize(control)
    swe = snow.get_value_ptr("SWE")
    stride = int(control.read_text().splitlines()[13].split()[0])
    snow.update_until((stride * (len(wanted) // 2) + 1) * snow.get_time_step())
    shape = snow.get_grid_shape(snow.get_var_grid("SWE"), np.zeros(2, int))
    assert np.nanmax(swe) > 0.01
    np.testing.assert_allclose(swe.reshape(shape), wanted[len(wanted) // 2], rtol=1e-6)
    kept = snow.get_value("SWE", np.zeros(shape))
    snow.finalize()
    np.testing.assert_equal(swe, kept.ravel())  # the array outlives its model

    soil.initialize(SOIL)
    soil.set_value("water_input", [-1.0])
    with pytest.raises(skerry.InputError, match="water_input is -1"):
        soil.update()
    with pytest.raises(skerry.InputError, match="flow is an output"):
        soil.set_value("flow", [1.0])
    soil.set_value_at_indices("water_input", np.array([0]), [5.0])
    soil.update()
    assert (soil.get_current_time(), soil.get_value("runoff", np.zeros(1)) > 0) == (3600, True)

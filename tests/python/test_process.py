"""Threads, signals, exits and copies."""

import copy
import os
import re
import signal
import subprocess
import sys
import textwrap
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import skerry

ROOT = Path(__file__).parents[2]
MODELS = """
import datetime, os, sys, threading
import numpy as np
import skerry

def snow(cells=1):
    site = {"latitude": np.full(cells, 46.0), "longitude": 0, "WSis": 9}
    return skerry.snow.Model(site, datetime.date(2020, 1, 1), utc_offset=0, conserve_mass=True)

def melt(model, steps):
    forcing = {"Prec": 0, "Tmin": -5, "Tmax": 3, "v": 2, "RH": 0.6, "AP": 8e4}
    return model.advance(forcing, steps, outputs=[])

def gridder():
    made = skerry.cygrid.SlGrid([0], [0])
    made.set_kernel("gauss1d", 1, 3)
    made.grid([0], [0], [5])
    return made
"""


def python(script, **environment):
    return subprocess.Popen(
        [sys.executable, "-c", MODELS + textwrap.dedent(script)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | environment,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def end_of(process):
    try:
        return *process.communicate(timeout=200), process.returncode
    finally:
        process.kill()


@pytest.mark.parametrize(
    "script",
    [
        "a, b = snow(), gridder()",
        "a = snow(); del a; b = gridder(); del b; gridder()",
        "cycle = [snow(), gridder()]; cycle.append(cycle); sys.kept = snow()",
        "import ctypes; ctypes.pythonapi.Py_IncRef(ctypes.py_object(gridder()))",
        "weights = gridder().get_weights(); [sys.modules.pop(m) for m in list(sys.modules) if 'skerry' in m]",  # noqa: E501
        "t = threading.Thread(target=lambda: setattr(sys, 'kept', snow())); t.start(); t.join()",
        "import atexit; a = gridder(); atexit.register(a.get_datacube)",
        """
        import contextlib
        model = snow(1000)
        def forever():
            with contextlib.suppress(skerry.Error):
                melt(model, 10**9)
        threading.Thread(target=forever, daemon=True).start()
        while model.steps == 0:
            pass
        """,
    ],
)
def test_the_exit_is_clean_in_any_order(script):
    assert end_of(python(script)) == ("", "", 0)


def test_ctrl_c_stops_a_long_call_and_leaves_the_model_usable():
    process = python("""
        model = snow(1000)
        def announce():  # runs only if the call lets go of the GIL
            while model.steps == 0:
                pass
            print("running", flush=True)
        threading.Thread(target=announce).start()
        try:
            melt(model, 10**9)
        except KeyboardInterrupt:
            again = snow(1000)
            melt(again, model.steps)
            print(np.array_equal(again.swe, model.swe))
    """)
    assert process.stdout.readline() == "running\n"
    process.send_signal(signal.SIGINT)
    assert end_of(process) == ("True\n", "", 0)


def test_a_call_lets_go_of_the_gil():
    script = """
        sys.setswitchinterval(1000)  # so no thread is made to
        a, b = np.zeros(1 << 24), np.ones(1 << 24)
        threading.Thread(target=skerry.stream.triad, args=(a, b, b, 1), kwargs={"backend": "serial"}).start()
        import time
        seen = set()
        while a[-1] == 0:
            seen.add((a[0], a[-1]))
            time.sleep(1e-4)
        print((2, 0) in seen)
    """  # noqa: E501
    if "serial" not in skerry.backends():
        pytest.skip("serial is not built")
    assert end_of(python(script)) == ("True\n", "", 0)


def test_a_forked_child_is_told_and_does_not_hang():
    script = """
        def in_child():
            if os.fork() == 0:
                try:
                    print(gridder().get_datacube()[0])
                except skerry.Error as error:
                    print("spawn" in str(error))
                sys.stdout.flush()
                os._exit(0)
            os.wait()
        skerry.cygrid
        in_child()
        gridder()
        in_child()
    """
    assert end_of(python(script, PYTHONWARNINGS="ignore")) == ("5.0\nTrue\n", "", 0)


def test_settings_are_checked():
    said = end_of(python("gridder()", SKERRY_DEVICE="first"))[1]
    assert "InputError: SKERRY_DEVICE: 'first'" in said
    assert "unknown backend 'tpu'" in end_of(python("gridder()", SKERRY_BACKEND="tpu"))[1]
    with pytest.raises(skerry.Error, match="before the first"):
        skerry.configure(threads=77)
    with pytest.raises(TypeError, match="pickle"):
        copy.deepcopy(skerry.runoff.UnitHydrograph(1, 1, 24))


def test_many_threads_may_call():
    def work(k):
        a = np.empty(5000)
        skerry.stream.triad(a, np.arange(5000), np.ones(5000), k)
        return a[7]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(200))) == list(range(7, 207))


def test_arrays_are_not_copied(arrays):
    count = 1 << 21
    lon, data = arrays.to(np.linspace(0, 1, count)), arrays.to(np.ones(count, np.float32))
    gridder = skerry.cygrid.SlGrid([0.5], [0.5])
    gridder.set_kernel("gauss1d", 0.01, 0.03)
    if arrays.name == "cupy":
        pool = arrays.library.get_default_memory_pool()
        pool.free_all_blocks()
        held = pool.total_bytes
    elif arrays.name == "torch":
        arrays.library.cuda.reset_peak_memory_stats()
        held = arrays.library.cuda.max_memory_allocated
    else:
        held = int
    before = held()
    tracemalloc.start()
    gridder.grid(lon, lon, data, data)
    on_host = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert on_host + held() - before < count
    assert arrays.back(gridder.get_datacube()) == pytest.approx(1)
    if arrays.name != "numpy":
        with pytest.raises(skerry.InputError, match="on a GPU, but the backend is serial"):
            skerry.stream.triad(data, data, data, 1, backend="serial")


def test_the_manuals_examples_run():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert len(blocks) > 1
    scope = {}
    for block in blocks:
        exec(block, scope)
    assert scope["cube"].shape == (60, 60)
    assert 0 < scope["flow"].sum() < 500


def test_a_module_loads_on_first_use():
    script = "print(skerry.shallow_water.Model.__name__, hasattr(skerry, 'lava'))"
    assert end_of(python(script)) == ("Model False\n", "", 0)


def test_the_version_is_the_projects():
    assert f'version = "{skerry.__version__}"' in (ROOT / "pyproject.toml").read_text()

"""Pipes, odd names, power cuts and ulimit, for the commands that make one file in one go."""

import os
import re
import resource
import shutil
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from helpers import KERNEL, grid, samples, skerry, table, target
from wsm5_files import PLAIN, WRFOUT, assert_equal, load, run, save


def pipe_of(path):
    name = f"{Path(path).name}.pipe"
    os.mkfifo(name)
    content = Path(path).read_bytes()
    threading.Thread(target=Path(name).absolute().write_bytes, args=[content], daemon=True).start()
    return name


def limit(kind, size):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (size, size))}


def address_space(*small_run):
    """As by ulimit -v, 100 to 150 MB above what a small run takes."""
    command = [os.environ["SKERRY"], *map(str, small_run)]
    # Each thread takes address space, and their default number follows the machine's load.
    threads = {"env": os.environ | {"OMP_NUM_THREADS": "1"}}
    for size in range(100 << 20, 1500 << 20, 50 << 20):
        trial = limit(resource.RLIMIT_AS, size) | threads
        if subprocess.run(command, capture_output=True, check=False, **trial).returncode == 0:
            return limit(resource.RLIMIT_AS, size + (100 << 20)) | threads
    pytest.skip("this build cannot start in a small address space")


def grid_words():
    return ["grid", table(samples(channels=50)), *target(), *KERNEL]


def wsm5_words():
    return ["wsm5", PLAIN, "--dt", 60]


def test_samples_and_targets_come_through_pipes():
    expected = grid(table(samples()), *target(), *KERNEL)[0]
    os.rename("out.fits", "map.fits")
    for header in ("target.hdr", "map.fits"):
        got = grid(pipe_of("in.fits"), "--target", pipe_of(header), *KERNEL)[0]
        np.testing.assert_array_equal(got, expected)
        os.remove("in.fits.pipe")


@pytest.mark.parametrize("file_format", ["NETCDF3_CLASSIC", "NETCDF4"])
def test_columns_come_through_a_pipe(file_format):
    path = save(load(PLAIN), file_format=file_format)
    assert_equal(run(pipe_of(path), "--dt", 60), run(path, "--dt", 60))


def test_a_file_name_stays_text_in_the_fits_header():
    name = "it's é\nEND" + " " * 90 + ".fits"
    os.rename(table(samples()), name)
    history = "".join(grid(name, *target(), *KERNEL)[2]["HISTORY"])
    assert r"\xc3\xa9\x0aEND" in history


@pytest.mark.parametrize("words", [grid_words, wsm5_words])
def test_outputs_are_on_the_disk_before_they_get_their_names(words):
    trace = ["strace", "-f", "-o", "calls", "-e", "trace=fdatasync,/^rename"]
    if not shutil.which("strace") or subprocess.run([*trace, "true"], check=False).returncode:
        pytest.skip("needs strace")
    environment = os.environ | {"LSAN_OPTIONS": "detect_leaks=0"}  # it cannot run under strace
    skerry(*words(), "-o", "out", "--plot", "plot", launcher=trace, env=environment)
    calls = re.findall(r'fdatasync\(|/(?:out|plot)"', Path("calls").read_text())
    assert calls == ["fdatasync(", '/out"', "fdatasync(", '/plot"']


@pytest.mark.parametrize("words", [grid_words, wsm5_words])
def test_a_size_limit_is_named(words):
    said = skerry(*words(), "-o", "out", status=1, **limit(resource.RLIMIT_FSIZE, 4000)).stderr
    assert re.search("out: cannot write it: .*(size limit|too large)", said)
    assert not Path("out").exists()


def test_the_gridder_makes_passes_under_ulimit_v():
    words = ["grid", table(samples(channels=24)), *KERNEL, "--pixelwidth", 60, "-o", "out.fits"]
    done = skerry(*words, "--size", 900, 900, **address_space(*words, "--size", 10, 10))
    assert "passes over the input" in done.stdout
    assert np.isfinite(fits.getdata("out.fits")[:, 450, 450]).all()


def test_wsm5_takes_smaller_blocks_under_ulimit_v_or_says_what_it_needs():
    small = address_space("wsm5", WRFOUT, "-o", "out.nc")

    def tiled(rows, columns):
        variables = load(WRFOUT)
        for entry in variables.values():
            entry[1] = np.tile(entry[1][..., :1, :], (rows, columns))
        return save(variables, file_format="NETCDF3_64BIT_OFFSET", DT=45.0)

    cells = load(WRFOUT)["T"][1][..., 0, :].size
    flags = ["--precision", "double", "--no-radii", "-o", "out.nc"]
    skerry("wsm5", tiled(100, 12000 // cells), *flags, **small)
    rain = load("out.nc")["rain"][1]
    assert rain.any()
    assert (rain == rain[0]).all()
    said = skerry("wsm5", tiled(1, 1200000 // cells), *flags, status=1, **small).stderr
    assert re.search(r"one row need \d+ MB of memory, but", said)

import os
import resource
from pathlib import Path

import numpy as np
import pytest
from helpers import DATA, KERNEL, refusal, samples, skerry, table, target


def message(*inputs, flags=KERNEL):
    return refusal("grid", *inputs, *target(), *flags, "-o", "out.fits")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (
            {"LAT": np.where(np.arange(400) >= 41, 95.0, 0)},
            "in.fits, HDU 2, row 42: the latitude 95",
        ),
        ({"WEIGHT": np.ones((400, 2))}, "WEIGHT has 2 values a row, but DATA has 3"),
        ({"LON": np.ones((400, 2))}, "LON has 2 values"),
        ({"DATA": ["text"] * 400}, "holds no real numbers"),
        ({"WEIGHT": np.full(400, 1e300)}, "row 1: a value of WEIGHT is too large"),
    ],
)
def test_a_wrong_table(changes, cause):
    path, flags = table(samples(channels=3) | changes), target()
    done = skerry("grid", path, *flags, *KERNEL, "-o", "out.fits", status=2)
    assert cause in done.stderr
    assert not Path("out.fits").exists()


def test_a_wrong_file():
    target()
    assert "absent.fits: cannot open it" in message("absent.fits")
    assert "is a folder" in message(".")
    assert "target.hdr: not a FITS file" in message("target.hdr")
    assert "a table has the columns X" in message(table({"X": [1.0]}))
    Path("cut.fits").write_bytes((DATA / "sdfits.fits").read_bytes()[:-4000])
    assert "cut.fits, HDU 3: the file is truncated" in message("cut.fits")
    Path("cut.gz").write_bytes((DATA / "dense.fits.gz").read_bytes()[:-4])
    assert "gzip stream is truncated" in message("cut.gz")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--kernel box --kernel-params 1 --support 1", "unknown kernel 'box'"),
        ("--kernel gauss2d --kernel-params 1 --support 1", "takes 3 parameter"),
        ("--kernel gauss1d --kernel-params nan --support 1", "positive and finite"),
        ("--kernel gauss1d --kernel-params 1 --support 0", "above 0"),
        ("--kernel gauss1d --kernel-params 1", "needs --support"),
        ("--kernel tapered_sinc", "needs --kernel-params"),
        ("", "--beam-fwhm"),
        ("--beam-fwhm 0.1 --scans 1", "not SDFITS"),
        ("--beam-fwhm 0.1 --memory-limit lots", "not a size"),
        ("--beam-fwhm 0.1 --memory-limit 100", "too small"),
        ("--beam-fwhm 0.1 --targets t.csv", "excludes"),
        ("--beam-fwhm 0.1 --plot in.fits", "overwrite the input"),
        ("--beam-fwhm 0.1 --plot no/map.png", "folder does not exist"),
    ],
)
def test_wrong_flags(flags, cause):
    target()
    assert cause in message(table(samples()), flags=flags.split())


def test_a_failed_write_leaves_the_earlier_output():
    Path("out.fits").write_text("earlier")
    flags = [table(samples(channels=50)), *target(), *KERNEL, "-o", "out.fits"]
    before = set(os.listdir())
    done = skerry(
        "grid",
        *flags,
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000)),
    )
    assert "out.fits: cannot write it" in done.stderr
    assert Path("out.fits").read_text() == "earlier"
    assert set(os.listdir()) == before

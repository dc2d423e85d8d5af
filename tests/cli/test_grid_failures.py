import os
import resource
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from helpers import DATA, KERNEL, grid, refusal, samples, skerry, table, target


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


def with_card(hdu, key, value):
    """A file of samples, a text table and a compressed image, with one card of an HDU changed."""
    with fits.open(table(samples()), memmap=False) as hdus:
        hdus.append(fits.TableHDU.from_columns([fits.Column("A", "E10.3", array=[1.0])]))
        hdus.append(fits.CompImageHDU(np.ones((20, 20), "i4")))
        hdus.writeto("sound.fits")
    with fits.open("sound.fits", disable_image_compression=True) as hdus:
        start = hdus.fileinfo(hdu - 1)["hdrLoc"]
    sound = Path("sound.fits").read_bytes()
    at = next(k for k in range(start, len(sound), 80) if sound[k : k + 8] == f"{key:8}".encode())
    card = "" if value is None else f"{key:8}= {value}"
    Path("in.fits").write_bytes(sound[:at] + f"{card:80}".encode() + sound[at + 80 :])
    return "in.fits"


@pytest.mark.parametrize(
    ("hdu", "key", "value", "cause"),
    [
        (2, "TFIELDS", 2**31, "TFIELDS is 2147483648, but must be from 0 to 999"),
        (2, "TFIELDS", 1, "the columns take 8 bytes, but NAXIS1 is"),
        (2, "TFORM1", "'Z'", "TFORMn datatype: 'Z"),
        (2, "TFORM1", None, "a TFORMn is not a column's format"),
        (2, "TFORM1", f"'{2**61 + 1}D'", "column"),  # whose width overflows to the right one
        (2, "TFORM1", f"'{60 * '0'}1D'", "a TFORMn is not a column's format"),
        (2, "BITPIX", 16, "a table must have NAXIS = 2 and BITPIX = 8"),
        (2, "NAXIS2", None, "it lacks NAXIS2"),
        (2, "NAXIS2", 10**15, "the file is truncated"),
        (3, "NAXIS1", -1, "NAXIS1 is -1, but must be from 0"),
        (3, "PCOUNT", -2880, "PCOUNT is -2880, but must be from 0"),
        (1, "BITPIX", 7, "BITPIX is"),
        (1, "NAXIS", 1000, "NAXIS is 1000, but must be from 0 to 999"),
        (1, "END", None, "it stops at byte 2880 without END"),
    ],
)
def test_a_damaged_header_is_named(hdu, key, value, cause):
    said = message(with_card(hdu, key, value))
    assert f"in.fits, HDU {hdu}: " in said
    assert cause in said


@pytest.mark.parametrize("key", ["ZTILE1", "ZVAL1"])
def test_a_zero_in_an_unused_compressed_image_does_no_harm(key):
    damaged = with_card(4, key, 0)
    np.testing.assert_array_equal(
        *(grid(f, *target(), *KERNEL)[0] for f in (damaged, "sound.fits"))
    )


@pytest.mark.parametrize(("hdu", "key", "value"), [(3, "TBCOL1", 99), (2, "GCOUNT", None)])
def test_a_flaw_that_moves_no_sample_does_no_harm(hdu, key, value):
    np.testing.assert_array_equal(
        *(grid(f, *target(), *KERNEL)[0] for f in (with_card(hdu, key, value), "sound.fits"))
    )


def test_what_follows_the_last_hdu_must_be_one():
    path = Path(table(samples()))
    path.write_bytes(2 * path.read_bytes())
    assert "HDU 3: the header is not valid FITS: it starts 'SIMPLE" in message(path)


@pytest.mark.parametrize("name", ["in.fits[1][LON>30]", "in.fits+1", "!in.fits", "stdin", "./-"])
def test_a_name_means_nothing_to_cfitsio(name):
    expected = grid(table(samples()), *target(), *KERNEL)[0]
    os.rename("in.fits", name)
    table(samples(rows=5))
    np.testing.assert_array_equal(grid(name, *target(), *KERNEL)[0], expected)
    os.remove(name)
    skerry("grid", "in.fits", *target(), *KERNEL, "-o", name)
    assert fits.getdata(Path(name).absolute()).shape == (10, 12)
    assert len(fits.getdata("in.fits")) == 5


def test_a_table_is_found_behind_random_groups():
    groups = fits.GroupData(np.ones((90, 4, 5), "f4"), parnames=["U"], pardata=[np.ones(90)])
    with fits.open(table(samples())) as hdus:
        fits.HDUList([fits.GroupsHDU(groups), hdus[1]]).writeto("groups.fits")
    np.testing.assert_array_equal(
        *(grid(f, *target(), *KERNEL)[0] for f in ("groups.fits", "in.fits"))
    )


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

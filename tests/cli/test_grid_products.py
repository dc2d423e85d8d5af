"""Flag files, baselines, moments and noise, and the files of gbtgridder."""

import os
import shlex
import warnings
from pathlib import Path

import numpy as np
import pytest
from astropy import units as u
from astropy.io import fits
from astropy.stats import mad_std
from astropy.wcs import WCS
from helpers import (
    KERNEL,
    assert_same,
    grid,
    needs_mpi,
    on_ranks,
    refusal,
    samples,
    skerry,
    table,
    target,
    write,
)
from numpy.testing import assert_allclose, assert_array_equal
from spectra import HI, WEIGHT, C, Spectrum, atnf, gbt, line, one_pixel, refused


def flag_file(*rules, name="rules.flag"):
    Path(name).write_text("[header]\nversion = 1.0\n[flags]\n#RECNUM,SCAN\n" + "\n".join(rules))
    return ["--flag-file", name]


@pytest.mark.parametrize(
    ("rule", "rows", "channels"),
    [
        ("*|7|*|*|0|0|1,4|1,6|VEGAS_SPUR", [1], [1, 4, 5, 6]),
        (" * | 6,8:9 |*|1|*|*|*|*|RFI | again # checked", [3], range(8)),
        ("2:3|*|*|*|*|*|6|*|", [2, 3], [6, 7]),
        ("*|*|1:|*|*|*|*|2", [3], [0, 1, 2]),
        ("0|*|*|*|*|*|0,7,8|0,99,8|past the band", [0], [0, 7]),
        ("*|70|*|*|*|*|*|*|another scan", [], []),
    ],
)
def test_a_rule_leaves_out_its_channels(rule, rows, channels):
    is_flagged = np.zeros((4, 8), bool)
    is_flagged[np.ix_(rows, channels)] = True
    data = np.where(is_flagged, 500, 1)
    first = gbt(data[:2], SCAN=[6, 7], INT=0, PLNUM=0, FDNUM=0)
    second = gbt(data[2:], SCAN=9, INT=[0, 1], PLNUM=[0, 1], FDNUM=0)
    got = Spectrum(first, second, flags=flag_file(rule))
    assert_allclose(got.values, 1, 1e-6)
    assert_allclose(got.weights / WEIGHT, 4 - is_flagged.sum(0), 1e-6)


def test_rules_tell_a_rows_polarisations_apart_and_move_with_it():
    rows = atnf(np.ones((2, 2, 12)), CRVAL1=[HI, HI - 15000], BEAM=[1, 7])
    got = Spectrum(rows, flags=flag_file("*|*|*|1|*|7|2|2|spur", "*|*|*|0|*|1|*|*|dead"))
    assert_allclose(got.weights / WEIGHT, [1, 1, 1, 3, 3, 2, 3, 3, 3, 3, 3, 3], 1e-6)


def test_thousands_of_rules_each_find_their_row():
    scan, integration = np.divmod(np.arange(3000), 50)
    data = np.ones((3000, 16))
    data[np.arange(3000), np.arange(3000) % 16] = 500
    rules = [f"*|{k // 50}|{k % 50}|*|*|*|{k % 16}|{k % 16}|" for k in range(2999, -1, -1)]
    got = Spectrum(gbt(data, SCAN=scan, INTNUM=integration), flags=flag_file(*rules))
    assert_allclose(got.values, 1, 1e-5)
    assert_allclose(got.weights / WEIGHT, (data == 1).sum(0), 1e-5)


def test_a_flag_file_that_is_named_after_an_input_is_for_that_one():
    inputs = [write("a.fits", gbt([[1], [500]])), write("b.fits", gbt([[2], [3]])), *one_pixel()]
    flags = flag_file("1|*|*|*|*|*|*|*|", name="a.flag")
    assert_allclose(grid(*inputs, *flags)[0], 2, 1e-6)
    assert "a.flag is not applied" in skerry("grid", *inputs, "-o", "out.fits").stderr
    assert "RECNUM counts" in refusal("grid", *inputs, *flag_file("1|*|*|*|*|*|*|*|"), "-o", "x")
    assert "overwrite the input" in refusal("grid", *inputs, *flags, "-o", "a.flag")


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (
            "*|1|3|*|*|*|*|*|x",
            "line 5: the rule cannot be applied, since in.fits, HDU 2 has no INT",
        ),
        ("*|1|*|*|*|*|8|9|x", "channels of in.fits end at 7"),
        ("*|1|*|*|*|*|1,2|3|x", "BCHAN has 2 channel(s), but ECHAN has 1"),
        ("*|1|*|*|*|*|3|2|x", "BCHAN 3 is after"),
        ("*|1|*|*|*|*|-1|2|x", "BCHAN: '-1' is not a channel"),
        ("*|-1|*|*|*|*|*|*|x", "SCAN is '-1'"),
        ("*|5:2|*|*|*|*|*|*|x", "line 5, SCAN: '5:2'"),
        ("*,1,*,*,*,*,*,*,x", "is not RECNUM|SCAN"),
        ("*|*|*|*|*|*|*|*|x", "every usable row is flagged"),
    ],
)
def test_a_rule_that_cannot_be_applied_is_refused(rule, cause):
    assert cause in refused(gbt(np.ones((2, 8))), flags=flag_file(rule))


@pytest.mark.parametrize("degree", [0, 2, 9])
def test_baselines_are_numpys_least_squares(degree):
    data = np.random.default_rng(4).normal(3, 1, (3, 2, 200)) + np.linspace(0, 2, 200) ** 3
    data[0, 1, 10:30] = data[2, 0, degree:150] = data[2, 0, 160:] = np.nan
    is_flagged = np.zeros((3, 1, 1, 2, 200), "u1")
    is_flagged[1, ..., 70] = 1
    rows = atnf(np.where(is_flagged[:, 0, 0], 1e4, data), FLAGGED=is_flagged)
    flags = ["--baseline", degree, "--baseline-channels", "1:120,171:", "--channels", "21:190"]
    data[1, :, 70] = np.nan
    residuals, channel = [], np.arange(200)
    for spectrum in np.delete(data.reshape(6, 200).astype("f4"), 4, 0).astype(float):
        used = np.isfinite(spectrum) & ((channel < 120) | (channel >= 170))
        fit = np.polynomial.Legendre.fit(channel[used], spectrum[used], degree)
        residuals.append(spectrum - fit(channel))
    assert_allclose(Spectrum(rows, flags=flags).values, np.nanmean(residuals, 0)[20:190], 0, 2e-6)
    warning = skerry("grid", "in.fits", *one_pixel(), *flags, "-o", "out.fits").stderr
    assert "skipped 1 spectra with too few" in warning


def test_a_baseline_comes_before_alignment():
    channel = np.arange(64.0)
    data = [line(channel, 30, 2) + 0.1 * channel, line(channel, 33, 2) + 9 - 0.2 * channel]
    rows = gbt(data, CRVAL1=[HI, HI - 315000], CDELT1=[-5000.0, 5000.0])
    got = Spectrum(rows, flags=["--baseline", 1, "--baseline-channels", "1:15,50:64"])
    assert_allclose(got.values, line(channel, 30, 2), 0, 2e-6)


def field(unit="Jy", channels=90, **changes):
    plain = samples(500, channels, 0.15)
    data = (
        plain["DATA"] - 5 + 8 * line(np.arange(channels), 30 + 50 * (plain["LAT"][:, None] - 40), 3)
    )
    data[:, 7] = np.nan
    rows = gbt(data, CRVAL2=plain["LON"], CRVAL3=plain["LAT"], TUNIT7=unit, **changes)
    return [write("in.fits", rows), *target(size=(15, 35)), *KERNEL, "--beam-fwhm", 0.2]


PRODUCTS = ["--moments", "moments.fits", "--noise", "noise.fits"]


@pytest.mark.parametrize(("axis", "clip"), [("FREQ", None), ("VOPT,5,0.9,70", 2)])
def test_moments_and_noise_are_those_of_the_cube(axis, clip):
    flags = ["--moment-clip", clip, "--noise-channels", "1:10,50:70"] if clip else []
    cube, _, header = grid(*field(), f"--spectral-axis={axis}", *PRODUCTS, *flags)
    value = header["CRVAL3"] + header["CDELT3"] * np.arange(len(cube))
    velocity = (value if clip else C * (1 - value / HI))[:, None, None] / 1e3
    x = np.where(cube > (clip or -np.inf), cube.astype(float), 0)
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        first = (x * velocity).sum(0) / x.sum(0)
        second = np.sqrt((x * (velocity - first) ** 2).sum(0) / x.sum(0))
        noise = mad_std(cube[np.r_[:10, 49:70]] if clip else cube, 0, ignore_nan=True)
    zeroth = np.where(x.any(0), x.sum(0) * np.diff(velocity.ravel())[0], np.nan)
    assert 50 < np.isfinite(zeroth).sum() < zeroth.size
    for file, name, expected, unit in [
        ("moments.fits", "MOM0", zeroth, u.Jy / u.beam * u.km / u.s),
        ("moments.fits", "MOM1", first, u.km / u.s),
        ("moments.fits", "MOM2", second, u.km / u.s),
        ("noise.fits", "NOISE", noise, u.Jy / u.beam),
    ]:
        image, cards = fits.getdata(file, name, header=True)
        assert_allclose(image, expected, 1e-6, 1e-6)
        assert (u.Unit(cards["BUNIT"], format="fits"), cards["BMAJ"]) == (unit, header["BMAJ"])
        assert WCS(cards).naxis == 2
        assert WCS(cards).wcs.compare(WCS(header).celestial.wcs, 1)


def test_a_plain_tables_moments_follow_the_targets_axis():
    path = table({"LON": [30.0], "LAT": [40.0], "DATA": [line(np.arange(60), 30, 4)]})
    axis = {"CTYPE3": "VRAD", "CRVAL3": 0.0, "CRPIX3": 1, "CDELT3": 2.0, "CUNIT3": "km/s"}
    grid(path, *one_pixel(**axis), "--channels", "2:60", "--moments", "moments.fits")
    got = [hdu.data.item() for hdu in fits.open("moments.fits", memmap=False)]
    assert_allclose(got, [8 * np.sqrt(2 * np.pi), 60, 8], 1e-6)


def test_maps_under_a_memory_limit():
    flags = [*field(), *PRODUCTS, "--baseline", 1]
    whole = grid(*flags), fits.getdata("moments.fits"), fits.getdata("noise.fits")
    assert_allclose(grid(*flags, "--memory-limit", "200kB")[0], whole[0][0], 0, 2e-5)
    assert_allclose(fits.getdata("moments.fits"), whole[1], 0, 1e-3)
    assert_allclose(fits.getdata("noise.fits"), whole[2], 0, 2e-5)


@needs_mpi
@pytest.mark.parametrize("flags", [[], [*PRODUCTS, "--baseline", 2]])
def test_ranks_change_no_byte_of_long_shifted_spectra(flags):
    velocities = np.random.default_rng(3).uniform(-6e4, 6e4, 500)
    flags = ["grid", *field(channels=3100, VFRAME=velocities), *flags, "-o", "out.fits"]
    skerry(*flags)
    alone = [path.read_bytes() for path in sorted(Path().glob("*.fits"))]
    on_ranks(3, *flags, "--threads", 1)
    assert [path.read_bytes() for path in sorted(Path().glob("*.fits"))] == alone


@pytest.mark.parametrize(
    ("changes", "flags", "cause"),
    [
        ({}, "--baseline 21", "--baseline: 21"),
        ({}, "--baseline 2 --baseline-channels 1:2", "more than 2 channel(s)"),
        ({}, "--baseline 1 --baseline-channels 1:3,7:9", "'7:9' is not a range A:B within 1:8"),
        ({}, "--baseline-channels 1:3", "needs --baseline"),
        ({}, "--moment-clip 1", "needs --moments"),
        ({}, "--moments no.fits", "two outputs"),
        ({}, "--noise n.fits --average 8", "more than one"),
        ({"RESTFREQ": None}, "--moments m.fits", "pass --restfreq"),
        ({}, "--flag-file target.hdr", "no line [flags]"),
    ],
)
def test_wrong_products_are_refused(changes, flags, cause):
    assert cause in refused(gbt(np.ones((2, 8)), **changes), flags=flags.split())


def test_gbtgridders_command_line_gives_its_files():
    data = np.add.outer([0, 100, 200, 300], np.arange(8))
    rows = gbt(data, SCAN=[1, 1, 1, 2], TSYS=[20, 5, 90, 20.0])
    rows.data["OBJECT"] = "W3/OH"
    flags = [write("in.fits", rows), *shlex.split("-c 3:6 -a 2 -s 1 -z 10 -m 50 -k gauss -p TAN")]
    flags += ["-v", 2]
    expected = grid(*flags)
    skerry("gbtgridder", *flags, "--restfreq", 1665)
    cube, header = fits.getdata("W3_OH_1420_MHz_cube.fits", header=True)
    assert_allclose(cube.ravel(), [2.5, 4.5], 1e-6)
    assert (cube.shape, header["CTYPE4"], header["CRVAL4"]) == ((1, 2, 1, 1), "STOKES", 1)
    assert_same((cube[0], fits.getdata("W3_OH_1420_MHz_weight.fits")[0]), expected)

    assert "pass --clobber" in refusal("gbtgridder", *flags)
    skerry(
        "gbtgridder", *flags, "--clobber", "--clonecube", "W3_OH_1420_MHz_weight.fits", "-o", "a"
    )
    assert_array_equal(fits.getdata("a_cube.fits"), cube)
    skerry("grid", *flags, "--autoConfirm", "--noweight", "-o", "b")
    assert_array_equal(fits.getdata("b_cube.fits"), cube)
    assert not os.path.exists("b_weight.fits")
    skerry("grid", *flags, "--clobber", "--noweight", "-o", "c.fits")
    assert [hdu.shape for hdu in fits.open("c.fits", memmap=False)] == [(2, 1, 1)]


def test_an_earlier_weight_file_never_stands_beside_a_cube_without_weights():
    flags = ["gbtgridder", write("in.fits", gbt([[1, 2]])), "-o", "a"]
    skerry(*flags)
    flags.append("--noweight")
    assert "overwrite the input" in refusal(*flags, "--clobber", "--clonecube", "a_weight.fits")
    os.remove("a_cube.fits")
    assert "a_weight.fits: it exists" in refusal(*flags)
    assert "Removed   a_weight.fits" in skerry(*flags, "--clobber").stdout
    assert sorted(os.listdir()) == ["a_cube.fits", "in.fits"]


@pytest.mark.filterwarnings("ignore:Cube is a Stokes cube", "ignore:invalid value")
@pytest.mark.parametrize("command", ["grid", "gbtgridder"])
def test_spectral_cube_reads_the_cube_and_finds_the_same_moments(command):
    spectral_cube = pytest.importorskip("spectral_cube")
    name = "out_cube.fits" if command == "grid" else "out"
    skerry(command, *field(), *PRODUCTS, "--moment-clip", 2, "-o", name)
    cube = spectral_cube.SpectralCube.read("out_cube.fits", hdu=0)
    assert cube.beam.major.to_value("deg") == pytest.approx(np.hypot(0.2, 0.05 * 2.35482))
    assert cube.to(u.K).unit == u.K
    cube = cube.with_mask(cube > 2 * cube.unit).with_spectral_unit(u.km / u.s, "radio")
    moments = cube.moment0(), cube.moment1(), cube.linewidth_sigma()
    for hdu, expected in zip(fits.open("moments.fits", memmap=False), moments, strict=True):
        own = spectral_cube.Projection.from_hdu(hdu)
        assert_allclose(own.quantity.to_value(expected.unit), expected.value, 1e-5)

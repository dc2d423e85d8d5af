"""Layouts, flags, weights, polarisations and units."""

import numpy as np
import pytest
from astropy import units as u
from astropy.io import fits
from helpers import grid, skerry, write
from numpy.testing import assert_allclose
from spectra import HI, WEIGHT, C, Spectrum, atnf, gbt, one_pixel, refused, rows

pytestmark = pytest.mark.filterwarnings("ignore::astropy.wcs.FITSFixedWarning")


@pytest.mark.parametrize(
    ("name", "kind"), [("FLAGS", "u1"), ("FLAGS", "b1"), ("FLAGGED", "i2"), ("FLAGS", "bits")]
)
@pytest.mark.parametrize("channels", [12, 20000])  # the longer rows are read in parts
def test_flagged_data_are_left_out(name, kind, channels):
    data = np.ones((4, channels))
    data[1, 9] = 3101
    table = gbt(data, **{name: None if kind == "bits" else (data > 1).astype(kind)})
    if kind == "bits":
        bits = fits.Column(name, f"{channels}X", array=data > 1)
        table = fits.BinTableHDU.from_columns([*table.columns, bits], name=table.name)
    got = Spectrum(table, flags=["--channels", "8:11", "--equalweight"])
    assert_allclose(got.values, 1, 1e-6)
    assert_allclose(got.weights, [4, 4, 3, 4], 1e-6)


def test_a_row_that_is_left_out_decides_nothing():
    table = gbt(
        [[9] * 4, [9] * 4, [9] * 4, [1] * 4],
        FLAGS=[1, 0, 0, 0],
        EXPOSURE=[1.0, 0, 1, 1],
        CRVAL4=[-5, -5, -7, -6],
        CRVAL1=[1e9, 0, 2e9, HI],
        TUNIT7=["Counts", "Jy", "mK", "Ta"],
    )
    got = Spectrum(table)
    assert_allclose(got.values, 1, 1e-6)
    assert (got.axis[0], got.header["BUNIT"]) == (HI, "K")
    said = skerry("grid", "in.fits", *one_pixel(), "-o", "out.fits").stdout
    assert "1 flagged row(s)" in said
    assert "1 spectra that are not total intensity" in said


@pytest.mark.parametrize(
    ("codes", "flags", "value"),
    [
        ([-5, -6, -7, -8], [], 10),
        ([-1, -2, -3, -4], [], 10),
        ([1, 2, 3, 4], [], 9),
        ([-5, -6, -7, -8], ["--stokes", "xy,YX"], 0.125),
        ([-5, -6, -7, -8], ["--plnum", "3"], -0.25),
        ([-5, -6, -7, -8], ["--plnum=-0"], 11),
    ],
)
@pytest.mark.parametrize("in_one_row", [False, True])
def test_total_intensity_unless_another_product_is_chosen(codes, flags, value, in_one_row):
    data = np.repeat([[9.0], [11.0], [0.5], [-0.25]], 6, 1)
    table = gbt(data, CRVAL4=codes, PLNUM=[0, 1, 2, 3])
    if in_one_row:
        table = atnf([data], {"CRVAL2": codes[0], "CDELT2": codes[1] - codes[0]})
    assert_allclose(Spectrum(table, flags=flags).values, value, 1e-6)


def test_a_row_of_one_product_needs_no_reference_pixel_for_its_code():
    table = gbt([[9], [11], [0.5]], cards={"CRPIX4": 0.0}, CRVAL4=[-5, -6, -7])
    assert_allclose(Spectrum(table).values, 10, 1e-6)


def test_cross_products_alone_need_a_choice():
    assert "--stokes" in refused(gbt(np.ones((2, 4)), CRVAL4=[-7, -8]))


def test_the_layout_of_parkes():
    flags = np.zeros((1, 1, 1, 2, 4), "u1")
    flags[..., 0, 2] = 1
    tsys = np.array([[20, 40]], "f4")
    got = Spectrum(atnf([[[1] * 4, [6] * 4]], {"SPECSYS": "LSRK"}, TSYS=tsys, FLAGGED=flags))
    assert_allclose(got.values, [2, 2, 6, 2], 1e-6)
    assert_allclose(got.axis, HI - 5000 * np.arange(4), 0, 1e-3)
    assert (got.header["SPECSYS"], got.header["RESTFRQ"]) == ("LSRK", HI)


def test_its_beams_and_windows_are_selected_and_its_dish_is_known():
    table = atnf(np.arange(4.0)[:, None, None] * np.ones((2, 4)), BEAM=[1, 7] * 2, IF=[1, 1, 2, 2])
    values, _, header = grid(write("in.fits", table), "--fdnum", 7, "--ifnum", 1)
    assert_allclose(values, 1, 1e-6)
    assert header["CDELT2"] == pytest.approx(np.degrees(1.2 * C / HI / 64) / 3, 1e-4)


def test_polarisation_before_frequency():
    columns = {"DATA": np.array([[[[[1, 3], [2, 4], [3, 5]]]]], "f4"), "CRVAL2": HI, "CRVAL3": 40.0}
    columns |= {"CRVAL4": 30.0, "CDELT2": 5000.0, "CRPIX2": 1.0}
    cards = {"CTYPE1": "STOKES", "CRVAL1": -5, "CTYPE2": "FREQ", "CTYPE3": "DEC", "CTYPE4": "RA"}
    got = Spectrum(rows(columns, cards=cards), flags=["--channels", "2:3"])
    assert_allclose(got.values, [3, 4], 1e-6)
    assert_allclose(got.axis, HI + 5000 * np.arange(1, 3), 0, 1e-3)


@pytest.mark.parametrize(
    ("shape", "values"),
    [("(2,1,1,2)", [2, 3]), ("(3,1,1,1)", [1, 2, 3]), ("(8192,1,1,1)", [1, 2, 3, 4])],
    ids=["two-products", "padded", "stale"],
)
def test_a_shape_in_a_column(shape, values):
    assert_allclose(Spectrum(gbt([[1, 2, 3, 4]], TDIM7=shape)).values, values, 1e-6)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"TDIM7": "(2,2,1,1)"}, "only the axes that CTYPEn names"),
        ({"TDIM7": "(4,1,1,2)"}, "but only 4 values"),
        ({"TDIM7": ["(4,1,1,1)", "(2,1,1,2)"]}, "row 2: DATA has the shape"),
        ({"FLAGS": np.zeros((2, 3), "u1")}, "FLAGS has 3 values a row, but DATA has 4"),
        ({"TUNIT7": ["Ta", "Jy"]}, "row 2: the data are in Jy/beam, but earlier ones"),
        ({"TUNIT7": ["Ta*", "Tmb"]}, "are in K (TA*)"),
        ({"TUNIT7": "K", "TEMPSCAL": ["TA", "TMB"]}, "are in K (TA)"),
    ],
)
def test_rows_that_cannot_be_read_or_combined(changes, cause):
    assert cause in refused(gbt(np.ones((2, 4)), **changes))


def test_positions_in_the_unit_of_their_axis():
    table = gbt([[7]], cards={"CUNIT2": "h", "CUNIT3": "rad"}, CRVAL2=2.0, CRVAL3=np.radians(40))
    assert_allclose(Spectrum(table).weights, WEIGHT, 1e-6)


def plain(values, unit=None, **more):
    columns = {"RA": 30.0, "DEC": 40.0, "DATA": np.array(values, "f4")} | more
    return rows(columns, {"DATA": unit}, name="SAMPLES")


def test_every_plain_table_counts_with_its_weights_and_flags():
    second = plain([1, 11, 99], WEIGHTS=[8.0, 1.0, 1.0], FLAGS=[False, False, True])
    assert_allclose(Spectrum(plain([1]), second).values, 2, 1e-6)
    assert "Jy/beam" in refused(plain([1], "K"), plain([1], "Jy"))


def test_no_table_beside_sdfits_is_passed_over():
    second = gbt([[3]])
    second.name = "SINGLE DISH 2"
    assert_allclose(Spectrum(gbt([[1]]), second).values, 2, 1e-6)
    assert "only one of them is SDFITS" in refused(gbt([[1]]), plain([3]))


@pytest.mark.parametrize(
    ("weights", "average", "values"),
    [([9.0, 1.0], 1, [2, 2]), ([[9.0, 1], [1, 0]], 1, [2, 1]), ([[8.0, 1], [1, 0]], 2, [2])],
)
def test_a_column_of_weights_replaces_the_radiometers(weights, average, values):
    table = gbt([[1, 1], [11, 11]], TSYS=[20.0, np.nan], WEIGHT=weights)
    assert_allclose(Spectrum(table, flags=["--average", average]).values, values, 1e-6)


@pytest.mark.parametrize(
    ("given", "unit", "scale"),
    [
        ("Counts", "ct", None),
        ("mK", "mK", None),
        ("JY", "Jy/beam", None),
        ("mJy", "mJy/beam", None),
        (["beam-1 Jy", "Jy.beam-1"], "Jy/beam", None),
        ("kJy", "kJy/beam", None),
        (["T_A^*", "Ta* [K]"], "K", "TA*"),
        ("MJy/sr", "MJy/sr", None),
        (["K", "Ta*"], "K", "TA*"),
        (["", "K (Tmb)"], "K", "TMB"),
        (None, "", None),
    ],
)
def test_the_unit_is_kept_and_astropy_reads_it(given, unit, scale):
    header = Spectrum(gbt(np.ones((2, 4)), TUNIT7=given)).header
    assert (u.Unit(header.get("BUNIT", "")), header.get("TEMPSCAL")) == (u.Unit(unit), scale)


def test_the_unit_is_found_when_data_has_moved():
    table = rows({"CRVAL2": 30.0, "CRVAL3": 40.0, "TUNIT7": "Jy", "DATA": np.ones((1, 4), "f4")})
    assert Spectrum(table).header["BUNIT"] == "Jy/beam"

import numpy as np
import pytest
from astropy.wcs import WCS
from helpers import (
    KERNEL,
    assert_same,
    grid,
    refusal,
    samples,
    skerry,
    table,
    table_hdu,
    target,
    write,
)

pytestmark = pytest.mark.filterwarnings("ignore::astropy.wcs.FITSFixedWarning")

ROW = np.arange(400)
KEYWORDS = {
    "TELESCOP": "NRAO_GBT",
    "CTYPE1": "FREQ-OBS",
    "CRVAL1": 1.4e9,
    "CDELT1": 1e3,
    "CRPIX1": 4.5,
    "CTYPE2": "RA",
    "RADESYS": "FK5",
    "EQUINOX": 2000.0,
    "VELDEF": "OPTI-HEL",
    "RESTFREQ": 1.4e9,
}
BEAM = np.degrees(1.2 * 299792458 / (100 * 1.4e9))


def spectra(channels=8, **changes):
    plain = samples(channels=channels)
    columns = {"CRVAL2": plain["LON"], "CRVAL3": plain["LAT"], "DATA": plain["DATA"]}
    columns |= {"TSYS": 20.0 + ROW % 7, "EXPOSURE": 1.0 + ROW % 3, "SCAN": ROW // 50 + 1}
    return columns | {"IFNUM": ROW % 2, "PLNUM": ROW % 4 // 2, "FDNUM": ROW % 5} | changes


def single_dish(columns, **keywords):
    cards = {key: value for key, value in (KEYWORDS | keywords).items() if key not in columns}
    return table_hdu(columns, "SINGLE DISH", **cards)


def sdfits(columns, **keywords):
    return write("sd.fits", single_dish(columns, **keywords))


@pytest.mark.parametrize(
    ("flags", "kept"),
    [
        ([], ROW >= 0),
        (["--scans", "1:4,-2"], (ROW < 200) & (ROW // 50 != 1)),
        (["--scans=-8"], ROW < 350),
        (["--ifnum", "1", "--plnum", "0"], ROW % 4 == 1),
        (["--fdnum", "0,3:4"], np.isin(ROW % 5, [0, 3, 4])),
        (["--mintsys", "21", "--maxtsys", "24"], (ROW % 7 >= 1) & (ROW % 7 <= 4)),
        (["--equalweight"], ROW >= 0),
    ],
)
def test_selection_and_weights(flags, kept):
    columns = spectra()
    weight = 1 + 0 * ROW if "--equalweight" in flags else columns["EXPOSURE"] / columns["TSYS"] ** 2
    plain = samples(channels=8) | {"WEIGHT": weight}
    expected = grid(table({key: value[kept] for key, value in plain.items()}), *target(), *KERNEL)
    assert_same(grid(sdfits(columns), *target(), *KERNEL, *flags), expected)


@pytest.mark.parametrize("projection", ["SFL", "TAN"])
@pytest.mark.parametrize(("lon", "lat"), [(30, 40), (0.1, 75)])
def test_the_map_and_kernel_follow_from_the_beam(projection, lon, lat):
    columns = spectra()
    columns["CRVAL2"] = (lon + (columns["CRVAL2"] - 30) / np.cos(np.radians(lat))) % 360
    columns["CRVAL3"] += lat - 40
    columns["CRVAL2"][0] = columns["CRVAL3"][0] = 0  # no pointing
    values, weights, header = grid(sdfits(columns), "--proj", projection)
    assert header["CDELT2"] == -header["CDELT1"] == pytest.approx(BEAM / 3)
    assert header["BMAJ"] == header["BMIN"] == pytest.approx(BEAM * np.hypot(1, 0.55504), 1e-5)
    assert (header["CTYPE1"], header["RADESYS"]) == (f"RA---{projection}", "FK5")
    pixels = WCS(header).celestial.wcs_world2pix(columns["CRVAL2"][1:], columns["CRVAL3"][1:], 0)
    for along, length in zip(pixels, values.shape[:0:-1], strict=True):
        assert -0.5 <= along.min() < 2.5
        assert length - 3.5 < along.max() <= length - 0.5

    width = 2 / 3 * np.sqrt(np.log(2)) * BEAM
    kernel = ["--kernel-params", width / np.sqrt(8 * np.log(2)), "--support", 3 * width]
    header.totextfile("same.hdr")
    by_hand = grid("sd.fits", "--target", "same.hdr", "--kernel", "gauss1d", *kernel)
    assert_same((values, weights), by_hand)


def test_the_choices_are_printed_and_can_be_overridden():
    flags = ["--size", 7, 5, "--mapcenter", 30, -40, "--pixelwidth", 36, "--kernel", "nearest"]
    done = skerry("grid", *flags, sdfits(spectra()), "--diameter", 50, "-o", "out.fits")
    assert f"{2 * BEAM:.6g} deg FWHM (a 50 m dish at 1400 MHz)" in done.stdout
    assert f"gaussbessel ({2 * BEAM / 3:.6g}, 2.52, 1.55), support 0.005 deg" in done.stdout
    assert "7 x 5 pixels of 36 arcsec" in done.stdout
    assert "no sample is within reach" in done.stderr


def test_an_unknown_telescope_needs_its_beam():
    path = sdfits(spectra(), TELESCOP="BACKYARD")
    message = refusal("grid", path, "-o", "out.fits")
    assert "'BACKYARD' is not known" in message
    assert "--beam-fwhm" in message
    assert grid(path, "--beam-fwhm", 0.3)[2]["CDELT2"] == pytest.approx(0.1)
    assert "BMAJ" not in grid(path, *target(), *KERNEL)[2]


@pytest.mark.parametrize("cards", [{}, {"CD1_1": -0.05, "CD2_2": 0.05, "CTYPE3": "VRAD"}])
def test_the_spectral_axis_and_descriptive_cards(cards):
    columns = spectra(VFRAME=np.full(400, 3e4), TUNIT3=["Jy"] * 400, OBJECT=[b"M 31\0x"] * 400)
    flags = [*target(**cards), "--channels", "3:8", "--average", "2"]
    values, _, header = grid(sdfits(columns, FRONTEND="Rcvr1_2"), *flags)
    doppler = np.sqrt((299792458 + 3e4) / (299792458 - 3e4))
    frequencies = WCS(header).spectral.wcs_pix2world(range(len(values)), 0)[0]
    assert frequencies == pytest.approx((1.4e9 + np.array([-1e3, 1e3, 3e3])) * doppler, 1e-14)
    assert (header["SPECSYS"], header["VELREF"], header["RESTFRQ"]) == ("HELIOCEN", 2, 1.4e9)
    assert (header["BUNIT"], header["OBJECT"], header["INSTRUME"]) == ("Jy/beam", "M 31", "Rcvr1_2")


@pytest.mark.parametrize(("shift", "warns"), [(400, False), (600, True)])
def test_no_align_warns_of_spectra_more_than_half_a_channel_apart(shift, warns):
    path = sdfits(spectra(CRVAL1=1.4e9 + shift * (ROW == 399)))
    done = skerry("grid", path, "--no-align", "-o", "out.fits")
    assert ("differ in frequency" in done.stderr) == warns
    assert skerry("grid", path, "-o", "out.fits").stderr == ""


def test_tables_of_different_widths_need_a_selection():
    narrow = single_dish(spectra(8))
    wide = single_dish(spectra(32, SCAN=ROW * 0 + 99, CTYPE2=["RA"] * 399 + ["GLON"]))
    message = refusal("grid", write("sd.fits", narrow, wide), "-o", "out.fits")
    assert "has 32 channels" in message
    assert "has 8;" in message
    assert len(grid("sd.fits", "--scans", "1:8")[0]) == 8
    assert "leaves no usable row" in refusal("grid", "sd.fits", "--scans", 50, "-o", "out.fits")

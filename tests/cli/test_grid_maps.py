"""The map's beam, and its place on the sky."""

from pathlib import Path

import numpy as np
import pytest
from astropy import units as u
from astropy.coordinates import FK4, FK5, SkyCoord
from astropy.io import fits
from astropy.wcs import WCS
from helpers import KERNEL, grid, refusal, target, write
from numpy.testing import assert_allclose
from spectra import HI, gbt, line

pytestmark = pytest.mark.filterwarnings("ignore::astropy.wcs.FITSFixedWarning")

CENTRE = SkyCoord(30, 40, unit="deg")
X, Y = (each.ravel() for each in np.meshgrid(*2 * [np.arange(-0.6, 0.601, 0.015)]))
RASTER = CENTRE.spherical_offsets_by(X * u.deg, Y * u.deg)
RESPONSE = line(RASTER.separation(CENTRE).deg, 0, 0.15 / 2.35482)


def scans(values, positions=RASTER, **columns):
    table = gbt(values[:, None], CRVAL2=positions.ra.deg, CRVAL3=positions.dec.deg, **columns)
    return write("in.fits", table)


def point_source(unit, flags=""):
    fine = target(size=(61, 61), CRPIX1=31, CRPIX2=31, CDELT1=-0.01, CDELT2=0.01)
    values, _, header = grid(
        scans(RESPONSE, TUNIT7=unit), *fine, "--beam-fwhm", 0.15, *flags.split()
    )
    return values[0], header


def width(profile):
    return 0.02 * np.interp(0.5, profile[::-1] / profile[0], np.arange(len(profile))[::-1])


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--kernel gaussbessel",
        "--kernel tapered_sinc --kernel-params 0.05,2.52,1.55 --support 0.15",
        "--kernel gauss2d --kernel-params 0.03,0.06,0 --support 0.25",
        "--kernel gauss1d --kernel-params 0.06 --support 0.1",
    ],
)
def test_a_source_of_one_jansky_peaks_at_one_and_has_the_headers_beam(flags):
    image, header = point_source("Jy", flags)
    assert image.max() == pytest.approx(1, rel=0.01)
    widths = width(image[30, 30:45]), width(image[30:45, 30])
    assert widths == pytest.approx((header["BMAJ"], header["BMIN"]), rel=0.01)


def test_the_beam_may_be_a_column():
    path = scans(RESPONSE, TUNIT7="Jy", TELESCOP="OTHER", BMAJ=540.0, units={"BMAJ": "arcsec"})
    values, _, _ = grid(path, *target(size=(1, 1), CRPIX1=1, CRPIX2=1), *KERNEL)
    assert_allclose(values, 1, 0.002)


def test_its_flux_is_kept():
    image, header = point_source("mJy")
    beam = 1.13309 * header["BMAJ"] * header["BMIN"]
    assert image.sum() * 0.01**2 / beam == pytest.approx(1, rel=0.002)


@pytest.mark.parametrize(("unit", "flags"), [("Tmb", ""), ("Jy", "--no-beam-scale")])
def test_kelvins_are_not_scaled(unit, flags):
    image, header = point_source(unit, flags)
    assert image.max() == pytest.approx((0.15 / header["BMAJ"]) ** 2, rel=0.002)


@pytest.mark.parametrize("flags", ["", "--kernel nearest", "--proj TAN", "--targets t.csv"])
def test_a_single_pointing_keeps_its_flux(flags):
    Path("t.csv").write_text("ra,dec\n30,40\n")
    path = write("in.fits", gbt([[15.0] * 4] * 2, TUNIT7="Jy", CRVAL3=[40, 40.001]))
    assert_allclose(grid(path, *flags.split())[0].ravel(), [15] * 4, 1e-6)


@pytest.mark.parametrize("projection", ["SFL", "TAN"])
def test_the_automatic_maps_middle_is_its_centre(projection):
    values, _, header = grid(scans(RESPONSE), "--mapcenter", 30.1, 40.1, "--proj", projection)
    middle = (np.array(values.shape[:0:-1]) - 1) / 2
    assert_allclose(WCS(header).celestial.wcs_pix2world([middle], 0)[0], [30.1, 40.1], 0, 1e-9)


def test_the_nearest_kernel_on_a_target_in_arcseconds():
    cards = {"CRVAL1": 30 * 3600, "CRVAL2": 40 * 3600, "CDELT1": -144, "CDELT2": 144}
    flags = target(size=(1, 3), CRPIX1=1, CRPIX2=2, CUNIT1="arcsec", CUNIT2="arcsec", **cards)
    path = write("in.fits", gbt([[1], [5]], CRVAL3=[40, 40.04]))
    assert_allclose(grid(path, *flags, "--kernel", "nearest")[0].ravel(), [np.nan, 1, 5], 1e-6)


def assert_lies_where_astropy_puts(header, *flags):
    values, _, written = grid(scans(RASTER.dec.deg), *flags, *KERNEL)
    pixels = np.indices(values.shape[1:])[::-1]
    wanted, got = (WCS(each).celestial.wcs_pix2world(*pixels, 0) for each in (header, written))
    assert_allclose(values[0], wanted[1], 0, 1e-3)
    assert_allclose(got, wanted, 0, 1e-9)
    assert_allclose(WCS(written).wcs_pix2world(0, 0, [0, 1], 0)[2], [HI, HI - 5000], 0, 1e-3)


@pytest.mark.parametrize("spelling", ["CD00{}00{}", "CD0{}_0{}", "PC00{}00{}"])
def test_a_matrix_in_an_old_spelling(spelling):
    scale = 0.02 if spelling.startswith("CD") else 1
    matrix = {(1, 1): -0.8, (1, 2): 0.6, (2, 1): 0.6, (2, 2): 0.8}
    target(**{f"{spelling[:2]}{i}_{j}": scale * value for (i, j), value in matrix.items()})
    modern = fits.Header.fromtextfile("target.hdr")
    old = target(**{spelling.format(*at): scale * value for at, value in matrix.items()})
    assert_lies_where_astropy_puts(modern, *old)


@pytest.mark.parametrize("kind", [fits.ImageHDU, fits.CompImageHDU])
def test_a_target_in_an_extension(kind):
    target()
    header = fits.Header.fromtextfile("target.hdr")
    image = kind(np.zeros((10, 12), "f4"))
    image.header.update(header)
    write("image.fits", fits.ImageHDU(np.ones((3, 3))), image)
    assert_lies_where_astropy_puts(header, "--target", "image.fits")


@pytest.mark.parametrize(("frame", "equinox"), [(FK4(), 1950.0), (FK5(equinox="J1990"), 1990.0)])
def test_a_target_without_radesys_is_icrs(frame, equinox):
    path = scans(RESPONSE, RASTER.transform_to(frame), RADESYS=None, EQUINOX=equinox)
    values, _, header = grid(path, *target(size=(21, 21), CRPIX1=11.3, CRPIX2=10.8), *KERNEL)
    assert "RADESYS" not in header
    pixel = [np.average(each, weights=np.nan_to_num(values[0])) for each in np.indices((21, 21))]
    assert WCS(header).celestial.pixel_to_world(*pixel[::-1]).separation(CENTRE).arcsec < 0.1


@pytest.mark.parametrize("key", ["CRVAL1", "CRPIX2"])
def test_a_target_without_a_reference_point_is_refused(key):
    flags = target()
    header = fits.Header.fromtextfile("target.hdr")
    del header[key]
    header.totextfile("target.hdr", overwrite=True)
    assert f"{key} is missing" in refusal("grid", scans(RESPONSE), *flags, "-o", "out.fits")

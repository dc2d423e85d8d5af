"""Positions in one frame and targets in another, against astropy."""

from pathlib import Path

import numpy as np
import pytest
from astropy.coordinates import FK4, FK5, SkyCoord
from astropy.wcs import WCS
from helpers import KERNEL, grid, refusal, table, target, write
from numpy.testing import assert_allclose
from spectra import gbt

GALACTIC = {"CTYPE2": "GLON", "CTYPE3": "GLAT", "RADESYS": "", "EQUINOX": 0.0}
FRAMES = {
    "icrs": ("icrs", {"RADESYS": "ICRS"}),
    "fk5": (FK5(), {"RADESYS": "FK5"}),
    "j1900": (FK5(equinox="J1900"), {"RADESYS": "FK5", "EQUINOX": 1900.0}),
    "fk4": (FK4(), {"RADESYS": "FK4", "EQUINOX": 1950.0}),
    "galactic": ("galactic", GALACTIC),
}
TENTH_OF_AN_ARCSECOND = ["--kernel", "gauss1d", "--kernel-params", 1, "--support", 0.1 / 3600]


def scans(name, places, values):
    frame, columns = FRAMES[name]
    at = places.transform_to(frame).spherical
    return gbt(np.reshape(values, (-1, 1)), CRVAL2=at.lon.deg, CRVAL3=at.lat.deg, **columns)


@pytest.mark.parametrize("wanted", ["icrs", "fk5", "fk4", "galactic"])
def test_every_frame_lands_within_a_tenth_of_an_arcsecond(wanted):
    rng = np.random.default_rng(1)
    lon, lat = rng.uniform(0, 360, 200), np.degrees(np.arcsin(rng.uniform(-1, 1, 200)))
    lon[:3], lat[:3] = 0, [90, -90, 0]
    np.savetxt("lines.csv", np.c_[lon, lat], delimiter=",", header="lon,lat", comments="")
    places = SkyCoord(lon, lat, unit="deg", frame=FRAMES[wanted][0])
    path = write("in.fits", *(scans(name, places, np.arange(200)) for name in FRAMES))
    flags = ["--targets", "lines.csv", "--frame", wanted, "--equalweight", *TENTH_OF_AN_ARCSECOND]
    values, weights, _ = grid(path, *flags)
    assert_allclose(values[0], np.arange(200), 1e-6)
    assert_allclose(weights, len(FRAMES), 1e-6)


def test_a_plain_table_on_a_map_of_another_equinox():
    place = SkyCoord([30], [40], unit="deg", frame=FK5(equinox="J1900")).galactic
    path = table({"GLON": place.l.deg, "GLAT": place.b.deg, "DATA": [7.0]})
    flags = target(size=(1, 1), CRPIX1=1, CRPIX2=1, RADESYS="FK5", EQUINOX=1900.0)
    assert grid(path, *flags, *TENTH_OF_AN_ARCSECOND)[0] == pytest.approx(7)


@pytest.mark.parametrize(("flags", "frame"), [([], "fk4"), (["--frame", "Galactic"], "galactic")])
def test_an_automatic_map_leaves_out_rows_without_a_pointing_in_any_frame(flags, frame):
    place = SkyCoord([30], [40], unit="deg")
    nowhere = gbt([[9]], CRVAL2=0.0, CRVAL3=0.0)
    path = write("in.fits", scans("fk4", place, [1]), scans("galactic", place, [3]), nowhere)
    values, _, header = grid(path, *flags)
    assert_allclose(values, [[[2]]], 1e-6)
    centre = WCS(header).celestial.pixel_to_world(0, 0)
    assert (centre.frame.name, centre.icrs.separation(place[0]).arcsec < 0.1) == (frame, True)


def test_other_systems_are_not_mixed():
    def message(rows, *flags):
        return refusal("grid", write("in.fits", rows), *flags, *KERNEL, "-o", "out.fits")

    assert "row 2: the positions are in the frame AZ/EL" in message(
        gbt([[1], [2]], CTYPE2=["RA", "AZ"])
    )
    assert "FK4 1900" in message(gbt([[1]], RADESYS="FK4", EQUINOX=1900.0), *target())
    assert "ELON/ELAT" in message(gbt([[1]]), *target(("ELON-TAN", "ELAT-TAN")))
    assert "excludes --frame" in message(gbt([[1]]), *target(), "--frame", "fk4")
    Path("lines.csv").write_text("glon,glat\n1,2\n")
    assert "--frame says" in message(gbt([[1]]), "--targets", "lines.csv", "--frame", "fk4")

"""The frame of the frequencies. astropy gives the velocities."""

import numpy as np
import pytest
from astropy.coordinates import FK4, FK5, EarthLocation, SkyCoord
from astropy.time import Time
from astropy.utils import iers
from numpy.testing import assert_allclose
from spectra import GREEN_BANK, HI, PARKES, C, Spectrum, atnf, doppler, gbt, line, refused

iers.conf.auto_download = False
pytestmark = pytest.mark.filterwarnings("ignore")

TIMES = ["2019-01-10T08:00:00", "2019-07-12T19:30:00.5"]
SOURCE = SkyCoord(30, 40, unit="deg", frame="fk5")
AT_GREEN_BANK = EarthLocation.from_geodetic(*GREEN_BANK.values())


def vframes(site=AT_GREEN_BANK, frame="LSRK", source=SOURCE):
    source = source.icrs
    kind = "heliocentric" if frame == "HELIOCEN" else "barycentric"
    velocity = source.radial_velocity_correction(kind, Time(TIMES), site).to_value("m/s")
    if kind == "barycentric":
        velocity -= 4.65  # the gravitational and second-order shifts, which VFRAME leaves out
    if frame == "LSRK":
        apex = SkyCoord(270, 30, unit="deg", frame=FK4(equinox="B1900")).icrs
        velocity += 20000 * np.cos(apex.separation(source).rad)
    return -velocity


def observed(velocities):
    """A line at rest in the frame, on one topocentric axis."""
    return line((HI + 6e5 - 5000 * np.arange(256)) * doppler(velocities)[:, None], HI, 15000)


def assert_is_sharp(got, frame):
    assert got.header["SPECSYS"] == frame
    assert got.centroid() == pytest.approx(HI, abs=HI * 3 / C)
    assert np.nanmax(got.values) > 0.96


@pytest.mark.parametrize(
    ("changes", "cards", "frame", "factor"),
    [
        ({"CTYPE1": "FREQ-LSR", "VFRAME": 25000.0}, {}, "LSRK", 1),
        ({"CTYPE1": "FREQ", "VFRAME": None}, {"SPECSYS": "BARYCENT"}, "BARYCENT", 1),
        ({"VFRAME": None}, GREEN_BANK, "TOPOCENT", 1),
        ({"VFRAME": 25000.0, "VELDEF": "RADI-OBS"}, {}, "TOPOCENT", 1),
        ({"VFRAME": 25000.0, "VELDEF": "LSR"}, {}, "LSRK", doppler(25000)),
        ({"VFRAME": 25000.0, "VELDEF": "OPTI-LSD"}, {}, "LSRD", doppler(25000)),
    ],
)
def test_the_frequencies_are_in_the_frame_that_the_header_names(changes, cards, frame, factor):
    got = Spectrum(gbt(np.ones((1, 4)), cards=cards, **changes))
    assert (got.header["SPECSYS"], got.axis[0]) == (frame, pytest.approx(HI * factor, abs=1e-3))


def test_a_time_in_an_unknown_unit_stops_only_a_run_that_needs_it():
    table = gbt([[7]], {"TIME": "UTC"}, GREEN_BANK, "2019-03-10", TIME=4.5, VFRAME=None)
    assert_allclose(Spectrum(table).values, 7, 1e-6)
    assert "needs the time" in refused(table, flags=["--specsys", "LSRK"])


@pytest.mark.parametrize("frame", ["LSRK", "BARYCENT", "HELIOCEN", None])
def test_parkes_half_a_year_apart(frame):
    site = EarthLocation.from_geocentric(*PARKES.values(), unit="m")
    data = observed(vframes(site, frame or "LSRK"))[:, None]
    table = atnf(data, date=[time[:10] for time in TIMES], TIME=[28800, 70200.5], CRVAL1=HI + 6e5)
    assert_is_sharp(Spectrum(table, flags=["--specsys", frame] if frame else []), frame or "LSRK")


@pytest.mark.parametrize("kept", [[np.nan, np.nan], [0, 0], [1, np.nan], [0, 1]])
def test_a_missing_vframe_is_computed_by_default(kept):
    velocities = vframes(frame="BARYCENT")
    columns = {"CRVAL1": HI + 6e5, "VELDEF": "OPTI-BAR", "VFRAME": velocities * kept}
    table = gbt(observed(velocities), cards=GREEN_BANK, date=TIMES, **columns)
    assert_is_sharp(Spectrum(table), "BARYCENT")


@pytest.mark.parametrize(
    ("frame", "columns", "cards"),
    [
        ("galactic", {"CTYPE2": "GLON", "CTYPE3": "GLAT"}, {"ctype": ("GLON-TAN", "GLAT-TAN")}),
        (FK4(), {"RADESYS": "FK4", "EQUINOX": 1950.0}, {"EQUINOX": 1950}),
        (FK5(equinox="J1990"), {"EQUINOX": "J1990"}, {"EQUINOX": 1990}),
    ],
)
def test_the_direction_follows_the_frame_of_the_positions(frame, columns, cards):
    data = observed(vframes(source=SkyCoord(30, 40, unit="deg", frame=frame)))
    table = gbt(data, cards=GREEN_BANK, date=TIMES, CRVAL1=HI + 6e5, **columns)
    assert_is_sharp(Spectrum(table, flags=["--specsys", "lsrk"], **cards), "LSRK")


def test_dates_that_would_smear_a_line_need_the_site():
    table = gbt(observed(vframes()), date=TIMES, VFRAME=None)
    message = refused(table)
    assert "row 1: moving the frequencies from TOPOCENT to LSRK needs the site" in message
    assert "--specsys TOPOCENT" in message
    assert Spectrum(table, flags=["--specsys", "TOPOCENT"]).header["SPECSYS"] == "TOPOCENT"


def test_a_short_observation_stays_topocentric():
    table = atnf(np.ones((2, 1, 4)), TIME=[0.0, 600.0], CRVAL4=[40.0, 70.0])
    assert Spectrum(table).header["SPECSYS"] == "TOPOCENT"


def test_two_frames_join_only_in_a_chosen_one():
    velocities = np.array([vframes()[0], vframes(frame="BARYCENT")[1]])
    columns = {"CRVAL1": HI + 6e5, "VELDEF": ["RADI-LSR", "OPTI-BAR"], "VFRAME": velocities}
    table = gbt(observed(vframes()), **columns)
    assert "row 2: the frequencies are in the frame BARYCENT" in refused(table)
    assert_is_sharp(Spectrum(table, flags=["--specsys", "LSRK"]), "LSRK")


def test_a_date_alone_is_no_time():
    assert "TIME" in refused(atnf(np.ones((1, 1, 4)), TIME=None), flags=["--specsys", "LSRK"])


@pytest.mark.parametrize(
    ("units", "cards"),
    [({"CRVAL1": "MHz", "CDELT1": "MHz"}, {}), ({}, {"CUNIT1": "MHZ"}), ({"CRVAL1": "MHz"}, {})],
)
def test_units_of_frequency_velocity_and_time(units, cards):
    units = units | {"RESTFREQ": "GHz", "VFRAME": "km/s", "EXPOSURE": "ms"}
    columns = {"CRVAL1": HI / 1e6, "CDELT1": -0.005, "RESTFREQ": HI / 1e9, "VFRAME": 25.0}
    got = Spectrum(gbt(np.ones((1, 4)), units, cards, EXPOSURE=400e3, **columns))
    assert_allclose(got.axis, (HI - 5000 * np.arange(4)) * doppler(25000), 0, 1e-3)
    assert (got.header["RESTFRQ"], got.weights[0]) == pytest.approx((HI, 1))


def test_an_unknown_unit_is_refused():
    assert "CRVAL1: the unit 'furlong'" in refused(gbt([[1, 1]], {"CRVAL1": "furlong"}))


@pytest.mark.parametrize(
    ("ctype", "veldef", "frequency"),
    [
        ("VRAD", "OPTI-HEL", lambda v: HI * (1 - v / C)),
        ("VELO", "RADI-HEL", lambda v: HI * (1 - v / C)),
        ("VELO-HEL", "OPTI-LSR", lambda v: HI / (1 + v / C)),
        ("FELO-HEL", None, lambda v: HI / (1 + v / C)),
        ("VELO", "RELA-HEL", lambda v: HI * doppler(-v)),
    ],
)
def test_an_input_axis_of_velocity(ctype, veldef, frequency):
    columns = {"CTYPE1": ctype, "CRVAL1": 6e6, "CDELT1": 500.0, "VELDEF": veldef, "VFRAME": None}
    got = Spectrum(gbt([np.arange(4)], **columns))
    assert (got.header["CTYPE3"], got.header["SPECSYS"]) == ("FREQ", "HELIOCEN")
    assert_allclose(got.axis, frequency(6e6 + 500 * np.arange(4)), 0, 0.1)
    assert_allclose(got.values, np.arange(4), 1e-6)

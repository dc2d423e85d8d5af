"""Forcing is matched to steps by its time stamps."""

import datetime

import netCDF4
import numpy as np
import pytest
from numpy.testing import assert_allclose
from small_deck import SmallDeck, noise

TA = noise(200, -12, -2)
KINDS = pytest.mark.parametrize("kind", ["text", "netcdf"])


def give(deck, kind, code, values, hours, first=0):
    if kind == "text":
        deck.text(code, values, hours, first, row="{:%Y %m %d %H %M} {:.9g}")
    else:
        kept = ~np.isnan(values)
        deck.grid(code, values[kept], (first + hours * np.arange(len(values)))[kept])


def assert_temperatures(deck, expected):
    assert_allclose(deck.run()["Ta"], expected, atol=1e-6)


@KINDS
@pytest.mark.parametrize(
    ("hours", "first", "expected"),
    [
        (3, -48, TA[16:48]),
        (1, 0, TA[:96].reshape(32, 3).mean(1)),
        (0.5, -1, TA[2:194].reshape(32, 6).mean(1)),
        (1, 0.5, TA[:96].reshape(32, 3).mean(1)),  # stamped in the middle of the hour
        (2, 0, TA[:48].repeat(2).reshape(32, 3).mean(1)),
        (3, -1, (2 * TA[:32] + TA[1:33]) / 3),
        (6, -6, TA[1:17].repeat(2)),
        (24, -12, TA[1:5].repeat(8)),  # stamped at noon
    ],
)
def test_a_step_takes_the_mean_of_the_records_that_it_covers(kind, hours, first, expected):
    deck = SmallDeck()
    give(deck, kind, "Ta", TA, hours, first)
    assert_temperatures(deck, expected)
    assert deck.stderr == ""


@KINDS
def test_a_short_gap_is_interpolated_and_shifts_nothing(kind):
    deck, holed = SmallDeck(), TA.copy()
    holed[10:13] = np.nan
    give(deck, kind, "Ta", holed, 3)
    assert_temperatures(deck, [*TA[:9], *np.linspace(TA[9], TA[13], 5), *TA[14:32]])
    assert "Ta has no record from 2010-01-02 06:00 to 2010-01-02 15:00" in deck.stderr


@KINDS
@pytest.mark.parametrize(
    ("code", "missing", "cause"),
    [
        ("v", slice(8, 13), "no record from 2010-01-02 00:00 to 2010-01-02 15:00, and only gaps"),
        ("Prec", slice(8, 9), "no record from 2010-01-02 00:00 to 2010-01-02 03:00; give one"),
        ("v", slice(0, 1), "run from 2010-01-01 03:00 to"),
        ("v", slice(31, None), "to 2010-01-04 21:00, but are needed from"),
    ],
)
def test_what_records_leave_unknown_is_refused(kind, code, missing, cause):
    deck, values = SmallDeck(), noise(40, 0, 1e-3)
    values[missing] = np.nan
    give(deck, kind, code, values, 3)
    assert cause in deck.refusal()


def test_rows_may_fall_repeat_lack_a_title_and_end_in_anything():
    deck = SmallDeck()
    path = deck.text("Ta", TA[:33], title="")
    rows = path.read_text().splitlines()
    path.write_text("\n".join([*rows[20::-1], "More", *rows[18:], "2010 1 5 3", "33 rows"]))
    assert_temperatures(deck, TA[:32])
    path.write_text("\n".join([*rows, "2010 1 2 0 7"]))
    assert "Ta.txt, line 34: Ta at 2010-01-02 00:00 is 7, but" in deck.refusal()


def test_hours_from_1_to_24_mark_the_end_of_their_records():
    deck = SmallDeck(hours=1)
    rows = [f"2010 1 {1 + k // 24} {1 + k % 24} {TA[k]}" for k in range(96)]
    deck.text("Ta", []).write_text("\n".join(["Title", *rows]))
    assert_temperatures(deck, TA[:96])


def test_files_may_overlap_come_in_any_order_and_change_their_spacing():
    deck = SmallDeck()
    deck.grid("Prec", np.ones(49), np.arange(49), units="mm", axis={"units": "h since 2010-1-3"})
    deck.grid("Prec", np.full(17, 3.0), 3 * np.arange(17), units="mm", part=1)
    with netCDF4.Dataset("deck/Prec1.nc", "a") as file:
        file["Prec"][16] = 1
    assert_allclose(deck.run()["P"], 1e-3)


@pytest.mark.parametrize(
    ("origin", "conventions", "first"),
    [
        ("2010-01-01 00:00:00 +00:00", "", 6),
        ("2010-01-01T00:00:00Z", "", 6),
        ("2010-01-01", "CF-1.6", 6),
        ("2010-01-01 00:00 -04:00", "CF-1.6", 2),
        ("2010-01-01", "", 0),
    ],
)
def test_a_zone_is_moved_to_the_decks_clock(origin, conventions, first):
    deck = SmallDeck(hours=1, utc=-6)
    deck.grid("Ta", TA, axis={"units": f"hours since {origin}"}, file={"Conventions": conventions})
    assert_temperatures(deck, TA[first : first + 96])


@pytest.mark.parametrize(
    ("title", "first"),
    [
        ("Year Month Day Hour(UTC) Ta", 6),
        ("Year Month Day Hour_UTC Ta", 6),
        ("Year Month Day Hour Ta (degC, EST)", 1),
        ("Air temperature, with times in UTC", 6),
    ],
)
def test_a_zone_in_a_heading_is_moved_too(title, first):
    deck = SmallDeck(hours=1, utc=-6)
    deck.text("Ta", TA, title=title)
    assert_temperatures(deck, TA[first : first + 96])


def test_dates_stay_whatever_their_zone():
    deck = SmallDeck(hours=1, utc=-6)
    deck.grid("Ta", TA, np.arange(200), axis={"units": "days since 2010-01-01 00:00 UTC"})
    assert_temperatures(deck, TA[:4].repeat(24))


def test_bounds_say_that_a_stamp_ends_its_record():
    deck = SmallDeck()
    with netCDF4.Dataset(deck.grid("Ta", TA, axis={"bounds": "edges"}), "a") as file:
        file.createDimension("two", 2)
        file.createVariable("edges", "f8", ("time", "two"))[:] = file["time"][:][:, None] + [-3, 0]
    assert_temperatures(deck, TA[1:33])


@pytest.mark.parametrize(
    ("units", "calendar", "first"),
    [
        ("days since 2000-01-01", "noleap", 3650),
        ("days since 1-1-1 00:00:0.0", "standard", 733774),  # by cftime
        ("days since 0001-01-01", "proleptic_gregorian", 733772),
    ],
)
def test_calendars(units, calendar, first):
    deck = SmallDeck()
    deck.grid("Ta", TA, first + np.arange(200) / 8, axis={"units": units, "calendar": calendar})
    assert_temperatures(deck, TA[:32])


def test_absolute_times_as_cdo_writes_them():
    deck = SmallDeck()
    times = np.append(20091231, 20100101 + np.arange(8))[:, None] + np.arange(8) / 8
    deck.grid("Ta", TA[:72], times.ravel(), axis={"units": "day as %Y%m%d.%f"})
    assert_temperatures(deck, TA[8:40])


def test_times_that_have_no_dates_are_refused():
    deck = SmallDeck()
    deck.grid("Ta", TA, axis={"calendar": "360_day"})
    assert "Ta0.nc: time has the calendar '360_day'" in deck.refusal()
    deck.grid("Ta", TA, axis={"units": "months since 2010-01-01"})
    assert "Ta0.nc: time has the units 'months since 2010-01-01'" in deck.refusal()


def test_a_year_of_365_days_repeats_a_day_and_shifts_nothing():
    deck = SmallDeck(datetime.datetime(2008, 2, 27))
    deck.grid("Ta", TA, axis={"calendar": "noleap"})
    assert_temperatures(deck, [*TA[:16], *TA[8:24]])
    deck = SmallDeck(datetime.datetime(2008, 12, 29), daily=True)
    deck.grid("Prec", np.array([24.0, 48, 72]), [12, 36, 84], units="mm/day")  # as Daymet's
    assert_allclose(deck.run()["P"], np.repeat([1e-3, 2e-3, 2e-3, 3e-3], 8))


def test_a_deck_of_daily_records_takes_dates_and_the_extremes_of_finer_ones():
    deck = SmallDeck(datetime.datetime(2010, 1, 1, 18), days=3.25, daily=True)
    deck.text("v", [1, 2, 3, 4], 24, first=-18)
    for code in ("Tmin", "Tmax"):
        deck.text(code, TA, 1, first=-18)
    got = deck.run()
    assert_allclose(got["V"], np.repeat([1, 2, 3, 4], 8)[6:])
    days = TA[24:96].reshape(3, 24)
    assert_allclose(got["Ta"][3::8], days.min(1), atol=1e-6)  # at 03:00
    assert_allclose(got["Ta"][7::8], days.max(1), atol=1e-6)

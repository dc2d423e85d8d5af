"""The units and columns of forcing, and where its grids lie."""

import netCDF4
import numpy as np
import pytest
from decks import set_line, variable
from numpy.testing import assert_allclose
from small_deck import SmallDeck, X, Y, noise, write_grid

RATE = noise(32, 0, 2e-3)  # [m/h]
PATTERN = np.array([[0.5, 0.7, 0.9], [1.3, 1.6, 2.0]])
HALF_Y, HALF_X = Y[0] - 250 + 500 * np.arange(4), X[0] - 250 + 500 * np.arange(6)


@pytest.mark.parametrize(
    ("title", "factor"),
    [
        ("Year Month Day Hour P(mm/hr)", 1000),
        ("yr\tmo\tday\thr\tTotal precipitation [ mm ]", 3000),
        ("Precipitation (gauge 3) (inches)", 3 / 0.0254),
        ("Prec: kg m-2 s-1", 1 / 3.6),
        ("Precipitation in mm/day", 24000),
        ("Gauge 3\nyear month day hour prec_mm", 3000),
        ("year month day hour prec_mm_hr", 1000),
        ("Precipitation (total mm)", 3000),
        ("Precipitation (mm/timestep)", 3000),
        ("Precipitation (mm/3-hr)", 3000),
        ("Precipitation (kg m-2 6h-1)", 6000),
        ("Precipitation (Logan) (West) (-1) (1/10/2009)", 1),
    ],
)
def test_a_unit_in_a_heading_counts(title, factor):
    deck = SmallDeck()
    deck.text("Prec", RATE * factor, title=title)
    assert_allclose(deck.run()["P"], RATE, atol=6e-7)


@pytest.mark.parametrize(("units", "hours"), [("mm", 3), ("kg m-2", 1), ("mm", 24)])
def test_an_amount_is_the_total_of_its_record(units, hours):
    deck, totals = SmallDeck(), noise(96 // hours, 0, 5)
    deck.grid("Prec", totals, hours * np.arange(len(totals)), units=units)
    expected = (totals / hours / 1000).repeat(hours).reshape(32, 3).mean(1)
    assert_allclose(deck.run()["P"], expected, atol=6e-7)


def test_packing_noise_below_zero_is_dry():
    deck = SmallDeck()
    deck.grid("Prec", np.full(32, -1e-19))
    deck.run()
    assert not variable("out/P.nc", "P").any()


@pytest.mark.parametrize("scale", [1, 100])
def test_humidity_that_is_said_to_be_in_per_cent_may_be_a_fraction(scale):
    deck, humidity = SmallDeck(), noise(32, 0.2, 1)
    deck.text("RH", scale * humidity, title="RH\t(%)")
    assert_allclose(deck.run()["RH"], humidity, atol=1e-6)
    deck.grid("RH", scale * humidity, units="%")
    assert_allclose(deck.run()["RH"], humidity, atol=1e-6)


def test_units_that_cannot_be_right_are_refused():
    deck = SmallDeck()
    deck.text("Prec", RATE, title="Year Month Day Hour P(furlongs)")
    assert "Prec.txt, line 1: Prec has the unit 'furlongs', which does not" in deck.refusal()
    deck.text("Prec", RATE, title="Precipitation (mm/month)")
    assert "Prec has the unit 'mm/month', which does not" in deck.refusal()
    deck.grid("Prec", RATE, units="K")
    assert "Prec0.nc: Prec has the unit 'K', which does not convert to m/h" in deck.refusal()
    deck.text("Prec", 1000 * RATE)
    assert "but must be in m/h, not in mm" in deck.refusal()
    deck.text("Prec", np.full(32, 0.3))
    assert "Prec.txt, line 13: Prec passes 10 m within a month" in deck.refusal()


@pytest.mark.parametrize(
    ("title", "row"),
    [
        ("Year Month Day Hour Minute Ta", "{:%Y %m %d %H %M} {}"),
        ("year month day hour value", "{:%Y %m %d %H %M} {}"),
        ("Title", "{:%Y %m %d %H %M %S} {}"),
        ("Title", "{:%Y %m %d %H} {} 1"),
        ("Year Month Day Hour RH(%) Ta", "{:%Y %m %d %H} 80.5 {}"),
    ],
)
def test_the_value_is_told_from_other_columns(title, row):
    deck, air = SmallDeck(), noise(32, -9, 9)
    deck.text("Ta", air, title=title, row=row)
    assert_allclose(deck.run()["Ta"], air, atol=1e-6)


def test_minutes_do_not_stand_in_for_a_value_that_is_missing():
    deck = SmallDeck()
    deck.text("Ta", RATE, title="Year Month Day Hour Minute Ta", row="{:%Y %m %d %H %M}")
    assert "Ta.txt, line 2: Ta is nan" in deck.refusal()


def test_whole_numbers_before_a_flag_need_a_heading():
    deck, wind = SmallDeck(), np.arange(32) % 7
    deck.text("v", wind, row="{:%Y %m %d %H} {} 1")
    assert "column 5 could be the value or a part of the time" in deck.refusal()
    deck.text("v", wind, title="Year Month Day Hour Wind Flag", row="{:%Y %m %d %H} {} 1")
    assert_allclose(deck.run()["V"], wind)


def test_an_output_is_not_labelled_with_a_unit_that_it_lacks():
    deck = SmallDeck()
    set_line(deck.folder / "outputcontrol.dat", 5, "SWE SWE.nc mm")
    deck.run()
    assert "SWE is in m, and is labelled so, not 'mm'" in deck.stderr
    with netCDF4.Dataset("out/SWE.nc") as file:
        assert file["SWE"].units == "m"


@pytest.mark.parametrize(
    ("y", "x", "pattern"),
    [
        (Y[::-1], X, PATTERN[::-1]),
        (Y, X[::-1] + 0.3, PATTERN[:, ::-1]),
        (Y[::-1] - 500, X + 500, PATTERN[::-1]),  # corners
        (Y[0] + 1000 * np.arange(-4, 6), X[0] + 1000 * np.arange(-4, 7), np.pad(PATTERN, 4)),
        (HALF_Y, HALF_X, PATTERN.repeat(2, 0).repeat(2, 1)),
    ],
)
def test_forcing_and_site_maps_are_placed_by_their_coordinates(y, x, pattern):
    deck = SmallDeck()
    deck.grid("Prec", RATE, y=y, x=x, pattern=pattern)
    write_grid("deck/site.nc", "swe", pattern, y, x)
    deck.site(WSis="site.nc swe")
    set_line(deck.folder / "outputcontrol.dat", 4, "2\nSWE SWE.nc m")
    deck.run()
    assert_allclose(variable("out/P.nc", "P"), RATE[:, None, None] * PATTERN, rtol=1e-6)
    assert_allclose(variable("out/SWE.nc", "SWE")[0], PATTERN, atol=0.02)
    assert deck.stderr == ""


@pytest.mark.parametrize("order", [1, -1])
def test_a_finer_grid_is_averaged_by_area(order):
    """Its cells of 400 m start 400 m before the watershed's, so some are shared between two."""
    deck, fine = SmallDeck(), noise(70).reshape(7, 10)
    fine[2, 3] = np.nan
    y, x = Y[0] - 700 + 400 * np.arange(7), X[0] - 700 + 400 * np.arange(10)
    deck.grid("Prec", RATE, y=y[::order], x=x, pattern=fine[::order])
    deck.run()
    squares = fine.repeat(2, 0).repeat(2, 1)[2:12, 2:17].reshape(2, 5, 3, 5)
    expected = RATE[:, None, None] * np.nanmean(squares, (1, 3))
    assert_allclose(variable("out/P.nc", "P"), expected, rtol=1e-6)


def test_a_coarser_grid_in_kilometres_serves_the_cells_within_its_own():
    deck = SmallDeck()
    path = deck.grid("Prec", RATE, y=[4400.5, 4402.5], x=[500.5, 502.5], pattern=PATTERN[:, :2])
    with netCDF4.Dataset(path, "a") as file:
        file["y"].units = file["x"].units = "km"
    deck.run()
    assert_allclose(variable("out/P.nc", "P")[0], RATE[0] * np.array([[0.5, 0.5, 0.7]] * 2), 1e-6)


def test_longitudes_go_round_the_globe():
    deck = SmallDeck()
    write_grid("deck/watershed.nc", "zone", 1, [40, 41], [-1, 0, 1])
    deck.grid("Prec", RATE / 400, y=[41, 40], x=np.arange(360), pattern=np.arange(1, 361))
    for name in ("watershed", "Prec0"):
        with netCDF4.Dataset(f"deck/{name}.nc", "a") as file:
            file["y"].units, file["x"].units = "degrees_north", "degrees_east"
    deck.run()
    assert_allclose(variable("out/P.nc", "P")[0, 0], RATE[0] / 400 * np.array([360, 1, 2]), 1e-6)


def test_a_grid_of_another_place_is_refused():
    deck = SmallDeck()
    for shift, column in ((5e5, 0), (-1000, 2)):
        deck.grid("Prec", RATE, x=X + shift)
        assert (
            f"Prec0.nc: Prec does not cover the watershed's row 0, column {column}"
            in deck.refusal()
        )
    with netCDF4.Dataset(deck.grid("Prec", RATE, x=[7, 8, 9]), "a") as file:
        file["x"].units = "degrees_east"
    assert "put both in one coordinate system" in deck.refusal()
    deck.grid("Prec", RATE)
    for path, name, meridian in (("watershed", "zone", -111), ("Prec0", "Prec", -117)):
        with netCDF4.Dataset(f"deck/{path}.nc", "a") as file:
            file.createVariable("crs", "i4").longitude_of_central_meridian = meridian
            file[name].grid_mapping = "crs"
    assert "has the longitude_of_central_meridian -117" in deck.refusal()


@pytest.mark.parametrize("outside", [0, -9999])
def test_the_zeros_of_a_mask_are_outside(outside):
    deck, inside = SmallDeck(), np.array([[1, 0, 0], [1, 1, 0]], bool)
    write_grid("deck/watershed.nc", "zone", np.where(inside, 1, outside))
    deck.run()
    assert (np.isfinite(variable("out/P.nc", "P")[0]) == inside).all()
    assert_allclose(variable("out/zones.nc", "P")[0], [3e-4], rtol=1e-6)

"""What the default physics makes of radiation."""

import datetime

import numpy as np
import pytest
from numpy.testing import assert_allclose
from small_deck import SmallDeck, noise

APRIL = datetime.datetime(2010, 4, 1)
SUNSHINE = 2500 * np.maximum(np.sin((np.arange(120) - 5.5) * np.pi / 12), 0)  # by hour


@pytest.mark.parametrize(("daily", "hours"), [(True, 24), (False, 24), (False, 6), (False, None)])
def test_a_record_of_sunshine_is_shared_among_its_steps_by_the_sun(daily, hours):
    deck = SmallDeck(APRIL, hours=1, daily=daily)
    deck.irad(1)
    means = SUNSHINE[:96].reshape(-1, hours or 24).mean(1)
    if hours:
        deck.text("Qsi", means, hours)
    else:
        deck.constant(Qsi=means[0])
    got = deck.run()["Qsi"]
    assert_allclose(got.reshape(len(means), -1).mean(1), means, atol=1e-5)
    assert not got.reshape(4, 24)[:, 20:].any()
    assert_allclose(got, SUNSHINE[:96], atol=150)
    assert deck.stderr == ""


def test_a_days_net_radiation_is_a_loss_at_night():
    deck, means = SmallDeck(APRIL, hours=1, daily=True), noise(4, 0, 300)
    deck.irad(3)
    deck.text("Qnet", means, 24)
    got = deck.run()["Qnet"].reshape(4, 24)
    assert_allclose(got.mean(1), means, atol=1e-5)
    assert (got[:, 0] < 0).all()


def test_a_sensors_offset_is_no_sun_and_another_clock_is_refused():
    deck = SmallDeck(APRIL, hours=1)
    deck.irad(1)
    deck.text("Qsi", SUNSHINE + 20, first=-1)
    assert deck.run()["Qsi"][0] == 0
    assert deck.run("--physics", "ueb")["Qsi"][0] == 20
    deck.text("Qsi", SUNSHINE, first=-17)
    assert "of Qsi comes with the sun down, and its peak is 7 h after noon" in deck.refusal()


@pytest.mark.parametrize("hours", [12, 24])
def test_a_long_step_has_the_days_sun_and_warmth_west_of_its_meridian_too(hours):
    def means(step):
        deck = SmallDeck(APRIL, hours=step, daily=True)
        deck.site(longitude=-5)
        got = deck.run()
        return got["Qsi"].mean(), got["Ta"].mean()

    assert_allclose(means(hours), means(1), rtol=0.01)


def test_a_calm_forest_shares_net_radiation_and_guesses_no_temperature():
    deck = SmallDeck(APRIL)
    deck.irad(3)
    deck.site(cc=0.7, lai=4, hcan=15)
    deck.constant(Qnet=-100, v=0, Prec=0)
    got = deck.run()
    assert ((got["NetRads"] > -50) & (got["NetRads"] < 0)).all()
    assert_allclose(got["Tc"], -4)
    assert deck.stderr == ""
    assert_allclose(deck.run("--physics", "ueb")["NetRads"], -100)
    assert "no temperature balanced" in deck.stderr

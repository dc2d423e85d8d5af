"""skerry.shallow_water."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import skerry
from skerry.shallow_water import Grid, Level, Model, Patch, Region, Wave

NODES = np.linspace(-2, 2, 49)
ISLANDS = 1.2 * np.sin(2.1 * NODES + 0.3) * np.cos(1.7 * NODES[:, None] + 0.4) - 0.3


def surge(**changes):
    case = {
        "max_level": 2,
        "bed": Grid(NODES, NODES, ISLANDS),
        "level": 0,
        "manning": 0.03,
        "boundaries": {"left": Wave([0, 0.3], [0, 0.2]), "right": Level(0.05), "top": "open"},
    }
    return Model((-2, 2), (-2, 2), (12, 6), **case | changes)


def test_a_dam_break_follows_ritter():
    lake = Patch(1, x=(0, 50))
    model = Model((0, 100), (0, 4), (50, 2), max_level=2, patches=[lake], arrival_change=1 / 9)
    model.advance_to(5)
    assert (model.time, model.volume()) == (5, pytest.approx(200, rel=1e-13))
    c = np.sqrt(9.81)
    for water in (model.cells(), model.raster(), model.gauges([40, 50, 60], 2)):
        exact = np.clip((2 * c - (water.x - 50) / 5) / (3 * c), 0, 1) ** 2
        assert np.abs(water.h - exact).mean() < 0.005
    assert model.gauges(50, 2).u == pytest.approx(2 * c / 3, rel=0.03)
    maps = model.maps()
    assert maps.max_depth.shape == (8, 200)
    # A ninth of the lake's depth travels at the speed c.
    assert maps.arrival_time[0, maps.x == 60.25] == pytest.approx(10.25 / c, rel=0.03)
    assert np.isnan(maps.arrival_time[:, -1]).all()


def test_steps_are_the_callers_and_the_volume_balances():
    model = surge(regions=[Region(x=(-2, 0), min_level=2)])
    first = model.volume()
    assert model.step() == model.time
    model.step(until=model.time + 1e-5)
    assert model.steps == 2
    model.advance_to(0.1)
    assert model.inflow > 0
    assert model.volume() == pytest.approx(first + model.inflow, rel=1e-13)
    cells = model.cells()
    assert set(cells.level[cells.x < 0]) == {2}


def test_a_bed_lies_the_same_as_pixels_and_as_a_grid_in_any_order():
    heights = np.arange(12.0).reshape(3, 4)
    x, y = np.arange(4) + 0.5, 2 * np.arange(3) + 1
    for bed in (heights, Grid(x, y, heights), Grid(x[::-1], y[::-1], heights[::-1, ::-1])):
        model = Model((0, 4), (0, 6), (4, 3), bed=bed)
        np.testing.assert_array_equal(model.maps().bed, heights)
        np.testing.assert_array_equal(model.gauges(x, y[:, None]).bed, heights)


@pytest.mark.parametrize("maps", [True, False])
def test_a_pickled_checkpoint_continues_bit_for_bit(maps):
    whole = surge(maps=maps)
    whole.advance_to(0.05)
    second = surge(maps=maps, restart=pickle.loads(pickle.dumps(whole.checkpoint())))
    whole.advance_to(0.1)
    second.advance_to(0.1)
    np.testing.assert_equal(tuple(second.checkpoint()), tuple(whole.checkpoint()))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"bed": np.ma.masked_less([[1, 2], [-9, 4]], 0)}, "bed at row 1, column 0 is nan"),
        ({"bed": [1, 2]}, "a number or a map"),
        ({"bed": Grid(NODES / 2, NODES, ISLANDS)}, "does not cover"),
        ({"bed": Grid(NODES**3, NODES, ISLANDS)}, "x of bed is not evenly spaced"),
        ({"boundaries": {"west": "open"}}, "'west' is not a side"),
        ({"boundaries": {"top": Level([1, 2])}}, "1 times and 2 values"),
        ({"patches": [Patch(1, centre=(0, 0))]}, "a centre and a radius"),
        ({"patches": [Patch(1, centre=(9, 9), radius=1)]}, "outside the domain"),
        ({"max_level": 1.5}, "max_level is 1.5"),
        ({"criterion": "jump"}, "not one of surface"),
        ({"restart": (1, 2, 3)}, "restart is"),
    ],
)
def test_a_wrong_argument_is_named(change, cause):
    with pytest.raises(skerry.InputError, match=cause):
        surge(**change)


def test_numpy_scalars_serve_as_arguments():
    cells, level = np.array([4, 2]), np.int64(1)
    region = Region(min_level=level)
    model = Model(
        np.arange(2), (0, 1), cells, max_level=level, regions=[region], level=np.float32(2)
    )
    assert (model.cells().h.size, model.volume()) == (32, 2)


def test_the_manuals_example_runs():
    page = (Path(__file__).parents[2] / "docs/shallow-water.md").read_text()
    (block,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    scope = {}
    exec(block, scope)
    assert 0.5 < scope["run_up"] < 2


def test_an_unstable_flow_names_its_place():
    with pytest.raises(skerry.Error, match="unstable at t = 0 s, x ="):
        surge(min_step=1).advance_to(1)

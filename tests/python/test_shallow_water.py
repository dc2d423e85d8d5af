"""skerry.shallow_water."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import skerry
from skerry import shallow_water as water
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
    for found in (model.cells(), model.raster(), model.gauges([40, 50, 60], 2)):
        exact = np.clip((2 * c - (found.x - 50) / 5) / (3 * c), 0, 1) ** 2
        assert np.abs(found.h - exact).mean() < 0.005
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
        ({"nodata": "fill"}, "not one of refuse, wall"),
        ({"coriolis": True}, "f in 1/s on a plane"),
        ({"manning": water.Classes([[1, 2]], {1: 0.1})}, "no value for the class 2"),
        ({"infiltration": 5}, "must be Losses or GreenAmpt"),
        ({"culverts": [water.Culvert((0, 0), (1, 1), width=1)]}, "either a diameter"),
        ({"sections": [[0, 1]]}, "must be rows of x and y"),
        ({"zones": [water.Zone(0.1, polygon={"type": "Point"})]}, "holds a Point"),
    ],
)
def test_a_wrong_argument_is_named(change, cause):
    with pytest.raises(skerry.InputError, match=cause):
        surge(**change)


def test_a_model_is_the_case_file_with_the_same_keys(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    weir, section = [[80, 0], [85, 80]], [[120, 0], [120, 80]]
    house = [[20, 20], [40, 20], [40, 35]]
    fault = water.Fault(60, 40, 10, 50, 30, 0.5, 10, 30, 90)
    Path("flow.csv").write_text("time_s,flow\n0,2\n20,9\n")
    Path("rain.csv").write_text("time_s,rain_mm_h\n5,90\n30,0\n")
    Path("case.toml").write_text(f"""
        domain = {{x = [0, 160], y = [0, 80], cells = [8, 4], max_level = 2}}
        physics = {{manning = 0.03, coriolis = 0.01}}
        zone = [{{polygon = {house}, raise = 2}}, {{x = [100, 160], manning = 0.06}}]
        fault = [{{{", ".join(f"{key} = {value}" for key, value in fault._asdict().items())}}}]
        inflow = [{{centre = [50, 60], radius = 6, discharge = 0.5}}]
        rain = {{rate_mm_h = "rain.csv"}}
        infiltration = {{conductivity_mm_h = 8, suction_m = 0.05, deficit = 0.1}}
        weir = [{{line = {weir}, crest = 0.15}}]
        culvert = [{{from = [70, 35], to = [95, 35], width = 1, height = 0.5}}]
        section = [{{line = {section}}}]
        time = {{end = 120, local_steps = false}}
        output = {{gauges_every = 120}}
        [boundary]
        left = {{discharge = "flow.csv"}}
        right = {{slope = 0.004}}
        stretch = [{{side = "top", x = [100, 140], kind = "outfall"}}]
    """)
    result = skerry.workflows.flood("case.toml")
    model = Model(
        (0, 160),
        (0, 80),
        (8, 4),
        max_level=2,
        manning=0.03,
        coriolis=0.01,
        zones=[water.Zone(raise_by=2, polygon=house), water.Zone(0.06, x=(100, 160))],
        faults=[fault],
        boundaries={"left": water.Discharge([2, 9], [0, 20]), "right": water.Slope(0.004)},
        stretches=[water.Stretch("top", (100, 140), "outfall")],
        inflows=[water.Inflow(0.5, centre=(50, 60), radius=6)],
        rain=water.Rain([90, 0], [5, 30]),
        infiltration=water.GreenAmpt(8, 0.05, 0.1),
        weirs=[water.Weir(weir, 0.15)],
        culverts=[water.Culvert((70, 35), (95, 35), width=1, height=0.5)],
        sections=[section],
        local_steps=False,
    )
    model.advance_to(120)
    np.testing.assert_array_equal(model.cells().h, result["cell_h"])
    for name, values in model.maps()._asdict().items():
        np.testing.assert_allclose(values, result[name.replace("bed", "mean_bed")], rtol=1e-7)
    for name, volume in list(model.balance()._asdict().items())[1:]:
        assert 0 < volume == result["balance_" + name][-1]
    assert model.balance().boundary_in == pytest.approx(5.5 * 20 + 9 * 100)
    assert model.volume() == pytest.approx(model.inflow)
    assert model.sections() == (result["section_discharge"][-1], result["section_volume"][-1])


def test_steady_rain_and_losses():
    model = Model((0, 2), (0, 1), (2, 1), rain=[[30, 30]], infiltration=water.Losses(5, 6))
    model.advance_to(3600)
    assert model.cells().h == pytest.approx(0.02, rel=1e-3)


def test_surveys_replace_the_bed_and_gaps_are_walls():
    survey = Grid([2.5, 3.5], [0.5, 1.5], np.ma.masked_equal([[-5, -5], [-5, 0]], 0))
    bed = np.full((2, 6), -1.0)
    bed[0, 5] = np.nan
    model = Model((0, 6), (0, 2), (6, 2), bed=bed, surveys=[survey], nodata="wall", level=0)
    expected = [[-1, -1, -5, -5, -1, np.nan], [-1, -1, -5, -1, -1, -1]]
    np.testing.assert_array_equal(model.maps().bed, expected)
    np.testing.assert_array_equal(model.maps().max_depth, np.negative(expected))


def test_classes_are_never_interpolated():
    """Friction alone slows each lane: 1/u grows by g n² t."""
    use = water.Classes([[1], [3]], {1: 0.02, 2: 0.5, 3: 0.08})
    sides = {"left": "open", "right": "open"}
    model = Model((0, 2000), (0, 40), (50, 8), manning=use, level=1, u=1, boundaries=sides)
    model.advance_to(30)
    slowed = 1 / (1 + 9.81 * np.array([0.02, 0.08]) ** 2 * 30)
    assert model.gauges(1000, [17, 23]).u == pytest.approx(slowed, rel=0.02)


def test_a_moving_bed_carries_the_water():
    lift = water.MovingBed([np.zeros((2, 2)), np.full((2, 2), 0.4)], [0, 2])
    model = Model((0, 8), (0, 8), (4, 4), bed=-3, level=0, moving_bed=lift)
    model.advance_to(3)
    assert model.gauges(3, 3).eta == pytest.approx(0.4)


def test_polygons_come_from_a_geo_interface():
    class Lakes:
        @property
        def __geo_interface__(self):
            rings = [[[a, a], [b, a], [b, b], [a, b], [a, a]] for a, b in ((1, 7), (3, 5))]
            lake = {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": rings}}
            return {"type": "FeatureCollection", "features": [lake]}

    assert Model((0, 8), (0, 8), (8, 8), patches=[Patch(1, polygon=Lakes())]).volume() == 32


def test_a_circle_on_the_sphere_has_its_radius_in_metres():
    lake = Patch(1, centre=(10, 60), radius=4e5)
    model = Model((0, 20), (55, 65), (100, 100), coordinates="sphere", patches=[lake])
    assert model.volume() == pytest.approx(np.pi * 4e5**2, rel=0.005)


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

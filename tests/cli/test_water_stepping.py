"""What batches of steps, local steps and a mesh that adapts now and then must not change."""

import numpy as np
import pytest
from floods import G, maps, run, strip, write_esri
from helpers import read_csv


def walled(level, **more):
    bed = write_esri(
        "bed.asc", lambda x, y: np.where(np.abs(x - 72.5) < 3, -9999, 0), (0, 160), (0, 40), 5
    )
    return {
        "domain": {"bed": bed, "nodata": "wall", "max_level": level},
        "time": {"end": 60},
    } | more


@pytest.mark.parametrize("level", [1, 3])
@pytest.mark.parametrize("reach", [70, 30], ids=["lake", "dam_break"])
@pytest.mark.parametrize("regions", [[], [{"max_level": 0}]], ids=["free", "capped"])
def test_a_wall_of_no_data_holds_while_the_mesh_adapts(level, reach, regions):
    patch = {"x": [0, reach], "level": 2}
    cells = run(walled(level, initial={"patch": [patch]}, adapt={"region": regions}))
    assert not cells["h"][cells["x"] > 70].any()
    assert cells["first_volume"] == pytest.approx(reach * 40 * 2)


@pytest.mark.parametrize(
    ("cell", "barrel", "area"), [(5, {"width": 3, "height": 2}, 6), (2, {"diameter": 1.5}, 1.767)]
)
def test_a_drowned_culvert_keeps_its_law_at_a_low_head(cell, barrel, area):
    bed = write_esri("bed.asc", lambda x, y: 9 * (np.abs(x - 30) < 5), (0, 60), (0, 20), cell)
    run(
        {
            "domain": {"bed": bed},
            "physics": {"manning": 0.03},
            "initial": {"level": 3},
            "boundary": {"left": {"level": 3.05}, "right": {"level": 3}},
            "culvert": [{"from": [22.6, 12.6], "to": [37.4, 12.6]} | barrel],
            "section": [{"line": [[6, 0], [6, 20]]}],
            "time": {"end": 200},
            "output": {"gauges_every": 100},
        }
    )
    passed = np.diff(read_csv("out/sections.csv")["volume_m3"])[-1]
    assert passed / 100 == pytest.approx(0.6 * area * np.sqrt(2 * G * 0.05), rel=0.1)


def test_rain_without_friction_runs_no_faster_than_it_can_fall():
    bed = write_esri("bed.asc", lambda x, y: -0.1 * x, (0, 100), (0, 20), 10)
    case = {"domain": {"bed": bed}, "rain": {"rate_mm_h": 1}, "boundary": {"right": "outfall"}}
    run(case | {"time": {"end": 300}})
    assert 5 < np.nanmax(maps()["max_speed"]) < np.sqrt(2 * G * 10)


@pytest.mark.parametrize("film", [0, 1e-4])
def test_local_steps_pile_up_no_water_at_a_front(film):
    def peaks(is_local):
        run(
            {
                "domain": strip(200, 0.5, [400, 1], 0),
                "initial": {"level": film, "patch": [{"x": [0, 50], "level": 1}]},
                "time": {"end": 15, "local_steps": is_local},
            }
        )
        return maps()["max_depth"]

    np.testing.assert_allclose(peaks(True), peaks(False), atol=0.005)

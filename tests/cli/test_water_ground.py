"""Ground and water that are finer than the cells, and the coordinates and gaps of inputs."""

from pathlib import Path

import netCDF4
import numpy as np
import pytest
from floods import command, run, write_esri, write_nodes
from helpers import read_csv, refusal, skerry

VALLEY = (0, 640), (0, 320)
MOMENT = {"end": 0.01}


def creek(x, y):
    return np.where((y > 90) & (y < 100), -2.0, 1.0)


def adaptive(bed):
    return {"bed": write_esri("bed.asc", bed, *VALLEY, 10), "cells": [8, 4], "max_level": 3}


def pond(x, y):
    return np.where((np.abs(x - 105) < 5) & (np.abs(y - 215) < 5), 3, -100)


@pytest.mark.parametrize(
    ("bed", "initial", "volume"),
    [
        (creek, lambda: {"level": 0}, 640 * 10 * 2),
        (creek, lambda: {"patch": [{"x": [0, 100], "level": 0}]}, 100 * 10 * 2),
        (creek, lambda: {"level": write_esri("level.asc", pond, *VALLEY, 10)}, 200),
        (creek, lambda: {"patch": [{"centre": [13, 17], "radius": 0.2, "level": 2}]}, 0.04 * np.pi),
    ],
)
def test_water_narrower_than_a_coarse_cell_is_there_at_the_start(bed, initial, volume):
    cells = run({"domain": adaptive(bed), "initial": initial(), "time": MOMENT})
    assert cells["first_volume"] == pytest.approx(volume, rel=1e-9 if volume > 1 else 0.04)


def test_a_rising_tide_finds_a_creek_narrower_than_a_coarse_cell():
    Path("tide.csv").write_text("time_s,eta_m\n0,-3\n600,0\n9000,0\n")
    case = {
        "domain": adaptive(creek),
        "physics": {"manning": 0.1},
        "boundary": {"right": {"level": "tide.csv"}},
        "time": {"end": 5400},
    }
    cells = run(case)
    assert np.sum(cells["h"] * cells["area"]) == pytest.approx(640 * 10 * 2, rel=0.02)
    assert "no water" not in skerry(*command(case | {"time": MOMENT})).stderr


def test_a_cell_has_the_mean_of_a_finer_grid_and_a_plane_stays_one():
    heights = np.random.default_rng(2).uniform(0, 3, (20, 40))
    bed = write_esri("bed.asc", lambda x, y: heights, (0, 40), (0, 20), 1)
    cells = run({"domain": {"bed": bed, "cells": [8, 4]}, "time": MOMENT})
    means = heights.reshape(4, 5, 8, 5).mean(axis=(1, 3))
    assert cells["bed"] == pytest.approx(means[cells["j"], cells["i"]], abs=1e-12)

    bed = write_nodes("bed.nc", lambda x, y: 0.3 * x - 0.2 * y, (0, 40), (0, 20), 1)
    cells = run({"domain": {"bed": bed, "cells": [27, 7]}, "time": MOMENT})
    assert cells["bed"] == pytest.approx(0.3 * cells["x"] - 0.2 * cells["y"], abs=1e-12)


@pytest.mark.parametrize("mark", [-100, None])
def test_a_finer_grid_of_levels_gives_a_lake_at_rest(mark):
    """Dry land has a level far below it, or its own height."""

    def bed(x, y):
        return 0.1 * (x - 23.3) + np.sin(x * y)

    def level(x, y):
        return np.where(bed(x, y) < 0, 0, bed(x, y) if mark is None else mark)

    case = {
        "domain": {"bed": write_esri("bed.asc", bed, (0, 40), (0, 20), 1), "cells": [10, 5]},
        "initial": {"level": write_esri("level.asc", level, (0, 40), (0, 20), 1)},
        "time": {"end": 10},
    }
    cells = run(case)
    assert cells["h"] == pytest.approx(np.maximum(-cells["bed"], 0), abs=1e-12)


LEVEES = {
    "on a face": (write_esri, 1, lambda x, y: np.abs(x - 100.5) < 2),
    "within a cell": (write_esri, 1, lambda x, y: np.abs(x - 103) < 1),
    "oblique": (write_esri, 1, lambda x, y: np.abs(x - 90 - 0.7 * y) < 1),
    "on nodes between centres": (write_nodes, 10, lambda x, y: x == 100),
}


def behind_levee(kind, level, **domain):
    write, step, is_levee = LEVEES[kind]
    bed = write("bed", lambda x, y: 3.0 * is_levee(x, y), (0, 200), (0, 40), step)
    case = {
        "domain": {"bed": bed, "cells": [5, 1], "max_level": 2} | domain,
        "physics": {"manning": 0.1},
        "boundary": {"left": {"level": level}},
        "time": {"end": 2400},
    }
    cells = run(case)
    assert cells["h"][cells["x"] < 70] == pytest.approx(level, rel=0.05)
    return cells["h"][cells["x"] > 140].mean()


@pytest.mark.parametrize("kind", LEVEES)
def test_a_levee_narrower_than_a_cell_holds(kind):
    assert behind_levee(kind, 2) == 0


def test_a_levee_is_overtopped_and_can_be_left_out():
    assert behind_levee("on a face", 3.5) == pytest.approx(3.5, rel=0.05)
    assert behind_levee("on a face", 2, crests=False) == pytest.approx(2, rel=0.05)


def test_a_gauge_stands_on_its_own_ground_whatever_the_mesh_is():
    case = {
        "domain": adaptive(lambda x, y: np.where(np.abs(y - 120) < 10, 0, 20)),
        "physics": {"manning": 0.05},
        "initial": {"patch": [{"x": [0, 80], "level": 1}]},
        "time": {"end": 600},
        "output": {"gauges_every": 20},
        "gauge": [{"x": 305, "y": 115}],
    }
    run(case)
    gauge = read_csv("out/gauges.csv")
    assert gauge["level"][0] < 3
    assert (gauge["dry"][0], gauge["dry"][-1]) == (1, 0)
    assert not gauge["bed_m"].any()
    assert 0.01 < gauge["eta_m"].max() < 1


FOOT = 1200 / 3937
GLOBE = (
    'GEOGCS["GCS_WGS_1984",DATUM["D_WGS_1984",SPHEROID["WGS_1984",6378137.0,298.257223563]],'
    'PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]]'
)


def utm(zone, unit='"Meter",1.0', easting=500000):
    return (
        f'PROJCS["WGS_1984_UTM_Zone_{zone}N",{GLOBE},PROJECTION["Transverse_Mercator"],'
        f'PARAMETER["False_Easting",{easting}],PARAMETER["False_Northing",0.0],'
        f'PARAMETER["Central_Meridian",{6 * zone - 183}],PARAMETER["Scale_Factor",0.9996],'
        f'PARAMETER["Latitude_Of_Origin",0.0],UNIT[{unit}]]'
    )


IN_FEET = utm(15, f'"Foot_US",{FOOT}', 1640416.667)
ARC_INFO = "Projection UTM\r\nZone 15\r\nDatum WGS84\r\nZunits {}\r\nUnits {}\r\nParameters\r\n"
BASIN = (0, 1000), (0, 500)


def basin(bed, **more):
    domain = {"bed": bed, "cells": [20, 10]} | more
    return {"domain": domain, "initial": {"level": 0}, "time": MOMENT}


def floor(x, y):
    return -10


@pytest.mark.parametrize(
    "write",
    [
        lambda *grid: write_esri("bed", *grid, prj=GLOBE),
        lambda *grid: write_esri("bed", *grid),
        lambda *grid: write_nodes("bed", *grid),
        lambda *grid: write_nodes("bed", *grid, crs_wkt=GLOBE),
        lambda *grid: write_nodes("bed", *grid, units="degrees"),
    ],
)
def test_a_grid_in_degrees_is_refused(write):
    bed = write(lambda x, y: -3000 + 1000 * (x + 75), (-75, -73), (-37, -35), 0.125)
    assert "in degrees" in refusal(*command(basin(bed)))


def test_a_steep_model_in_metres_runs_when_the_case_says_so():
    bed = write_esri("bed.asc", lambda x, y: -30 * x, (0, 2), (0, 1), 0.1)
    assert run(basin(bed, coordinates="plane"))["first_volume"] == pytest.approx(60)


def test_a_grid_in_feet_gives_the_flow_of_the_same_in_metres():
    def flow(unit, bed):
        patch = {"x": [0, 100 * FOOT / unit], "level": 1}
        case = basin(bed) | {"initial": {"level": 0, "patch": [patch]}, "time": {"end": 20}}
        return run(case)

    spans = [(0, high * FOOT) for _, high in BASIN]
    metres = flow(1, write_nodes("bed.nc", lambda x, y: -10 * FOOT, *spans, 50 * FOOT))
    in_feet = write_esri("bed.asc", floor, *BASIN, 50, IN_FEET)
    feet = flow(FOOT, {"file": in_feet, "scale": FOOT})
    assert feet["first_volume"] == pytest.approx(metres["first_volume"], rel=1e-10)
    assert feet["h"] == pytest.approx(metres["h"], rel=1e-9)
    with netCDF4.Dataset("out/maps.nc") as maps:
        assert (maps["x"][0], maps["x"].units) == (25, "US_survey_foot")
        assert "US survey foot" in maps[maps["max_depth"].grid_mapping].crs_wkt
    again = run(basin({"file": "out/maps.nc", "variable": "bed"}, x=[0, 1000], y=[0, 500]), out="b")
    assert again["first_volume"] == pytest.approx(5e6 * FOOT**3, rel=1e-6)
    assert "what its heights are in" in refusal(*command(basin(in_feet)))


HEIGHTS_IN_FEET = f',VERTCS["NAVD_1988",VDATUM["NAVD_1988"],UNIT["Foot_US",{FOOT}]]'


@pytest.mark.parametrize(
    ("prj", "volume"),
    [
        (ARC_INFO.format("NO", "METERS"), 5e6),
        (ARC_INFO.format("FEET", "METERS"), 5e6 * FOOT),
        (ARC_INFO.format("FEET", "FEET"), 5e6 * FOOT**3),
        (utm(15) + HEIGHTS_IN_FEET, 5e6 * FOOT),
    ],
)
def test_the_units_that_a_prj_file_states_are_taken(prj, volume):
    bed = write_esri("bed.asc", floor, *BASIN, 50, prj)
    assert run(basin(bed))["first_volume"] == pytest.approx(volume, rel=1e-5)


def test_web_mercator_is_not_taken_for_lengths_on_the_ground():
    north = round(6378137 * np.log(np.tan(np.radians(75))))  # 60 degrees, where lengths double
    bed = write_esri("bed.asc", floor, (0, 1000), (north, north + 500), 50)
    assert run(basin(bed, crs="EPSG:3857"))["first_volume"] == pytest.approx(5e6 / 4, rel=0.005)


def test_inputs_must_share_one_coordinate_system():
    def with_roughness(file, **domain):
        bed = write_esri("bed.asc", floor, *BASIN, 50, utm(15))
        return basin(bed, **domain) | {"physics": {"manning": file}}

    def roughness(zone):
        return write_nodes(
            "n.nc",
            lambda x, y: 0.03,
            *BASIN,
            50,
            grid_mapping_name="transverse_mercator",
            longitude_of_central_meridian=6.0 * zone - 183,
            latitude_of_projection_origin=0.0,
            scale_factor_at_central_meridian=0.9996,
            false_easting=5e5,
            false_northing=0.0,
            semi_major_axis=6378137.0,
            inverse_flattening=298.257223563,
        )

    same = write_esri("n.asc", lambda x, y: 0.03, *BASIN, 50, ARC_INFO.format("NO", "METERS"))
    assert run(with_roughness(same, crs="EPSG:32615"))["first_volume"] == pytest.approx(5e6)
    assert run(with_roughness(roughness(15)))["first_volume"] == pytest.approx(5e6)
    assert "n.nc is in" in refusal(*command(with_roughness(roughness(16))))
    other = write_esri("n.asc", lambda x, y: 0.03, *BASIN, 50, utm(16))
    assert "zone 16N, but" in refusal(*command(with_roughness(other)))
    Path("n.prj").write_text("https://example.org/crs")
    assert "n.prj" in refusal(*command(with_roughness(other)))


def with_levels(*levels, unit="m"):
    rows = "".join(f"{time},{level}\n" for time, level in enumerate(levels))
    Path("wave.csv").write_text(f"time_s,level ({unit})\n" + rows)
    return command(
        basin(-5, x=[0, 1000], y=[0, 500]) | {"boundary": {"left": {"level": "wave.csv"}}}
    )


@pytest.mark.parametrize("gap", [9999, -9999, 999, -999.9, -99999, 99, -32768, 1e20])
def test_a_gap_in_a_record_is_no_level(gap):
    assert "wave.csv, line 4" in refusal(*with_levels(0, 0.1, gap, 0.1))


def test_nines_among_their_like_are_levels():
    skerry(*with_levels(998.5, 999, 999.9, 999.5))
    skerry(*with_levels(0, 99, 0, unit="cm"))
    assert "line 3" in refusal(*with_levels(0, 9999, 10, unit="mm"))


def test_a_no_data_value_that_a_grid_does_not_declare_is_no_height():
    bed = write_nodes("bed.nc", lambda x, y: np.where(x == 500, -32768, -10), *BASIN, 50)
    assert "there is no value" in refusal(*command(basin(bed)))
    assert run(basin({"file": bed, "fill": -10}))["first_volume"] == pytest.approx(5e6)

"""Nested beds, walls, zones, land use, beds in degrees, deep levels, and beds shared by ranks."""

import struct
import zlib
from pathlib import Path

import netCDF4
import numpy as np
import pytest
from floods import G, command, final, run, write_esri, write_nodes
from helpers import needs_mpi, on_ranks, read_csv, refusal, skerry

MOMENT = {"end": 0.01}


def bilinear(values, xs, ys, x, y):
    rows = np.array([np.interp(x, xs, row) for row in values])
    return np.array([np.interp(y, ys, column) for column in rows.T]).T


def block_means(finest, weights, cells, max_level):
    """Of the finest cells that have a bed, for each cell of a mesh."""
    means = []
    for i, j, level in zip(cells["i"], cells["j"], cells["level"], strict=True):
        size = 1 << max_level - int(level)
        block = np.s_[j * size : (j + 1) * size, i * size : (i + 1) * size]
        own = np.where(np.isnan(finest[block]), 0, weights[block])
        means.append(
            np.sum(own * np.nan_to_num(finest[block])) / own.sum() if own.any() else np.nan
        )
    return np.array(means)


@pytest.mark.parametrize("coordinates", ["plane", "sphere"])
def test_a_cell_of_any_level_has_the_mean_of_its_finest_cells(coordinates):
    """A dry mesh of all levels, over a regional grid, a survey and two raised zones."""
    rng = np.random.default_rng(3)
    region, survey = rng.uniform(0, 500, (8, 9)), rng.uniform(0, 500, (5, 6))
    xs, ys = np.linspace(-3, 45, 9), np.linspace(31, 73, 8)
    write_nodes("region.nc", lambda x, y: region, (-3, 45), (31, 73), 6)
    write_nodes("survey.nc", lambda x, y: survey, (11.1, 21.1), (50.3, 58.3), 2)
    domain = {"x": [0, 40], "y": [35, 71], "cells": [5, 3], "max_level": 7}
    corner = {"polygon": [[2, 36], [30, 36], [2, 64]], "raise": 7}
    case = {
        "domain": domain | {"bed": ["region.nc", "survey.nc"], "coordinates": coordinates},
        "zone": [corner, {"x": [8.2, 33], "y": [40, 45.1], "raise": -2}],
        "adapt": {"region": [{"x": [11, 11.2], "y": [52, 52.2], "min_level": 7}]},
        "time": MOMENT,
        "output": {"raster_level": 0},
    }
    cells = run(case)
    assert set(cells["level"]) == set(range(8))

    x, y = (np.arange(640) + 0.5) / 16, 35 + (np.arange(384) + 0.5) * 36 / 384
    grid_x, grid_y = np.meshgrid(x, y)
    finest = np.where(
        (np.abs(grid_x - 16.1) < 5) & (np.abs(grid_y - 54.3) < 4),
        bilinear(survey, np.linspace(11.1, 21.1, 6), np.linspace(50.3, 58.3, 5), x, y),
        bilinear(region, xs, ys, x, y),
    )
    finest += 7 * ((grid_x > 2) & (grid_y > 36) & (grid_x + grid_y < 66))
    finest -= 2 * ((grid_x > 8.2) & (grid_x < 33) & (grid_y > 40) & (grid_y < 45.1))
    edges = np.sin(np.radians(np.linspace(35, 71, 385)))
    areas = np.diff(edges)[:, None] + 0 * x if coordinates == "sphere" else np.ones(finest.shape)
    assert cells["bed"] == pytest.approx(block_means(finest, areas, cells, 7), abs=1e-10)


def test_a_survey_gives_way_where_it_has_no_value():
    write_esri("region.asc", lambda x, y: -10, (0, 200), (0, 100), 50)
    write_esri("survey.asc", lambda x, y: np.where(x > 125, -9999, -4), (45, 155), (20, 60), 1)
    case = {"domain": {"bed": ["region.asc", "survey.asc"], "cells": [20, 10]}, "time": MOMENT}
    cells = run(case)
    share = np.clip(np.minimum(cells["x"] - 40, 130 - cells["x"]) / 10, 0, 1)
    expected = -10 + 6 * share * (np.abs(cells["y"] - 40) < 20)
    assert cells["bed"] == pytest.approx(expected, abs=1e-12)


def test_a_survey_outside_the_domain_is_named():
    near = write_esri("near.asc", lambda x, y: 5, (2, 6), (2, 6), 1)
    far = write_esri("far.asc", lambda x, y: 7, (20, 24), (2, 6), 1)

    def over(*beds):
        domain = {"x": [0, 8], "y": [0, 8], "cells": [8, 8], "bed": [1, *beds]}
        return command({"domain": domain, "initial": {"level": 2}, "time": MOMENT})

    assert "far.asc spans x from 20 to 24" in refusal(*over(far))
    (warning,) = skerry(*over(far, near)).stderr.splitlines()
    assert "far.asc lies outside the domain, and is not used" in warning
    assert sorted(final()["bed"]) == [1] * 48 + [5] * 16


def test_tiles_that_meet_leave_no_gap_and_others_are_refused():
    def plane(x, y):
        return 0.01 * x - 0.02 * y

    write_nodes("west.nc", plane, (2.5, 47.5), (2.5, 47.5), 5)
    write_nodes("east.nc", plane, (52.5, 97.5), (2.5, 47.5), 5)
    domain = {"bed": ["west.nc", "east.nc"], "x": [0, 100], "y": [0, 50], "cells": [80, 40]}
    cells = run({"domain": domain, "time": MOMENT})
    assert cells["bed"] == pytest.approx(plane(cells["x"], cells["y"]), abs=0.06)
    wider = {"domain": domain | {"x": [0, 110]}, "time": MOMENT}
    assert "no bed has a value at x = 10" in refusal(*command(wider))
    wider["domain"]["bed"] = [9, "west.nc", "east.nc"]
    cells = run(wider)
    assert np.all(cells["bed"][cells["x"] > 101] == 9)


def test_a_levee_holds_across_the_edge_of_a_survey():
    def levee(x, y):
        return 3.0 * (np.abs(x - 90 - 0.7 * y) < 1)

    tiles = [write_esri(f"{y}.asc", levee, (0, 200), (y, y + 20), 1) for y in (0, 20)]
    case = {
        "domain": {"bed": tiles, "y": [0, 40], "cells": [5, 1], "max_level": 2},
        "physics": {"manning": 0.1},
        "boundary": {"left": {"level": 2}},
        "time": {"end": 1200},
    }
    cells = run(case)
    assert cells["h"][cells["x"] < 70] == pytest.approx(2, rel=0.05)
    assert not cells["h"][cells["x"] > 140].any()


def catchment(values):
    return lambda x, y: np.where((x > 60) & (y > 40) | (x < 10), -9999, values(x, y))


@pytest.mark.parametrize(("cells", "max_level"), [([10, 8], 0), ([5, 4], 2), ([5, 2], 4)])
def test_cells_without_a_bed_are_walls(cells, max_level):
    """The roughness is cut to the same catchment."""
    span = (0, 100), (0, 80)
    write_esri("bed.asc", catchment(lambda x, y: -1 + 0.5 * np.sin(x * y)), *span, 5)
    write_esri("n.asc", catchment(lambda x, y: 0.03), *span, 5)
    domain = {"bed": "bed.asc", "cells": cells, "max_level": max_level}
    case = {"physics": {"manning": "n.asc"}, "initial": {"level": 0}, "time": {"end": 10}}
    assert 'nodata = "wall"' in refusal(*command(case | {"domain": domain}))
    case["domain"] = domain | {"nodata": "wall"}
    lake = run(case)
    is_solid = (lake["x"] > 60) & (lake["y"] > 40) | (lake["x"] < 10)
    assert np.array_equal(np.abs(lake["bed"]) < 2, ~is_solid)
    assert not lake["h"][is_solid].any()
    assert (lake["h"] + lake["bed"])[~is_solid] == pytest.approx(0, abs=1e-13)

    wet = run(case | {"rain": {"rate_mm_h": 360}})
    gain = np.sum(wet["h"] * wet["area"]) - wet["first_volume"]
    assert gain == pytest.approx(1e-3 * (90 * 80 - 40 * 40), rel=1e-6)
    write_esri("n.asc", lambda x, y: np.where(x < 30, -9999, 0.03), *span, 5)
    assert "n.asc, x = 12.5, y = 2.5: there is no value" in refusal(*command(case))


def roughness_of(case):
    """Friction alone slows each lane of a current: 1/u grows by g n^2 t."""
    case |= {
        "domain": {"x": [0, 2000], "y": [0, 40], "cells": [100, 8]},
        "initial": {"level": 1, "u": 1},
        "time": {"end": 30},
    }
    cells = run(case)
    middle = cells["i"] == 50
    return np.sqrt((cells["h"] / cells["qx"] - 1)[middle] / G / 30)[np.argsort(cells["j"][middle])]


def test_classes_of_land_use_are_never_interpolated():
    write_esri(
        "use.asc", lambda x, y: np.where(y < 20, 1, np.where(y < 40, 3, 7)), (0, 2000), (0, 60), 20
    )
    manning = {"file": "use.asc", "classes": {1: 0.02, 2: 0.5, 3: 0.08}}
    case = {"physics": {"manning": manning}}
    assert roughness_of(case) == pytest.approx([0.02] * 4 + [0.08] * 4, rel=0.01)
    write_esri("use.asc", lambda x, y: np.where(y % 5 < 1, 1, 3), (0, 2000), (0, 40), 1)
    assert roughness_of(case) == pytest.approx(0.068, rel=0.01)
    manning["classes"] = {1: 0.02}
    assert "use.asc, x = 0.5, y = 1.5: the class 3 is not" in refusal(*command(case))
    manning["classes"] = {"grass": 0.02}
    assert "classes.grass is no class" in refusal(*command(case))


def test_a_later_zones_roughness_wins():
    zones = [{"y": [10, 40], "manning": 0.08}, {"y": [20, 30], "manning": 0.04}]
    found = roughness_of({"physics": {"manning": 0.02}, "zone": zones})
    assert found == pytest.approx(np.repeat([0.02, 0.08, 0.04, 0.08], 2), rel=0.01)


def test_a_polygon_of_water_and_a_house_smaller_than_a_coarse_cell():
    corner = [[0, 0], [40, 0], [40, 24], [24, 24], [24, 40], [0, 40]]
    case = {
        "domain": {"x": [0, 64], "y": [0, 64], "cells": [2, 2], "max_level": 5},
        "zone": [{"x": [3, 6], "y": [3, 5], "raise": 0.4}] * 2,
        "initial": {"patch": [{"polygon": corner, "level": 1}]},
        "time": MOMENT,
    }
    assert run(case)["first_volume"] == pytest.approx(40 * 40 - 16 * 16 - 6 * 0.8, rel=1e-10)
    assert "needs manning or raise" in refusal(*command(case | {"zone": [{"x": [3, 6]}]}))


@pytest.mark.parametrize(
    "shape",
    [{"centre": [32, 32], "radius": 16}, {"polygon": [[16, 32], [32, 16], [48, 32], [32, 48]]}],
)
def test_a_region_refines_its_own_shape_and_not_the_box_around_it(shape):
    domain = {"x": [0, 64], "y": [0, 64], "cells": [16, 16], "max_level": 2}
    cells = run({"domain": domain, "adapt": {"region": [shape | {"min_level": 2}]}, "time": MOMENT})
    x, y = np.abs(cells["x"] - 32), np.abs(cells["y"] - 32)
    assert np.all(cells["level"][x + y < 15] == 2)
    assert np.all(cells["level"][np.minimum(x, y) > 14] < 2)


def test_the_finest_cells_are_the_beds_pixels_by_default():
    bed = write_esri("bed.asc", lambda x, y: x + y, (0, 160), (0, 80), 5)
    run({"domain": {"bed": bed, "x": [0, 120], "max_level": 2}, "time": MOMENT})
    with netCDF4.Dataset("out/final.nc") as file:
        assert (file.nx, file.ny) == (6, 4)


def ocean(lon, lat):
    return -3000 + 900 * np.sin(np.radians(7 * lon)) + 20 * lat


def write_globe(west, east):
    return write_nodes(f"{west}.nc", ocean, (west, east), (-40, 10), 1, units="degrees")


def write_wrapped():
    write_globe(150, 215)
    with netCDF4.Dataset("150.nc", "a") as file:
        file["x"][:] = (file["x"][:] + 180) % 360 - 180
    return "150.nc"


@pytest.mark.parametrize(
    ("write", "x"),
    [
        (lambda: write_globe(-180, 180), [160, 200]),
        (lambda: write_globe(-180, 179), [160, -160]),
        (lambda: write_globe(0, 359), [-200, -160]),
        (lambda: write_globe(-210, -150), [160, 200]),
        (lambda: [write_globe(150, 180), write_globe(-180, -150)], [160, 200]),
        (write_wrapped, [160, 200]),
        (lambda: write_esri("bed.asc", ocean, (-180.5, 179.5), (-40.5, 10.5), 1), [160, 200]),
    ],
)
def test_a_sea_across_the_date_line_whatever_the_longitudes_are(write, x):
    domain = {"coordinates": "sphere", "bed": write(), "x": x, "y": [-30, 0], "cells": [80, 60]}
    cells = run({"domain": domain, "initial": {"level": 0}, "time": {"end": 300}})
    lon, lat = np.arange(150, 216.0), np.arange(-40, 11.0)
    centres = 160.25 + np.arange(80) / 2, -29.75 + np.arange(60) / 2
    expected = bilinear(ocean(*np.meshgrid(lon, lat)), lon, lat, *centres)
    assert cells["bed"] == pytest.approx(expected[cells["j"], cells["i"]], abs=1e-9)
    assert cells["h"] + cells["bed"] == pytest.approx(0, abs=1e-10)


@pytest.mark.parametrize("more", [{"prj": "EPSG:32610"}, {}])
def test_a_grid_in_metres_is_refused_on_the_sphere(more):
    bed = write_esri("bed.asc", lambda x, y: -5, (0, 1000), (0, 500), 50, **more)
    case = {"domain": {"coordinates": "sphere", "bed": bed}, "time": MOMENT}
    assert "must be a longitude and a latitude" in refusal(*command(case))


def test_geoclaws_topography_has_its_numbers_before_their_names():
    head = "3 ncols\n2 nrows\n10.0 xlower\n20.0 ylower\n5.0 4.0 cellsize\n-99 nodata_value\n"
    Path("bed.tt3").write_text(head + "4 5 -99\n1 2 3\n")
    cells = run({"domain": {"bed": {"file": "bed.tt3", "fill": 6}}, "time": MOMENT})
    assert cells["bed"] == pytest.approx(1 + (cells["x"] - 10) / 5 + 3 * (cells["y"] - 20) / 4)


def test_twelve_levels_on_a_small_patch_of_a_lake_at_rest():
    """Its finest grid would have 2^32 cells."""
    bed = write_nodes("bed.nc", lambda x, y: -9 + np.sin(x * y), (-30, 1670), (-30, 1670), 100)
    case = {
        "domain": {"bed": bed, "x": [0, 1600], "y": [0, 1600], "cells": [16, 16], "max_level": 12},
        "initial": {"level": 0},
        "adapt": {
            "region": [{"centre": [770, 870], "radius": 0.2, "min_level": 12, "until": 0.02}]
        },
        "output": {"raster_level": 0},
    }
    for end in (0.01, 30):
        cells = run(case | {"time": {"end": end}})
        assert (cells["level"].max() == 12) == (end < 0.02)
        assert cells["h"] + cells["bed"] == pytest.approx(0, abs=1e-12)


def write_tiff(path, values):
    """Deflated strips of one row, and a world file."""
    rows, columns = values.shape
    strips = [zlib.compress(row.astype("<i2").tobytes(), 1) for row in values[::-1]]
    sizes = np.array([len(strip) for strip in strips], "<u4")
    starts = (8 + 8 * rows + np.cumsum(sizes) - sizes).astype("<u4")
    numbers = {256: columns, 257: rows, 258: 16, 259: 8, 262: 1, 278: 1, 339: 2}
    tags = [(tag, 3, 1, value) for tag, value in numbers.items()]
    tags += [(273, 4, rows, 8), (279, 4, rows, 8 + 4 * rows)]
    folder = struct.pack("<H", len(tags)) + b"".join(struct.pack("<HHII", *t) for t in sorted(tags))
    body = starts.tobytes() + sizes.tobytes() + b"".join(strips)
    Path(path).write_bytes(b"II*\0" + struct.pack("<I", 8 + len(body)) + body + folder + bytes(4))
    Path(path).with_suffix(".tfw").write_text(f"1\n0\n0\n-1\n0.5\n{rows - 0.5}\n")


def write_large(path, values):
    rows, columns = values.shape
    if path.endswith(".tif"):
        write_tiff(path, values)
    elif path.endswith(".nc"):
        write_nodes(path, lambda x, y: values, (0.5, columns - 0.5), (0.5, rows - 0.5), 1)
    else:
        head = f"ncols {columns}\r\nnrows {rows}\r\nxllcorner 0\r\nyllcorner 0\r\ncellsize 1\r\n"
        lines = (" ".join(map(str, row)) for row in values[::-1].tolist())
        Path(path).write_text(head + "\r\n".join(lines))


@needs_mpi
@pytest.mark.parametrize("names", [["bed.nc"], ["bed.asc", "bed.tif"]])
def test_ranks_read_large_beds_in_windows_and_get_the_same_bits(names):
    """A flood crosses beds of over 2^22 nodes, so its cells change ranks, and it is restarted."""
    x, y = np.meshgrid(np.arange(2560), np.arange(1664))
    values = (np.abs(y - 800) - x / 3 + 40 * np.sin(x / 9) * np.sin(y / 7)).astype(int)
    values[(x > 900) & (x < 1000) & (y > 700) & (y < 850)] = -32768
    for name, own in zip(names, [values, np.where(x < 700, values + 3, -32768)], strict=False):
        write_large(name, own)
    domain = {"x": [0, 2560], "y": [0, 1664], "cells": [40, 26], "max_level": 3, "nodata": "wall"}
    case = {
        "domain": domain | {"bed": [{"file": name, "scale": 0.1} for name in names]},
        "initial": {"patch": [{"x": [600, 800], "level": -10}]},
        "adapt": {"tolerance": 1},
        "time": {"end": 20},
        "output": {"gauges_every": 5, "raster_level": 1},
        "gauge": [{"x": 2204, "y": 804}],
    }
    skerry(*command(case, "one"))
    on_ranks(3, *command(case), "--stop-at", 10)
    on_ranks(2, *command(case), "--restart", "out/checkpoint.nc")
    one, many = final("one"), final()
    for field in ("i", "j", "bed", "h", "qx"):
        np.testing.assert_array_equal(many[field], one[field])
    under_gauge = 0.1 * values[800:808, 2200:2208].mean()
    assert read_csv("out/gauges.csv")["bed_m"] == pytest.approx(under_gauge, rel=1e-8)

"""Polygons and lines of `mesh run`, from lists, GeoJSON and shapefiles."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest
from floods import command, rows, run, strip
from helpers import refusal

WGS84 = (
    'GEOGCS["GCS_WGS_1984",DATUM["D_WGS_1984",SPHEROID["WGS_1984",6378137.0,298.257223563]],'
    'PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]]'
)


def ring(x, y, side):
    """Clockwise, as a shapefile has its outlines."""
    return [[x, y], [x, y + side], [x + side, y + side], [x + side, y], [x, y]]


LAKES = [[ring(1, 1, 8), ring(3, 3, 2)[::-1]], [ring(11, 2, 3)]]
AREA = 64 - 4 + 9


def lake(polygon, **domain):
    return {
        "domain": strip(16, 16, [16, 16]) | domain,
        "initial": {"patch": [{"polygon": polygon, "level": 1}]},
        "time": {"end": 1e-3},
    }


def geojson(*geometries, **members):
    features = [{"type": "Feature", "properties": {}, "geometry": g} for g in geometries]
    whole = {"type": "FeatureCollection", "features": features} | members
    Path("shape.geojson").write_text(json.dumps(whole))
    return "shape.geojson"


def polygon(rings):
    return {"type": "Polygon", "coordinates": rings}


def named(name):
    return {"type": "name", "properties": {"name": name}}


def shapefile(polygons):
    """After ESRI's Shapefile Technical Description. Lengths count words of 16 bits."""
    records, index = b"", b""
    for number, rings in enumerate(polygons, 1):
        starts, points = np.cumsum([0, *map(len, rings)])[:-1], np.concatenate(rings)
        box = [*points.min(axis=0), *points.max(axis=0)]
        body = struct.pack("<i4d2i", 5, *box, len(rings), len(points))
        body += starts.astype("<i4").tobytes() + points.astype("<f8").tobytes()
        index += struct.pack(">2i", 50 + len(records) // 2, len(body) // 2)
        records += struct.pack(">2i", number, len(body) // 2) + body
    for suffix, rest in ((".shp", records), (".shx", index)):
        head = struct.pack(">i20xi", 9994, 50 + len(rest) // 2)
        Path("shape" + suffix).write_bytes(
            head + struct.pack("<2i4d32x", 1000, 5, 0, 0, 16, 16) + rest
        )
    return "shape.shp"


@pytest.mark.parametrize(
    "write",
    [
        lambda: geojson(polygon(LAKES[0]), None, polygon(LAKES[1])),
        lambda: geojson({"type": "MultiPolygon", "coordinates": LAKES}, polygon([ring(1, 1, 2)])),
        lambda: geojson(*map(polygon, LAKES), crs=named("urn:ogc:def:crs:EPSG::32632")),
        lambda: shapefile(LAKES),
        lambda: shapefile([LAKES[0] + LAKES[1]]),
    ],
)
def test_a_files_polygons_keep_their_holes_and_parts(write):
    assert run(lake(write(), crs="EPSG:32632"))["first_volume"] == AREA


def test_a_file_in_another_system_is_refused():
    other = geojson(polygon(LAKES[0]), crs=named("EPSG:32633"))
    assert "UTM zone 33N, but the domain in" in refusal(*command(lake(other, crs="EPSG:32632")))
    Path("shape.prj").write_text(WGS84)
    assert "but the domain in lengths" in refusal(*command(lake(shapefile(LAKES))))
    far = lake(geojson(polygon(LAKES[0])), x=[5e5, 6e5])
    assert "if those are degrees" in refusal(*command(far))


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda: geojson(), "holds no polygon"),
        (lambda: geojson({"type": "Point", "coordinates": [1, 1]}), "feature 1 is a POINT"),
        (lambda: geojson(polygon(LAKES[0]), polygon(ring(1, 1, 1))), "wrong brackets"),
        (lambda: geojson(polygon([ring(1, 1, 8), [[2, 2], [3], [3, 3]]])), "wrong brackets"),
        (
            lambda: geojson(
                polygon(LAKES[0]), crs={"type": "link", "properties": {"href": "a.prj"}}
            ),
            "has no EPSG code",
        ),
        (lambda: "case.toml", "neither GeoJSON nor a shapefile"),
        (lambda: "/vsizip/a.zip/a.shp", "No such file"),
        (lambda: [[1, 1], [5, 5], [1, 1]], "at least 3 corners"),
        (lambda: [[1, 1], [5, 5, 0], [1, 5]], "of the form [x, y]"),
    ],
)
def test_a_wrong_polygon_is_named(write, cause):
    message = refusal(*command(lake(write())))
    assert "line 2: initial.patch.polygon" in message
    assert cause in message


def test_a_shapefile_must_be_whole():
    case = command(lake(shapefile(LAKES)))
    Path("shape.shp").write_bytes(Path("shape.shp").read_bytes()[:-20])
    assert "damaged" in refusal(*case)
    Path("shape.shx").unlink()
    assert "shape.shx" in refusal(*case)


def test_lines_come_from_a_file():
    ends = [[[4, 0], [4, 16]], [[12, 0], [12, 16]]]
    both = geojson({"type": "MultiLineString", "coordinates": ends})
    case = lake(ring(4, 0, 8)) | {"time": {"end": 5}, "output": {"gauges_every": 5}}
    cells = run(case | {"weir": [{"line": both, "crest": 2}]})
    assert set(cells["x"][cells["h"] > 0]) == set(np.arange(4.5, 12))
    assert "has 2 lines" in refusal(*command(case | {"section": [{"line": both}]}))
    one = geojson({"type": "LineString", "coordinates": ends[1]})
    cells = run(case | {"section": [{"name": "a", "line": one}]})
    assert rows("sections", "a")["volume_m3"][-1] == pytest.approx(
        cells["h"][cells["x"] > 12].sum()
    )


def test_on_the_sphere_a_radius_is_in_metres_and_longitudes_go_round():
    cells = run(
        {
            "domain": {
                "coordinates": "sphere",
                "x": [180, 200],
                "y": [55, 65],
                "cells": [100, 100],
            },
            "physics": {"earth_radius": 3e6},
            "initial": {"patch": [{"centre": [-170, 60], "radius": 2e5, "level": 1}]},
            "gauge": [{"name": "a", "x": -170, "y": 60}],
            "time": {"end": 1},
            "output": {"gauges_every": 1},
        }
    )
    assert cells["first_volume"] == pytest.approx(
        2 * np.pi * 9e12 * (1 - np.cos(2e5 / 3e6)), rel=0.005
    )
    assert rows("gauges", "a")["depth_m"][0] == 1


def ocean(x, patch):
    domain = {"coordinates": "sphere", "bed": -1, "x": x, "y": [-10, 10], "cells": [72, 4]}
    return {"domain": domain, "initial": {"patch": [patch | {"level": 0}]}, "time": {"end": 1}}


def test_a_polygon_takes_the_short_way_over_the_date_line():
    def volume(east):
        corners = [[175, -5], [east, -5], [east, 5], [175, 5]]
        return run(ocean([160, 200], {"polygon": corners}))["first_volume"]

    assert volume(-175) == volume(185) == pytest.approx(111195**2 * 100, rel=0.01)


def test_a_shape_over_the_seam_of_a_whole_globe_is_refused():
    assert "two parts" in refusal(*command(ocean([-180, 180], {"x": [160, 200]})))


def test_a_file_of_weirs_may_reach_beyond_the_domain():
    lines = [[[5, 0], [5, 4]], [[50, 0], [50, 4]]]
    Path("weirs.geojson").write_text(json.dumps({"type": "MultiLineString", "coordinates": lines}))
    case = {
        "domain": {"x": [0, 10], "y": [0, 4], "cells": [10, 4]},
        "initial": {"patch": [{"x": [0, 5], "level": 1}]},
        "weir": [{"line": "weirs.geojson", "crest": 2}],
        "time": {"end": 5},
    }
    cells = run(case)
    assert cells["h"] == pytest.approx(1.0 * (cells["x"] < 5))


def test_a_shape_outside_the_domain_is_set_beside_its_extent():
    case = lake(ring(1, 1, 2)) | {"inflow": [{"centre": [151, -33], "radius": 1, "discharge": 1}]}
    assert "which has x from 0 to 16 and y from 0 to 16" in refusal(*command(case))

"""Shapes and lines that reach over the date line or out of the domain."""

import json
from pathlib import Path

import pytest
from floods import command, run
from helpers import refusal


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

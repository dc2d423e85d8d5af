"""`skerry basin init`: areas against counts of cells, and the sun against its geometry."""

import http.server
import os
import threading
from pathlib import Path

import numpy as np
import pytest
from basins import (
    CELL,
    at,
    box,
    climate,
    configure,
    init,
    init_command,
    output,
    valley,
    variable,
    write_dem,
    write_grid,
    write_polygon,
    write_weather,
)
from helpers import is_png, read_csv, refusal, skerry


def area(folder="b"):
    return read_csv(f"{folder}/gauges.csv")["area_km2"]


def test_the_basin_holds_the_cells_that_drain_to_the_outlet():
    done = init("--plot", "map.png", outlet=at(35, 22))  # beside the stream
    mask = variable("b/basin.nc", "mask") == 1
    assert mask[4:33, 6:35].all()
    assert mask.sum() == mask[2:36, 4:37].sum()
    assert area() == pytest.approx(mask.sum() / 100)
    assert (variable("b/basin.nc", "d8")[10, [19, 20, 21]] == [1, 4, 16]).all()
    units, of_cell = read_csv("b/units.csv"), variable("b/basin.nc", "unit")
    for unit, elevation in zip(units["unit"], units["elevation_m"], strict=True):
        assert valley()[of_cell == unit].mean() == pytest.approx(elevation)
    assert not done.stderr
    assert is_png("map.png")


def test_hollows_and_holes_lose_no_water():
    init(folder="plain")
    heights = valley()
    heights[20, 19:22] += 12
    heights[25:27, 19:22] = np.nan
    assert "6 cell(s) in the basin have no data" in init(dem=write_dem(heights)).stderr
    assert area() == pytest.approx(area("plain"))


def test_deep_hollows_and_the_edge_are_named():
    heights = valley()
    heights[20, 17:24] += 60
    assert "hollows deeper than 20 m" in init(dem=write_dem(heights)).stderr
    assert "touches the edge" in init(dem=write_dem(valley()[:, 10:]), outlet=at(35, 10)).stderr


def test_an_outline_with_a_hole_overrules_the_divide_and_gives_the_outlet():
    outline = write_polygon("o.json", box(1000, 500, 3100, 3000), box(1200, 2000, 1500, 2400))
    dem = write_dem(valley())
    done = skerry("basin", "init", "b", "--dem", dem, "--outline", outline, "--latlon", "46,8")
    assert "the outline is followed" in done.stderr
    gauges = read_csv("b/gauges.csv")
    assert (gauges["x"], gauges["y"], gauges["area_km2"]) == pytest.approx((2050, 550, 5.25 - 0.12))


def test_an_outline_in_degrees_serves_a_projected_dem():
    """On the equator at UTM's central meridian, 0.01 degrees are 1112.7 m by 1105.3 m."""
    dem = write_dem(valley(), corner=(497950, -2000))
    Path("dem.prj").write_text("EPSG:32631")
    outline = write_polygon("o.json", box(2.99, -0.01, 3.01, 0.01))
    done = skerry("basin", "init", "b", "--dem", dem, "--outline", outline)
    assert area() == pytest.approx(2.3 * 2.2)
    assert ",3.00" in done.stdout


def test_a_datum_shift_downloads_no_grid_where_proj_may_use_the_network():
    asked = []

    class Server(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    dem = write_dem(valley(), corner=(497950, 4425500))
    Path("dem.prj").write_text("EPSG:26713")  # on NAD27, whose best shift needs a grid
    outline = write_polygon("o.json", box(-105.01, 39.99, -104.99, 40.01))
    with http.server.HTTPServer(("127.0.0.1", 0), Server) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = os.environ | {
            "PROJ_NETWORK": "ON",
            "PROJ_NETWORK_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "PROJ_USER_WRITABLE_DIRECTORY": os.getcwd(),
        }
        skerry("basin", "init", "b", "--dem", dem, "--outline", outline, env=environment)
        server.shutdown()
    assert not asked
    assert area() == pytest.approx(1.707 * 2.220, rel=0.11)  # a row and a column of cells


def test_a_netcdf_dem_in_degrees_and_feet():
    init(folder="plain")
    axes = {
        "lat": (60.02 - 0.001 * np.arange(40), {"units": "degrees_north"}),
        "lon": (-120 + 0.001 * np.arange(41), {"units": "degrees_east"}),
    }
    write_grid("dem.nc", axes, {"z": (valley() / 0.3048, {"units": "ft"})})
    skerry("basin", "init", "b", "--dem", "dem.nc", "--outlet", "-119.98,59.985")
    assert area() == pytest.approx(area("plain") * 1.1141 * 0.5580, rel=0.03)
    assert variable("b/basin.nc", "elevation") == pytest.approx(valley())


def test_a_dem_in_feet_must_say_what_its_heights_are_in():
    dem = write_dem(valley(), corner=(3e6, 1.5e6))
    Path("dem.prj").write_text("EPSG:2232")
    flags = ["basin", "init", "b", "--dem", dem, "--outlet", "3002050,1500450"]
    assert "--dem-unit" in refusal(*flags)
    skerry(*flags, "--dem-unit", "ft")
    assert area() == pytest.approx(variable("b/basin.nc", "mask").sum() * 0.03048**2, rel=1e-4)
    assert variable("b/basin.nc", "elevation") == pytest.approx(0.3048 * valley())


def test_slope_and_sun_of_a_plane():
    """A plane that falls 20 degrees to the south sees the sun as level ground does at 26 N."""
    heights = 3000 - np.tan(np.radians(20)) * CELL * np.indices((40, 41))[0]
    init("--outline", write_polygon("o.json", box(1000, 400, 3000, 3000)), dem=write_dem(heights))
    units = read_csv("b/units.csv")
    assert units["slope"] == pytest.approx(20)
    assert units["aspect"] == pytest.approx(180)
    at_equinox = variable("b/basin.nc", "hru_illumination")[:, 6].mean(axis=1)
    assert at_equinox == pytest.approx(
        np.cos(np.radians(26)) / np.pi / np.cos(np.radians(20)), rel=0.01
    )


def test_a_wall_to_the_south_takes_the_winter_sun():
    """From the basin it rises 27 degrees or more. The noon sun is at 20.6 in midwinter."""
    heights = 1000.0 + 0.01 * np.indices((40, 41))[0]
    heights[30:] += 500
    outline = write_polygon("o.json", box(1800, 1200, 2300, 1900))
    init("--outline", outline, dem=write_dem(heights), outlet=at(22))
    at_noon = variable("b/basin.nc", "hru_illumination")[0, :, 12]
    assert at_noon[0] == 0
    assert at_noon[-1] == pytest.approx(np.sin(np.radians(90 - 46 + 23.4)), rel=0.02)


def test_nested_gauges_share_their_water():
    init("--outlet", at(18), "--weather", write_weather(climate(1)))
    gauges, units = read_csv("b/gauges.csv"), read_csv("b/units.csv")
    assert list(gauges["gauge"]) == ["outlet", "outlet-2"]
    assert units["area_km2"].sum() == pytest.approx(area()[0])
    assert units["area_km2"][units["gauge"] == "outlet-2"].sum() == pytest.approx(area()[1])
    skerry("basin", "run", "b")
    lower, upper = output("flow")["simulated_m3s"].reshape(-1, 2).sum(axis=0)
    assert upper / lower == pytest.approx(area()[1] / area()[0], rel=0.05)


def test_the_terrain_serves_runoff_as_a_network():
    init()
    Path("in.csv").write_text(
        "time,water_input_mm,pet_mm\n" + "".join(f"2020-05-{k:02},8.64,0\n" for k in range(1, 9))
    )
    soil = ["uztwm", "uzfwm", "lztwm", "lzfsm", "lzfpm", "pctim", "uzk", "lzsk", "lzpk"]
    rest = ["adimp", "zperc", "rexp", "pfree", "rserv", "riva", "side"]
    rows = [f"{name},1" for name in soil] + [f"{name},0" for name in rest]
    Path("soil.csv").write_text("\n".join(["name,value", *rows]))
    skerry("runoff", "in.csv", "--params", "soil.csv", "--network", "b/basin.nc", "-o", "q.csv")
    assert read_csv("q.csv")["discharge_m3s"][-1] == pytest.approx(0.1 * area()[0], rel=0.01)


def test_an_edited_outlet_needs_another_init_which_keeps_what_was_there():
    init("--weather", write_weather(climate(1)))
    before = area()
    config = Path("b/basin.toml")
    config.write_text(config.read_text().replace("y = 450", "y = 2150"))
    configure("[run]", "members = 7")
    assert "skerry basin init" in refusal("basin", "run", "b")
    skerry("basin", "init", "b")
    assert area() < 0.6 * before
    skerry("basin", "run", "b/basin.toml")
    init()
    assert "members = 7" in Path("b/earlier-1/basin.toml").read_text()


def test_every_key_that_the_file_lists_is_read():
    init("--weather", write_weather(climate(1)))
    expected = (skerry("basin", "run", "b"), output("flow"))[1]["simulated_m3s"]
    head, rest = Path("b/basin.toml").read_text().split("[parameters]")
    rest = rest.split("# Observations of snow")[0]
    keys = [line[2:] if " = " in line else line for line in rest.splitlines()]
    Path("b/basin.toml").write_text(head + "[parameters]" + "\n".join(keys))
    skerry("basin", "run", "b")
    assert (output("flow")["simulated_m3s"] == expected).all()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--outlet", "9000,100"], "lies outside dem.asc"),
        (["--outlet", at(35, 21)], "the same cell"),
        (["--outlet", "5"], "X,Y"),
        (["--gauge", "a", "--gauge", "b"], "once for each --outlet"),
        (["--outline", "far.json"], "outside dem.asc"),
        (["--outline", "corner.json"], "km outside corner.json"),
        (["--lapse-rate", "-65"], "--lapse-rate"),
    ],
)
def test_wrong_options_are_refused(flags, cause):
    write_polygon("far.json", box(1000, 1000, 9000, 3000))
    write_polygon("corner.json", box(100, 3000, 900, 3900))
    assert cause in refusal(*init_command(*flags))


def test_a_dem_without_a_system_needs_a_place():
    dem = write_dem(valley())
    assert "--latlon" in refusal("basin", "init", "b", "--dem", dem, "--outlet", at(35))

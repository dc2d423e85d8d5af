"""Networks as terrain programs write them."""

from pathlib import Path

import netCDF4
import numpy as np
import pytest
from ensembles import SOIL, basin, merged, run, write_config
from helpers import read_csv, refusal, skerry

COMMAND = ["runoff", "forcing.csv", "--params", SOIL, "-o", "out.csv", "--network", "d8.nc"]
ROW, COLUMN = np.indices((5, 5))
SIDE = COLUMN - 2
ESRI = np.select([SIDE < 0, SIDE > 0], [1, 16], 4)  # a valley that drains south
CODES = {"whitebox": 2 * ESRI, "taudem": np.select([SIDE < 0, SIDE > 0], [1, 5], 7)}
HEIGHTS = 1500 + 100 * abs(SIDE) - 20 * ROW
Y, X = -1000.0 * np.arange(5), 1000.0 * np.arange(5)


def write_network(y=Y, x=X, attributes=None, units=None, **maps):
    with netCDF4.Dataset("d8.nc", "w") as file:
        for name, values in (("y", y), ("x", x)):
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", name)[:] = values
        for name, values in maps.items():
            file.createVariable(name, "f8", ("y", "x"), fill_value=-1)[:] = values
        for name, unit in (units or {}).items():
            file[name].units = unit
        file.setncatts(attributes or {})


@pytest.fixture(autouse=True)
def storm(tmp_path):
    rows = [f"2012-09-01T{hour:02}:00,{30 * (hour < 4)},0\n" for hour in range(24)]
    Path(tmp_path, "forcing.csv").write_text("time,water_input_mm,pet_mm\n" + "".join(rows))


def routed(*flags, **network):
    write_network(**network)
    skerry(*COMMAND, *flags)
    return read_csv("out.csv")["discharge_m3s"]


def area_km2():
    table = read_csv("out.csv")
    return 3.6 * table["discharge_m3s"].sum() / table["flow_mm"].sum()


@pytest.mark.parametrize("name", CODES)
def test_other_programs_codes_are_never_read_as_esris(name):
    np.testing.assert_equal(routed("--d8", name, d8=CODES[name]), routed(d8=ESRI))
    for maps in ({}, {"elevation": HEIGHTS}):
        write_network(d8=CODES[name], **maps)
        assert f"set --d8 to {name}" in refusal(*COMMAND)


def test_codes_that_lead_uphill_are_refused_unless_they_are_stated():
    network = {"d8": ESRI, "elevation": -HEIGHTS}
    write_network(**network)
    assert "set --d8 to" in refusal(*COMMAND)
    routed("--d8", "esri", **network)
    assert area_km2() == pytest.approx(25)


def test_slopes_come_from_the_elevation():
    channels = np.where(SIDE == 0, 0.002, 0.01)
    given = routed(d8=ESRI, channel_slope=channels, hill_slope=np.full((5, 5), 0.01))
    np.testing.assert_allclose(routed(d8=ESRI, elevation=HEIGHTS / 10), given)
    in_other_units = routed(
        d8=ESRI,
        elevation=HEIGHTS / 3.048,
        hill_slope=np.full((5, 5), np.degrees(np.arctan(0.01))),
        drainage_density_per_m=np.full((5, 5), 2.5),
        units={"elevation": "ft", "hill_slope": "degrees", "drainage_density_per_m": "km-1"},
    )
    np.testing.assert_allclose(in_other_units, given)


def test_cells_that_point_over_the_divide_still_feed_their_basin():
    codes = ESRI.copy()
    codes[0, :2] = [-1, 64]
    routed(d8=codes)
    assert area_km2() == pytest.approx(24)
    routed(d8=np.pad(ESRI[1:4, 1:4], 1))  # 0 around the basin
    assert area_km2() == pytest.approx(10)


def test_a_tile_of_several_basins_needs_its_gauge():
    codes = np.where(COLUMN == 4, 4, ESRI)
    write_network(d8=codes)
    assert "only 20 of 25 cells drain to the largest outlet, in row 4, column 2" in refusal(
        *COMMAND
    )
    routed(d8=codes, attributes={"gauge_row": 4, "gauge_column": 4})
    assert area_km2() == pytest.approx(5)


def test_coordinates_without_a_unit():
    routed(d8=ESRI, y=60.02 + Y / 1e5, x=10 + X / 1e5)
    assert area_km2() == pytest.approx(25 * 1.11195**2 / 2)
    write_network(d8=ESRI, y=np.arange(5), x=np.arange(5))
    assert "y and x count cells" in refusal(*COMMAND)


def test_a_network_is_placed_on_the_watershed_by_its_coordinates():
    config = merged(basin(), observe=None, run={"end": "2009-10-11", "members": 1})
    with netCDF4.Dataset("deck/watershed.nc", "a") as file:
        y, x, codes = (file[name][:] for name in ("y", "x", "d8"))
        file.setncatts({"gauge_row": 19, "gauge_column": 20})
    run(config, out="plain")
    config = merged(config, runoff={"network": "d8.nc", "d8": "whitebox"})
    gauge = {"gauge_row": 20, "gauge_column": 15}
    write_network(y[::-1], x[5:], gauge, d8=2 * codes[::-1, 5:])
    run(config)
    assert Path("out/discharge.csv").read_text() == Path("plain/discharge.csv").read_text()
    write_network(y, x + 5e5, d8=2 * codes)
    assert "d8.nc" in refusal(*write_config(config))


def write_ascii(path, values, west=-500, south=-4500, size=1000):
    rows, columns = values.shape
    header = f"ncols {columns}\nnrows {rows}\nxllcorner {west}\nyllcorner {south}\ncellsize {size}"
    np.savetxt(path, values, "%g", header=header, comments="")
    return path


def test_rasters_of_codes_and_heights_route_as_their_netcdf_does():
    wanted = routed(d8=ESRI, elevation=HEIGHTS)
    finer = write_ascii("dem.asc", np.kron(HEIGHTS, np.ones((3, 3))), size=1000 / 3)
    command = [
        *COMMAND[:-1],
        write_ascii("d8.asc", np.pad(ESRI, 1, constant_values=-9999), -1500, -5500),
    ]
    skerry(*command, "--dem", finer)
    np.testing.assert_allclose(read_csv("out.csv")["discharge_m3s"], wanted)
    assert "does not cover the basin's row 1, column 1" in refusal(
        *command, "--dem", write_ascii("dem.asc", HEIGHTS, west=500)
    )


def test_a_raster_in_degrees_has_its_true_area():
    skerry(*COMMAND[:-1], write_ascii("d8.asc", ESRI, 10, 59.975, 0.01))
    assert area_km2() == pytest.approx(25 * 1.112**2 / 2, rel=1e-3)


def test_an_outlet_beside_the_stream_is_moved_onto_it():
    command = [*COMMAND[:-1], write_ascii("d8.asc", ESRI), "--outlet"]
    skerry(*command, "3000,-2000")
    assert area_km2() == pytest.approx(15)
    assert "--outlet -9000,0 lies outside" in refusal(*command[:-1], "--outlet=-9000,0")


def test_a_raster_under_a_snow_model_is_placed_by_its_coordinates():
    config = merged(basin(), observe=None, run={"end": "2009-10-20", "members": 1})
    run(config, out="netcdf")
    with netCDF4.Dataset("deck/watershed.nc") as file:
        codes, y, x = (np.asarray(file[name][:]) for name in ("d8", "y", "x"))
    codes = codes if y[0] > y[1] else codes[::-1]
    write_ascii("d8.asc", codes[2:], x.min() - 1500, y.min() - 1500, 3000)
    run(config, runoff={"network": "d8.asc"})
    np.testing.assert_equal(read_csv("out/discharge.csv"), read_csv("netcdf/discharge.csv"))
    write_ascii("d8.asc", codes, x.min(), y.min(), 3000)
    shifted = write_config(merged(config, runoff={"network": "d8.asc"}))
    assert "its cells are not the watershed's" in refusal(*shifted)

"""GeoTIFF beds, and the coordinate system of the outputs."""

import gzip
import os
import struct
import subprocess
import threading
from pathlib import Path

import netCDF4
import numpy as np
import pytest
from floods import command, run, write_esri, write_nodes
from helpers import refusal

DATA = Path(__file__).parents[1] / "data" / "io"
# The files' README says how they were made from these.
HEIGHTS = -np.arange(1, 13.0).reshape(3, 4) / 7


def case(bed):
    return {"domain": {"bed": bed, "cells": [4, 3]}, "initial": {"level": 0}, "time": {"end": 1}}


def bed_of(bed):
    run(case(bed))
    with netCDF4.Dataset("out/final.nc") as file:
        assert (file.x_min, file.x_max, file.y_min, file.y_max) == (5e5, 500040, 4.1e6, 4100030)
        heights = np.empty((3, 4))
        heights[file["j"][:], file["i"][:]] = file["bed"][:]
    return heights


def feed(path, content):
    os.mkfifo(path)
    threading.Thread(target=Path(path).resolve().write_bytes, args=[content], daemon=True).start()


def test_a_geotiff_keeps_double_precision_and_its_system_through_gzip_and_a_pipe():
    feed("bed.tif", gzip.compress((DATA / "bed.tif").read_bytes()))
    np.testing.assert_array_equal(bed_of("bed.tif"), HEIGHTS)
    with netCDF4.Dataset("out/maps.nc") as maps:
        mapping = maps[maps["max_depth"].grid_mapping]
        assert mapping.grid_mapping_name == "transverse_mercator"
        assert mapping.longitude_of_central_meridian == -123
        assert "UTM zone 10N" in mapping.crs_wkt


def test_a_packed_tiff_in_feet_with_a_hole_and_a_world_file():
    Path("bed.tif").write_bytes((DATA / "packed.tif").read_bytes())
    assert "neither it nor a world file" in refusal(*command(case("bed.tif")))
    Path("bed.tfw").write_text("10\n0\n0\n-10\n500005\n4100025\n")
    assert "x = 500005, y = 4100005: there is no value" in refusal(*command(case("bed.tif")))
    found = bed_of({"file": "bed.tif", "fill": HEIGHTS[0, 0]})
    np.testing.assert_allclose(found, HEIGHTS, atol=0.3048e-3)
    Path("bed.tfw").write_text("10\n1\n1\n-10\n500005\n4100025\n")
    assert "rows do not run along x" in refusal(*command(case("bed.tif")))


@pytest.mark.parametrize("kept", [6, 250, -20])
def test_a_truncated_geotiff_is_refused(kept):
    Path("bed.tif").write_bytes((DATA / "bed.tif").read_bytes()[:kept])
    message = refusal(*command(case("bed.tif")))
    assert "bed.tif" in message
    assert "truncated" in message
    assert "vsimem" not in message


def test_a_bed_names_no_other_source():
    source = f"<SimpleSource><SourceFilename>{DATA / 'bed.tif'}</SourceFilename></SimpleSource>"
    band = f"<VRTRasterBand>{source}</VRTRasterBand>"
    Path("bed.vrt").write_text(f'<VRTDataset rasterXSize="4" rasterYSize="3">{band}</VRTDataset>')
    assert "neither NetCDF nor" in refusal(*command(case("bed.vrt")))
    assert "cannot open it" in refusal(*command(case(f"/vsisubfile/0,{DATA / 'bed.tif'}")))


def test_a_geotiff_names_no_other_source():
    item = f'<Item name="OVERVIEW_FILE" domain="OVERVIEWS">{DATA / "bed.tif"}</Item>'
    text = f"<GDALMetadata>{item}</GDALMetadata>\0".encode()
    # One byte as the image, and the text as GDAL's tag of metadata.
    numbers = {256: 1, 257: 1, 258: 8, 262: 1, 273: 8, 279: 1}
    tags = [(tag, 3, 1, value) for tag, value in numbers.items()] + [(42112, 2, len(text), 8)]
    folder = struct.pack("<H", len(tags)) + b"".join(struct.pack("<HHII", *tag) for tag in tags)
    Path("bed.tif").write_bytes(
        b"II*\0" + struct.pack("<I", 8 + len(text)) + text + folder + bytes(4)
    )
    assert "names another file" in refusal(*command(case("bed.tif")))


@pytest.mark.parametrize(("prj", "loads"), [(None, False), ("EPSG:32610", True)])
def test_gdal_is_loaded_only_where_it_is_needed(prj, loads):
    bed = write_esri("bed.asc", lambda x, y: -1, (0, 40), (0, 30), 10, prj)
    words = [os.environ["SKERRY"], *command(case(bed))]
    done = subprocess.run(
        words, env=os.environ | {"LD_DEBUG": "files"}, capture_output=True, check=True
    )
    assert (b"libgdal" in done.stderr) == loads


def test_an_esri_grid_in_any_spelling():
    rows = "\n".join(" ".join(f"{z:.17e}".replace("e", "D") for z in row) for row in HEIGHTS[::-1])
    head = "  cellsize 10 nrows 3\n  ncols 4\n\nxllcorner 500000\nyllcenter 4100005\n"
    head += "nodata_value nan\n"
    Path("bed.asc").write_text(head + rows, encoding="utf-16")
    np.testing.assert_array_equal(bed_of("bed.asc"), HEIGHTS)
    Path("bed.asc").write_text(head + "nan" + rows[rows.index(" ") :])
    np.testing.assert_array_equal(bed_of({"file": "bed.asc", "fill": HEIGHTS[2, 0]}), HEIGHTS)


def test_a_piped_bed_keeps_its_grid_mapping():
    mapping = {"grid_mapping_name": "transverse_mercator", "longitude_of_central_meridian": 15.0}
    write_nodes("made.nc", lambda x, y: -1, (0, 40), (0, 30), 10, **mapping)
    feed("bed.nc", Path("made.nc").read_bytes())
    run(case("bed.nc"))
    with netCDF4.Dataset("out/maps.nc") as maps:
        assert maps[maps["bed"].grid_mapping].longitude_of_central_meridian == 15


def test_a_projection_that_cf_lacks_is_kept_as_wkt():
    swiss = {"x": [2.6e6, 2600100], "y": [1.2e6, 1200100], "cells": [2, 2], "crs": "EPSG:2056"}
    run(case(0) | {"domain": swiss, "initial": {"level": 1}})
    with netCDF4.Dataset("out/maps.nc") as maps:
        assert "CH1903+" in maps[maps["bed"].grid_mapping].crs_wkt

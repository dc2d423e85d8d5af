import gzip
from pathlib import Path

import numpy as np
import pytest
from astropy.coordinates import SkyCoord, angular_separation
from astropy.io import fits
from astropy.wcs import WCS
from helpers import (
    INFO,
    KERNEL,
    assert_same,
    grid,
    is_png,
    refusal,
    samples,
    skerry,
    table,
    table_hdu,
    target,
    write,
)


def direct_weights(header, columns):
    y, x = np.indices((header["NAXIS2"], header["NAXIS1"]))
    wcs = WCS(header).celestial
    world = np.radians(wcs.wcs_pix2world(x, y, 0))[..., None]
    lon, lat = np.radians(columns["LON"]), np.radians(columns["LAT"])
    d = np.degrees(angular_separation(world[wcs.wcs.lng], world[wcs.wcs.lat], lon, lat))
    return (np.exp(-0.5 * (d / 0.05) ** 2) * (d < 0.15)).sum(-1)


@pytest.mark.filterwarnings("ignore::astropy.wcs.FITSFixedWarning")
@pytest.mark.parametrize(
    ("ctype", "cards"),
    [
        (("RA---STG", "DEC--STG"), {"CROTA2": 25.0}),
        (("GLON-MOL", "GLAT-MOL"), {"PC1_2": 0.3, "PC2_1": -0.2}),
        (("RA---COE", "DEC--COE"), {"PV2_1": 40.0, "LONPOLE": 170.0}),
        (("RA---NCP", "DEC--NCP"), {}),
        (("DEC--TAN", "RA---TAN"), {"CRVAL1": 40.0, "CRVAL2": 30.0}),
    ],
)
def test_any_projection_lands_where_astropy_puts_it(ctype, cards):
    columns = samples()
    flags = [*target(ctype, **cards), *KERNEL, "--precision", "double", "--plot", "map.png"]
    _, weights, header = grid(table(columns), *flags)
    assert weights.max() > 1
    np.testing.assert_allclose(weights, direct_weights(header, columns), rtol=1e-9)
    assert all(header[key] == value for key, value in cards.items())
    assert is_png("map.png")


@pytest.mark.parametrize("dtype", ["u1", "i2", "u2", "i4", "u4", "i8", "u8", "f8"])
def test_any_numeric_column_type(dtype):
    columns = samples(channels=3)
    columns["DATA"] = np.round(columns["DATA"] * 10)
    expected = grid(table(columns), *target(), *KERNEL)
    got = grid(table(columns | {"DATA": columns["DATA"].astype(dtype)}), *target(), *KERNEL)
    assert_same(got, expected)
    assert got[2]["BITPIX"] == (-64 if dtype == "f8" else -32)


def test_scaled_columns_with_nulls_among_others():
    columns = samples()
    lon = np.round((columns["LON"] - 30) / 1e-9).astype("i4")
    data = np.round(columns["DATA"] * 100).astype("i2")
    plain = columns | {"LON": 30 + lon * 1e-9, "DATA": np.where(data > 600, np.nan, data / 100 + 2)}
    expected = grid(table(plain), *target(), *KERNEL)
    data[data > 600] = -99
    hdu = fits.BinTableHDU.from_columns(
        [
            fits.Column("flags", "11X", array=np.ones((400, 11), bool)),
            fits.Column("Data", "I", null=-99, array=data),
            fits.Column("extra", "PJ()", array=[[1, 2]] * 400),
            fits.Column("z", "2M", array=np.ones((400, 2), complex)),
            fits.Column("dec", "D", unit="rad", array=np.radians(columns["LAT"])),
            fits.Column("ra", "J", array=lon),
        ]
    )
    path = Path(write("in.fits", fits.ImageHDU(np.ones(3)), table_hdu({"OTHER": [1]}), hdu))
    cards = [("TSCAL2", 0.01), ("TZERO2", 2), ("TSCAL6", 1e-9), ("TZERO6", 30)]
    added = ("".join(str(fits.Card(*card)) for card in cards) + "END").encode()
    start, _, rest = path.read_bytes().rpartition(b"END".ljust(len(added)))
    path.write_bytes(start + added + rest)
    assert_same(grid(path, *target(), *KERNEL), expected)


def test_files_join_and_a_path_is_only_a_path():
    columns = samples(channels=20) | {"WEIGHT": np.repeat([1, 3], 200).astype("f4")}
    expected = grid(table(columns), *target(), *KERNEL)
    first = Path(table({key: columns[key][:200] for key in ("LON", "LAT", "DATA")}, "a.fits"))
    first = first.rename("mem: é[1].fits")
    second = {key: value[200:] for key, value in columns.items()}
    second["WEIGHT"] = np.full((200, 20), 3, "f4")
    Path("b+1").write_bytes(gzip.compress(Path(table(second, "b.fits")).read_bytes()))
    assert_same(grid(first, "b+1", *target(), *KERNEL), expected)


def test_the_columns_of_the_targets_frame_are_taken():
    columns = samples()
    expected = grid(table(columns), *target(), *KERNEL)
    both = {"RA": columns["LAT"], "DEC": columns["LON"], "DATA": columns["DATA"]}
    both |= {"GLON": columns["LON"], "GLAT": columns["LAT"]}
    assert_same(grid(table(both), *target(("GLON-TAN", "GLAT-TAN")), *KERNEL), expected)


def test_channels_are_picked_and_averaged_with_the_targets_axis():
    columns = samples(channels=5000)  # wide enough for a read to skip the rest of a row
    flags = [*target(CTYPE3="VRAD", CRVAL3=100.0, CDELT3=10.0, CRPIX3=1.0), *KERNEL]
    got = grid(table(columns), *flags, "--channels", "11:17", "--average", "3")
    columns["DATA"] = columns["DATA"][:, 10:16].reshape(-1, 2, 3).mean(-1)
    assert_same(got, grid(table(columns), *flags))
    assert WCS(got[2]).sub([3]).wcs_pix2world([0, 1], 0)[0] == pytest.approx([210, 240])


@pytest.mark.parametrize("backend", INFO["backends"])
def test_a_memory_limit_changes_only_the_rounding(backend):
    columns = samples(3000, 200, spread=1)
    columns["DATA"][::7, 150] = np.nan
    columns["LON"][5] = np.nan
    flags = [table(columns), *target(size=(30, 40)), *KERNEL, "--backend", backend]
    assert_same(grid(*flags, "--memory-limit", "1MiB"), grid(*flags))
    done = skerry("grid", *flags, "--memory-limit", "300kB", "-o", "out.fits")
    assert "passes over the input" in done.stdout
    assert "skipped 1 row(s)" in done.stderr
    assert "429 blank value(s)" in done.stderr


@pytest.mark.parametrize("channels", [None, 30])
def test_the_thread_count_changes_no_byte(channels):
    flags = [table(samples(40000, channels)), *target(), *KERNEL, "--quiet"]
    for threads in (1, 3):
        done = skerry("grid", *flags, "--threads", threads, "-o", f"{threads}.fits")
        assert done.stdout + done.stderr == ""
    assert Path("1.fits").read_bytes() == Path("3.fits").read_bytes()


@pytest.mark.parametrize(("channels", "shape"), [(None, (1, 3)), (4, (4, 3))])
def test_sight_lines_keep_their_order_and_duplicates(channels, shape):
    Path("t.csv").write_text("lat,lon\n40,30\n-40,30\n40,390\n")
    flags = ["--targets", "t.csv", *KERNEL, "--plot", "lines.png"]
    values, weights, header = grid(table(samples(channels=channels)), *flags)
    assert values.shape == weights.shape == shape
    np.testing.assert_allclose(values[:, 0], values[:, 2], rtol=1e-6)
    assert np.isnan(values[:, 1]).all()
    assert header["CREATOR"] == f"skerry {INFO['version']}, backend {INFO['default_backend']}"
    assert "--support 0.15" in "".join(card.image[8:] for card in header.cards)
    assert (header["DATAMIN"], header["DATAMAX"]) == (np.nanmin(values), np.nanmax(values))
    assert is_png("lines.png")


@pytest.mark.parametrize(
    "text",
    [
        "name,ra,dec\nsource a,02:00:12.5,-00:06:09\n",
        "ra dec\n2h00m12.5s -0d06m09s\n",
        "RA (J2000);Dec (J2000)\n02 00 12.5;-00 06 09.0\n",
        "ra (deg),dec (deg)\n30:03:07.5,-0:06:09\n",
    ],
)
def test_sight_lines_may_be_sexagesimal(text):
    columns = samples()
    flags = [table(columns | {"LAT": columns["LAT"] - 40}), "--targets", "t.csv", *KERNEL]
    source = SkyCoord("2h00m12.5s", "-0d06m09s")
    Path("t.csv").write_text(f"ra,dec\n{source.ra.deg},{source.dec.deg}\n")
    expected = grid(*flags)
    Path("t.csv").write_text(text)
    assert_same(grid(*flags), expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("lon,lat\n02:00:12,40\n", "hours or degrees"), ("ra,dec\n30:03:07,40\n", "24 hours")],
)
def test_a_doubtful_sexagesimal_longitude_is_refused(text, cause):
    Path("t.csv").write_text(text)
    assert cause in refusal("grid", table(samples()), "--targets", "t.csv", *KERNEL, "-o", "o.fits")


def test_an_input_that_is_given_twice_is_named():
    flags = ["grid", *target(), *KERNEL, "-o", "out.fits", table(samples())]
    assert skerry(*flags, table(samples(), "other.fits")).stderr == ""
    assert "./in.fits: this input is given again" in skerry(*flags, "./in.fits").stderr


def test_a_table_without_rows_gives_an_empty_map():
    values, weights, _ = grid(table(samples(0)), *target(), *KERNEL, "--plot", "empty.png")
    assert np.isnan(values).all()
    assert not weights.any()

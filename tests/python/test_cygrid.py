"""skerry.cygrid against a direct sum, and against cygrid itself where that is installed."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import skerry
from skerry import cygrid

HEADER = {
    "NAXIS": 3,
    "NAXIS1": 21,
    "NAXIS2": 17,
    "NAXIS3": 5,
    "CTYPE1": "GLON-SFL",
    "CTYPE2": "GLAT-SFL",
    "CDELT1": -0.05,
    "CDELT2": 0.05,
    "CRPIX1": 11,
    "CRPIX2": 9,
    "CRVAL1": 0.1,
    "CRVAL2": 0,
}
GAUSS = ("gauss1d", (0.05,), 0.15, 0.025)
RNG = np.random.default_rng(1)
LONS, LATS = RNG.uniform(-0.5, 0.4, (2, 3000))
SIGHT_LINES = RNG.uniform(-0.7, 0.7, (2, 90))


@pytest.fixture
def original():
    return pytest.importorskip("cygrid")


def sight_lines(module=cygrid, **options):
    gridder = module.SlGrid(*SIGHT_LINES, **options)
    gridder.set_kernel(*GAUSS)
    return gridder


def results(gridder):
    with np.errstate(invalid="ignore"):
        return gridder.get_datacube(), gridder.get_weights(), gridder.get_unweighted_datacube()


def assert_same(got, expected, tolerance):
    for one, other in zip(got, expected, strict=True):
        assert (one.shape, one.dtype) == (other.shape, other.dtype)
        assert_allclose(one, other, rtol=tolerance, atol=tolerance * np.nanmax(np.abs(other)))


def samples(extra, blanks=False):
    data, weights = np.random.default_rng(2).uniform(0.5, 2, (2, len(LONS), *extra))
    if blanks:
        data.reshape(3000, -1)[[5, 1700], [0, -1]] = np.nan
        weights.reshape(3000, -1)[2900, -1] = np.nan
    return data, weights


@pytest.mark.parametrize("extra", [(), (1,), (2, 3), (40,)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "kernel",
    [
        GAUSS,
        ("gauss2d", [0.09, 0.04, 0.6], 0.27, 0.02),
        ("tapered_sinc", np.array([0.08, 2.52, 1.55]), 0.1, 0.02),
    ],
    ids=lambda kernel: kernel[0],
)
def test_a_script_gives_what_it_gave_with_cygrid(original, kernel, dtype, extra):
    def script(module):
        gridder = module.WcsGrid(HEADER, dtype=dtype)
        data, weights = samples(extra, blanks=True)
        gridder.set_num_threads(2)
        gridder.set_kernel(*kernel)
        gridder.grid(LONS[:2000] % 360, LATS[:2000], data[:2000])
        gridder.clear_cache()
        gridder.set_kernel("gauss1d", 0.03, 0.1, 0.015)
        gridder.grid(LONS[2000:] % 360, LATS[2000:], data[2000:], weights=weights[2000:])
        return results(gridder)

    assert_same(script(cygrid), script(original), 2e-5 if dtype == np.float32 else 1e-9)


def test_coordinates_and_mock_data_are_cygrids(original):
    header = HEADER | {"CTYPE1": "GLON-AIT", "CTYPE2": "GLAT-AIT", "CDELT1": -16, "CDELT2": 10}
    ours, theirs = cygrid.WcsGrid(header), original.WcsGrid(header)
    assert np.isnan(ours.get_world_coords()).any()
    assert_same(ours.get_world_coords(), theirs.get_world_coords(), 0)
    assert_same(ours.get_pixel_coords(), theirs.get_pixel_coords(), 0)
    assert ours.get_header() is header
    assert ours.get_wcs().to_header() == theirs.get_wcs().to_header()

    def mock(module):
        np.random.seed(3)
        return module.produce_mock_data((60, 30), (2, 1), 0.1, 500, 4)

    assert_same(mock(cygrid), mock(original), 1e-9)


def test_gaussbessel_which_cygrid_has_only_in_its_repository():
    gridder = cygrid.SlGrid([10, 10.1], [20, 20.05], dtype=float)
    gridder.set_kernel("gaussbessel", (0.1, 2.52, 1.55), 1, 0.05)
    gridder.grid([10.1], [20.05], [1])
    assert_allclose(gridder.get_weights(), [0.238175871805, 0.5], rtol=1e-10)


def direct_sums(data, weights, skips):
    lon, lat, x, y = np.radians(LONS), np.radians(LATS), *np.radians(SIGHT_LINES)[:, :, None]
    half = np.sin((lat - y) / 2) ** 2 + np.cos(lat) * np.cos(y) * np.sin((lon - x) / 2) ** 2
    distance = np.degrees(2 * np.arcsin(np.sqrt(half)))
    weights = np.broadcast_to(weights, data.shape)
    if skips:
        weights = np.where(np.isfinite(data * weights), weights, 0)
        data = np.nan_to_num(data)
    sums = np.zeros((2, data.shape[1], len(distance)))
    for target, row in enumerate(distance):
        near = row < 0.15
        kernel = np.exp(-0.5 * (row[near] / 0.05) ** 2)
        sums[:, :, target] = kernel @ weights[near], kernel @ (weights * data)[near]
    with np.errstate(invalid="ignore"):
        return sums[1] / sums[0], *sums


@pytest.mark.parametrize("channels", [1, 3, 20])
@pytest.mark.parametrize("by_channel", [False, True])
@pytest.mark.parametrize("skips", [False, True])
def test_blanks_spread_or_are_skipped(arrays, channels, by_channel, skips, monkeypatch):
    monkeypatch.setattr(cygrid, "pieces", lambda *_: [slice(0, 1100), slice(1100, 3000)])
    data, weights = samples((channels,), blanks=True)
    weights = weights if by_channel else weights.sum(1, keepdims=True)
    gridder = sight_lines(dtype=np.float64, skip_nan=skips)
    given = arrays.to(weights if by_channel else weights[:, 0])
    gridder.grid(LONS, arrays.to(LATS), arrays.to(data), given)
    got = [arrays.back(cube) for cube in results(gridder)]
    assert np.isnan(got[1]).any() != skips
    assert_same(got, direct_sums(data, weights, skips), 1e-9)


def test_the_sums_are_live_and_may_be_the_callers(arrays):
    data = arrays.to(samples((2,))[0])
    gridder = sight_lines()
    gridder.grid(LONS, LATS, data)
    weights, sums = gridder.get_weights(), gridder.get_unweighted_datacube()
    once = [arrays.back(cube).copy() for cube in (weights, sums)]
    gridder.grid(LONS, LATS, data)
    assert_array_equal(arrays.back(weights), 2 * once[0])
    gridder.clear_data_and_weights()
    assert not arrays.back(sums).any()
    assert np.isnan(arrays.back(gridder.get_datacube())).all()

    own = [arrays.to(np.ones((2, 90), np.float32)) for _ in range(2)]
    sight_lines(weightcube=own[0], datacube=own[1]).grid(LONS, LATS, data)
    assert_array_equal([arrays.back(cube) for cube in own], np.add(once, 1))


def test_everyday_arrays_are_accepted():
    data = np.arange(6000).reshape(2, 3000).T % 7

    def cube(*arguments):
        gridder = sight_lines()
        gridder.grid([], [], np.empty((0, 2)))
        gridder.grid(*arguments)
        return gridder.get_datacube()

    expected = cube(LONS, LATS, np.ascontiguousarray(data, np.float32))
    frozen = np.ones(3000)
    frozen.flags.writeable = False
    assert_array_equal(cube(list(LONS), tuple(LATS), data.tolist()), expected)
    assert_allclose(cube(LONS, LATS, data, frozen), expected, rtol=1e-6)
    with pytest.warns(UserWarning, match="byte order"):
        assert_array_equal(cube(LONS.astype(">f8"), LATS, data.astype(">f4")), expected)
    with pytest.warns(UserWarning, match="float64"):
        sight_lines(datacube=np.zeros(90)).grid(LONS, LATS, LONS)


def after_one_call():
    gridder = sight_lines()
    gridder.grid(LONS, LATS, LONS)
    return gridder


@pytest.mark.parametrize(
    ("wrong", "kind"),
    [
        (lambda: cygrid.Cygrid(), NotImplementedError),
        (lambda: cygrid.SlGrid([0], [0]).grid([0], [0], [1]), RuntimeError),
        (lambda: sight_lines().get_datacube(), RuntimeError),
        (lambda: sight_lines().get_weights(), RuntimeError),
        (lambda: sight_lines().set_kernel("box", 1, 1, 1), TypeError),
        (lambda: sight_lines().set_kernel("gauss2d", 1, 1, 1), ValueError),
        (lambda: sight_lines().grid([0], [91], [1]), skerry.InputError),
        (lambda: sight_lines().grid([0], [0, 1], [1]), cygrid.ShapeError),
        (lambda: sight_lines().grid([0], [0], [1, 2]), cygrid.ShapeError),
        (lambda: sight_lines().grid([0], [0], [[1, 2]], [[1]]), cygrid.ShapeError),
        (lambda: after_one_call().grid([0], [0], [[1]]), cygrid.ShapeError),
        (lambda: sight_lines(datacube=np.zeros(9)).grid([0], [0], [1]), cygrid.ShapeError),
        (lambda: sight_lines(datacube=np.zeros(90, int)).grid([0], [0], [1]), TypeError),
        (lambda: sight_lines(weightcube=np.zeros(180)[::2]).grid([0], [0], [1]), TypeError),
    ],
)
def test_errors_are_of_cygrids_kinds(wrong, kind):
    with pytest.raises(kind):
        wrong()

from pathlib import Path

import numpy as np
import pytest
from helpers import KERNEL, assert_same, grid, needs_mpi, on_ranks, samples, skerry, target, write
from numpy.testing import assert_allclose
from spectra import HI, WEIGHT, C, Spectrum, doppler, gbt, line, refused

pytestmark = pytest.mark.filterwarnings("ignore::astropy.wcs.FITSFixedWarning")

ALIASING = 20  # m/s: steps of one width, summed into another, move a centroid by 1% of a channel


def overlap_mean(data, edges, wanted):
    """The mean and weight by the definition, from each row's edges and the output's."""
    low, high = np.sort([edges[:, :-1], edges[:, 1:]], 0)[..., None]
    start, end = np.sort([wanted[:-1], wanted[1:]], 0)
    share = np.clip(np.minimum(high, end) - np.maximum(low, start), 0, None) / (end - start)
    share = np.where(share < 1e-7, 0, share) * np.isfinite(data)[..., None]
    weight = share.sum((0, 1))
    total = (share * np.nan_to_num(data)[..., None]).sum((0, 1))
    return total / np.where(weight > 0, weight, np.nan), weight * WEIGHT


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [
        ([], HI + 2500 - 5000 * np.arange(97)),
        (["--channels", "5:64", "--average", "3"], HI - 17500 - 15000 * np.arange(21)),
        (["--spectral-axis=FREQ,1419.7,0.0049,220"], 1419.7e6 + 4900 * (np.arange(221) - 0.5)),
        (["--spectral-axis=VRAD,120,-0.3,400"], HI * (1 - (120150 - 300 * np.arange(401)) / C)),
        (["--spectral-axis=VOPT,-2000,40,99"], HI / (1 + (-2020e3 + 4e4 * np.arange(100)) / C)),
    ],
    ids=["first-row", "averaged", "reversed", "finer", "optical"],
)
def test_each_datum_counts_by_its_overlap(flags, wanted):
    start = HI + np.array([0, 35000, 2000, -400000, 0, 12345, -11111])
    step = np.array([-5000, -5000, -5000, 5000, -7500, -5100, -4950.0])
    vframe = np.array([0, 0, 0, 0, 0, -15000, 2e4])
    data = np.random.default_rng(2).normal(5, 1, (7, 96)).astype("f4")
    data[1, 20:23] = data[3, 50] = data[5, 0] = np.nan
    edges = (start[:, None] + step[:, None] * (np.arange(97) - 0.5)) * doppler(vframe)[:, None]
    got = Spectrum(gbt(data, CRVAL1=start, CDELT1=step, VFRAME=vframe), flags=flags)
    mean, weight = overlap_mean(data, edges, wanted)
    assert_allclose(got.values, mean, 1e-4)
    assert_allclose(got.weights, weight, 1e-4, 1e-5 * WEIGHT)


@pytest.mark.parametrize("kind", ["VRAD", "VOPT", "VELO"])
def test_rows_that_are_linear_in_a_velocity(kind):
    beta = (3e7 + 4e4 * (np.arange(201) - 0.5)) / C
    edges = HI * {"VRAD": 1 - beta, "VOPT": 1 / (1 + beta), "VELO": doppler(-C * beta)}[kind]
    data = np.random.default_rng(2).normal(5, 1, (1, 200)).astype("f4")
    axis = {"CTYPE1": kind, "CRVAL1": 3e7, "CDELT1": 4e4, "VELDEF": "RELA-LSR", "VFRAME": None}
    wanted = 33000e3 + 9e4 * (np.arange(91) - 0.5)
    got = Spectrum(gbt(data, **axis), flags=["--spectral-axis=VOPT,33000,90,90"])
    assert_allclose(got.values, overlap_mean(data, edges[None], HI / (1 + wanted / C))[0], 1e-4)


def test_flags_move_with_their_row_and_do_not_leak_into_neighbours():
    flags = np.zeros((2, 8), "u1")
    flags[1, 2] = flags[0, 5] = 1
    got = Spectrum(gbt([[1] * 8, [3] * 8], CRVAL1=[HI, HI - 15002], FLAGS=flags))
    assert_allclose(got.values, [1, 1, 1, 2, 2, np.nan, 2, 2], 1e-6)
    assert_allclose(got.weights / WEIGHT, [1, 1, 1, 2, 2, 0, 2, 2], 1e-6)


def test_a_thousandth_of_a_channel_changes_no_bit():
    data = np.random.default_rng(2).normal(5, 1, (2, 40))
    same, near = (Spectrum(gbt(data, CRVAL1=[HI, HI + shift])).values for shift in (0, 4))
    np.testing.assert_array_equal(near, same)


@pytest.mark.parametrize("flagged", [False, True])
def test_a_blank_does_not_spoil_its_group(flagged):
    data = np.tile(np.arange(64.0), (2, 1))
    data[:, ::32] = 1e4 if flagged else np.nan
    got = Spectrum(gbt(data, FLAGS=data > 99 if flagged else None), flags=["--average", 32])
    assert_allclose(got.values, [16, 48], 1e-6)
    assert_allclose(got.weights, 2 * WEIGHT * 31 / 32, 1e-6)


def test_no_align_combines_by_channel_number():
    both = gbt([[0, 2, 0, 0], [0, 0, 4, 0]], CRVAL1=[HI, 1665e6])
    assert_allclose(Spectrum(both, flags=["--no-align"]).values, [0, 1, 2, 0], 1e-6)


def test_lines_stack_in_velocity_and_tables_of_two_widths_join():
    first = gbt([line(np.arange(64), 30, 3)])
    second = gbt([line(np.arange(128), 60, 6)], CRVAL1=2 * HI, RESTFREQ=2 * HI)
    got = Spectrum(first, second, flags=["--spectral-axis=VRAD,10,1,45"])
    assert (got.header["CTYPE3"], got.header["VELREF"]) == ("VRAD", 257)
    assert got.centroid() == pytest.approx(C * 150000 / HI, abs=ALIASING)
    assert_allclose(got.weights, 2 * WEIGHT, 1e-6)


def test_the_same_channels_as_velocities_of_another_line():
    got = Spectrum(gbt([np.arange(8)]), flags=["--spectral-axis", "VRAD", "--restfreq", 1420.5])
    assert got.header["RESTFRQ"] == 1420.5e6
    assert_allclose(got.axis, C * (1 - (HI - 5000 * np.arange(8)) / 1420.5e6), 0, 1e-3)
    assert_allclose(got.values, np.arange(8), 1e-6)


@pytest.mark.parametrize(
    "cards",
    [
        {"CTYPE3": "VRAD", "SPECSYS": "LSRK", "CDELT3": -2.0},
        {"CTYPE3": "VELO-LSR", "VELREF": 257, "CDELT3": 1.0, "PC3_3": -2.0},
    ],
)
def test_the_targets_axis(cards):
    cards = cards | {"NAXIS3": 30, "CUNIT3": "km/s", "CRVAL3": 58.0, "CRPIX3": 2.0, "RESTFRQ": HI}
    table = gbt([line(np.arange(64), 30, 3)], RESTFREQ=1420e6)
    got = Spectrum(table, flags=["--spectral-axis", "target"], **cards)
    assert (got.header["CTYPE3"], got.header["SPECSYS"]) == ("VRAD", "LSRK")
    assert_allclose(got.axis, 6e4 - 2000 * np.arange(30), 0, 1e-3)
    assert got.centroid() == pytest.approx(C * 150000 / HI, abs=ALIASING)


@pytest.mark.parametrize(
    ("changes", "flags", "cause"),
    [
        ({"CRVAL1": [HI, 1665e6]}, "", "row 2: the spectrum shares no frequency with the first"),
        ({"CRVAL1": [HI, np.nan]}, "", "row 2: the spectrum cannot be aligned"),
        ({"CRVAL1": [HI, HI + 1e4], "CRPIX1": None}, "", "row 2: the spectrum cannot be aligned"),
        ({"RESTFREQ": None}, "--spectral-axis VRAD", "pass --restfreq"),
        ({}, "--spectral-axis=FREQ,1665,1,4", "no spectrum reaches"),
        ({}, "--spectral-axis=FREQ,1420,0,4", "STEP other than 0"),
        ({}, "--spectral-axis=WAVE", "FREQ, VRAD or VOPT"),
        ({}, "--spectral-axis=VRAD,0,1,4 --average 2", "excludes --channels"),
        ({}, "--spectral-axis target", "needs a CTYPE3"),
    ],
)
def test_what_cannot_be_aligned_is_refused(changes, flags, cause):
    assert cause in refused(gbt(np.ones((2, 8)), **changes), flags=flags.split())


def survey(shifts):
    plain = samples(600, 300)
    plain["DATA"][599, 290] = np.nan
    vframe = shifts * np.random.default_rng(3).uniform(-3e4, 3e4, 600)
    both = np.tile(plain["DATA"], 2) if shifts else plain["DATA"]
    shape = "(300,1,1,2)" if shifts else None
    table = gbt(both, TDIM7=shape, CRVAL2=plain["LON"], CRVAL3=plain["LAT"], VFRAME=vframe)
    return [write("in.fits", table), *target(), *KERNEL]


@pytest.mark.parametrize(("shifts", "average"), [(True, 1), (True, 2), (False, 2)])
def test_a_memory_limit_changes_only_the_rounding(shifts, average):
    flags = [*survey(shifts), "--average", average]
    assert_same(grid(*flags, "--memory-limit", "300kB"), grid(*flags))


@needs_mpi
@pytest.mark.parametrize(("shifts", "average"), [(True, 1), (True, 3), (False, 2)])
def test_ranks_and_threads_change_no_byte(shifts, average):
    flags = ["grid", *survey(shifts), "--average", average, "-o", "out.fits"]
    alone = skerry(*flags, "--threads", 2), Path("out.fits").read_bytes()
    assert on_ranks(3, *flags, "--threads", 1).stderr.count(alone[0].stderr) == 1
    assert Path("out.fits").read_bytes() == alone[1]

import shutil

import numpy as np
import pytest
from astropy.io import fits
from helpers import DATA, refusal, skerry

FLAGS = ["hcgrid", "--fits_path", "./", "--fits_id", 1, "--input_file", "hcgrid_input"]
FLAGS += ["--target_file", "hcgrid_target", "--output_file", "map", "--beam_size", 300]
FLAGS += ["--order_arg", 1, "--block_num", 64, "--coarsening_factor", 2]


@pytest.fixture(autouse=True)
def inputs(in_empty_folder):
    for stem in ("input", "target"):
        shutil.copyfile(DATA / f"hcgrid_{stem}1.fits", f"hcgrid_{stem}1.fits")


def test_it_writes_hcgrids_files():
    skerry(*FLAGS, "--sorted_file", "sorted")
    with fits.open("map1.fits") as hdus:
        (image,) = hdus
        assert (image.data.dtype, image.data.shape) == (">f8", (1, 30, 30))
        expected = fits.getdata(DATA / "hcgrid.expected.fits")
        np.testing.assert_allclose(image.data, expected, atol=1e-9 * np.nanmax(expected))
        for key, value in fits.getheader("hcgrid_target1.fits").items():
            assert key == "BITPIX" or image.header[key] == value
    assert fits.FITSDiff("sorted1.fits", str(DATA / "hcgrid_sorted1.expected.fits")).identical


@pytest.mark.parametrize("planes", [True, False])
def test_every_channel_is_gridded_and_sorted(planes):
    def cube(values):
        scaled = values * np.array([1, 2, 4], "f4")
        return np.ascontiguousarray(scaled.T[:, :, None]) if planes else scaled

    positions = fits.ImageHDU(fits.getdata("hcgrid_input1.fits", 1))
    hdus = fits.HDUList([fits.PrimaryHDU(cube(fits.getdata("hcgrid_input1.fits"))), positions])
    hdus.writeto("hcgrid_input1.fits", overwrite=True, checksum=True)
    skerry(*FLAGS, "--sorted_file", "sorted")
    expected = fits.getdata(DATA / "hcgrid.expected.fits") * np.array([1, 2, 4])[:, None, None]
    np.testing.assert_allclose(fits.getdata("map1.fits"), expected, atol=1e-9 * np.nanmax(expected))
    ordered = cube(fits.getdata(DATA / "hcgrid_sorted1.expected.fits"))
    np.testing.assert_array_equal(fits.getdata("sorted1.fits"), ordered)


def test_a_failure_writes_neither_file():
    assert "overwrite the input" in refusal(*FLAGS, "--sorted_file", "hcgrid_input")
    shutil.move("hcgrid_target1.fits", "elsewhere")
    assert "./hcgrid_target1.fits: cannot open" in refusal(*FLAGS, "--sorted_file", "sorted")

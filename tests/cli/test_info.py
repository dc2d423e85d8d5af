import os

import pytest
from astropy.io import fits
from helpers import INFO, is_png, refusal, skerry


def test_info_help_and_version_need_no_gpu():
    hidden = {"env": os.environ | {"CUDA_VISIBLE_DEVICES": ""}}
    assert INFO["default_backend"] in skerry("info", **hidden).stdout
    assert skerry("--version", **hidden).stdout == f"skerry {INFO['version']}\n"
    assert "--memory-limit" in skerry("grid", "--help", **hidden).stdout


@pytest.mark.skipif("cuda" not in INFO["backends"], reason="not a CUDA build")
def test_a_cuda_build_without_a_gpu_says_what_to_do():
    done = skerry("stream", status=1, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
    assert done.stderr.count("\n") == 1
    assert "no usable GPU" in done.stderr
    assert "--preset openmp" in done.stderr


@pytest.mark.skipif("cuda" in INFO["backends"], reason="a CUDA build")
def test_a_backend_that_was_not_built_says_how_to_get_it():
    assert "-DKokkos_ENABLE_CUDA=ON" in refusal("stream", "--backend", "cuda")


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([], "subcommand"),
        (["gird"], "gird"),
        (["grid"], "required"),
        (["stream", "--threads", "0"], "--threads"),
        (["stream", "--backend", "hip"], "unknown backend"),
        (["demo", "weather"], "weather"),
    ],
)
def test_wrong_usage(args, cause):
    assert cause in refusal(*args)


@pytest.mark.skipif(bool(INFO["gpu_problem"]), reason="no usable GPU")
def test_the_demo_leaves_outputs_and_pictures():
    skerry("demo", "--output-dir", "a/b")
    assert is_png("a/b/stream.png")
    assert is_png("a/b/grid.png")
    assert is_png("a/b/wsm5.png")
    assert is_png("a/b/snow.png")
    assert is_png("a/b/ensemble.png")
    assert is_png("a/b/basin_forecast.png")
    assert is_png("a/b/mesh.png")
    cube = fits.getdata("a/b/grid_cube.fits")
    assert cube.shape[0] == 64
    assert cube.max() > 15  # the clouds peak at 25 K, and the noise is 1 K

import os

import pytest
from astropy.io import fits
from helpers import GPU, INFO, is_png, refusal, skerry

NO_GPUS = {"CUDA_VISIBLE_DEVICES": "", "ROCR_VISIBLE_DEVICES": ""}


def test_info_help_and_version_need_no_gpu():
    hidden = {"env": os.environ | NO_GPUS}
    assert INFO["default_backend"] in skerry("info", **hidden).stdout
    assert skerry("--version", **hidden).stdout == f"skerry {INFO['version']}\n"
    assert "--memory-limit" in skerry("grid", "--help", **hidden).stdout


@pytest.mark.skipif(not GPU, reason="not a GPU build")
def test_a_gpu_build_without_a_gpu_says_what_to_do():
    done = skerry("stream", status=1, env=os.environ | NO_GPUS)
    assert done.stderr.count("\n") == 1
    assert "no usable GPU" in done.stderr
    assert "--preset openmp" in done.stderr


@pytest.mark.parametrize("backend", sorted({"cuda", "hip"} - {GPU}))
def test_a_backend_that_was_not_built_says_how_to_get_it(backend):
    assert f"-DKokkos_ENABLE_{backend.upper()}=ON" in refusal("stream", "--backend", backend)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([], "subcommand"),
        (["gird"], "gird"),
        (["grid"], "required"),
        (["stream", "--threads", "0"], "--threads"),
        (["stream", "--backend", "sycl"], "unknown backend"),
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
    assert is_png("a/b/wsm6.png")
    assert is_png("a/b/snow.png")
    assert is_png("a/b/ensemble.png")
    assert is_png("a/b/basin_forecast.png")
    assert is_png("a/b/mesh.png")
    cube = fits.getdata("a/b/grid_cube.fits")
    assert cube.shape[0] == 64
    assert cube.max() > 15  # the clouds peak at 25 K, and the noise is 1 K

"""Configuring stops at a Kokkos with a backend that skerry cannot use."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def refusal(folder, *options):
    settings = Path(os.environ["SKERRY_BUILD"]) / "tests/package/settings.cmake"
    command = [os.environ["SKERRY_CMAKE"], "-C", settings, "-S", ROOT, "-B", folder / "build"]
    off = ("BUILD_CLI", "ENABLE_MPI", "ENABLE_FORTRAN", "DOWNLOAD")
    command += [f"-DSKERRY_{name}=OFF" for name in off] + ["-DSKERRY_CPU_ARCH=", *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode != 0, done.stdout
    return " ".join(done.stderr.split())


@pytest.mark.parametrize(
    ("version", "devices", "cause"),
    [
        ("4.7.1", "SERIAL;SYCL", "cannot use Kokkos's SYCL backend"),
        ("4.7.1", "THREADS;SERIAL", "cannot use Kokkos's THREADS backend"),
        ("3.7.2", "SERIAL;HIP", "HIP backend needs Kokkos 4"),
    ],
)
def test_an_installed_kokkos(tmp_path, version, devices, cause):
    (tmp_path / "KokkosConfig.cmake").write_text(
        f"set(Kokkos_VERSION {version})\nset(Kokkos_DEVICES {devices})\n"
    )
    assert cause in refusal(tmp_path, f"-DKokkos_ROOT={tmp_path}")


def test_a_backend_that_is_asked_for(tmp_path):
    assert "cannot use Kokkos's SYCL backend" in refusal(tmp_path, "-DKokkos_ENABLE_SYCL=ON")

"""Running the command, and making its inputs with astropy, which shares no code with it."""

import csv
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits

DATA = Path(__file__).parents[1] / "data" / "grid"
KERNEL = ["--kernel", "gauss1d", "--kernel-params", "0.05", "--support", "0.15"]


def skerry(*args, status=0, launcher=(), **options):
    command = [*launcher, os.environ["SKERRY"], *map(str, args)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


INFO = json.loads(skerry("info", "--json").stdout)
GPU = next((name for name in INFO["backends"] if name in ("cuda", "hip")), None)
if GPU:  # the tests' jobs are small, and would all run on the host
    os.environ.setdefault("SKERRY_BACKEND", GPU)


MPIEXEC = os.environ.get("SKERRY_MPIEXEC", "mpiexec")
needs_mpi = pytest.mark.skipif(
    not INFO["mpi"] or MPIEXEC.endswith("NOTFOUND"), reason="no MPI in this build"
)

# Lets Open MPI run in a container and on few cores.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "LSAN_OPTIONS": "detect_leaks=0",  # it frees little
}


def on_ranks(count, *args, **options):
    return skerry(*args, launcher=[MPIEXEC, "-n", str(count)], env=os.environ | OPEN_MPI, **options)


def refusal(*args):
    """The one line that a wrong command gives, having left no file behind."""
    before = set(os.listdir())
    message = skerry(*args, status=2).stderr
    assert message.count("\n") == 1, message
    assert set(os.listdir()) == before
    return message


def grid(*args):
    """The values, the weights and the header."""
    skerry("grid", *args, "-o", "out.fits")
    with fits.open("out.fits", memmap=False) as hdus:
        hdus.verify("exception")
        return hdus[0].data, hdus["WEIGHTS"].data, hdus[0].header


def target(ctype=("RA---TAN", "DEC--TAN"), size=(12, 10), **cards):
    """Flags for a map of 0.05 degree pixels at (30, 40)."""
    header = fits.Header({"NAXIS1": size[0], "NAXIS2": size[1]})
    header.update(CTYPE1=ctype[0], CTYPE2=ctype[1], CRVAL1=30.0, CRVAL2=40.0)
    header.update(CRPIX1=size[0] / 2, CRPIX2=size[1] / 2, CDELT1=-0.05, CDELT2=0.05)
    header.update(cards)
    header.totextfile("target.hdr", overwrite=True)
    return ["--target", "target.hdr"]


def samples(rows=400, channels=None, spread=0.3):
    rng = np.random.default_rng(1)
    return {
        "LON": 30 + rng.uniform(-spread, spread, rows),
        "LAT": 40 + rng.uniform(-spread, spread, rows),
        "DATA": rng.normal(5, 1, (rows, channels) if channels else rows).astype("f4"),
    }


def table_hdu(columns, name=None, **cards):
    columns = {key: np.asarray(value) for key, value in columns.items()}
    types = [(key, value.dtype, value.shape[1:]) for key, value in columns.items()]
    hdu = fits.BinTableHDU(np.rec.fromarrays(list(columns.values()), dtype=types), name=name)
    hdu.header.update(cards)
    return hdu


def write(path, *hdus):
    fits.HDUList([fits.PrimaryHDU(), *hdus]).writeto(path, overwrite=True)
    return path


def table(columns, path="in.fits", **cards):
    return write(path, table_hdu(columns, **cards))


def assert_same(got, expected):
    """Of two results of grid(), up to the rounding of float32 sums."""
    assert np.isfinite(expected[0]).any()
    np.testing.assert_allclose(got[0], expected[0], rtol=2e-5)
    np.testing.assert_allclose(got[1], expected[1], rtol=2e-5)


def is_png(path):
    return Path(path).read_bytes().startswith(b"\x89PNG") and Path(path).stat().st_size > 3000


def read_csv(path):
    """Columns by name: numbers, with NaN for none, or else texts."""
    with open(path, newline="") as file:
        names, *rows = csv.reader(file)
    table = {}
    for k, name in enumerate(names):
        try:
            table[name] = np.array([float(row[k] or "nan") for row in rows])
        except ValueError:
            table[name] = np.array([row[k] for row in rows])
    return table

#!/usr/bin/env python3
"""Times `skerry gbtgridder` on a simulated SDFITS survey, beside gbtgridder and beside plain files.

The survey has Green Bank's columns and 1024 channels of the hydrogen line. Each of its scans is of
another day of the year, so skerry aligns every spectrum. It is made in the folder unless it is
there, and is read from the page cache. Needs astropy, and 7 GB in the folder at full size.
"""

import argparse
import os
import shlex
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits
from numpy.typing import NDArray

CHANNELS, STEP, HYDROGEN, LIGHT = 1024, -5000.0, 1420405751.768, 299792458.0
LINE_SIGMA = 3  # channels
SPECTRA_PER_SQUARE_DEGREE = 4800  # eleven in a pixel
BLOCK = 1 << 20

BEFORE_DATA: dict[str, object] = {"OBJECT": "SURVEY", "BANDWID": 5.12e6, "DATE-OBS": ""}
BEFORE_DATA |= {"DURATION": 1.0, "EXPOSURE": 1.0, "TSYS": 20.0}
AFTER_DATA: dict[str, object] = {"TDIM7": f"({CHANNELS},1,1,1)", "TUNIT7": "Ta"}
AFTER_DATA |= {"CTYPE1": "FREQ-OBS"}
AFTER_DATA |= {"CRVAL1": HYDROGEN, "CRPIX1": 513.0, "CDELT1": STEP, "CTYPE2": "GLON", "CRVAL2": 0.0}
AFTER_DATA |= {"CTYPE3": "GLAT", "CRVAL3": 0.0, "CRVAL4": -5, "OBSERVER": "", "SCAN": 0}
AFTER_DATA |= {"OBSMODE": "RALongMap:NONE:TPWCAL", "FRONTEND": "Rcvr1_2", "TCAL": 1.5}
AFTER_DATA |= {"VELDEF": "RADI-LSR", "VFRAME": 0.0, "RVSYS": 0.0, "OBSFREQ": HYDROGEN, "LST": 0.0}
AFTER_DATA |= {"AZIMUTH": 0.0, "ELEVATIO": 45.0, "RESTFREQ": HYDROGEN, "FREQRES": 5000.0}
AFTER_DATA |= {"EQUINOX": 2000.0, "RADESYS": "", "FEED": 1, "IFNUM": 0, "PLNUM": 0, "FDNUM": 0}


def row_type() -> np.dtype[Any]:
    def stored(value: object) -> str:
        return "S32" if isinstance(value, str) else ">i4" if isinstance(value, int) else ">f8"

    before, after = (
        [(k, stored(v)) for k, v in each.items()] for each in (BEFORE_DATA, AFTER_DATA)
    )
    return np.dtype([*before, ("DATA", f"({CHANNELS},)>f4"), *after])


def scan(number: int, scans: int, length: int) -> NDArray[Any]:
    """Noise and a line at rest in the LSR, which is 5 K on average."""
    rng = np.random.default_rng(number)
    rows = np.zeros(length, row_type())
    for name, value in (BEFORE_DATA | AFTER_DATA).items():
        rows[name] = value
    side = np.sqrt(scans * length / SPECTRA_PER_SQUARE_DEGREE)
    along = (np.arange(length) + 0.5) / length
    rows["SCAN"] = number + 1
    rows["CRVAL2"] = 60 + side * (along - 0.5) * (-1) ** number + rng.normal(0, 0.002, length)
    rows["CRVAL3"] = side * ((number + 0.5) / scans - 0.5) + rng.normal(0, 0.002, length)
    rows["TSYS"] = rng.uniform(18, 26, length)
    velocity = 30e3 * np.sin(2 * np.pi * rng.random())
    rows["VFRAME"] = velocity + 20 * (along - 0.5)
    start = np.datetime64("2019-01-01T00:00:00.00") + np.timedelta64(17 * number, "h")
    rows["DATE-OBS"] = np.datetime_as_string(start + np.arange(length) * np.timedelta64(1, "s"))
    centre = 512 - HYDROGEN * velocity / LIGHT / STEP
    line = np.exp(-0.5 * ((np.arange(CHANNELS) - centre) / LINE_SIGMA) ** 2).astype("f4")
    strength = 5 + 4 * np.sin(3 * rows["CRVAL2"]) * np.cos(2 * rows["CRVAL3"])
    noise = rng.random((length, CHANNELS), np.float32) - np.float32(0.5)
    rows["DATA"] = noise + strength.astype("f4")[:, None] * line
    return rows


def write_survey(path: Path, spectra: int) -> None:
    scans = int(np.sqrt(spectra) / 2)
    length = spectra // scans
    header = fits.BinTableHDU(np.zeros(0, row_type()), name="SINGLE DISH").header
    header.update(NAXIS2=scans * length, TELESCOP="NRAO_GBT", CTYPE4="STOKES")
    start = (fits.PrimaryHDU().header.tostring() + header.tostring()).encode()
    size = length * row_type().itemsize
    with path.open("wb", buffering=0) as file, ThreadPoolExecutor(4) as pool:

        def write(number: int) -> None:
            os.pwrite(file.fileno(), scan(number, scans, length).data, len(start) + number * size)

        file.write(start)
        list(pool.map(write, range(scans)))
        file.truncate(len(start) + -(-scans * size // 2880) * 2880)
        os.fsync(file.fileno())


def seconds_of(command: list[str], folder: Path) -> float:
    for old in folder.glob("out_*.fits"):
        old.unlink()
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def plain_seconds(survey: Path, written: int) -> tuple[float, float, float]:
    """For one thread to read the survey, to write that many bytes, and to wait for the disk."""
    block = bytearray(os.urandom(BLOCK))
    marks = [time.perf_counter()]
    with survey.open("rb", buffering=0) as source:
        while source.readinto(block):
            pass
    marks.append(time.perf_counter())
    with tempfile.TemporaryFile(dir=survey.parent, buffering=0) as sink:
        for _ in range(0, written, BLOCK):
            sink.write(block)
        marks.append(time.perf_counter())
        os.fdatasync(sink.fileno())
        marks.append(time.perf_counter())
    return marks[1] - marks[0], marks[2] - marks[1], marks[3] - marks[2]


def line_sigma(cube: Path) -> float:
    """The width of the line in the cube's mean spectrum, in channels, from its area and peak."""
    spectrum = np.nanmean(fits.getdata(cube)[0, 440:584, ::7, ::7], (1, 2))
    return float(spectrum.sum() / spectrum.max() / np.sqrt(2 * np.pi))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the survey and the cubes")
    parser.add_argument("--skerry", type=Path, default="build/bin/skerry", help="the command")
    parser.add_argument("--backend", action="append", default=[], help="each is timed")
    parser.add_argument("--gbtgridder", help="its command, to time it once")
    parser.add_argument("--spectra", type=int, default=10**6, help="the sky shrinks with them")
    parser.add_argument("--runs", type=int, default=3, help="of which the median counts")
    args = parser.parse_args()
    folder = args.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    survey, small = folder / f"survey_{args.spectra}.fits", folder / "survey_16.fits"
    for path, spectra in (survey, args.spectra), (small, 16):
        if not path.exists():
            write_survey(path, spectra)
    flags, cube = ["--autoConfirm", "-o", "out"], folder / "out_cube.fits"
    print(f"{args.spectra} spectra, {survey.stat().st_size / 1e9:.2f} GB", flush=True)

    times = {}
    for backend in args.backend:
        command = [str(args.skerry.resolve()), "gbtgridder", "--backend", backend, *flags]
        runs = []
        for _ in range(args.runs):
            start_up = seconds_of([*command, str(small)], folder)
            whole = seconds_of([*command, str(survey)], folder)
            written = sum(path.stat().st_size for path in folder.glob("out_*.fits"))
            runs.append((whole, start_up, *plain_seconds(survey, written)))
        whole, start_up, read, write, sync = map(statistics.median, zip(*runs, strict=True))
        times[backend], sigma = whole, line_sigma(cube)
        if abs(sigma / LINE_SIGMA - 1) > 0.03:
            raise SystemExit(f"the line's sigma is {sigma:.2f} channels, not {LINE_SIGMA}")
        print(
            f"skerry, {backend}: {whole:.2f} s, start-up {start_up:.2f}; sigma {sigma:.2f}\n"
            f"  plain files: read {read:.2f} s, write {written / 1e9:.2f} GB {write:.2f} s, "
            f"wait for the disk {sync:.2f} s\n"
            f"  without start-up, {(whole - start_up) / (read + write + sync):.2f} times that, "
            f"or {(whole - start_up) / (read + write):.2f} times that without the wait",
            flush=True,
        )
    if args.gbtgridder:
        peer = seconds_of([*shlex.split(args.gbtgridder), str(survey), *flags], folder)
        ratios = "".join(f"; {peer / own:.1f} times {name}" for name, own in times.items())
        print(f"gbtgridder: {peer:.1f} s; sigma {line_sigma(cube):.2f}{ratios}")


if __name__ == "__main__":
    main()

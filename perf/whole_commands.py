#!/usr/bin/env python3
"""Times whole commands, beside the time that it takes just to read and write their bytes.

"Files" is the command's time less its start-up and its computing. Needs astropy, netCDF4 and 6 GB
in TMPDIR. The inputs are in the page cache, and nothing waits for the disk.
"""

import argparse
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from command_inputs import CASES, Site

FILE_PHASES = ("open", "read", "check forcing", "write", "fetch results")
BLOCK = 1 << 20


class Seconds(NamedTuple):
    whole: float
    start_and_exit: float
    computing: float
    files: float
    plain_files: float


def plain_seconds(folder: Path) -> float:
    """One thread reads the folder's files, and writes as many bytes as its `out` holds."""
    block = bytearray(BLOCK)
    written = sum(path.stat().st_size for path in (folder / "out").iterdir())
    shutil.rmtree(folder / "out")
    start = time.perf_counter()
    for path in filter(Path.is_file, folder.iterdir()):
        with path.open("rb", buffering=0) as source:
            while source.readinto(block):
                pass
    with tempfile.TemporaryFile(dir=folder, buffering=0) as sink:
        for done in range(0, written, BLOCK):
            sink.write(memoryview(block)[: written - done])
        return time.perf_counter() - start


def measure(command: list[str], folder: Path) -> Seconds:
    (folder / "out").mkdir()
    start = time.perf_counter()
    done = subprocess.run([*command, "--timings"], cwd=folder, capture_output=True, text=True)
    whole = time.perf_counter() - start
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    own_phases = done.stderr[done.stderr.rindex("start-up") :]
    phases = {name: float(s) for name, s in re.findall(r"(?m)^(.+?) +([\d.]+) s$", own_phases)}
    files = sum(seconds for name, seconds in phases.items() if name.startswith(FILE_PHASES))
    computing = phases["total"] - phases["start-up"] - files
    return Seconds(whole, whole - computing - files, computing, files, plain_seconds(folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skerry", type=Path, default="build/bin/skerry", help="the command")
    parser.add_argument("--backend", help="default: the fastest that was built")
    parser.add_argument("--case", choices=CASES, action="append", help="default: all")
    parser.add_argument("--quick", action="store_true", help="small inputs; measures little")
    args = parser.parse_args()
    headings = ("whole s", "start, exit", "computing", "files", "plain files", "ratio")
    print(f"{'case':10}" + "".join(f"{heading:>13}" for heading in headings))
    for name in args.case or CASES:
        with tempfile.TemporaryDirectory() as folder:
            site = Site(args.skerry.resolve(), Path(folder), args.quick)
            command = [str(site.program), *CASES[name](site)]
            command += ["--backend", args.backend] if args.backend else []
            runs = sorted(measure(command, site.folder) for _ in range(1 if args.quick else 5))
        median = runs[len(runs) // 2]
        figures = (*median, median.files / median.plain_files)
        print(f"{name:10}" + "".join(f"{figure:13.3f}" for figure in figures), flush=True)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Times whole commands, beside the time that it takes just to read and write their bytes.

"Files" is the command's time less its start-up and its computing. Needs astropy, netCDF4 and 6 GB
in TMPDIR. The inputs are in the page cache. skerry waits until its outputs are on the disk; of the
plain files, only those in the column "synced" do. With --data, the manual's real jobs run too.
"""

import argparse
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from command_inputs import CASES, Site
from real_jobs import JOBS

FILE_PHASES = ("open", "read", "check forcing", "write", "fetch results")
BLOCK = 1 << 20


class Seconds(NamedTuple):
    whole: float
    start_and_exit: float
    computing: float
    files: float
    plain_files: float
    synced_files: float
    backend: str


def plain_seconds(folder: Path) -> tuple[float, float]:
    """One thread reads the folder's files, and writes as many bytes as its `out` holds.

    Gives the time until they are written, and until they are on the disk.
    """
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
        in_cache = time.perf_counter() - start
        os.fdatasync(sink.fileno())
        return in_cache, time.perf_counter() - start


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
    said = re.search(r"(?m)^Backend +(\w+)", done.stdout)
    plain, synced = plain_seconds(folder)
    rest = whole - computing - files
    return Seconds(whole, rest, computing, files, plain, synced, said[1] if said else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skerry", type=Path, default="build/bin/skerry", help="the command")
    parser.add_argument("--backend", help="default: as the command chooses")
    parser.add_argument("--beside", nargs="+", default=[], help="backends to time as well")
    parser.add_argument("--data", type=Path, help="the folder of the real jobs' data")
    parser.add_argument("--case", choices=[*CASES, *JOBS], action="append", help="default: all")
    parser.add_argument("--runs", type=int, default=5, help="of which the median counts")
    parser.add_argument("--quick", action="store_true", help="small inputs; measures little")
    args = parser.parse_args()
    names = args.case or [*CASES, *(JOBS if args.data else [])]
    if not args.data and set(names) & set(JOBS):
        parser.error("the real jobs need --data")
    headings = ["whole s", "start, exit", "computing", "files", "plain files", "ratio", "synced"]
    headings += [*args.beside, "over best"] if args.beside else []
    print(f"{'case':10}" + "".join(f"{heading:>12}" for heading in headings))
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            site = Site(args.skerry.resolve(), Path(folder), args.quick)
            job = CASES[name](site) if name in CASES else JOBS[name](site, args.data.resolve())
            medians = []
            for backend in [args.backend, *args.beside]:
                command = [str(site.program), *job, *(["--backend", backend] if backend else [])]
                count = 1 if args.quick else args.runs
                medians.append(
                    sorted(measure(command, site.folder) for _ in range(count))[count // 2]
                )
        own, *others = medians
        figures = [*own[:5], own.files / own.plain_files, own.synced_files]
        figures += [other.whole for other in others]
        figures += [own.whole / min(other.whole for other in others)] if others else []
        row = f"{name:10}" + "".join(f"{figure:12.3f}" for figure in figures)
        print(f"{row}  {own.backend}".rstrip(), flush=True)


if __name__ == "__main__":
    main()

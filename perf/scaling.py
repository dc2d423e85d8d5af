#!/usr/bin/env python3
"""Times the computing of each command on the OpenMP backend, from one thread to all.

Needs astropy, netCDF4 and 1 GB in TMPDIR. Bind the threads with OMP_PROC_BIND and OMP_PLACES.
"""

import argparse
import os
import tempfile
from pathlib import Path

from command_inputs import CASES, Site
from whole_commands import measure


def main() -> None:
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skerry", type=Path, default="build/bin/skerry", help="the command")
    parser.add_argument("--case", choices=CASES, action="append", help="default: all")
    parser.add_argument(
        "--threads", type=int, nargs="+", default=[1 << k for k in range(cores.bit_length())]
    )
    parser.add_argument("--quick", action="store_true", help="small inputs; measures little")
    args = parser.parse_args()
    print(f"{'threads':10}" + "".join(f"{count:10}" for count in args.threads))
    for name in args.case or CASES:
        with tempfile.TemporaryDirectory() as folder:
            site = Site(args.skerry.resolve(), Path(folder), args.quick, is_small=True)
            command = [str(site.program), *CASES[name](site), "--backend", "openmp", "--threads"]
            runs = [measure([*command, str(count)], site.folder) for count in args.threads]
        print(f"{name:10}" + "".join(f"{run.computing:10.3f}" for run in runs), flush=True)


if __name__ == "__main__":
    main()

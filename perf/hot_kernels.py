#!/usr/bin/env python3
"""Profiles the hot kernels of skerry-perf's cases with Nsight Compute, and says what bounds each.

Needs `ncu` on PATH and the right to read the GPU's counters. The clocks are left as they are.
"""

import argparse
import csv
import re
import subprocess
from typing import NamedTuple


class Launches(NamedTuple):
    kernels: str  # a pattern of their C++ names
    numbers: str  # a pattern of each kernel's launches, counted from 1 and past the warm-up
    total: int  # after which the program is ended


CASES = {
    "stream": Launches("Strided<double, [^,]*3|StridedDot<.*double", "2", 2),
    "map-1e7": Launches("ConvolveMap|gather_points|RadixPass.*Scatter", "2", 3),
    "cube": Launches("ConvolveCube", "2", 1),
    "conus": Launches("Fall<|Conversion<", "5", 8),
    "basin": Launches("Advance<", "2", 2),
    "ensemble": Launches("Advance<|SumWaves|Letkf", "15", 3),
    "river": Launches("AdvanceSoil|Route", "2|180", 3),
    "rings": Launches("Query<|Table,", "2", 6),
    "dam-break": Launches("Predict|Correct|CountNewCells", "40|41", 6),
}

OF_PEAK = ".avg.pct_of_peak_sustained_elapsed"
UNITS = {
    "memory": "gpu__dram_throughput" + OF_PEAK,
    "L2": "lts__throughput" + OF_PEAK,
    "L1": "l1tex__throughput" + OF_PEAK,
    "issue": "sm__issue_active" + OF_PEAK,
    "double": "sm__pipe_fp64_cycles_active" + OF_PEAK,
}
WAITS = {
    wait: f"smsp__average_warps_issue_stalled_{reason}_per_issue_active.ratio"
    for wait, reason in {
        "loads": "long_scoreboard",
        "shared memory": "short_scoreboard",
        "results": "wait",
        "code": "no_instruction",
        "barriers": "barrier",
        "arithmetic": "math_pipe_throttle",
    }.items()
}
NANOSECONDS = "gpu__time_duration.sum"
LANES = "smsp__thread_inst_executed_per_inst_executed.ratio"
OCCUPANCY = "sm__warps_active.avg.pct_of_peak_sustained_active"


def profile(perf: str, case: str) -> str:
    launches = CASES[case]
    metrics = [*UNITS.values(), *WAITS.values(), NANOSECONDS, LANES, OCCUPANCY]
    command = ["ncu", "--clock-control", "none", "--kernel-name-base", "demangled"]
    command += ["--kernel-id", f"::regex:{launches.kernels}:^({launches.numbers})$"]
    command += ["--launch-count", str(launches.total), "--kill", "yes"]
    command += ["--metrics", ",".join(metrics), "--csv", "--page", "raw", "--print-units", "base"]
    return subprocess.run([*command, perf, case], stdout=subprocess.PIPE, text=True).stdout


def describe(launch: dict[str, str]) -> str:
    def value(metric: str) -> float:
        return float(launch[metric].replace(",", ""))

    name = re.sub(r"^.*?Parallel\w+<|\w+::|(, \w+Policy|\(const ).*", "", launch["Kernel Name"])
    shares = "".join(f"{value(metric):7.0f}" for metric in UNITS.values())
    wait = max(WAITS, key=lambda wait: value(WAITS[wait]))
    return (
        f"{name[:44]:44}{value(NANOSECONDS) / 1e6:9.3f}{shares}"
        f"{value(LANES):7.1f}{value(OCCUPANCY):10.0f}  {wait}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--perf", default="build/bin/skerry-perf", help="path of skerry-perf")
    parser.add_argument("--case", choices=CASES, action="append", help="default: all")
    args = parser.parse_args()
    units = "".join(f"{unit:>7}" for unit in UNITS)
    print(f"{'% of peak by unit':54}{'ms':>9}{units}{'lanes':>7}{'occupancy':>10}  waits for")
    for case in args.case or CASES:
        report = profile(args.perf, case)
        rows = list(csv.DictReader(line for line in report.splitlines() if line.startswith('"')))
        if len(rows) < 2:
            raise SystemExit(f"{case}: ncu profiled no kernel\n{report}")
        for launch in rows[1:]:  # the first holds the units
            print(f"{case:10}{describe(launch)}", flush=True)


if __name__ == "__main__":
    main()

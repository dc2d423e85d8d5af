#!/usr/bin/env python3
"""Draws docs/speed.png from the README's table of speeds. Needs matplotlib."""

import re
from pathlib import Path

from matplotlib.figure import Figure

ROOT = Path(__file__).parents[1]
ROW = re.compile(r"(?m)^\| (.+?) \|.+\| ([\d.]+) times as fast as (.+) \|$")


def main() -> None:
    rows = ROW.findall((ROOT / "README.md").read_text(encoding="utf-8"))
    if not rows:
        raise SystemExit('README.md: no row of a table ends in "N times as fast as PEER"')
    figure = Figure(figsize=(9, 3), layout="constrained")
    axes = figure.subplots()
    # On a logarithmic axis a bar starts at 1, the peer's own speed.
    bars = axes.barh([row[0] for row in rows], [float(row[1]) - 1 for row in rows], 0.6, left=1)
    axes.bar_label(bars, [f"{ratio} times {peer}" for _, ratio, peer in rows], padding=4)
    axes.set(xscale="log", xlim=(1, 500), xlabel="Speed over the peer's, on the same 16 CPU cores")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(ROOT / "docs" / "speed.png", dpi=100, metadata={"Software": None})


if __name__ == "__main__":
    main()

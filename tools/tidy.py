"""Runs clang-tidy on the C++ that build/ compiles: tools/tidy.py [PART_OF_A_PATH...]

The files of a unity build's unit are joined into one, because some checks see only a main file.
Headers are checked through the files that include them, and the kernels in one instance.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
ONLY_GCC = ("-finline-limit", "--param", "-fno-thread-jumps", "-fno-tree-")


def sources_of(unit: Path) -> list[Path]:
    """The project's own files in a translation unit that is to be checked."""
    if unit.parent.name == "Unity":
        names = re.findall(r'^#include "(.*)"', unit.read_text(), re.MULTILINE)
        return [path for path in map(Path, names) if is_own(path)]
    if unit.name.endswith("_OpenMP_double.cpp"):
        in_float = unit.with_name(unit.name.replace("_double", "_float"))
        return [in_float if in_float.exists() else unit]
    return [unit] if is_own(unit) and unit.suffix == ".cpp" else []


def is_own(path: Path) -> bool:
    return path.is_relative_to(ROOT) and not path.is_relative_to(BUILD)


def check(command: str, sources: list[Path]) -> str:
    """Returns the findings, at their places in the sources."""
    words = shlex.split(command)
    flags = [word for word in words[1 : words.index("-o")] if not word.startswith(ONLY_GCC)]
    flags += ["-iquote", str(sources[0].parent)]
    texts = {path: path.read_text() for path in sources}
    places = [f"{path}:{n + 1}" for path, text in texts.items() for n in range(text.count("\n"))]
    with tempfile.NamedTemporaryFile("w", suffix=".cpp", dir=BUILD) as joined:
        joined.write("".join(texts.values()))
        joined.flush()
        tidy = ["clang-tidy", "--quiet", joined.name, "--", *flags]
        done = subprocess.run(tidy, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        return ""
    report = f"{done.stdout}{done.stderr}clang-tidy failed on {sources[0]}\n"
    return re.sub(re.escape(joined.name) + r":(\d+)", lambda at: places[int(at[1]) - 1], report)


def main() -> int:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    units = [(entry["command"], sources_of(Path(entry["file"]))) for entry in entries]
    parts = sys.argv[1:] or [""]
    units = [unit for unit in units if any(p in str(path) for path in unit[1] for p in parts)]
    if not units:
        sys.exit("tidy.py: build/ compiles no such file")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        reports = "".join(pool.map(lambda unit: check(*unit), units))
    print(reports, end="")
    return 1 if reports else 0


if __name__ == "__main__":
    sys.exit(main())

"""The workflows whose own tests start no ranks, and the script for Slurm."""

import os
import shutil
import subprocess
from pathlib import Path

from basins import climate, init_command, river, write_gauge, write_weather
from ensembles import merged, stations, write_config
from floods import files
from helpers import MPIEXEC, OPEN_MPI, needs_mpi, on_ranks, skerry
from test_runoff import COMMAND, unpack

pytestmark = needs_mpi
EXAMPLES = Path(__file__).parents[2] / "examples"


def tree(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_basin_gives_the_same_files_and_words_on_three_ranks():
    weather = climate(3)
    inputs = [
        "--weather",
        write_weather(weather),
        "--gauge",
        write_gauge(weather[0], river(weather)),
    ]
    search = ["--from", "2001-10-01", "--population", 8, "--generations", 8]
    commands = [
        init_command(*inputs),
        ["basin", "run", "b"],
        ["basin", "calibrate", "b", *search],
        ["basin", "forecast", "b", "--issue", "2003-04-01", "--days", 30],
        ["basin", "hindcast", "b", "--from", "2002-04-01", "--days", 30],
    ]
    said = [skerry(*command).stdout for command in commands]
    alone = tree("b")
    shutil.rmtree("b")
    assert [on_ranks(3, *command).stdout for command in commands] == said
    assert tree("b") == alone
    message = on_ranks(3, "basin", "run", "b", "--to", "soon", status=2).stderr
    assert message.count("not a date") == 1


def test_runoff_gives_the_same_file_on_two_ranks():
    unpack()
    said, alone = skerry(*COMMAND).stdout, Path("out.csv").read_bytes()
    Path("out.csv").unlink()
    assert on_ranks(2, *COMMAND).stdout == said
    assert Path("out.csv").read_bytes() == alone


def test_a_fit_gives_the_same_file_on_two_ranks():
    write_config(merged(stations(), fit={"members": 4}))
    skerry("snow", "fit", "case.toml", "-o", "alone.csv")
    on_ranks(2, "snow", "fit", "case.toml", "-o", "many.csv")
    assert Path("many.csv").read_bytes() == Path("alone.csv").read_bytes()


def test_the_slurm_script_continues_a_stopped_flood():
    """mpiexec stands in for srun."""
    Path("bin").mkdir()
    Path("bin/skerry").symlink_to(os.environ["SKERRY"])
    Path("bin/srun").write_text(f'#!/bin/sh\nshift\nexec "{MPIEXEC}" -n 2 "$@"\n')
    Path("bin/srun").chmod(0o755)
    Path("a case.toml").write_text((EXAMPLES / "dam-break.toml").read_text().replace("128", "16"))
    slurm = {"PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}", "SLURM_CPUS_PER_TASK": "1"}

    def submit(out):
        script = ["bash", EXAMPLES / "flood.slurm", "a case.toml", out]
        subprocess.run(script, env=os.environ | OPEN_MPI | slurm, check=True, timeout=300)

    submit("whole")
    skerry("mesh", "run", "a case.toml", "--output-dir", "split", "--stop-at", 0.1)
    assert files("split") != files("whole")
    submit("split")
    assert files("split") == files("whole")
    assert not list(Path("split").glob("earlier-*"))

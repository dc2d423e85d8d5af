import csv
import os
from pathlib import Path

import netCDF4
import numpy as np
import pytest
from helpers import is_png, needs_mpi, on_ranks, refusal, skerry

DATA = Path(__file__).parents[1] / "data" / "mesh"
CASES = list(csv.DictReader((DATA / "cases.tsv").read_text().splitlines(), delimiter="\t"))
VALID = {case["name"]: case for case in CASES if case["result"] == "ok"}
INVALID = {case["name"]: case for case in CASES if case["result"] == "refuse"}
RULES = {"format": ("no variable", "is missing"), "gap+overlap": ("gap", "overlap")}


def command(case):
    return ["mesh", "neighbors", DATA / case["input"], "-o", "out.nc"]


def assert_matches(path, reference):
    with netCDF4.Dataset(path) as got, netCDF4.Dataset(DATA / reference) as expected:
        assert expected.variables
        for name, values in expected.variables.items():
            np.testing.assert_array_equal(got[name][:], values[:])


def ghost_ranks(case):
    return [int(count) for count in case["ghost_ranks"].split(",") if count != "-"]


@pytest.mark.parametrize("name", VALID)
def test_neighbours_and_ghosts_on_one_rank(name):
    case = VALID[name]
    for method in ("auto", "compact", "perfect"):
        if method == "perfect" and case["perfect"] == "may-refuse":
            Path("out.nc").unlink()
            assert "a perfect hash table needs" in refusal(*command(case), "--hash", method)
            continue
        said = skerry(*command(case), "--hash", method).stdout
        assert method == "auto" or f"Hash      {method}" in said
        assert_matches("out.nc", case["expected"])
    for ranks in ghost_ranks(case):
        skerry(*command(case), "--ghosts", "ghosts.nc", "--ranks", ranks)
        assert_matches("ghosts.nc", f"{name}.ghosts{ranks}.nc")


@needs_mpi
@pytest.mark.parametrize("name", VALID)
def test_neighbours_and_ghosts_under_mpi(name):
    case = VALID[name]
    methods = {2: "perfect" if case["perfect"] == "yes" else "auto", 3: "compact", 4: "auto"}
    for ranks, method in methods.items():
        on_ranks(ranks, *command(case), "--ghosts", "ghosts.nc", "--hash", method)
        assert_matches("out.nc", case["expected"])
        if ranks in ghost_ranks(case):
            assert_matches("ghosts.nc", f"{name}.ghosts{ranks}.nc")


@pytest.mark.parametrize("name", INVALID)
def test_an_invalid_mesh_is_refused_with_its_rule(name):
    case = INVALID[name]
    path, cause = refusal(*command(case)).split(".nc: ")
    assert path.endswith(name)
    assert any(word in cause for word in RULES.get(case["expected"], [case["expected"]]))


@needs_mpi
@pytest.mark.parametrize("name", INVALID)
def test_an_invalid_mesh_ends_every_rank_with_one_message(name):
    flags = [*command(INVALID[name]), "--ghosts", "ghosts.nc"]
    message = on_ranks(3, *flags, status=2).stderr
    assert message.count("skerry: ") == 1
    assert "unbalanced" in name or refusal(*flags) in message
    assert os.listdir() == []


def test_a_refusal_names_the_cell():
    assert "(i = 0, j = 0, level = 0) and (i = 4, j = 2, level = 2)" in " and ".join(
        sorted(
            refusal(*command(INVALID["unbalanced_upper"]))
            .split("cells ")[1]
            .split(" share")[0]
            .split(" and ")
        )
    )


@pytest.mark.parametrize("by", ["level", "rank"])
def test_the_picture_and_the_timers(by):
    done = skerry(
        *command(VALID["clamr_n16_l3"]),
        "--plot",
        "a.png",
        "--plot-by",
        by,
        "--ranks",
        3,
        "--timings",
    )
    assert is_png("a.png")
    assert "hash query" in done.stderr
    assert "probes a neighbour" in done.stdout

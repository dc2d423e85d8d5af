"""The earlier reports are a million times off, so that no test depends on a time."""

import json
import os
import subprocess

import pytest


def perf(*arguments):
    command = [os.environ["SKERRY"], "--quick", "--json", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture(scope="module")
def printed():
    done = perf("river")
    if "there is no usable GPU" in done.stderr:
        pytest.skip(done.stderr)
    return done.stdout


def compare(tmp_path, report):
    path = tmp_path / "old.json"
    path.write_text(report if isinstance(report, str) else json.dumps(report))
    return perf("river", "--compare", path)


@pytest.mark.parametrize(("soil_seconds", "status"), [(1e-12, 1), (1e6, 0)])
def test_only_a_slower_measurement_is_flagged(printed, tmp_path, soil_seconds, status):
    report = json.loads(printed)
    report["results"][0]["samples_s"] = [soil_seconds]
    report["results"][1]["samples_s"] = [1e6]
    del report["scale"]  # reports of the first release lack it
    done = compare(tmp_path, report)
    assert done.returncode == status
    assert [row["regression"] for row in json.loads(done.stdout)["results"]] == [status, False]
    assert ("1 of 2 measurements are slower" in done.stderr) == bool(status)


def test_scattered_times_widen_the_noise(printed, tmp_path):
    report = json.loads(printed)
    report["results"][0]["samples_s"] = [1e5, 1e6, 2e6]
    assert json.loads(compare(tmp_path, report).stdout)["results"][0]["noise"] >= 1.8


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"quick": False}, '"quick" is false, but true in this run'),
        ({"results": []}, "holds none of these measurements"),
        ({"results": [{"case": "river", "name": "soil", "samples_s": []}]}, "has no times"),
        ({"results": [3]}, "is not a report"),
        (None, "is not a report"),
    ],
)
def test_a_report_that_cannot_be_compared_is_refused(printed, tmp_path, changes, words):
    done = compare(tmp_path, json.loads(printed) | changes if changes else printed[:99])
    assert done.returncode == 2
    assert "old.json" in done.stderr
    assert words in done.stderr


def test_scaled_cases_grow_and_still_check_their_answers(printed):
    def least_bytes(scale):
        done = perf("--scale", scale, "map-1e7", "conus", "basin", "river", "rings", "dam-break")
        assert done.returncode == 0, done.stderr
        # Each case's first row: on a GPU, conus has later ones at its usual size alone.
        rows = reversed(json.loads(done.stdout)["results"])
        return {row["case"]: row["least_bytes"] for row in rows}

    usual, doubled = least_bytes(1), least_bytes(2)
    assert len(usual) == 6
    assert all(1.5 < doubled[case] / usual[case] < 2.1 for case in usual), (usual, doubled)

import csv
import json

import pytest
from helpers import INFO, is_png, refusal, skerry

SMALL = ["stream", "--size", "2^12", "--repeats", "4"]


@pytest.mark.parametrize("backend", INFO["backends"])
def test_json_rates_follow_from_its_samples(backend):
    done = skerry(*SMALL, "--precision", "single", "--backend", backend, "--transfers", "--json")
    report = json.loads(done.stdout)
    assert (report["backend"], report["size"], report["verified"]) == (backend, 4096, True)
    assert len(report["results"]) == 10
    for row in report["results"]:
        assert row["bytes"] == 4096 * 4 * (3 if row["kernel"] in ("add", "triad") else 2)
        assert len(row["samples_s"]) == 3
        assert row["best_gb_per_s"] == pytest.approx(row["bytes"] / min(row["samples_s"]) / 1e9)
    assert len(report["transfers"]) == (5 if backend in ("cuda", "hip") else 0)


def test_the_text_says_that_it_is_a_variant():
    done = skerry(*SMALL, "--scaling", "--timings")
    assert "variant of McCalpin's STREAM" in done.stdout
    assert "speed-up" in done.stdout
    assert done.stdout.endswith("Verification passed.\n")
    assert "total" in done.stderr


def test_a_sweep_as_csv_with_a_plot():
    flags = ["--kernels", "dot,Copy", "--variant", "strided", "--sweep", "--plot", "s.png"]
    rows = csv.DictReader(skerry(*SMALL, *flags, "--csv").stdout.splitlines())
    assert [(row["kernel"], row["variant"], int(row["size"])) for row in rows] == [
        (kernel, "strided", size) for size in (512, 1024, 2048, 4096) for kernel in ("copy", "dot")
    ]
    assert is_png("s.png")


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--size", "1e15"], "need 24 PB"),
        (["--size", "0"], "--size"),
        (["--size", "1.5"], "--size"),
        (["--repeats", "1"], "--repeats"),
        (["--kernels", "mul"], "mul"),
        (["--json", "--csv"], "excludes"),
        (["--plot", "no/s.png"], "folder does not exist"),
    ],
)
def test_wrong_flags(args, cause):
    assert cause in refusal("stream", *args)

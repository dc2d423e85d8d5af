import json
import os
from pathlib import Path

import numpy as np
import pytest
from helpers import DATA, KERNEL, needs_mpi, on_ranks, samples, skerry, table, target

pytestmark = needs_mpi


@pytest.mark.parametrize("limit", [[], ["--memory-limit", "2MB"]])
@pytest.mark.parametrize("channels", [None, 5, 20, 150])
def test_any_number_of_ranks_writes_the_same_file(channels, limit):
    columns = samples(9000, channels, spread=1.2)
    columns["DATA"].flat[4::4001] = np.nan
    columns["WEIGHT"] = np.linspace(0.5, 2, 9000)
    flags = ["grid", table(columns), *target(size=(33, 50)), *KERNEL, *limit]
    alone = skerry(*flags, "-o", "1.fits")
    for ranks in (2, 3):
        done = on_ranks(ranks, *flags, "-o", "many.fits")
        assert Path("many.fits").read_bytes() == Path("1.fits").read_bytes()
        assert done.stdout.count("Wrote") == 1
        assert done.stderr.count(alone.stderr) == 1


def test_a_failure_on_one_rank_ends_all_with_one_message():
    flags = ["grid", table(samples()), *target(), *KERNEL]
    done = on_ranks(3, *flags, "-o", "no/out.fits", status=2)
    assert done.stderr.count("folder does not exist") == 1
    table(samples() | {"LAT": np.full(400, 91.0)})
    assert on_ranks(3, *flags, "-o", "out.fits", status=2).stderr.count("latitude 91") == 1
    assert not Path("out.fits").exists()


def test_stream_adds_up_the_ranks_and_scales():
    flags = ["stream", "--size", 5000, "--repeats", 3, "--kernels", "triad", "--scaling"]
    report = json.loads(on_ranks(3, *flags, "--json").stdout)
    for row in report["results"]:
        assert row["bytes"] == 3 * 3 * 8 * 5000
        assert row["sum_of_best_gb_per_s"] == pytest.approx(sum(row["rank_gb_per_s"]))
        assert row["best_gb_per_s"] <= 3 * min(row["rank_gb_per_s"]) * (1 + 1e-12)
    assert [row["ranks"] for row in report["scaling"]] == [1, 2, 3]
    assert report["scaling"][0]["speedup"] == 1
    assert "Slowest rank in triad" in on_ranks(2, *flags).stdout


@pytest.mark.parametrize("case", ["melting", "two_levels"])  # the second has fewer rows than ranks
def test_ranks_share_wsm5s_columns_and_write_the_same_file(case):
    flags = ["wsm5", DATA.parent / "wsm5" / f"{case}.in.nc", "--dt", 200, "--steps", 2]
    alone = skerry(*flags, "-o", "out.nc").stdout
    expected = Path("out.nc").read_bytes()
    for ranks in (2, 3):
        Path("out.nc").unlink()
        assert on_ranks(ranks, *flags, "-o", "out.nc").stdout == alone
        assert Path("out.nc").read_bytes() == expected


def test_a_wrong_value_in_the_last_ranks_rows_ends_all():
    whole = (DATA.parent / "wsm5" / "melting.in.nc").read_bytes()
    Path("in.nc").write_bytes(whole[:-4] + bytes(4))  # the last cell's delz
    done = on_ranks(3, "wsm5", "in.nc", "--dt", 60, "-o", "out.nc", status=2)
    assert done.stderr.count("must be positive") == 1
    assert os.listdir() == ["in.nc"]

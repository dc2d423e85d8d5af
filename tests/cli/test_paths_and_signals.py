"""Where an output's name leads, inputs that come through pipes, signals and `ulimit`."""

import gzip
import os
import resource
import signal
import subprocess
import threading
import time
from pathlib import Path

import netCDF4
import pytest
from floods import command, run, square, write_grid
from helpers import INFO, KERNEL, is_png, refusal, samples, skerry, table, target

POND = {"domain": square(2, 4), "initial": {"level": 1, "u": 0.1}, "time": {"end": 0.1}}


def test_an_output_that_is_named_gz_is_gzipped():
    run(POND)
    for job in (
        ["grid", table(samples()), *target(), *KERNEL],
        ["mesh", "neighbors", "out/final.nc"],
    ):
        before = set(os.listdir())
        for name in ("result", "result.gz"):
            skerry(*job, "-o", name)
        assert gzip.decompress(Path("result.gz").read_bytes()) == Path("result").read_bytes()
        assert set(os.listdir()) == before | {"result", "result.gz"}


def test_a_plot_is_not_written_under_the_name_of_another_format():
    assert "name it FILE.png" in refusal(*command(POND), "--plot", "last.pdf")


@pytest.mark.parametrize("name", ["missing/../case.toml", "missing/../link/case.toml"])
def test_no_detour_lets_an_output_replace_an_input(name):
    Path("link").symlink_to(".")
    assert "would overwrite the input" in refusal(*command(POND), "--plot", name)


def test_an_output_follows_a_link_to_a_file_that_is_yet_to_be():
    Path("disk").mkdir()
    Path("wave.png").symlink_to("disk/wave.png")
    skerry(*command(POND), "--plot", "wave.png")
    assert Path("wave.png").is_symlink()
    assert is_png("disk/wave.png")


def test_an_output_does_not_replace_the_log():
    Path("log").write_text("an earlier line\n")
    with open("log", "a") as log:
        words = [os.environ["SKERRY"], *command(POND), "--plot", "/dev/stdout"]
        assert subprocess.run(words, stdout=log, stderr=log, timeout=60).returncode == 2
    assert Path("log").read_text().startswith("an earlier line\nskerry: ")


def test_a_named_pipe_serves_an_input_that_is_opened_twice():
    content = Path(write_grid("made.nc", lambda x, y: 0.1 * x, 2, 4)).read_bytes()
    os.mkfifo("bed.nc")
    threading.Thread(target=Path("bed.nc").write_bytes, args=[content], daemon=True).start()
    cells = run(POND | {"domain": square(2, 4, bed="bed.nc")})
    assert cells["bed"] == pytest.approx(0.1 * cells["x"])


def test_a_frame_serves_as_a_surface():
    bed = write_grid("bed.nc", lambda x, y: 0.1 * x, 2, 4)
    run(POND | {"domain": square(2, 4, bed=bed), "output": {"formats": ["netcdf"]}}, out="first")
    cells = run(
        POND | {"domain": square(2, 4, bed={"file": "first/frame_00000.nc", "variable": "bed"})}
    )
    assert cells["bed"] == pytest.approx(0.1 * cells["x"])


def wait_for(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None or condition()
        assert time.monotonic() < deadline
        time.sleep(0.01)


def catches(process, number):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split("SigCgt:")[1].split()[0], 16) >> (number - 1) & 1


@pytest.fixture
def long_run():
    started = []

    def start(on_hangup=signal.SIG_DFL):
        words = [os.environ["SKERRY"], *command(POND | {"time": {"end": 1e8}}), "--threads", "1"]
        process = subprocess.Popen(
            words, preexec_fn=lambda: signal.signal(signal.SIGHUP, on_hangup)
        )
        started.append(process)
        wait_for(lambda: catches(process, signal.SIGUSR1), process)
        return process

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGXCPU])
def test_a_warning_stops_a_run_with_a_checkpoint(long_run, number):
    process = long_run()
    process.send_signal(number)
    assert process.wait(120) == 1
    with netCDF4.Dataset("out/checkpoint.nc") as file:
        assert file.time > 0


def test_a_run_goes_on_after_sigusr1_and_under_nohup(long_run):
    process = long_run(on_hangup=signal.SIG_IGN)
    process.send_signal(signal.SIGHUP)
    for _ in range(2):
        process.send_signal(signal.SIGUSR1)
        wait_for(Path("out/checkpoint.nc").exists, process)
        Path("out/checkpoint.nc").unlink()
    assert process.poll() is None


@pytest.mark.skipif(
    INFO["default_backend"] in ("cuda", "hip") or INFO["debug"],
    reason="GPUs and sanitizers reserve terabytes",
)
def test_the_memory_check_knows_ulimit():
    done = skerry(
        *command(POND | {"domain": square(2, 3000)}),
        "--threads",
        1,
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)),
    )
    assert "MB is free" in done.stderr

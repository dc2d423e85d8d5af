"""What every command promises of bad files, odd paths, full disks and signals."""

import os
import re
import resource
import shutil
import signal
import socket
import subprocess
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

import decks
import ensembles
import floods
import netCDF4
import numpy as np
import pytest
from helpers import DATA, KERNEL, refusal, samples, skerry, table, target


@dataclass
class Job:
    """A command whose outputs are the file or folder `out`, or lie in it."""

    words: list
    inputs: list
    direct: list = field(default_factory=list)  # of the inputs, those that the command line names


def grid():
    table(samples(channels=50))
    words = ["grid", "in.fits", *target(), *KERNEL, "-o", "out"]
    return Job(words, ["in.fits", "target.hdr"], ["in.fits", "target.hdr"])


def wsm5():
    shutil.copy(DATA.parent / "wsm5/melting.in.nc", "in.nc")
    return Job(["wsm5", "in.nc", "--dt", "60", "-o", "out"], ["in.nc"], ["in.nc"])


def snow():
    deck = decks.copy()
    inputs = [path for path in deck.iterdir() if path.suffix == ".nc"]
    inputs += [deck / name for name in ("control.dat", "param.dat", "siteinitial.dat")]
    return Job(decks.arguments(deck), inputs)


def ensemble():
    config = ensembles.merged(ensembles.stations(), run={"output": "out"})
    return Job(ensembles.write_config(config), ["case.toml", "stations.csv", "a.txt"])


def runoff():
    for name in ("forcing", "params"):
        shutil.copy(DATA.parent / f"runoff/arid/{name}.csv.gz", name)
    words = ["runoff", "forcing", "--params", "params", "-o", "out"]
    return Job(words, ["forcing", "params"], ["forcing", "params"])


def neighbours():
    shutil.copy(DATA.parent / "mesh/clamr_n16_l3.nc", "in.nc")
    return Job(["mesh", "neighbors", "in.nc", "-o", "out"], ["in.nc"], ["in.nc"])


def water():
    case = {
        "domain": floods.square(2, 16, 1, bed=floods.write_grid("bed.nc", floods.islands, 2, 32)),
        "initial": {"level": 0.1, "u": 0.1},
        "time": {"end": 0.1},
        "output": {"formats": ["png", "vtk", "netcdf"]},
    }
    return Job(floods.command(case), ["case.toml", "bed.nc"])


ALL = [grid, wsm5, snow, ensemble, runoff, neighbours, water]
WITH_ONE_OUTPUT = [grid, wsm5, runoff, neighbours]


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_unharmed(before):
    """A run in the same folder starts a series of frames anew, so its index need only be whole.

    It also sets aside a folder in which a killed run has left unfinished files.
    """
    whole = {path: data for path, data in files().items() if path.suffix != ".partial"}
    aside = {path: data for path, data in whole.items() if path.match("earlier-*/*")}
    now = {path.parents[1] / path.name: data for path, data in aside.items()}
    now |= {path: data for path, data in whole.items() if path not in aside}
    assert set(now) == set(before)
    for path, data in now.items():
        assert data.endswith(b"</VTKFile>\n") if path.suffix == ".pvd" else data == before[path], (
            path
        )


def with_output(job, path):
    return [path if word == "out" else word for word in job.words]


@pytest.mark.parametrize("make", ALL)
def test_an_empty_cut_or_foreign_input_is_named(make):
    job = make()
    for path in map(Path, job.inputs):
        sound = path.read_bytes()
        path.chmod(0o644)
        wrong = [b"", b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 20]
        if b"\0" in sound:  # a text that is cut between lines may still be sound
            wrong += [sound[: len(sound) // 2]]
        for content in wrong:
            path.write_bytes(content)
            assert path.name in refusal(*job.words)
        path.write_bytes(sound)


@pytest.mark.parametrize(
    ("make", "name", "sizes"),
    [
        (neighbours, "in.nc", {"cell": 2 * 10**9}),
        (wsm5, "in.nc", {"south_north": 40000, "west_east": 40000}),
        (water, "bed.nc", {"y": 40000, "x": 40000}),
        (snow, "deck/watershed.nc", {"y": 40000, "x": 40000}),
    ],
)
def test_an_absurd_header_is_refused_without_a_large_allocation(make, name, sizes):
    job = make()
    os.rename(name, "sound.nc")
    with netCDF4.Dataset("sound.nc") as sound, netCDF4.Dataset(name, "w") as file:
        file.setncatts(sound.__dict__)
        for dimension in sound.dimensions.values():
            file.createDimension(dimension.name, sizes.get(dimension.name, dimension.size))
        for variable in sound.variables.values():
            file.createVariable(variable.name, variable.dtype, variable.dimensions, zlib=True)
    assert f"{name}: " in (message := refusal(*job.words))
    assert "cannot hold" in message


@pytest.mark.parametrize("make", WITH_ONE_OUTPUT)
def test_a_path_is_only_a_path(make):
    job = make()
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        Path(url).mkdir(parents=True)
        for pattern in ("!Météo [1] {}(2)#mode=zarr", url + "/{}"):
            for name in job.direct:
                shutil.copy(name, pattern.format(name))
            moved = {name: pattern.format(name) for name in [*job.direct, "out"]}
            skerry(*(moved.get(word, word) for word in job.words))
            assert Path(moved["out"]).stat().st_size > 1000
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("make", WITH_ONE_OUTPUT)
def test_an_output_cannot_be_an_input_by_any_name(make):
    job = make()
    for name in job.direct:
        os.link(name, "link")
        assert "overwrite the input" in refusal(*with_output(job, "link"))
        os.unlink("link")


@pytest.mark.parametrize("make", [grid, wsm5, snow, runoff, neighbours, water])
def test_an_output_that_cannot_be_written_is_found_first(make):
    job = make()
    Path("file").write_text("")
    assert "file/out" in refusal(*with_output(job, "file/out"))


@pytest.mark.parametrize("make", ALL)
@pytest.mark.parametrize("room", [0.2, 0.9])
def test_a_full_disk_harms_no_earlier_result(make, room):
    job = make()
    skerry(*job.words)
    before = files()
    limit = int(room * max(len(data) for path, data in before.items() if path.parts[0] == "out"))
    said = skerry(
        *job.words,
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    ).stderr
    assert "cannot" in said.splitlines()[-1]
    assert_unharmed(before)


@pytest.mark.parametrize("make", ALL)
def test_a_kill_at_any_moment_harms_no_earlier_result(make):
    job = make()
    start = time.monotonic()
    skerry(*job.words)
    seconds, before = time.monotonic() - start, files()
    endings = []
    for share in np.linspace(0, 1, 7):
        with subprocess.Popen([os.environ["SKERRY"], *job.words], stdout=subprocess.DEVNULL) as run:
            time.sleep(share * seconds)
            run.kill()
        endings.append(run.returncode)
        assert_unharmed(before)
    assert -signal.SIGKILL in endings
    skerry(*job.words)


def test_a_users_text_stays_text():
    names = ["=1+1", "@SUM(A1)", "\t=1", "a;=1", 'a,"b"', "-5"]
    case = {
        "domain": floods.square(1, 2),
        "initial": {"level": 1},
        "time": {"end": 0.1},
        "output": {"gauges_every": 1},
        "gauge": [{"name": name, "x": 0, "y": 0} for name in names],
    }
    skerry(*floods.command(case))
    cells = ["'=1+1", "'@SUM(A1)", '"\'\t=1"', '"a;=1"', '"a,""b"""', "-5"]
    lines = Path("out/gauges.csv").read_text().splitlines()[1:]
    assert [line.rsplit(",", 7)[0].removeprefix("0,") for line in lines] == cells


def test_a_river_that_is_too_large_says_what_it_needs():
    job = runoff()
    with netCDF4.Dataset("d8.nc", "w") as file:
        for name in "yx":
            file.createDimension(name, 900)
            file.createVariable(name, "f8", name)[:] = 100 * np.arange(900)
        file.createVariable("d8", "i1", ("y", "x"))[:] = 1
        file.setncatts({"gauge_row": 0, "gauge_column": 899})
    Path("gauge").write_text("time,discharge_m3s\n2015-01-01,1\n")
    flags = ["--network", "d8.nc", "--discharge", "gauge", "--particles", "1000000"]
    assert "particle(s) need 58.3 TB of memory" in skerry(*job.words, *flags, status=1).stderr


@pytest.mark.parametrize("make", ALL)
def test_every_input_can_be_a_named_pipe(make):
    job = make()
    skerry(*job.words)
    expected = {path: data for path, data in files().items() if path.parts[0] == "out"}
    os.rename("out", "first")
    for path in map(Path, job.inputs):
        content = path.read_bytes()
        path.unlink()
        os.mkfifo(path)
        threading.Thread(target=path.absolute().write_bytes, args=[content], daemon=True).start()
    skerry(*job.words)
    assert {path: data for path, data in files().items() if path.parts[0] == "out"} == expected


@pytest.mark.parametrize("make", ALL)
def test_an_output_follows_a_link_to_what_is_yet_to_be(make):
    job = make()
    Path("disk").mkdir()
    Path("out").symlink_to("disk/result")
    skerry(*job.words)
    assert Path("out").is_symlink()
    assert Path("disk/result").exists()


@pytest.mark.parametrize("make", WITH_ONE_OUTPUT)
@pytest.mark.parametrize("is_stdout", [True, False])
def test_an_output_does_not_replace_an_open_log(make, is_stdout):
    with open("log", "w") as log:
        print("an earlier line", file=log, flush=True)
        words = with_output(make(), "/dev/stdout" if is_stdout else f"/dev/fd/{log.fileno()}")
        done = subprocess.run(
            [os.environ["SKERRY"], *map(str, words)],
            stdout=log if is_stdout else subprocess.DEVNULL,
            pass_fds=[log.fileno()],
            timeout=60,
        )
    assert done.returncode == 2
    assert Path("log").read_text().startswith("an earlier line\n")


@pytest.mark.parametrize("make", ALL)
def test_a_file_size_limit_is_named(make):
    job = make()
    skerry(*job.words)
    largest = max(len(data) for path, data in files().items() if path.parts[0] == "out")
    os.rename("out", "first")
    limit = (largest - 100, largest - 100)  # room for the values, so that a library's write fails
    done = skerry(
        *job.words, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    )
    assert re.search("too large|size limit", done.stderr)

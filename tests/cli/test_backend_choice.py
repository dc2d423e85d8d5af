"""Which backend a job takes if the user names none."""

import os

import ensembles
import netCDF4
import pytest
from helpers import GPU, INFO, skerry

FREE = {name: value for name, value in os.environ.items() if name != "SKERRY_BACKEND"}
needs_gpu = pytest.mark.skipif(not GPU, reason="no GPU backend in this build")


def run(*flags, env=FREE, status=0, **sections):
    config = ensembles.merged(ensembles.stations(), run={"output": "out"})
    command = ensembles.write_config(ensembles.merged(config, **sections))
    return skerry(*command, *flags, env=env, status=status)


def backend_of(path="out/restart.nc"):
    with netCDF4.Dataset(path) as file:
        return file.source.split()[-1]


def test_the_environment_names_a_backend_and_the_flag_wins():
    last, first = INFO["backends"][-1], INFO["backends"][0]
    named = FREE | {"SKERRY_BACKEND": last}
    assert "Backend" not in run(env=named).stdout
    assert backend_of() == last
    run("--backend", first, env=named)
    assert backend_of() == first
    assert "unknown backend 'tpu'" in run(env=FREE | {"SKERRY_BACKEND": "tpu"}, status=2).stderr


@needs_gpu
def test_a_small_job_needs_no_gpu_and_says_where_it_ran():
    said = run(env=FREE | {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": ""}).stdout
    assert backend_of() != GPU
    assert f"Backend   {backend_of()}, " in said


@needs_gpu
def test_a_large_job_takes_the_gpu():
    said = run(run={"members": 1000, "step_hours": 1}, perturb={"waves": 256}).stdout
    assert backend_of() == GPU
    assert f"Backend   {GPU}\n" in said


@needs_gpu
def test_a_continued_run_stays_where_it_began():
    run("--backend", GPU, run={"end": "2008-01-01"})
    assert "as before the restart" in run("--restart", "out/restart.nc").stdout
    assert backend_of() == GPU

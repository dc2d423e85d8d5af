"""Installs this build, moves the prefix, and uses it as other projects would."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CMAKE, BUILD = os.environ["SKERRY_CMAKE"], Path(os.environ["SKERRY_BUILD"])
CACHE = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
HAS_FORTRAN = CACHE.get("SKERRY_ENABLE_FORTRAN") == "ON"


def run(*command, succeeds=True):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert (done.returncode == 0) == succeeds, done.stdout
    return done.stdout


INFO = json.loads(run(os.environ["SKERRY"], "info", "--json"))


def configure(source, *options, succeeds=True):
    settings = BUILD / "tests/package/settings.cmake"
    return run(
        CMAKE, "-C", settings, "-S", source, "-B", source / "build", *options, succeeds=succeeds
    )


def build(source):
    run(CMAKE, "--build", source / "build", "--parallel", "2")
    if INFO["gpu_problem"]:
        pytest.skip("it built, but cannot run: " + INFO["gpu_problem"])
    return source / "build"


def project(folder, languages, body):
    head = f"cmake_minimum_required(VERSION 3.22)\nproject(user {languages})\n"
    (folder / "CMakeLists.txt").write_text(head + "set(CMAKE_CXX_EXTENSIONS OFF)\n" + body)
    return folder


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    run(CMAKE, "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_the_command_runs_and_no_file_names_the_build(prefix):
    assert INFO["version"] in run(prefix / "bin/skerry", "--version")
    files = list(prefix.glob("lib*/**/cmake/skerry/*.cmake"))
    assert files
    for path in files:
        for place in (ROOT, BUILD, prefix.with_name("first")):
            assert f"{place}/" not in path.read_text(), path


def test_the_examples_build_and_run(prefix, tmp_path):
    source = shutil.copytree(ROOT / "examples", tmp_path / "examples")
    config = next(prefix.glob("lib*/**/skerryConfig.cmake"))
    configure(source, f"-Dskerry_DIR={config.parent}")
    said = run(Path(CMAKE).with_name("ctest"), "--test-dir", build(source), "--output-on-failure")
    expected = {path.stem for path in source.glob("*.cpp")} - {"inside_a_host"}
    expected |= {"wsm5_fortran"} if HAS_FORTRAN else set()
    expected |= {"inside_a_host"} if INFO["mpi"] else set()
    assert set(re.findall(r"example\.(\w+) .* Passed", said)) >= expected


def test_a_new_module_gives_the_same_bits_on_one_rank_and_three(prefix, tmp_path):
    source = shutil.copytree(ROOT / "examples/new_module", tmp_path / "plume")
    assert len((source / "plume.cpp").read_text().splitlines()) < 150
    configure(source, f"-Dskerry_ROOT={prefix}")
    program = build(source) / "plume"
    alone = run(program).split()
    # 70 steps that each drift by 5 and have a variance of 12; 4 standard errors of 100,000.
    assert float(alone[1]) == pytest.approx(650, abs=0.4)
    assert float(alone[3]) == pytest.approx(840, abs=15)
    if not INFO["mpi"]:
        pytest.skip("it ran alone, but this build has no MPI")
    shared = run(CACHE["MPIEXEC_EXECUTABLE"], "-n", "3", program).split()
    assert shared[-9:-5] == alone[:4]
    assert 50_000 < int(shared[-1]) < int(alone[-1])


@pytest.mark.skipif(not HAS_FORTRAN, reason="no Fortran in this build")
def test_a_fortran_project_in_double_needs_no_cxx(prefix, tmp_path):
    body = f"""
        find_package(skerry REQUIRED COMPONENTS fortran)
        add_executable(user {ROOT}/examples/wsm5_fortran.f90)
        target_link_libraries(user skerry::fortran)
    """
    flags = ["-DCMAKE_Fortran_FLAGS=-fdefault-real-8", f"-Dskerry_ROOT={prefix}"]
    configure(project(tmp_path, "Fortran", body), *flags)
    assert "mm fell" in run(build(tmp_path) / "user")


@pytest.mark.skipif(not HAS_FORTRAN, reason="no Fortran in this build")
def test_a_hosts_own_scheme_is_swapped_in_its_precision_or_refused(prefix, tmp_path):
    for name in ("module_mp_wsm5", "module_mp_wsm6"):
        (tmp_path / f"{name}.F90").write_text(f"module {name}\nend\n")
    body = f"""
        find_package(skerry REQUIRED COMPONENTS fortran)
        add_library(physics module_mp_wsm5.F90 module_mp_wsm6.F90)
        target_compile_options(physics PUBLIC -fdefault-real-8)
        add_executable(user {ROOT}/examples/wsm5_fortran.f90)
        target_link_libraries(user physics)
    """
    project(tmp_path, "Fortran", body + "target_link_libraries(user skerry::fortran)")
    said = configure(tmp_path, f"-Dskerry_ROOT={prefix}", succeeds=False)
    assert "would run in its place" in " ".join(said.split())
    configure(project(tmp_path, "Fortran", body + "skerry_swap_microphysics(physics)"))
    said = run(build(tmp_path) / "user")
    assert "runs WSM5" in said
    assert "mm fell" in said


@pytest.mark.skipif(not HAS_FORTRAN, reason="no Fortran in this build")
def test_the_installed_swap_names_the_installed_library(prefix, tmp_path):
    for name in ("module_mp_wsm5.F", "module_mp_wsm6.F", "Makefile", "../main/Makefile"):
        (tmp_path / "phys" / name).resolve().parent.mkdir(exist_ok=True)
        (tmp_path / "phys" / name).touch()
    (tmp_path / "phys/module_physics_init.F").write_text("CALL wsm5init()\nCALL wsm6init()\n")
    run(prefix / "bin/skerry-wrf-swap", tmp_path)
    library = next(prefix.resolve().glob("lib*/**/libskerry_wrf.so"))
    assert f"-L{library.parent} " in (tmp_path / "main/Makefile").read_text()
    assert "skerry_wsm6_step" in (tmp_path / "phys/module_mp_wsm6.F").read_text()


@pytest.mark.parametrize(
    ("component", "words"), [("ocean", "is not in this build"), ("fortran", "needs the language")]
)
def test_a_component_that_cannot_be_had_is_named(prefix, tmp_path, component, words):
    project(tmp_path, "CXX", f"find_package(skerry REQUIRED COMPONENTS grid {component})")
    said = configure(tmp_path, f"-Dskerry_ROOT={prefix}", succeeds=False)
    assert f"component {component} {words}" in " ".join(said.split())


def test_only_the_workflows_need_the_file_libraries(prefix, tmp_path):
    hidden = [f"-Dskerry_ROOT={prefix}", "-DSKERRY_netcdf_LIBRARY=OFF"]
    body = "find_package(skerry REQUIRED {})\nget_target_property(type skerry::grid TYPE)"
    for components in ("", "COMPONENTS grid"):
        configure(project(tmp_path, "CXX", body.format(components)), *hidden)
    project(tmp_path, "CXX", body.format("COMPONENTS workflows"))
    said = configure(tmp_path, *hidden, succeeds=False)
    assert "component workflows needs libnetcdf" in " ".join(said.split())


def kokkos_of(prefix):
    found = list(prefix.glob("lib*/**/KokkosConfig.cmake"))
    return f"-DKokkos_ROOT={prefix if found else CACHE['Kokkos_DIR']}"


def test_one_module_as_a_subdirectory_needs_nothing_of_the_others(prefix, tmp_path):
    body = f"""
        foreach(module GRID WSM5 SNOW ASSIM RUNOFF MESH)
          set(SKERRY_ENABLE_${{module}} OFF)
        endforeach()
        set(SKERRY_BUILD_CLI OFF)
        add_subdirectory({ROOT} skerry)
        add_executable(user user.cpp)
        target_link_libraries(user skerry::stream_host)
    """
    (tmp_path / "user.cpp").write_text(
        "#include <skerry/stream/stream.hpp>\n"
        "int main() { return skerry::stream::measure(skerry::built_backends()[0], {99}).empty(); }"
    )
    configure(project(tmp_path, "CXX", body), kokkos_of(prefix), "-DSKERRY_DOWNLOAD=OFF")
    cache = (tmp_path / "build/CMakeCache.txt").read_text()
    assert not re.findall(
        r"^(?:SKERRY_[a-z]|CLI11|fmt|PNG|Catch2)\w*:", cache, re.MULTILINE | re.ASCII
    )
    run(build(tmp_path) / "user")


@pytest.mark.parametrize(
    ("off", "unneeded"),
    [
        ("GRID", "cfitsio erfa wcs"),
        ("ASSIM MESH", "eigen gdal toml"),
        ("WSM5 SNOW MESH", "gdal netcdf toml"),
    ],
)
def test_the_command_drops_the_libraries_of_modules_that_are_off(prefix, tmp_path, off, unneeded):
    options = [f"-DSKERRY_ENABLE_{module}=OFF" for module in off.split()]
    configure(
        project(tmp_path, "CXX", f"add_subdirectory({ROOT} skerry)"), kokkos_of(prefix), *options
    )
    cache = (tmp_path / "build/CMakeCache.txt").read_text()
    sought = set(re.findall(r"^SKERRY_([a-z]+)_INCLUDE_DIR:", cache, re.MULTILINE))
    libraries = {"cairo", "cfitsio", "eigen", "erfa", "gdal", "netcdf", "toml", "wcs"}
    assert sought == libraries - set(unneeded.split())

"""The Spack recipe against the CMake files. Both are read, and Spack is not needed."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
RECIPE = ast.parse((ROOT / "spack/spack_repo/skerry/packages/skerry/package.py").read_text())
CMAKE = "\n".join(
    path.read_text()
    for pattern in (
        "CMakeLists.txt",
        "cmake/**/*.*",
        "src/**/CMakeLists.txt",
        "tests/**/CMakeLists.txt",
    )
    for path in ROOT.glob(pattern)
)
SPACK_NAMES = {
    "ICU": "icu4c",
    "KokkosKernels": "kokkos-kernels",
    "nanobind": "py-nanobind",
    "netcdf": "netcdf-c",
    "nlohmann_json": "nlohmann-json",
    "PNG": "libpng",
    "toml": "tomlplusplus",
    "wcs": "wcslib",
    "ZLIB": "zlib-api",
}


def arguments(*functions, position=0):
    """The literal arguments at this position, in the recipe's calls of these functions."""
    return {
        call.args[position].value
        for call in ast.walk(RECIPE)
        if isinstance(call, ast.Call)
        and ast.unparse(call.func).removeprefix("self.") in functions
        and isinstance(call.args[position], ast.Constant)
    }


def test_every_option_that_it_passes_exists():
    passed = arguments("define", "define_from_variant")
    declared = set(re.findall(r"option\((\w+)", CMAKE))
    declared |= set(re.findall(r'set\((\w+) "[^"]*" CACHE', CMAKE))
    declared |= {f"{name}_ROOT" for name in re.findall(r"find_package\((\w+)", CMAKE)}
    declared |= set(re.findall(r"if\((Kokkos_ENABLE_\w+)\)", CMAKE))
    assert "SKERRY_DOWNLOAD" in passed
    assert passed - declared <= {"BUILD_SHARED_LIBS", "CMAKE_CXX_COMPILER"}  # CMake's own


def test_every_variant_reaches_cmake():
    variants = arguments("variant") | {"cuda"}  # which CudaPackage adds
    assert variants >= {"openmp", "mpi", "fortran", "python"}
    assert arguments("define_from_variant", position=1) == variants


def test_every_dependency_that_cmake_looks_for_is_declared():
    sought = set(
        re.findall(r"(?<!macro)[ (\n](?:_skerry_)?find_(?:package|library|headers)\((\w+)", CMAKE)
    )
    sought |= set(re.findall(r"enable_language\((\w+)", CMAKE))
    sought = {name for name in sought if not name.startswith("SKERRY_")}  # within the macros
    sought.discard("Threads")  # the C library's
    declared = {re.match(r"[\w-]+", spec)[0] for spec in arguments("depends_on")}
    assert {"Kokkos", "cfitsio", "toml", "Python", "Fortran"} <= sought
    assert {SPACK_NAMES.get(name, name.lower()) for name in sought} <= declared


def test_the_environments_build_this_checkout():
    environments = list(ROOT.glob("spack/environments/*/spack.yaml"))
    assert len(environments) == 2
    for path in environments:
        text = path.read_text()
        assert (path.parent / re.search(r"path: (\S+)", text)[1]).resolve() == ROOT.resolve()
        assert (path.parent / re.search(r"\$env/(\S+)", text)[1] / "repo.yaml").is_file()
        assert set(re.findall(r" [+~](\w+)", text)) <= arguments("variant") | {"cuda"}

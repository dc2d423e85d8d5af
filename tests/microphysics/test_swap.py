"""skerry-wrf-swap, on a stand-in that has the file names and the two build systems of WRF."""

import os
import re
import subprocess
from pathlib import Path

import pytest

SWAP = Path(os.environ["SKERRY"]).with_name("skerry-wrf-swap")
CMAKE = os.environ.get("SKERRY_CMAKE", "cmake")
START = "1.28,1000.,100.,4190.,1846.4"

# One column of dry air, whose radii must be those of empty cells.
PROGRAM = """
program wrf
  use module_physics_init
  use module_mp_wsm5
  use module_mp_wsm6
  real :: f(2, 15) = 0, s(1, 3) = 0
  f(:, [1, 8, 9, 10, 11]) = spread([290., 1.2, 1., 1e5, 100.], 1, 2)
  call mp_init(.true.)
  call wsm5(@ARGUMENTS@)
  print "(a, 3f6.2)", "radii", 1e6 * f(1, 13:15)
  f(:, 13:15) = 0
  call wsm6(qg=f(:, 7), @ARGUMENTS@)
  print "(a, 3f6.2)", "radii", 1e6 * f(1, 13:15)
end program
subroutine wrf_message(text)
  character(*) :: text
  print "(2a)", "log: ", text
end subroutine
subroutine wrf_error_fatal(text)
  character(*) :: text
  print "(2a)", "fatal: ", text
  stop 1
end subroutine
""".replace(
    "@ARGUMENTS@",
    """th=f(:, 1), q=f(:, 2), qc=f(:, 3), qr=f(:, 4), qi=f(:, 5), qs=f(:, 6), den=f(:, 8), &
    pii=f(:, 9), p=f(:, 10), delz=f(:, 11), delt=10., g=9.81, cpd=1004.5, cpv=1846.4, rd=287., &
    rv=461.6, t0c=273.15, ep1=.61, ep2=.62, qmin=1e-15, xls=2.85e6, xlv0=2.5e6, xlf0=3.5e5, &
    den0=1.28, denr=1000., cliq=4190., cice=2106., psat=610.78, rain=s(:, 1), rainncv=s(:, 2), &
    sr=s(:, 3), has_reqc=1, has_reqi=1, has_reqs=1, re_cloud=f(:, 13), re_ice=f(:, 14), &
    re_snow=f(:, 15), ids=1, ide=2, jds=1, jde=2, kds=1, kde=3, ims=1, ime=1, jms=1, jme=1, &
    kms=1, kme=2, its=1, ite=1, jts=1, jte=1, kts=1, kte=2""",
)
RULE = ".SUFFIXES:\n%.o: %.F\n\t$(FC) -c -ffree-form -DEM_CORE=1 -I../phys $<\n"
PHYSICS = ["module_model_constants", "module_mp_wsm5", "module_physics_init", "module_mp_wsm6"]


def make_tree(folder, is_recent):
    """The recent one starts WSM6 as WRF 4.7 does, and has radii of its user's choice."""
    radii = "real, parameter :: RE_QC_BG = 2.4e-6, RE_QI_BG = 4.9e-6, RE_QS_BG = 9.9e-6\n"
    start = f"wsm6init({START}, 1,allowed_to_read )"
    if is_recent:
        start = f"mp_wsm6_init({START},1,errmsg,errflg)"
    files = {
        "phys/module_model_constants.F": f"module module_model_constants\n{radii * is_recent}end\n",
        "phys/module_mp_wsm5.F": "module module_mp_wsm5\nend\n",
        "phys/module_mp_wsm6.F": "module module_mp_wsm6\nend\n",
        "phys/module_physics_init.F": "module module_physics_init\ncontains\n"
        "subroutine mp_init(allowed_to_read)\n   USE module_mp_wsm5\n"
        f"   USE {'mp_wsm6' if is_recent else 'module_mp_wsm6'}\n   logical :: allowed_to_read\n"
        f"     CALL wsm5init({START}, allowed_to_read )\n     CALL {start}\nend subroutine\nend\n",
        "phys/Makefile": f"all: {'.o '.join(PHYSICS)}.o\n{RULE}",
        "main/wrf.F": PROGRAM,
        "main/Makefile": f"LIB = -lm\nwrf: wrf.o\n\t$(FC) -o wrf wrf.o ../phys/*.o $(LIB)\n{RULE}",
    }
    if is_recent:
        files["phys/CMakeLists.txt"] = f"target_sources(WRF_Core PRIVATE {'.F '.join(PHYSICS)}.F)\n"
        files["CMakeLists.txt"] = """
            cmake_minimum_required(VERSION 3.20)
            project(WRF Fortran)
            set(CMAKE_Fortran_FORMAT FREE)
            add_library(WRF_Core STATIC)
            target_compile_options(WRF_Core PUBLIC -fdefault-real-8 -DEM_CORE=1)
            add_subdirectory(phys)
            add_executable(wrf main/wrf.F)
            target_link_libraries(wrf PRIVATE WRF_Core)
            install(TARGETS wrf DESTINATION .)
        """
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def run(*command, status=0):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if "no usable GPU" in done.stdout:
        pytest.skip("it built, but there is no usable GPU")
    assert done.returncode == status, done.stdout
    return done.stdout


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_skerry_ran(program, radii):
    said = run(program)
    assert re.findall(r"log: skerry \S+ runs (.*) on ", said) == ["WSM5", "WSM6 with hail"]
    assert re.findall(r"radii +(.*)", said) == [radii] * 2


@pytest.mark.parametrize(
    ("is_recent", "radii"), [(False, "2.51 10.01 25.00"), (True, "2.40  4.90  9.90")]
)
def test_the_classic_build_runs_skerry_with_its_own_radii(tmp_path, is_recent, radii):
    make_tree(tmp_path, is_recent)
    run(SWAP, tmp_path)
    for folder in ("phys", "main"):
        run("make", "-C", tmp_path / folder, "FC=" + os.environ.get("FC", "gfortran"))
    assert_skerry_ran(tmp_path / "main/wrf", radii)


def test_the_cmake_build_runs_skerry_in_double_once_installed(tmp_path):
    make_tree(tmp_path, True)
    run(SWAP, tmp_path)
    run(CMAKE, "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_INSTALL_PREFIX={tmp_path}/run")
    run(CMAKE, "--build", tmp_path / "build", "--target", "install")
    assert_skerry_ran(tmp_path / "run/wrf", "2.40  4.90  9.90")


def test_a_second_swap_changes_nothing_and_undo_keeps_the_users_edits(tmp_path):
    make_tree(tmp_path, True)
    expected = contents(tmp_path)
    run(SWAP, tmp_path)
    swapped = contents(tmp_path)
    run(SWAP, tmp_path)
    assert contents(tmp_path) == swapped != expected
    edited = tmp_path / "phys/module_physics_init.F"
    edited.write_bytes(b"! mine\n" + swapped[edited])
    expected[edited] = b"! mine\n" + expected[edited]
    for _ in range(2):
        run(SWAP, "--undo", tmp_path)
        assert contents(tmp_path) == expected


def test_a_tree_that_would_keep_its_own_scheme_is_refused_untouched(tmp_path):
    assert "not a source tree of WRF" in run(SWAP, tmp_path, status=2)
    make_tree(tmp_path, True)
    edited = tmp_path / "phys/module_physics_init.F"
    edited.write_text(edited.read_text().replace("USE mp_wsm6", "USE mp_wsm6, ONLY: mp_wsm6_init"))
    before = contents(tmp_path)
    assert "module_physics_init.F" in run(SWAP, tmp_path, status=2)
    assert contents(tmp_path) == before

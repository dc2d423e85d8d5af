"""Which skipped tests make ./quickstart test fail. CTest and pytest write the reports."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

TOOL = Path(__file__).parents[2] / "tools/untested.py"


def verdict(folder, command):
    (folder / "CTestTestfile.cmake").write_text(
        f"add_test(part {command})\nset_tests_properties(part PROPERTIES SKIP_RETURN_CODE 77)\n"
    )
    ctest = Path(os.environ["SKERRY_CMAKE"]).with_name("ctest")
    subprocess.run([ctest, "--output-junit", "report.xml"], cwd=folder, check=True)
    command = [sys.executable, TOOL, folder / "report.xml"]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("reason", "status"),
    [
        ("this build has no cuda backend", 0),
        ("there is no usable GPU: CUDA found no device", 1),
        ("This build has no MPI.", 1),
        ("SKERRY_ENABLE_PYTHON is off", 1),
    ],
)
def test_a_whole_test(tmp_path, reason, status):
    done = verdict(tmp_path, f"""sh -c "echo '{reason}' && exit 77" """)
    assert done.returncode == status
    assert (f"part: {reason}" in done.stderr) == bool(status)


@pytest.mark.parametrize(("reason", "status"), [("cuda is not built", 0), ("needs strace", 1)])
def test_a_case_within_a_suite_that_passes(tmp_path, reason, status):
    (tmp_path / "test_cuda.py").write_text(
        f"import pytest\ndef test_a(): pass\ndef test_b(): pytest.skip('{reason}')\n"
    )
    done = verdict(tmp_path, f"{sys.executable} -m pytest -q -rs test_cuda.py")
    assert done.returncode == status
    assert (f"part: {reason}" in done.stderr) == bool(status)

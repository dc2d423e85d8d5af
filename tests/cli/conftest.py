import pytest
from helpers import INFO


@pytest.fixture(autouse=True)
def in_empty_folder(request, tmp_path, monkeypatch):
    if INFO["gpu_problem"] and request.module.__name__ != "test_info":
        pytest.skip(INFO["gpu_problem"])
    monkeypatch.chdir(tmp_path)

import pytest
from helpers import INFO


@pytest.fixture(autouse=True)
def in_empty_folder(request, tmp_path, monkeypatch):
    if INFO["gpu_problem"] and request.module.__name__ != "test_info":
        pytest.skip(INFO["gpu_problem"])
    monkeypatch.chdir(tmp_path)


def pytest_sessionfinish(session, exitstatus):
    stats = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if exitstatus == 0 and "passed" not in stats:
        session.exitstatus = 77  # CTest shows this as skipped

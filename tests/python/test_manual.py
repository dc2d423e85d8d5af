"""Runs the worked examples in Python that the pages of docs/ open with."""

import re
import subprocess
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["assim", "bmi", "python", "workflows"])
def test_the_worked_example_prints_what_the_page_shows(page, tmp_path, monkeypatch, capsys):
    if page == "bmi":
        pytest.importorskip("bmipy")
    monkeypatch.chdir(tmp_path)
    section = (DOCS / f"{page}.md").read_text().split("## A worked example")[1].split("\n## ")[0]
    script, program, shown = (
        "".join(re.findall(rf"^```{language}\n(.*?)^```", section, re.S | re.M))
        for language in ("sh", "python", "text")
    )
    subprocess.run(["bash", "-ec", 'skerry() { "$SKERRY" "$@"; }\n' + script], check=True)
    exec(program, {})
    assert shown
    assert capsys.readouterr().out == shown

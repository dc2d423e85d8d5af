"""Runs each page's worked example. What it shows as output must start lines of the real output."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from helpers import is_png

ROOT = Path(__file__).parents[2]
PAGES = ["stream", "grid", "wsm5", "snow", "ensemble", "runoff", "mesh", "shallow-water"]
PAGES += ["basins", "shallow-water-ground"]
PAGES += ["spectra", "gbtgridder"]


def blocks(page, language):
    section = (ROOT / f"docs/{page}.md").read_text().split("## A worked example")[1]
    return "".join(
        re.findall(rf"^```{language}\n(.*?)^```", section.split("\n## ")[0], re.S | re.M)
    )


@pytest.mark.parametrize("page", PAGES)
def test_the_worked_example_gives_what_the_page_shows(page):
    script = blocks(page, "sh")
    command = ["bash", "-ec", 'skerry() { "$SKERRY" "$@"; }\n' + script]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    shown = blocks(page, "text").splitlines()
    assert shown
    for line in shown:
        assert "\n" + line in "\n" + done.stdout
    assert is_png(re.findall(r"--plot (\S+)", script)[0])


def test_every_link_leads_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    links = [
        (page, link) for page in pages for link in re.findall(r"]\(([^):]+)\)", page.read_text())
    ]
    assert links
    for page, link in links:
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert os.path.exists(target), (page, link)
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", t.replace(" ", "-")) for t in titles], link

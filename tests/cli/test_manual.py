"""The pages of docs/: their worked examples, their links, and that they name every flag and key."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from helpers import is_png, skerry

ROOT = Path(__file__).parents[2]
PAGES = ["stream", "grid", "wsm5", "snow", "ensemble", "runoff", "mesh", "shallow-water"]
PAGES += ["basins", "shallow-water-ground"]
PAGES += ["spectra", "gbtgridder", "command", "wsm6"]


def text_of(page):
    return (ROOT / f"docs/{page}.md").read_text()


def blocks(page, language):
    section = text_of(page).split("## A worked example")[1]
    return "".join(
        re.findall(rf"^```{language}\n(.*?)^```", section.split("\n## ")[0], re.S | re.M)
    )


@pytest.mark.parametrize("page", PAGES)
def test_the_worked_example_gives_what_the_page_shows(page):
    """Each line that the page shows, up to any "...", must start a line of the real output."""
    script = blocks(page, "sh")
    command = ["bash", "-ec", 'skerry() { "$SKERRY" "$@"; }\n' + script]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    shown = blocks(page, "text").splitlines()
    assert shown
    for line in shown:
        assert "\n" + line.removesuffix("...") in "\n" + done.stdout
    assert is_png(re.findall(r"--plot (\S+)", script)[0])


def subcommands(*words):
    """Each one that runs a job, as its words, with its --help."""
    said = skerry(*words, "--help").stdout
    names = re.findall(r"^  (\w+)", said.partition("\nSubcommands:")[2], re.M)
    return [found for name in names for found in subcommands(*words, name)] or [(words, said)]


def test_every_flag_is_on_the_pages_of_its_subcommand():
    """Those are command.md, and the pages that the subcommand's row there links to."""
    rows = re.findall(r"^\| `skerry .*", text_of("command"), re.M)
    found = subcommands()
    assert ("basin", "forecast") in dict(found)
    missing = []
    for words, said in found:
        (row,) = [r for r in rows if f"`skerry {words[0]}" in r and f"{words[-1]}`" in r]
        text = "".join(map(text_of, ["command", *re.findall(r"]\(([\w-]+)\.md", row)]))
        names = " ".join(re.findall(r"^  (-\S+)", said, re.M))
        flags = set(re.findall(r"--[\w-]+", names)) - set(re.findall(r"--[\w-]+", text))
        missing += [(*words, flag) for flag in flags]
    assert not missing


def known_keys(command, settings, section):
    """The keys that the command offers in place of an unknown one in that section."""
    settings = settings | {section: settings.get(section, "") + "\nunknown = 1"}
    top = settings.pop("", "")
    Path("case.toml").write_text(top + "".join(f"\n[{k}]\n{v}" for k, v in settings.items()))
    return skerry(*command, status=2).stderr.split("those known here are ")[1].strip().split(", ")


@pytest.mark.parametrize(
    ("command", "settings", "inner_sections", "pages"),
    [
        (
            ["snow", "ensemble", "case.toml"],
            {"run": 'model = "control.dat"'},
            [],
            ["ensemble-files"],
        ),
        (
            ["basin", "run", "case.toml"],
            {
                "terrain": 'dem = "dem.tif"',
                "gauge": 'name = "a"\nx = 0\ny = 0',
                "weather": 'files = "weather.csv"',
            },
            [],
            ["basins", "runoff"],
        ),
        (
            ["mesh", "run", "case.toml", "--output-dir", "out"],
            {"domain": "x = [0, 1]\ny = [0, 1]\ncells = [1, 1]", "time": "end = 1"},
            ["initial.patch", "adapt.region", "boundary.left", "physics.manning", "domain.bed"],
            ["shallow-water-files", "shallow-water-ground"],
        ),
    ],
)
def test_every_key_is_on_the_pages_of_its_file(command, settings, inner_sections, pages):
    sections = known_keys(command, settings, "")
    keys = {
        k for section in sections + inner_sections for k in known_keys(command, settings, section)
    }
    in_code = re.findall(r"`([^`\n]+)`", "".join(map(text_of, pages)))
    assert len(keys) > 40
    assert {*sections, *keys} <= set(re.findall(r"\w+", " ".join(in_code)))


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

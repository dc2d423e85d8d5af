"""Tables and settings as people type them, and their names in plots."""

import os
from pathlib import Path

import ensembles
import floods
import pytest
from helpers import is_png, read_csv, refusal, skerry

CUBIC_FOOT = 0.028316846592
POND = {"domain": floods.square(2, 4), "initial": {"level": 1}, "time": {"end": 0.1}}


def gauged(gauge):
    Path("forcing.csv").write_text("time,water_input_mm,pet_mm\n2014-10-01,1,1\n2014-10-02,1,1\n")
    Path("gauge").write_text(gauge)
    flags = ["--params", ensembles.SOIL, "--area", 10, "--discharge", "gauge", "-o", "out.csv"]
    return ["runoff", "forcing.csv", *flags]


@pytest.mark.parametrize("title", ["09081600 Crystal River", "2014", "0908 39.2 -107.2 2105 167"])
@pytest.mark.parametrize(
    "table",
    [
        "time,flow_cfs\n2014-10-01,100\n2014-10-02,200\n",
        "time\tflow\n(yyyy-mm-dd)\t(cfs)\n2014-10-01\t100\n2014-10-02\t200\n",
        "year;month;day;hour;flow_cfs\n2014;10;1;0;100\n2014;10;2;0;200\n",
    ],
)
def test_a_gauge_keeps_its_unit_under_a_title_of_numbers(title, table):
    skerry(*gauged(f"{title}\n{table}"))
    expected = [100 * CUBIC_FOOT, 200 * CUBIC_FOOT]
    assert read_csv("out.csv")["observed_m3s"] == pytest.approx(expected, rel=1e-11)  # 12 digits


@pytest.mark.parametrize("number", ["1,234.5", "1.234,5", "1 234,5"])
def test_grouped_digits_are_named(number):
    assert "may part thousands" in refusal(*gauged(f"time;flow_cfs\n2014-10-01;{number}\n"))


@pytest.mark.parametrize(
    ("start", "part", "end"),
    [("", "a.", "b = 1"), ("[[", '"a" . ', "b]]"), ("a = ", "[", ""), ("a = ", "{a = ", "")],
)
def test_deep_settings_are_refused(start, part, end):
    words = floods.command(POND)
    with open("case.toml", "a") as file:
        file.write(f"\n{start}{part * 100_000}{end}\n")
    message = refusal(*words)
    assert message.startswith("skerry: case.toml, line ")
    assert "32" in message


@pytest.mark.parametrize("has_fonts", [True, False])
def test_names_in_any_script_are_drawn(has_fonts):
    """Without fonts, Cairo draws with one of its own."""
    Path("fonts.conf").write_text("<fontconfig><cachedir>.</cachedir></fontconfig>")
    fonts = {} if has_fonts else {"FONTCONFIG_FILE": os.path.abspath("fonts.conf")}
    case = ensembles.merged(ensembles.stations(), run={"end": "2007-12-10"})
    table = Path("stations.csv").read_text()
    pictures = []
    for word in ("pass", "lake"):
        name = f"{word} 峠 מעבר ممر é \u200d\ufffe\t1"
        Path("stations.csv").write_text(table.replace("\na,", f"\n{name},"), encoding="utf-8")
        skerry(*ensembles.write_config(case), "--plot", "plot.png", env=os.environ | fonts)
        assert is_png("plot.png")
        pictures.append(Path("plot.png").read_bytes())
    assert pictures[0] != pictures[1]

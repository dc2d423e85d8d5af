"""The decks of UEBFortran and of NextGen's UEB, beside the same facts in a deck of the C++ UEB."""

import shutil
from pathlib import Path

import netCDF4
import numpy as np
import pytest
from decks import COLUMNS, arguments, run, set_entry, set_line, variable
from helpers import refusal, skerry
from small_deck import SmallDeck, X, Y, noise, write_grid

AIR = noise(32, -9, 3)
PATTERN = np.array([[1, 1.1, 1.2], [1.3, 1.4, 1.5]])
FORTRAN = {
    "control.dat": "Title\nparam.dat\nsiteinitial.dat\ninputcontrol.dat\noutputcontrol.dat\n"
    "watershed.nc;X:x;Y:y;D:zone\nAggregate.dat\nOutputs\\Aggregated.dat\n",
    "inputcontrol.dat": "Title\n2010 01 01 00 (start)\n2010 01 04 21\n3.00\n0\n"
    "Ta: air\n1\nIndex.dat; D:Ta;range:-20&40\nPrec: rain\n2\n1e-4\nv:\n2\n2\nRH:\n2\n0.7\n",
    "index.dat": "Ta1.nc\nTa0.nc\n",
    "outputcontrol.dat": "Title\npointdetail: one\n2 3\noutputs\\point.txt\n"
    "Ub: energy\nOutputs\\ub.nc\n",
    "aggregate.dat": "Title\nSWE: snow\n",
}


def both_decks(air=AIR):
    """Runs the C++ deck for its last cell, and writes the Fortran's."""
    deck = SmallDeck()
    deck.constant(AP=70000, Qg=0)
    deck.site(apr=70000, slope="slope.nc slope")
    write_grid("deck/slope.nc", "slope", 10 * PATTERN)
    set_line(Path("deck/outputcontrol.dat"), 3, "1 2 point.txt")
    deck.grid("Ta", air[:16], pattern=PATTERN)
    deck.grid("Ta", air[16:], time=48 + 3 * np.arange(16), pattern=PATTERN, part=1)
    wanted = deck.run()
    shutil.copytree("deck", "fortran")
    for name, text in FORTRAN.items():
        Path("fortran", name).write_text(text, newline="\r\n")
    set_entry(Path("fortran/siteinitial.dat"), "slope", 1, "slope.nc;D:slope")
    return wanted


def fortran_point():
    said = run("fortran", out="got").stderr
    return dict(zip(COLUMNS, np.loadtxt("got/outputs/point.txt").T, strict=True)), said


@pytest.mark.parametrize("pressure", [(0, 70000), (1, "apr.nc;X:x;Y:y;D:apr")])
def test_a_fortran_deck_gives_what_its_twin_does(pressure):
    wanted = both_decks()
    write_grid("fortran/apr.nc", "apr", 70000 * PATTERN / 1.5)
    set_entry(Path("fortran/siteinitial.dat"), "apr", *pressure)
    np.testing.assert_equal(fortran_point()[0], wanted)
    np.testing.assert_allclose(variable("got/outputs/ub.nc", "Us")[:, 1, 2], wanted["Us"], 1e-5)
    assert variable("got/outputs/Aggregated.nc", "SWE").shape == (1, 32)


def test_the_last_value_within_its_range_stands_in():
    air = AIR.copy()
    air[15:17] = air[14]
    wanted = both_decks(air)
    for name, record in (("Ta0.nc", 15), ("Ta1.nc", 0)):
        with netCDF4.Dataset(Path("fortran", name), "a") as file:
            file["Ta"][record] = 50
    Path("fortran/index.dat").write_text("Ta1.nc\nTa0.nc\n")
    got, said = fortran_point()
    np.testing.assert_equal(got, wanted)
    assert "is 50, outside its range of -20 to 40" in said
    with netCDF4.Dataset("fortran/Ta1.nc", "a") as file:
        file["Ta"][:6] = 50
    assert "no earlier value can stand in" in refusal(*arguments("fortran"))


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("inputcontrol.dat", "v:\n2\n2\n", "", "v is not listed, but this run needs it"),
        ("inputcontrol.dat", "v:", "wind:", "line 12: 'wind:' starts with none of UEB's codes"),
        ("inputcontrol.dat", " D:Ta", "X:x", "line 8: the list of files of Ta needs its variable"),
        ("outputcontrol.dat", "2 3", "0 3", "line 3: the point's row is 0"),
        ("aggregate.dat", "SWE", "SNOW", "line 2: 'SNOW: snow' starts with the symbol of no"),
    ],
)
def test_a_wrong_fortran_deck_is_refused(name, old, new, cause):
    both_decks()
    Path("fortran", name).write_text(FORTRAN[name].replace(old, new))
    assert cause in refusal(*arguments("fortran"))


@pytest.mark.parametrize("shape", [(2, 3), (1, 3), (1, 1)])
def test_coordinates_may_be_maps(shape):
    deck = SmallDeck()
    deck.grid("Ta", AIR, pattern=PATTERN)
    wanted = deck.run()
    y, x = np.meshgrid(Y[: shape[0]], X[: shape[1]])
    with netCDF4.Dataset("deck/watershed.nc", "w") as file:
        file.createDimension("x", shape[1])
        file.createDimension("y", shape[0])
        for name, values in (("x", x), ("y", y), ("zone", 1)):
            file.createVariable(name, "f8", ("x", "y"))[:] = values
    np.testing.assert_equal(deck.run(), wanted)
    assert variable("out/P.nc", "P").shape[1:] == shape


def test_nextgens_names_start_where_it_runs():
    wanted = SmallDeck().run()
    Path("ngen/data").mkdir(parents=True)
    shutil.move("deck", "ngen/data/ueb")
    control = Path("ngen/data/ueb/control.dat")
    lines = control.read_text().splitlines()
    for k in (1, 2, 3, 4, 6):
        set_line(control, k + 1, "./data/ueb/" + lines[k])
    skerry("snow", "run", control, "--output-dir", "got")
    np.testing.assert_equal(np.loadtxt("got/point.txt")[:, 17], wanted["SWE"])

"""Decks as people save them, and decks to refuse."""

import re

import netCDF4
import numpy as np
import pytest
from decks import DECKS, arguments, copy, results, run, set_entry, set_line, variable
from helpers import refusal


def rewrite(deck, change, pattern="*.dat"):
    for path in deck.glob(pattern):
        text = change(path.read_text())
        path.write_bytes(text if isinstance(text, bytes) else text.encode())


def on_windows(deck):
    (deck / "Met Data").mkdir()
    for name in ("v.dat", "ta0.nc", "ta1.nc"):
        (deck / name).rename(deck / "Met Data" / name.upper())
    set_entry(deck / "inputcontrol.dat", "v", 0, ".\\met data\\v.dat wind speed")
    set_entry(deck / "inputcontrol.dat", "Ta", 1, "met data\\ta ta time 2")
    (deck / "param.dat").rename(deck / "Param.dat")
    rewrite(deck, lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip())


def with_comments(deck):
    rewrite(deck, lambda text: text.replace("\n", "//note 1,2\n\n \t"))


def with_decimal_commas(deck):
    rewrite(deck, lambda text: re.sub(r"(\d)\.(\d)", r"\1,\2", text))


def in_utf16(deck):
    rewrite(deck, lambda text: text.encode("utf-16"))


def with_decimal_hours(deck):
    rewrite(deck, lambda text: re.sub(r" (\d+) (\S+)\n", r" 0\1.00 \2\n", text), "RH.dat")


def with_unneeded_sources(deck):
    set_entry(deck / "inputcontrol.dat", "Qli", 0, "absent.dat")
    set_entry(deck / "inputcontrol.dat", "Qg", -1, 99)
    set_entry(deck / "inputcontrol.dat", "Tmin", 2, -40)


def with_defaults_and_other_codes(deck):
    for code in ("USic", "Aep", "Sbar", "gsurf"):
        set_entry(deck / "siteinitial.dat", code, -1, "")
    rewrite(deck, lambda text: text.replace("WSis", "WSic") + "extra:\n0\n1\n", "siteinitial.dat")


def with_entries_in_another_order(deck):
    for name, size in (("param.dat", 2), ("siteinitial.dat", 3), ("inputcontrol.dat", 3)):
        title, *lines = (deck / name).read_text().splitlines()
        entries = ["\n".join(lines[k : k + size]) for k in range(0, len(lines), size)]
        entries.insert(4, "Zw: another program's\n2")
        (deck / name).write_text("\n".join([title, *entries[::-1]]))


def with_the_units_that_arcgis_writes(deck):
    with netCDF4.Dataset(deck / "site.nc", "a") as file:
        file["slope"].units = "unitless"
        file["cc"].setncatts({"units": "Meter", "esri_pe_string": "PROJCS[]"})


def with_packed_forcing_in_another_order(deck):
    with netCDF4.Dataset(deck / "prec0.nc") as file:
        values = file["prec"][:]
    with netCDF4.Dataset(deck / "prec0.nc", "w") as file:
        for name, length in zip(("y", "east", "time"), values.shape, strict=True):
            file.createDimension(name, length)
        packed = file.createVariable("prec", "f8", ("east", "time", "y"), zlib=True)
        packed.scale_factor = 0.25
        packed[:] = values.transpose(1, 2, 0)


def with_fill_values_where_nothing_is_needed(deck):
    with netCDF4.Dataset(deck / "site.nc", "a") as file:
        file["hcan"][:] = np.ma.masked_where(file["cc"][:] == 0, file["hcan"][:])
        unused = np.ma.filled(file["subtype"][:], 3) == 3
    with netCDF4.Dataset(deck / "ta0.nc", "a") as file:
        file["ta"][7] = np.where(unused, np.nan, file["ta"][7])


@pytest.mark.parametrize(
    "change",
    [
        on_windows,
        with_comments,
        with_decimal_commas,
        in_utf16,
        with_decimal_hours,
        with_unneeded_sources,
        with_defaults_and_other_codes,
        with_entries_in_another_order,
        with_the_units_that_arcgis_writes,
        with_packed_forcing_in_another_order,
        with_fill_values_where_nothing_is_needed,
    ],
)
def test_an_ordinary_deck_gives_the_clean_decks_result(change):
    clean = run(DECKS / "grid", out="clean")
    change(copy())
    assert run("deck").stderr == clean.stderr
    assert results() == results("clean")


def test_a_constant_equals_a_series_of_it_even_if_that_is_2():
    deck = copy("open-hourly")
    for code, value in (("Prec", 1e-4), ("Ta", -2), ("v", 2), ("Qg", 2)):
        set_entry(deck / "inputcontrol.dat", code, 2, value)
    run(deck, out="constant")
    times = (deck / "v.dat").read_text()
    for code, value in (("Prec", 1e-4), ("Ta", -2), ("v", 2), ("Qg", 2)):
        (deck / f"{code}.txt").write_text(re.sub(r"\S+$", str(value), times, flags=re.M))
        set_entry(deck / "inputcontrol.dat", code, 0, f"{code}.txt")
    run(deck)
    assert results() == results("constant")


def test_leaves_without_cover_are_open_ground():
    deck = copy("open-hourly")
    run(deck, out="open")
    set_entry(deck / "siteinitial.dat", "lai", 0, 4)
    run(deck)
    assert results() == results("open")


def test_a_stride_that_is_longer_than_the_run_gets_a_warning():
    set_line(copy() / "control.dat", 14, "2000 1 1")
    assert "the stride is longer than the run" in run("deck").stderr


@pytest.mark.parametrize(
    ("file", "line", "text", "cause"),
    [
        ("control.dat", 2, "absent.dat", "deck/absent.dat, does not exist"),
        ("control.dat", 6, "..\\aggout.nc", "must lie within the output folder"),
        ("control.dat", 8, "basin y x", "there is no variable 'basin'; it has"),
        ("control.dat", 9, "2009 2 30 0", "is not a time"),
        ("control.dat", 10, "2009 12 15 0", "is not after the start"),
        ("control.dat", 11, "5", "does not divide a day"),
        ("control.dat", 11, "0", "does not divide a day"),
        ("control.dat", 13, "2", "the flag for daily records is 2"),
        ("control.dat", 14, "0 1 1", "the output stride is 0"),
        ("control.dat", 15, "3 0", "the order of gridded outputs is 3"),
        ("control.dat", 15, "0", "the line ends before the order of aggregated"),
        ("param.dat", 3, "4", "irad is 4"),
        ("param.dat", 8, "tr: again", "the code tr comes a second time, before entry 4"),
        ("param.dat", 7, "-1", "tr is -1, but must be above ts"),
        ("param.dat", 15, "0.01", "must be above zo"),
        ("param.dat", 19, "0", "rho is 0, but must be positive"),
        ("param.dat", 21, "1,700", "could mark decimals or thousands"),
        ("param.dat", 33, "-1", "lans is -1"),
        ("param.dat", 37, "nan", "wlf is NaN"),
        ("param.dat", 59, "0.2", "rimax is 0.2"),
        ("param.dat", 65, "", "the file ends here, before the value of entry 32"),
        ("siteinitial.dat", 3, "2", "the flag of USic is 2"),
        ("siteinitial.dat", 16, "site.nc drift", "site.nc: there is no variable 'drift'"),
        ("siteinitial.dat", 16, "ta0.nc ta", "but needs 2 dimensions"),
        ("siteinitial.dat", 45, "-1", "latitude has the flag -1"),
        ("inputcontrol.dat", 3, "4", "the flag of Prec is 4"),
        ("inputcontrol.dat", 3, "-1", "Prec has the flag -1, but this run needs it"),
        ("inputcontrol.dat", 7, "ta ta time 3", "ta2.nc, does not exist"),
        ("inputcontrol.dat", 7, "ta ta t 2", "with no dimension 't'"),
        ("inputcontrol.dat", 25, "760", "AP is 760, but must be in Pa"),
        ("outputcontrol.dat", 3, "4 0 p.txt", "row 4, column 0 is outside the watershed"),
        ("outputcontrol.dat", 3, "0 1 /tmp/p.txt", "must lie within the output folder"),
        ("outputcontrol.dat", 6, "SWEE SWE.nc m", "'SWEE' is not the symbol"),
        ("outputcontrol.dat", 10, "SWE m MAX", "must be AVE or SUM"),
        ("RH.dat", 700, "2010 3 12 6 65", "RH is 65, but must be a fraction"),
        ("RH.dat", 700, "2010 2 30 6 0.5", "does not start with year, month, day and hour"),
        ("v.dat", 30, "2009 12 18 12 -0.1", "v is -0.1, but must not be negative"),
        ("v.dat", 30, "2009 12 18 12 NaN", "NaN or a fill value"),
        ("v.dat", 30, "2009 12 18 12", "the line ends before the value"),
    ],
)
def test_a_wrong_line_is_refused_before_the_run(file, line, text, cause):
    set_line(copy() / file, line, text)
    message = refusal(*arguments("deck"))
    assert f"deck/{file}, line {line}: " in message
    assert cause in message


@pytest.mark.parametrize(
    ("file", "name", "index", "value", "cause"),
    [
        ("ta1.nc", "ta", (639, 0, 1), 271, "time 639, row 0, column 1: Ta is 271, but must be in"),
        ("prec0.nc", "prec", (2, 3, 9), -1e-8, "time 9, row 2, column 3: Prec is -1e-08"),
        ("prec0.nc", "prec", (2, 3, 9), np.ma.masked, "NaN or a fill value"),
        ("site.nc", "slope", (2, 3), np.ma.masked, "row 2, column 3: slope is NaN or a fill value"),
        ("site.nc", "hcan", ..., 0, "hcan is 0, but must be positive in a forest"),
        ("site.nc", "ycage", ..., 12, "their sum below hcan"),
    ],
)
def test_a_wrong_cell_is_refused_before_the_run(file, name, index, value, cause):
    with netCDF4.Dataset(copy() / file, "a") as data:
        data[name][index] = value
    message = refusal(*arguments("deck"))
    assert file in message
    assert cause in message


def test_a_grid_of_another_shape_is_refused():
    deck = copy()
    with netCDF4.Dataset(deck / "small.nc", "w") as file:
        file.createDimension("side", 2)
        file.createVariable("df", "f8", ("side", "side"))[:] = 1
    set_entry(deck / "siteinitial.dat", "df", 1, "small.nc df")
    assert "but the watershed has y = 4 and x = 5" in refusal(*arguments(deck))


def test_two_files_that_differ_only_in_case_are_refused():
    deck = copy()
    (deck / "V.DAT").write_text("")
    set_entry(deck / "inputcontrol.dat", "v", 0, "V.dat")
    assert "could be deck/V.DAT or deck/v.dat" in refusal(*arguments(deck))


def test_an_output_cannot_replace_an_input_or_another_output():
    deck = copy()
    set_line(deck / "outputcontrol.dat", 6, "SWE ta1.nc m")
    assert "would overwrite the input" in refusal(*arguments(deck, deck))
    set_line(deck / "outputcontrol.dat", 6, "SWE ./Ts.nc m")
    assert "two outputs have this name" in refusal(*arguments(deck))


def test_netcdf_inputs_in_other_units_are_converted_aloud():
    deck = copy()
    run(deck, out="clean")
    for name, key, units, change in [
        ("prec0.nc", "prec", "mm day-1", lambda values: values * 24000),
        ("ta1.nc", "ta", "K", lambda values: values + 273.15),
        ("site.nc", "hcan", "feet", lambda values: values / 0.3048),
    ]:
        with netCDF4.Dataset(deck / name, "a") as file:
            file[key][:] = change(file[key][:].astype(float))
            file[key].units = units
    said = run(deck).stderr
    assert "prec0.nc: prec is converted from 'mm day-1' to m/h" in said
    clean, got = (variable(f"{folder}/SWE.nc", "SWE") for folder in ("clean", "out"))
    assert np.nanmax(clean) > 0.05
    np.testing.assert_allclose(got, clean, atol=2e-5)  # kelvin in float32 keeps 3e-5 K

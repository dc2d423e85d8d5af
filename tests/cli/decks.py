"""Copies of the snow decks to change, and their outputs."""

import shutil
from pathlib import Path

import netCDF4
import numpy as np
from helpers import skerry

DECKS = Path(__file__).parents[1] / "data" / "snow"
COLUMNS = """Year Month Day dHour atff HRI Eacl Ema conZen Ta P V RH Qsi Qli Qnet Us SWE tausn Pr Ps
Alb QHs QEs Es SWIT QMs Q FM Tave TSURFs cump cumes cumMr NetRads smelt refDepth totalRefDepth cf
Taufb Taufd Qsib Qsid Taub Taud Qsns Qsnc Qlns Qlnc Vz Rkinsc Rkinc Inmax intc ieff Ur Wc Tc Tac QHc
QEc Ec Qpc Qmc Mc FMc SWIGM SWISM SWIR errMB""".split()  # noqa: SIM905


def copy(name="grid", to="deck"):
    shutil.copytree(DECKS / name, to, ignore=shutil.ignore_patterns("expected"))
    return Path(to)


def set_line(path, number, text):
    """Lines count from 1."""
    lines = path.read_text().splitlines()
    lines[number - 1] = text
    path.write_text("\n".join(lines) + "\n")


def set_entry(path, code, flag, value):
    """Of a site or input control file."""
    lines = path.read_text().splitlines()
    at = next(k for k, line in enumerate(lines) if line.startswith(code + ":"))
    lines[at + 1 : at + 3] = [str(flag), str(value)]
    path.write_text("\n".join(lines) + "\n")


def arguments(deck, out="out"):
    return ["snow", "run", Path(deck) / "control.dat", "--output-dir", out]


def run(deck, *flags, out="out", **options):
    return skerry(*arguments(deck, out), *flags, **options)


def variable(path, name):
    with netCDF4.Dataset(path) as file:
        return np.ma.filled(file[name][:].astype(float), np.nan)


def results(folder="out"):
    """All the values of a run's outputs, without the attributes that record its command."""
    found = {}
    for path in sorted(Path(folder).iterdir()):
        if path.suffix != ".nc":
            found[path.name] = path.read_bytes()
        elif path.name != "restart.nc":
            with netCDF4.Dataset(path) as file:
                file.set_auto_mask(False)
                found[path.name] = {name: v[:].tobytes() for name, v in file.variables.items()}
    assert found
    return found

import csv
import gzip
from pathlib import Path

import netCDF4
import numpy as np

DATA = Path(__file__).parents[1] / "data"


def cases(module):
    with open(DATA / module / "cases.tsv") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def table(path):
    """By column; those that are not numbers are left out, and an empty field is NaN."""
    with gzip.open(DATA / f"{path}.csv.gz", "rt") as file:
        rows = list(csv.DictReader(file))
    if "name" in rows[0]:
        return {row["name"]: float(row["value"]) for row in rows}
    return {k: np.array([float(r[k] or "nan") for r in rows]) for k in rows[0] if k != "time"}


def variables(path):
    with netCDF4.Dataset(DATA / path) as file:
        return {name: variable[:].data for name, variable in file.variables.items()}

"""Inputs of skerry wsm5 and wsm6, as {name: [dimensions, values, attributes]}."""

import numpy as np
import pytest
from helpers import DATA, skerry

netcdf = pytest.importorskip("netCDF4")

CASES = DATA.parent / "wsm5"
PLAIN = CASES / "melting.in.nc"
WRFOUT = CASES / "wrfout_layout.in.nc"


def load(path):
    """Each variable as [dimensions, values, attributes]."""
    with netcdf.Dataset(path) as file:
        file.set_auto_mask(False)
        return {name: [v.dimensions, v[:], v.__dict__] for name, v in file.variables.items()}


def save(variables, path="in.nc", file_format="NETCDF4", **attributes):
    with netcdf.Dataset(path, "w", format=file_format) as file:
        file.setncatts(attributes)
        for name, (dimensions, values, extra) in variables.items():
            for dimension, length in zip(dimensions, values.shape, strict=True):
                if dimension not in file.dimensions:
                    file.createDimension(dimension, length)
            variable = file.createVariable(name, values.dtype, dimensions)
            variable[:] = values
            variable.setncatts(extra)
    return path


def run(*args, scheme="wsm5"):
    skerry(scheme, *args, "-o", "out.nc")
    return {name: values for name, (_, values, _) in load("out.nc").items()}


def assert_equal(got, expected):
    for name, values in expected.items():
        np.testing.assert_array_equal(got[name], values, err_msg=name)

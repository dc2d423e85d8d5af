"""SDFITS in the layouts of Green Bank and of Parkes, and its spectrum at one place."""

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS
from helpers import KERNEL, grid, refusal, target, write

C = 299792458.0
HI = 1420405751.768
PARKES = {"OBSGEO-X": -4554232.087, "OBSGEO-Y": 2816759.046, "OBSGEO-Z": -3454035.950}
GREEN_BANK = {"SITELONG": -79.83983, "SITELAT": 38.43312, "SITEELEV": 824.595}
WEIGHT = 1 / 400  # of a row, by EXPOSURE / TSYS^2


def column(name, values, rows, unit):
    values = np.asarray(values)
    values = np.repeat(values[None], rows, 0) if values.ndim == 0 else values
    if values.dtype.kind == "U":
        return fits.Column(name, "24A", array=values)
    code = {"f8": "D", "f4": "E", "i8": "J", "i2": "I", "u1": "B", "b1": "L"}[values.dtype.str[1:]]
    shape = str(values.shape[:0:-1]).replace(" ", "") if values.ndim > 2 else None
    return fits.Column(name, f"{values[0].size}{code}", unit=unit, dim=shape, array=values)


def rows(columns, units=None, cards=None, name="SINGLE DISH"):
    """A scalar holds for every row, and None leaves a column or card out."""
    given = {key: value for key, value in columns.items() if value is not None}
    count, units = len(columns["DATA"]), units or {}
    made = [column(key, value, count, units.get(key)) for key, value in given.items()]
    hdu = fits.BinTableHDU.from_columns(made, name=name)
    hdu.header.update({key: value for key, value in (cards or {}).items() if value is not None})
    return hdu


def gbt(data, units=None, cards=None, date="2019-03-10T04:00:00.25", **changes):
    columns = {"OBJECT": "FIELD", "SCAN": 1, "DATE-OBS": date, "IFNUM": 0, "EXPOSURE": 1.0}
    columns |= {"TSYS": 20.0, "DATA": np.asarray(data, "f4"), "TUNIT7": "Ta", "TELESCOP": "GBT"}
    columns |= {"CTYPE1": "FREQ-OBS", "CRVAL1": HI, "CDELT1": -5000.0, "CRPIX1": 1.0}
    columns |= {"CTYPE2": "RA", "CRVAL2": 30.0, "CTYPE3": "DEC", "CRVAL3": 40.0, "CRVAL4": -5}
    columns |= {"RADESYS": "FK5", "EQUINOX": 2000.0, "VELDEF": "RADI-LSR", "VFRAME": 0.0}
    return rows(columns | {"RESTFREQ": HI} | changes, units, cards)


def atnf(data, cards=None, date="2019-03-10", **changes):
    """`data` is (row, polarisation, channel)."""
    columns = {"DATE-OBS": date, "TIME": 14400.0, "EXPOSURE": 1.0, "RESTFRQ": HI, "TSYS": 20.0}
    columns |= {"CRPIX1": 1.0, "CRVAL1": HI, "CDELT1": -5000.0, "CRVAL3": 30.0, "CRVAL4": 40.0}
    header = {"TELESCOP": "ATPKSMB", "CTYPE1": "FREQ", "CTYPE2": "STOKES", "CRPIX2": 1.0}
    header |= {"CRVAL2": -5.0, "CDELT2": -1.0, "CTYPE3": "RA", "CTYPE4": "DEC", "EQUINOX": 2000.0}
    columns["DATA"] = np.asarray(data, "f4")[:, None, None]
    return rows(columns | changes, {"DATA": "K"}, header | PARKES | (cards or {}))


def one_pixel(**cards):
    return [*target(size=(1, 1), CRPIX1=1, CRPIX2=1, **cards), *KERNEL]


class Spectrum:
    """What the tables give at their own position. The axis is in Hz or m/s."""

    def __init__(self, *tables, flags=(), **cards):
        values, weights, self.header = grid(write("in.fits", *tables), *one_pixel(**cards), *flags)
        self.values, self.weights = values.ravel().astype(float), weights.ravel()

    @property
    def axis(self):
        return WCS(self.header).sub([3]).wcs_pix2world(np.arange(self.values.size), 0)[0]

    def centroid(self):
        return np.nansum(self.values * self.axis) / np.nansum(self.values)


def refused(*tables, flags=(), **cards):
    return refusal("grid", write("in.fits", *tables), *one_pixel(**cards), *flags, "-o", "no.fits")


def line(x, centre, sigma):
    return np.exp(-0.5 * ((x - centre) / sigma) ** 2)


def doppler(velocity):
    return np.sqrt((C + velocity) / (C - velocity))

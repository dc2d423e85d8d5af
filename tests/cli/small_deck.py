"""A deck of 2 x 3 cells whose forcing a test supplies, as text or NetCDF."""

import datetime
import shutil
from pathlib import Path

import netCDF4
import numpy as np
from decks import COLUMNS, DECKS, arguments, run, set_entry, set_line
from helpers import refusal

Y, X = 4.4e6 + 1000 * np.arange(2), 5e5 + 1000 * np.arange(3)
START = datetime.datetime(2010, 1, 1)
CONSTANTS = {"Prec": 1e-4, "Ta": -4, "Tmin": -8, "Tmax": 0, "v": 2, "RH": 0.7}


def noise(count, low=0.0, high=1.0):
    return np.random.default_rng(1).uniform(low, high, count).round(7)


def write_grid(path, name, values, y=Y, x=X, time=None, axis=None, file=None, **attributes):
    """`axis` holds the attributes of time, and `file` the global ones."""
    with netCDF4.Dataset(path, "w") as data:
        data.setncatts(file or {})
        axes = [("time", time, axis)] * (time is not None)
        axes += [("y", y, {"units": "m"}), ("x", x, {"units": "m"})]
        for label, points, labels in axes:
            data.createDimension(label, len(points))
            data.createVariable(label, "f8", label)[:] = points
            data[label].setncatts(labels)
        data.createVariable(name, "f8", [label for label, *_ in axes])[:] = values
        data[name].setncatts(attributes)


class SmallDeck:
    """Level, open ground at 40 N, on the meridian of its clock, with constant weather."""

    def __init__(self, start=START, days=4, hours=3, utc=0, daily=False):
        self.start, self.hours, self.folder = start, hours, Path("deck")
        self.folder.mkdir(exist_ok=True)
        for name in ("param.dat", "siteinitial.dat", "inputcontrol.dat"):
            shutil.copyfile(DECKS / "open-hourly" / name, self.folder / name)
        end = start + datetime.timedelta(days)
        (self.folder / "control.dat").write_text(
            "Title\nparam.dat\nsiteinitial.dat\ninputcontrol.dat\noutputcontrol.dat\nzones.nc\n"
            f"watershed.nc\nzone y x\n{start:%Y %m %d %H}\n{end:%Y %m %d %H}\n{hours}\n{utc}\n"
            f"{int(daily)}\n1 1 1\n0 0\n"
        )
        outputs = "Title\n1\n0 0 point.txt\n1\nP P.nc m/h\n1\nP m/h SUM\n"
        (self.folder / "outputcontrol.dat").write_text(outputs)
        write_grid(self.folder / "watershed.nc", "zone", 1)
        self.site(latitude=40, longitude=15 * utc, slope=0)
        self.constant(**CONSTANTS)

    def site(self, **values):
        for code, value in values.items():
            set_entry(self.folder / "siteinitial.dat", code, int(isinstance(value, str)), value)

    def constant(self, **values):
        for code, value in values.items():
            set_entry(self.folder / "inputcontrol.dat", code, 2, value)

    def irad(self, value):
        set_line(self.folder / "param.dat", 3, str(value))

    def text(self, code, values, hours=None, first=0, title="Title", row="{:%Y %m %d %H} {:.9g}"):
        """Records `hours` apart, from `first` hours after the start. NaN leaves a row out."""
        offsets = first + (hours or self.hours) * np.arange(len(values), dtype=float)
        rows = [
            row.format(self.start + datetime.timedelta(hours=offset), value)
            for offset, value in zip(offsets, values, strict=True)
            if not np.isnan(value)
        ]
        path = self.folder / f"{code}.txt"
        path.write_text("\n".join([title, *rows] if title else rows) + "\n")
        set_entry(self.folder / "inputcontrol.dat", code, 0, path.name)
        return path

    def grid(self, code, values, time=None, pattern=1, part=0, axis=None, **options):
        """File number `part` of a series, which is then the last."""
        time = self.hours * np.arange(len(values)) if time is None else time
        axis = {"units": f"hours since {self.start}"} | (axis or {})
        path = self.folder / f"{code}{part}.nc"
        write_grid(path, code, values[:, None, None] * pattern, time=time, axis=axis, **options)
        set_entry(self.folder / "inputcontrol.dat", code, 1, f"{code} {code} time {part + 1}")
        return path

    def run(self, *flags):
        """The columns of the first cell."""
        self.stderr = run(self.folder, *flags).stderr
        return dict(zip(COLUMNS, np.loadtxt("out/point.txt").T, strict=True))

    def refusal(self, *flags):
        return refusal(*arguments(self.folder), *flags)

"""The Utah Energy Balance snow model (Tarboton & Luce 1996), with UEB's names and units."""

import datetime
import math
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._arrays import Array, Place, extremes, require_shape
from ._core import InputError
from ._runtime import Owned, backend_named, call, kernels_for, pieces, require_module

require_module("snow")
__all__ = ["INPUTS", "OUTPUTS", "PARAMETERS", "SITE_VARIABLES", "Model"]

PARAMETERS, SITE_VARIABLES, INPUTS, OUTPUTS = (tuple(names) for names in _core.snow_names())


def _index(name: str, names: tuple[str, ...], kind: str) -> int:
    for index, known in enumerate(names):
        if known.lower() == name.lower():
            return index
    raise InputError(f"{name!r} is not one of UEB's {kind}: {', '.join(names)}")


class Model:
    """Snow on cells that do not interact.

    `site` maps names in SITE_VARIABLES to numbers, or to arrays that broadcast to the shape of the
    cells. It needs `latitude` and `longitude`; by default the ground is flat, open and bare.
    `parameters` replaces UEB's usual values. The forcing's clock, on which `start` is read, is
    `utc_offset` hours ahead of UTC. `conserve_mass=False` gives the original UEB's results, with
    its leaks of water and energy.
    """

    def __init__(
        self,
        site: Mapping[str, Array],
        start: datetime.date,
        *,
        utc_offset: float,
        steps_per_day: int = 24,
        parameters: Mapping[str, float] | None = None,
        conserve_mass: bool = True,
        dtype: DTypeLike = np.float64,
        backend: str | None = None,
    ) -> None:
        columns = {
            _index(name, SITE_VARIABLES, "site variables"): Place().convert(values, np.float64)
            for name, values in site.items()
        }
        for name in ("latitude", "longitude"):
            if SITE_VARIABLES.index(name) not in columns:
                raise InputError(f"the site needs {name}")
        if not isinstance(start, datetime.datetime):
            start = datetime.datetime(start.year, start.month, start.day)
        if start.utcoffset() is not None:
            start = start.astimezone(datetime.timezone(datetime.timedelta(hours=utc_offset)))
        #: Of the cells.
        self.shape: tuple[int, ...] = np.broadcast_shapes(*(c.shape for c in columns.values()))
        #: The largest error so far in any cell's balance of water [m].
        self.balance_error = 0.0
        #: Those taken so far.
        self.steps = 0
        self._hour = start.hour + start.minute / 60 + start.second / 3600
        self._steps_per_day, self._real = steps_per_day, np.dtype(dtype)
        self._backend = backend_named(backend)
        self._cells, self._place = math.prod(self.shape), Place()
        model = call(
            kernels_for(dtype).make_snow,
            self._backend,
            {_index(name, PARAMETERS, "parameters"): v for name, v in (parameters or {}).items()},
            conserve_mass,
            (start.year, start.month, start.day, self._hour),
            steps_per_day,
            utc_offset,
            self._cells,
            {
                k: (column if column.size == 1 else np.broadcast_to(column, self.shape)).ravel()
                for k, column in columns.items()
            },
        )
        self._model = Owned(model)
        self._day = (start.date() - datetime.date(1970, 1, 1)).days
        self._utc_offset = utc_offset
        self._lat_lon = [columns[SITE_VARIABLES.index(name)] for name in ("latitude", "longitude")]

    @property
    def swe(self) -> Array:
        """A copy of the snow water equivalent on the ground [m]."""
        swe = self._place.empty((self._cells,), self._real)
        self._model.read_swe(swe)
        return swe.reshape(self.shape)

    def advance(
        self,
        forcing: Mapping[str, Array],
        steps: int | None = None,
        *,
        outputs: Sequence[str] = ("SWE",),
        every: int = 1,
    ) -> dict[str, Array]:
        """Take `steps` steps, by default one for each record of the longest input.

        `forcing` maps names in INPUTS to a number, an array of (records,), or one of (records,) +
        shape. Each input's records divide the steps evenly, so daily and hourly ones may be mixed.
        A record is the mean over its steps, and one of `Qsi` is shared among them by the sun.
        `Prec` [m/h], `v` [m/s], `AP` [Pa], and `RH` (a fraction) or `Vp` [Pa] are needed. So are
        `Tmin` and `Tmax` [C], unless `Ta` covers whole days from midnight.

        Returns the `outputs` as arrays of (samples,) + shape, for the steps whose number in the
        whole run, from 0, is a multiple of `every`. The result does not depend on how a run is cut
        into calls. Raises InputError, with nothing changed, for an impossible value.
        """
        outputs = [outputs] if isinstance(outputs, str) else list(outputs)
        asked = [_index(name, OUTPUTS, "outputs") for name in outputs]
        kept = list(dict.fromkeys(asked))
        self._place = Place.of(forcing.values())
        series = {_index(k, INPUTS, "inputs"): self._series(k, v) for k, v in forcing.items()}
        steps = max(map(len, series.values()), default=0) if steps is None else steps
        if steps < 0 or every < 1:
            raise InputError(f"steps is {steps} and every {every}, but must be from 0 and from 1")
        for index, values in series.items():
            self._check(index, values, steps)
        self._add_daily_range(series, steps)

        def samples_before(step: int) -> int:
            return -(-(first + step) // every) + (-first // every)

        first, error_before = self.steps, self.balance_error
        result = self._place.empty((len(kept), samples_before(steps), self._cells), self._real)
        for part in pieces(steps, max(self._cells, 16), 1 << 21, self._backend):
            target = result[:, samples_before(part.start) : samples_before(part.stop)]
            is_whole = len(kept) == 1 or part == slice(0, steps)
            samples = target if is_whole else self._place.empty(tuple(target.shape), self._real)
            inputs = {}
            for index, values in series.items():
                record, done = divmod(part.start, steps // len(values))
                inputs[index] = (values[record:], steps // len(values), done)
            call(self._take, part.stop - part.start, inputs, kept, every, samples)
            if not is_whole:
                target[...] = samples
        if error_before <= 1e-3 < self.balance_error:
            warnings.warn(
                f"UEB's balance of water is off by {1000 * self.balance_error:.3g} mm; "
                "the leaks are those of conserve_mass=False",
                stacklevel=2,
            )
        result = result.reshape((*result.shape[:2], *self.shape))
        return {name: result[kept.index(k)] for name, k in zip(outputs, asked, strict=True)}

    def _take(self, steps: int, *arguments: object) -> None:
        """On Kokkos's thread, so that Ctrl-C cannot part the count from the state."""
        self.balance_error = self._model.native.advance(steps, *arguments)
        self.steps += steps

    def _series(self, name: str, values: Array) -> Array:
        values = self._place.convert(values, self._real)
        records = len(values) if values.ndim else 1
        require_shape(name, values, (), (records,), (records, *self.shape))
        return values.reshape(records, self._cells if values.ndim > 1 else 1)

    def _check(self, index: int, values: Array, steps: int) -> None:
        if steps and (len(values) == 0 or steps % len(values)):
            raise InputError(
                f"{INPUTS[index]} has {len(values)} records, which do not divide {steps} steps"
            )
        if 0 not in values.shape:
            for value in extremes(values, self._backend):
                _core.check_snow_input(index, value)
            if INPUTS[index] == "Qsi" and len(values) > 1 and self._cells:
                self._check_sunshine(values[:, 0].tolist(), steps)

    def _check_sunshine(self, records: list[float], steps: int) -> None:
        """The model has no sun at night, so the first cell's tells whether the clock is wrong."""
        hours = 24 / self._steps_per_day
        first = 24 * self._day + self._hour + hours * self.steps
        latitude, longitude = (float(column.flat[0]) for column in self._lat_lon)
        _core.check_snow_sunshine(
            records, first, hours * steps / len(records), self._utc_offset, latitude, longitude
        )

    def _add_daily_range(self, series: dict[int, Array], steps: int) -> None:
        mean, lowest, highest = (INPUTS.index(name) for name in ("Ta", "Tmin", "Tmax"))
        if steps == 0 or mean not in series or lowest in series or highest in series:
            return
        days, left = divmod(steps, self._steps_per_day)
        into_day = self._hour / 24 * self._steps_per_day + self.steps
        if left or round(into_day, 6) % self._steps_per_day >= 1 or len(series[mean]) % days:
            raise InputError("without Tmin and Tmax, Ta must cover whole days from midnight")
        by_day = series[mean].reshape(days, len(series[mean]) // days, series[mean].shape[1])
        series[lowest] = self._place.library.amin(by_day, 1)
        series[highest] = self._place.library.amax(by_day, 1)

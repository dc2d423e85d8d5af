import enum
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, type_check_only

_Array: TypeAlias = Any
_Columns: TypeAlias = Mapping[str, Sequence[float]]

class Error(RuntimeError): ...
class InputError(Error, ValueError): ...

class Backend(enum.Enum):
    serial = 0
    openmp = 1
    cuda = 2

@type_check_only
class Kernels:
    def extremes(self, backend: Backend, values: _Array, /) -> tuple[float, float, int]: ...
    def triad(
        self, backend: Backend, a: _Array, b: _Array, c: _Array, scalar: float, /
    ) -> float: ...
    def make_grid(
        self,
        backend: Backend,
        lon: _Array,
        lat: _Array,
        row_length: int,
        channels: int,
        kernel: str,
        parameters: Sequence[float],
        support: float,
        /,
    ) -> int: ...
    def set_kernel(
        self, handle: int, kernel: str, parameters: Sequence[float], support: float, /
    ) -> None: ...
    def add_samples(
        self, handle: int, lon: _Array, lat: _Array, values: _Array, weights: _Array, /
    ) -> None: ...
    def read_grid(self, handle: int, quantity: int, planes: _Array, /) -> None: ...
    def clear_grid(self, handle: int, /) -> None: ...
    def step_wsm5(
        self,
        backend: Backend,
        state: Sequence[_Array],
        air: Sequence[_Array],
        outputs: Sequence[_Array],
        rows_first: bool,
        dt: float,
        steps: int,
        constants: Mapping[str, float],
        /,
    ) -> None: ...
    def make_snow(
        self,
        backend: Backend,
        parameters: Mapping[int, float],
        conserve_mass: bool,
        start: tuple[int, int, int, float],
        steps_per_day: int,
        utc_offset: float,
        cells: int,
        site: Mapping[int, _Array],
        /,
    ) -> int: ...
    def advance_snow(
        self,
        handle: int,
        steps: int,
        forcing: Mapping[int, tuple[_Array, int, int]],
        outputs: Sequence[int],
        stride: int,
        samples: _Array,
        /,
    ) -> float: ...
    def read_swe(self, handle: int, swe: _Array, /) -> None: ...

class StopFlag:
    def __init__(self, is_set: bool, /) -> None: ...
    def set(self) -> None: ...

float32: Kernels
float64: Kernels
version: str
modules: str

def built_backends() -> list[Backend]: ...
def parse_backend(name: str, /) -> Backend: ...
def start(threads: int, device: int, /) -> None: ...
def release(handle: int, /) -> None: ...
def stop() -> None: ...
def measure_stream(
    backend: Backend, size: int, single: bool, repeats: int, /
) -> list[tuple[str, str, int, int, list[float]]]: ...
def check_kernel(kernel: str, parameters: Sequence[float], support: float, /) -> None: ...
def snow_names() -> list[list[str]]: ...
def check_snow_input(input: int, value: float, /) -> None: ...
def check_snow_sunshine(
    records: list[float],
    first: float,
    hours: float,
    utc_offset: float,
    latitude: float,
    longitude: float,
    /,
) -> None: ...
def make_soil(
    backend: Backend,
    parameters: _Columns,
    stores: _Columns,
    cells: int,
    members: int,
    step_hours: float,
    /,
) -> int: ...
def make_hydrograph(
    backend: Backend, shape: float, scale: float, cells: int, members: int, step_hours: float, /
) -> int: ...
def make_routing(
    backend: Backend,
    d8: _Array,
    codes: str,
    elevation: Sequence[float],
    parameters: _Columns,
    north_per_row: float,
    east_per_column: float,
    reaches: int,
    substep: float,
    gauges: Sequence[int],
    members: int,
    step_hours: float,
    /,
) -> int: ...
def advance_runoff(
    handle: int, first: _Array, second: _Array, outputs: Sequence[_Array], /
) -> None: ...
def runoff_state_rows(handle: int, /) -> int: ...
def read_runoff_state(handle: int, state: _Array, /) -> None: ...
def write_runoff_state(handle: int, state: _Array, /) -> None: ...
def letkf(
    backend: Backend,
    state: _Array,
    positions: _Array,
    observations: _Array,
    radius: float,
    vertical: float,
    inflation: float,
    relaxation: float,
    /,
) -> None: ...
def find_neighbours(
    backend: Backend,
    nx: int,
    ny: int,
    max_level: int,
    cells: Sequence[_Array],
    hash: int,
    neighbours: _Array,
    /,
) -> None: ...
def make_water(
    backend: Backend,
    numbers: Mapping[str, float],
    surfaces: Sequence[tuple[_Array, float, float, float, float]],
    patches: Sequence[Sequence[float]],
    regions: Sequence[Sequence[float]],
    boundaries: Sequence[tuple[int, list[float], list[float]]],
    restart: Sequence[_Array],
    /,
) -> int: ...
def step_water(handle: int, until: float, patience: float, /) -> float: ...
def water_status(handle: int, /) -> list[float]: ...
def water_volume(handle: int, /) -> float: ...
def read_water(handle: int, what: str, table: _Array, /) -> None: ...
def water_gauges(handle: int, points: Sequence[Sequence[float]], table: _Array, /) -> None: ...

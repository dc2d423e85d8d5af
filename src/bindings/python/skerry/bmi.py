"""Snow and runoff behind CSDMS's Basic Model Interface 2.0, as NextGen and pymt load models.

It needs the package ``bmipy``. The variables and files are those of ``libskerry_bmi.so``.
"""

import os
import warnings
from typing import Any, NamedTuple, NoReturn

import numpy as np
from bmipy import Bmi
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._core import InputError
from ._runtime import Owned, call, worker
from .workflows import SkerryWarning

if not hasattr(_core, "BmiModel"):
    raise ImportError("this skerry was built without the workflows of snow and runoff")
__all__ = ["Runoff", "Snow"]

Array = NDArray[Any]


class _Variable(NamedTuple):
    units: str
    is_input: bool
    is_output: bool
    grid: int
    values: Array


class _Model(Bmi):  # type: ignore[misc]
    _kind: str

    def __init__(self) -> None:
        self._owned: Owned | None = None
        self._variables: dict[str, _Variable] = {}

    @property
    def _model(self) -> Owned:
        if self._owned is None:
            raise InputError("the model is not initialised")
        return self._owned

    def _variable(self, name: str) -> _Variable:
        if self._model and name not in self._variables:
            raise InputError(f"the model has no variable {name!r}")
        return self._variables[name]

    def _axes(self, grid: int) -> tuple[Array, ...]:
        """Of y and x, or none for a scalar."""
        y, x = self._model.native.axes()
        if grid != 0 and (grid != 1 or len(y) == 0):
            raise InputError(f"the model has no grid {grid}")
        return (y, x) if grid == 1 else ()

    def _coordinates(self, grid: int, axis: int, out: Array) -> Array:
        if not self._axes(grid):
            raise InputError("grid 0 is a scalar, and has no coordinates")
        out[:] = self._axes(grid)[axis]
        return out

    def initialize(self, config_file: str | os.PathLike[str]) -> None:
        backend = worker.backend or os.environ.get("SKERRY_BACKEND", "")
        native = call(getattr(_core, f"make_{self._kind}_bmi"), os.fspath(config_file), backend)
        self._owned = Owned(native)
        self._variables = {name: _Variable(*about) for name, about in native.variables().items()}
        for line in native.warnings:
            warnings.warn(line, SkerryWarning, stacklevel=2)

    def update(self) -> None:
        self._model.update()

    def update_until(self, time: float) -> None:
        for _ in range(self._model.native.steps_until(time)):
            self.update()

    def finalize(self) -> None:
        self._owned, self._variables = None, {}

    def get_component_name(self) -> str:
        return f"skerry {self._kind}"

    def get_input_item_count(self) -> int:
        return len(self.get_input_var_names())

    def get_output_item_count(self) -> int:
        return len(self.get_output_var_names())

    def get_input_var_names(self) -> tuple[str, ...]:
        return tuple(name for name, variable in self._variables.items() if variable.is_input)

    def get_output_var_names(self) -> tuple[str, ...]:
        return tuple(name for name, variable in self._variables.items() if variable.is_output)

    def get_var_grid(self, name: str) -> int:
        return self._variable(name).grid

    def get_var_type(self, name: str) -> str:
        return str(self._variable(name).values.dtype)

    def get_var_units(self, name: str) -> str:
        return self._variable(name).units

    def get_var_itemsize(self, name: str) -> int:
        return self._variable(name).values.itemsize

    def get_var_nbytes(self, name: str) -> int:
        return self._variable(name).values.nbytes

    def get_var_location(self, name: str) -> str:
        self._variable(name)
        return "node"

    def get_current_time(self) -> float:
        return float(self._model.native.time())

    def get_start_time(self) -> float:
        return 0.0

    def get_end_time(self) -> float:
        return float(self._model.native.end_seconds)

    def get_time_units(self) -> str:
        return "s"

    def get_time_step(self) -> float:
        return float(self._model.native.step_seconds)

    def get_value(self, name: str, dest: Array) -> Array:
        dest[...] = self._variable(name).values.reshape(dest.shape)
        return dest

    def get_value_ptr(self, name: str) -> Array:
        return self._variable(name).values

    def get_value_at_indices(self, name: str, dest: Array, inds: Array) -> Array:
        dest[...] = self._variable(name).values[inds]
        return dest

    def set_value(self, name: str, src: ArrayLike) -> None:
        self.set_value_at_indices(name, slice(None), src)

    def set_value_at_indices(self, name: str, inds: Array | slice, src: ArrayLike) -> None:
        values = self._variable(name).values
        given = np.broadcast_to(np.array(src, np.float64).ravel(), values[inds].shape)
        self._model.native.prepare_to_set(name)
        values[inds] = given

    def get_grid_rank(self, grid: int) -> int:
        return len(self._axes(grid))

    def get_grid_size(self, grid: int) -> int:
        return int(np.prod([len(axis) for axis in self._axes(grid)]))

    def get_grid_node_count(self, grid: int) -> int:
        return self.get_grid_size(grid)

    def get_grid_type(self, grid: int) -> str:
        return "rectilinear" if self._axes(grid) else "scalar"

    def get_grid_shape(self, grid: int, shape: Array) -> Array:
        shape[:] = [len(axis) for axis in self._axes(grid)]
        return shape

    def get_grid_x(self, grid: int, x: Array) -> Array:
        return self._coordinates(grid, 1, x)

    def get_grid_y(self, grid: int, y: Array) -> Array:
        return self._coordinates(grid, 0, y)

    def _of_other_grids(self, grid: int, *out: Array) -> NoReturn:
        raise NotImplementedError(f"grid {grid} is {self.get_grid_type(grid)}")

    get_grid_spacing = get_grid_origin = get_grid_z = _of_other_grids
    get_grid_edge_count = get_grid_face_count = get_grid_edge_nodes = _of_other_grids
    get_grid_face_edges = get_grid_face_nodes = get_grid_nodes_per_face = _of_other_grids


class Snow(_Model):
    """The Utah Energy Balance model. `initialize` takes the control file of a deck."""

    _kind = "snow"


class Runoff(_Model):
    """SAC-SMA and its routing. `initialize` takes a file of parameters, or a TOML file."""

    _kind = "runoff"

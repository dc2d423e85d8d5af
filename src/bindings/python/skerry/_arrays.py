"""Arrays of NumPy, CuPy and PyTorch, handled alike."""

import math
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._core import InputError
from ._runtime import call, kernels_for

#: A NumPy array or anything that converts to one, or a CuPy or PyTorch array on the GPU.
Array: TypeAlias = Any

# Values of DLPack's DLDeviceType.
DLPACK_CUDA, DLPACK_ROCM, DLPACK_CUDA_MANAGED = 2, 10, 13

HAS_GPU_BACKEND = _core.built_backends()[0].name not in ("serial", "openmp")


def device_type(array: Array) -> int | None:
    device = None if isinstance(array, np.ndarray) else getattr(array, "__dlpack_device__", None)
    return None if device is None else int(device()[0])


def library_of(array: Array) -> ModuleType | None:
    """CuPy or PyTorch, if the array is theirs."""
    for name, kind in (("cupy", "ndarray"), ("torch", "Tensor")):
        if name in sys.modules and isinstance(array, getattr(sys.modules[name], kind)):
            return sys.modules[name]
    return None


def is_on_gpu(array: Array) -> bool:
    """Managed memory counts as the host's, unless its library and this build can use the GPU."""
    device = device_type(array)
    if device == DLPACK_CUDA_MANAGED:
        return HAS_GPU_BACKEND and library_of(array) is not None
    return device in (DLPACK_CUDA, DLPACK_ROCM)


def type_of(array: Array) -> np.dtype[Any]:
    return np.dtype(str(array.dtype).removeprefix("torch."))


def to_numpy(array: Array) -> np.ndarray[Any, Any]:
    if is_on_gpu(array):
        array = array.detach().cpu() if hasattr(array, "cpu") else array.get()
    elif device_type(array) == DLPACK_CUDA_MANAGED:
        if hasattr(getattr(array, "device", None), "synchronize"):
            array.device.synchronize()  # CuPy's kernels may still be writing to it
        array = np.from_dlpack(array).data  # a buffer, which no longer reports a device
    return np.asarray(array)


@dataclass(frozen=True)
class Place:
    """The library and the device that hold the arrays of a call."""

    library: ModuleType = np
    device: Any = None

    @staticmethod
    def of(arrays: Iterable[Array]) -> "Place":
        """That of the first array on a GPU, or else NumPy."""
        for array in filter(is_on_gpu, arrays):
            if (library := library_of(array)) is None:
                raise TypeError(f"pass a {type(array).__name__} through cupy.from_dlpack first")
            return Place(library, array.device)
        return Place()

    @property
    def _is_torch(self) -> bool:
        return self.library.__name__ == "torch"

    def _options(self, dtype: DTypeLike) -> dict[str, Any]:
        if self._is_torch:
            return {"dtype": getattr(self.library, np.dtype(dtype).name), "device": self.device}
        return {"dtype": dtype}

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        return self.library.empty(shape, **self._options(dtype))

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        return self.library.zeros(shape, **self._options(dtype))

    def view(self, array: Array) -> Array:
        """As an array of this place, of any type and layout. Masked values become NaN."""
        if isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array):  # type: ignore[no-untyped-call]
            array = np.where(array.mask, np.nan, array.data)
        if self.library is not np and is_on_gpu(array):
            array = array.detach() if hasattr(array, "detach") else array
            return array if Place.of([array]) == self else self.library.from_dlpack(array)
        host = to_numpy(array)
        if host.dtype.kind not in "biuf":
            raise TypeError(f"an array must hold real numbers, not {host.dtype}")
        if self.library is np:
            return host
        native = np.array(host, dtype=host.dtype.newbyteorder("="), order="C")
        return self.library.asarray(native, **self._options(native.dtype))

    def convert(self, array: Array, dtype: DTypeLike) -> Array:
        """In C order and of that type. It is copied only if it is not so already."""
        array = self.view(array)
        if self.library is np:
            return np.require(array, dtype, ["C", "A"])
        if self._is_torch:
            return array.to(**self._options(dtype)).contiguous()
        return self.library.asarray(array, dtype=dtype, order="C")


def writable(name: str, array: Array, place: Place) -> Array:
    """An array that is to change in place, and so must not be converted."""
    if not hasattr(array, "__dlpack__") or Place.of([array]) != place:
        raise TypeError(f"{name} changes in place, so it must be a {place.library.__name__} array")
    if np.ma.is_masked(array):  # type: ignore[no-untyped-call]
        raise InputError(f"{name} has masked values")
    array = place.view(array)
    if isinstance(array, np.ndarray):
        is_usable = array.flags.carray
    else:
        is_usable = array.is_contiguous() if place._is_torch else array.flags.c_contiguous
    if not is_usable or type_of(array) not in (np.float32, np.float64):
        raise TypeError(
            f"{name} changes in place, so it must be a writable, C-contiguous array "
            "of native float32 or float64"
        )
    return array


def extremes(array: Array, backend: _core.Backend) -> tuple[float, float]:
    """The least and the greatest value; NaN if there is one, and (1, 1) if there are no values."""
    if 0 in array.shape:
        return 1, 1
    least, most, nans = call(kernels_for(type_of(array)).extremes, backend, array.reshape(-1))
    return (math.nan, math.nan) if nans else (least, most)


def require_values(name: str, array: Array, backend: _core.Backend, rule: str = "finite") -> None:
    """`rule` is "finite", "positive" or "not negative"; all mean finite too."""
    for value in extremes(array, backend):
        is_allowed = {"finite": True, "positive": value > 0, "not negative": value >= 0}[rule]
        if not (is_allowed and math.isfinite(value)):
            raise InputError(f"{name} holds {value:g}, but must be {rule}")


def require_shape(name: str, array: Array, *allowed: tuple[int, ...]) -> None:
    if tuple(array.shape) not in allowed:
        choices = " or ".join(map(str, dict.fromkeys(allowed)))
        raise InputError(f"{name} has the shape {tuple(array.shape)}, but needs {choices}")


def as_int32(name: str, array: Array, place: Place) -> Array:
    array = place.view(array)
    with np.errstate(invalid="ignore"):
        whole = place.convert(array, np.int32)
    if type_of(array) != np.int32 and bool((whole != array).any()):
        raise InputError(f"{name} must hold whole numbers that fit in 32 bits")
    return whole

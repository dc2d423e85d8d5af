"""Sustained memory bandwidth: a variant of McCalpin's STREAM, with BabelStream's Dot."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._arrays import Array, Place, require_shape, type_of, writable
from ._runtime import backend_named, call, kernels_for, require_module

require_module("stream")
__all__ = ["Timing", "measure", "triad"]


@dataclass(frozen=True)
class Timing:
    """One kernel (copy, scale, add, triad or dot) in one variant (range or strided)."""

    kernel: str
    variant: str
    size: int  #: elements an array
    bytes: int  #: that one launch reads and writes
    seconds: NDArray[np.float64]  #: of each pass but the first

    @property
    def best_bytes_per_s(self) -> float:
        """The rate of the fastest pass."""
        return self.bytes / float(self.seconds.min())


def measure(
    size: int = 0, *, dtype: DTypeLike = np.float64, repeats: int = 20, backend: str | None = None
) -> list[Timing]:
    """Time and verify every kernel on arrays of `size` elements; 0 picks one beyond the cache."""
    kernels, where = kernels_for(dtype).measure_stream, backend_named(backend)
    pieces = [call(kernels, where, size, min(repeats, 20))]
    for done in range(20, repeats, 19):  # for Ctrl-C; the first pass of each piece is not timed
        pieces.append(call(kernels, where, pieces[0][0][2], min(repeats - done, 19) + 1))
    return [
        Timing(kernel, variant, count, moved, np.concatenate([piece[k][4] for piece in pieces]))
        for k, (kernel, variant, count, moved, _) in enumerate(pieces[0])
    ]


def triad(a: Array, b: Array, c: Array, scalar: float, *, backend: str | None = None) -> float:
    """Set ``a = b + scalar * c`` in place, and return the seconds that the kernel took."""
    place = Place.of([a, b, c])
    a = writable("a", a, place)
    b, c = (place.convert(array, type_of(a)) for array in (b, c))
    require_shape("b", b, tuple(a.shape))
    require_shape("c", c, tuple(a.shape))
    kernel = kernels_for(type_of(a)).triad
    return float(call(kernel, backend_named(backend), *(x.reshape(-1) for x in (a, b, c)), scalar))

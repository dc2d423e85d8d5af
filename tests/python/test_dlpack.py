"""Arrays that DLPack reports as managed or pinned. Other memory stands in for both."""

import ctypes
import sys
import types

import numpy as np
import pytest

import skerry
from skerry import _arrays, _core
from skerry._runtime import call

PINNED, VULKAN, MANAGED = 3, 7, 13
get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
get_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)


class StandIn:
    """Speaks DLPack and nothing else, and reports its memory as that of a type of device."""

    def __init__(self, values, device_type=MANAGED):
        self.values, self.device_type = np.array(values), device_type

    def __dlpack_device__(self):
        return self.device_type, 0

    def __dlpack__(self, **options):
        capsule = self.values.__dlpack__(**options)
        name = get_name(capsule)
        tensor = get_pointer(capsule, name) + (32 if name == b"dltensor_versioned" else 0)
        ctypes.c_int32.from_address(tensor + 8).value = self.device_type  # after the data's address
        return capsule


def test_managed_inputs_are_read(arrays):
    a = arrays.to(np.zeros(3))
    skerry.stream.triad(a, StandIn([1.0, 2, 3]), StandIn([10, 20, 30]), 2)
    assert list(arrays.back(a)) == [21, 42, 63]


def test_a_gridder_takes_managed_samples():
    gridder = skerry.cygrid.SlGrid([0], [0])
    gridder.set_kernel("gauss1d", 1, 3)
    gridder.grid(StandIn([-0.5, 0.5]), StandIn([0.0, 0.0]), StandIn([4.0, 6.0]))
    assert gridder.get_datacube() == pytest.approx(5)


def test_a_managed_array_changes_in_place_after_its_librarys_work():
    a, b = StandIn([0.0, 0.0]), StandIn([np.nan, np.nan])
    b.device = types.SimpleNamespace(synchronize=lambda: b.values.fill(1))
    if not np.from_dlpack(a).flags.writeable:  # as before NumPy 2.1
        with pytest.raises(TypeError, match="must be a writable"):
            skerry.stream.triad(a, b, [1, 2], 3)
        return
    skerry.stream.triad(a, b, [1, 2], 3)
    assert list(a.values) == [4, 7]


@pytest.mark.parametrize("has_gpu_backend", [False, True])
def test_cupys_managed_arrays_stay_cupys_in_a_build_for_the_gpu(monkeypatch, has_gpu_backend):
    cupy, array = types.SimpleNamespace(ndarray=StandIn), StandIn([1.0])
    array.device = "device 0"
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    monkeypatch.setattr(_arrays, "HAS_GPU_BACKEND", has_gpu_backend)
    place = _arrays.Place.of([array])
    assert place.library is (cupy if has_gpu_backend else np)
    assert (place.view(array) is array) == has_gpu_backend


def test_the_extension_takes_pinned_memory_as_the_hosts_and_managed_as_a_gpus():
    host = _core.built_backends()[-1]
    a, b = StandIn([0.0, 0.0], PINNED), StandIn([1.0, 2.0], PINNED)
    call(_core.float64.triad, host, a, b, b, 10)
    assert list(a.values) == [11, 22]
    with pytest.raises(skerry.InputError, match="on a GPU, but the backend is"):
        call(_core.float64.triad, host, a, b, StandIn([1.0, 2.0]), 10)
    with pytest.raises(TypeError):
        call(_core.float64.triad, host, a, b, StandIn([1.0, 2.0], VULKAN), 10)


def test_a_gpu_works_on_managed_arrays_in_place():
    """The GPU's own memory stands in."""
    if not _arrays.HAS_GPU_BACKEND:
        pytest.skip("this build has no GPU backend")
    cupy = pytest.importorskip("cupy")
    a, b = StandIn([]), StandIn([])
    a.values, b.values = cupy.zeros(2), cupy.asarray([1.0, 2.0])
    call(_core.float64.triad, _core.built_backends()[0], a, b, b, 10)
    assert a.values.tolist() == [11, 22]

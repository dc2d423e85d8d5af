import importlib

import numpy as np
import pytest

import skerry


@pytest.fixture(autouse=True)
def with_a_usable_machine():
    try:
        skerry.mesh.neighbors([0], [0], [0], nx=1, ny=1)
    except skerry.Error as error:
        if "there is no usable GPU" not in str(error):
            raise
        pytest.skip(str(error))


class Arrays:
    """Moves test data to one library's arrays, and checks that results come back in them."""

    def __init__(self, name):
        self.name = name
        self.library = importlib.import_module(name)

    def to(self, array):
        options = {"device": "cuda"} if self.name == "torch" else {}
        return self.library.asarray(np.array(array, order="C"), **options)

    def back(self, array):
        assert type(array).__module__ == self.name
        if self.name == "numpy":
            return array
        return array.get() if self.name == "cupy" else array.cpu().numpy()


@pytest.fixture(
    params=["serial", "openmp", "cuda", "cuda-cupy", "cuda-torch", "hip", "hip-cupy", "hip-torch"]
)
def arrays(request):
    """Also chooses the backend."""
    backend, _, library = request.param.partition("-")
    if backend not in skerry.backends():
        pytest.skip(f"{backend} is not built")
    pytest.importorskip(library or "numpy")
    skerry.configure(backend=backend)
    yield Arrays(library or "numpy")
    skerry.configure(backend=skerry.backends()[0])

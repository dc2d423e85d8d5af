import importlib
import os

import numpy as np
import pytest

import skerry

try:
    import xarray
except ImportError:  # test_xarray_opens_a_result then shows as skipped
    xarray = None

# The tests' jobs are small, and would otherwise all run on the host.
os.environ.setdefault("SKERRY_BACKEND", skerry.backends()[0])


@pytest.fixture(autouse=True)
def with_a_usable_machine():
    try:
        skerry.mesh.neighbors([0], [0], [0], nx=1, ny=1)
    except skerry.Error as error:
        if "there is no usable GPU" not in str(error):
            raise
        pytest.skip(str(error))


def assert_xarray_opens(result, folder):
    """It decodes the result, keeps every value, and writes a NetCDF file that it reads back."""
    dataset = result.to_xarray()
    for name, (dims, data, attrs) in result.variables.items():
        if " since " in str(attrs.get("units")):
            assert dataset[name].dtype.kind in "MO", name  # NumPy's dates, or cftime's
        else:
            assert dataset[name].dims == dims, name
            np.testing.assert_array_equal(dataset[name], data, name)
    dataset.to_netcdf(folder / "result.nc")
    xarray.testing.assert_equal(xarray.load_dataset(folder / "result.nc"), dataset)


@pytest.fixture(autouse=True)
def with_every_result_opened_by_xarray(monkeypatch, tmp_path, tmp_path_factory):
    """And every NetCDF file that a job wrote."""
    results, make = [], skerry.workflows.Result

    def keep(*fields):
        results.append(make(*fields))
        return results[-1]

    monkeypatch.setattr(skerry.workflows, "Result", keep)
    yield
    if results and xarray:
        for result in filter(None, results):
            assert_xarray_opens(result, tmp_path_factory.mktemp("xarray"))
        for path in tmp_path.rglob("*.nc"):
            xarray.load_dataset(path)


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

import numpy as np
import pytest
from numpy.testing import assert_allclose
from references import DATA, variables

from skerry import InputError, workflows, wsm6

STATE = ("th", "q", "qc", "qi", "qr", "qs", "qg")


def storm():
    return {key: field.astype(float) for key, field in variables("wsm6/convection.in.nc").items()}


@pytest.mark.parametrize(("hail_opt", "name"), [(0, "convection"), (1, "hail")])
def test_a_step_equals_wrf_in_place(arrays, hail_opt, name):
    fields = {key: arrays.to(field.swapaxes(0, 1)) for key, field in storm().items()}
    result = wsm6.step(**fields, dt=30, hail_opt=hail_opt, reflectivity=True, radii=True)
    expected = variables(f"wsm6/{name}.double.nc")
    outputs = {key: fields[key] for key in STATE} | vars(result)
    assert (outputs.pop("rainprod"), outputs.pop("evapprod")) == (None, None)
    for key, got in outputs.items():
        wanted = expected[key].swapaxes(0, 1) if expected[key].ndim == 3 else expected[key]
        assert_allclose(arrays.back(got), wanted, atol=1e-7 * np.abs(wanted).max(), err_msg=key)


def test_evapprod_is_what_rain_gives_to_dry_air(arrays):
    fields = storm()
    for key in ("q", "qc", "qi", "qs", "qg"):
        fields[key][:] = 0
    fields["qr"][fields["th"] * fields["pii"] < 280] = 0
    fields = {key: arrays.to(field) for key, field in fields.items()}
    result = wsm6.step(**fields, dt=30, level_axis=1, chemistry=True)
    vapour = arrays.back(fields["q"])
    assert vapour.max() > 1e-5
    assert_allclose(30 * arrays.back(result.evapprod), vapour, rtol=1e-12)
    assert not arrays.back(result.rainprod).any()


def test_the_whole_job_takes_a_scheme():
    path = DATA / "wsm6/convection.in.nc"
    result = workflows.microphysics(path, scheme="wsm6", hail_opt=1, dt=30, precision="double")
    assert_allclose(result["graupel"], variables("wsm6/hail.double.nc")["graupel"], rtol=1e-9)
    with pytest.raises(InputError, match="wsm5 or wsm6"):
        workflows.microphysics(path, scheme="wsm7", dt=30)
    with pytest.raises(InputError, match="only WSM6"):
        workflows.microphysics(path, hail_opt=1, dt=30)


def test_a_wrong_hail_opt_is_refused():
    with pytest.raises(InputError, match="hail_opt must be 0 or 1, got 2"):
        wsm6.step(**storm(), dt=30, level_axis=1, hail_opt=2)

import pytest
from references import variables

from skerry import InputError, wsm5


def test_levels_from_the_top_down_are_refused(arrays):
    fields = variables("wsm5/melting.in.nc")
    flipped = {name: arrays.to(field[:, ::-1].astype("f8")) for name, field in fields.items()}
    with pytest.raises(InputError, match="level 0 must be at the ground"):
        wsm5.step(**flipped, dt=72, level_axis=1)

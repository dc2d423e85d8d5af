"""libskerry_bmi.so, driven as a host in C drives it, beside the commands."""

import ctypes
import os
from pathlib import Path

import numpy as np
import pytest
from decks import set_entry, set_line, variable
from ensembles import SOIL
from helpers import read_csv, skerry
from small_deck import SmallDeck, X, Y, noise, write_grid

LIBRARY = Path(os.environ["SKERRY"]).parents[1] / "lib" / "libskerry_bmi.so"
pytestmark = pytest.mark.skipif(not LIBRARY.exists(), reason=f"{LIBRARY} is not built")

# The struct of CSDMS's bmi.h.
SLOTS = """data initialize update update_until finalize get_component_name get_input_item_count
get_output_item_count get_input_var_names get_output_var_names get_var_grid get_var_type
get_var_units get_var_itemsize get_var_nbytes get_var_location get_current_time get_start_time
get_end_time get_time_units get_time_step get_value get_value_ptr get_value_at_indices set_value
set_value_at_indices get_grid_rank get_grid_size get_grid_type get_grid_shape get_grid_spacing
get_grid_origin get_grid_x get_grid_y get_grid_z get_grid_node_count get_grid_edge_count
get_grid_face_count get_grid_edge_nodes get_grid_face_edges get_grid_face_nodes
get_grid_nodes_per_face""".split()  # noqa: SIM905


class Host:
    def __init__(self, config, register="register_bmi"):
        self.struct = (ctypes.c_void_p * (len(SLOTS) + 1))()
        getattr(ctypes.CDLL(LIBRARY), register)(self.struct)
        assert [bool(slot) for slot in self.struct[1:]] == [True] * (len(SLOTS) - 1) + [False]
        self("initialize", str(config))

    def status(self, function, *arguments):
        def to_c(value):
            if isinstance(value, np.ndarray):
                return value.ctypes.data_as(ctypes.c_void_p)
            kinds = {str: lambda s: ctypes.c_char_p(s.encode()), float: ctypes.c_double}
            return kinds.get(type(value), ctypes.c_int)(value)

        given = [to_c(value) for value in arguments]
        kind = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, *map(type, given))
        return kind(self.struct[SLOTS.index(function)])(self.struct, *given)

    def __call__(self, function, *arguments):
        assert self.status(function, *arguments) == 0

    def get(self, function, *arguments, dtype="f8", size=None):
        result = np.zeros(size or 1, dtype)
        self(function, *arguments, result)
        return result if size else result[0]

    def text(self, function, *arguments):
        return self.get(function, *arguments, dtype="S2048").decode()

    def size(self, name):
        return self.get("get_var_nbytes", name, dtype="i4") // 8

    def names(self, role):
        texts = np.zeros(self.get(f"get_{role}_item_count", dtype="i4"), "S2048")
        self(f"get_{role}_var_names", texts.ctypes.data + 2048 * np.arange(len(texts)))
        return [text.decode() for text in texts]

    def __getitem__(self, name):
        return self.get("get_value", name, size=self.size(name))

    def set(self, **values):
        for name, value in values.items():
            self("set_value", name, np.full(self.size(name), value, float))


def leave_to_host(*codes):
    for code in codes:
        set_entry(Path("deck/inputcontrol.dat"), code, 3, 0)


def test_a_deck_steps_as_in_the_command():
    deck = SmallDeck()
    write_grid("deck/watershed.nc", "zone", [[1, 1, 1], [0, 1, 1]])
    deck.grid("Prec", noise(32, 0, 2e-3), pattern=np.arange(1, 7).reshape(2, 3))
    deck.text("Ta", noise(32, -8, 4))
    wanted = deck.run()
    Path("deck/outputcontrol.dat").unlink()
    host = Host("deck/control.dat")
    assert (host.names("input"), host.names("output")) == ([], list(wanted)[4:])
    assert (host.get("get_time_step"), host.get("get_end_time")) == (10800, 4 * 86400)
    assert (host.text("get_var_units", "SWIT"), host.text("get_var_type", "SWE")) == (
        "m/h",
        "double",
    )
    assert (host.text("get_grid_type", 1), host.text("get_time_units")) == ("rectilinear", "s")
    assert list(host.get("get_grid_shape", 1, dtype="i4", size=2)) == [2, 3]
    np.testing.assert_equal(
        [*host.get("get_grid_y", 1, size=2), *host.get("get_grid_x", 1, size=3)], [*Y, *X]
    )
    address = host.get("get_value_ptr", "SWE", dtype="u8")
    host("update")
    host("update_until", 4 * 86400.0)
    assert {n: host[n][0] for n in host.names("output")} == pytest.approx(
        {name: values[-1] for name, values in list(wanted.items())[4:]}, abs=1e-6
    )
    np.testing.assert_allclose(host["P"], variable("out/P.nc", "P")[-1].ravel(), 1e-6)
    picked = np.zeros(1)
    host("get_value_at_indices", "SWE", picked, np.array([5], "i4"), 1)
    assert picked[0] == ctypes.c_double.from_address(int(address) + 40).value == host["SWE"][5]
    assert host.status("update") == 1
    host("finalize")


def test_a_host_gives_nextgens_forcing_and_a_parameter():
    deck = SmallDeck()
    air, rain = np.tile(noise(8, -6, 4), 4), noise(32, 0, 2e-3)
    deck.text("Ta", air)
    deck.text("Prec", rain)
    deck.constant(v=5, RH=0.6, AP=80000)
    deck.site(df=1.5, b01=np.ptp(air))
    wanted = deck.run()
    deck.site(df=1)
    leave_to_host("Prec", "Ta", "v", "RH", "AP")
    assert "run this deck through the BMI" in deck.refusal()
    set_line(Path("deck/control.dat"), 10, "2010 01 02 00")
    nextgen, plain = Host("deck/control.dat"), Host("deck/control.dat")
    assert nextgen.names("input") == ["Prec", "Ta", "uebu2d", "uebv2d", "qair", "AP"]
    assert not {"Ta", "RH"} & set(nextgen.names("output"))
    for step in range(32):
        vapour = 0.6 * 611 * np.exp(17.27 * air[step] / (air[step] + 237.3))
        nextgen.set(uebu2d=-3, uebv2d=4, qair=0.622 * vapour / (80000 - 0.378 * vapour))
        plain.set(qair=0.001, RH=0.6, v=5)
        for host in (nextgen, plain):
            host.set(Prec=rain[step], Ta=air[step], AP=80000, **({} if step else {"df": 1.5}))
            host("update")
            got = (host["SWE"][0], host["Qsi"][0])
            assert got == pytest.approx((wanted["SWE"][step], wanted["Qsi"][step]), abs=1e-4)


def test_a_wrong_call_fails_with_its_cause_and_changes_nothing(capfd):
    SmallDeck()
    leave_to_host("Ta")
    host, one = Host("deck/control.dat"), np.ones(6)
    host.set(Ta=270)
    calls = {
        "row 0, column 0: Ta is 270": ("update",),
        "cannot go to 3600 s": ("update_until", 3600.0),
        "no variable 'snow'": ("get_value", "snow", one),
        "SWE is an output": ("set_value", "SWE", one),
        "has 6 values, and no index 6": ("set_value_at_indices", "Ta", np.array([6], "i4"), 1, one),
        "no grid 2": ("get_grid_rank", 2, one),
    }
    for cause, call in calls.items():
        assert host.status(*call) == 1
        assert cause in capfd.readouterr().err
    assert host.get("get_current_time") == 0
    host.set(Ta=-3)
    host("update")
    assert host.status("set_value", "tr", one) == 1
    host("finalize")
    assert (host.status("update"), host.status("initialize", "none.dat")) == (1, 1)
    assert "none.dat" in capfd.readouterr().err


@pytest.mark.parametrize("is_routed", [False, True])
def test_runoff_steps_as_in_the_command(is_routed):
    water = noise(20, 0, 30)
    times = np.datetime64("2012-09-01T00:00") + np.timedelta64(6, "h") * np.arange(20)
    rows = "".join(f"{time},{mm},0.6\n" for time, mm in zip(times, water, strict=True))
    Path("forcing.csv").write_text("time,water_input_mm,pet_mm\n" + rows)
    write_grid("d8.nc", "d8", [[1, 1, 0], [4, 4, -1]], missing_value=-1.0)
    flags, key = (
        (["--network", "d8.nc"], 'network = "d8.nc"')
        if is_routed
        else (["--area", 9], "area_km2 = 9")
    )
    skerry("runoff", "forcing.csv", "--params", SOIL, "-o", "out.csv", *flags)
    wanted = read_csv("out.csv")
    Path("soil.toml").write_text(f'[runoff]\nparams = "{SOIL}"\nstep_hours = 6\n{key}\n')
    host = Host("soil.toml", "register_bmi_runoff")
    assert (host.names("input"), host.size("water_input")) == (
        ["water_input", "pet"],
        6 if is_routed else 1,
    )
    for step in range(20):
        host.set(water_input=water[step] / 6, pet=0.1)
        host("update")
        got = [host["discharge"][0], 1000 * host["flow"][0], 6 * host["et"][0], host["lztwc"][0]]
        names = ["discharge_m3s", "flow_mm", "et_mm", "lztwc"]
        assert got == pytest.approx([wanted[name][step] for name in names])


def test_a_file_of_parameters_is_enough_and_a_host_may_change_them():
    flows = []
    for changes in ({}, {"pctim": 0.5, "uztwm": 5}):
        host = Host(SOIL, "register_bmi_runoff")
        host.set(water_input=4, **changes)
        host("update_until", 3600.0)
        flows.append(host["runoff"][0])
    assert flows[0] < 1 < 0.5 * 4 < flows[1]

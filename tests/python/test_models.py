"""Each module against its reference outputs, on each backend and kind of array."""

import datetime
import gzip

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from references import DATA, cases, table, variables

import skerry
from skerry import assim, mesh, runoff, snow, stream, wsm5

STATE = ("th", "q", "qc", "qi", "qr", "qs")
AIR = ("pii", "den", "p", "delz")


def test_stream(arrays):
    rng = np.random.default_rng(1)
    b, c = rng.integers(-99, 99, (2, 7, 143)).astype(np.float32)
    a = arrays.to(np.zeros_like(b))
    assert stream.triad(a, arrays.to(b), c, 2.5) > 0
    assert_array_equal(arrays.back(a), b + 2.5 * c)

    timings = stream.measure(1001, dtype=np.float32, repeats=45)
    assert len({(timing.kernel, timing.variant) for timing in timings}) == 10
    assert {len(timing.seconds) for timing in timings} == {44}
    assert {timing.bytes for timing in timings if timing.kernel == "triad"} == {12012}


def weather(name="melting", dtype=np.float64):
    given = variables(f"wsm5/{name}.in.nc")
    return {key: given[key].astype(dtype) for key in STATE + AIR}


@pytest.mark.parametrize("level_axis", [0, 1])
def test_wsm5_equals_wrf_in_place(arrays, level_axis):
    def laid_out(field):
        return field.swapaxes(0, 1) if level_axis == 0 and field.ndim == 3 else field

    fields = {key: arrays.to(laid_out(field)) for key, field in weather().items()}
    result = wsm5.step(**fields, dt=72, level_axis=level_axis, reflectivity=True, radii=True)
    expected = variables("wsm5/melting.double.nc")
    for key, got in ({key: fields[key] for key in STATE} | vars(result)).items():
        scale = np.abs(expected[key]).max()
        assert_allclose(arrays.back(got), laid_out(expected[key]), atol=1e-7 * scale, err_msg=key)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_wsm5_takes_a_column_or_a_slice(arrays, dtype):
    def rain(index, **options):
        fields = {key: arrays.to(field[index]) for key, field in weather(dtype=dtype).items()}
        return arrays.back(wsm5.step(**fields, dt=72, steps=3, **options).rain)

    whole = rain(..., level_axis=1)
    j, i = np.unravel_index(whole.argmax(), whole.shape)
    assert whole[j, i] > 0
    assert_array_equal(rain(j), whole[j])
    assert_array_equal(rain(np.s_[j, :, i]), whole[j, i])
    assert_array_equal(rain(np.s_[:, :, i], level_axis=1), whole[:, i])
    assert rain(np.s_[j, :, i], constants={"den0": 2}) > whole[j, i]


def test_wsm5_takes_many_steps_as_it_takes_one(arrays):
    fields, again = ({key: arrays.to(field) for key, field in weather().items()} for _ in range(2))
    total = wsm5.step(**fields, dt=72, steps=3, level_axis=1).rain
    each = [wsm5.step(**again, dt=72, level_axis=1).rain for _ in range(3)]
    assert_array_equal(arrays.back(fields["qr"]), arrays.back(again["qr"]))
    assert_allclose(arrays.back(total), arrays.back(sum(each)), rtol=1e-14)


def entries(path, names, lines_each):
    lines = path.read_text().splitlines()
    return {name: float(lines[(k + 1) * lines_each]) for k, name in enumerate(names)}


def forest(shape=(), **options):
    deck = DATA / "snow/forest-hourly"
    site = entries(deck / "siteinitial.dat", snow.SITE_VARIABLES, 3)
    site["WSis"] = np.full(shape, site["WSis"])
    model = snow.Model(
        site,
        datetime.date(2013, 3, 20),
        utc_offset=-7,
        parameters=entries(deck / "param.dat", snow.PARAMETERS, 2),
        **options,
    )
    strides = {"Prec": 1, "Ta": 1, "v": 1, "RH": 1, "Qsi": 1, "Tmin": 24, "Tmax": 24}
    forcing = {
        name: np.loadtxt(deck / f"{name}.dat", skiprows=1)[::stride, 4]
        for name, stride in strides.items()
    }
    return model, forcing | {"AP": np.array(76000.0)}


@pytest.mark.filterwarnings("ignore:UEB's balance")
def test_snow_equals_ueb_however_it_is_cut(arrays, monkeypatch):
    with gzip.open(DATA / "snow/forest-hourly/expected/point.txt.gz") as file:
        rows = np.loadtxt(file)
    steps = (
        ((rows[:, 1] > 3) * 31 + (rows[:, 1] > 4) * 30 + rows[:, 2] - 20) * 24 + rows[:, 3]
    ).astype(int)
    expected = dict(zip(snow.OUTPUTS, rows[steps < 1080, 4:].T, strict=True))
    model, forcing = forest((2, 3), conserve_mass=False)
    forcing["Ta"] = np.tile(forcing["Ta"][:, None, None], (1, 2, 3))
    forcing = {name: arrays.to(values) for name, values in forcing.items()}
    whole = model.advance(forcing, outputs=["SWE", "Wc", "cumMr"])
    for name, got in whole.items():
        assert_allclose(arrays.back(got)[steps[steps < 1080], 1, 2], expected[name], atol=2e-5)
    assert_array_equal(arrays.back(model.swe), arrays.back(whole["SWE"])[-1])

    def short_pieces(count, *_):
        return (slice(first, min(first + 17, count)) for first in range(0, count, 17))

    monkeypatch.setattr(snow, "pieces", short_pieces)
    model, parts = forest((2, 3), conserve_mass=False)[0], []
    for days in (slice(0, 11), slice(11, 45)):
        part = {
            name: v[days.start * len(v) // 45 : days.stop * len(v) // 45] if v.ndim else v
            for name, v in forcing.items()
        }
        parts.append(arrays.back(model.advance(part, outputs=["Wc", "swe"], every=7)["swe"]))
    assert_array_equal(np.concatenate(parts), arrays.back(whole["SWE"])[::7])
    assert model.steps == 1080


def test_snow_takes_the_days_range_from_hourly_temperatures(arrays):
    model, forcing = forest(dtype=np.float32)
    by_day = forcing["Ta"].reshape(45, 24)
    expected = model.advance(forcing | {"Tmin": by_day.min(1), "Tmax": by_day.max(1)})["SWE"]
    hourly = {k: arrays.to(v) for k, v in forcing.items() if k not in ("Tmin", "Tmax")}
    got = forest(dtype=np.float32)[0].advance(hourly)["SWE"]
    assert expected.dtype == np.float32
    assert_array_equal(arrays.back(got), expected)


def test_snow_conserves_water_and_has_no_sun_at_night(arrays):
    model, forcing = forest()
    forcing["Qsi"] = np.full(45, 300.0)  # a record a day
    got = model.advance({k: arrays.to(v) for k, v in forcing.items()}, outputs=["Qsi"])["Qsi"]
    by_day = arrays.back(got).reshape(45, 24)
    assert model.balance_error < 1e-9
    assert not by_day[:, :4].any()
    assert (by_day[:, 12] > 600).all()
    with pytest.raises(ValueError, match="of Qsi comes with the sun down"):
        model.advance(forcing | {"Qsi": np.roll(by_day.ravel(), 7)})


def soil_of(case, **options):
    parameters = table(f"runoff/{case}/params")
    gamma = [parameters.pop(name, None) for name in ("unit_shape", "unit_scale")]
    stores = {name: parameters.pop(name) for name in list(parameters) if name.endswith("c")}
    parameters["zperc"] = stores.pop("zperc")
    return runoff.Soil(parameters, 24, stores=stores, **options), gamma


@pytest.mark.parametrize("case", ["default_stores", "unit_hydrograph"])
def test_soil_and_hydrograph(arrays, case):
    forcing, expected = table(f"runoff/{case}/forcing"), table(f"runoff/{case}/expected")
    water, demand = arrays.to(forcing["water_input_mm"]), arrays.to(forcing["pet_mm"])
    soil, gamma = soil_of(case)
    fluxes = soil.advance(water, demand)
    assert_allclose(arrays.back(fluxes.fast + fluxes.slow), expected["runoff_mm"], rtol=1e-8)
    assert_allclose(arrays.back(fluxes.evaporation), expected["et_mm"], rtol=1e-8)
    assert_allclose(arrays.back(soil.state)[5, 0], expected["adimc"][-1], rtol=1e-8)
    if gamma[0]:
        flow = runoff.UnitHydrograph(*gamma, 24).advance(fluxes.fast, fluxes.slow)
        assert_allclose(arrays.back(flow), expected["flow_mm"], rtol=1e-8)

    first, second = (soil_of(case, cells=2, members=3)[0] for _ in range(2))
    first.advance(water[:50], demand[:50])
    second.state = first.state
    rest = arrays.back(second.advance(water[50:], demand[50:]).slow)
    assert_array_equal(rest[:, 1, 2], arrays.back(fluxes.slow)[50:])


def test_routing(arrays):
    cells, inflow, expected = (
        table(f"runoff/routing/{n}") for n in ("cells", "inflow", "expected")
    )
    factor = cells.pop("runoff_factor")
    maps = {name: v.reshape(5, 5) for name, v in cells.items() if name not in ("row", "col")}
    routing = runoff.Routing(
        maps.pop("d8"),
        [(4, 3), (2, 2)],
        1,
        north_per_row=-1e3,
        east_per_column=1e3,
        parameters=maps,
    )
    fast, slow = (arrays.to(np.outer(inflow[name], factor)) for name in ("fast_mm", "slow_mm"))
    got = arrays.back(routing.advance(fast, slow))
    assert_allclose(got.T, [expected["outlet_m3s"], expected["centre_m3s"]], rtol=1e-9)


def test_routing_takes_other_codes_and_slopes_from_an_elevation():
    def flow(d8, **options):
        grid = {"north_per_row": -1e3, "east_per_column": 1e3}
        return runoff.Routing([d8], [(0, 2)], 1, **grid, **options).advance([9, 9], [0, 0])

    wanted = flow([1, 1, 1], parameters={"hill_slope": 0.03, "channel_slope": 0.03})
    assert_allclose(flow([2, 2, 2], codes="whitebox", elevation=[[60, 30, 0]]), wanted)
    with pytest.raises(skerry.InputError, match="set codes to whitebox"):
        flow([2, 2, 2])


@pytest.mark.parametrize(
    "case", [c for c in cases("assim") if c["method"].endswith("etkf")], ids=lambda c: c["case"]
)
def test_letkf(arrays, case):
    prior, seen, after = (table(f"assim/{case['case']}/{n}") for n in ("prior", "obs", "posterior"))

    def members(columns):
        return np.column_stack([v for name, v in columns.items() if name[1:].isdigit()])

    def places(columns):
        return np.column_stack([columns[name] for name in ("x_km", "y_km", "elevation_m")])

    state = arrays.to(members(prior))
    assim.letkf(
        state,
        arrays.to(members(seen)),
        seen["value"],
        seen["sigma"],
        state_positions=arrays.to(places(prior)[:, : 3 if case["vertical_m"] else 2]),
        observed_positions=places(seen),
        radius=float(case["radius_km"] or "inf"),
        vertical=float(case["vertical_m"] or "inf"),
        inflation=float(case["inflation"]),
        relaxation=float(case["rtps"]),
    )
    assert_allclose(arrays.back(state), members(after), atol=1e-9 * np.abs(members(after)).max())


@pytest.mark.parametrize("name", ["clamr_n48_l4", "shuffled", "deep30", "one_cell"])
def test_neighbors(arrays, name):
    case = next(case for case in cases("mesh") if case["name"] == name)
    cells, expected = variables(f"mesh/{name}.nc"), variables(f"mesh/{name}.expected.nc")
    columns = (arrays.to(cells[key].astype(np.int64)) for key in ("i", "j", "level"))
    found = mesh.neighbors(*columns, nx=int(case["nx"]), ny=int(case["ny"]))
    for side, indices in found._asdict().items():
        assert_array_equal(arrays.back(indices), expected[side])


def step_with(**changes):
    return wsm5.step(**(weather() | {"dt": 60, "level_axis": 1} | changes))


def advance_with(**changes):
    model, forcing = forest()
    return model.advance({k: v for k, v in (forcing | changes).items() if v is not None})


def model_on(**site):
    return snow.Model(site, datetime.date(2020, 1, 1), utc_offset=0)


def analyse(state=None, sigma=1.0, **options):
    state = np.eye(2) if state is None else state
    return assim.letkf(state, [[1, 2]], [1], sigma, **options)


def route(d8, gauge=(0, 0)):
    return runoff.Routing(d8, [gauge], 1, north_per_row=-1, east_per_column=1)


@pytest.mark.parametrize(
    ("wrong", "kind", "words"),
    [
        (lambda: step_with(dt=-1), skerry.InputError, "-1"),
        (lambda: step_with(p=-weather()["p"]), skerry.InputError, "p holds -"),
        (lambda: step_with(qc=weather()["qc"] * np.nan), skerry.InputError, "qc holds nan"),
        (lambda: step_with(den=[1.0]), skerry.InputError, "den has the shape"),
        (lambda: step_with(constants={"g": 9}), skerry.InputError, "no constant 'g'"),
        (lambda: step_with(q=weather()["q"].astype("f4")), TypeError, "q is of float32"),
        (lambda: step_with(q=weather()["q"][::-1]), TypeError, "q changes in place"),
        (lambda: step_with(backend="tpu"), skerry.InputError, "unknown backend"),
        (lambda: advance_with(Ta=280), skerry.InputError, "Ta holds 280, but must be in Celsius"),
        (lambda: advance_with(v=np.ma.masked_all(1)), skerry.InputError, "v holds nan"),
        (lambda: advance_with(v=np.ones(7)), skerry.InputError, "7 records"),
        (lambda: advance_with(v=None), skerry.InputError, "v is needed"),
        (lambda: advance_with(wind=1), skerry.InputError, "'wind' is not one of UEB's inputs"),
        (lambda: model_on(latitude=0), skerry.InputError, "needs longitude"),
        (lambda: model_on(latitude=[0, 99], longitude=0), skerry.InputError, "cell 1 .*latitude"),
        (lambda: runoff.Soil({"uztwm": 1}, 24), skerry.InputError, "uzfwm is missing"),
        (lambda: soil_of("arid")[0].advance([-1], [0]), skerry.InputError, "water holds -1"),
        (lambda: soil_of("arid")[0].advance([1], [0, 0]), skerry.InputError, "demand has"),
        (lambda: route([[1, 16]]), skerry.InputError, "row 0"),
        (lambda: route([[-1, 0]]), skerry.InputError, "outside the basin"),
        (lambda: analyse(sigma=0), skerry.InputError, "0"),
        (lambda: analyse(radius=5), skerry.InputError, "need state_positions"),
        (lambda: analyse([[1.0, 2.0]]), TypeError, "state changes in place"),
        (lambda: mesh.neighbors([0], [0], [0], nx=2, ny=1), skerry.InputError, "cover"),
        (lambda: mesh.neighbors([2**32], [0], [0], nx=1, ny=1), skerry.InputError, "32 bits"),
        (lambda: stream.measure(2**50), ValueError, "free"),
    ],
)
def test_wrong_arguments_are_named(wrong, kind, words):
    with pytest.raises(kind, match=words):
        wrong()

"""Files of other schemes and other models: each gives the right result, or is refused."""

import numpy as np
import pytest
from helpers import needs_mpi, on_ranks, refusal, skerry
from wsm5_files import CASES, PLAIN, WRFOUT, assert_equal, load, netcdf, run, save

STORM = CASES / "convection.in.nc"
FLAGS = ["--dt", 30, "--precision", "double"]
WATER = ["q", "qc", "qi", "qr", "qs"]


def in_double(path):
    return {name: [d, values.astype(float), {}] for name, (d, values, _) in load(path).items()}


def values_of(variables):
    return {name: entry[1] for name, entry in variables.items()}


def step(variables, *flags, **attributes):
    return run(save(variables, **attributes), *FLAGS, *flags)


def why_not(variables, **attributes):
    return refusal("wsm5", save(variables, **attributes), *FLAGS, "-o", "no.nc")


def assert_close(got, expected):
    """Up to the rounding of a conversion."""
    for name in ["th", "rain", "pii", "den", "delz", *WATER]:
        limit = 1e-9 * abs(expected[name]).max()
        np.testing.assert_allclose(got[name], expected[name], rtol=0, atol=limit, err_msg=name)


def water(fields):
    """In each column and on the ground below it, mm."""
    aloft = sum(fields["den"] * fields["delz"] * fields[name] for name in WATER)
    return aloft.sum(1) + fields.get("rain", 0)


def lowest(variables, levels):
    return {name: [d, values[:, :levels], {}] for name, (d, values, _) in variables.items()}


@pytest.mark.parametrize(
    ("name", "attributes", "stored"),
    [
        ("den", {"units": "m3 kg-1"}, lambda f: 1 / f["den"]),
        ("pii", {"units": "J kg-1 K-1"}, lambda f: 1004.5 * f["pii"]),
        ("pii", {"units": "n/a"}, lambda f: f["pii"]),
        ("qr", {"units": "g m-3"}, lambda f: 1000 * f["den"] * f["qr"]),
        ("q", {"standard_name": "specific_humidity"}, lambda f: f["q"] / (1 + f["q"])),
        ("qs", {"standard_name": "mass_fraction_of_snow_in_air"}, lambda f: f["qs"] / (1 + f["q"])),
    ],
)
def test_a_kindred_quantity_is_converted(name, attributes, stored):
    variables = in_double(STORM)
    expected = step(variables)
    variables[name][1:] = stored(values_of(variables)), attributes
    assert_close(step(variables), expected)


@pytest.mark.parametrize(
    ("source", "name", "unit"),
    [
        (PLAIN, "delz", "Pa"),
        (PLAIN, "delz", "kg m-2"),
        (PLAIN, "q", "ppmv"),
        (PLAIN, "q", "m3 m-3"),
        (WRFOUT, "T", "m"),
    ],
)
def test_a_unit_that_does_not_convert_is_refused(source, name, unit):
    variables = in_double(source)
    expected = step(variables)
    variables[name][2] = {"units": unit}
    assert f"in.nc: {name} has the units" in why_not(variables)
    assert_equal(step(variables, "--as-is"), expected)


@pytest.mark.parametrize(
    ("source", "name", "stored", "cause"),
    [
        (STORM, "p", lambda f: f["p"] / 100, "p and pii contradict"),
        (STORM, "pii", lambda f: f["pii"] * 1004.5, "p and pii contradict"),
        (STORM, "th", lambda f: f["th"] * f["pii"], "den, th and q contradict the gas law"),
        (STORM, "den", lambda f: 1 / f["den"], "den, th and q contradict the gas law"),
        (STORM, "delz", lambda f: f["delz"] / 1000, "p, delz and den contradict hydrostatic"),
        (STORM, "delz", lambda f: f["delz"].cumsum(1), "p, delz and den contradict hydrostatic"),
        (STORM, "delz", lambda f: f["delz"][:, ::-1], "p, delz and den contradict hydrostatic"),
        (STORM, "q", lambda f: f["q"][:, ::-1], "q and th contradict"),
        (STORM, "qi", lambda f: f["qi"] * 1000, "qi is beyond any storm's"),
        (WRFOUT, "T", lambda f: f["T"] + 300, "PH + PHB and T contradict hydrostatic"),
        (WRFOUT, "PHB", lambda f: f["PHB"] * 1.5, "PH + PHB and T contradict hydrostatic"),
    ],
)
def test_fields_that_contradict_one_another_are_refused(source, name, stored, cause):
    variables = in_double(source)
    variables[name][1] = stored(values_of(variables))
    message = why_not(variables)
    assert cause in message
    assert "at south_north 0, bottom_top " in message


def test_moist_density_is_no_contradiction():
    variables = in_double(STORM)
    variables["den"][1] *= 1 + variables["q"][1]
    assert step(variables)["rain"].max() > 0


@pytest.mark.parametrize("source", [STORM, WRFOUT])
def test_levels_from_the_top_down_are_turned_over(source):
    variables = in_double(source)
    expected = step(variables)
    for entry in variables.values():
        entry[1] = entry[1][:, ::-1].copy()
    assert_equal(step(variables), expected)
    variables["QRAIN" if source == WRFOUT else "qr"][1][0, 4] = np.nan
    assert "bottom_top 4," in why_not(variables)


def test_the_dimensions_of_a_global_model():
    variables = in_double(STORM)
    expected = step(variables)
    for entry in variables.values():
        entry[:2] = ("valid_time", "lev", "lat", "lon"), entry[1].transpose(1, 0, 2)[None, ::-1]
    assert_equal(step(variables), expected)


@pytest.mark.parametrize(
    ("source", "kept", "others", "mp_physics"),
    [
        (STORM, "qs", ["qg"], 0),
        (STORM, "qs", ["Graupel", "qhl"], 0),
        (WRFOUT, "QSNOW", ["QGRAUP"], 6),
        (WRFOUT, "QSNOW", ["QGRAUP", "QHAIL"], 24),
        (WRFOUT, "QICE", ["QICE2", "QICE3"], 55),
    ],
)
def test_ice_without_a_class_joins_one(source, kept, others, mp_physics):
    variables = in_double(source)
    expected = step(variables)
    dimensions, whole, _ = variables[kept]
    for name in [kept, *others]:
        variables[name] = [dimensions, whole / (len(others) + 1), {}]
    assert_close(step(variables, MP_PHYSICS=mp_physics), expected)
    alone = {name: entry for name, entry in variables.items() if name not in others}
    assert_equal(step(variables, "--as-is", MP_PHYSICS=mp_physics), step(alone))


def test_graupel_aloft_is_known_by_its_standard_name_and_that_on_the_ground_stays_there():
    variables = in_double(STORM)
    expected = step(variables)
    dimensions, snow, _ = variables["qs"]
    variables["qs"][1] = snow / 2
    pellets = snow / 2 / (1 + variables["q"][1])
    variables["pellets"] = [
        dimensions,
        pellets,
        {"standard_name": "mass_fraction_of_graupel_in_air"},
    ]
    variables["graupel"] = [dimensions[::2], np.ones_like(snow[:, 0]), {"units": "mm"}]
    assert_close(step(variables), expected)


def test_vapour_by_moles_is_refused():
    variables = in_double(STORM)
    variables["q"][2] = {"units": "1", "standard_name": "mole_fraction_of_water_vapor_in_air"}
    assert "in.nc: q is a 'mole_fraction" in why_not(variables)


def test_a_trace_of_graupel_leaves_wrfs_result():
    variables = in_double(WRFOUT)
    expected = step(variables)
    variables["QGRAUP"] = [variables["T"][0], np.full_like(variables["T"][1], 8e-9), {}]
    assert_equal(step(variables, MP_PHYSICS=8), expected)


def test_wsm3s_water_is_ice_below_freezing_and_kesslers_is_not():
    five = in_double(WRFOUT)
    f = values_of(five)
    cold = (f["T"] + 300) * ((f["P"] + f["PB"]) / 1e5) ** (2 / 7) < 273.15
    three = {name: list(entry) for name, entry in five.items() if name not in ("QICE", "QSNOW")}
    for liquid, frozen in (("QCLOUD", "QICE"), ("QRAIN", "QSNOW")):
        three[liquid][1] = both = f[liquid] + f[frozen]
        five[liquid][1], five[frozen][1] = both * ~cold, both * cold
    assert_equal(step(three, MP_PHYSICS=3), step(five))
    liquid = step(three | {name: [five[name][0], 0 * f[name], {}] for name in ("QICE", "QSNOW")})
    assert_equal(step(three, MP_PHYSICS=1), liquid)
    assert_equal(step(three, "--as-is", MP_PHYSICS=3), liquid)
    assert "may be ice or liquid" in why_not(three)


@pytest.mark.parametrize(("mp_physics", "name"), [(4, "QRAIN"), (8, "QGRAUP")])
def test_a_file_stripped_of_a_species_is_refused(mp_physics, name):
    variables = {key: entry for key, entry in in_double(WRFOUT).items() if key != name}
    assert f"{name} is missing" in why_not(variables, MP_PHYSICS=mp_physics)


@pytest.mark.parametrize("levels", [20, 31])  # in the rain, and in the anvil
def test_a_file_cut_off_within_a_storm_keeps_its_water(levels):
    variables = lowest(in_double(STORM), levels)
    before = water(values_of(variables))
    after = step(variables, "--steps", 10)
    # What is left is WRF's leak at the ground.
    assert abs(water(after) - before).mean() < 0.002 * after["rain"].mean()
    assert (before - water(step(variables, "--steps", 10, "--as-is"))).mean() > 0.1


def test_a_cut_above_the_storm_changes_nothing():
    variables = in_double(CASES / "warm_rain.in.nc")
    whole = step(variables, "--steps", 3)
    top = np.flatnonzero((whole["qr"] > 0).any((0, 2))).max()
    got = step(lowest(variables, top + 2), "--steps", 3)
    assert_close(got, {k: v[:, : top + 2] if v.ndim == 3 else v for k, v in whole.items()})


@pytest.mark.parametrize("level", [-1, -2])
def test_snow_at_a_high_top_is_kept(level):
    variables = in_double(CASES / "clear.in.nc")
    variables["qs"][1][1, level] = 1e-3
    np.testing.assert_allclose(water(step(variables)), water(values_of(variables)), rtol=1e-12)


def test_a_file_that_lacks_levels_keeps_the_water_below_its_top():
    variables = in_double(WRFOUT)
    for name in ("QCLOUD", "QRAIN", "QICE", "QSNOW"):
        variables[name][1][:] = 0
    air = step(variables)
    variables["QSNOW"][1][0, -2] = 1e-5
    snow = 1e-5 * (air["den"] * air["delz"])[:, -2]
    got = step(variables, **{"BOTTOM-TOP_GRID_DIMENSION": 40})
    np.testing.assert_allclose(water(got), water(air) + snow, rtol=1e-12)


@needs_mpi
def test_ranks_agree_on_a_file_with_snow_at_the_top_of_one_row():
    variables = in_double(STORM)
    variables["qs"][1][1, -1] = 1e-3
    expected = step(variables)
    on_ranks(2, "wsm5", "in.nc", *FLAGS, "-o", "ranks.nc")
    assert_equal(values_of(load("ranks.nc")), expected)


def test_a_cold_starts_first_records_are_passed_over():
    storm = in_double(WRFOUT)
    expected = step(storm)
    shares = {"QCLOUD": [0, 1, 1], "QICE": [0, 0, 1], "QRAIN": [0, 0, 1], "QSNOW": [0, 0, 1]}
    variables = {
        name: [d, np.concatenate([share * values for share in shares.get(name, [1, 1, 1])]), {}]
        for name, (d, values, _) in storm.items()
    }
    stamps = np.array([list(f"2011-04-27_{hour}:00:00") for hour in (12, 13, 14)], "S1")
    variables["Times"] = [("Time", "DateStrLen"), stamps, {}]
    done = skerry("wsm5", save(variables), *FLAGS, "-o", "out.nc")
    assert "time index 2 of 0 to 2, 2011-04-27_14:00:00" in done.stdout
    assert done.stderr == ""
    assert_equal(values_of(load("out.nc")), expected)
    with netcdf.Dataset("out.nc") as file:
        assert file.initial_time == "2011-04-27_14:00:00"
    assert step(variables, "--time-index", 0)["rain"].max() == 0
    assert step(variables, "--as-is")["rain"].max() == 0

    first = {name: [d, values[:1], {}] for name, (d, values, _) in variables.items()}
    assert "holds no cloud" in skerry("wsm5", save(first), *FLAGS, "-o", "out.nc").stderr

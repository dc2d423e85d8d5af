"""Each job's arrays against the files that the command writes."""

import logging
import os
import signal
import subprocess
from pathlib import Path

import netCDF4
import numpy as np
import pytest
from astropy import wcs
from astropy.io import fits

import skerry
from skerry import workflows

ROOT = Path(__file__).parents[2]
GRID, MESH = ROOT / "tests/data/grid", ROOT / "tests/data/mesh"
KERNEL = {"kernel": "gauss1d", "kernel_params": 0.05, "support": 0.15}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(*words, **options):
    for name, value in options.items():
        values = [] if value is True else np.atleast_1d(value)
        words += (f"--{name.rstrip('_').replace('_', '-')}", *values)
    done = subprocess.run([os.environ["SKERRY"], *map(str, words)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def in_memory(job, *args, **options):
    before = set(Path().rglob("*"))
    result = job(*args, **options)
    assert set(Path().rglob("*")) == before
    return result


def assert_holds(result, path, names=None, prefix=""):
    with netCDF4.Dataset(path) as file:
        for name in names or file.variables:
            stored, variable = file[name], result.variables[prefix + name]
            values = stored[:].filled(np.nan) if np.ma.is_masked(stored[:]) else stored[:]
            np.testing.assert_array_equal(variable.data, values, name)
            assert variable.attrs.get("units") == getattr(stored, "units", None), name
            assert prefix or variable.dims == stored.dimensions


@pytest.mark.parametrize(
    ("name", "options", "dims"),
    [
        ("field", {"target": GRID / "field.hdr", **KERNEL}, ("y", "x")),
        ("cube", {"size": (31, 20), "memory_limit": 100_000, **KERNEL}, ("channel", "y", "x")),
        ("cube", {"targets": GRID / "sightlines.csv", **KERNEL}, ("channel", "target")),
        (
            "sdfits",
            {"precision": "double", "projection": "tan", "beam_fwhm": 0.1},
            ("channel", "y", "x"),
        ),
    ],
)
@pytest.mark.filterwarnings("ignore::astropy.wcs.FITSFixedWarning")
def test_cube(name, options, dims):
    result = in_memory(workflows.cube, GRID / f"{name}.fits", **options)
    command("grid", GRID / f"{name}.fits", output="cube.fits", **options)
    assert result.variables["data"].dims == dims
    assert np.isfinite(result["data"]).any()
    with fits.open("cube.fits") as file:
        np.testing.assert_array_equal(result["data"], file[0].data)
        np.testing.assert_array_equal(result["weights"], file["WEIGHTS"].data)
        assert result["data"].itemsize == file[0].data.itemsize
    if "x" in dims:
        axes = wcs.WCS(fits.Header.fromstring(result.attrs["header"]))
        corner = axes.celestial.pixel_to_world_values(2, 1)
        np.testing.assert_allclose((result["lon"][1, 2], result["lat"][1, 2]), corner, 1e-12)
    if name == "sdfits":
        assert result["channel"][1] == pytest.approx(axes.spectral.pixel_to_world_values(1), 1e-12)


@pytest.mark.filterwarnings("ignore::skerry.workflows.SkerryWarning")
def test_a_cubes_baselines_flags_moments_and_noise():
    Path("rules.flag").write_text("[flags]\n0:9|*|*|*|*|*|1|2|RFI\n")
    options = {"beam_fwhm": 0.1, "frame": "galactic", "flag_file": "rules.flag", "baseline": 0}
    options |= {
        "baseline_channels": "1:3",
        "moment_clip": 0,
        "noise_channels": "2:",
        "noweight": True,
    }
    result = workflows.cube(GRID / "sdfits.fits", moments=True, noise=True, **options)
    command(
        "grid", GRID / "sdfits.fits", output="c.fits", moments="m.fits", noise="n.fits", **options
    )
    assert "weights" not in result
    assert result.variables["mom1"].attrs["units"] == "km/s"
    for name, file in ("mom0", "m"), ("mom1", "m"), ("mom2", "m"), ("noise", "n"):
        assert np.isfinite(result[name]).any()
        np.testing.assert_array_equal(result[name], fits.getdata(f"{file}.fits", name))
    assert not workflows.cube(GRID / "sdfits.fits", output="a", as_gbtgridder=True, beam_fwhm=0.1)
    assert fits.getdata("a_weight.fits").ndim == 4


def test_a_named_output_is_the_commands(caplog):
    name = Path(os.fsdecode(b"caf\xe9.fits"))
    with caplog.at_level(logging.INFO, "skerry"):
        result = workflows.cube(GRID.glob("cube.fits"), output=name, size=np.full(2, 9), **KERNEL)
    command("grid", GRID / "cube.fits", output="cube.fits", size=(9, 9), **KERNEL)
    assert not result
    assert f"Wrote     {name}" in caplog.text
    np.testing.assert_array_equal(fits.getdata(name), fits.getdata("cube.fits"))
    assert "skerry.workflows.cube(" in str(fits.getheader(name)["HISTORY"])


@pytest.fixture(scope="module")
def weather(tmp_path_factory):
    """Two rows of the demo's input."""
    folder = tmp_path_factory.mktemp("weather")
    command("demo", "wsm5", output_dir=folder)
    with (
        netCDF4.Dataset(folder / "wsm5_input.nc") as whole,
        netCDF4.Dataset(folder / "rows.nc", "w") as part,
    ):
        for name, dimension in whole.dimensions.items():
            part.createDimension(name, 2 if name == "south_north" else len(dimension))
        for name, variable in whole.variables.items():
            part.createVariable(name, "f4", variable.dimensions)[:] = variable[60:62]
        part.DT = whole.DT
    return folder / "rows.nc"


# With 1500 steps Python's run is cut in two, to look for Ctrl-C.
@pytest.mark.parametrize("options", [{"steps": 1500}, {"precision": "double", "no_radii": True}])
def test_microphysics(weather, options):
    result = in_memory(workflows.microphysics, weather, **options)
    command("wsm5", weather, output="out.nc", **options)
    assert_holds(result, "out.nc")
    assert result["rain"].max() > 0
    assert ("re_ice" in result) == ("no_radii" not in options)
    assert result.attrs["dt"] == 72


def test_snow():
    control = ROOT / "tests/data/snow/grid/control.dat"
    result = in_memory(workflows.snow, control, stop_at="2010-01-10")
    command("snow", "run", control, output_dir="out", stop_at="2010-01-10")
    assert_holds(result, "out/SWE.nc", ["SWE", "time", "y", "x"])
    assert_holds(result, "out/aggout.nc", ["SWE", "SWIT", "y"], "zone_")
    table = np.loadtxt("out/r0c1.txt")
    np.testing.assert_allclose(result["point_0_1"], table, atol=5.1e-7)  # it holds six decimals
    assert result["point_0_1"][-1, list(result["column"]).index("SWE")] > 0
    assert result.attrs["balance_error"] < 1e-9


def test_runoff():
    forcing, params = (ROOT / f"tests/data/runoff/arid/{n}.csv.gz" for n in ("forcing", "params"))
    command("runoff", forcing, params=params, area=10, output="truth.csv")
    options = {"params": params, "area": 10, "discharge": "truth.csv", "particles": 5}
    result = in_memory(workflows.runoff, forcing, **options)
    said = command("runoff", forcing, output="out.csv", **options).stdout
    table = np.genfromtxt("out.csv", names=True, delimiter=",")
    assert set(result) == {*table.dtype.names, "lead", "lead_nse", "lead_persistence_nse"}
    for name in table.dtype.names[1:]:
        np.testing.assert_allclose(result[name], table[name], 1e-11)  # it holds twelve digits
    assert f"NSE {result.attrs['nse']:.3f}" in said


def test_neighbours():
    result = in_memory(workflows.neighbours, MESH / "clamr_n16_l3.nc", ranks=3)
    command("mesh", "neighbors", MESH / "clamr_n16_l3.nc", output="a.nc", ghosts="b.nc", ranks=3)
    assert_holds(result, "a.nc")
    assert_holds(result, "b.nc")


@pytest.mark.filterwarnings("ignore::skerry.workflows.SkerryWarning")
def test_bandwidth():
    result = in_memory(workflows.bandwidth, size=999, repeats=3, kernels=["copy", "Dot"])
    table = command("stream", size=999, repeats=3, kernels="copy,dot", csv=True).stdout
    rows = np.genfromtxt(table.splitlines(), None, names=True, delimiter=",", encoding="ascii")
    for name in ("kernel", "variant", "size", "bytes"):
        assert list(result[name]) == list(rows[name])
    assert result["samples_s"].shape == (4, 2)
    np.testing.assert_allclose(result["best_gb_per_s"], result["bytes"] / result["min_s"] / 1e9)


def test_a_warning_names_the_callers_line_and_nothing_is_printed(capfd):
    with pytest.warns(workflows.SkerryWarning, match="no sample is within reach") as caught:
        workflows.cube(GRID / "field.fits", mapcenter=(0, -80), size=(3, 3), **KERNEL)
    assert caught[0].filename == __file__
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("job", "options", "cause"),
    [
        ("cube", {"inputs": []}, "one input"),
        ("cube", {"inputs": "a", "mapcenter": [1]}, "--mapcenter needs"),
        ("cube", {"inputs": "a", "size": [3, 0]}, "--size: 0"),
        ("cube", {"inputs": "a", "target": "b", "pixelwidth": 1}, "excludes"),
        ("cube", {"inputs": "a", "diameter": np.nan}, "--diameter: nan"),
        ("cube", {"inputs": "a", "projection": "AIT"}, "not one of"),
        ("cube", {"inputs": "a\0b"}, "null character"),
        ("microphysics", {"input": "absent.nc"}, "absent.nc"),
        ("microphysics", {"input": "a", "steps": 0}, "--steps: 0"),
        ("microphysics", {"input": "a", "precision": np.float16}, "single or double"),
        ("snow", {"control": "a", "physics": "exact"}, "--physics"),
        ("snow", {"control": "a", "save_restart": True}, "needs --output-dir"),
        ("runoff", {"forcing": "a", "params": "b", "area": -1}, "--area: -1"),
        ("runoff", {"forcing": "a", "params": "b", "particles": 9}, "needs --discharge"),
        ("neighbours", {"input": "a", "hash": "md5"}, "--hash"),
        ("neighbours", {"input": "a", "ranks": -1}, "--ranks"),
        ("bandwidth", {"repeats": 1}, "--repeats"),
        ("bandwidth", {"kernels": "mul"}, "mul"),
    ],
)
def test_wrong_options(job, options, cause):
    with pytest.raises(skerry.InputError, match=cause):
        getattr(workflows, job)(**options)


def flood_case(cells, frames_every):
    Path("case.toml").write_text(f"""
        domain = {{x = [0, 8], y = [0, 6], cells = {cells}, max_level = 1, bed = -1}}
        initial = {{level = 0, patch = [{{x = [0, 3], y = [0, 2], level = 1}}]}}
        time = {{end = 1}}
        output = {{formats = ["netcdf"], frames_every = {frames_every}, gauges_every = 0.25}}
        gauge = [{{name = "pier", x = 5, y = 1}}, {{name = "bay", x = 1, y = 5}}]
    """)
    return "case.toml"


def test_flood():
    result = in_memory(workflows.flood, flood_case([8, 6], 0.5))
    command("mesh", "run", "case.toml", output_dir="out")
    assert_holds(result, "out/maps.nc", ["x", "y", "max_depth", "arrival_time"])
    assert_holds(result, "out/final.nc", ["level", "h", "qx", "qy", "bed"], "cell_")
    assert list(result["time"]) == [0, 0.5, 1]
    with netCDF4.Dataset("out/frame_00001.nc") as frame:
        for name in ("eta", "h", "u", "v", "level"):
            np.testing.assert_array_equal(result[name][1], frame[name][0])
    levels = np.loadtxt("out/gauges.csv", delimiter=",", skiprows=1, usecols=2)
    np.testing.assert_allclose(result["gauge_eta"], levels.reshape(5, 2), atol=1e-11)
    assert list(result["gauge"]) == ["pier", "bay"]


def test_a_flood_whose_frames_cannot_fit_in_memory_does_not_start():
    with pytest.raises(skerry.Error, match="the arrays to return need"):
        workflows.flood(flood_case([1000, 1000], 2e-5))


def test_a_wrong_type_names_its_keyword():
    with pytest.raises(TypeError, match="steps"):
        workflows.microphysics("a", steps=1.5)


@pytest.fixture
def ctrl_c_at(caplog):
    """Presses Ctrl-C when a job logs a line that starts so."""
    log, earlier = logging.getLogger("skerry"), signal.getsignal(signal.SIGINT)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    caplog.set_level(logging.INFO, "skerry")

    def arm(start):
        def press(record):
            if record.getMessage().startswith(start):
                signal.raise_signal(signal.SIGINT)  # on skerry's thread, which wakes no other
            return True

        log.addFilter(press)

    yield arm
    log.filters.clear()
    signal.signal(signal.SIGINT, earlier)


def test_ctrl_c_stops_a_job_and_the_next_one_runs(weather, ctrl_c_at):
    ctrl_c_at("Steps     100000000")
    with pytest.raises(KeyboardInterrupt):
        workflows.microphysics(weather, steps=10**8, output="out.nc")
    assert not os.listdir()
    assert "rain" in workflows.microphysics(weather)


def test_xarray_opens_a_result():
    pytest.importorskip("xarray")
    dataset = workflows.cube(GRID / "sdfits.fits", beam_fwhm=0.1).to_xarray()
    assert set(dataset["data"].coords) == {"channel", "lon", "lat"}


@pytest.fixture
def basin():
    """Ten days of the example deck, with two stations, a river and a forecast."""
    command("snow", "init", "deck")
    Path("stations.csv").write_text("id,y,x\na,1200,1200\nb,900,1500\n")
    Path("swe.csv").write_text("time,station,value\n2009-12-08,a,90\n2009-12-09,b,60\n")
    Path("case.toml").write_text(f"""
        observe = [{{file = "swe.csv"}}]
        run = {{model = "deck/control.dat", start = 2009-12-01, end = 2009-12-11, members = 3}}
        stations.table = "stations.csv"
        runoff.params = "{ROOT}/tests/data/runoff/unit_hydrograph/params.csv.gz"
        forecast = {{issue = 2009-12-09, until = 2009-12-11, weather = ["deck/control.dat"]}}
    """)
    return "case.toml"


def test_ensemble(basin):
    result = in_memory(workflows.ensemble, basin)
    command("snow", "ensemble", basin, output_dir="out")
    assert_holds(result, "out/snow.nc")
    for stem in ("stations", "forecast"):
        assert_holds(result, f"out/{stem}.nc", prefix=f"{stem}_")
    for stem, name in [("discharge", "mean_m3s"), ("scores", "rmse"), ("forecast", "volume_m3")]:
        table = np.genfromtxt(f"out/{stem}.csv", delimiter=",", names=True)
        np.testing.assert_allclose(result[f"{stem}_{name}"], table[name], 1e-11)  # 12 digits
    assert not workflows.ensemble(basin, output_dir="same")
    assert Path("same/stations.csv").read_text() == Path("out/stations.csv").read_text()


def test_fit(basin):
    result = in_memory(workflows.fit, basin, to="2009-12-10")
    command("snow", "fit", basin, to="2009-12-10", output="fitted.csv")
    table = np.genfromtxt("fitted.csv", None, names=True, delimiter=",", encoding="ascii")
    assert list(result["station"]) == list(table["id"])
    for name in ("precipitation_factor", "temperature_offset"):
        np.testing.assert_array_equal(result[name], table[name])
    assert (result["rmse_after"] < result["rmse_before"]).all()

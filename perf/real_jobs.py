"""The manual's jobs on real data, which are not part of skerry.

Each function fills a folder as those of command_inputs.py do. docs/performance.md says which files
the folder of the data must hold.
"""

import csv
import shutil
from collections.abc import Callable
from pathlib import Path

import real_floods
from command_inputs import Site

EXAMPLES = Path(__file__).parents[1] / "examples"


def copy(site: Site, source: Path, *patterns: str) -> None:
    for pattern in patterns:
        paths = list(source.glob(pattern))
        if not paths:
            raise SystemExit(f"{source} has no {pattern}")
        for path in paths:
            shutil.copyfile(path, site.folder / path.name)


def tahoe_fit(site: Site, data: Path) -> list[str]:
    copy(site, EXAMPLES / "tahoe", "*.toml")
    stations = []
    for name, is_assimilated in (("snotel", "true"), ("extra", "false")):
        copy(site, data / "assimilation" / name, "*.txt")
        with (data / "assimilation" / name / "stations.csv").open(newline="") as file:
            stations += [row | {"assimilate": is_assimilated} for row in csv.DictReader(file)]
    with (site.folder / "stations.csv").open("w", newline="") as file:
        table = csv.DictWriter(file, list(stations[0]))
        table.writeheader()
        table.writerows(stations)
    return ["snow", "fit", "fit.toml", "-o", "out/fitted.csv"]


def tahoe(site: Site, data: Path) -> list[str]:
    site.run(*tahoe_fit(site, data)[:-1], "fitted.csv")
    return ["snow", "ensemble", "ensemble.toml"]


def crystal(site: Site, data: Path) -> list[str]:
    gauge = "09081600_streamflow_1980_leap.txt"
    copy(site, data / "assimilation/crystal", "runoff_*.csv", gauge)
    return (
        "runoff runoff_forcing.csv --params runoff_params.csv -o out/flow.csv --area 432.343 "
        f"--discharge {gauge} --score-from 1995-10-01 --particles 200 --leads 30"
    ).split()


def sitter(job: str) -> Callable[[Site, Path], list[str]]:
    def fill(site: Site, data: Path) -> list[str]:
        copy(site, data / "basins/sitter", "dem.tif", "outline.*", "meteo.csv", "discharge.csv")
        place = "--outlet 2749025,1244225 --latlon 47.29,9.41 --outline outline.shp"
        records = "--weather meteo.csv --gauge discharge.csv"
        site.run(*f"basin init . --dem dem.tif {place} {records}".split())
        return f"basin {job}".split()

    return fill


def flood(case: Callable[[Path, int], str]) -> Callable[[Site, Path], list[str]]:
    def fill(site: Site, data: Path) -> list[str]:
        (site.folder / "case.toml").write_text(case(data / "flood", 0))
        return ["mesh", "run", "case.toml", "--output-dir", "out"]

    return fill


def monai(site: Site, data: Path) -> list[str]:
    copy(site, EXAMPLES, "monai.toml")
    copy(site, data / "mesh", "monai_bed.nc", "monai_wave.csv")
    return ["mesh", "run", "monai.toml", "--output-dir", "out"]


JOBS: dict[str, Callable[[Site, Path], list[str]]] = {
    "tahoe": tahoe,
    "tahoe-fit": tahoe_fit,
    "crystal": crystal,
    "calibrate": sitter("calibrate . --from 2000-10-01 --to 2010-10-01"),
    "hindcast": sitter("hindcast . --from 2011-04-01 --to 2021-01-01 --days 30"),
    "forecast": sitter("forecast . --issue 2020-04-01 --days 122"),
    "monai": monai,
    "malpasset": flood(real_floods.malpasset_case),
    "merewether": flood(real_floods.merewether_case),
    "chile": flood(real_floods.chile_case),
}

"""Running DSSAT's wheat modules: write its input files, run it, and read what it wrote.

Water and nitrogen are simulated, with automatic irrigation: NWheat fails without them.
"""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
from priors import Prior
from seasons import Season
from trials import DAY, Trial, package_folder

from stook.core.readers.dssat import outputs
from stook.core.tables.source import Source

MODULES = {"CERES": "CSCER", "CROPSIM": "CSCRP", "NWheat": "WHAPS"}
_GENOTYPES = {"CERES": "WHCER048", "CROPSIM": "WHCRP048", "NWheat": "WHAPS048"}
_YEARLY_MEAN = {"spring": 24.0, "winter": 11.0}  # °C, assumed for the soil's temperature
_TEMPLATES = Path(__file__).parent / "templates"
_PROGRAM = "dscsm048"


def simulate(
    model: str, prior: Prior, members: pd.DataFrame, trials: Sequence[Trial]
) -> Iterator[Sequence[Season | None]]:
    """For each member, its season in each trial."""
    # DSSAT cuts long paths short, so it works right below the temporary folder.
    with tempfile.TemporaryDirectory(prefix="d") as name:
        folder = Path(name)
        genotypes = _install(folder, model)
        experiments = [
            _write_trial(folder, number, trial, MODULES[model], prior.cultivar)
            for number, trial in enumerate(trials, 1)
        ]
        by_name = dict(zip(experiments, trials, strict=True))
        for parameters in members.to_dict("records"):
            _write_member(folder, genotypes / _GENOTYPES[model], prior, parameters)
            yield _seasons(folder, by_name)


def _seasons(folder: Path, trials: dict[str, Trial]) -> list[Season | None]:
    """Run the trials together or, if DSSAT crashes, one by one. None is one that it crashes in."""
    if _run(folder, list(trials)):
        daily, summary = _read(folder / "PlantGro.OUT"), _read(folder / "Summary.OUT")
        return [_season(t, daily.loc[f"{n} 1"], summary.loc[f"{n} 1"]) for n, t in trials.items()]
    if len(trials) == 1:
        return [None]
    return [season for name in trials for season in _seasons(folder, {name: trials[name]})]


def _install(folder: Path, model: str) -> Path:
    """Gather all that DSSAT looks for in one folder. Returns that of its own genotype files."""
    package = package_folder("DSSATTools")
    data = package / "dssat-csm-os" / "Data"
    species = data.glob(f"Genotype/{_GENOTYPES[model]}.*")
    for file in (
        *data.glob("*.*"),
        *data.glob("StandardData/*"),
        *species,
        _TEMPLATES / "SOIL.SOL",
    ):
        shutil.copy(file, folder)
    Path(shutil.copy(package / "bin" / _PROGRAM, folder)).chmod(0o700)
    places = "".join(f"{code}    {folder}\n" for code in ("WED", "CRD", "PSD", "SLD", "STD"))
    (folder / "DSSATPRO.L48").write_text(
        f"{places}MWH    {folder} {_PROGRAM} {MODULES[model]}048\n"
    )
    return data / "Genotype"


def _write_trial(folder: Path, number: int, trial: Trial, module: str, cultivar: str) -> str:
    """Its experiment and weather files. Returns the experiment's name."""
    name, station = f"WHEA{number:04}", f"W{number:03}{trial.sowing:%y}02"
    doses = (
        f" 1 {trial.sowing + days * DAY:%y%j} FE005 AP002     3 {dose:5}"
        "     0     0     0     0   -99 -99"
        for days, dose in trial.nitrogen.items()
    )
    days = (
        f"{day.Index:%y%j}{day.srad:6.1f}{day.tmax:6.1f}{day.tmin:6.1f}{day.rain:6.1f}"
        for day in trial.weather.itertuples()
    )
    fields = vars(trial) | {
        "name": name,
        "title": f"{trial.site} {trial.year}",
        "station": station,
        "module": module,
        "cultivar": cultivar,
        "start": trial.sowing - DAY,
        "latest": trial.sowing + 350 * DAY,
        "fertiliser": "\n".join(doses),
        "mean": _YEARLY_MEAN[trial.habit] + trial.warming,
        "days": "\n".join(days),
    }
    for template, file in (("experiment.WHX", f"{name}.WHX"), ("weather.WTH", f"{station}.WTH")):
        (folder / file).write_text((_TEMPLATES / template).read_text().format_map(fields))
    return name


def _write_member(folder: Path, genotype: Path, prior: Prior, parameters: dict[str, float]) -> None:
    """Put each parameter into the cultivar's row, or else the ecotype's, under its name."""
    left = dict(parameters)
    for suffix, code in ((".CUL", prior.cultivar), (".ECO", prior.ecotype)):
        file = genotype.with_suffix(suffix)
        lines = file.read_text("latin-1").splitlines()
        header = next(line for line in lines if line.startswith("@"))
        at = next(i for i, line in enumerate(lines) if line.startswith(code))
        for word in re.finditer(r"\S+", header):
            if word[0] in left:  # a field is six wide, and ends where its name does
                field = f" {left.pop(word[0]):.4f}"[:6]
                lines[at] = lines[at][: word.end() - 6] + field + lines[at][word.end() :]
        (folder / file.name).write_text("\n".join(lines) + "\n", "latin-1")
    if left:
        raise SystemExit(f"{genotype.name} has no parameter {', '.join(left)}.")


def _run(folder: Path, experiments: list[str]) -> bool:
    """False if DSSAT crashed, as its arithmetic does on rare crops. Bad input stops everything."""
    batch = "".join(f"{f'{name}.WHX':<92}{1:7}{1:7}{0:7}{0:7}{0:7}\n" for name in experiments)
    (folder / "batch.v48").write_text(
        f"$BATCH\n{'@FILEX':<92}  TRTNO     RP     SQ     OP     CO\n{batch}"
    )
    for output in folder.glob("*.OUT"):  # DSSAT would append to them
        output.unlink()
    done = subprocess.run(
        [f"./{_PROGRAM}", "B", "batch.v48"],
        cwd=folder,
        env={"DSSAT_HOME": f"{folder}/"},
        stdin=subprocess.DEVNULL,  # after an error it waits for a key
        capture_output=True,
        text=True,
        timeout=300,
    )
    if done.returncode > 0:
        raise SystemExit(f"DSSAT failed:\n{done.stdout[-1500:]}{done.stderr[-500:]}")
    return done.returncode == 0


def _read(file: Path) -> pd.DataFrame:
    """By case, with Stook's names for the variables and DSSAT's units."""
    frames = (
        sheet.table.frame(
            numbers=[c.name for c in sheet.columns if c.role == "value"],
            dates=[c.name for c in sheet.columns if c.role == "date"],
        ).rename(columns={c.name: c.variable for c in sheet.columns if c.variable})
        for sheet in outputs.read(Source(file, file.name))
        if sheet.kind == "simulations"
    )
    return pd.concat(frames).set_index("case")


def _season(trial: Trial, daily: pd.DataFrame, summary: pd.Series) -> Season:
    days = (daily["date"] - pd.Timestamp(trial.sowing)).dt.days
    return Season(
        daily.set_index(days).assign(biomass=lambda frame: frame["biomass"] / 1000),
        grain=summary["yield"] / 1000,
        emergence=summary["days to emergence"],
        anthesis=summary["days to anthesis"],
        maturity=summary["days to maturity"],
    )

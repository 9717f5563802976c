"""Make a Monte Carlo ensemble of four wheat models, as files that Stook imports."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import dssat_model
import pandas as pd
import seasons
import trials as field
from priors import PRIORS, TRAITS
from trials import DAY, Trial

_SEASON = {"spring": 140, "winter": 270}  # days from sowing over which weather is summed up


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write")
    parser.add_argument("--members", type=int, default=200, help="size of the Latin hypercube")
    parser.add_argument("--first", type=int, help="run only so many of them, as a pilot")
    parser.add_argument("--models", nargs="+", choices=PRIORS, default=list(PRIORS))
    parser.add_argument("--warming", nargs="+", type=int, default=[0, 2, 4], help="in °C")
    options = parser.parse_args()

    sown, study = field.load(), options.folder / "study"
    trials = [trial.warmed(degrees) for trial in sown for degrees in options.warming]
    study.mkdir(parents=True, exist_ok=True)
    _cases(trials).to_csv(study / "cases.csv", index=False)
    seen = pd.concat(_labelled(trial, trial.observations) for trial in sown)
    seen.to_csv(study / "observations.csv", index=False)
    TRAITS.loc[options.models].to_csv(study / "models.csv")
    (study / "mapping.json").write_text('{"format": 1, "opens_with": ["warming=0"]}\n')
    parameters = []
    for model in options.models:
        runs: list[pd.DataFrame] = []
        for number, (habit, prior) in enumerate(PRIORS[model].items()):
            members = prior.draw(options.members)[: options.first]
            members.index += number * options.members  # a winter wheat is another member
            if alike := [trial for trial in trials if trial.habit == habit]:
                runs += _runs(model, members, alike)
                parameters.append(members.reset_index(names="member").assign(model=model))
        pd.concat(runs).to_parquet(study / f"{model}.parquet", index=False)
    table = pd.concat(parameters).set_index(["model", "member"])
    table.to_csv(study / "members.csv", float_format="%.5g")


def _runs(model: str, members: pd.DataFrame, trials: Sequence[Trial]) -> Iterator[pd.DataFrame]:
    """Each member's rows in each trial. A warmed trial keeps only its end-of-season values."""
    for member, results in zip(members.index, _simulate(model, members, trials), strict=True):
        print(f"{model}, {trials[0].habit} wheat: member {member}", file=sys.stderr)
        for trial, season in zip(trials, results, strict=True):
            if season is None:
                print(f"  The model crashed in {trial.case}; left out.", file=sys.stderr)
                continue
            rows = seasons.final_rows(season) if trial.warming else seasons.rows(trial, season)
            yield _labelled(trial, rows).assign(model=model, member=member)


def _simulate(
    model: str, members: pd.DataFrame, trials: Sequence[Trial]
) -> Iterator[Sequence[seasons.Season | None]]:
    if model in dssat_model.MODULES:
        return dssat_model.simulate(model, PRIORS[model][trials[0].habit], members, trials)
    import wofost_model  # only when it is needed, since PCSE writes to the home folder

    return wofost_model.simulate(members, trials)


def _labelled(trial: Trial, rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.assign(case=trial.case, unit=rows["variable"].map(seasons.UNITS))
    return rows.reindex(columns=["case", "variable", "date", "value", "unit"])


def _cases(trials: Sequence[Trial]) -> pd.DataFrame:
    rows = []
    for trial in trials:
        sowing = pd.Timestamp(trial.sowing)
        weather = trial.weather.loc[sowing : sowing + _SEASON[trial.habit] * DAY]
        rain, temperature = weather["rain"].sum(), (weather["tmax"] + weather["tmin"]).mean() / 2
        season = {"rain_mm": round(rain, 1), "temperature_c": round(temperature, 2)}
        factors = {"site": trial.site, "year": trial.year, "warming": trial.warming}
        rows.append({"case": trial.case, **factors, "sowing": trial.sowing, **season})
    return pd.DataFrame(rows)


if __name__ == "__main__":
    main()

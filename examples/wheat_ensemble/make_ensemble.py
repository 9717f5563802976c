"""Make a Monte Carlo ensemble of four wheat models, as files that Stook imports."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import dssat_model
import pandas as pd
import seasons
import trials as field
from priors import PRIORS
from trials import DAY, Trial

_SEASON = {"spring": 140, "winter": 270}  # days from sowing over which weather is summed up


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write")
    parser.add_argument("--members", type=int, default=200, help="size of the Latin hypercube")
    parser.add_argument("--first", type=int, help="run only so many of them, as a pilot")
    parser.add_argument("--models", nargs="+", choices=PRIORS, default=list(PRIORS))
    options = parser.parse_args()

    trials, study = field.load(), options.folder / "study"
    study.mkdir(parents=True, exist_ok=True)
    _cases(trials).to_csv(study / "cases.csv", index=False)
    seen = pd.concat(_labelled(trial, trial.observations) for trial in trials)
    seen.to_csv(study / "observations.csv", index=False)
    for model in options.models:
        runs = []
        for habit, prior in PRIORS[model].items():
            members = prior.draw(options.members)[: options.first]
            members.to_csv(options.folder / f"{model} {habit} parameters.csv", index_label="member")
            alike = [trial for trial in trials if trial.habit == habit]
            for member, results in enumerate(_simulate(model, members, alike) if alike else ()):
                print(
                    f"{model}, {habit} wheat: member {member + 1} of {len(members)}",
                    file=sys.stderr,
                )
                runs += [
                    _labelled(trial, seasons.rows(trial, season)).assign(model=model, member=member)
                    for trial, season in zip(alike, results, strict=True)
                ]
        pd.concat(runs).to_parquet(study / f"{model}.parquet", index=False)


def _simulate(
    model: str, members: pd.DataFrame, trials: Sequence[Trial]
) -> Iterator[list[seasons.Season]]:
    if model in dssat_model.MODULES:
        return dssat_model.simulate(model, PRIORS[model][trials[0].habit], members, trials)
    import wofost_model  # only when it is needed, since PCSE writes to the home folder

    return wofost_model.simulate(members, trials)


def _labelled(trial: Trial, rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.assign(site=trial.site, year=trial.year, unit=rows["variable"].map(seasons.UNITS))
    return rows.reindex(columns=["site", "year", "variable", "date", "value", "unit"])


def _cases(trials: Sequence[Trial]) -> pd.DataFrame:
    rows = []
    for trial in trials:
        sowing = pd.Timestamp(trial.sowing)
        weather = trial.weather.loc[sowing : sowing + _SEASON[trial.habit] * DAY]
        rain, temperature = weather["rain"].sum(), (weather["tmax"] + weather["tmin"]).mean() / 2
        rows.append((trial.site, trial.year, trial.sowing, round(rain, 1), round(temperature, 2)))
    return pd.DataFrame(rows, columns=["site", "year", "sowing", "rain_mm", "temperature_c"])


if __name__ == "__main__":
    main()

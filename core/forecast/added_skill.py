"""Whether a study's crop models improve a forecast: hindcasts with and without them."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy import special

from stook.core.model.panels.panel import CROP_MODELS, Panel

from .options import Options
from .registry import METHODS

_LEVEL = 0.9
_FEWEST_YEARS = 3


@dataclass(frozen=True)
class AddedSkill:
    """Two hindcasts of the same region-years, in kg/ha."""

    years: pd.DataFrame
    """year, n, and the RMSE `with_models` and `without_models`."""

    def rmse(self, column: str) -> float:
        return float(np.sqrt(np.average(self.years[column] ** 2, weights=self.years["n"])))

    @property
    def verdict(self) -> Literal["better", "worse", "unclear"]:
        """By a paired t-test of the years' squared errors, as a year's regions err together."""
        squares = self.years[["without_models", "with_models"]].to_numpy() ** 2
        gains = self.years["n"].to_numpy() * (squares[:, 0] - squares[:, 1])
        if len(gains) < _FEWEST_YEARS:
            return "unclear"
        margin = special.stdtrit(len(gains) - 1, (1 + _LEVEL) / 2) * gains.std(ddof=1)
        if abs(gains.mean()) <= margin / np.sqrt(len(gains)):
            return "unclear"
        return "better" if gains.mean() > 0 else "worse"

    def sentence(self, unit: str = "kg/ha", per_kg_ha: float = 1, format: str = ",.0f") -> str:
        """Return the finding, with its figures in `unit`."""
        if self.years.empty:
            return "No year of the hindcasts has both a survey and the crop models' prediction."
        claim = {
            "better": "The crop models add skill",
            "worse": "The crop models make the forecast worse",
            "unclear": "The crop models add no skill that can be told from chance",
        }[self.verdict]
        errors = (per_kg_ha * self.rmse(column) for column in ("with_models", "without_models"))
        wins = (self.years["with_models"] < self.years["without_models"]).sum()
        return (
            f"{claim}: the RMSE is {next(errors):{format}} {unit} with them and "
            f"{next(errors):{format}} without, and they help in {wins} of {len(self.years)} years."
        )


def without_crop_models(panel: Panel, options: Options) -> Options | None:
    """Return the options that leave the crop models out, or None if these don't use them."""
    used = panel.with_variables(options.variables)
    due = [p.variable for p in used.predictors if options.week is None or p.week <= options.week]
    if CROP_MODELS not in due or not METHODS[options.method].uses_predictors:
        return None
    return replace(options, variables=tuple(v for v in used.variables if v != CROP_MODELS))


def added_skill(panel: Panel, with_models: pd.DataFrame, without: pd.DataFrame) -> AddedSkill:
    """Compare two `Hindcast.rows` where there is a survey and the crop models have a value."""
    keys = ["region", "year"]
    simulated = panel.with_variables([CROP_MODELS]).to_frame().dropna(subset=CROP_MODELS)[keys]
    runs = {"with_models": with_models, "without_models": without}
    errors = {name: rows.set_index(keys).eval("mean - observed") for name, rows in runs.items()}
    squares = (pd.DataFrame(errors) ** 2).reindex(pd.MultiIndex.from_frame(simulated)).dropna()
    years = squares.groupby("year")
    return AddedSkill(np.sqrt(years.mean()).assign(n=years.size()).reset_index())

"""Hindcasts side by side, each with one setting changed: the paper's sections 3.2 and 3.3.

`compare` returns a row a run: `setting`, `value`, then the columns of `Hindcast.scores`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from stook.core.compute.work import LOCAL, Work, cached
from stook.core.model.errors import StookError
from stook.core.model.months import MONTH_ENDS
from stook.core.model.panel import Panel
from stook.core.model.regions import Regions

from .options import METHODS, Options, Scheme
from .run import DEFAULTS, hindcast, step_of

Comparison = Literal["methods", "weeks", "predictors", "left-out", "sensitivity"]

MOST_LEFT_OUT = 5
_ICCYF_SETTINGS: dict[str, tuple[float, ...]] = {
    "max_predictors": (1, 2, 3, 5, 7, 10),
    "max_correlation": (0.8, 0.9, 0.95, 0.99),
    "trim": (0, 0.01, 0.04, 0.1),
    "draws": (200, 1000, 5000),
}


@dataclass(frozen=True)
class _Run:
    setting: str
    value: str
    options: Options
    left_out: int = 1


@cached()
def compare(
    what: Comparison,
    panel: Panel,
    regions: Regions,
    years: Sequence[int],
    options: Options = DEFAULTS,
    scheme: Scheme = "leave-one-year-out",
    by: Literal["region", "year"] | None = None,
    rival: pd.DataFrame | None = None,
    *,
    work: Work = LOCAL,
) -> pd.DataFrame:
    runs = _runs(what, panel, options)
    scores: dict[tuple[Options, int], pd.DataFrame] = {}
    for done, run in enumerate(runs):
        if (run.options, run.left_out) not in scores:
            part = step_of(work, f"Running hindcast {done + 1} of {len(runs)}", done, len(runs))
            result = hindcast(panel, regions, years, run.options, scheme, run.left_out, work=part)
            scores[run.options, run.left_out] = result.scores(by, rival)
    frames = {(run.setting, run.value): scores[run.options, run.left_out] for run in runs}
    return pd.concat(frames, names=["setting", "value", None]).droplevel(2).reset_index()


def count_runs(what: Comparison, panel: Panel, options: Options) -> int:
    return len(_runs(what, panel, options))


def is_default(setting: str, value: str) -> bool:
    """For a run that varies one of `iccyf`'s settings.

    >>> is_default("max predictors", "5"), is_default("draws", "1000"), is_default("trim", "0")
    (True, True, False)
    """
    usual = Options("iccyf")
    return str(getattr(replace(usual, draws=usual.size), setting.replace(" ", "_"))) == value


def _runs(what: Comparison, panel: Panel, options: Options) -> list[_Run]:
    if what == "methods":
        return [_Run("method", m, replace(options, method=m, nuts=False)) for m in METHODS]
    if what == "left-out":
        counts = range(1, MOST_LEFT_OUT + 1)
        return [_Run("years left out", str(count), options, count) for count in counts]
    panel = panel.with_variables(options.variables)
    if not panel.predictors or options.method == "trend":
        raise StookError(f"Comparing {what} needs predictors, and a method that uses them.")
    if what == "weeks":
        return [_Run("week", str(w), replace(options, week=w)) for w in _forecast_weeks(panel)]
    if what == "predictors":
        sets = predictor_sets(panel).items()
        return [_Run("predictors", name, replace(options, variables=v)) for name, v in sets]
    return _sensitivity(panel, options)


def _forecast_weeks(panel: Panel) -> list[int]:
    """The last five ends of a month within the season, the season's own end among them."""
    weeks = [p.week for p in panel.predictors]
    return [*(end for end in MONTH_ENDS if min(weeks) <= end < max(weeks)), max(weeks)][-5:]


def predictor_sets(panel: Panel) -> dict[str, tuple[str, ...]]:
    vegetation = tuple(dict.fromkeys(p.variable for p in panel.predictors if p.is_vegetation))
    weather = tuple(v for v in panel.variables if v not in vegetation)
    if not (vegetation and weather):
        return {"none": (), "NDVI" if vegetation else "weather": panel.variables}
    return {"none": (), "weather": weather, "NDVI": vegetation, "both": panel.variables}


def _sensitivity(panel: Panel, options: Options) -> list[_Run]:
    """Each variable withheld in turn, as the paper does with rain; and `iccyf`'s own settings."""
    runs = [_Run("without", "nothing", options)]
    for variable in panel.variables:
        others = tuple(v for v in panel.variables if v != variable)
        runs.append(_Run("without", variable, replace(options, variables=others)))
    if options.method == "iccyf":
        for name, values in _ICCYF_SETTINGS.items():
            for value in values:
                changed = replace(options, **{name: value})  # type: ignore[arg-type]
                runs.append(_Run(name.replace("_", " "), str(value), changed))
    return runs

"""Running a comparison: hindcasts side by side, each with one setting changed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import pandas as pd

from stook.core.compute.work import LOCAL, Work, cached
from stook.core.model.errors import StookError
from stook.core.model.panels.panel import Panel
from stook.core.model.panels.regions import Regions

from .comparisons import COMPARISONS, Run
from .options import Options
from .registry import DEFAULT_SCHEME, METHODS
from .run import DEFAULTS, hindcast, step_of


@cached()
def compare(
    what: str,
    panel: Panel,
    regions: Regions,
    years: Sequence[int],
    options: Options = DEFAULTS,
    scheme: str = DEFAULT_SCHEME,
    by: Literal["region", "year"] | None = None,
    rival: pd.DataFrame | None = None,
    *,
    work: Work = LOCAL,
) -> pd.DataFrame:
    """The scores of each run of `COMPARISONS[what]`: setting, value, then `Hindcast.scores`."""
    runs = runs_of(what, panel, options)
    scores: dict[tuple[Options, int], pd.DataFrame] = {}
    for done, run in enumerate(runs):
        if (run.options, run.left_out) not in scores:
            part = step_of(work, f"Running hindcast {done + 1} of {len(runs)}", done, len(runs))
            result = hindcast(panel, regions, years, run.options, scheme, run.left_out, work=part)
            scores[run.options, run.left_out] = result.scores(by, rival)
    frames = {(run.setting, run.value): scores[run.options, run.left_out] for run in runs}
    return pd.concat(frames, names=["setting", "value", None]).droplevel(2).reset_index()


def runs_of(what: str, panel: Panel, options: Options) -> list[Run]:
    """The hindcasts that a comparison takes."""
    if COMPARISONS[what].needs_predictors:
        panel = panel.with_variables(options.variables)
        if not (panel.predictors and METHODS[options.method].uses_predictors):
            raise StookError(f"Comparing {what} needs predictors, and a method that uses them.")
    return COMPARISONS[what].runs(panel, options)


def is_default(method: str, setting: str, value: str) -> bool:
    """Whether a sensitivity run has the method's default for the setting that it varies.

    >>> is_default("iccyf", "draws", "1000"), is_default("iccyf", "trim", "0")
    (True, False)
    """
    usual = Options(method)
    return str(getattr(replace(usual, draws=usual.size), setting.replace(" ", "_"))) == value

"""The Fit page's tables."""

from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from stook.components.selection import link
from stook.components.text.fit_findings import limit, rule
from stook.components.text.fit_methods import OF_MEMBERS
from stook.components.text.sentences import rounded, with_unit
from stook.components.ui.elements import Heading, Table
from stook.components.ui.grid import ROW_LIMIT
from stook.core.fit.indices import INDICES
from stook.core.fit.probabilistic import COVERAGES, POOL, probabilistic_table
from stook.core.fit.table import fit_table
from stook.core.fit.verdicts import LEADING, Thresholds, accepted
from stook.pages.shared.judging import subject

from .chart_inputs import ChartInputs

_PAPERS = ("me", "ef", "ef1", "d", "d1", "dr", "r2")
_FURTHER = tuple(key for key in INDICES if key not in (*LEADING, *_PAPERS))
JUDGED = (*LEADING, *_PAPERS, *(key for key in _FURTHER if INDICES[key].threshold))
"""The indices whose thresholds can be edited."""


def indices_table(shown: ChartInputs) -> Table:
    by, everything = shown.scoring.by, shown.everything
    view, thresholds, unit = shown.view, shown.thresholds, shown.scope.variable.unit
    options = {"paper": "The paper's nine", "more": "Further indices"}
    columns = view.toggle("columns", "Columns", options, where="indices")
    caption, table, about = shown.caption, shown.table, shown.about
    if len(everything.groups) * len(everything.names) > ROW_LIMIT:
        every_group = partial(fit_table, everything, thresholds)
        view.download("fit.csv", "Download every group", every_group, where="indices")
    elif by:
        caption = f"{subject(shown.scope, shown.when)}, by {by}."
        table, about = fit_table(everything, thresholds), {}
    table = table.iloc[np.lexsort((table["rmse"], pd.factorize(table["group"])[0]))]
    passes = accepted(table, thresholds)

    def heading(key: str) -> Heading:
        index = INDICES[key]
        tints = [_tint(value) for value in passes[key]] if key in passes else None
        style = "z.3f" if index.best == 1 else "z.1f" if index.unit == "%" else ""
        tip = f"{index.name}: {index.formula}. The best is {index.best:g}; {index.convention}."
        return Heading(index.titled(unit), style, tip, tints)

    headings = {"model": _model_heading(table)} | ({"group": Heading(by)} if by else {})
    headings["used"] = Heading("n", tip="Observations used, out of those made")
    headings |= {key: heading(key) for key in LEADING}
    tints = [_tint(verdict) for verdict in table["verdict"]]
    headings["summary"] = Heading("Verdict", tints=tints, wrap=True)
    if everything.members:
        headings["members"] = Heading(
            "Members' RMSE", tip="90% of the members, each scored alone, lie in this range"
        )
    headings |= {key: heading(key) for key in (_PAPERS if columns == "paper" else _FURTHER)}
    gaps = "".join(f" Undefined: {why}." for why in table["undefined"].unique() if why)
    return Table(
        "indices",
        "Goodness of fit",
        "RMSE and rRMSE lead, since R² and d accept plainly bad models. Green cells meet their "
        "threshold and red ones don't; a dash is undefined, and the caption says why. Rows in "
        "italics are references. Click a heading to sort, or a row to chart that model. Click "
        "More options to edit the other thresholds.",
        _worded(table),
        headings,
        [link(model=row.model, **shown.choosing(row.group)) for row in table.itertuples()],
        table["reference"].tolist(),
        f"{caption} Accepted if {rule(thresholds, unit)}. The thresholds are conventions.{gaps}",
        about=about,
    )


def crps_table(shown: ChartInputs) -> Table | None:
    if not shown.pairs.members:
        return None
    unit = shown.scope.variable.unit
    table = probabilistic_table(shown.pairs).sort_values("crps", kind="stable", na_position="first")
    headings = {
        "model": _model_heading(table),
        "n": Heading("n"),
        "members": Heading("Members", ","),
        "crps": Heading(with_unit("CRPS", unit), tip="E|X − o| − ½ E|X − X′|. The best is 0."),
    }
    for level in COVERAGES:
        tip = f"Percent of the observations inside the central {level}% of the members"
        headings[f"coverage{level}"] = Heading(f"In {level}% band", ".0f", tip)
    return Table(
        "probabilistic",
        "Probabilistic fit",
        "The CRPS scores all of a model's members as one distribution; lower is better, and for a "
        "single run it is the mean absolute error. A 90% band should hold about 90% of the "
        "observations: far fewer means that the model is too sure of itself, or biased. "
        "The Ensemble page scores and calibrates the pool.",
        table,
        headings,
        [link(model=name) for name in table["model"]],
        (table["model"] == POOL).tolist(),
        "CRPS, and the percent of observations inside each band.",
        wide=False,
        methods=[OF_MEMBERS],
        about=shown.about,
    )


def definitions_table(thresholds: Thresholds, unit: str) -> Table:
    rows = [
        {
            "Index": index.label,
            "Name": index.name,
            "Formula": index.formula,
            "Best": f"{index.best:g}",
            "Sign": index.convention,
            "Accepts": limit(key, thresholds[key], unit).removeprefix(index.label)
            if key in thresholds
            else None,
        }
        for key, index in INDICES.items()
    ]
    return Table(
        "definitions",
        "The indices",
        "An index whose denominator is zero is undefined. Standard deviations divide by n. The "
        "threshold of 10% for rRMSE is that of Saldaña-Villota and Cotes-Torres (2021); the others "
        "are Stook's own conventions.",
        pd.DataFrame(rows).dropna(axis=1, how="all"),
        caption="s is simulated, o observed, e = s − o, and ō the mean of the observations.",
    )


def _worded(table: pd.DataFrame) -> pd.DataFrame:
    """The table with the columns of text that stand for several of its own on the screen."""
    spans = table[["rmse_q05", "rmse_q95"]].to_numpy()
    return table.assign(
        used=[f"{n:,} of {made:,}" for n, made in table[["n", "n_observed"]].to_numpy()],
        members=[None if np.isnan(a) else f"{rounded(a)}–{rounded(b)}" for a, b in spans],
        summary=(table["verdict"].str.capitalize() + ". " + table["remark"]).str.lstrip(". "),
    )


def _model_heading(table: pd.DataFrame) -> Heading:
    return Heading("Model", wrap=bool(table["model"].str.len().max() > 24))


def _tint(verdict: object) -> Literal["good", "bad", ""]:
    return "good" if verdict in (1, "accept") else "bad" if verdict in (0, "reject") else ""

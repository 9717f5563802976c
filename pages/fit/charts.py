"""The Fit page's charts. A new one is a function here and an entry of `CHARTS`."""

from typing import Any

import numpy as np
import pandas as pd

from stook.components.figures.fit import points, scores
from stook.components.figures.fit.taylor import beyond, taylor
from stook.components.figures.theme import placeholder
from stook.components.text.fit_findings import limit
from stook.components.text.fit_methods import OF_INTERVALS
from stook.components.text.sentences import listed, with_unit
from stook.components.ui.elements import Chart, Table
from stook.core.fit.bootstrap import FEWEST_CASES
from stook.core.fit.indices import INDICES
from stook.core.fit.probabilistic import COVERAGES, POOL, probabilistic_table, rank_histograms
from stook.core.fit.table import member_spread, taylor_table
from stook.core.model.block import END, time_labels

from .chart_inputs import ChartInputs
from .distortions import distorted_chart, fooled_table
from .tables import crps_table, definitions_table, indices_table


def scatter_chart(shown: ChartInputs) -> Chart:
    pairs, scope, names = shown.pairs, shown.scope, shown.with_subplots()
    indices = shown.table.set_index("model")
    rows, cells, note = shown.cells(len(names))
    simulated = {name: pairs.simulated[rows, pairs.names.index(name)] for name in names}
    bands = {
        name: pairs.band[rows, pairs.models.index(name), ::2]
        for name in names
        if name in pairs.members
    }
    return Chart(
        "scatter",
        "Simulated against observed",
        "A perfect model lies on the dashed 1:1 line; the solid line is the regression. "
        "Upright bars hold 90% of the members, and level bars are the observation ± 1 sd. "
        "Click a point to ring its case in all the charts. Click a model in the table to "
        "give it a subplot.",
        points.scatter(cells, simulated, bands, indices, scope.palette, scope.variable.label),
        lambda: _with_bars_and_lines(shown.numbers(), indices),
        shown.caption + note,
        about=shown.about,
    )


def _with_bars_and_lines(pairs: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """The pairs with the ends of the observations' bars, and each model's regression line."""
    observed, model = pairs["observed"], pairs["model"]
    return pairs.assign(
        observed_low=observed - pairs["sd"],
        observed_high=observed + pairs["sd"],
        regression=model.map(table["intercept"]) + model.map(table["slope"]) * observed,
    )


def taylor_chart(shown: ChartInputs) -> Chart:
    table = taylor_table(shown.pairs)
    missing, height = beyond(table), points.scatter_height(len(shown.with_subplots()))
    drawn = len(missing) < len(table)
    absent = set(shown.table["model"][shown.table["n"] == 0])  # the findings name these
    missing = [model for model in missing if model not in absent]
    nothing = placeholder("It needs observations and simulations that vary.", height)
    return Chart(
        "taylor",
        "Taylor diagram",
        "The nearer a model is to the diamond, the better it follows the ups and downs of the "
        "observations. The angle is the correlation, and the radius how much the model varies. "
        "Dotted arcs give the RMSE once the bias is removed, in observed standard deviations; "
        "the bias itself doesn't show here.",
        taylor(table, shown.scope.palette, shown.focus, height) if drawn else nothing,
        lambda: table,
        shown.caption
        + (f" Constant or off the chart: {listed(missing)}." if missing and drawn else ""),
        about=shown.about,
    )


def ranking_chart(shown: ChartInputs) -> Chart | None:
    if (ranked := shown.ranked) is None:
        return None
    labels = {key: index.label for key, index in INDICES.items()}
    key = shown.view.select("index", "Index", labels, "rmse", where="ranking")
    spread = member_spread(shown.pairs, key)
    table = ranked.filter(regex=f"^(model|n|{key}(_rank)?(_low|_high)?)$").join(spread)
    table = table.iloc[np.argsort(INDICES[key].shortfall(table[key].to_numpy()), kind="stable")]
    drawn, unit = table.dropna(subset=key), shown.scope.variable.unit
    threshold = shown.thresholds.get(key)
    caption = f"{shown.caption} {INDICES[key].convention.capitalize()}."
    resampled = bool(table[f"{key}_low"].notna().any())
    if not resampled and len(drawn):
        caption += f" Intervals need {FEWEST_CASES} cases or more."
    if threshold is not None:
        caption += f" Dotted: {limit(key, threshold, unit)}."
    return Chart(
        "ranking",
        "Are the differences real?",
        "Thin bars show how far the index could move in other cases like these, from "
        "resampling whole cases. Models are compared in the same resamples, so one can surely "
        "rank above another even if their bars overlap. A wide pale bar holds 90% of the "
        "members, each scored alone. Click a model to mark it in all the charts.",
        placeholder("This index is undefined here.", 340)
        if drawn.empty
        else scores.ranking(drawn, key, threshold, shown.scope.palette, unit),
        lambda: table,
        caption,
        methods=[OF_INTERVALS] * resampled,
        about=shown.about,
    )


def mse_parts_chart(shown: ChartInputs) -> Chart:
    table = shown.table.dropna(subset="rmse").sort_values("rmse", kind="stable")
    return Chart(
        "mse",
        "Where the error comes from",
        "The mean square error is the sum of three parts. Bias is a constant offset, which "
        "calibration removes most easily. Unequal spread means that the model varies too much "
        "or too little. Lack of correlation means that it varies in the wrong cases.",
        scores.mse_parts(table, shown.scope.variable.unit),
        lambda: table.filter(regex="^(model|n|rmse|mse_.*)$"),
        shown.caption,
        about=shown.about,
    )


def residuals_chart(shown: ChartInputs) -> Chart:
    pairs, scope = shown.pairs, shown.scope
    grey = sum(not (scope.palette.stands_out(m) or m == shown.focus) for m in pairs.models)
    rows, cells, note = shown.cells(len(pairs.models) - grey + bool(grey))
    note += " Grey points are a sample." * (grey * len(rows) > points.MOST_GREY)
    facts = scope.study.cases.select_dtypes("number").reindex(pairs.cases).iloc[pairs.case[rows]]
    axes: dict[str, Any] = {"Observed": cells.observed}
    if (pairs.time[rows] != END).any():
        times = [day or None for day in time_labels(pairs.time[rows], scope.variable.clock)]
        axes["Date" if scope.variable.clock == "date" else "Days after sowing"] = np.array(times)
    axes |= {name: facts[name].to_numpy() for name in facts if facts[name].nunique() > 1}
    against = shown.view.select("residuals", "Against", list(axes), where="residuals")
    simulated = dict(zip(pairs.models, pairs.simulated[rows].T, strict=False))
    labels = (
        f"Observed {scope.variable.label}" if against == "Observed" else against,
        with_unit("Simulated − observed", scope.variable.unit),
    )

    def numbers() -> pd.DataFrame:
        table = shown.numbers()
        if against in facts and against not in table:
            table[against] = table["case"].map(scope.study.cases[against])
        return table

    return Chart(
        "residuals",
        "Residuals",
        "Points above zero are overestimates. They should scatter evenly about zero: a slope "
        "or a funnel shows conditions that a model handles badly. Click a point to ring its "
        "case in all the charts.",
        points.residuals(cells, simulated, axes[against], scope.palette, shown.focus, labels),
        numbers,
        shown.caption + note,
        wide=bool(pairs.members),  # or the rank histogram would stand alone
        about=shown.about,
    )


def histograms_chart(shown: ChartInputs) -> Chart:
    table = rank_histograms(shown.pairs)
    drawn = pd.concat([table[table["model"] == name] for name in shown.with_subplots(POOL)])
    caption = f"{shown.basis}."
    if not shown.pairs.members and len(table):  # then there is no table of probabilistic fit
        pool = probabilistic_table(shown.pairs).iloc[-1]
        held = listed([f"{pool[f'coverage{level}']:.0f}%" for level in COVERAGES])
        caption += (
            " Each model has one run, whose CRPS is its MAE. Pooled, their central "
            f"{listed([f'{level}%' for level in COVERAGES])} hold {held} of the observations."
        )
    return Chart(
        "ranks",
        "Rank histograms" if shown.pairs.members else "Rank histogram",
        "Where each observation falls among a model's members. Flat, along the dotted line, is "
        "right. A U means that the members are too close together, and a hump too far apart. A "
        "pile at the left means that they are too high. With few observations, expect ragged "
        "bars.",
        placeholder("They need several members, or several models.", 340)
        if drawn.empty
        else scores.histograms(drawn, shown.scope.palette),
        lambda: table,
        caption,
        about=shown.about,
    )


def made_up_chart(shown: ChartInputs) -> Chart:
    return distorted_chart(
        shown.distortions, shown.scope.variable, "your own observations", shown.about
    )


def made_up_table(shown: ChartInputs) -> Table:
    return fooled_table(shown.distortions, shown.thresholds, shown.scope.variable.unit, shown.about)


def glossary_table(shown: ChartInputs) -> Table:
    return definitions_table(shown.thresholds, shown.scope.variable.unit)


CHARTS = (
    indices_table,
    scatter_chart,
    taylor_chart,
    ranking_chart,
    mse_parts_chart,
    residuals_chart,
    crps_table,
    histograms_chart,
    made_up_chart,
    made_up_table,
    glossary_table,
)

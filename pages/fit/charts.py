"""The Fit page's charts."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from stook.components.figures.facets import evenly
from stook.components.figures.fit import points
from stook.components.figures.fit import scores as fit_scores
from stook.components.figures.fit import taylor as diagram
from stook.components.figures.theme import placeholder
from stook.components.selection import link
from stook.components.text import fit_findings as say
from stook.components.text.fit_methods import OF_INTERVALS
from stook.components.text.sentences import counted, listed
from stook.components.ui.elements import Chart, Table
from stook.components.ui.view import View
from stook.core.fit.groups import BY_CASE
from stook.core.fit.indices import INDICES
from stook.core.fit.intervals import FEWEST_CASES
from stook.core.fit.pairs import Pairs, Scoring
from stook.core.fit.probabilistic import COVERAGES, POOL, probabilistic_table, rank_histograms
from stook.core.fit.table import member_spread, taylor_table
from stook.core.fit.verdicts import Thresholds
from stook.core.fit.when import When
from stook.core.model.arrays import Ints
from stook.core.model.block import END, time_labels
from stook.pages.shared.judging import subject
from stook.pages.shared.study_header import Scope

_MOST_PANELS, _MOST_POINTS = 9, 2400


@dataclass(frozen=True)
class Shown:
    """What all the cards of one selection share. The pairs and the table are of one group."""

    view: View
    scope: Scope
    pairs: Pairs
    table: pd.DataFrame
    thresholds: Thresholds
    scoring: Scoring

    @property
    def when(self) -> When:
        return self.scoring.when or "all"

    @property
    def where(self) -> str:
        return f"{self.scoring.by} = {self.pairs.groups[0]}" if self.scoring.by else ""

    @property
    def about(self) -> dict[str, str]:
        """What tells this group's downloads from another's."""
        key = "case" if self.scoring.by == BY_CASE else "group"
        return {key: self.pairs.groups[0]} if self.scoring.by else {}

    @property
    def focus(self) -> str:
        """The model that was clicked, if any."""
        return self.view.selection.one_of("model", self.pairs.names, "")

    @property
    def basis(self) -> str:
        observations = counted(len(self.pairs.case), "observation")
        cases = counted(len(np.unique(self.pairs.case)), "case")
        about = ", ".join(filter(None, [subject(self.scope, self.when), self.where]))
        return f"{about}: {observations} in {cases}"

    @property
    def caption(self) -> str:
        members = (
            f"; the {self.scoring.centre} of each model's members" if self.pairs.members else ""
        )
        return f"{self.basis}{members}."

    def paneled(self, *last: str) -> list[str]:
        """Who gets a panel: the clicked model, the highlighted ones and then the best, in order of
        RMSE; and `last`, which by default is the references."""
        last = last or self.pairs.names[len(self.pairs.models) :]
        models = self.table[~self.table["reference"]].sort_values("rmse", kind="stable")
        best = models["model"].tolist()
        wanted = sorted(best, key=lambda m: (m != self.focus, not self.scope.palette.stands_out(m)))
        return [*sorted(wanted[: _MOST_PANELS - len(last)], key=best.index), *last]

    def cells(self, series: int) -> tuple[Ints, points.Cells, str]:
        """The observations to draw for so many series, and a note for the caption."""
        pairs, scope = self.pairs, self.scope
        most, chosen = _MOST_POINTS // series, not scope.pooled and scope.case in pairs.cases
        own = np.flatnonzero(pairs.case == (pairs.cases.index(scope.case) if chosen else -1))
        rows = np.union1d(evenly(len(pairs.case), most), own[:most])
        cases = [pairs.cases[case] for case in pairs.case[rows]]
        days = time_labels(pairs.time[rows], scope.variable.clock)
        labels = [f"{case}, {day}" if day else case for case, day in zip(cases, days, strict=True)]
        ringed = np.isin(rows, own) & (len(own) < len(pairs.case))
        cells = points.Cells(
            pairs.observed[rows], pairs.sd[rows], labels, [link(case=c) for c in cases], ringed
        )
        note = f" {scope.case} is ringed." * bool(ringed.any())
        if len(rows) < len(pairs.case):
            note += f" {len(rows):,} observations are drawn; the download has all."
        return rows, cells, note

    def add(self, panel: Chart | Table) -> None:
        """Show a result of this group."""
        self.view.add(replace(panel, about=self.about))

    def numbers(self) -> pd.DataFrame:
        return self.pairs.table(self.scope.variable.clock)


def scatter(shown: Shown) -> None:
    pairs, scope = shown.pairs, shown.scope
    names = shown.paneled()
    rows, cells, note = shown.cells(len(names))
    simulated = {name: pairs.simulated[rows, pairs.names.index(name)] for name in names}
    bands = {
        name: pairs.band[rows, pairs.models.index(name), ::2]
        for name in names
        if name in pairs.members
    }
    shown.add(
        Chart(
            "scatter",
            "Simulated against observed",
            "A perfect model lies on the dashed 1:1 line; the solid line is the regression. "
            "Upright bars hold 90% of the members, and level bars are the observation ± 1 sd. "
            "Click a point to ring its case in all the charts. Click a model in the table to "
            "give it a panel.",
            points.scatter(
                cells,
                simulated,
                bands,
                shown.table.set_index("model"),
                scope.palette,
                scope.variable.label,
            ),
            lambda: _with_bars_and_lines(shown.numbers(), shown.table.set_index("model")),
            shown.caption + note,
        )
    )


def _with_bars_and_lines(pairs: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """Add the ends of the observations' bars, and each model's regression line."""
    observed, model = pairs["observed"], pairs["model"]
    return pairs.assign(
        observed_low=observed - pairs["sd"],
        observed_high=observed + pairs["sd"],
        regression=model.map(scores["intercept"]) + model.map(scores["slope"]) * observed,
    )


def taylor(shown: Shown) -> None:
    table = taylor_table(shown.pairs)
    missing, height = diagram.beyond(table), points.scatter_height(len(shown.paneled()))
    drawn = len(missing) < len(table)
    nothing = placeholder("It needs observations and simulations that vary.", height)
    shown.add(
        Chart(
            "taylor",
            "Taylor diagram",
            "The nearer a model is to the diamond, the better it follows the ups and downs of the "
            "observations. The angle is the correlation, and the radius how much the model varies. "
            "Dotted arcs give the RMSE once the bias is removed, in observed standard deviations; "
            "the bias itself doesn't show here.",
            diagram.taylor(table, shown.scope.palette, shown.focus, height) if drawn else nothing,
            lambda: table,
            shown.caption
            + (f" Constant or off the chart: {listed(missing)}." if missing and drawn else ""),
        )
    )


def ranking(shown: Shown, ranked: pd.DataFrame) -> None:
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
        caption += f" Dotted: {say.limit(key, threshold, unit)}."
    shown.add(
        Chart(
            "ranking",
            "Are the differences real?",
            "Thin bars show how far the index could move in other cases like these, from "
            "resampling whole cases. Models are compared in the same resamples, so one can surely "
            "rank above another even if their bars overlap. A wide pale bar holds 90% of the "
            "members, each scored alone. Click a model to mark it in all the charts.",
            placeholder("This index is undefined here.", 340)
            if drawn.empty
            else fit_scores.ranking(drawn, key, threshold, shown.scope.palette, unit),
            lambda: table,
            caption,
            methods=[OF_INTERVALS] * resampled,
        )
    )


def mse_parts(shown: Shown) -> None:
    table = shown.table.dropna(subset="rmse").sort_values("rmse", kind="stable")
    shown.add(
        Chart(
            "mse",
            "Where the error comes from",
            "The mean square error is the sum of three parts. Bias is a constant offset, which "
            "calibration removes most easily. Unequal spread means that the model varies too much "
            "or too little. Lack of correlation means that it varies in the wrong cases.",
            fit_scores.mse_parts(table, shown.scope.variable.unit),
            lambda: table.filter(regex="^(model|n|rmse|mse_.*)$"),
            shown.caption,
        )
    )


def residuals(shown: Shown) -> None:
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
    unit = f" ({scope.variable.unit})" if scope.variable.unit else ""
    labels = (
        f"Observed {scope.variable.label}" if against == "Observed" else against,
        f"Simulated − observed{unit}",
    )

    def numbers() -> pd.DataFrame:
        table = shown.numbers()
        if against in facts and against not in table:
            table[against] = table["case"].map(scope.study.cases[against])
        return table

    shown.add(
        Chart(
            "residuals",
            "Residuals",
            "Points above zero are overestimates. They should scatter evenly about zero: a slope "
            "or a funnel shows conditions that a model handles badly. Click a point to ring its "
            "case in all the charts.",
            points.residuals(cells, simulated, axes[against], scope.palette, shown.focus, labels),
            numbers,
            shown.caption + note,
            wide=bool(pairs.members),  # or the rank histogram would stand alone
        )
    )


def histograms(shown: Shown) -> None:
    table = rank_histograms(shown.pairs)
    drawn = pd.concat([table[table["model"] == name] for name in shown.paneled(POOL)])
    caption = f"{shown.basis}."
    if not shown.pairs.members and len(table):  # then there is no table of probabilistic fit
        pool = probabilistic_table(shown.pairs).iloc[-1]
        held = listed([f"{pool[f'coverage{level}']:.0f}%" for level in COVERAGES])
        caption += (
            " Each model has one run, whose CRPS is its MAE. Pooled, their central "
            f"{listed([f'{level}%' for level in COVERAGES])} hold {held} of the observations."
        )
    shown.add(
        Chart(
            "ranks",
            "Rank histograms" if shown.pairs.members else "Rank histogram",
            "Where each observation falls among a model's members. Flat, along the dotted line, is "
            "right. A U means that the members are too close together, and a hump too far apart. A "
            "pile at the left means that they are too high. With few observations, expect ragged "
            "bars.",
            placeholder("They need several members, or several models.", 340)
            if drawn.empty
            else fit_scores.histograms(drawn, shown.scope.palette),
            lambda: table,
            caption,
        )
    )

"""What the Fit page's findings, charts and tables share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from stook.components.figures.fit import points
from stook.components.figures.marks import evenly
from stook.components.selection import link
from stook.components.ui.view import View
from stook.core.fit.distortions import distorted
from stook.core.fit.groups import BY_CASE
from stook.core.fit.scored_pairs import ScoredPairs
from stook.core.fit.scoring import Scoring, When
from stook.core.fit.verdicts import Thresholds
from stook.core.model.arrays import Ints
from stook.core.model.block import time_labels
from stook.pages.shared.judging import basis, subject
from stook.pages.shared.study_header import Scope

_MOST_SUBPLOTS, _MOST_POINTS = 9, 2400


@dataclass(frozen=True)
class ChartInputs:
    """What the charts of one selection share. The pairs and the table are of one group."""

    view: View
    scope: Scope
    pairs: ScoredPairs
    table: pd.DataFrame
    thresholds: Thresholds
    scoring: Scoring
    everything: ScoredPairs
    """The pairs of all groups."""
    ranked: pd.DataFrame | None
    """The table with its intervals, once they are computed."""

    @property
    def when(self) -> When:
        return self.scoring.when or "all"

    @property
    def where(self) -> str:
        """The group that is shown, in words; empty if the cases are not grouped."""
        return f"{self.scoring.by} = {self.pairs.groups[0]}" if self.scoring.by else ""

    @property
    def about(self) -> dict[str, str]:
        """What tells this group's downloads from another's."""
        return self.choosing(self.pairs.groups[0])

    def choosing(self, group: str) -> dict[str, str]:
        """The change to the selection that shows this group."""
        key = "case" if self.scoring.by == BY_CASE else "group"
        return {key: group} if self.scoring.by else {}

    @property
    def focus(self) -> str:
        """The model that was clicked, if any."""
        return self.view.selection.one_of("model", self.pairs.names, "")

    @property
    def basis(self) -> str:
        """What is judged, and on how many observations, for a caption."""
        about = ", ".join(filter(None, [subject(self.scope, self.when), self.where]))
        return basis(about, len(self.pairs.case), len(np.unique(self.pairs.case)))

    @property
    def caption(self) -> str:
        members = (
            f"; the {self.scoring.centre} of each model's members" if self.pairs.members else ""
        )
        return f"{self.basis}{members}."

    def with_subplots(self, *last: str) -> list[str]:
        """The models that get a subplot, by RMSE, and then `last`, by default the references.

        The clicked model has the first claim, then the highlighted ones, and then the best.
        """
        last = last or self.pairs.names[len(self.pairs.models) :]
        models = self.table[~self.table["reference"]].sort_values("rmse", kind="stable")
        best = models["model"].tolist()
        wanted = sorted(best, key=lambda m: (m != self.focus, not self.scope.palette.stands_out(m)))
        return [*sorted(wanted[: _MOST_SUBPLOTS - len(last)], key=best.index), *last]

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

    def numbers(self) -> pd.DataFrame:
        return self.pairs.table(self.scope.variable.clock)

    @cached_property
    def distortions(self) -> pd.DataFrame:
        """The observations, beside the made-up models that distort them."""
        return distorted(self.pairs.observed, self.pairs.time)

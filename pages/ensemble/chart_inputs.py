"""What the Ensemble page's findings and charts share."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from stook.components.ui.view import View
from stook.core.energy.observed import ErrorModel
from stook.core.ensemble.mixture import ByCase, Mixture, by_case, dated, through_season
from stook.core.ensemble.subsets import Subsets
from stook.core.ensemble.weighting import Ensemble
from stook.core.fit.scoring import When
from stook.core.model.arrays import Floats
from stook.pages.shared.judging import PATIENCE, basis, subject
from stook.pages.shared.study_header import Scope

KEPT = "kept"
"""The choice to predict with the kept models, weighted equally."""


@dataclass(frozen=True)
class ChartInputs:
    """What the findings and charts of one selection share."""

    view: View
    scope: Scope
    errors: ErrorModel
    when: When
    weighted: Ensemble
    best: Subsets
    size: int
    method: str
    chosen: Floats | None
    """How often each model is among the `size` best when the cases are resampled."""
    hindsight: list[str]

    @property
    def basis(self) -> str:
        """What is judged, and on how many observations, for a caption."""
        about = subject(self.scope, self.weighted.inputs.when)
        if record := self.weighted.inputs.record:
            return f"{basis(about, record.basis)}."
        return f"{about}: the simulations alone."

    @cached_property
    def mixture(self) -> Mixture:
        if self.method == KEPT:
            kept = tuple(self.best.of_size(self.size))
            return Mixture(kept, (1.0,) * self.size, f"equal, on the {self.size} kept")
        return self.weighted.mixture(self.method)

    @cached_property
    def by_case(self) -> ByCase:
        """Each case's prediction at the end of the season, and the sources of its spread."""
        question = self.scope.study, self.scope.variable.name, self.mixture, self.errors
        return self.view.workspace.result(by_case, *question, self.when, patience=PATIENCE)

    @property
    def spreads(self) -> pd.DataFrame:
        return self.by_case.spreads

    @cached_property
    def season(self) -> pd.DataFrame:
        """The prediction on each day of the chosen case; empty if there are no days."""
        study, variable, case = self.scope.study, self.scope.variable, self.scope.case
        _ = self.by_case  # wait for that first, or the page would wait twice before it answers
        if not variable.clock:
            return pd.DataFrame()
        question = study, variable.name, case, self.mixture, self.errors
        days = self.view.workspace.result(through_season, *question)
        return dated(days, variable.clock) if len(days) else days

    @cached_property
    def shares(self) -> bool:
        """Whether the spread is drawn in shares. Asking shows the control, if there is a choice."""
        if not (self.spreads["within"].any() and self.spreads["between"].any()):
            return False
        options = {"share": "Share", "amount": "Amount"}
        return self.view.toggle("spread", "Show", options, where="sources") == "share"

"""What the Similarity page's findings and charts share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from stook.components.text import sentences
from stook.components.ui.view import View
from stook.core.energy.distances import Comparison, Distances, Question
from stook.core.energy.summary import Summary
from stook.core.model.block import OBSERVED
from stook.pages.shared import distances as cards
from stook.pages.shared.study_header import Scope

MOST_VARIABLES = 12
EVERY_CASE = "All cases"


@dataclass(frozen=True)
class Shown:
    """What all the cards of one selection share."""

    view: View
    scope: Scope
    question: Question
    fair: bool
    comparison: Comparison
    distances: Distances
    summary: Callable[[str], Summary]
    """Of a case."""
    centre: str
    when: str
    """The time that is compared, in words."""
    tested: Sequence[str] = ()
    """Sentences on whether the chosen pair can be told apart."""

    @property
    def case(self) -> str | None:
        return None if self.scope.pooled else self.scope.case

    @property
    def centre_name(self) -> str:
        return "the observations" if self.centre == OBSERVED else self.centre

    @property
    def unit(self) -> str:
        """Several variables are scaled, and so have none."""
        return self.scope.variable.unit if len(self.question.variables) == 1 else ""

    @property
    def what(self) -> str:
        variables = self.question.variables
        jointly = " jointly" * (len(variables) > 1)
        return f"{sentences.listed(variables, MOST_VARIABLES + 1)}{jointly}, {self.when}"

    @property
    def subject(self) -> cards.Subject:
        variables, asked = self.question.variables, len(self.scope.cases)
        cells = sentences.about_cells(self.comparison, variables, self.case, asked)
        about = {
            "variable": " + ".join(variables),
            "unit": self.unit if len(variables) == 1 else "scaled",
            "case": self.case or EVERY_CASE,
            "when": self.when,
        }
        return cards.Subject(self.unit, f"{self.what}. {cells}.", about)

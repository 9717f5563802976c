"""What the Similarity page's findings and charts share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from stook.components.text.distance_findings import about_cells
from stook.components.text.sentences import listed_variables
from stook.components.ui.view import View
from stook.core.energy.clustering import Tree, tree
from stook.core.energy.distances import Comparison, ComparisonSpec, Distances
from stook.core.energy.summary import Summary
from stook.core.model.block import OBSERVED
from stook.pages.shared.distances import Subject
from stook.pages.shared.study_header import EVERY_CASE, Scope

MOST_VARIABLES = 12


@dataclass(frozen=True)
class ChartInputs:
    """What the findings and charts of one selection share."""

    view: View
    scope: Scope
    spec: ComparisonSpec
    fair: bool
    comparison: Comparison
    distances: Distances
    summary: Callable[[int], Summary]
    """Gives the summary of a case."""
    centre: str
    when: str
    """The time that is compared, in words."""
    tested: Sequence[str] = ()
    """Sentences on whether the chosen pair can be told apart."""

    @property
    def case(self) -> str | None:
        return self.scope.chosen_case

    @property
    def number(self) -> int | None:
        return self.scope.chosen_number

    @cached_property
    def labels(self) -> list[str]:
        """Those of the comparison's cases."""
        return list(self.scope.study.design.labels(self.comparison.cases))

    @property
    def centre_name(self) -> str:
        return "the observations" if self.centre == OBSERVED else self.centre

    @property
    def unit(self) -> str:
        """The variable's unit. Several variables are scaled, and so have none."""
        return self.scope.variable.unit if len(self.spec.variables) == 1 else ""

    @property
    def what(self) -> str:
        """The variables and the time that are compared, in words."""
        return listed_variables(self.spec.variables, MOST_VARIABLES + 1) + self.manner

    @property
    def manner(self) -> str:
        """What follows the variables' names in `what`."""
        return f"{' jointly' * (len(self.spec.variables) > 1)}, {self.when}"

    @cached_property
    def tree(self) -> Tree:
        return tree(self.distances.distance)

    @cached_property
    def subject(self) -> Subject:
        variables, asked = self.spec.variables, len(self.scope.cases)
        cells = about_cells(self.comparison, variables, self.number, asked, self.scope.study.design)
        about = {
            "variable": " + ".join(variables),
            "unit": self.unit if len(variables) == 1 else "scaled",
            "case": self.case or EVERY_CASE,
            "when": self.when,
        }
        return Subject(self.unit, f"{self.what}. {cells}.", about)

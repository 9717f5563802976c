"""What each model has of the values to be compared, and so which models take part."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import median_high

import numpy as np

from stook.core.compute.work import LOCAL, Work, cached
from stook.core.model.arrays import Floats, Ints
from stook.core.model.block import Clock
from stook.core.storage.parts import map_parts
from stook.core.storage.study import Study

from .cells import cells_in, has_many_cases, read_only
from .comparison import cells_at, each_variable
from .distances import ComparisonSpec, Moment
from .statistics.single_runs import count_given
from .summary import Summary, case_summary, summaries


@dataclass(frozen=True)
class Coverage:
    """Counts of one variable's cells: its cases, or their days."""

    variable: str
    when: Moment
    of_model: dict[str, int]
    cells: int = 0
    """Those that any of the models has."""

    def plus(self, summary: Summary, clock: Clock | None) -> "Coverage":
        """These counts, with a summary's cells added."""
        there = summary.count[:, [summary.names.index(model) for model in self.of_model]] > 0
        there = there[cells_at(summary, self.when, clock) & there.any(axis=1)]
        counts = (there.sum(axis=0) + list(self.of_model.values())).tolist()
        of_model = dict(zip(self.of_model, counts, strict=True))
        return replace(self, cells=self.cells + len(there), of_model=of_model)

    @property
    def absent(self) -> list[str]:
        return [model for model, count in self.of_model.items() if not count]

    @property
    def partial(self) -> list[str]:
        return [model for model, count in self.of_model.items() if 0 < count < self.cells]

    @property
    def sparse(self) -> list[str]:
        """The models that have under half as many cells as most, if two others would be left."""
        counts = [count for count in self.of_model.values() if count]
        usual = median_high(counts) if len(counts) > 2 else 0
        return [model for model in self.partial if self.of_model[model] < usual / 2]


@cached(title="Comparison of the models")
def coverages(
    study: Study, spec: ComparisonSpec, case: int | None, *, work: Work = LOCAL
) -> list[Coverage]:
    """How many cells each model has, for each of the variables, in one case or in all."""

    def pieces(variable: str) -> Iterable[Summary]:
        if case is None:
            return summaries(study, variable, spec.errors, work=work)
        if study.outline(variable).part[case] < 0:
            return []
        return [case_summary(study, variable, case, spec.errors, work=work)]

    def counted(single: ComparisonSpec) -> Coverage:
        if case is None and has_many_cases(study, single.variables[0]):
            return _from_values(study, single, work)
        coverage = Coverage(single.variables[0], single.when, dict.fromkeys(single.models, 0))
        for summary in pieces(coverage.variable):
            coverage = coverage.plus(summary, study.variables[coverage.variable].clock)
        return coverage

    return [counted(single) for single in each_variable(study, spec)]


def _from_values(study: Study, single: ComparisonSpec, work: Work) -> Coverage:
    """A coverage that needs no summaries, which a wide study doesn't keep."""
    (variable,), counts, cells = single.variables, np.zeros(len(single.models), int), 0
    label, load = f"Counting the models' {variable}", functools.partial(_values, single)
    for part in map_parts(label, study, study.parts(variable), load, _counted, work):
        for own, given in part:
            counts, cells = counts + own, cells + given
    of_model = dict(zip(single.models, counts.tolist(), strict=True))
    return Coverage(variable, single.when, of_model, cells)


def _values(single: ComparisonSpec, study: Study, part: int) -> list[Floats]:
    found = cells_in(study, single.variables[0], part, single.when, single.models)
    return [cells.mean for cells in found]


def _counted(part: list[Floats]) -> list[tuple[Ints, int]]:
    return [count_given(read_only(values)) for values in part]


def without_sparse(spec: ComparisonSpec, covered: Sequence[Coverage]) -> ComparisonSpec:
    """The same comparison without the `sparse` models, if two others are left."""
    sparse = {model for coverage in covered for model in coverage.sparse}
    models = tuple(model for model in spec.models if model not in sparse)
    return replace(spec, models=models) if len(models) > 1 else spec

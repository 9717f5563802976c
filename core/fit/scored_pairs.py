"""The pairs that are scored: one value a model for each observed cell, and two references."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from stook.core.fit.statistics.bootstrap import renumbered
from stook.core.fit.statistics.sums import Sets, Sums, sums
from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.block import Clock, time_labels
from stook.core.model.errors import StookError
from stook.core.model.studies.design import Design
from stook.core.model.studies.versions import lineages

from .groups import grouped
from .matched import Matched
from .references import REFERENCES, with_references
from .scoring import Scoring


@dataclass(frozen=True)
class ScoredPairs(Matched):
    """The chosen models' values beside the observations, in the cells where any of them has one."""

    groups: tuple[str, ...]
    observations: Ints
    """(groups,): how many each has, with or without a simulated value."""
    unscored: Ints
    """The case of each observation, other than the `strays`, that no model has a value for."""
    lineage: Ints
    """(models,), as `lineages` gives it."""
    group: Ints
    """(cells,): an index into `groups`."""
    weight: Floats | None
    """(cells,); None if all count alike."""
    simulated: Floats
    """(cells, names)"""

    @property
    def names(self) -> tuple[str, ...]:
        """The models and then, if there are several, the references."""
        return (*self.models, *REFERENCES)[: self.simulated.shape[1]]

    @property
    def pools_versions(self) -> bool:
        """Whether the references count some of the models as versions of one."""
        return self.names != self.models and len(np.unique(self.lineage)) < len(self.models)

    @cached_property
    def sets(self) -> Sets:
        return Sets.of(self.group, len(self.groups))

    @property
    def observed_sd(self) -> float:
        """The root mean square of the observations' sds, in percent of their mean; or NaN."""
        given = self.sd > 0
        if not self.observed[given].sum():
            return np.nan
        return float(100 * np.sqrt(np.mean(self.sd[given] ** 2)) / abs(self.observed[given].mean()))

    @cached_property
    def totals(self) -> Sums:
        """The sums that the indices follow from, by group and name."""
        return sums(self.simulated, self.observed, self.sets, self.weight)

    def table(self, design: Design, clock: Clock | None) -> pd.DataFrame:
        """A row for each cell and name that has a value, with the band of its members. Its index
        is the case."""
        cell, name = np.nonzero(~np.isnan(self.simulated))
        bands = np.full((*self.simulated.shape, 3), np.nan)
        if members := self.members:
            several = members.count[:, :, None] > 1
            bands[:, : len(self.models)] = np.where(several, members.band, np.nan)
        columns = {
            "model": np.array(self.names, dtype=object)[name],
            "case": design.labels(self.case)[cell],
            "date": time_labels(self.time, clock)[cell],
            "observed": self.observed[cell],
            "sd": self.sd[cell],
            "simulated": self.simulated[cell, name],
            "residual": self.simulated[cell, name] - self.observed[cell],
            "q05": bands[cell, name, 0],
            "q95": bands[cell, name, 2],
        }
        weights = {} if self.weight is None else {"weight": self.weight[cell]}
        return pd.DataFrame(columns | weights, self.case[cell])

    def select(self, cells: Mask | Ints | slice) -> Self:
        weight = None if self.weight is None else self.weight[cells]
        group, simulated = self.group[cells], self.simulated[cells]
        return replace(super().select(cells), group=group, weight=weight, simulated=simulated)

    def only(self, group: str) -> Self:
        if len(self.groups) == 1:
            return self
        number = self.groups.index(group)
        own = self.select(self.group == number)
        counts = self.observations[[number]]
        return replace(own, groups=(group,), observations=counts, group=0 * own.group)


def paired(found: Matched, design: Design, scoring: Scoring) -> ScoredPairs:
    """The pairs to score, in groups. Models, observations and groups with no pair are left out, as
    are cases that weigh nothing."""
    found = found.during(scoring.when or "all").weighing(design).of_models(scoring.models)
    if not found.models:
        raise StookError(
            "None of these models has a value for an observed case and date. "
            "Check that the observations name their cases and dates as the simulations do."
        )
    group, groups = grouped(found, design, scoring.by)
    scored, made = found.scored, np.bincount(group)
    own, group = (found, group) if scored.all() else (found.select(scored), group[scored])
    kept = np.flatnonzero(np.bincount(group))
    lineage = lineages(design.models.reindex(list(own.models)))
    simulated = (
        own.members.band[:, :, 1] if own.members and scoring.centre == "median" else own.mean
    )
    if len(own.models) > 1 and set(own.models).isdisjoint(REFERENCES):  # or it brings its own
        simulated = with_references(simulated, lineage, in_place=simulated is own.mean)
        if not own.members:  # hold a wide study's values once
            own = replace(own, mean=simulated[:, : len(own.models)])
    return ScoredPairs(
        **{field.name: getattr(own, field.name) for field in fields(Matched)},
        groups=tuple(groups[number] for number in kept),
        observations=made[kept] + len(found.strays) * (scoring.by is None),
        unscored=found.case[~scored],
        lineage=lineage,
        group=group if len(kept) == len(groups) else renumbered(group)[0],
        weight=None if design.weights is None else design.weights[own.case],
        simulated=simulated,
    )

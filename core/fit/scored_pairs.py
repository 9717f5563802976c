"""The pairs that are scored: one value a model for each observed cell, and two references."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.block import Clock, time_labels
from stook.core.model.errors import StookError

from .groups import grouped
from .matched import Matched
from .scoring import Scoring
from .sums import Sets, Sums, quantiles, sums

REFERENCES = ("multi-model mean", "multi-model median")


@dataclass(frozen=True)
class ScoredPairs(Matched):
    """The chosen models' values beside the observations, in the cells where any of them has one."""

    groups: tuple[str, ...]
    observations: Ints
    """(groups,): how many each has, with or without a simulated value."""
    unscored: tuple[str, ...]
    """The case of each observation that no model has a value for."""
    group: Ints
    """(cells,): an index into `groups`."""
    simulated: Floats
    """(cells, names)"""

    @property
    def names(self) -> tuple[str, ...]:
        """The models and then, if there are several, the references."""
        return (*self.models, *REFERENCES)[: self.simulated.shape[1]]

    @property
    def sets(self) -> Sets:
        return Sets.of(self.group, len(self.groups))

    @property
    def observed_sd(self) -> float:
        """The root mean square of the observations' sds, in percent of their mean; or NaN."""
        given = self.sd > 0
        if not self.observed[given].sum():
            return np.nan
        return float(100 * np.sqrt(np.mean(self.sd[given] ** 2)) / abs(self.observed[given].mean()))

    def totals(self) -> Sums:
        """The sums that the indices follow from, by group and name."""
        return sums(self.simulated, self.observed, self.sets)

    def table(self, clock: Clock | None) -> pd.DataFrame:
        """A row for each cell and name that has a value, with the band of its members."""
        cell, name = np.nonzero(~np.isnan(self.simulated))
        bands = np.full((*self.simulated.shape, 3), np.nan)
        bands[:, : len(self.models)] = np.where(self.count[:, :, None] > 1, self.band, np.nan)
        return pd.DataFrame(
            {
                "model": np.array(self.names, dtype=object)[name],
                "case": np.array(self.cases, dtype=object)[self.case[cell]],
                "date": time_labels(self.time, clock)[cell],
                "observed": self.observed[cell],
                "sd": self.sd[cell],
                "simulated": self.simulated[cell, name],
                "residual": self.simulated[cell, name] - self.observed[cell],
                "q05": bands[cell, name, 0],
                "q95": bands[cell, name, 2],
            }
        )

    def only(self, group: str) -> "ScoredPairs":
        number = self.groups.index(group)
        cells: Mask = self.group == number
        return replace(
            self,
            groups=(group,),
            observations=self.observations[[number]],
            group=np.zeros(cells.sum(), np.int64),
            simulated=self.simulated[cells],
            **self.fields_at(cells),
        )


def paired(found: Matched, facts: pd.DataFrame, scoring: Scoring) -> ScoredPairs:
    """The pairs to score, in groups; `facts` are the study's cases. Models, observations and groups
    with no pair are left out."""
    found = found.during(scoring.when or "all")
    wanted = found.models if scoring.models is None else scoring.models
    slots = np.flatnonzero(np.isin(found.models, wanted) & found.count.any(axis=0))
    if not len(slots):
        raise StookError(
            "None of these models has a value for an observed case and date. "
            "Check that the observations name their cases and dates as the simulations do."
        )
    scored = np.asarray(found.count[:, slots].any(axis=1))
    own = found.fields_at(scored, slots)
    models = own["models"]
    simulated = own["mean"] if scoring.centre == "mean" else own["band"][:, :, 1].copy()
    if len(models) > 1 and set(models).isdisjoint(REFERENCES):  # or the study brings its own
        median = quantiles(simulated.T, np.array([0.5]))[0]
        simulated = np.column_stack([simulated, mean_across(simulated), median])
    group, groups = grouped(found, facts, scoring.by)
    kept, renumbered = np.unique(group[scored], return_inverse=True)
    return ScoredPairs(
        **own,
        groups=tuple(groups[number] for number in kept),
        observations=np.bincount(group)[kept],
        unscored=tuple(found.cases[case] for case in found.case[~scored]),
        group=renumbered,
        simulated=simulated,
    )


def mean_across(values: Floats) -> Floats:
    """Each cell's mean over the models that have a value there."""
    present = (~np.isnan(values)).sum(axis=1)
    return np.asarray(np.nansum(values, axis=1) / np.where(present, present, np.nan))

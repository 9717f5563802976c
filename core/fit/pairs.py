"""The pairs that are scored: one value a model for each observed cell, and two references."""

from dataclasses import dataclass, fields, replace
from typing import Literal

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, Mask
from ..block import Clock, time_labels
from ..errors import StookError
from .groups import grouped
from .matched import Matched
from .sums import Sets, Sums, quantiles, sums

Centre = Literal["mean", "median"]
REFERENCES = ("multi-model mean", "multi-model median")


@dataclass(frozen=True)
class Scoring:
    models: tuple[str, ...] | None = None
    """None for all."""
    centre: Centre = "mean"
    """What stands for a model's members."""
    by: str | None = None


@dataclass(frozen=True)
class Pairs:
    """The fields are as in `Matched`, for the chosen models."""

    models: tuple[str, ...]
    cases: tuple[str, ...]
    groups: tuple[str, ...]
    members: dict[str, Floats]
    case: Ints
    group: Ints
    time: Ints
    observed: Floats
    sd: Floats
    simulated: Floats
    """(cells, names)"""
    count: Ints
    band: Floats
    crps: Floats
    below: Floats
    equal: Floats

    @property
    def names(self) -> tuple[str, ...]:
        """The models and then, if there are several, the references."""
        return (*self.models, *REFERENCES)[: self.simulated.shape[1]]

    @property
    def sets(self) -> Sets:
        return Sets.of(self.group, len(self.groups))

    def totals(self) -> Sums:
        """By group and name."""
        return sums(self.simulated, self.observed, self.sets)

    def table(self, clock: Clock | None) -> pd.DataFrame:
        """A row for each cell and name that has a value."""
        cell, name = np.nonzero(~np.isnan(self.simulated))
        return pd.DataFrame(
            {
                "model": np.array(self.names, dtype=object)[name],
                "case": np.array(self.cases, dtype=object)[self.case[cell]],
                "date": time_labels(self.time, clock)[cell],
                "observed": self.observed[cell],
                "sd": self.sd[cell],
                "simulated": self.simulated[cell, name],
                "residual": self.simulated[cell, name] - self.observed[cell],
            }
        )

    def only(self, group: str) -> "Pairs":
        cells: Mask = self.group == self.groups.index(group)
        cut = {field.name: getattr(self, field.name)[cells] for field in fields(self)[4:]}
        cut["group"] = np.zeros_like(cut["group"])
        members = {model: values[cells] for model, values in self.members.items()}
        return replace(self, groups=(group,), members=members, **cut)


def paired(found: Matched, facts: pd.DataFrame, scoring: Scoring) -> Pairs:
    """`facts` are the study's cases. Models with no value for any observation are left out."""
    wanted = found.models if scoring.models is None else scoring.models
    slots = np.flatnonzero(np.isin(found.models, wanted) & found.count.any(axis=0))
    if not len(slots):
        raise StookError(
            "None of these models has a value for an observed case and date. "
            "Check that the observations name their cases and dates as the simulations do."
        )
    models = tuple(found.models[slot] for slot in slots)
    simulated = found.mean[:, slots] if scoring.centre == "mean" else found.band[:, slots, 1]
    if len(models) > 1 and set(models).isdisjoint(REFERENCES):  # or the study brings its own
        simulated = np.column_stack([simulated, across(simulated), median_across(simulated)])
    group, groups = grouped(found, facts, scoring.by)
    return Pairs(
        models,
        found.cases,
        groups,
        {model: found.members[model] for model in models if model in found.members},
        found.case,
        group,
        found.time,
        found.observed,
        found.sd,
        simulated,
        found.count[:, slots],
        *(values[:, slots] for values in (found.band, found.crps, found.below, found.equal)),
    )


def across(values: Floats) -> Floats:
    """Each cell's mean over the models that have a value there."""
    present = (~np.isnan(values)).sum(axis=1)
    return np.asarray(np.nansum(values, axis=1) / np.where(present, present, np.nan))


def median_across(values: Floats) -> Floats:
    return np.asarray(quantiles(values.T, np.array([0.5]))[0])

"""The means that maps show, kept small: a wide study's are read back at every click."""

from dataclasses import dataclass, replace

import numpy as np

from stook.core.compute.work import LOCAL, Work, cached
from stook.core.energy.cells import has_many_cases
from stook.core.energy.comparison import usual_time
from stook.core.model.arrays import Floats, Ints
from stook.core.model.errors import StookError
from stook.core.storage.study import Study

from .means import group_means

UNOBSERVED, TIED = -1, -2


@dataclass(frozen=True)
class PlaceMeans:
    """As `GroupMeans`, with a row for each of the design's places."""

    names: tuple[str, ...]
    cases: Ints
    weight: Floats
    """(places,): the most that any model has."""
    observed_weight: Floats
    mean: Floats
    error: Floats
    """(places, models), or with no rows if nothing simulated was observed."""
    disagreement: Floats
    best: Ints
    """(places,): the model with the lowest RMSE, or `UNOBSERVED` or `TIED`."""
    best_rmse: Floats


@cached(title="Means by place")
def place_means(
    study: Study, variable: str, models: tuple[str, ...], *, work: Work = LOCAL
) -> PlaceMeans:
    """A variable's means at its usual time, for each place."""
    if (places := study.design.places) is None:
        raise StookError("These cases have no coordinates.")
    many, when = has_many_cases(study, variable), usual_time(study.variable(variable))
    work = replace(work, cache=None) if many else work
    found = group_means(study, variable, when, places.names, models, work=work)
    least = np.fmin.reduce(found.squared_error, axis=1)
    nearest = found.squared_error <= least[:, None] * (1 + 1e-9)
    count = nearest.sum(axis=1)
    best = np.select([count == 1, count > 1], [nearest.argmax(axis=1), TIED], UNOBSERVED)
    kind = np.float32 if many else np.float64
    return PlaceMeans(
        found.names,
        found.cases,
        found.weight[:, :-1].max(axis=1),
        found.weight[:, -1],
        found.mean.astype(kind),
        found.error[: None if count.any() else 0].astype(kind),
        found.disagreement,
        best,
        np.sqrt(least),
    )

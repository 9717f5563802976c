"""What stands out among the distances."""

from dataclasses import dataclass

import numpy as np

from ..block import OBSERVED
from ..errors import StookError
from ..study import Study
from ..work import LOCAL, Work, cached
from .comparison import compare, usual_time
from .distances import Comparison, Distances, Question


@dataclass(frozen=True)
class Standout:
    names: tuple[str, ...]
    distance: float
    against: float
    """What to hold `distance` against; see the function that made it."""


def closest_pair(distances: Distances) -> Standout | None:
    """Against the median pair."""
    models = distances.models
    first, second = np.triu_indices(len(models), 1)
    if not len(pairs := distances.distance[first, second]):
        return None
    best = pairs.argmin()
    return Standout(
        (models[first[best]], models[second[best]]), pairs[best], float(np.median(pairs))
    )


def outlier(distances: Distances) -> Standout | None:
    """The model with the largest mean distance to the others, against the mean among those."""
    n = len(distances.models)
    if n < 3:
        return None
    sums = distances.distance[:n, :n].sum(axis=1)
    rest = (sums.sum() - 2 * sums.max()) / ((n - 1) * (n - 2))
    return Standout((distances.models[sums.argmax()],), sums.max() / (n - 1), rest)


def best_fit(distances: Distances) -> Standout | None:
    """The model nearest the observations, then the runner-up, against the latter's distance."""
    if OBSERVED not in distances.names:
        return None
    to_observed = distances.distance[-1, :-1]
    best = np.argsort(to_observed, kind="stable")[:2]
    return Standout(
        tuple(distances.names[i] for i in best), to_observed[best[0]], to_observed[best[-1]]
    )


def agree_and_miss(comparison: Comparison, fair: bool = False) -> list[str]:
    """Cases where every model is nearer to every other than any is to the observations."""
    cases = np.flatnonzero(
        (comparison.cells[:, 1] > 0) & ((comparison.members[:, :-1] > 0).sum(axis=1) > 1)
    )
    squared = comparison.by_case(cases, fair)
    widest = np.nanmax(squared[:, :-1, :-1], axis=(1, 2), initial=0)
    nearest = np.nanmin(squared[:, -1, :-1], axis=1, initial=np.inf)
    return [comparison.cases[case] for case in cases[nearest > widest]]


@cached(version=1)
def notable_models(study: Study, *, work: Work = LOCAL) -> tuple[str, ...]:
    """The models to highlight at first among many: those that the first findings name."""
    variable = study.variables[study.leading_variables()[0]]
    try:
        pooled = compare(
            study, Question((variable.name,), usual_time(variable), study.models), work=work
        ).pooled()
    except StookError:
        return study.models[:3]
    found = filter(None, (best_fit(pooled), closest_pair(pooled), outlier(pooled)))
    return tuple(dict.fromkeys(name for standout in found for name in standout.names))

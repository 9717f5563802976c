"""Which of a study's cases an ensemble is learnt on, and which it is tested on."""

from dataclasses import dataclass, replace

import numpy as np

from stook.core.fit.independence import independent_groups
from stook.core.model.arrays import Mask
from stook.core.model.errors import StookError
from stook.core.model.studies.operations import Condition
from stook.core.model.viewing.conditions import chosen
from stook.core.storage.study import Study

from .methods import Trial

SAMPLE = 10_000
"""The most observed cases, and the most others, that weights are learnt or tested on."""
_OPPOSITE = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


@dataclass(frozen=True)
class Cases:
    """Some of a study's cases."""

    study: Study
    where: str = ""
    """Their condition in words, if they have one."""
    drawn_from: int = 0
    """How many cases they are a sample of; 0 if they are no sample."""


def split(study: Study, variable: str, trial: Trial) -> tuple[Cases, Cases | None, str]:
    """The cases to learn on, those to test on if any, and in words how many independent groups
    have observed cases among both."""
    given = [Condition.parse(text) if text else None for text in (trial.learn, trial.test)]
    if not (first := given[0] or given[1]):
        return sampled(study, variable, trial.seed), None, ""
    conditions = [one or replace(first, relation=_OPPOSITE[first.relation]) for one in given]
    observed = _observed(study, variable)
    learn, test = (_meeting(study, condition) for condition in conditions)
    if both := int((learn & test).sum()):
        raise StookError(
            f"The cases where {conditions[0].in_words} include {both:,} of those where "
            f"{conditions[1].in_words}. Weights can't be tested on cases that they were learnt on."
        )
    sides = []
    for cases, condition, use in zip((learn, test), conditions, ("learn", "test"), strict=True):
        where = f"where {condition.in_words}"
        if not (cases & observed).any():
            raise StookError(f'No case {where} has an observation of "{variable}" to {use} on.')
        sides.append(replace(sampled(study, variable, trial.seed, cases), where=where))
    groups = independent_groups(study.design, trial.independent)
    shared = np.intersect1d(groups.codes[learn & observed], groups.codes[test & observed])
    words = f"{len(shared):,} {groups.noun if len(shared) == 1 else groups.plural}"
    return sides[0], sides[1], words * bool(len(shared))


def sampled(study: Study, variable: str, seed: int = 0, cases: Mask | None = None) -> Cases:
    """Those of the `cases`, or of all, that have weight; of very many, a seeded sample."""
    weights, observed = study.design.weights, _observed(study, variable)
    kept = np.ones(len(observed), bool) if cases is None else cases.copy()
    if weights is not None and weights[kept].any():
        kept &= weights > 0
    simulated, random = kept & (study.outline(variable).part >= 0), np.random.default_rng(seed)
    thinned = False
    for rows in (np.flatnonzero(simulated & observed), np.flatnonzero(simulated & ~observed)):
        if len(rows) > SAMPLE:
            kept[rows], thinned = False, True
            kept[random.choice(rows, SAMPLE, replace=False)] = True
    return Cases(study if kept.all() else study.only(kept), "", int(simulated.sum()) * thinned)


def _observed(study: Study, variable: str) -> Mask:
    observed = np.zeros(len(study.design.cases), bool)
    observed[study.observations_of(variable)["case"].to_numpy()] = True
    return observed


def _meeting(study: Study, condition: Condition) -> Mask:
    cases, models = chosen(study.design, [condition])
    if not models.all():
        raise StookError(f'"{condition.name}" tells models apart, not cases.')
    return cases

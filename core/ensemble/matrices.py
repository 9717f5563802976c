"""What a study says about its models, reduced to the small matrices that weighting needs."""

from dataclasses import dataclass

import numpy as np

from stook.core.compute.work import Work
from stook.core.energy.observed import ErrorModel
from stook.core.fit.matched import Matched, is_observed, matched
from stook.core.fit.scoring import IN_WORDS, When
from stook.core.fit.seasons import whole_seasons
from stook.core.fit.when import whens
from stook.core.model.arrays import Ints, Mask
from stook.core.model.errors import StookError
from stook.core.model.studies.versions import lineages
from stook.core.storage.study import Study

from .methods import Trial
from .tally import Likeness, Tally
from .track_record import TrackRecord
from .trial import Cases, split


@dataclass(frozen=True)
class WeightingInputs:
    """What weighting starts from: the models, their likeness, and their record if observed."""

    models: tuple[str, ...]
    lineage: Ints
    """(models,), as `lineages` gives it."""
    set_aside: tuple[str, ...]
    """Models that lack so many cells that the others would have had few in common, or none."""
    patchy: tuple[str, ...]
    """Models that lack cells which others have, the most lacking first."""
    likeness: Likeness
    record: TrackRecord | None
    """None without observations."""
    when: When = "end"
    absent: tuple[str, ...] = ()
    """Models that were asked for, but have no value in that part of the season."""
    other_dates: int = 0
    """How many observations lie in other parts of the season."""
    test: TrackRecord | None = None
    """Of the cases that are kept for testing, of which no other field knows."""
    shared_groups: str = ""
    """The independent groups with cases both to learn and to test on, as in "3 years"."""
    drawn_from: int = 0
    """How many cases those that are learnt on are a sample of; 0 if they are no sample."""


def weighting_inputs(
    study: Study,
    variable: str,
    models: tuple[str, ...] | None,
    errors: ErrorModel,
    when: When | None,
    trial: Trial,
    *,
    work: Work,
) -> WeightingInputs:
    """Reduce a study to small matrices, for those of the `models` that simulate the variable.
    Without `when`, it takes the first of the variable's `whens`."""
    learn, test, shared_groups = split(study, variable, trial)
    slots = np.flatnonzero(np.isin(study.models, study.models if models is None else models))
    observed = is_observed(learn.study, variable)
    found = matched(learn.study, variable, errors, work=work) if observed else None
    chosen = when or whens(study.variable(variable), found)[0]
    other_dates = found.left_out_by(chosen) if found else 0
    found = found and found.during(chosen)
    found = found if found and found.present[:, slots].any() else None

    def tallied(cases: Cases, found: Matched | None, slots: Ints) -> Tally:
        tally = Tally(cases, found, chosen, trial)
        for summary in whole_seasons(cases.study, variable, errors, work=work):
            tally.enter(summary, slots)
        return tally

    tally = tallied(learn, found, slots)
    simulating, everywhere = tally.slots, np.concatenate(tally.present)
    part = f" {IN_WORDS[chosen]}" * (chosen != "all")
    if not len(simulating):
        raise StookError(f'None of the chosen models simulates "{variable}"{part}.')
    present = found.present[:, simulating] if found else everywhere[:, np.isin(slots, simulating)]
    kept = _sharing(present)
    if not kept.all():
        tally = tallied(learn, found, simulating[kept])
    lacking = (present.any(axis=1, keepdims=True) & ~present[:, kept]).sum(axis=0)
    patchy = tally.slots[np.argsort(-lacking, kind="stable")[: np.count_nonzero(lacking)]]
    tested = None
    if test:
        held = matched(test.study, variable, errors, work=work).during(chosen)
        if not (found and held.present[:, tally.slots].all(axis=1).any()):
            raise StookError(
                f'No case {(test if found else learn).where} has an observation of "{variable}"'
                f"{part} that every model has a value for."
            )
        tested = tallied(test, held, tally.slots).record(held.present[:, tally.slots])
    names = np.array(study.models, dtype=object)
    return WeightingInputs(
        tuple(names[tally.slots]),
        lineages(study.design.models.iloc[tally.slots]),
        tuple(names[simulating[~kept]]),
        tuple(names[patchy]),
        tally.likeness(int(everywhere.any(axis=1).sum())),
        tally.record(present),
        chosen,
        tuple(names[np.setdiff1d(slots, simulating)]),
        other_dates,
        tested,
        shared_groups,
        learn.drawn_from,
    )


def _sharing(present: Mask) -> Mask:
    """The models to keep: all, if they share half the cells; else so as to keep most models ×
    cells, where a model that is left alone counts for a tenth."""
    kept = np.ones(present.shape[1], bool)

    def shared() -> int:
        return int(present[:, kept].all(axis=1).sum())

    if 2 * shared() >= present.any(axis=1).sum():
        return kept
    options = [(shared() * (kept.sum() - 0.9), kept.copy())]
    while kept.sum() > 1 and not present[:, kept].all():
        lacking = ~present[:, kept]
        # A cell counts against the models that lack it, and the more the closer it is to shared.
        blame = 1 / np.maximum(lacking.sum(axis=1), 1) ** 2 @ lacking
        kept[np.flatnonzero(kept)[np.argmax(blame)]] = False
        options.append((shared() * (kept.sum() - 0.9), kept.copy()))
    return max(options, key=lambda option: option[0])[1]

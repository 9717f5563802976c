"""An ensemble as the tables that `stook weights` writes."""

from collections.abc import Iterable
from typing import Literal, get_args

import pandas as pd

from stook.core.compute.work import LOCAL, Work
from stook.core.energy.observed import PAPER, ErrorModel
from stook.core.fit.study_fit import other_dates, unmatched
from stook.core.fit.when import When
from stook.core.model.errors import StookError
from stook.core.model.words import quoted
from stook.core.storage.study import Study

from .calibration import CALIBRATED
from .matrices import Evidence
from .methods import METHODS
from .mixture import predictions
from .weighting import Ensemble, ensemble

Show = Literal["weights", "skill", "prediction"]


def study_ensemble(
    study: Study,
    errors: ErrorModel,
    when: When | None,
    seed: int,
    needs_observations: bool,
    *,
    work: Work = LOCAL,
) -> Ensemble:
    """The ensemble of all models, for a study of one variable."""
    (variable,) = study.variables
    weighted = ensemble(study, variable, None, errors, when, seed, work=work)
    if weighted.evidence.record is None and (needs_observations or weighted.evidence.other_dates):
        raise StookError(unmatched(variable, when))
    return weighted


def unused_dates(study: Study, weighted: Ensemble) -> list[str]:
    """`other_dates` for a `study_ensemble`."""
    (variable,) = study.variables
    return other_dates(variable, weighted.evidence.when, weighted.evidence.other_dates)


def omissions(found: Evidence) -> list[str]:
    """Sentences on the models and values that an ensemble leaves out."""
    shared, cells, noun = found.likeness.shared, found.likeness.cells, "simulated values"
    if found.record:
        shared, cells, noun = len(found.record.fold), found.record.cells, "observations"
    starts = (
        "Left out, with no value to compare: ",
        f"Set aside with no weight, for lacking too many of the {noun}: ",
        f"The weights rest on the {shared:,} of {cells:,} {noun} that every model has. To use "
        "more, leave out ",
    )
    models = found.absent, found.set_aside, found.patchy
    return [
        f"{start}{quoted(some, 12)}." for start, some in zip(starts, models, strict=True) if some
    ]


def ensemble_table(
    study: Study,
    weighted: Ensemble,
    show: Show,
    method: str | None,
    errors: ErrorModel = PAPER,
    *,
    work: Work = LOCAL,
) -> Iterable[pd.DataFrame]:
    """One table of a `study_ensemble`, in pieces that may still read the study.

    `method` keeps that method's rows only. A prediction without one uses the default.
    """
    (variable,) = study.variables
    if show not in get_args(Show):
        raise StookError(f'"{show}" is not one of the tables {", ".join(get_args(Show))}.')
    if method not in (None, CALIBRATED, *METHODS):
        raise StookError(f'"{method}" is not one of the methods {", ".join(weighted.methods)}.')
    if method and method not in weighted.methods:
        raise StookError(f'The method {method} needs observations of "{variable}".')
    if show == "prediction":
        mixture = weighted.mixture(method or weighted.methods[0])
        return predictions(study, variable, mixture, errors, work=work)
    if (show, method) == ("weights", CALIBRATED):
        raise StookError("The calibrated method has no weights. Show its prediction or its skill.")
    table = weighted.table() if show == "weights" else weighted.skill
    if table is None:
        raise StookError("Skill on left-out cases needs observations in two cases or more.")
    return [table[table["method"] == method] if method else table]

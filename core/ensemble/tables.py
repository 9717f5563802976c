"""An ensemble as the tables that `stook weights` writes."""

from collections.abc import Iterable
from typing import NamedTuple, get_args

import pandas as pd

from stook.core.compute.work import LOCAL, Work
from stook.core.energy.observed import ErrorModel
from stook.core.fit.scoring import When
from stook.core.fit.when import other_dates, unmatched
from stook.core.model.errors import StookError
from stook.core.model.words import quoted
from stook.core.storage.study import Study

from .matrices import WeightingInputs
from .methods import CALIBRATED, WEIGHTINGS, Show, Trial
from .mixture import predictions
from .subsets import Subsets, best_subsets
from .weighting import Ensemble, ensemble


class EnsembleTable(NamedTuple):
    pieces: Iterable[pd.DataFrame]
    """They may still read the study."""
    notes: list[str]
    """On what was left out."""
    ensemble: Ensemble
    subsets: Subsets | None = None
    """If the table is theirs."""


def ensemble_table(
    study: Study,
    show: Show,
    method: str | None,
    errors: ErrorModel,
    when: When | None,
    trial: Trial,
    needs_observations: bool,
    *,
    work: Work = LOCAL,
) -> EnsembleTable:
    """One table of the ensemble of all models, for a study of one variable.

    `method` keeps that method's rows only. A prediction without one uses the default.
    """
    (variable,) = study.variables
    weighted = ensemble(study, variable, None, errors, when, trial, work=work)
    found = weighted.inputs
    if found.record is None and (needs_observations or found.other_dates):
        raise StookError(unmatched(variable, when))
    notes = omissions(found) + other_dates(variable, found.when, 0 if when else found.other_dates)
    if show not in get_args(Show):
        raise StookError(f'"{show}" is not one of the tables {", ".join(get_args(Show))}.')
    if show == "subsets":
        best = best_subsets(weighted, work)
        return EnsembleTable([best.table()], notes, weighted, best)
    if method not in (None, CALIBRATED, *WEIGHTINGS):
        raise StookError(f'"{method}" is not one of the methods {", ".join(weighted.methods)}.')
    if method and method not in weighted.methods:
        raise StookError(f'The method {method} needs observations of "{variable}".')
    if show == "prediction":
        mixture = weighted.mixture(method or weighted.methods[0])
        pieces = predictions(study, variable, mixture, errors, work=work)
        return EnsembleTable(pieces, notes, weighted)
    if (show, method) == ("weights", CALIBRATED):
        raise StookError("The calibrated method has no weights. Show its prediction or its skill.")
    if show == "weights":
        table = weighted.table()
    elif weighted.reported:
        table = weighted.reported[0]
    else:
        plural = found.record.basis.plural if found.record else "cases"
        raise StookError(f"Skill on left-out cases needs observations in two {plural} or more.")
    return EnsembleTable([table[table["method"] == method] if method else table], notes, weighted)


def omissions(found: WeightingInputs) -> list[str]:
    """Sentences on the models and values that an ensemble leaves out."""
    shared, cells, noun = found.likeness.shared, found.likeness.cells, "simulated values"
    if found.record:
        shared, cells, noun = len(found.record.fold), found.record.cells, "observations"
    starts = (
        "Left out, with no value to compare: ",
        f"Set aside with no weight, for lacking too many of the {noun}: ",
    )
    models = found.absent, found.set_aside
    sentences = [
        f"{start}{quoted(some, 12)}." for start, some in zip(starts, models, strict=True) if some
    ]
    if found.patchy:
        most = found.patchy[: max(len(found.models) // 2, 1)]
        sentences.append(
            f"The weights rest on the {shared:,} of {cells:,} {noun} that every model has. To use "
            f"more, leave out {quoted(most, 12)}."
        )
    if (test := found.test) and len(test.fold) < test.cells:
        sentences.append(
            f"The test rests on the {len(test.fold):,} of {test.cells:,} observations that every "
            "model has."
        )
    return sentences

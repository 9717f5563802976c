"""Commands that judge and weight models by the observations."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from stook.core.ensemble.methods import CALIBRATED, WEIGHTINGS, Show, Trial
from stook.core.fit.scoring import Centre, Scoring, When

from .inputs import opened_study, reads_files
from .options import AssumedError, ObservationForm, Out, Seed, Variables
from .terminal import note, terminal_work, write_table

if TYPE_CHECKING:
    from stook.core.importing.study import Inputs

_When = Annotated[
    When | None,
    Option(help="The part of the season to judge on; by default its end, if that was observed."),
]
_Independent = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help='What is resampled or left out whole: "year", "site", "site-year", "block", "case" or '
        "a factor. By default it follows from the design.",
    ),
]


@reads_files
def fit(
    inputs: "Inputs",
    variables: Variables = None,
    by: Annotated[
        str | None,
        Option(
            metavar="NAME", help='Score apart by "case", "part of season", a factor or a covariate.'
        ),
    ] = None,
    when: _When = None,
    centre: Annotated[Centre, Option(help="What stands for a model's members.")] = "mean",
    threshold: Annotated[
        list[str] | None,
        Option(metavar="INDEX=X", help="Change a threshold, as in rrmse=15 or yield:rmse=0.5."),
    ] = None,
    intervals: Annotated[
        bool, Option("--intervals", help="Add 90% intervals for every index and its ranks.")
    ] = False,
    independent: _Independent = None,
    observed_as: ObservationForm = "paper",
    seed: Seed = 0,
    out: Out = None,
) -> None:
    """How well each model fits the observations."""
    from stook.core.energy.observed import ErrorModel
    from stook.core.fit.study_fit import study_fit

    errors, scoring = ErrorModel(observed_as), Scoring(None, centre, by, when, independent)
    with opened_study(inputs, variables) as study:
        table, notes = study_fit(
            study, errors, scoring, threshold or (), intervals, seed, work=terminal_work()
        )
    note(*notes)
    write_table([table], out)


@reads_files
def weights(
    inputs: "Inputs",
    variable: Annotated[str, Option(metavar="V", help="The variable to weight the models for.")],
    show: Annotated[
        Show, Option(help="Or the skill on left-out cases, the best subsets, or the prediction.")
    ] = "weights",
    method: Annotated[
        Literal[*WEIGHTINGS, CALIBRATED] | None,  # type: ignore[valid-type]
        Option(help="Only this method; a prediction is otherwise calibrated, given observations."),
    ] = None,
    when: _When = None,
    learn_on: Annotated[
        str | None,
        Option(metavar="CONDITION", help="Learn on these cases only, as in use=calibration."),
    ] = None,
    test_on: Annotated[
        str | None,
        Option(
            metavar="CONDITION", help="Score on these cases; by default, on those not learnt on."
        ),
    ] = None,
    independent: _Independent = None,
    observed_as: ObservationForm = "paper",
    assumed_error: AssumedError = 0,
    seed: Seed = 0,
    out: Out = None,
) -> None:
    """Weights for an ensemble of the models, and its calibrated prediction."""
    from stook.components.text.ensemble_findings import (
        about_calibration,
        about_signal,
        about_subset,
        about_trial,
        about_weights,
    )
    from stook.core.energy.observed import ErrorModel
    from stook.core.ensemble.tables import ensemble_table

    errors, observed = ErrorModel(observed_as, assumed_error), bool(inputs.observations)
    trial = Trial(learn_on, test_on, independent, seed)
    with opened_study(inputs, [variable]) as study:
        pieces, notes, weighted, best = ensemble_table(
            study, show, method, errors, when, trial, observed, work=terminal_work()
        )
        (unit,) = (each.unit for each in study.variables.values())
        notes += about_trial(weighted)
        if best:
            note(*about_subset(weighted, best, best.advised_size, unit), *notes)
        else:
            note(
                *about_calibration(weighted, unit),
                *about_signal(weighted),
                *about_weights(weighted),
                *notes,
            )
        write_table(pieces, out)

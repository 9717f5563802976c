"""Commands that judge and weight models by the observations."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from .inputs import opened_study, reads_files
from .options import AssumedError, ObservationForm, Out, Seed, Variables
from .terminal import note, terminal_work, write_table

if TYPE_CHECKING:
    from stook.core.importing.study import Inputs

When = Annotated[
    Literal["end", "early", "middle", "late", "all"] | None,
    Option(help="The part of the season to judge on; by default its end, if that was observed."),
]


@reads_files
def fit(
    inputs: "Inputs",
    variables: Variables = None,
    by: Annotated[
        str | None,
        Option(metavar="NAME", help='Score apart by "case", "part of season" or a covariate.'),
    ] = None,
    when: When = None,
    centre: Annotated[
        Literal["mean", "median"], Option(help="What stands for a model's members.")
    ] = "mean",
    threshold: Annotated[
        list[str] | None,
        Option(metavar="INDEX=X", help="Change a threshold, as in rrmse=15 or yield:rmse=0.5."),
    ] = None,
    intervals: Annotated[
        bool, Option("--intervals", help="Add 90% intervals for every index and its ranks.")
    ] = False,
    observed_as: ObservationForm = "paper",
    seed: Seed = 0,
    out: Out = None,
) -> None:
    """How well each model fits the observations."""
    from stook.core.energy.observed import ErrorModel
    from stook.core.fit.pairs import Scoring
    from stook.core.fit.study_fit import study_fit

    scoring = Scoring(centre=centre, by=by, when=when)
    with opened_study(inputs, variables) as study:
        table, notes = study_fit(
            study,
            ErrorModel(observed_as),
            scoring,
            threshold or (),
            intervals,
            seed,
            work=terminal_work(),
        )
    note(*notes)
    write_table([table], out)


@reads_files
def weights(
    inputs: "Inputs",
    variable: Annotated[str, Option(metavar="V", help="The variable to weight the models for.")],
    show: Annotated[
        Literal["weights", "skill", "subsets", "prediction"],
        Option(help="Or the skill on left-out cases, the best subsets, or the prediction."),
    ] = "weights",
    method: Annotated[
        Literal["equal", "dilution", "climwip", "stacking", "calibrated"] | None,
        Option(help="Only this method; a prediction is otherwise calibrated, given observations."),
    ] = None,
    when: When = None,
    observed_as: ObservationForm = "paper",
    assumed_error: AssumedError = 0,
    seed: Seed = 0,
    out: Out = None,
) -> None:
    """Weights for an ensemble of the models, and its calibrated prediction."""
    from stook.components.text import ensemble_findings as say
    from stook.core.energy.observed import ErrorModel
    from stook.core.ensemble.subsets import best_subsets
    from stook.core.ensemble.tables import ensemble_table, omissions, study_ensemble, unused_dates

    errors, work = ErrorModel(observed_as, assumed_error), terminal_work()
    with opened_study(inputs, [variable]) as study:
        weighted = study_ensemble(study, errors, when, seed, bool(inputs.observations), work=work)
        (unit,) = (each.unit for each in study.variables.values())
        left_out = [*omissions(weighted.evidence), *([] if when else unused_dates(study, weighted))]
        if show == "subsets":
            best = best_subsets(weighted, work)
            note(*say.about_subset(weighted, best, best.advised_size, unit), *left_out)
            return write_table([best.table()], out)
        tables = ensemble_table(study, weighted, show, method, errors, work=work)
        note(*say.about_calibration(weighted, unit), *say.about_weights(weighted), *left_out)
        return write_table(tables, out)

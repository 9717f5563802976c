"""Commands that judge and weight models by the observations."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from .inputs import opened_study, reads_files
from .options import AssumedError, ObservationForm, Out, Seed, Variables
from .terminal import note, terminal_work, write_table

if TYPE_CHECKING:
    from stook.core.importing import Inputs


@reads_files
def fit(
    inputs: "Inputs",
    variables: Variables = None,
    by: Annotated[
        str | None, Option(metavar="NAME", help='Score apart by "case" or by a covariate.')
    ] = None,
    centre: Annotated[
        Literal["mean", "median"], Option(help="What stands for a model's members.")
    ] = "mean",
    threshold: Annotated[
        list[str] | None, Option(metavar="INDEX=X", help="Change a threshold, as in rrmse=15.")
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
    from stook.core.fit.table import study_fit
    from stook.core.fit.verdicts import parse_thresholds

    thresholds, scoring = parse_thresholds(threshold or []), Scoring(centre=centre, by=by)
    with opened_study(inputs, variables) as study:
        table, notes = study_fit(
            study,
            ErrorModel(observed_as),
            scoring,
            thresholds,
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
        Option(
            help="Or the skill on left-out cases, the best subsets, or the weighted prediction."
        ),
    ] = "weights",
    method: Annotated[
        Literal["equal", "dilution", "climwip", "stacking"] | None,
        Option(help="Only this method; a prediction otherwise uses the one that is recommended."),
    ] = None,
    observed_as: ObservationForm = "paper",
    assumed_error: AssumedError = 0,
    seed: Seed = 0,
    out: Out = None,
) -> None:
    """Weights for an ensemble of the models, by four methods."""
    from stook.components.ensemble_sentences import about_subset, about_weights
    from stook.core.energy.observed import ErrorModel
    from stook.core.ensemble.subsets import best_subsets
    from stook.core.ensemble.tables import study_weights

    errors, observed = ErrorModel(observed_as, assumed_error), bool(inputs.observations)
    with opened_study(inputs, [variable]) as study:
        (variable,) = study.variables
        table = "weights" if show == "subsets" else show
        tables, weighted = study_weights(
            study, variable, table, method, errors, seed, observed, work=terminal_work()
        )
        if show == "subsets":
            best, unit = best_subsets(weighted), study.variables[variable].unit
            note(*about_subset(weighted, best, best.usual_size, unit))
            return write_table([best.table()], out)
        note(*about_weights(weighted))
        return write_table(tables, out)

"""The command that compares models with each other."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Option

from stook.core.model.errors import UnsharedError

from .inputs import opened_study, reads_files
from .options import AssumedError, ObservationForm, Out, Variables
from .terminal import note, terminal_work, write_table

if TYPE_CHECKING:
    import pandas as pd

    from stook.core.compute.work import Work
    from stook.core.energy.observed import ErrorModel
    from stook.core.importing.study import Inputs
    from stook.core.storage.study import Study


@reads_files
def compare(
    inputs: "Inputs",
    variables: Variables = None,
    fair: Annotated[bool, Option("--fair", help="Use the estimator that is unbiased.")] = False,
    pooled: Annotated[bool, Option("--pooled", help="One row a pair, over all the cases.")] = False,
    observed_as: ObservationForm = "paper",
    assumed_error: AssumedError = 0,
    out: Out = None,
) -> None:
    """The energy distance between every two models, and to the observations."""
    from stook.components.text.omissions import about_rows
    from stook.core.energy.distance_table import pair_distances
    from stook.core.energy.observed import ErrorModel

    errors, work = ErrorModel(observed_as, assumed_error), terminal_work()
    with opened_study(inputs, variables) as study:
        if pooled:
            write_table(_pooled(study, errors, fair, work), out)
            return
        tables = (
            pair_distances(
                study,
                name,
                errors,
                fair,
                work=work,
                covered=lambda coverage: note(*about_rows(coverage)),
            )
            for name in study.variables
        )
        write_table(itertools.chain.from_iterable(tables), out)


def _pooled(
    study: "Study", errors: "ErrorModel", fair: bool, work: "Work"
) -> Iterator["pd.DataFrame"]:
    """Each variable's pooled distances. A note says what they are over, and what they lack."""
    from stook.components.text.omissions import about_models
    from stook.components.text.sentences import counted
    from stook.core.energy.distance_table import pooled_comparison, pooled_table

    for name in study.variables:
        try:
            spec, covered, comparison = pooled_comparison(study, name, errors, work=work)
            distances = comparison.pooled(fair, intervals=False)
        except UnsharedError as error:
            if len(study.variables) == 1:
                raise
            note(f'"{name}" is left out. {error}')
            continue
        when = "at the end of the season" if spec.when == "end" else "day by day"
        weights = comparison.weighted_by and f", weighted by {comparison.weighted_by}"
        note(f'"{name}" is pooled {when} over {counted(comparison.count(), "case")}{weights}.')
        note(*about_models(covered, spec, distances))
        yield pooled_table(name, distances)

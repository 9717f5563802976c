"""The command that compares models with each other."""

import itertools
from typing import TYPE_CHECKING, Annotated

from typer import Option

from .inputs import opened_study, reads_files
from .options import AssumedError, ObservationForm, Out, Variables
from .terminal import note, terminal_work, write_table

if TYPE_CHECKING:
    from stook.core.importing.study import Inputs


@reads_files
def compare(
    inputs: "Inputs",
    variables: Variables = None,
    fair: Annotated[bool, Option("--fair", help="Use the estimator that is unbiased.")] = False,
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

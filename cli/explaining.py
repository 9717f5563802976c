"""The command that explains why the models differ."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from .inputs import opened_study, reads_files
from .options import ObservationForm, Out
from .terminal import note, terminal_work, write_table

if TYPE_CHECKING:
    from stook.core.importing.study import Inputs

Show = Literal[
    "groups", "response", "change", "sources", "parameters", "traits", "versions", "errors"
]


@reads_files
def explain(
    inputs: "Inputs",
    variable: Annotated[str, Option(metavar="V", help="The variable to explain.")],
    show: Annotated[
        Show | None,
        Option(help="By default what separates the groups, or the response with --against."),
    ] = None,
    against: Annotated[
        str | None, Option(metavar="NAME", help="The covariate or factor of a response.")
    ] = None,
    day: Annotated[
        int | None, Option(help="A day of the season; by default its end, or else its mean.")
    ] = None,
    observed_as: ObservationForm = "paper",
    out: Out = None,
) -> None:
    """Why the models differ, and under which conditions."""
    from stook.core.energy.observed import ErrorModel

    from .explanations import TABLES, Request

    show = show or ("response" if against else "groups")
    variables = None if show == "errors" else [variable]
    opening = show not in ("response", "change", "sources")
    with opened_study(inputs, variables, opening=opening) as study:
        request = Request.of(
            study, variable, day, ErrorModel(observed_as), against, terminal_work()
        )
        table, findings = TABLES[show](request)
    note(*findings)
    write_table([table], out)

"""The options that give a view of a study: filter, spread over, and change from a baseline."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from typer import Option

from stook.core.model.studies.operations import Operations

from .terminal import note

if TYPE_CHECKING:
    from stook.core.importing.study import Inputs
    from stook.core.storage.study import Study


def with_view(
    inputs: "Inputs",
    where: Annotated[
        list[str] | None,
        Option(
            metavar="CONDITION",
            help='Only these cases or models: site=A,B or "temperature>=25"; may be repeated.',
        ),
    ] = None,
    members_over: Annotated[
        list[str] | None,
        Option(metavar="FACTOR", help="Make this factor's levels members; may be repeated."),
    ] = None,
    baseline: Annotated[
        str | None,
        Option(metavar="FACTOR=LEVEL", help="Take changes from this level: scenario=historical."),
    ] = None,
) -> "Inputs":
    return replace(inputs, view=Operations.parse(where or (), members_over or (), baseline))


def viewed(study: "Study", asked: Operations, opening: bool = True) -> "Study":
    """Return the view, and print what it is. Without `opening`, the study's own filter is off."""
    from stook.core.model.studies.opening import with_opening

    view = study.under(with_opening(asked, study.design.opens_with if opening else ()))
    if view.operations:
        note(view.operations.caption, *view.notes)
    for unasked in [c for c in view.operations.where if c not in asked.where]:
        note(f'The study opens with {unasked}; --where "{unasked.name}=*" keeps every level.')
    return view

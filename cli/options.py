"""The options that several commands take."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import platformdirs
from typer import Argument, Option

from .terminal import writes

HOME = platformdirs.user_data_path("stook", appauthor=False)
Command: TypeAlias = Callable[..., object]
Column = Annotated[str | None, Option(metavar="NAME", help="If its name is not a usual one.")]
Dates = Annotated[
    Literal["day-first", "month-first"] | None, Option(help="For dates like 03/04/2020.")
]
Decimal = Annotated[Literal["point", "comma"] | None, Option(help="For numbers like 1,234.")]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="Of text that is not Unicode, such as windows-1250.")
]
Files = Annotated[
    list[Path] | None,
    Argument(metavar="FILE...", help="Model outputs in any format, folders, zips or an export."),
]
Variables = Annotated[
    list[str] | None, Option("--variable", metavar="V", help="Only this variable; may be repeated.")
]
Out = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Write a .csv or .xlsx file, not standard output.",
        callback=writes(".csv", ".xlsx", ".txt"),
    ),
]
Seed = Annotated[int, Option(min=0, help="Seed of the random steps.")]
WorkspaceFolder = Annotated[
    Path, Option("--workspace", envvar="STOOK_WORKSPACE", metavar="DIR", help="Where data is kept.")
]
ObservationForm = Annotated[
    Literal["paper", "gaussian", "median", "replicates"],
    Option(help="paper is a Gaussian at the end of the season, and the median within it."),
]
AssumedError = Annotated[
    float, Option(min=0, metavar="PERCENT", help="The observations' sd where none was measured.")
]


def sharing(build: Callable[..., object]) -> Callable[[Command], Command]:
    """Give a command the arguments of `build` in place of its first, which is their result."""
    shared = inspect.signature(build).parameters

    def decorate(command: Command) -> Command:
        own = list(inspect.signature(command).parameters.values())[1:]

        @functools.wraps(command, assigned=("__name__", "__doc__"))
        def building(**options: object) -> object:
            return command(build(**{name: options.pop(name) for name in shared}), **options)

        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*shared.values(), *own)]
        building.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return building

    return decorate

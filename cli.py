"""The `stook` command. Each command imports what it needs, so that `--help` is instant."""

import functools
import inspect
import itertools
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import platformdirs
import typer
from typer import Argument, Option

from stook.core.errors import StookError

if TYPE_CHECKING:
    from pandas import DataFrame

    from stook.core.importing import Inputs
    from stook.core.study import Study
    from stook.core.work import Work

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

HOME = platformdirs.user_data_path("stook", appauthor=False)

Files = Annotated[
    list[Path], Argument(metavar="FILE...", help="Model outputs in any format, folders or zips.")
]
Variables = Annotated[
    list[str] | None, Option("--variable", metavar="V", help="Only this variable; may be repeated.")
]
Out = Annotated[
    Path | None, Option(metavar="FILE", help="Write a .csv or .xlsx file, not standard output.")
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


def _inputs(
    files: Files,
    observations: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Field observations; may be repeated.")
    ] = None,
    cases: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Covariates of the cases.")
    ] = None,
    mapping: Annotated[
        Path | None, Option(metavar="FILE", help="Choices saved from the import screen.")
    ] = None,
    names: Annotated[
        str | None, Option(metavar="PATTERN", help="What paths tell: {model}/{case}/run_{member}")
    ] = None,
    unit: Annotated[
        list[str] | None, Option(metavar="V=UNIT", help="For values whose file states no unit.")
    ] = None,
    dates: Annotated[
        Literal["day-first", "month-first"] | None, Option(help="For dates like 03/04/2020.")
    ] = None,
    decimal: Annotated[
        Literal["point", "comma"] | None, Option(help="For numbers like 1,234.")
    ] = None,
) -> "Inputs":
    from stook.core.importing import Inputs, Mapping, read_mapping

    choices = read_mapping(mapping) if mapping else Mapping()
    choices = choices.amended(names, unit or (), dates, decimal)
    return Inputs(files, observations or (), cases or (), choices)


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the arguments of `_inputs` in place of its first, which is their result."""
    shared = inspect.signature(_inputs).parameters
    own = list(inspect.signature(command).parameters.values())[1:]

    @functools.wraps(command, assigned=("__name__", "__doc__"))
    def reading(**options: object) -> None:
        command(_inputs(**{name: options.pop(name) for name in shared}), **options)  # type: ignore[arg-type]

    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*shared.values(), *own)]
    reading.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return reading


@contextmanager
def opened_study(inputs: "Inputs", variables: list[str] | None = None) -> Iterator["Study"]:
    """The files as a study in a temporary folder."""
    from stook.core.importing import import_study

    with tempfile.TemporaryDirectory(prefix="stook-") as folder:
        inputs = replace(inputs, variables=variables or ())
        study, report = import_study(Path(folder), inputs, work=terminal_work())
        for remark in report.remarks():
            note(remark)
        yield study


@app.callback(invoke_without_command=True)
def stook(context: typer.Context) -> None:
    """Compare, judge and weight crop models, and forecast regional yields."""
    if context.invoked_subcommand is None:
        app(["serve"])


@app.command()
def serve(
    host: Annotated[str, Option(envvar="STOOK_HOST")] = "127.0.0.1",
    port: Annotated[int, Option(envvar="STOOK_PORT", min=0, max=65535)] = 8050,
    workspace: WorkspaceFolder = HOME,
    browser: Annotated[bool, Option(help="Open the dashboard in a browser.")] = True,
) -> None:
    """Run the dashboard. This is what `stook` alone does."""
    from stook import app as dashboard

    dashboard.serve(host, port, workspace, browser)


@app.command()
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
    from stook.core.energy.observed import ErrorModel
    from stook.core.energy.pairs import pair_distances

    errors, work = ErrorModel(observed_as, assumed_error), terminal_work()
    with opened_study(inputs, variables) as study:
        tables = (pair_distances(study, v, errors, fair, work=work) for v in study.variables)
        write_table(itertools.chain.from_iterable(tables), out)


@app.command()
@reads_files
def convert(inputs: "Inputs", variables: Variables = None, out: Out = None) -> None:
    """Any model's files as one tidy table, with common names and units."""
    from stook.core.importing import tidy_rows

    with opened_study(replace(inputs, needs_simulations=False), variables) as study:
        write_table(tidy_rows(study, work=terminal_work()), out)


@app.command("import")
@reads_files
def import_(
    inputs: "Inputs",
    name: Annotated[str, Option(help="Of the new study; by default, the first file's.")] = "",
    into: Annotated[str, Option(metavar="STUDY", help="Add to this study, by name or id.")] = "",
    replacing: Annotated[
        bool,
        Option("--replace", help="Replace the study's models and observations of the same name."),
    ] = False,
    variables: Variables = None,
    workspace: WorkspaceFolder = HOME,
) -> None:
    """Import files into the dashboard's workspace, without uploading them."""
    from stook.core.importing.shelving import import_into, study_id
    from stook.core.workspace import open_workspace

    opened = open_workspace(workspace)
    inputs = replace(inputs, variables=variables or (), replacing=replacing)
    name = name or inputs.files[0].resolve().stem
    id, report = import_into(
        opened, inputs, name, into and study_id(opened, into), work=terminal_work()
    )
    for remark in report.remarks():
        note(remark)
    print(id)


def note(message: str) -> None:
    print(message, file=sys.stderr)


def terminal_work() -> "Work":
    """Work that reports on standard error once it has taken a while."""
    from stook.core.work import Work

    last = time.monotonic()

    def progress(label: str, share: float) -> None:
        nonlocal last
        if time.monotonic() - last > 2:
            last = time.monotonic()
            note(f"{label}: {share:.0%}")

    return Work(progress=progress)


def write_table(pieces: Iterable["DataFrame"], out: Path | None) -> None:
    """Write a table that comes in pieces. A failure leaves an existing file as it was."""
    import pandas as pd

    from stook.core.files import replacing
    from stook.core.tables import write_csv, write_workbook

    if out is None:
        write_csv(pieces, sys.stdout.buffer)
        sys.stdout.flush()
        return
    # A device or a link, such as /dev/stdout, must be written through, not replaced.
    special = out.is_symlink() or (out.exists() and not out.is_file())
    with out.open("wb") if special else replacing(out) as stream:
        if out.suffix.lower() == ".xlsx":
            write_workbook({"Stook": pd.concat(pieces)}, stream)
        else:
            write_csv(pieces, stream)


def main() -> None:
    try:
        app()
    except StookError as error:
        note(f"stook: {error}")
        sys.exit(2)
    except OSError as error:
        note(f"stook: {error.filename}: {error.strerror}." if error.filename else f"stook: {error}")
        sys.exit(2)

"""The `stook` command. Each command imports what it needs, so that `--help` is instant."""

import itertools
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import platformdirs
import typer
from typer import Argument, Option

from stook.core.errors import StookError

if TYPE_CHECKING:
    from pandas import DataFrame

    from stook.core.study import Study
    from stook.core.work import Work

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

HOME = platformdirs.user_data_path("stook", appauthor=False)

Files = Annotated[
    list[Path], Argument(metavar="FILE...", help="Model outputs in any format, folders or zips.")
]
Observations = Annotated[
    list[Path] | None, Option(metavar="FILE", help="Field observations; may be repeated.")
]
Cases = Annotated[list[Path] | None, Option(metavar="FILE", help="Covariates of the cases.")]
Mapping = Annotated[
    Path | None, Option(metavar="FILE", help="Choices saved from the import screen.")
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
def compare(
    files: Files,
    observations: Observations = None,
    cases: Cases = None,
    variables: Variables = None,
    mapping: Mapping = None,
    fair: Annotated[bool, Option("--fair", help="Use the estimator that is unbiased.")] = False,
    observed_as: ObservationForm = "paper",
    assumed_error: AssumedError = 0,
    out: Out = None,
) -> None:
    """The energy distance between every two models, and to the observations."""
    from stook.core.energy.observed import ErrorModel
    from stook.core.energy.pairs import pair_distances

    errors, work = ErrorModel(observed_as, assumed_error), terminal_work()
    with opened_study(files, observations, cases, mapping, variables) as study:
        tables = (pair_distances(study, v, errors, fair, work=work) for v in study.variables)
        write_table(itertools.chain.from_iterable(tables), out)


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


@contextmanager
def opened_study(
    files: Sequence[Path],
    observations: Sequence[Path] | None,
    cases: Sequence[Path] | None,
    mapping: Path | None,
    variables: Sequence[str] | None = None,
) -> Iterator["Study"]:
    """The files as a study in a temporary folder."""
    from stook.core.importing import import_study

    with tempfile.TemporaryDirectory(prefix="stook-") as folder:
        yield import_study(
            Path(folder), files, observations or (), cases or (), work=terminal_work()
        )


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

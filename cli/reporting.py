"""The command that writes a study's report."""

import shlex
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from .inputs import reads_files
from .options import Variables
from .terminal import note, output, terminal_work, writes

if TYPE_CHECKING:
    from stook.core.importing.study import Inputs


@reads_files
def report(
    inputs: "Inputs",
    out: Annotated[
        Path,
        Option(
            metavar="FILE",
            help="The report (.html), or its tables (.xlsx).",
            callback=writes(".html", ".htm", ".xlsx"),
        ),
    ],
    variables: Variables = None,
    title: Annotated[str, Option(help="By default, the first file's name.")] = "",
    view: Annotated[
        str, Option(metavar="QUERY", help="Choices, as after the ? in a page's address.")
    ] = "",
) -> None:
    """Findings, charts, tables and methods, in one file that opens offline."""
    from stook.components.selection import Selection
    from stook.core.workspace.given_study import export_as_base
    from stook.core.workspace.studies import import_into
    from stook.core.workspace.workspace import open_workspace
    from stook.pages.report.page import HTML, WORKBOOK, report_file
    from stook.pages.shared.bar import asking

    with tempfile.TemporaryDirectory(prefix="stook-", ignore_cleanup_errors=True) as folder:
        workspace, work = open_workspace(Path(folder)), terminal_work()
        title = title or inputs.title
        with export_as_base(inputs, work) as given:
            id, imported = import_into(workspace, given, title, work=work)
        note(*imported.remarks())
        names = [workspace.study(id).variable(name).name for name in variables or ()]
        selection = asking(Selection(view.rpartition("?")[2]), inputs.view).changed(study=id)
        if names:
            selection = selection.changed(variable=names[0], also=names[1:])
        name = WORKBOOK if out.suffix.lower() == ".xlsx" else HTML
        content = report_file(
            workspace, selection, name, shlex.join(["stook", *sys.argv[1:]]), work
        )
    with output(out) as stream:
        stream.write(content)

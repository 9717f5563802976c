"""Report: the other study pages, as they stand for this selection, in one file."""

import json
import shlex
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import date
from importlib.metadata import version
from typing import TypeVar
from urllib.parse import parse_qs

from ..components.document import document
from ..components.methods_text import paragraph
from ..components.panels import Card, Chart, Findings, Heading, Notice, Panel, Table, Waiting
from ..components.references import cited_in
from ..components.selection import Selection
from ..components.sentences import counted, listed
from ..components.view import Page, View
from ..components.workbook import workbook
from ..core import demo
from ..core.errors import StookError
from ..core.provenance import MAPPING, mappings, recorded
from ..core.work import LOCAL, Work
from ..core.workspace import Workspace
from . import ensemble, fit, season, similarity
from .scope import Scope, study_scope

R = TypeVar("R")

HTML, WORKBOOK = "stook-report.html", "stook-tables.xlsx"
_MOST_VARIABLES = 6
_SHEET_ROWS, _ATTACHED_ROWS = 50_000, 5_000
"""Where a sheet is cut: in the workbook, and in its copy inside the report."""


def show(view: View) -> None:
    if (scope := study_scope(view)) is None:
        return
    others = [name for name in scope.study.leading_variables() if name != scope.variable.name]
    also = (
        view.multiselect("also", "Also report on", others, most=_MOST_VARIABLES) if others else []
    )
    variables = [scope.variable.name, *also]
    views = _views(view, scope, variables)
    sections = {heading: each.panels for heading, each in views.items()}
    panels = [panel for section in sections.values() for panel in section]
    closing = _closing(view, scope, variables, views.values())
    if waiting := next((panel for panel in panels if isinstance(panel, Waiting)), None):
        view.add(Waiting(waiting.job), *closing)
        return

    summary: list[Panel] = [
        replace(panel, id=f"{panel.id}-{number}", title=panel.title.replace("Findings", heading, 1))
        for number, (heading, section) in enumerate(sections.items())
        for panel in section
        if isinstance(panel, Findings)
    ]
    evidence = {
        heading: [panel for panel in section if not isinstance(panel, Findings)]
        for heading, section in sections.items()
    }
    whole = {"Findings": summary} | evidence | {"Methods and reproduction": closing}

    def report() -> str:
        subtitle = (
            f"{listed(variables, 9)} · {counted(len(scope.models), 'model')} · {date.today()}"
        )
        return document(
            scope.entry.name, subtitle, whole, {WORKBOOK: workbook(whole, _ATTACHED_ROWS)}
        )

    def tables() -> bytes:
        return workbook(whole, _SHEET_ROWS)

    view.download(HTML, "Download the report", report, where="files")
    view.download("report.html", "Open it to print", report, where="files", inline=True)
    view.download(WORKBOOK, "All tables for Excel", tables, where="files")
    kinds = Counter(type(panel) for panel in panels)
    caption = (
        f"One file that opens offline, with the findings and methods below, "
        f"{counted(kinds[Chart], 'chart')} and {counted(kinds[Table], 'table')}. "
        "It follows the choices that you made on the other pages."
    )
    view.add(Card("files", "Your report is ready", None, caption), *summary, *closing)


def _views(view: View, scope: Scope, variables: list[str]) -> dict[str, View]:
    """Season shows the first daily variable if none of those asked for is daily."""
    daily = [name for name in scope.study.leading_variables() if scope.study.variables[name].clock]
    seasons = [name for name in variables if name in daily] or daily[:1]
    views = {}
    for page in (similarity.PAGE, season.PAGE, fit.PAGE, ensemble.PAGE):
        for variable in seasons if page is season.PAGE else variables:
            selection = view.selection.changed(study=scope.entry.id, variable=variable)
            views[f"{page.title}: {variable}"] = View(page, view.workspace, selection)
    return views


def _closing(view: View, scope: Scope, variables: list[str], views: Iterable[View]) -> list[Panel]:
    pages: dict[str, dict[str, list[Panel]]] = {}
    for each in views:
        pages.setdefault(each.page.title, {})[str(each.values["variable"])] = each.panels
    methods = "\n".join(filter(None, map(paragraph, pages.values())))
    inputs = recorded(scope.study)
    choices = view.selection.changed(study=None, variable=None, also=None).query()

    command = ["stook", "report"]
    given = inputs["file"].str.split("/").str[0]  # a folder or zip stands for its files
    for option, name in dict.fromkeys(zip(inputs["option"], given, strict=True)):
        command += [f"--{option}", name] if option else [name]
    command += [word for name in variables for word in ("--variable", name)]
    corrections = mappings(scope.study)
    command += [*(["--mapping", MAPPING] if corrections else []), "--title", scope.entry.name]
    command += [*(["--view", choices] if choices else []), "--out", "report.html"]
    options = "; ".join(f"{key} = {listed(v, 99)}" for key, v in parse_qs(choices).items())
    typed = view.workspace.command if isinstance(view.workspace, _Patient) else None
    facts = [
        f"Stook {version('stook')}",
        f"Study content (SHA-256): {scope.study.digest}",
        f"Options: {options or 'the defaults'}",
        *(f"Import choices ({MAPPING}): {json.dumps(m, ensure_ascii=False)}" for m in corrections),
        f"Command: {typed or shlex.join(command)}",
    ]
    about = (
        [Notice("About the demo", demo.ABOUT, "prose", "demo")] if scope.entry.id == demo.ID else []
    )
    return [
        Notice("Methods", methods, "prose", "methods"),
        Notice("References", "\n".join(cited_in(methods)), "prose", "references"),
        *about,
        Notice("What reproduces this", "\n".join(facts), "prose", "reproduction"),
        Table(
            "inputs",
            "Input files",
            "Files with the same SHA-256 hashes, imported with the same choices, give this study.",
            inputs,
            {"file": Heading("File"), "sha256": Heading("SHA-256")},
        ),
    ]


@dataclass(frozen=True)
class _Patient(Workspace):
    """For a command, which waits for its results where a page would start a job."""

    terminal: Work = LOCAL
    command: str = ""

    def result(self, function: Callable[..., R], *args: object, patience: float = 1.0) -> R:
        return function(*args, work=self.work(self.terminal.progress))


def report_file(
    workspace: Workspace, selection: Selection, name: str, command: str, work: Work
) -> bytes:
    """The file `HTML` or `WORKBOOK`, as the page would give it."""
    view = View(PAGE, _Patient(workspace.root, terminal=work, command=command), selection)
    if name not in view.files:
        raise StookError(" ".join(p.text for p in view.panels if isinstance(p, Notice)))
    content = view.files[name].make()
    return content.encode() if isinstance(content, str) else bytes(content)


PAGE = Page("report", "Report", show, of_study=True)

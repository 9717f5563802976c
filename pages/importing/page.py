"""The import screen: what was recognised in an upload, to correct before it becomes a study."""

from dataclasses import replace
from typing import cast

import pandas as pd
from dash import html

from stook.components.selection import Selection, link
from stook.components.ui.context import current_workspace, navigate, refresh
from stook.components.ui.elements import Card, Notice, Table, Waiting
from stook.components.ui.view import Page, View
from stook.components.ui.widgets import drop_zone, link_button
from stook.core.importing.study import Mapping, Report, mapping_edits
from stook.core.importing.study.report import Group
from stook.core.storage.export import is_export
from stook.core.tables.cells import DateOrder, Decimal
from stook.core.tables.encoding import CODE_PAGES
from stook.core.workspace.export import restore_upload
from stook.core.workspace.life_cycle import preview
from stook.core.workspace.studies import StudyUpload
from stook.core.workspace.workspace import Workspace
from stook.pages.shared import uploads
from stook.pages.shared.forms import Click
from stook.pages.studies.page import FORMATS, page_button

from .editors import FORM, KINDS, edited, names_editor, table_editor
from .report import show_problem, show_summary

_ANSWERS = {
    "dates": {"day-first": "Day first", "month-first": "Month first"},
    "decimal": {"point": "Decimal point", "comma": "Decimal comma"},
    "encoding": CODE_PAGES,
}
"""To the questions that an import can ask. They stand in the address."""
_ZONES = {
    "files": ("Model outputs", FORMATS),
    "observations": ("Observations", "Read as field observations, whatever the files are named."),
    "cases": ("Attributes of cases", "One row a case, with such columns as rain or scenario."),
    "members": ("Parameters", "One row a member of a model, and a column a parameter."),
    "models": ("Traits of models", "One row a model, with such columns as family or version."),
    "mapping": ("A mapping", "Corrections, downloaded from an earlier import."),
}
_REMARKS = {
    "observations": "(observations)",
    "cases": "(cases)",
    "members": "(parameters)",
    "models": "(traits)",
    "mapping": "(corrections)",
}


def show(view: View) -> None:
    selection, workspace = view.selection, view.workspace
    if job_id := selection.text("job"):
        _saving(view, job_id)
        return
    target = workspace.studies.get(selection.text("into")) if selection.text("into") else None
    upload = _upload(workspace, selection)
    if not (upload.batch and upload.paths()):
        view.add(_zones(f"Add to {target.name}" if target else "New study"))
        return
    if target:
        view.toggle("mode", "Same model or observations", {"add": "Add to", "replace": "Replace"})
    for key in filter(selection.text, _ANSWERS):  # an answer stays in sight, to be changed
        control = view.toggle if len(_ANSWERS[key]) == 2 else view.select
        control(key, key.capitalize(), _ANSWERS[key])
    view.controls["toolbar"].append(FORM.button("Discard", "discard", "danger"))
    if any(file.is_file() and is_export(file) for file in upload.dropped("files")):
        restoring = FORM.button("Restore", "restore", "primary")
        caption = "It becomes a new study, or forecast data set, of your own."
        view.add(Card("export", "A file that Stook exported", restoring, caption))
        uploads.uploaded_files(view, upload.batch, _REMARKS)
        return
    if upload.dropped("mapping"):
        view.controls["toolbar"].append(FORM.button("Undo all corrections", "reset"))
    with view.section("check"):
        report = uploads.previewed(view, _corrected(upload, selection), patience=2)
        view.download("mapping.json", "Download mapping", report.mapping.to_json)
        if report.problem:
            show_problem(view, report)
        else:
            show_summary(view, report, target.name if target else None)
        _editors(view, report)
    uploads.uploaded_files(view, upload.batch, _REMARKS)
    view.add(_zones("Add more files"))


def _upload(workspace: Workspace, selection: Selection) -> StudyUpload:
    batch, into, mode = map(selection.text, ("batch", "into", "mode"))
    return StudyUpload(workspace, batch, into, replacing=mode == "replace")


def _corrected(upload: StudyUpload, selection: Selection) -> StudyUpload:
    """Return the upload as it is now, with its own mapping and the answers in the address."""
    dates, decimal, encoding = (
        selection.one_of(key, options, "") or None for key, options in _ANSWERS.items()
    )
    answers = Mapping(
        dates=cast(DateOrder, dates), decimal=cast(Decimal, decimal), encoding=encoding
    )
    return replace(upload, mapping=upload.kept_mapping().overlaid(answers)).stamped()


def _zones(title: str) -> Card:
    zones = [drop_zone(name, hint, folder) for folder, (name, hint) in _ZONES.items()]
    return Card("zones", title, html.Div(zones, className="import-zones"))


def _saving(view: View, job_id: str) -> None:
    job = view.workspace.jobs.get(job_id)
    if job.state != "done":
        view.add(Waiting(job))
        if not job.active:
            view.controls["toolbar"].append(link_button("Back to the preview", link(job=None)))
        return
    entry = (store := view.workspace.store_of(job.result)).get(job.result)
    view.add(Notice(f'"{entry.name}" is saved', "Its files are kept with it, as they came."))
    page = "overview?study=" if store.noun == "study" else "forecast?data="
    buttons = [
        page_button(f"Open the {store.noun}", page + entry.id, "primary"),
        page_button("All studies", "studies"),
    ]
    view.controls["notice"].append(html.Div(buttons, className="import-row"))


def _chosen(report: Report, selection: Selection) -> Group | None:
    """Return the tables to correct: those in the address, or else those with the problem."""
    groups = {str(at): group for at, group in enumerate(report.groups)}
    at_fault = (
        at for at, group in groups.items() if group.first.startswith(report.culprit or "\0")
    )
    return groups.get(selection.one_of("table", groups, next(at_fault, None)))


def _editors(view: View, report: Report) -> None:
    if group := _chosen(report, view.selection):
        frame = pd.DataFrame(
            {
                "First file": [g.first for g in report.groups],
                "Files": [g.count for g in report.groups],
                "Format": [g.format for g in report.groups],
                "Holds": [KINDS[g.kind] for g in report.groups],
                "Columns": [", ".join(g.header[:12]) for g in report.groups],
            }
        )
        help = "Files with the same format and columns are read alike. Click one to correct it."
        links = [link(table=at) for at in range(len(frame))]
        marked = [g is group for g in report.groups]
        caption = "Click a row to correct it below." * (len(frame) > 1)
        view.add(Table("tables", "What was recognised", help, frame, {}, links, marked, caption))
        editor, caption = table_editor(group, report.mapping), "Click a shaded cell to change it."
        # A click on a row presses its button, so that what was typed for this table is kept.
        buttons = [
            FORM.button("", f"table {at}", **{"data-row-link": row_link})
            for at, row_link in enumerate(links)
        ]
        content = html.Div([editor, html.Div(buttons, hidden=True)])
        view.add(Card("table", f"How to read {group.first}", content, caption))
    if any(report.names.values()):
        caption = "Click a shaded cell to rename a case, variable or model. Equal names merge."
        view.add(Card("names", "Names and units", names_editor(report), caption))


def _act(click: Click) -> None:
    upload = _upload(workspace := current_workspace(), click.selection)
    match click.action:
        case "discard":
            workspace.uploads.discard(upload.batch)
            navigate("studies")
        case "reset":
            upload.keep_mapping(Mapping())
        case "restore":
            job = workspace.submit(
                restore_upload, workspace, upload.batch, title="Restoring an export"
            )
            navigate(link(job=job.id))
        case _:
            _apply(_corrected(upload, click.selection), click)
    refresh()


def _apply(upload: StudyUpload, click: Click) -> None:
    """Keep the corrections that the screen holds and, if that was the click, save the study."""
    if (report := upload.workspace.peek(preview, upload)) is None:
        return  # the screen is out of date
    mapping = _mapping_after(click, report)
    if changed := mapping != report.mapping:
        upload.keep_mapping(mapping)
        upload = _corrected(upload, click.selection)
    name = (click.fields.get("name") or click.selection.text("name")).strip()
    if click.action.startswith("table "):
        navigate(link(table=click.action.split()[1], name=name, again=None))
    elif click.action != "save":
        navigate(link(name=name, again=None))
    elif changed and upload.replacing:  # the study may now lose something else
        navigate(link(again="yes"))
    else:
        job = uploads.start_saving(upload, name or "Untitled study")
        navigate(link(job=job, name=name, again=None))


def _mapping_after(click: Click, report: Report) -> Mapping:
    """Return the mapping with what the editors say, and with what the clicked button says."""
    mapping = edited(report.mapping, _chosen(report, click.selection), click)
    match click.action.split():
        case ["skip"]:
            return mapping_edits.without_file(mapping, report.culprit)
        case ["same", at, near]:
            name = report.unmatched[int(at)]
            change = (cast(mapping_edits.Sort, name.what), name.name, name.nearest[int(near)])
            return mapping_edits.with_names(mapping, [change])
    return mapping


PAGE = Page(
    "import", "Import", show, lambda app: FORM.wire(app, _act), listed=False, under="studies"
)

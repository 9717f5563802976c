"""The import screen: what was recognised in an upload, to correct before it becomes a study."""

from typing import Any, cast
from urllib.parse import urlsplit

import pandas as pd
from dash import ALL, Dash, Input, State, ctx, html

from stook.components.selection import Selection, link
from stook.components.ui.context import current_workspace, navigate, refresh
from stook.components.ui.elements import Card, Notice, Table, Waiting
from stook.components.ui.view import Page, View
from stook.components.ui.widgets import drop_zone, link_button
from stook.core.importing.study import Mapping, Report, mapping_edits
from stook.core.importing.study.report import Group
from stook.core.tables.cells import DateOrder, Decimal
from stook.core.tables.encoding import CODE_PAGES
from stook.core.workspace import export, study_upload
from stook.core.workspace.study_upload import Request, Upload
from stook.core.workspace.workspace import Workspace
from stook.pages.shared import uploads
from stook.pages.studies.page import FORMATS, page_button

from . import editors as form
from .report import show_problem, show_summary

_ANSWERS = {
    "dates": {"day-first": "Day first", "month-first": "Month first"},
    "decimal": {"point": "Decimal point", "comma": "Decimal comma"},
    "encoding": CODE_PAGES,
}
"""To the questions that an import can ask. They stand in the address."""
_REMARKS = {"observations": "(observations)", "cases": "(covariates)", "mapping": "(corrections)"}


def show(view: View) -> None:
    selection, workspace = view.selection, view.workspace
    if job_id := selection.text("job"):
        _saving(view, job_id)
        return
    target = workspace.studies.get(selection.text("into")) if selection.text("into") else None
    upload = Upload(workspace, selection.text("batch")) if selection.text("batch") else None
    if upload is None or not any(map(upload.dropped, study_upload.ZONES)):
        view.add(_zones(f"Add to {target.name}" if target else "New study"))
        return
    if target:
        view.toggle("mode", "Same model or observations", {"add": "Add to", "replace": "Replace"})
    for key in filter(selection.text, _ANSWERS):  # an answer stays in sight, to be changed
        control = view.toggle if len(_ANSWERS[key]) == 2 else view.select
        control(key, key.capitalize(), _ANSWERS[key])
    view.controls["toolbar"].append(form.button("Discard", "discard", "danger"))
    if any(file.is_file() and export.is_export(file) for file in upload.dropped("files")):
        restoring = form.button("Restore", "restore", "primary")
        caption = "It becomes a new study, or forecast data set, of your own."
        view.add(Card("export", "A file that Stook exported", restoring, caption))
        uploads.uploaded_files(view, upload.batch, _REMARKS)
        return
    if upload.dropped("mapping"):
        view.controls["toolbar"].append(form.button("Undo all corrections", "reset"))
    with view.section("check"):
        request = _request(workspace, selection)
        report = workspace.result(study_upload.check, request, patience=2)
        view.download("mapping.json", "Download mapping", report.mapping.to_json)
        if report.problem:
            show_problem(view, report)
        else:
            show_summary(view, report, target.name if target else None)
        _editors(view, report)
    uploads.uploaded_files(view, upload.batch, _REMARKS)
    view.add(_zones("Add more files"))


def _request(workspace: Workspace, selection: Selection) -> Request:
    upload = Upload(workspace, selection.text("batch"))
    dates, decimal, encoding = (
        selection.one_of(key, options, "") or None for key, options in _ANSWERS.items()
    )
    mapping = upload.mapping().amended(
        None, {}, cast(DateOrder, dates), cast(Decimal, decimal), encoding
    )
    return Request.of(upload, mapping, selection.text("into"), selection.text("mode") == "replace")


def _zones(title: str) -> Card:
    zones = [
        drop_zone("Model outputs", FORMATS, "files"),
        drop_zone(
            "Observations",
            "Read as field observations, whatever the files are named.",
            "observations",
        ),
        drop_zone(
            "Covariates of cases",
            "One row a case, with such columns as rain or sowing date.",
            "cases",
        ),
        drop_zone("A mapping", "Corrections, downloaded from an earlier import.", "mapping"),
    ]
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
    page = "similarity?study=" if store.noun == "study" else "forecast?data="
    buttons = [
        page_button(f"Open the {store.noun}", page + entry.id, "primary"),
        page_button("All studies", "studies"),
    ]
    view.controls["notice"].append(html.Div(buttons, className="import-row"))


def _chosen(report: Report, selection: Selection) -> Group | None:
    """By default the table that has the problem."""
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
                "Holds": [form.KINDS[g.kind] for g in report.groups],
                "Columns": [", ".join(g.header[:12]) for g in report.groups],
            }
        )
        help = "Files with the same format and columns are read alike. Click one to correct it."
        links = [link(table=at) for at in range(len(frame))]
        marked = [g is group for g in report.groups]
        caption = "Click a row to correct it below." * (len(frame) > 1)
        view.add(Table("tables", "What was recognised", help, frame, {}, links, marked, caption))
        editor, caption = (
            form.table_editor(group, report.mapping),
            "Click a shaded cell to change it.",
        )
        view.add(Card("table", f"How to read {group.first}", editor, caption))
    if any(report.names.values()):
        caption = "Click a shaded cell to rename a case, variable or model. Equal names merge."
        view.add(Card("names", "Names and units", form.names_editor(report), caption))


def _act(action: str, selection: Selection, fields: dict[str, Any], grids: dict[str, Any]) -> None:
    workspace = current_workspace()
    if action == "discard":
        Upload(workspace, selection.text("batch")).discard()
        navigate("studies")
        return
    if action == "reset":
        Upload(workspace, selection.text("batch")).set_mapping(Mapping())
        return
    if action == "restore":
        job = workspace.submit(
            export.restore_upload, workspace, selection.text("batch"), title="Restoring an export"
        )
        navigate(link(job=job.id))
        return
    request = _request(workspace, selection)
    if (report := workspace.peek(study_upload.check, request)) is None:
        return  # the screen is out of date
    mapping = _corrected(action, report, _chosen(report, selection), fields, grids)
    if corrected := mapping != report.mapping:
        request.upload.set_mapping(mapping)
        request = _request(workspace, selection)
    name = (fields.get("name") or selection.text("name")).strip()
    if action != "save":
        navigate(link(name=name, again=None))
    elif corrected and request.replacing:  # the study may now lose something else
        navigate(link(again="yes"))
    else:
        job = workspace.submit(
            study_upload.save, request, name or "Untitled study", title="Saving a study"
        )
        navigate(link(job=job.id, name=name, again=None))


def _corrected(
    action: str, report: Report, group: Group | None, fields: dict[str, Any], grids: dict[str, Any]
) -> Mapping:
    """The mapping with what the editors say, and with what the clicked button says."""
    mapping = form.edited(report.mapping, group, fields, grids)
    match action.split():
        case ["skip"]:
            return mapping_edits.without_file(mapping, report.culprit)
        case ["same", at, near]:
            name = report.unmatched[int(at)]
            change = (cast(mapping_edits.Sort, name.what), name.name, name.nearest[int(near)])
            return mapping_edits.with_names(mapping, [change])
    return mapping


def wire(app: Dash) -> None:
    @app.callback(
        Input({"import": ALL}, "n_clicks"),
        State({"import-field": ALL}, "value"),
        State({"import-grid": ALL}, "rowData"),
        State("url", "href"),
        prevent_initial_call=True,
    )
    def act(_clicks: object, _fields: object, _grids: object, href: str) -> None:
        if not ctx.triggered[0]["value"] or not (button := ctx.triggered_id):
            return
        fields, grids = (
            {state["id"][key]: state.get("value") for state in states}
            for key, states in zip(("import-field", "import-grid"), ctx.states_list, strict=False)
        )
        _act(button["import"], Selection(urlsplit(href).query), fields, grids)
        refresh()


PAGE = Page("import", "Import", show, wire, listed=False, under="studies")

"""The import screen's two editors, one for a table and one for names, and what they hand back."""

from dataclasses import asdict
from typing import Any, get_args

import dash_ag_grid
import dash_mantine_components as dmc
from dash import html

from ..core.importing import Mapping, Report, editing
from ..core.importing.report import Group
from ..core.readers.cells import tidy
from ..core.readers.sheet import Column, Role

KINDS = {
    "simulations": "Simulations",
    "observations": "Observations",
    "cases": "Covariates of cases",
    "skip": "Nothing: leave out",
}
_CONSTANTS: tuple[Role, ...] = ("model", "case", "variable")
_DETAILS = ("variable", "unit", "model", "member")
_MOST_NAMES = 3000
_ROW_HEIGHT = 30


def button(label: str, action: str, style: str = "", disabled: bool = False) -> html.Button:
    id = {"import": action, "label": label}
    return html.Button(label, id=id, className=f"button {style}", disabled=disabled)


def box(name: str, label: str, value: str, **props: Any) -> dmc.TextInput:
    return dmc.TextInput(id={"import-field": name}, label=label, value=value, size="xs", **props)


def _grid(name: str, rows: list[dict[str, Any]], columns: list[dict[str, Any]]) -> Any:
    return dash_ag_grid.AgGrid(
        id={"import-grid": name},
        rowData=rows,
        columnDefs=columns,
        defaultColDef={"flex": 1, "minWidth": 90, "cellDataType": False, "sortable": False},
        dashGridOptions={
            "singleClickEdit": True,
            "stopEditingWhenCellsLoseFocus": True,
            "suppressMovableColumns": True,
            "rowHeight": _ROW_HEIGHT,
            "animateRows": False,
        },
        style={"height": (min(len(rows), 12) + 2) * _ROW_HEIGHT},
    )


def _editable(field: str, title: str, tip: str, **more: Any) -> dict[str, Any]:
    column = {"field": field, "headerName": title, "headerTooltip": tip}
    return column | {"editable": True, "cellClass": "editable"} | more


def table_editor(group: Group, mapping: Mapping) -> html.Div:
    stated = editing.rule_for(mapping, group).constants
    fields = [
        dmc.Select(
            id={"import-field": "kind"},
            label="It holds",
            data=[{"value": kind, "label": label} for kind, label in KINDS.items()],
            value=group.kind,
            allowDeselect=False,
            size="xs",
        ),
        box(
            "names",
            "Names in its path",
            group.names,
            placeholder="{model}/{case}/run_{member}",
            w=260,
        ),
        *(
            box(
                role,
                f"One {role} throughout",
                stated.get(role, ""),
                placeholder=group.constants.get(role, ""),
            )
            for role in _CONSTANTS
        ),
    ]
    rows = [asdict(c) | {"sample": s} for c, s in zip(group.columns, group.samples, strict=True)]
    roles = {"cellEditor": "agSelectCellEditor", "cellEditorParams": {"values": get_args(Role)}}
    columns = [
        {"field": "name", "headerName": "Column", "flex": 2, "tooltipField": "name"},
        {"field": "sample", "headerName": "First cells", "flex": 2},
        _editable("role", "Role", "Several columns may make up the model or the case.", **roles),
        _editable("variable", "Variable", "For a column of values: what they are."),
        _editable("unit", "Unit", "The unit that the file's numbers are in."),
        _editable("model", "Model", 'If the column is one model\'s, or "observed".'),
        _editable("member", "Member", "If the column is one member's."),
    ]
    return html.Div(
        [
            html.Div(fields, className="import-row"),
            _grid("columns", rows, columns),
            _apply("table"),
        ],
        className="import-editor",
    )


def names_editor(report: Report, mapping: Mapping) -> html.Div:
    """What matched nothing comes first, then what has been renamed."""
    nearest = {(name.what, name.name): name.nearest for name in report.unmatched}
    renames = editing.renames(mapping)
    listed = [
        *((sort, name) for sort, name in nearest if sort != "date"),
        *((sort, name) for sort, names in renames.items() for name in names),
        *((sort, name) for sort, names in report.names.items() for name in names),
    ]
    rows = [
        {
            "sort": sort,
            "name": name,
            "nearest": ", ".join(nearest.get((sort, name), ())),  # type: ignore[arg-type]
            "new": renames[sort].get(name, ""),  # type: ignore[index]
            "unit": mapping.units.get(name, "") if sort == "variable" else "",
        }
        for sort, name in list(dict.fromkeys(listed))[:_MOST_NAMES]
    ]
    of_variable = "params.data.sort == 'variable'"
    columns = [
        {"field": "sort", "headerName": "Kind", "maxWidth": 110},
        {"field": "name", "headerName": "Name", "filter": True},
        {"field": "nearest", "headerName": "Nearest simulated", "hide": not any(nearest.values())},
        _editable("new", "Same as, or new name", "Names that end up the same are merged."),
        _editable("unit", "Unit, if the file has none", "It is converted from this one.")
        | {
            "editable": {"function": of_variable},
            "cellClass": "",
            "cellClassRules": {"editable": of_variable},
        },
    ]
    return html.Div([_grid("names", rows, columns), _apply("names")], className="import-editor")


def _apply(where: str) -> html.Div:
    return html.Div(button("Apply and check again", f"apply-{where}"), className="import-row")


def edited(
    mapping: Mapping, group: Group | None, fields: dict[str, Any], grids: dict[str, Any]
) -> Mapping:
    """The mapping with whatever the editors now say."""
    if group and "columns" in grids:
        columns = [
            Column(
                row["name"], row["role"], *(tidy(row.get(key) or "") or None for key in _DETAILS)
            )
            for row in grids["columns"]
        ]
        constants = {role: fields[role] or "" for role in _CONSTANTS}
        names = (fields["names"] or "").strip()
        mapping = editing.with_table(mapping, group, fields["kind"], columns, names, constants)
    rows, before = grids.get("names", []), editing.renames(mapping)
    changes = [(row["sort"], row["name"], row.get("new") or "") for row in rows]
    mapping = editing.with_names(
        mapping, (c for c in changes if c[2] != before[c[0]].get(c[1], ""))
    )
    units = {row["name"]: row.get("unit") or "" for row in rows if row["sort"] == "variable"}
    return editing.with_units(mapping, units)

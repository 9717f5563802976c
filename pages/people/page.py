"""Who has an account on a team's server. Administrators add and remove people here."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, State, ctx, html, set_props

from stook.components.selection import link
from stook.components.ui.context import address, current_workspace, navigate
from stook.components.ui.elements import Card
from stook.components.ui.view import Page, View
from stook.components.ui.widgets import link_button
from stook.core.model.errors import StookError
from stook.core.workspace.accounts import SHORTEST_PASSWORD, Person

_SAID = {"said": "people"}
_BACK = link(remove=None, reset=None)


def show(view: View) -> None:
    roster = view.workspace.people.roster()
    me = roster.by_id(view.workspace.user)
    people = sorted(roster.people, key=lambda person: person.name.casefold())
    rows = html.Ul([_row(view, person, me) for person in people], className="people")
    caption = "Everybody here sees what is shared with the team, and nothing else of yours."
    view.add(Card("people", "Accounts", rows, caption))
    if me.admin:
        form = [
            _field(dmc.TextInput, "name", label="Name", w=220, value=""),
            _password("first", "First password"),
            _field(dmc.Checkbox, "admin", label="Administrator", checked=False),
            _button("Add person", "add", style="primary"),
        ]
        content = [html.Div(form, className="person-form"), html.P(id=_SAID, role="status")]
        caption = "Tell them the password yourself. They can change it on this page."
        view.add(Card("add", "Add a person", html.Div(content), caption))


def _row(view: View, person: Person, me: Person) -> html.Li:
    roles = ["administrator"] * person.admin + ["you"] * (person == me)
    actions = _actions(view, person, me)
    return html.Li([html.Strong(person.name), html.Span(", ".join(roles)), html.Div(actions)])


def _actions(view: View, person: Person, me: Person) -> list[Any]:
    if person == me:
        return [html.A("Change password", href=address("password"), className="button")]
    if not me.admin:
        return []
    if view.selection.text("reset") == person.id:
        saving = _button("Set password", "reset", person.id, "primary")
        return [_password("new", "New password"), saving, link_button("Cancel", _BACK)]
    if view.selection.text("remove") == person.id:
        question = html.Span("Their studies and data sets will pass to the administrators.")
        removing = _button("Remove for good", "remove", person.id, "danger")
        return [question, removing, link_button("Cancel", _BACK)]
    return [
        link_button("New password", link(reset=person.id, remove=None)),
        link_button("Remove", link(remove=person.id, reset=None), "button danger"),
    ]


def _field(kind: Any, name: str, **props: Any) -> Any:
    return kind(id={"person-flag" if kind is dmc.Checkbox else "person": name}, size="xs", **props)


def _password(name: str, label: str) -> Any:
    hint = f"At least {SHORTEST_PASSWORD} characters"
    props = {"placeholder": hint, "inputProps": {"autoComplete": "new-password"}}
    return _field(dmc.PasswordInput, name, label=label, w=220, value="", **props)


def _button(label: str, action: str, id: str = "", style: str = "") -> html.Button:
    return html.Button(label, id={"people": action, "id": id}, className=f"button {style}")


def _obey(action: str, id: str, typed: dict[str, str], admin: bool) -> str:
    people = current_workspace().people
    if action == "add":
        person = people.add(typed.get("name", ""), typed.get("first", ""), admin)
        for name in ("name", "first"):
            set_props({"person": name}, {"value": ""})
        set_props({"person-flag": "admin"}, {"checked": False})
        return f"{person.name} can sign in now."
    if action == "reset":
        return f"{people.set_password(id, typed.get('new', '')).name} has the new password."
    return f"{current_workspace().remove_person(id).name} was removed."


def wire(app: Dash) -> None:
    @app.callback(
        Input({"people": ALL, "id": ALL}, "n_clicks"),
        State({"person": ALL}, "value"),
        State({"person-flag": ALL}, "checked"),
        prevent_initial_call=True,
    )
    def act(_clicks: object, _values: object, flags: list[bool]) -> None:
        if not ctx.triggered[0]["value"] or not (button := ctx.triggered_id):
            return
        typed = {field["id"]["person"]: field.get("value") or "" for field in ctx.states_list[0]}
        try:
            outcome = _obey(button["people"], button["id"], typed, any(flags))
        except StookError as error:
            if button["people"] == "reset":  # its field may be far above the line for messages
                set_props({"person": "new"}, {"error": str(error)})
            else:
                set_props(_SAID, {"children": str(error), "className": "refused"})
        else:
            set_props(_SAID, {"children": outcome, "className": ""})
            navigate(_BACK)


PAGE = Page("people", "People", show, wire)

"""A page's own buttons and boxes, and the one callback that hands their state to the page."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, State, ctx, html

from stook.components.selection import Selection


@dataclass(frozen=True)
class Click:
    """The clicked button's action, and what the page's address, boxes and grids held then."""

    action: str
    selection: Selection
    fields: dict[str, Any]
    grids: dict[str, Any]


@dataclass(frozen=True)
class Form:
    key: str
    """What sets the ids of this form's parts apart from any other's."""

    def button(self, label: str, action: str, style: str = "", **more: Any) -> html.Button:
        """Return a button. `action` must be ASCII, or Dash loses its clicks."""
        return html.Button(label, id={self.key: action}, className=f"button {style}", **more)

    def box(self, name: str, label: str, value: str, kind: Any = dmc.TextInput, **more: Any) -> Any:
        """Return a text box, or another `kind` of input, whose value a click carries."""
        return kind(id={f"{self.key}-field": name}, label=label, value=value, size="xs", **more)

    def grid_id(self, name: str) -> dict[str, str]:
        """Return the id for a grid whose rows a click carries."""
        return {f"{self.key}-grid": name}

    def wire(self, app: Dash, act: Callable[[Click], None]) -> None:
        """Have `act` called for each click on one of the form's buttons."""
        keys = f"{self.key}-field", f"{self.key}-grid"

        @app.callback(
            Input({self.key: ALL}, "n_clicks"),
            State({keys[0]: ALL}, "value"),
            State({keys[1]: ALL}, "rowData"),
            State("url", "href"),
            prevent_initial_call=True,
        )
        def clicked(_clicks: object, _fields: object, _grids: object, href: str) -> None:
            if ctx.triggered[0]["value"] and (button := ctx.triggered_id):
                fields, grids = (
                    {state["id"][key]: state.get("value") for state in states}
                    for key, states in zip(keys, ctx.states_list, strict=False)
                )
                act(Click(button[self.key], Selection(urlsplit(href).query), fields, grids))

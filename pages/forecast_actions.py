"""The buttons that change a data set, and the box for its name. `forecast_data.wire` obeys them."""

import dash_mantine_components as dmc
from dash import html

NAME_BOX = "forecast-name"


def action(label: str, verb: str, on: str = "", look: str = "") -> html.Button:
    return html.Button(label, id={"forecast": verb, "on": on}, className=f"button {look}")


def name_box(name: str) -> dmc.TextInput:
    return dmc.TextInput(id={NAME_BOX: ""}, label="Name", value=name, size="xs", w=240)

"""The parts of a change to a data set: its buttons, which `forecast_data.wire` obeys, a box for
a name, and the list of what would change.
"""

import dash_mantine_components as dmc
import pandas as pd
from dash import html

from stook.components.ui.elements import Heading, Table

NAME_BOX = "forecast-name"


def action(label: str, verb: str, on: str = "", look: str = "") -> html.Button:
    return html.Button(label, id={"forecast": verb, "on": on}, className=f"button {look}")


def name_box(name: str) -> dmc.TextInput:
    return dmc.TextInput(id={NAME_BOX: ""}, label="Name", value=name, size="xs", w=240)


def changes_table(changes: pd.DataFrame) -> Table:
    headings = {
        "change": Heading("Change"),
        "what": Heading("What", wrap=True),
        "count": Heading("How many", ",d"),
        "detail": Heading("Which", wrap=True),
    }
    spared = [kind for kind in ("Replaces", "Removes") if kind not in set(changes["change"])]
    caption = f"It {' and '.join(spared).lower()} nothing." * bool(spared)
    caption = caption if len(changes) else "Nothing: the data set holds all of this already."
    help = "A new value replaces an old one, and a blank replaces nothing."
    return Table("changes", "What this changes", help, changes, headings, caption=caption)

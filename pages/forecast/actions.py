"""What the changes to a data set share: a form, and the table of what would change."""

import pandas as pd

from stook.components.ui.elements import Heading, Table
from stook.pages.shared.forms import Form

FORM = Form("forecast")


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

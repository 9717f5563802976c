"""What a download says of itself, in its name and in its columns."""

import re
from collections.abc import Mapping

import pandas as pd

from .panels import Chart, Table
from .theme import shortened

_LONGEST_PART = 36
"""Characters. Four parts and a panel's name then fit the 255 bytes that a file's name may have."""


def file_stem(about: Mapping[str, str], name: str) -> str:
    """A file's name without its extension: what it is `about`, and then its own `name`.

    >>> file_stem({"study": "Pusa: 2017", "variable": "yield", "unit": "t/ha"}, "season-heatmap")
    'Pusa-2017_yield_t-ha_season-heatmap'
    """
    parts = (re.sub(r"[^\w%°.+]+", "-", part.replace("√", "root ")) for part in about.values())
    kept = (shortened(part.strip("-."), _LONGEST_PART).replace("…", "-") for part in parts)
    return "_".join([*filter(None, kept), name])


def panel_stem(page: str, about: Mapping[str, str], panel: Chart | Table) -> str:
    """The name of a panel's CSV, SVG and PNG. `about` is what its page is about."""
    return file_stem({**about, **panel.about}, f"{page}-{panel.id}")


def labelled(frame: pd.DataFrame, about: Mapping[str, str]) -> pd.DataFrame:
    """The table with a column for each thing that it is `about`, unless it has its own."""
    return frame.assign(**{name: value for name, value in about.items() if name not in frame})


def panel_numbers(about: Mapping[str, str], panel: Chart | Table) -> pd.DataFrame:
    """A panel's table as it is downloaded. `about` is what its page is about."""
    return labelled(panel.numbers(), {**about, **panel.about})

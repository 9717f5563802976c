"""Panels' numbers as one Excel workbook."""

import io
import re
import textwrap
from collections.abc import Mapping, Sequence

import pandas as pd

from ..core.tables import write_workbook
from .downloads import panel_numbers
from .panels import Chart, Panel, Table


def workbook(sections: Mapping[str, Sequence[Panel]], most_rows: int) -> bytes:
    """A sheet for every chart and table, after one that lists them."""
    sheets: dict[str, pd.DataFrame] = {}
    contents = []
    for heading, panels in sections.items():
        for panel in panels:
            if isinstance(panel, Chart | Table):
                name, frame = (
                    _sheet_name(f"{len(sheets) + 1} {panel.title}"),
                    panel_numbers({}, panel),
                )
                sheets[name] = frame.head(most_rows)
                cut = f" The first {most_rows:,} of {len(frame):,} rows; its CSV in Stook has all."
                note = panel.caption + cut * (len(frame) > most_rows)
                contents.append(
                    {"sheet": name, "section": heading, "title": panel.title, "note": note}
                    | dict(panel.about)
                )
    write_workbook({"Contents": pd.DataFrame(contents)} | sheets, stream := io.BytesIO())
    return stream.getvalue()


def _sheet_name(title: str) -> str:
    """Excel takes 31 characters, and few signs.

    >>> _sheet_name("9 Through the season: lai/gai in Pusa 2017")
    '9 Through season lai gai in…'
    """
    title = title.replace(" the ", " ") if len(title) > 31 else title
    return textwrap.shorten(re.sub(r"[^\w,.()%-]", " ", title), 31, placeholder="…")

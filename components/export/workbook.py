"""Elements' numbers as one Excel workbook."""

import io
import re
import textwrap
from collections.abc import Mapping, Sequence

import pandas as pd

from stook.components.ui.elements import Chart, Element, Table
from stook.core.tables.writing import write_workbook

from .downloads import element_numbers


def workbook(sections: Mapping[str, Sequence[Element]], most_rows: int) -> bytes:
    """A sheet for every chart and table, after one that lists them."""
    sheets: dict[str, pd.DataFrame] = {}
    contents = []
    for heading, elements in sections.items():
        for element in elements:
            if isinstance(element, Chart | Table):
                name = _sheet_name(f"{len(sheets) + 1} {element.title}")
                frame = element_numbers({}, element)
                sheets[name] = frame.head(most_rows)
                cut = f" The first {most_rows:,} of {len(frame):,} rows; its CSV in Stook has all."
                note = element.caption + cut * (len(frame) > most_rows)
                contents.append(
                    {"sheet": name, "section": heading, "title": element.title, "note": note}
                    | dict(element.about)
                )
    write_workbook({"Contents": pd.DataFrame(contents)} | sheets, stream := io.BytesIO())
    return stream.getvalue()


def _sheet_name(title: str) -> str:
    """The title as the name of a sheet, for which Excel takes 31 characters and few signs.

    >>> _sheet_name("9 Through the season: lai/gai in Pusa 2017")
    '9 Through season lai gai in…'
    """
    title = title.replace(" the ", " ") if len(title) > 31 else title
    return textwrap.shorten(re.sub(r"[^\w,.()%-]", " ", title), 31, placeholder="…")

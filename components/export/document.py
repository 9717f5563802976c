"""Elements as one HTML file that needs no network and prints well."""

import base64
import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

import jinja2
import orjson

from stook.components.figures.theme import FONT, to_json
from stook.components.ui.elements import Chart, Element, Findings, Notice, Table
from stook.components.ui.grid import cell_text, headings, right_aligned

_ROW_LIMIT, _PAIRED_ROWS = 120, 32
_KINDS = {Chart: "chart", Table: "table", Findings: "findings", Notice: "notice"}
_ASSETS = Path(__file__).parents[2] / "assets"


def document(
    title: str,
    subtitle: str,
    sections: Mapping[str, Sequence[Element]],
    attachments: Mapping[str, bytes] | None = None,
) -> str:
    """The HTML of `sections`, which are elements by heading. Forms and progress are left out."""
    figures = [
        element.figure
        for elements in sections.values()
        for element in elements
        if isinstance(element, Chart)
    ]
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    template = environment.from_string((_ASSETS / "document.html").read_text("utf-8"))
    return template.render(
        title=title,
        subtitle=subtitle,
        sections={heading: _rows(elements) for heading, elements in sections.items()},
        attachments={
            name: base64.b64encode(data).decode() for name, data in (attachments or {}).items()
        },
        figures=orjson.loads(to_json(figures)),
        topology=orjson.loads((_ASSETS / "world_110m.json").read_bytes()),
        plotly=(files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8"),
        font=FONT,
        for_paper=_for_paper,
        headings=headings,
        cell_text=cell_text,
        right_aligned=right_aligned,
        row_limit=_ROW_LIMIT,
    )


def _rows(elements: Sequence[Element]) -> list[list[tuple[str, Element]]]:
    """Elements with their kinds, two narrow ones to a row."""
    rows: list[list[tuple[str, Element]]] = []
    half_full = False
    for element in elements:
        if type(element) in _KINDS:
            long = isinstance(element, Table) and len(element.frame) > _PAIRED_ROWS
            narrow = isinstance(element, Chart | Table) and not (element.wide or long)
            if not (narrow and half_full):
                rows.append([])
            rows[-1].append((_KINDS[type(element)], element))
            half_full = narrow and len(rows[-1]) == 1
    return rows


def _for_paper(text: str) -> str:
    """The text without the sentences that only make sense on the screen."""
    return re.sub(r"(?:^|(?<=\. ))(?:Choose|Click|Drag|Hover)\b.*?\.(?: |$)", "", text)

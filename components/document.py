"""Panels as one HTML file that needs no network and prints well."""

import base64
import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

import jinja2
import orjson

from .grid import cell_text, headings, right_aligned
from .panels import Chart, Findings, Notice, Panel, Table
from .theme import FONT, to_json

ROW_LIMIT = 120
_ASSETS = Path(__file__).parents[1] / "assets"


def document(
    title: str,
    subtitle: str,
    sections: Mapping[str, Sequence[Panel]],
    attachments: Mapping[str, bytes] | None = None,
) -> str:
    """`sections` are panels by heading, which may be empty. Forms and progress are left out."""
    kinds = {Chart: "chart", Table: "table", Findings: "findings", Notice: "notice"}
    shown = {
        heading: [(kinds[type(panel)], panel) for panel in panels if type(panel) in kinds]
        for heading, panels in sections.items()
    }
    figures = [
        panel.figure for panels in sections.values() for panel in panels if isinstance(panel, Chart)
    ]
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    template = environment.from_string((_ASSETS / "document.html").read_text("utf-8"))
    return template.render(
        title=title,
        subtitle=subtitle,
        sections=shown,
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
        row_limit=ROW_LIMIT,
    )


def _for_paper(text: str) -> str:
    """Without the sentences that only make sense on the screen."""
    return re.sub(r"(?:^|(?<=\. ))(?:Choose|Click|Drag|Hover)\b.*?\.(?: |$)", "", text)

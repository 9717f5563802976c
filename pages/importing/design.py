"""The design that an import has found: factors, other attributes, and missing combinations."""

from dash import html

from stook.components.ui.elements import Card, Heading, Table
from stook.components.ui.view import View
from stook.core.importing.study.outline import DesignOutline


def show_design(view: View, design: DesignOutline) -> None:
    if design.attributes.empty:
        return
    view.add(
        Table(
            "design",
            "Design",
            "Factors tell cases apart, and covariates describe them. Parameters belong to members, "
            "and traits to models.",
            design.attributes,
            {name: Heading(name.capitalize()) for name in design.attributes},
            caption="To change a role, click it in its file's columns, further down.",
            wide=True,
        )
    )
    if not design.crossed:
        return
    crossed = " × ".join(["model", *design.crossed])
    said = f"All {design.possible:,} combinations of {crossed} have a run."
    if design.gaps:
        said = (
            f"{design.present:,} of the {design.possible:,} combinations of {crossed} have a run."
        )
    gaps = html.Ul(list(map(html.Li, design.gaps)), className="import-unmatched")
    caption = "Gaps do no harm if they are meant, as when past and future have their own years."
    title = "Missing combinations" if design.gaps else "Combinations"
    view.add(
        Card("combinations", title, html.Div([html.P(said), gaps]), caption * bool(design.gaps))
    )

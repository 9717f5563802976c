"""A figure on the screen. assets/plot.js draws it, since `dcc.Graph` draws all charts at once."""

from dash import Dash
from dash.development.base_component import Component

from stook.components.figures.theme import Figure, to_json


class Plot(Component):
    """The figure travels as text, which Dash passes on without walking through it."""

    _namespace, _type = "stook", "Plot"
    _prop_names = ["figure", "height"]  # noqa: RUF012
    _valid_wildcard_attributes: list[str] = []  # noqa: RUF012

    def __init__(self, figure: Figure) -> None:
        super().__init__(figure=to_json(figure).decode(), height=figure["layout"]["height"])  # type: ignore[no-untyped-call]


def load_plotly(app: Dash) -> None:
    """Serve plotly.js beside the page's other scripts, at an address that browsers may keep."""
    path = {"namespace": "plotly", "relative_package_path": "package_data/plotly.min.js"}
    app.scripts.append_script(path | {"attributes": {"async": "async"}})

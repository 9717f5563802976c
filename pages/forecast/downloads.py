"""A forecast as CSV, as GeoJSON and as a printable bulletin."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from stook.components.export.document import document
from stook.components.figures.forecast.choropleth import key_map
from stook.components.figures.forecast.outlines import base_map, feature_collection
from stook.components.text.forecast_findings import about_method
from stook.components.ui.elements import Chart, Element, Heading, Notice, Table

from . import map as forecast_map
from . import tables
from .header import SIMULATED, ChosenForecast, Scope

_SMALL_MAP = 340
_MOST_ROWS = 100  # a document cuts longer tables short


def offer(forecast: ChosenForecast) -> None:
    """Add the forecast's three downloads to the view."""
    scope, regions = forecast.scope, forecast.scope.data.regions
    view, stem = scope.view, scope.file_name("forecast")
    view.download(f"{stem}.csv", "CSV", lambda: _rows(forecast))
    view.download(
        f"{stem}.geojson", "GeoJSON", lambda: feature_collection(_rows(forecast), regions)
    )
    label = "Bulletin" if forecast.record is not None else "Bulletin, without the method's record"
    view.download(f"{stem}.html", label, lambda: _bulletin(forecast), inline=True)


def _rows(forecast: ChosenForecast) -> pd.DataFrame:
    scope, options = forecast.scope, forecast.scope.options
    rows = scope.unit.convert(forecast.table)
    about = {"crop": scope.panel.crop, "method": options.method}
    about |= {"predictors": ", ".join(options.variables)} if options.variables else {}
    about |= {"hindcasts": scope.scheme} if forecast.record is not None else {}
    return scope.marked(rows.assign(**about))


def _bulletin(forecast: ChosenForecast) -> str:
    scope = forecast.scope
    first = replace(forecast_map.chart(forecast, "usual", height=540), wide=True)
    layers = ["forecast", "chance", *(["change", "cv"] if len(forecast.issues) > 1 else [])]
    maps = [forecast_map.chart(forecast, key, height=_SMALL_MAP) for key in layers]
    season, *production = tables.totals(forecast)
    now = season.frame[season.frame["week"] == scope.week]
    latest = replace(season, frame=now, marked=None)
    earlier = replace(season, title="Yield through the season", caption="", help="")
    body: list[Chart | Table] = [first, latest, *production, *maps]
    body += [earlier] * (len(forecast.issues) > 1)
    regions = _numbered(tables.regions(forecast))
    body += [_key(scope, regions.frame), *_by_province(regions)]
    how = about_method(scope.method.title, forecast.record, scope.tested, scope.unit)
    about = "\n".join(filter(None, [how, *forecast.notes, scope.data.about.credit]))
    elements: list[Element] = [SIMULATED] if scope.stamp else []
    elements += [forecast.findings, *map(scope.labelled, body), Notice("Method and data", about)]
    title = f"{'Simulated yield' if scope.stamp else 'Yield'} forecast for {scope.calendar.year}"
    subtitle = f"{scope.subject}. Data set: {scope.name}."
    return document(f"{title}: {now['forecast'].iloc[0]}", subtitle, {"": elements})


def _numbered(regions: Table) -> Table:
    """The table of regions, numbered in the order in which it is printed."""
    rows = regions.frame.sort_values("province", kind="stable", na_position="first")
    rows = rows.assign(number=range(1, len(rows) + 1))
    headings = {"name": regions.headings["name"], "number": Heading("On the key", "d")}
    return replace(regions, frame=rows, headings={**headings, **regions.headings}, links=None)


def _key(scope: Scope, regions: pd.DataFrame) -> Chart:
    rows, outlines = regions.set_index("region"), base_map(scope.data.regions, scope.panel.regions)
    figure = key_map(outlines, rows["number"], rows["name"], scope.stamp)
    caption = "The tables below give each region's number."
    return Chart("key", "Key to the regions", "", figure, lambda: regions, caption, wide=True)


def _by_province(regions: Table) -> Iterator[Table]:
    """The table of regions in pieces, by province, each short enough to be printed whole."""
    headings = {name: heading for name, heading in regions.headings.items() if name != "province"}
    for province, rows in regions.frame.groupby(regions.frame["province"].fillna("")):
        for start in range(0, len(rows), _MOST_ROWS):
            title = f"Regions of {province}" if province else "Regions"
            title += ", continued" * (start > 0)
            piece = rows[start : start + _MOST_ROWS]
            yield replace(regions, title=title, frame=piece, headings=headings)

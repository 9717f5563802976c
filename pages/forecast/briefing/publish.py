"""The Publish view: a bulletin of several crops, and forecasts that are kept as issued."""

from dataclasses import asdict

import dash_mantine_components as dmc
import pandas as pd
from dash import Dash, html

from stook.components.selection import link
from stook.components.text.forecast_findings import forecast_name
from stook.components.text.sentences import capitalised, listed
from stook.components.ui.context import current_workspace, navigate
from stook.components.ui.elements import Card, Findings, Heading, Notice, Table
from stook.components.ui.view import Page, View
from stook.core.forecast.briefing.summaries import YieldUnit, units_for
from stook.core.model.errors import StookError
from stook.core.storage.issued import COMMENT_LIMIT, Estimate, IssuedForecast
from stook.core.workspace.issuing import Issuer, issue
from stook.core.workspace.jobs.queue import Pending
from stook.pages.forecast.header import Scope, choose_data, forecast_scope
from stook.pages.shared.forms import Click, Form

from . import bulletin, tables
from .chosen_forecast import ChosenForecast, crop_forecasts, with_record

FORM = Form("publish")


def show(scope: Scope) -> None:
    view = scope.view
    with view.section("forecasts"):
        made, lacking = crop_forecasts(scope, _crops(scope))
        forecasts, waiting = zip(*map(with_record, made), strict=True)
        view.about["crop"] = ", ".join(forecast.scope.panel.crop for forecast in made)
        view.add(Findings([*(forecast.headline for forecast in forecasts), *lacking]))
        bulletin.offer(forecasts, "Open the bulletin", lacking)
        view.add(*next(filter(None, waiting), []), tables.crops(forecasts), _form(scope, made))
    _issued(scope)


def _crops(scope: Scope) -> list[str]:
    """Add the menu of the crops to publish, and return those chosen."""
    crops = {crop: capitalised(crop) for crop in scope.data.crops}
    if len(crops) == 1:
        return list(crops)
    return scope.view.multiselect("crops", "Crops", crops, [scope.panel.crop])


def _form(scope: Scope, forecasts: list[ChosenForecast]) -> Card:
    entry, title = scope.chosen.entry, "Issue this forecast"
    if entry and not scope.view.workspace.datasets.may_change(entry):
        return Card("issue", title, None, "Only the data set's owner can issue a forecast.")
    crops = listed([forecast.scope.panel.crop for forecast in forecasts], 8)
    caption = (
        f"The figures for {crops} in {scope.place} are kept as they are now, whatever happens to "
        "the data, and later forecasts are compared with them."
    ) + " They go into your own copy of the bundled data set." * (entry is None)
    comment = FORM.box("comment", "Comment", "", dmc.Textarea, autosize=True, minRows=2)
    comment.inputProps = {"maxLength": COMMENT_LIMIT}
    button = FORM.button("Issue", f"issue {_state(scope)}", "primary")
    return Card("issue", title, html.Div([comment, button], className="stacked"), caption)


def _state(scope: Scope) -> str:
    """What tells whether the data is still that which was on the screen."""
    return f"{scope.chosen.entry.id if scope.chosen.entry else ''}-{scope.data.digest[:16]}"


def _issued(scope: Scope) -> None:
    """Add the list of issued forecasts, and the chosen one as it was published."""
    view, (issued, damaged) = scope.view, scope.chosen.issued
    if damaged:
        text = f"Restore {listed(damaged)} from a backup of the workspace."
        view.add(Notice("An issued forecast is damaged", text, "warning", "damaged"))
    if not issued:
        return
    by_id = {forecast.id: forecast for forecast in issued}
    shown = by_id[view.selection.one_of("issued", by_id)]
    rows = pd.concat(_rows(f, f.totals[:1], _unit(scope, f)) for f in issued)
    headings = {
        "issued": Heading("Issued (UTC)"),
        "crop": Heading("Crop"),
        "year": Heading("Year", "d"),
        "forecast": Heading("Forecast"),
        "name": Heading("Area"),
        "mean": Heading("Yield", scope.unit.format),
        "unit": Heading("Unit"),
        **({"by": Heading("By")} if rows["by"].any() else {}),
        "comment": Heading("Comment", wrap=True),
    }
    links, marked = [link(issued=id) for id in by_id], [f is shown for f in issued]
    about = dict.fromkeys(view.about.keys() - {"data set"}, "")
    how = "Click a row to see that forecast as it was issued."
    view.add(Table("issued", "Issued forecasts", how, rows, headings, links, marked, about=about))

    unit, name = _unit(scope, shown), forecast_name(shown.name)
    title = f"As issued on {shown.issued:%Y-%m-%d}: the {name} for {shown.crop} in {shown.year}"
    view.add(
        Notice(title, "\n".join([shown.comment, *shown.findings]).strip(), "prose", "as-issued")
    )
    rows = _rows(shown, shown.totals + shown.regions, unit)
    headings = {
        "name": Heading("Area"),
        "mean": Heading(f"Yield ({unit.name})", unit.format),
        "interval_80": Heading("80% interval"),
        **({"area_ha": Heading("Area (ha)", ",.0f")} if rows["area_ha"].notna().any() else {}),
    }
    rows["interval_80"] = tables.between(rows["q10"], rows["q90"], unit.format)
    marked = [i < len(shown.totals) for i in range(len(rows))]
    how = "These figures are stored, and not computed anew."
    view.add(Table("issued-figures", "Its figures", how, rows, headings, None, marked, about=about))


def _unit(scope: Scope, forecast: IssuedForecast) -> YieldUnit:
    units = units_for(forecast.crop)
    return units.get(scope.unit.name, units["kg/ha"])


def _rows(
    forecast: IssuedForecast, estimates: tuple[Estimate, ...], unit: YieldUnit
) -> pd.DataFrame:
    return unit.convert(pd.DataFrame(map(asdict, estimates))).assign(
        crop=forecast.crop,
        year=forecast.year,
        week=forecast.week,
        forecast=forecast.name,
        method=forecast.method,
        issued=f"{forecast.issued:%Y-%m-%d %H:%M}",
        by=forecast.by,
        comment=forecast.comment,
    )


def wire(app: Dash) -> None:
    FORM.wire(app, _act)


def _act(click: Click) -> None:
    view = View(Page("forecast", "", lambda _: None), current_workspace(), click.selection)
    navigate(issue_shown(view, click.action.removeprefix("issue "), click.fields["comment"] or ""))


def issue_shown(view: View, state: str, comment: str) -> str:
    """Issue what the view's selection shows. Return a `link` to it."""
    scope = forecast_scope(view, choose_data(view))
    if state != _state(scope):
        raise StookError("The data set has changed meanwhile. Reload the page, and check again.")
    try:
        forecasts, _ = crop_forecasts(scope, _crops(scope))
    except Pending:
        raise StookError("The forecast is still being made. Issue it once it is shown.") from None
    issuer = Issuer.of(view.workspace, comment)
    issued = [_as_issued(forecast, issuer) for forecast in forecasts]
    id = issue(view.workspace, scope.chosen.entry, issued)
    return link(data=id, year=scope.calendar.year, week=scope.week, issued=issued[0].id, job=None)


def _as_issued(forecast: ChosenForecast, issuer: Issuer) -> IssuedForecast:
    scope = forecast.scope
    totals = forecast.now.totals.query("quantity == 'yield'").set_index("total")
    totals = totals.loc[forecast.outlook["id"]].assign(name=list(forecast.outlook["total"]))
    regions = forecast.table.set_index("region").rename(columns={"last_known_area_ha": "area_ha"})
    return IssuedForecast(
        scope.panel.crop,
        scope.calendar.year,
        scope.week,
        scope.calendar.name(scope.week),
        scope.options.method,
        issuer.now,
        issuer.name,
        issuer.comment,
        tuple(bulletin.crop_sentences(forecast)),
        _estimates(totals),
        _estimates(regions),
    )


def _estimates(rows: pd.DataFrame) -> tuple[Estimate, ...]:
    figures = rows[["name", "mean", "q10", "q90", "area_ha"]].itertuples()
    return tuple(
        Estimate(id, name, mean, low, high, None if pd.isna(area) else area)
        for id, name, mean, low, high, area in figures
    )

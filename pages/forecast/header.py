"""The Forecast page's header: which data set, crop, year, week, method and unit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeVar

import pandas as pd

from stook.components.text.forecast_findings import about_outlook, about_scheme
from stook.components.text.sentences import listed
from stook.components.ui.elements import Chart, Findings, Notice, Table
from stook.components.ui.view import View
from stook.components.ui.widgets import entry_labels
from stook.core.agronomy.weather_gaps import about_missing
from stook.core.forecast import Options
from stook.core.forecast.dataset_results import IssuedForecast, forecast_years, hindcast_rows
from stook.core.forecast.implausible_yields import without_implausible
from stook.core.forecast.issue_weeks import Calendar
from stook.core.forecast.registry import DEFAULT_METHOD, METHODS, RECORD_SCHEME, SCHEMES, Method
from stook.core.forecast.summaries import (
    Threshold,
    YieldUnit,
    percent_of_usual,
    regional,
    totals,
    units_for,
)
from stook.core.model.errors import NotFoundError
from stook.core.model.panel import Panel
from stook.core.prairies import demo
from stook.core.prairies.geography import area_names
from stook.core.storage.dataset import DataSet
from stook.core.storage.store import Entry
from stook.core.workspace.workspace import Workspace

R = TypeVar("R")

DEMO_ID = "demo"
SIMULATED = Notice(
    "Simulated data",
    "The demo's yields, weather and NDVI are made up and its outlines schematic, so its forecasts "
    "say nothing about any real season.",
    "warning",
    "simulated",
)


@dataclass(frozen=True)
class Chosen:
    """The data set that the header selects."""

    name: str
    workspace: Workspace
    entry: Entry | None
    """None for the demo, which is in no workspace."""

    @cached_property
    def data(self) -> DataSet:
        """Its stored contents. Raises `DamagedError` if its files are no longer what was saved."""
        return self.workspace.dataset(self.entry.id) if self.entry else demo.DEMO


@dataclass(frozen=True)
class Scope:
    """All that the header selects, and the results and wording that follow from it."""

    view: View
    name: str
    data: DataSet
    panel: Panel
    """For showing: without the yields that are set aside, which its notes name."""
    calendar: Calendar
    week: int
    options: Options
    scheme: str
    unit: YieldUnit

    @property
    def method(self) -> Method:
        return METHODS[self.options.method]

    @property
    def units(self) -> dict[str, YieldUnit]:
        return units_for(self.panel.crop)

    @property
    def stamp(self) -> str:
        """ "Simulated data" for a data set that is made up, and otherwise empty."""
        return SIMULATED.title if self.data.about.simulated else ""

    @property
    def subject(self) -> str:
        """A caption's start, such as "Spring wheat, as of 1 July 2012 (week 26)"."""
        crop, day = self.panel.crop, self.calendar.as_of(self.week)
        return f"{crop[:1].upper()}{crop[1:]}, as of {day} (week {self.week}){self._using}"

    @property
    def tested(self) -> str:
        """A sentence on how the hindcasts were made."""
        return about_scheme(self.scheme, self.when)

    @property
    def when(self) -> str:
        return f" as of week {self.week}" + f"{self._using}," * bool(self.options.variables)

    @property
    def _using(self) -> str:
        variables = self.options.variables
        return f", using only {listed(variables, 6)}" if variables else ""

    def ready(self, function: Callable[..., R], *args: object) -> R | None:
        """A `cached` function's result for this data set and crop, if it has been computed."""
        call = self.data, self.panel.crop, *args
        result = demo.bundled(function, *call)
        return self.view.workspace.peek(function, *call) if result is None else result

    def result(self, function: Callable[..., R], *args: object) -> R:
        """What `ready` gives, or else raise `Pending`: a fit never runs inside a request."""
        if (result := self.ready(function, *args)) is not None:
            return result
        return self.view.workspace.result(function, self.data, self.panel.crop, *args, patience=0)

    def record(self) -> pd.DataFrame:
        """The chosen method's `hindcast_rows`. Raises `Pending` until they are done."""
        return self.result(hindcast_rows, self.options, self.scheme)

    def file_name(self, name: str) -> str:
        return f"simulated-{name}" if self.stamp else name

    def marked(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A table for export. The demo's say on every row that they are made up."""
        return frame.assign(note=self.stamp) if self.stamp else frame

    def labelled(self, element: Chart | Table) -> Chart | Table:
        """The chart or table, with the demo's warning in its caption and its downloads."""
        caption = f"{self.stamp}. {element.caption}" if self.stamp else element.caption
        if isinstance(element, Table):
            return replace(element, caption=caption, frame=self.marked(element.frame))
        return replace(element, caption=caption, numbers=lambda: self.marked(element.numbers()))

    def add(self, *elements: Chart | Table) -> None:
        self.view.add(*map(self.labelled, elements))


@dataclass(frozen=True)
class ChosenForecast:
    """What the Outlook view's cards share. Yields are in kg/ha, but for those of `totals`."""

    scope: Scope
    issues: list[IssuedForecast]
    """The season's forecasts up to the chosen one."""
    record: pd.DataFrame | None
    """The hindcasts, once they are done."""
    threshold: Threshold

    @cached_property
    def table(self) -> pd.DataFrame:
        panel, regions = self.scope.panel, self.scope.data.regions
        return regional(panel, regions, self.issues, self.threshold, self.record)

    @cached_property
    def totals(self) -> pd.DataFrame:
        return totals(self.issues, self.scope.calendar, self.scope.unit, area_names())

    @property
    def findings(self) -> Findings:
        usual = percent_of_usual(self.table)
        sentences = about_outlook(self.totals, self.table, usual, self.scope.unit)
        if variables := self.scope.options.variables:
            sentences.append(f"Of the predictors, it uses only {listed(variables, 6)}.")
        return Findings(sentences)

    @property
    def notes(self) -> list[str]:
        scope = self.scope
        missing = about_missing(scope.data.frame("gaps"), scope.calendar.year, scope.week)
        notes = [*scope.data.about.notes, *scope.panel.notes, *missing, *self.issues[-1].notes]
        return list(dict.fromkeys(notes))


def choose_data(view: View, default: str = "") -> Chosen:
    """Add the menu of data sets to the header, and return the chosen one."""
    entries = {entry.id: entry for entry in view.workspace.datasets.entries()}
    names = entry_labels(view.workspace, list(entries.values())) | {DEMO_ID: demo.NAME}
    first = default if default in names else None
    id = view.select("data", "Data set", names, first, where="header", clears="*", width=210)
    if view.selection.text("data", id) != id:
        raise NotFoundError("There is no such data set. It may have been deleted; choose another.")
    return Chosen(names[id], view.workspace, entries.get(id))


def forecast_scope(view: View, chosen: Chosen) -> Scope:
    """Add the header's other controls, and return what they select."""
    select = partial(view.select, where="header", clears="run")
    crops = {crop: crop[:1].upper() + crop[1:] for crop in chosen.data.crops}
    panel = chosen.data.panel(select("crop", "Crop", crops, width=130))
    years = forecast_years(panel)
    panel, set_aside = without_implausible(panel, chosen.data.regions.neighbours(panel.regions))
    panel = replace(panel, notes=(*panel.notes, *set_aside.values()))
    is_demo = chosen.entry is None
    latest = demo.YEAR if is_demo else max(int(panel.years[-1]), years[0])
    year = select("year", "Year", {str(y): str(y) for y in reversed(years)}, str(latest), width=85)
    calendar = Calendar.of(panel, int(year))
    weeks = {str(week): calendar.label(week) for week in reversed(calendar.choices)}
    opening = str(demo.WEEK) if is_demo and demo.WEEK in calendar.choices else None
    week = int(select("week", "As of", weeks, opening, width=230))
    methods = {name: method.title for name, method in METHODS.items()}
    method = select("method", "Method", methods, DEFAULT_METHOD, width=105)
    units = units_for(panel.crop)
    unit = units[view.toggle("unit", "Unit", list(units), where="header")]
    schemes = {name: scheme.title for name, scheme in SCHEMES.items()}
    scheme = view.toggle("scheme", "Hindcasts", schemes, RECORD_SCHEME, where="more", clears="run")
    variables = _variables(view, panel) if METHODS[method].uses_predictors else None
    view.about = {"data set": chosen.name, "crop": panel.crop, "method": method}
    view.about |= {"as of": f"{year} week {week}", "unit": unit.name}
    view.about |= {"predictors used": ", ".join(variables)} if variables else {}
    options = Options(method, week, variables)
    return Scope(view, chosen.name, chosen.data, panel, calendar, week, options, scheme, unit)


def _variables(view: View, panel: Panel) -> tuple[str, ...] | None:
    """Add the menu of predictors, and return those chosen; None stands for all."""
    if len(panel.variables) < 2:
        return None
    named = view.multiselect(
        "predictors", "Predictors", panel.variables, where="more", empty="All", at_once=False
    )
    some = tuple(variable for variable in panel.variables if variable in named)
    return some if 0 < len(some) < len(panel.variables) else None

"""The Forecast page's validation view: how the methods did in past years."""

from dataclasses import dataclass

from ..components import skill
from ..components.forecast_sentences import about_record
from ..components.panels import Card, Chart, Findings, Heading, Table
from ..components.selection import link
from ..components.widgets import link_button
from ..core.forecast.scores import summarise
from ..core.forecast.validation import Comparison
from ..core.panels.layers import by_month
from ..core.panels.outlook import comparison, held_fixed
from .forecast_scope import METHODS, Scope

_MOST_VARIABLES = 12


@dataclass(frozen=True)
class _Study:
    title: str
    about: str
    label: str
    """Of one run, from its setting and value."""


_COMPARISONS: dict[Comparison, _Study] = {
    "methods": _Study("Methods", "The three methods, on the same years.", "{value}"),
    "predictors": _Study(
        "Predictor sets",
        "The method with no predictors, weather alone, NDVI alone, and both.",
        "{value}",
    ),
    "weeks": _Study(
        "Through the season", "The method as of the end of each month.", "week {value}"
    ),
    "left-out": _Study(
        "Years left out",
        "The method with one to five years in a row left out of each fit.",
        "{value} left out",
    ),
    "sensitivity": _Study(
        "Sensitivity",
        "The method without each variable in turn and, for ICCYF, with its settings varied.",
        "{setting} {value}",
    ),
}


def show(scope: Scope) -> None:
    with scope.view.section("hindcasts"):
        _record(scope)
    for what in _COMPARISONS:
        if scope.method != "trend" or what in ("methods", "left-out"):
            with scope.view.section(what):
                _comparison(scope, what)
    _predictors(scope)


def _record(scope: Scope) -> None:
    record, unit = scope.record(), scope.unit
    years = unit.convert(summarise(record, "year"))
    scope.view.add(Findings(about_record(record, unit)))
    scope.view.download(
        scope.file_name("hindcasts.csv"),
        "Hindcasts as CSV",
        lambda: scope.marked(unit.convert(record)),
    )
    scope.add(
        Chart(
            "errors",
            "Error by year",
            "The root mean squared error over the regions, beside that of a straight trend line. "
            "The gap is widest in years of drought or plenty. Click a bar to see its year.",
            skill.error_by_year(years, METHODS[scope.method], unit),
            lambda: years,
            scope.tested,
        ),
        Chart(
            "coverage",
            "Interval coverage",
            "The share of the regions whose surveyed yield fell inside the interval. Over the "
            "years it should average the dotted line; single years stray far, since a year's "
            "regions err together.",
            skill.coverage_by_year(years),
            lambda: years[["year", "n", "coverage80", "coverage90"]],
            scope.tested,
        ),
    )


def _comparison(scope: Scope, what: Comparison) -> None:
    """These take many hindcasts each, so they wait to be asked for."""
    study, unit = _COMPARISONS[what], scope.unit
    options = held_fixed(scope.options, what)
    asked = scope.view.selection.some_of("run", _COMPARISONS)
    scores = (scope.result if what in asked else scope.ready)(
        comparison, options, scope.scheme, what
    )
    if scores is None:
        button = link_button("Run this comparison", link(run=[*asked, what]))
        scope.view.add(Card(what, study.title, button, f"{study.about} It can take some minutes."))
        return
    scores = unit.convert(scores)
    overall = scores[scores["region"] == ""].drop(columns="region")
    labels = [
        METHODS.get(r["value"]) if what == "methods" else study.label.format(**r)
        for r in overall.to_dict("records")
    ]
    overall.insert(0, "run", [f"{label[:1].upper()}{label[1:]}" for label in map(str, labels)])
    headings = {
        "run": Heading("Run"),
        "rmse": Heading(f"RMSE ({unit.name})", unit.format),
        "mape": Heading("MAPE (%)", ".1f"),
        "crps": Heading("CRPS", unit.format),
        "coverage80": Heading("In 80%", ".0f"),
        "coverage90": Heading("In 90%", ".0f"),
        "skill": Heading("Skill", "z.2f"),
    }
    scope.add(
        Chart(
            what,
            study.title,
            "Further left is better. A box holds the middle half of the regions' RMSEs; the "
            "diamond is the RMSE of all regions together, and the dashed line the trend's.",
            skill.runs(scores, overall["run"], unit),
            lambda: scores,
            study.about,
        ),
        Table(
            f"{what}-scores",
            f"{study.title}: scores",
            "MAPE is the mean absolute error in percent. CRPS judges the whole forecast, its "
            "spread too; lower is better. The intervals should hold 80% and 90% of the "
            "yields. Skill is the share of the trend's squared error that is removed.",
            overall,
            headings,
            caption="" if what == "weeks" else scope.tested,
            wide=False,
        ),
    )


def _predictors(scope: Scope) -> None:
    panel, year = scope.panel, scope.calendar.year
    if len(panel.variables) > _MOST_VARIABLES:
        first = panel.variables[:_MOST_VARIABLES]
        shown = scope.view.multiselect(
            "variables", "Variables", panel.variables, first, where="monthly", most=_MOST_VARIABLES
        )
        panel = panel.with_variables(shown)
    table = by_month(panel, year, scope.week)
    scope.add(
        Chart(
            "monthly",
            "The predictors by month",
            "Each variable's weekly values, averaged over the month, in the panel's own units. A "
            "box holds the middle half of all regions and years, and its whiskers 90%. The dot is "
            "the median region in the chosen year.",
            skill.monthly(table, year),
            lambda: table,
            f"Weekly values, averaged by month; {panel.years[0]} to {panel.years[-1]}.",
            wide=True,
        )
    )

"""Season: when, between sowing and harvest, the models part ways and leave the observations."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stook.components.figures.similarity.season import season_panels
from stook.components.text import sentences, similarity_methods
from stook.components.ui.elements import Chart, Findings, Notice
from stook.components.ui.view import Page, View
from stook.core.energy.clustering import tree
from stook.core.energy.comparison import by_case
from stook.core.energy.distances import Question
from stook.core.energy.observed import ErrorModel, distributions
from stook.core.energy.season import Season, crossings, season, widest_steps
from stook.core.energy.summary import Summary, case_summary
from stook.core.model.block import time_labels
from stook.pages.shared import distances as cards
from stook.pages.shared.study_header import Scope, error_model, fair_estimator, study_scope

_ANTHESIS = {"stage": 1.0, "dvs": 1.0, "zadoks": 60.0, "bbch": 60.0}


def show(view: View) -> None:
    if (scope := study_scope(view, daily=True, one_case=True)) is None:
        return
    variable, errors, fair = scope.variable, error_model(view), fair_estimator(view)
    scores = {"distance": "Distance, √(2·ES)", "score": "√ES, as in the paper"}
    root_score = view.toggle("score", "To the observations", scores, where="more") == "score"
    summary = view.workspace.result(case_summary, scope.study, variable.name, scope.case, errors)
    seen = scope.study.observations_of(variable.name)
    observed = distributions(seen[seen["case"] == scope.case], errors)
    series = season(summary, scope.models, variable.clock, observed, fair)
    if not series.models:
        view.add(Notice("These models have no daily values in this case", "Choose another case."))
        return

    asked = Question((variable.name,), "season", scope.models, errors)
    question, covered = cards.well_covered(view, scope, asked, scope.case)
    widest = widest_steps(series, question.models)
    days = dict(zip(map(str, series.days), _day_names(series), strict=True))
    day = int(view.select("day", "Day", days, str(series.days[widest[0]]), width=130))
    with view.section("pooled"):
        comparison = by_case(summary, question, variable.clock)
        pooled = comparison.in_case(scope.case, fair)
        found = sentences.about_distances(pooled, cards.root_unit(variable.unit), fair)
        omitted = cards.omitted(scope, question, covered, comparison, pooled, scope.case)
        methods = similarity_methods.of_distances(
            f"{variable.name} (day by day)", question, comparison, pooled, scope.case, fair
        )
        found += omitted + _about_widest(series, widest) * (len(pooled.models) > 1)
        if question != asked:
            found.append(
                "The charts below also have the sparse models, on the days that they have."
            )
        title = f"Findings in {scope.case}, over the season"
        view.add(Findings(found, title, methods=methods + omitted))
    view.add(_season_card(view, scope, series, series.days.index(day), errors, root_score))
    _day_cards(view, scope, summary, replace(asked, when=day), days[str(day)], fair)


def _day_names(series: Season) -> list[str]:
    return series.labels if series.clock == "date" else [f"day {day}" for day in series.days]


def _about_widest(series: Season, steps: list[int]) -> list[str]:
    if not np.nansum(series.distance[steps[0]]):
        return []
    first, others = _day_names(series)[steps[0]], len(steps) - 1
    tied = f", and as far on {sentences.counted(others, 'later day')}" * bool(others)
    return [f"The models are furthest apart on {first}{tied}."]


def _season_card(
    view: View, scope: Scope, series: Season, step: int, errors: ErrorModel, root_score: bool
) -> Chart:
    variable, unit = scope.variable, cards.root_unit(scope.variable.unit)
    marks: dict[str, str] = {}
    marked = ""
    with view.section("marker"):
        marks, marked = _marker(view, scope, errors)
    if root_score:
        series = replace(series, to_observed=series.to_observed / 2**0.5)

    def numbers() -> pd.DataFrame:
        table = series.table()
        measure = "√ES" if root_score else "distance"
        table = table.assign(**{"to observed as": measure, "distance_unit": unit})
        return table.assign(marked_on=table["model"].map(marks)) if marks else table

    return Chart(
        "season",
        f"Through the season: {variable.name} in {scope.case}",
        "At the top are each model's mean, the band that holds 90% of its members, and any "
        "observations. Below, on one scale, are those of these that the case has: the spread among "
        "a model's members; the distance between each pair, as one's line with the other's dots "
        "(among many models, the range of all pairs and each model's mean); and "
        f"{'√ES against' if root_score else 'the distance to'} the observations, on the days that "
        "a model has. Click a day to see its heatmap and dendrogram. Drag to zoom, and "
        "double-click to zoom out.",
        season_panels(series, scope.palette, variable.label, unit, step, marks, root_score),
        numbers,
        f"The solid line is {_day_names(series)[step]}. {marked}",
        wide=True,
        about={"case": scope.case},
    )


def _day_cards(
    view: View, scope: Scope, summary: Summary, question: Question, day: str, fair: bool
) -> None:
    variable = scope.variable
    distances = by_case(summary, question, variable.clock).in_case(scope.case, fair)
    caption = f"{variable.name} in {scope.case}, {day}."
    if absent := [model for model in scope.models if model not in distances.models]:
        caption += f" There is no value of {sentences.listed(absent, 12)} on that day."
    subject = cards.Subject(variable.unit, caption, {"case": scope.case, "when": day})
    branches = tree(distances.distance)
    view.add(
        cards.heatmap_card(distances, branches, cards.shows_components(view), subject),
        cards.dendrogram_card(distances, branches, scope.palette, subject),
    )


def _marker(view: View, scope: Scope, errors: ErrorModel) -> tuple[dict[str, str], str]:
    """When each model's mean of the chosen variable crosses the threshold, and a caption."""
    study, clock = scope.study, scope.variable.clock
    alike = [name for name, variable in study.variables.items() if variable.clock == clock]
    names = [name for name in alike if scope.case in study.cases_of(name)]
    stage = next((name for name in names if name.lower() in _ANTHESIS), "-")
    options = {"-": "Nothing"} | {name: name for name in names}
    name = view.select(
        "marker", "Mark when the mean of", options, stage, clears="crosses", width=150
    )
    if name not in names:
        return {}, ""
    anthesis = _ANTHESIS.get(name.lower())
    threshold = view.number("crosses", "crosses", anthesis, step=0.1, width=90)
    if threshold is None:
        return {}, "Give a threshold to mark."
    summary = view.workspace.result(case_summary, study, name, scope.case, errors)
    times = crossings(summary, scope.models, threshold)
    event = f"mean {name} crosses {threshold:g}" + " (anthesis)" * (threshold == anthesis)
    if not times:
        return {}, f"No model's {event}."
    marks = dict(zip(times, time_labels(np.array([*times.values()]), clock).tolist(), strict=True))
    first, last = (marks[extreme(times, key=times.__getitem__)] for extreme in (min, max))
    span = "day " * (clock == "days") + (first if first == last else f"{first} to {last}")
    never = [model for model in scope.models if model not in times]
    but = f" There is no such day for {sentences.listed(never)}." if never else ""
    return marks, f"Dashed lines mark when a model's {event}: {span}.{but}"


PAGE = Page("season", "Season", show, of_study=True)

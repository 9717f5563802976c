"""The Similarity page's radar, whose axes are cases or variables."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stook.components.figures.axes import rows_height
from stook.components.figures.similarity.radar import about_tint, radar
from stook.components.figures.theme import placeholder
from stook.components.selection import link
from stook.components.text.sentences import listed
from stook.components.ui.elements import Chart
from stook.core.energy.comparison import by_variable, each_variable
from stook.core.energy.coverage import coverages, without_sparse
from stook.core.model.covariates import with_wetness
from stook.pages.shared.distances import NOTHING, distance_title, root_unit
from stook.pages.shared.study_header import EVERY_CASE

from .chart_inputs import MOST_VARIABLES, ChartInputs

_MOST_AXES = 120


def radar_chart(shown: ChartInputs) -> Chart:
    view, scope, comparison = shown.view, shown.scope, shown.comparison
    variables, tint = scope.study.leading_variables()[:MOST_VARIABLES], None
    default = "variables" if len(comparison.cases) < 3 <= len(variables) else "cases"
    options = {"cases": "Cases", "variables": "Variables"}
    if (
        len(variables) > 1
        and view.toggle("axes", "Axes", options, default, where="radar") == "variables"
    ):
        table, caption = _variable_axes(shown, variables)
        links, chosen = [link(variable=name, day=None) for name in table.index], scope.variable.name
        about = {"variable": "All variables", "unit": "scaled", "case": shown.case or EVERY_CASE}
    else:
        values = comparison.from_centre(shown.centre, shown.fair)
        table = pd.DataFrame(values, pd.Index(shown.labels, name="case"), comparison.names)
        table, about = table.dropna(how="all"), {**shown.subject.about, "case": EVERY_CASE}
        chosen, caption = shown.case or "", f"{shown.what}; {distance_title(shown.unit)}."
        covariates = with_wetness(scope.study.cases)
        if not covariates.empty:
            choices = {name: name for name in covariates} | {"-": "Nothing"}
            tint = covariates.get(view.select("tint", "Tint", choices, where="radar", width=160))
    table = table.drop(columns=shown.centre).dropna(axis=1, how="all")
    drawn = table
    if table.index.name == "case":
        step = -(-len(table) // _MOST_AXES)
        drawn = table[(np.arange(len(table)) % step == 0) | (table.index == chosen)]
        links = [link(case=case) for case in drawn.index]
        caption += f" One case in {step} is drawn; the download has all." * (step > 1)
    height = min(rows_height(len(comparison.names)), 560) if len(comparison.names) > 20 else 440
    nothing = placeholder(NOTHING, height)
    return Chart(
        "radar",
        f"Distance from {shown.centre_name}",
        "The nearer a point is to the centre, the more that model is like the one at the "
        f"centre. {about_tint(tint)}Click an axis to see it in all the charts.",
        nothing if drawn.empty else radar(drawn, links, scope.palette, tint, chosen, height),
        lambda: _radar_numbers(shown, table, tint),
        caption,
        about=about,
    )


def _variable_axes(shown: ChartInputs, variables: list[str]) -> tuple[pd.DataFrame, str]:
    """The distances from the centre for each variable, and a caption."""
    study, result = shown.scope.study, shown.view.workspace.result
    spec = replace(shown.spec, variables=tuple(variables), models=shown.scope.models)
    singles = each_variable(study, spec)
    if shown.view.values.get("sparse") != "in":
        covered = result(coverages, study, spec, shown.number)
        singles = [without_sparse(q, [c]) for q, c in zip(singles, covered, strict=True)]
    table = result(by_variable, study, tuple(singles), shown.number, shown.centre, shown.fair)
    caption = (
        f"{shown.case or EVERY_CASE}. Each variable is scaled by its spread among all members."
    )
    drawn = [single for single in singles if single.variables[0] in table.index]
    if pooled := [single.variables[0] for single in drawn if single.when == "season"]:
        caption += f" Days are pooled for {listed(pooled, MOST_VARIABLES)}."
    if dated := [single.variables[0] for single in drawn if isinstance(single.when, int)]:
        caption += f" It is day {spec.when} for {listed(dated, MOST_VARIABLES)}."
    return table, caption


def _radar_numbers(shown: ChartInputs, table: pd.DataFrame, tint: pd.Series | None) -> pd.DataFrame:
    """A row a point, with all that it takes to tell one download from another."""
    points = table.rename_axis(columns="model").stack().dropna().reset_index(name="distance")
    if table.index.name == "case":
        points = points.assign(variable=shown.what, unit=root_unit(shown.unit))
    else:
        points = points.assign(case=shown.case or EVERY_CASE, unit="scaled by its spread")
    columns = ["variable", "case", "centre", "model", "distance", "unit"]
    points = points.assign(centre=shown.centre)[columns]
    return points if tint is None else points.join(tint.rename(f"tint: {tint.name}"), on="case")

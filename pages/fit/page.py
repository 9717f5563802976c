"""Fit: how close each model is to the observations, and whether the differences are real."""

from typing import cast

import numpy as np
import pandas as pd

from stook.components.selection import link
from stook.components.text import fit_findings as say
from stook.components.text import fit_methods as how
from stook.components.text.methods import about_observations
from stook.components.ui.elements import Findings
from stook.components.ui.view import Page, View
from stook.core.energy.observed import ErrorModel
from stook.core.fit.distortions import POTATO, distorted
from stook.core.fit.groups import BY_CASE, BY_SEASON, groupings
from stook.core.fit.indices import INDICES
from stook.core.fit.matched import Matched, is_observed, matched
from stook.core.fit.pairs import Centre, Pairs, Scoring, paired
from stook.core.fit.table import fit_table, group_intervals
from stook.core.fit.verdicts import Thresholds
from stook.core.fit.when import whens
from stook.core.model.block import Variable
from stook.pages.shared.judging import about_other_dates, choose_when, explain_no_observations
from stook.pages.shared.study_header import Scope, error_model, study_scope

from . import charts, distortions, tables

_TOGETHER = "-"
_EXAMPLE = Variable("dry weight", "kg/ha")


def show(view: View) -> None:
    if (scope := study_scope(view)) is None:
        return
    if is_observed(scope.study, scope.variable.name):
        errors = error_model(view)
        found = view.workspace.result(matched, scope.study, scope.variable.name, errors)
        if found.count[:, np.isin(found.models, scope.models)].any():
            _show_fit(view, scope, errors, found)
            return
    meanwhile = "The indices need them. Below is what each one measures, and what fools it."
    explain_no_observations(view, scope, meanwhile)
    example, whose = distorted(POTATO, np.arange(len(POTATO))), "a series like the paper's"
    about = {"variable": _EXAMPLE.name, "unit": _EXAMPLE.unit, "case": "Example"}
    thresholds = _thresholds(view, _EXAMPLE, "-example")
    distortions.show(view, example, thresholds, _EXAMPLE, whose, about)
    view.add(tables.definitions({}, ""))


def _show_fit(view: View, scope: Scope, errors: ErrorModel, found: Matched) -> None:
    study, variable, result = scope.study, scope.variable, view.workspace.result
    scoring, leads = _scoring(view, scope, found), variable.name == study.leading_variables()[0]
    thresholds = _thresholds(view, variable, "" if leads else f"-{variable.name}")
    everything = paired(found, study.cases, scoring)
    group = _group(view, scope, scoring, everything)
    pairs = everything.only(group)
    table = fit_table(pairs, thresholds)
    shown = charts.Shown(view, scope, pairs, table, thresholds, scoring)

    ranked = None
    with view.section("ranking"):  # the rest needn't wait for the bootstrap
        ranked = table.join(result(group_intervals, study, variable.name, errors, scoring, group))
    view.add(_findings(shown, ranked, everything, found, errors), tables.indices(shown, everything))
    charts.scatter(shown)
    charts.taylor(shown)
    if ranked is not None:
        charts.ranking(shown, ranked)
    charts.mse_parts(shown)
    charts.residuals(shown)
    if pairs.members:
        shown.add(tables.probabilistic(shown))
    charts.histograms(shown)
    series = distorted(pairs.observed, pairs.time)
    distortions.show(view, series, thresholds, variable, "your own observations", shown.about)
    view.add(tables.definitions(thresholds, variable.unit))


def _findings(
    shown: charts.Shown,
    ranked: pd.DataFrame | None,
    everything: Pairs,
    found: Matched,
    errors: ErrorModel,
) -> Findings:
    table, pairs, unit, by = shown.table, shown.pairs, shown.scope.variable.unit, shown.scoring.by
    present = pairs.count.any(axis=0)
    absent = [m for m in shown.scope.models if m not in np.array(pairs.models)[present]]
    first, *rest = say.about_best(table if ranked is None else ranked, unit)
    rest += say.about_verdicts(table, shown.thresholds, unit)
    rest += say.about_noise(table, shown.thresholds, pairs.observed_sd)
    rest += say.about_gaps(table, pairs.unscored, absent)
    rest += about_other_dates(shown.when, found.left_out_by(shown.when))
    chooses = "case" if by == BY_CASE else "group"
    return Findings(
        [f"For {shown.where}: {first}" if by else first, *rest],
        groups={f"{by} = {name}": link(**{chooses: name}) for name in everything.groups if by},
        methods=[
            about_observations(errors),
            *how.of_fit(everything, shown.scoring, shown.scope.variable, shown.thresholds),
        ],
    )


def _scoring(view: View, scope: Scope, found: Matched) -> Scoring:
    centre = "mean"
    if any(scope.study.manifest.models[model] > 1 for model in scope.models):
        centre = view.toggle("members", "Score the members'", {"mean": "Mean", "median": "Median"})
    dated = len(whens(scope.variable, found)) > 1
    ways = {name: name for name in groupings(scope.study.cases) if dated or name != BY_SEASON}
    by = view.select("by", "Group by", {_TOGETHER: "Nothing"} | ways, clears="group", width=150)
    when = "all" if by == BY_SEASON else choose_when(view, scope, found)
    return Scoring(scope.models, cast(Centre, centre), None if by == _TOGETHER else by, when)


def _group(view: View, scope: Scope, scoring: Scoring, pairs: Pairs) -> str:
    """The group that the findings and charts are of. Among cases, it is the header's."""
    if scoring.by == BY_CASE:
        return scope.case if scope.case in pairs.groups else pairs.groups[0]
    return view.select("group", "Chart the group", pairs.groups) if scoring.by else pairs.groups[0]


def _thresholds(view: View, variable: Variable, suffix: str) -> Thresholds:
    """A threshold in the variable's unit is that variable's own: its key ends in `suffix`."""
    thresholds, unit = {}, variable.unit
    for key in tables.JUDGED:
        index = INDICES[key]
        relation = {"error": "at most", "signed": "within ±", "agreement": "at least"}[index.kind]
        label, step = f"{index.titled(unit)} {relation}", 0.05 if index.kind == "agreement" else 1
        where = "indices" if key == "rrmse" else "more"
        low = -np.inf if index.kind == "agreement" else 0
        value = view.number(
            f"accept-{key}{suffix * index.has_unit}",
            label,
            index.threshold,
            low=low,
            step=step,
            where=where,
            width=122,
        )
        if value is not None:
            thresholds[key] = value
    return thresholds


PAGE = Page("fit", "Fit", show, of_study=True)

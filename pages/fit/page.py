"""Fit: how close each model is to the observations, and whether the differences are real."""

from typing import cast

import numpy as np

from stook.components.selection import link
from stook.components.text import fit_findings
from stook.components.text.fit_methods import of_fit
from stook.components.text.omissions import about_gaps, about_other_dates
from stook.components.text.similarity_methods import of_observations
from stook.components.ui.elements import Findings
from stook.components.ui.view import Page, View
from stook.core.energy.observed import ErrorModel
from stook.core.fit.distortions import POTATO, distorted
from stook.core.fit.groups import BY_CASE, BY_SEASON, groupings
from stook.core.fit.indices import INDICES
from stook.core.fit.matched import Matched, is_observed, matched
from stook.core.fit.scored_pairs import ScoredPairs, paired
from stook.core.fit.scoring import Centre, Scoring
from stook.core.fit.table import fit_table, group_intervals
from stook.core.fit.verdicts import Thresholds
from stook.core.fit.when import whens
from stook.core.model.block import Variable
from stook.pages.shared.judging import choose_when, explain_no_observations
from stook.pages.shared.study_header import Scope, error_model, study_scope

from .chart_inputs import ChartInputs
from .charts import CHARTS
from .distortions import distorted_chart, fooled_table
from .tables import JUDGED, definitions_table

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
    view.add(
        distorted_chart(example, _EXAMPLE, whose, about),
        fooled_table(example, thresholds, _EXAMPLE.unit, about),
        definitions_table({}, ""),
    )


def _show_fit(view: View, scope: Scope, errors: ErrorModel, found: Matched) -> None:
    study, variable, result = scope.study, scope.variable, view.workspace.result
    scoring, leads = _scoring(view, scope, found), variable.name == study.leading_variables()[0]
    thresholds = _thresholds(view, variable, "" if leads else f"-{variable.name}")
    everything = paired(found, study.cases, scoring)
    group = _group(view, scope, scoring, everything)
    pairs = everything.only(group)
    table = fit_table(pairs, thresholds)
    ranked = None
    with view.section("ranking"):  # the rest needn't wait for the bootstrap
        ranked = table.join(result(group_intervals, study, variable.name, errors, scoring, group))
    shown = ChartInputs(view, scope, pairs, table, thresholds, scoring, everything, ranked)
    view.add(_findings(shown, found, errors))
    view.add_each(CHARTS, shown)


def _findings(shown: ChartInputs, found: Matched, errors: ErrorModel) -> Findings:
    ranked, everything = shown.ranked, shown.everything
    table, pairs, unit, by = shown.table, shown.pairs, shown.scope.variable.unit, shown.scoring.by
    present = pairs.count.any(axis=0)
    absent = [m for m in shown.scope.models if m not in np.array(pairs.models)[present]]
    first, *rest = fit_findings.about_best(table if ranked is None else ranked, unit)
    rest += fit_findings.about_verdicts(table, shown.thresholds, unit)
    rest += fit_findings.about_noise(table, shown.thresholds, pairs.observed_sd)
    rest += about_gaps(table, pairs.unscored, absent)
    rest += about_other_dates(shown.when, found.left_out_by(shown.when))
    return Findings(
        [f"For {shown.where}: {first}" if by else first, *rest],
        groups={f"{by} = {name}": link(**shown.choosing(name)) for name in everything.groups if by},
        methods=[
            of_observations(errors),
            *of_fit(everything, shown.scoring, shown.scope.variable, shown.thresholds),
        ],
    )


def _scoring(view: View, scope: Scope, found: Matched) -> Scoring:
    """Show the controls for what is scored and how it is grouped, and return their choices."""
    centre = "mean"
    if any(scope.study.most_members[model] > 1 for model in scope.models):
        centre = view.toggle("members", "Score the members'", {"mean": "Mean", "median": "Median"})
    dated = len(whens(scope.variable, found)) > 1
    ways = {name: name for name in groupings(scope.study.cases) if dated or name != BY_SEASON}
    by = view.select("by", "Group by", {_TOGETHER: "Nothing"} | ways, clears="group", width=150)
    when = "all" if by == BY_SEASON else choose_when(view, scope, found)
    return Scoring(scope.models, cast(Centre, centre), None if by == _TOGETHER else by, when)


def _group(view: View, scope: Scope, scoring: Scoring, pairs: ScoredPairs) -> str:
    """The group that the findings and charts are of. Among cases, it is the header's."""
    if scoring.by == BY_CASE:
        return scope.case if scope.case in pairs.groups else pairs.groups[0]
    return view.select("group", "Chart the group", pairs.groups) if scoring.by else pairs.groups[0]


def _thresholds(view: View, variable: Variable, suffix: str) -> Thresholds:
    """Show a box for each threshold, and return those that are set.

    One in the variable's unit is that variable's own, so its key ends in `suffix`.
    """
    thresholds, unit = {}, variable.unit
    for key in JUDGED:
        index = INDICES[key]
        relation = {"error": "at most", "signed": "within ±", "agreement": "at least"}[index.kind]
        label, step = f"{index.titled(unit)} {relation}", 0.05 if index.kind == "agreement" else 1
        where = "indices" if key == "rrmse" else "more"
        low = -np.inf if index.kind == "agreement" else 0
        name = f"accept-{key}{suffix * index.has_unit}"
        value = view.number(
            name, label, index.threshold, low=low, step=step, where=where, width=122
        )
        if value is not None:
            thresholds[key] = value
    return thresholds


PAGE = Page("fit", "Fit", show, of_study=True)

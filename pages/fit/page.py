"""Fit: how close each model is to the observations, and whether the differences are real."""

from typing import cast

import numpy as np

from stook.components.selection import link
from stook.components.text import fit_findings
from stook.components.text.fit_methods import of_fit
from stook.components.text.omissions import about_gaps, about_other_dates, about_weightless
from stook.components.text.similarity_methods import of_observations
from stook.components.ui.elements import Card, Findings
from stook.components.ui.view import Page, View
from stook.core.energy.observed import ErrorModel
from stook.core.fit.assessment import Assessment, assessment
from stook.core.fit.groups import BY_CASE, BY_SEASON, groupings
from stook.core.fit.matched import is_observed
from stook.core.fit.scoring import Centre, Scoring
from stook.core.fit.statistics.distortions import POTATO, distorted
from stook.core.fit.statistics.indices import INDICES
from stook.core.fit.statistics.verdicts import Thresholds
from stook.core.model.block import Variable
from stook.pages.shared.judging import (
    PATIENCE,
    choose_independent,
    choose_when,
    explain_no_observations,
    season_parts,
)
from stook.pages.shared.study_header import Scope, error_model, study_scope

from .chart_inputs import ChartInputs
from .charts import CHARTS
from .guide import guide
from .tables import JUDGED

_TOGETHER = "-"
_EXAMPLE = Variable("dry weight", "kg/ha")


def show(view: View) -> None:
    if (scope := study_scope(view)) is None:
        return
    study, variable = scope.study, scope.variable
    if is_observed(study, variable.name):
        errors = error_model(view)
        scoring = _scoring(view, scope, errors)
        group = scope.case if scoring.by == BY_CASE else view.selection.text("group")
        question = study, variable.name, errors, scoring, group * bool(scoring.by)
        fit = view.workspace.result(assessment, *question, patience=PATIENCE)
        if isinstance(fit, Assessment):
            _show_fit(view, scope, errors, scoring, fit)
            return
    meanwhile = "The indices need them. Below is what each one measures, and what fools it."
    explain_no_observations(view, scope, meanwhile)
    example, whose = distorted(POTATO, np.arange(len(POTATO))), "a series like the paper's"
    about = {"variable": _EXAMPLE.name, "unit": _EXAMPLE.unit, "case": "Example"}
    view.add(*guide(example, _EXAMPLE, whose, _thresholds(view, _EXAMPLE, "-example"), about))


def _show_fit(
    view: View, scope: Scope, errors: ErrorModel, scoring: Scoring, fit: Assessment
) -> None:
    variable, leads = scope.variable, scope.variable.name == scope.study.leading_variables()[0]
    thresholds = _thresholds(view, variable, "" if leads else f"-{variable.name}")
    if scoring.by not in (None, BY_CASE):  # among cases, the header chooses
        view.select("group", "Chart the group", fit.groups)
    shown = ChartInputs(view, scope, errors, scoring, thresholds, fit)
    view.add(_findings(shown))
    view.add_each(CHARTS, shown)
    caption = "Each index's formula, and six made-up models that show which indices can be fooled."
    view.add(Card("guide", "About the indices", None, caption))
    if view.toggle("guide", "Guide", {"hide": "Hide", "show": "Show"}, where="guide") == "show":
        series = distorted(fit.sample.observed, fit.sample.time)
        view.add(*guide(series, variable, "your own observations", thresholds, shown.about))


def _findings(shown: ChartInputs) -> Findings:
    fit, table, thresholds, by = shown.fit, shown.table, shown.thresholds, shown.scoring.by
    scored = set(table["model"][table["n"] > 0])
    first, *rest = fit_findings.about_best(table, fit.basis, thresholds, shown.scope.variable.unit)
    rest += fit_findings.about_noise(table, thresholds, fit.observed_sd)
    rest += about_gaps(table, fit.unscored, [m for m in shown.scope.models if m not in scored])
    rest += about_weightless(fit.weightless)
    rest += shown.scope.study.notes
    more = fit_findings.about_flattered(table, thresholds)
    more += about_other_dates(shown.when, fit.other_dates)
    return Findings(
        [f"For {shown.where}: {first}" if by else first, *rest],
        groups={f"{by} = {name}": link(**shown.choosing(name)) for name in fit.groups if by},
        more=more,
        methods=[
            of_observations(shown.errors),
            *of_fit(fit, shown.scoring, shown.scope.variable, thresholds),
        ],
    )


def _scoring(view: View, scope: Scope, errors: ErrorModel) -> Scoring:
    """Show the controls for what is scored and how it is grouped, and return their choices."""
    centre, parts = "mean", season_parts(view, scope, errors)
    if any(scope.study.most_members[model] > 1 for model in scope.models):
        centres = {"mean": "Mean", "median": "Median"}
        centre = view.toggle("members", "Score the members'", centres, where="more")
    ways = {way: way for way in groupings(scope.study.design) if parts[1:] or way != BY_SEASON}
    by = view.select("by", "Group by", {_TOGETHER: "Nothing"} | ways, clears="group", width=150)
    return Scoring(
        scope.models,
        cast(Centre, centre),
        None if by == _TOGETHER else by,
        "all" if by == BY_SEASON else choose_when(view, parts),
        choose_independent(view, scope),
    )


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

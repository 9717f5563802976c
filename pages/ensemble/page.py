"""Ensemble: which models to keep, how to weight them, and what they then predict."""

import pandas as pd

from stook.components.text import ensemble_findings
from stook.components.text.ensemble_methods import of_ensemble
from stook.components.text.omissions import about_other_dates
from stook.components.ui.elements import Findings
from stook.components.ui.view import Page, View
from stook.core.compute.work import LOCAL
from stook.core.energy.observed import ErrorModel
from stook.core.ensemble.methods import BASELINE, CALIBRATED
from stook.core.ensemble.mixture import predictions
from stook.core.ensemble.subsets import Subsets, stability, subsets
from stook.core.ensemble.tables import omissions
from stook.core.ensemble.weighting import Ensemble, ensemble
from stook.core.fit.matched import is_observed, matched
from stook.core.fit.scoring import When
from stook.pages.shared.judging import choose_when, explain_no_observations
from stook.pages.shared.study_header import Scope, error_model, study_scope

from .chart_inputs import KEPT, ChartInputs
from .charts import CHARTS


def show(view: View) -> None:
    if (scope := study_scope(view)) is None:
        return
    study, variable, result = scope.study, scope.variable, view.workspace.result
    errors, observed = error_model(view), is_observed(study, variable.name)
    found = result(matched, study, variable.name, errors) if observed else None
    when = choose_when(view, scope, found)
    question = study, variable.name, scope.models, errors, when
    weighted, best = result(ensemble, *question), result(subsets, *question)
    size, method = _choices(view, weighted, best)
    if weighted.inputs.record is None:
        meanwhile = "Calibration and skill need them. The charts below show what needs none."
        explain_no_observations(view, scope, meanwhile)

    tested = weighted.skill is not None
    chosen = result(stability, *question, size) if tested and size < len(best.models) else None
    hindsight = _hindsight(view, scope, errors, when) if tested else []
    shown = ChartInputs(
        view, scope, errors, when, found, weighted, best, size, method, chosen, hindsight
    )
    sentences = [*hindsight, *_findings(shown)]
    view.add(Findings(sentences, methods=of_ensemble(weighted, bool(variable.clock))))
    mixture, work = shown.mixture, view.workspace.work(LOCAL.progress)
    view.download(
        "prediction-all.csv",
        "Download the prediction",
        lambda: pd.concat(predictions(study, variable.name, mixture, errors, work=work)),
    )
    view.add_each(CHARTS, shown)
    with view.section("spread", once=True):  # it may have to wait; its finding joins those above
        sentences += ensemble_findings.about_dispersion(shown.spreads, mixture)


def _choices(view: View, weighted: Ensemble, best: Subsets) -> tuple[int, str]:
    """Show the controls, and return how many models to keep and the method to predict with."""
    size, most = best.advised_size, len(best.models)
    options = {
        name: name for name in weighted.methods if most > 1 or name in (CALIBRATED, BASELINE)
    }
    if most > 1:
        typed = view.number("keep", "Models to keep", size, low=1, high=most, width=100)
        size = round(typed or size)
        options[KEPT] = f"equal, on the {size} kept"
    return size, view.select("method", "Predict with", options, width=170)


def _findings(shown: ChartInputs) -> list[str]:
    weighted, unit = shown.weighted, shown.scope.variable.unit
    return [
        *ensemble_findings.about_calibration(weighted, unit),
        *ensemble_findings.about_subset(weighted, shown.best, shown.size, unit),
        *ensemble_findings.about_stability(shown.best, shown.size, shown.chosen),
        *ensemble_findings.about_weights(weighted),
        *omissions(weighted.inputs),
        *about_other_dates(weighted.inputs.when, weighted.inputs.other_dates),
    ]


def _hindsight(view: View, scope: Scope, errors: ErrorModel, when: When) -> list[str]:
    """A warning if only some models are chosen: cases that helped to choose are not left out."""
    study, size, every = scope.study, len(scope.models), scope.study.models
    if size == len(every):
        return []
    left_out = None
    if view.selection.number("keep") == size:  # as after "Use only these"
        best = view.workspace.result(subsets, study, scope.variable.name, every, errors, when)
        if size <= len(best.models) and set(best.of_size(size)) == set(scope.models):
            left_out = best.curve["left_out"].dropna().get(size - 1)
    return [ensemble_findings.about_hindsight(size, len(every), left_out, scope.variable.unit)]


PAGE = Page("ensemble", "Ensemble", show, of_study=True)

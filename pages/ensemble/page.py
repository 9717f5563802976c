"""Ensemble: which models to keep, how to weight them, and what they then predict."""

from dataclasses import dataclass

import pandas as pd

from stook.components.figures.ensemble import weights as draw
from stook.components.figures.theme import placeholder
from stook.components.selection import link
from stook.components.text import ensemble_findings as say
from stook.components.text import ensemble_methods as how
from stook.components.text.sentences import counted
from stook.components.ui.elements import Chart, Findings
from stook.components.ui.view import Page, View
from stook.components.ui.widgets import link_button
from stook.core.energy.observed import ErrorModel
from stook.core.ensemble.calibration import CALIBRATED
from stook.core.ensemble.methods import METHODS
from stook.core.ensemble.mixture import Mixture
from stook.core.ensemble.subsets import Subsets, stability, subsets
from stook.core.ensemble.tables import omissions
from stook.core.ensemble.weighting import Ensemble, ensemble
from stook.core.fit.matched import is_observed, matched
from stook.core.fit.when import When
from stook.core.model.arrays import Floats
from stook.pages.shared.judging import (
    about_other_dates,
    choose_when,
    explain_no_observations,
    subject,
)
from stook.pages.shared.study_header import Scope, error_model, study_scope

from . import prediction

_KEPT = "kept"
_TOO_FEW = "This needs observations in two cases or more."


@dataclass(frozen=True)
class _Shown:
    """What all the cards of one selection share."""

    view: View
    scope: Scope
    weighted: Ensemble
    best: Subsets
    size: int
    method: str

    @property
    def basis(self) -> str:
        about = subject(self.scope, self.weighted.evidence.when)
        if record := self.weighted.evidence.record:
            cells, cases = counted(len(record.fold), "observation"), counted(record.cases, "case")
            return f"{about}: {cells} in {cases}."
        return f"{about}: the simulations alone."

    @property
    def mixture(self) -> Mixture:
        if self.method == _KEPT:
            kept = tuple(self.best.of_size(self.size))
            return Mixture(kept, (1.0,) * self.size, f"equal, on the {self.size} kept")
        return self.weighted.mixture(self.method)


def show(view: View) -> None:
    if (scope := study_scope(view)) is None:
        return
    study, variable, result = scope.study, scope.variable, view.workspace.result
    errors, observed = error_model(view), is_observed(study, variable.name)
    found = result(matched, study, variable.name, errors) if observed else None
    when = choose_when(view, scope, found)
    question = study, variable.name, scope.models, errors, when
    shown = _choices(view, scope, result(ensemble, *question), result(subsets, *question))
    weighted, several = shown.weighted, len(shown.best.models) > 1
    if weighted.evidence.record is None:
        meanwhile = "Calibration and skill need them. The charts below show what needs none."
        explain_no_observations(view, scope, meanwhile)

    tested = weighted.skill is not None
    choosing = tested and shown.size < len(shown.best.models)
    chosen = result(stability, *question, shown.size) if choosing else None
    hindsight = _hindsight(view, scope, errors, when) if tested else []
    sentences = [*hindsight, *_findings(shown, chosen)]
    view.add(Findings(sentences, methods=how.of_ensemble(weighted, bool(variable.clock))))
    if several:
        view.add(_membership(shown, chosen), _weights(shown), _size_curve(shown))
    if weighted.evidence.record:
        view.add(_skill(shown, hindsight))
    with view.section("prediction"):  # it may have to wait; its finding joins those above
        sentences += prediction.show(view, scope, shown.mixture, errors, when, found)


def _choices(view: View, scope: Scope, weighted: Ensemble, best: Subsets) -> _Shown:
    size, most = best.advised_size, len(best.models)
    options = {name: name for name in weighted.methods if most > 1 or name in (CALIBRATED, "equal")}
    if most > 1:
        size = round(
            view.number("keep", "Models to keep", size, low=1, high=most, width=100) or size
        )
        options[_KEPT] = f"equal, on the {size} kept"
    method = view.select("method", "Predict with", options, width=170)
    return _Shown(view, scope, weighted, best, size, method)


def _findings(shown: _Shown, chosen: Floats | None) -> list[str]:
    weighted, unit = shown.weighted, shown.scope.variable.unit
    return [
        *say.about_calibration(weighted, unit),
        *say.about_subset(weighted, shown.best, shown.size, unit),
        *([] if chosen is None else say.about_stability(shown.best, shown.size, chosen)),
        *say.about_weights(weighted),
        *omissions(weighted.evidence),
        *about_other_dates(weighted.evidence.when, weighted.evidence.other_dates),
    ]


def _hindsight(view: View, scope: Scope, errors: ErrorModel, when: When) -> list[str]:
    """No case is truly left out if it has helped to choose the models."""
    study, size, every = scope.study, len(scope.models), scope.study.models
    if size == len(every):
        return []
    left_out = None
    if view.selection.number("keep") == size:  # as after "Use only these"
        best = view.workspace.result(subsets, study, scope.variable.name, every, errors, when)
        if size <= len(best.models) and set(best.of_size(size)) == set(scope.models):
            left_out = best.curve["left_out"].dropna().get(size - 1)
    return [say.about_hindsight(size, len(every), left_out, scope.variable.unit)]


def _membership(shown: _Shown, chosen: Floats | None) -> Chart:
    best, size, scope = shown.best, shown.size, shown.scope
    kept, drawn = best.of_size(size), draw.sizes_drawn(len(best.models), size)
    if size < len(best.models):
        others = [model for model in scope.study.models if model not in kept]
        these = f"these {size}" if size > 1 else "this one"
        shown.view.controls["subsets"].append(
            link_button(f"Use only {these} on all pages", link(without=others, keep=size))
        )
    why = (
        "It needn't hold the best single models: those whose errors cancel do better together."
        if best.judged
        else "With no observations, the best is the one most like all the models together."
    )
    percent = (
        " A percent at the right is how often the model is chosen when the cases are resampled; "
        "under half, other cases would likely choose another."
    )
    return Chart(
        "subsets",
        "The best set of each size",
        f"Each column marks the best set of that many models, weighted equally. {why}"
        f"{percent * (chosen is not None)} Click a column to keep that many.",
        draw.membership(best.models, best.kept, size, chosen, scope.palette),
        best.table,
        shown.basis
        + f" Sizes {drawn[0]} to {drawn[-1]} are drawn." * (len(drawn) < len(best.models))
        + f" Keeping {size} did worse on left-out cases than keeping all." * best.loses(size),
        methods=how.of_subset(best, size),
    )


def _size_curve(shown: _Shown) -> Chart:
    judged, unit = shown.best.judged, shown.scope.variable.unit
    label = (
        "CRPS" + (f" ({unit})" if unit else "")
        if judged
        else "Energy distance to the whole ensemble"
    )
    reading = (
        "Lower is better. Choosing and scoring on the same cases flatters the choice. With two "
        "cases or more, a solid line chooses without the case that it scores, and is what to "
        "expect in a new one."
        if judged
        else "How far the best set of each size is from all the models under dilution weights. "
        "Where the line flattens, more models add little that is new."
    )
    return Chart(
        "sizes",
        "Skill against ensemble size" if judged else "How much is lost by keeping fewer",
        f"{reading} Click a point to keep that many.",
        draw.size_curve(shown.best.curve, shown.size, label, judged),
        shown.best.table,
        shown.basis,
        wide=not judged,
    )


def _weights(shown: _Shown) -> Chart:
    weighted, palette = shown.weighted, shown.scope.palette
    about = " ".join(f"{name}: {METHODS[name].about}" for name in weighted.weights)
    tuned = "".join(
        f" For {name}, {METHODS[name].setting.format(x)}." for name, x in weighted.settings.items()
    )
    thinned = f" The {draw.MOST_WEIGHTS} heaviest under {list(weighted.weights)[-1]} are drawn."
    return Chart(
        "weights",
        "Weights",
        f"{about} Click a method to predict with it, uncalibrated.",
        draw.weight_bars(weighted.evidence.models, weighted.weights, shown.method, palette),
        weighted.table,
        shown.basis + tuned + thinned * (len(weighted.evidence.models) > draw.MOST_WEIGHTS),
        methods=how.of_weights(weighted),
    )


def _skill(shown: _Shown, hindsight: list[str]) -> Chart:
    table, alone = shown.weighted.skill, len(shown.best.models) == 1
    if table is None:
        table, figure = pd.DataFrame(columns=["method"]), placeholder(_TOO_FEW, 340)
    else:
        table = table[table["method"].isin(["equal", CALIBRATED])] if alone else table
        figure = draw.skill(table, shown.method, shown.scope.variable.unit)
    return Chart(
        "skill",
        "Skill on left-out cases",
        "Each case is predicted by a method that was fitted and tuned without it. The RMSE scores "
        "the mean, and the CRPS the whole distribution; lower is better. A 90% band should hold "
        "about 90% of the observations. A gain over equal weights is real if its 90% interval lies "
        "right of zero. The median of several models is a single value, so hold it against the "
        "others by RMSE. Click a method to predict with it.",
        figure,
        table.copy,
        " ".join([shown.basis, *hindsight]),
        wide=alone,
        methods=how.of_skill(shown.weighted),
    )


PAGE = Page("ensemble", "Ensemble", show, of_study=True)

"""The Ensemble page's charts. A new one is a function here and an entry of `CHARTS`."""

import pandas as pd

from stook.components.figures.ensemble import weights
from stook.components.figures.theme import placeholder
from stook.components.selection import link
from stook.components.text import ensemble_methods
from stook.components.text.sentences import with_unit
from stook.components.ui.elements import Chart
from stook.components.ui.widgets import link_button
from stook.core.ensemble.methods import BASELINE, CALIBRATED, WEIGHTINGS

from .chart_inputs import ChartInputs
from .prediction import prediction_chart, season_chart, season_sources_chart, sources_chart

_TOO_FEW = "This needs observations in two cases or more."


def subsets_chart(shown: ChartInputs) -> Chart | None:
    if len(shown.best.models) == 1:
        return None
    best, size, scope, chosen = shown.best, shown.size, shown.scope, shown.chosen
    kept, drawn = best.of_size(size), weights.sizes_drawn(len(best.models), size)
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
        weights.membership(best.models, best.kept, size, chosen, scope.palette),
        best.table,
        shown.basis
        + f" Sizes {drawn[0]} to {drawn[-1]} are drawn." * (len(drawn) < len(best.models))
        + f" Keeping {size} did worse on left-out cases than keeping all." * best.loses(size),
        methods=ensemble_methods.of_subset(best, size),
    )


def weights_chart(shown: ChartInputs) -> Chart | None:
    if len(shown.best.models) == 1:
        return None
    weighted, palette = shown.weighted, shown.scope.palette
    about = " ".join(f"{name}: {WEIGHTINGS[name].about}" for name in weighted.weights)
    tuned = "".join(
        f" For {name}, {WEIGHTINGS[name].setting.format(x)}."
        for name, x in weighted.settings.items()
    )
    thinned = f" The {weights.MOST_WEIGHTS} heaviest under {list(weighted.weights)[-1]} are drawn."
    return Chart(
        "weights",
        "Weights",
        f"{about} Click a method to predict with it, uncalibrated.",
        weights.weight_bars(weighted.inputs.models, weighted.weights, shown.method, palette),
        weighted.table,
        shown.basis + tuned + thinned * (len(weighted.inputs.models) > weights.MOST_WEIGHTS),
        methods=ensemble_methods.of_weights(weighted),
    )


def sizes_chart(shown: ChartInputs) -> Chart | None:
    if len(shown.best.models) == 1:
        return None
    judged, unit = shown.best.judged, shown.scope.variable.unit
    label = with_unit("CRPS", unit) if judged else "Energy distance to the whole ensemble"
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
        weights.size_curve(shown.best.curve, shown.size, label, judged),
        shown.best.table,
        shown.basis,
        wide=not judged,
    )


def skill_chart(shown: ChartInputs) -> Chart | None:
    if not shown.weighted.inputs.record:
        return None
    table, alone = shown.weighted.skill, len(shown.best.models) == 1
    if table is None:
        table, figure = pd.DataFrame(columns=["method"]), placeholder(_TOO_FEW, 340)
    else:
        table = table[table["method"].isin([BASELINE, CALIBRATED])] if alone else table
        figure = weights.skill(table, shown.method, shown.scope.variable.unit)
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
        " ".join([shown.basis, *shown.hindsight]),
        wide=alone,
        methods=ensemble_methods.of_skill(shown.weighted),
    )


CHARTS = (
    subsets_chart,
    weights_chart,
    sizes_chart,
    skill_chart,
    prediction_chart,
    sources_chart,
    season_chart,
    season_sources_chart,
)

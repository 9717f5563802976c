"""The lower half of the Ensemble page: what the ensemble predicts, and how surely."""

import numpy as np
import pandas as pd

from stook.components.figures.ensemble import prediction as draw
from stook.components.figures.facets import evenly
from stook.components.text.ensemble_findings import about_dispersion
from stook.components.text.ensemble_methods import of_prediction
from stook.components.text.sentences import counted
from stook.components.ui.elements import Chart
from stook.components.ui.view import View
from stook.core.compute.work import LOCAL
from stook.core.energy.observed import ErrorModel
from stook.core.ensemble.calibration import CALIBRATED
from stook.core.ensemble.mixture import Mixture, by_case, dated, predictions, through_season
from stook.core.fit.matched import Matched
from stook.core.fit.when import When
from stook.pages.shared.judging import subject
from stook.pages.shared.study_header import Scope

_MOST_CASES = 300
_INTERVALS = (
    "The centre and width of the models' prediction are corrected by the observations. A new "
    "observation should fall in the bands 50% and 90% of the time, if its case is like the "
    "observed ones."
)
_RANGE = (
    "Uncalibrated bands hold the middle 50% and 90% of the models' runs, each model counting by "
    "its weight. That range is no promise about the field."
)
_SOURCES = (
    "The spread is the mean gap between two runs drawn from the models, before any calibration. "
    "The part within models comes from whatever sets a model's members apart, such as parameters, "
    "weather or years. The part between them comes from the models' differing."
)


def show(
    view: View,
    scope: Scope,
    mixture: Mixture,
    errors: ErrorModel,
    when: When,
    found: Matched | None,
) -> list[str]:
    """Add the charts, and return what they find. `found` are the observations, if any."""
    study, variable, result = scope.study, scope.variable, view.workspace.result
    work = view.workspace.work(LOCAL.progress)
    view.download(
        "prediction-all.csv",
        "Download the prediction",
        lambda: pd.concat(predictions(study, variable.name, mixture, errors, work=work)),
    )
    ends, spreads = result(by_case, study, variable.name, mixture, errors, when)
    varied = bool(spreads["within"].any() or spreads["between"].any())
    options = {"share": "Share", "amount": "Amount"}
    both = spreads["within"].any() and spreads["between"].any()
    shares = bool(both) and view.toggle("spread", "Show", options, where="sources") == "share"
    if len(ends):
        view.add(_at_end(scope, _with_last_samples(ends, found), mixture, wide=not varied))
    if varied:
        view.add(_sources(scope, spreads, mixture, when, shares, wide=ends.empty))
    if variable.clock:
        days = result(through_season, study, variable.name, scope.case, mixture, errors)
        if len(days):
            _season(view, scope, dated(days, variable.clock), mixture, shares)
    return about_dispersion(spreads, len(mixture.models), mixture.method)


def _with_last_samples(ends: pd.DataFrame, found: Matched | None) -> pd.DataFrame:
    """An observation with a date may stand for the end of the season."""
    if found is None:
        return ends
    final = pd.Series(found.observed, np.array(found.cases, dtype=object)[found.case])[found.final]
    return ends.assign(observed=ends["case"].map(final))


def _at_end(scope: Scope, ends: pd.DataFrame, mixture: Mixture, wide: bool) -> Chart:
    variable, (drawn, thinned) = scope.variable, _thinned(ends, ends["mean"])
    title, reading, caption, methods = _described(ends, mixture)
    return Chart(
        "prediction",
        title + " at the end of the season" * bool(variable.clock),
        reading,
        draw.by_case(drawn, variable.label, None if scope.pooled else scope.case),
        lambda: dated(ends, variable.clock),
        f"{variable.name}{caption}{thinned}",
        wide=wide,
        methods=methods,
    )


def _sources(
    scope: Scope, spreads: pd.DataFrame, mixture: Mixture, when: When, shares: bool, wide: bool
) -> Chart:
    total = spreads["within"] + spreads["between"]
    drawn, thinned = _thinned(spreads, spreads["within"] / total if shares else total)
    averaged = " Averaged over the days." * (when != "end")
    return Chart(
        "sources",
        "Sources of the models' spread, by case",
        f"{_SOURCES} Click a bar to choose that case.",
        draw.sources_by_case(
            drawn, shares, scope.variable.unit, None if scope.pooled else scope.case
        ),
        lambda: draw.with_shares(spreads),
        f"{subject(scope, when)}{_weights(mixture)}.{averaged}{thinned}",
        wide=wide,
    )


def _season(view: View, scope: Scope, table: pd.DataFrame, mixture: Mixture, shares: bool) -> None:
    variable, by_date = scope.variable, scope.variable.clock == "date"
    days = table["date"].astype(str if by_date else int).tolist()
    axis = "Date" if by_date else "Days after sowing"
    another = " Choose a case to see another." * (scope.pooled and len(scope.cases) > 1)
    title, reading, caption, methods = _described(table, mixture)
    varied = table[["within", "between"]].any(axis=None)
    view.add(
        Chart(
            "season",
            f"{title} through {scope.case}",
            reading,
            draw.through_season(table, days, (axis, variable.label)),
            table.copy,
            f"{variable.name}{caption}{another}",
            wide=not varied,
            methods=methods,
            about={"case": scope.case},
        )
    )
    if varied:
        view.add(
            Chart(
                "season-sources",
                f"Sources of the models' spread through {scope.case}",
                _SOURCES,
                draw.sources_through_season(table, days, shares, variable.unit, axis),
                lambda: draw.with_shares(table[["case", "date", "within", "between"]]),
                f"{variable.name}{_weights(mixture)}.",
                about={"case": scope.case},
            )
        )


def _described(table: pd.DataFrame, mixture: Mixture) -> tuple[str, str, str, list[str]]:
    """A prediction's title, help, end of caption and methods, by how much of it is calibrated."""
    calibrated = table["method"] == CALIBRATED
    elsewhere = " The calibration covers only the observed parts of the season that When chooses."
    if not calibrated.any():
        caption = f"{_weights(mixture)}.{elsewhere * bool(mixture.calibration)}"
        return (
            "The models' range",
            _RANGE,
            caption + _inside(table),
            of_prediction(False, mixture),
        )
    fitted = _inside(table, ", to which it was fitted") if calibrated.all() else ""
    partly = f" on {calibrated.sum():,} of {len(table):,} days; the rest show the models' range"
    caption = f"; calibrated{partly * (not calibrated.all())}.{fitted}"
    return "Calibrated prediction", _INTERVALS, caption, of_prediction(True, mixture)


def _weights(mixture: Mixture) -> str:
    return f"; weights: {mixture.method}" * (len(mixture.models) > 1)


def _thinned(table: pd.DataFrame, by: pd.Series) -> tuple[pd.DataFrame, str]:
    """Cases too many to name go in rising order, and only so many are drawn."""
    if len(table) <= draw.NAMED_CASES:
        return table, ""
    drawn = table.loc[by.sort_values(kind="stable").index].iloc[evenly(len(table), _MOST_CASES)]
    return drawn, f" {len(drawn)} of {len(table):,} cases are drawn." * (len(drawn) < len(table))


def _inside(table: pd.DataFrame, remark: str = "") -> str:
    seen = table.dropna(subset="observed")
    # Quantiles are in single precision; an observation that equals one must still equal it.
    inside = seen["observed"].astype("float32").between(seen["q05"], seen["q95"]).sum()
    held = f" The 90% band holds {inside:,} of {counted(len(seen), 'observation')}{remark}."
    return held * bool(len(seen))

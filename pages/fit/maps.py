"""The Fit page's maps: where a model errs, and which model is best where."""

import numpy as np
import pandas as pd

from stook.components.figures.places import maps
from stook.components.figures.places.ground import Ground
from stook.components.figures.places.scales import Scale
from stook.components.figures.theme import GREY
from stook.components.text.sentences import listed, with_unit
from stook.components.ui.elements import Chart
from stook.core.fit.statistics.bootstrap import TIE
from stook.core.model.arrays import Floats, Mask

from .chart_inputs import ChartInputs

_OTHER, _TIED = "another model", "a tie"


def error_map(shown: ChartInputs) -> Chart | None:
    if not (placed := _placed(shown)):
        return None
    (ground, (errors, rmse)), names = placed, shown.pairs.names
    usual = names[-1] if len(names) > len(shown.pairs.models) else shown.by_rmse[0]
    name = shown.view.select("model", "Of", names, usual, where="error-map")
    error, size = errors[:, names.index(name)], rmse[:, names.index(name)]
    scale = Scale.around_zero(error, with_unit("Simulated − observed", shown.scope.variable.unit))
    return Chart(
        "error-map",
        "Where the errors lie",
        f"The mean error at each place. Blue is too high, and red too low. {maps.HELP}",
        maps.value_map(ground, error, scale),
        lambda: _table(ground, ~np.isnan(error), model=name, me=error, rmse=size),
        f"{shown.caption} Mean error of {name}.",
        wide=True,
        about=shown.about,
    )


def best_map(shown: ChartInputs) -> Chart | None:
    models, palette = shown.pairs.models, shown.scope.palette
    if len(models) == 1 or not (placed := _placed(shown)):
        return None
    ground, (_, rmse) = placed
    each = np.nan_to_num(rmse[:, : len(models)], nan=np.inf)
    least = each.min(axis=1)
    known, tied = np.isfinite(least), (each <= least[:, None] * (1 + TIE)).sum(axis=1) > 1
    names, best = np.array([*models, _TIED], object), np.where(tied, -1, each.argmin(axis=1))
    colours = {model: palette.colour(model) for model in models if palette.stands_out(model)}
    colours |= {_OTHER: GREY, _TIED: "#e3e5e9"}
    codes = np.array([[*colours].index(name if name in colours else _OTHER) for name in names])
    wins = pd.Series(names[best[known]]).value_counts().drop(_TIED, errors="ignore")
    most = listed([f"{model} at {count:,}" for model, count in wins[:3].items()] or ["none"])
    return Chart(
        "best-map",
        "The best model at each place",
        "The model with the lowest RMSE there. With few observations at a place much of this is "
        f"chance, so trust whole regions of one colour only. {maps.HELP}",
        maps.category_map(ground, np.where(known, codes[best], -1), colours),
        lambda: _table(ground, known, model=names[best], rmse=least),
        f"{shown.caption} Best most often, of {known.sum():,} places: {most}.",
        wide=True,
        about=shown.about,
    )


def _placed(shown: ChartInputs) -> tuple[Ground, Floats] | None:
    """The ground and the errors on it, if several places were observed."""
    errors, ground = shown.fit.by_place, Ground.of(shown.scope.study.design)
    if errors is None or ground is None:
        return None
    observed = ground.located & ~np.isnan(errors[0]).all(axis=1)
    return (ground, errors.astype(float)) if observed.sum() > 1 else None


def _table(ground: Ground, rows: Mask, **columns: object) -> pd.DataFrame:
    where = {"latitude": ground.places.latitude, "longitude": ground.places.longitude}
    return pd.DataFrame(where | columns)[rows].reset_index(drop=True)

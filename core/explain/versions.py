"""What a later version of a model changed: its values, its error and its spread."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from natsort import natsort_key

from stook.core.compute.work import LOCAL, Work, cached
from stook.core.energy.distances import ComparisonSpec
from stook.core.fit.matched import is_observed
from stook.core.fit.scoring import When
from stook.core.model.arrays import Floats
from stook.core.model.errors import StookError
from stook.core.model.studies.design import Design
from stook.core.model.studies.levels import level_text, name_among
from stook.core.storage.study import Study

from .agreement import lineages_of
from .case_means import case_means, sample_of
from .errors import misses
from .statistics.estimates import Sample, allowing_for_search, means, of_means

_FIRST_NAMES = ("original", "prior", "default", "uncalibrated", "baseline", "old", "before")


@dataclass(frozen=True)
class Versions:
    """Later versions beside the first ones, in the cases that both of a pair have."""

    pairs: pd.DataFrame
    """before, after and shift, the mean change of the values. With observations: rmse_before,
    rmse_after, rmse_change, rmse_change_low, rmse_change_high and p_adjusted. With members:
    spread_before and spread_after, the root of their mean variance."""
    overall: pd.DataFrame
    """before, after, and the `Estimate` of the change, for whichever can be had of these: "rmse"
    and "spread", the means over the pairs, and "disagreement", the sd among the models."""
    when: When | None
    """The part of the season of the errors."""
    label: str
    """The later versions' name if they all have the same, and else "later"."""


def version_pairs(design: Design, models: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each later version of a model, after the first.

    The first has no version, or one such as "original" or "prior", or else the lowest.
    """
    if (trait := name_among("version", design.traits)) is None:
        return []

    def rank(model: str) -> tuple[bool, object]:
        version = design.models.at[model, trait]
        first = pd.isna(version) or name_among(level_text(version), _FIRST_NAMES)
        return not first, natsort_key(level_text(version))

    lineages = pd.Series(models).groupby(lineages_of(design, models))
    ordered = (sorted(names, key=rank) for _, names in lineages)
    return [(first, later) for first, *others in ordered for later in others]


@cached(title="What the versions changed")
def versions(study: Study, spec: ComparisonSpec, *, work: Work = LOCAL) -> Versions:
    """Compare each later version of the models with their first."""
    (variable,), found = spec.variables, case_means(study, spec, work=work)
    if not (pairs := version_pairs(study.design, found.models)):
        raise StookError(f'No model has two versions with a value of "{variable}".')
    table = pd.DataFrame(pairs, columns=["before", "after"])
    names = (*table["before"], *table["after"])
    slots, sample = (
        [found.models.index(name) for name in names],
        sample_of(study.design, found.cases),
    )
    before, after = np.hsplit(_shared(found.mean[:, slots]), 2)
    table["shift"] = means(after - before, sample).value

    overall, when = {}, None
    if is_observed(study, variable):
        missed = misses(study, variable, names, spec.errors, work)
        if not np.isnan(squares := _shared(missed.values) ** 2).all():
            overall["rmse"], when = _overall(squares, missed.sample), missed.when
            table = table.assign(**_by_pair("rmse", squares, missed.sample))
    if found.variance is not None and np.nansum(variances := found.variance[:, slots]):
        overall["spread"] = _overall(variances := _shared(variances), sample)
        spreads = _by_pair("spread", variances, sample)
        table = table.assign(**{k: spreads[k] for k in ("spread_before", "spread_after")})
    latest = ~table["before"].duplicated(keep="last").to_numpy()
    if latest.sum() > 2:
        among = [pd.DataFrame(side[:, latest]).var(axis=1) for side in (before, after)]
        if not np.isnan(disagreement := np.column_stack(among)).all():
            overall["disagreement"] = _overall(disagreement, sample)
    later = study.design.models.loc[table["after"], name_among("version", study.design.traits)]
    label = level_text(later.iloc[0]) if later.nunique(dropna=False) == 1 else "later"
    return Versions(table, pd.DataFrame(list(overall.values()), list(overall)), when, label)


def _shared(values: Floats) -> Floats:
    """(rows, the pairs' firsts and then their seconds), with NaN for both where either has it."""
    before, after = np.hsplit(values, 2)
    return np.hstack([before + 0 * after, after + 0 * before])


def _halves(mean_squares: Floats) -> list[Floats]:
    return np.split(np.sqrt(np.maximum(mean_squares, 0)), 2, axis=-1)


def _by_pair(name: str, squares: Floats, sample: Sample) -> dict[str, Floats]:
    """The roots of the mean squares before and after, and their difference."""
    before, after = _halves(means(squares, sample).value)
    change = of_means(lambda mean: np.subtract(*_halves(mean)[::-1]), squares, sample)
    columns = {f"{name}_before": before, f"{name}_after": after} | change.named(f"{name}_change")
    return columns | {"p_adjusted": allowing_for_search(change.p)}


def _overall(squares: Floats, sample: Sample) -> dict[str, float]:
    """The same for the mean over the pairs."""
    squares = squares[:, ~np.isnan(squares).all(axis=0)]
    usual = means(squares, sample).value

    def change(mean_squares: Floats) -> Floats:
        before, after = _halves(np.where(np.isnan(mean_squares), usual, mean_squares))
        return np.asarray((after - before).mean(axis=-1, keepdims=True))

    (estimate,) = of_means(change, squares, sample).table().to_dict("records")
    before, after = (float(half.mean()) for half in _halves(usual))
    return {"before": before, "after": after, "pairs": len(usual) // 2} | dict(estimate)

"""Each model's change from a baseline, and how far the models agree on it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stook.core.compute.work import LOCAL, Work, cached
from stook.core.energy.distances import ComparisonSpec
from stook.core.model.arrays import Floats, Ints
from stook.core.model.block import OBSERVED
from stook.core.model.errors import StookError
from stook.core.model.studies.design import LABEL, Design
from stook.core.model.studies.levels import codes_of, combined, level_text, name_among
from stook.core.model.studies.operations import Condition
from stook.core.model.variables import DAY_NUMBER
from stook.core.model.viewing.baselines import matching
from stook.core.model.viewing.conditions import factor_named, meets
from stook.core.storage.study import Study

from .agreement import consensus, lineages_of
from .case_means import case_means, observed_at, sample_of
from .response import percent
from .statistics.attributes import Attribute
from .statistics.curves import curves
from .statistics.estimates import Sample, allowing_for_search, means

_USUAL_BASELINES = ("historical", "baseline", "control", "ambient", "reference", "present", "0")
_MOST_LEVELS = 24


@dataclass(frozen=True)
class Change:
    """Changes from the baseline, for each other level of its factor."""

    factor: str
    models: pd.DataFrame
    """A row a model and level: model, level, change, percent, change_low, change_high, baseline,
    p_adjusted, cases and groups. `OBSERVED` has rows too, where the field has both levels."""
    levels: pd.DataFrame
    """A row a level: its `consensus`, and percent, the median of the models'."""
    years: pd.DataFrame
    """The `consensus` for each level and year; no rows without years."""
    widened: bool
    """Whether intervals allow for a baseline that many cases share."""

    def table(self) -> pd.DataFrame:
        """`models`, with the factor's name at the head of its levels."""
        return self.models.rename(columns={"level": self.factor})


def baselines(design: Design) -> list[Condition]:
    """The baselines that a design offers: first those with a usual name, such as "control"."""
    where_or_when = set(map(design.column, ("site", "latitude", "longitude", "year")))
    offered = [
        Condition.of(name, [level])
        for name in design.factors
        if name not in where_or_when and 1 < len(design.cases[name].cat.categories) <= _MOST_LEVELS
        for level in design.levels(name)
    ]
    return sorted(offered, key=lambda baseline: not is_usual(baseline))


def is_usual(baseline: Condition) -> bool:
    """Whether its name says that it is a baseline."""
    return name_among(baseline.levels[0], _USUAL_BASELINES) is not None


@cached(title="Change from the baseline")
def change(study: Study, spec: ComparisonSpec, *, work: Work = LOCAL) -> Change:
    """The mean changes in a view that has a baseline. A percent is a ratio of means."""
    if (baseline := study.operations.baseline) is None:
        raise StookError("A change needs a baseline, such as scenario=historical.")
    design, before = study.design, study.baselines()
    found, base = case_means(study, spec, work=work), case_means(before, spec, work=work)
    sample, lineage = sample_of(design, found.cases), lineages_of(design, found.models)
    seen, seen_base = observed_at(study, spec, found)[0], observed_at(before, spec, base)[0]
    starts = base.of(found.models).mean
    factor, levels = _levels(study, baseline, found.cases)

    models, inflations, years = [], [], [pd.DataFrame(columns=["level", "year"])]
    for level, rows in levels.items():
        inflations.append(_inflation(study, baseline, found.cases[rows]))
        some, changes = replace(sample.select(rows), inflation=inflations[-1]), found.mean[rows]
        models.append(_changes(found.models, changes, starts[rows], some).assign(level=level))
        if not np.isnan(seen[rows]).all():
            field = _changes((OBSERVED,), seen[rows, None], seen_base[rows, None], some)
            models.append(field.assign(level=level))
        if year := design.column("year"):
            when = Attribute.of(design.cases[year], found.cases[rows])
            years.append(_by_year(when, changes, found.models, some, lineage).assign(level=level))
    table = pd.concat(models, ignore_index=True)
    table = table[["model", "level", *table.columns.drop(["model", "level"])]]
    if study.variable(spec.variables[0]).unit == DAY_NUMBER:
        table["percent"] = np.nan
    simulated = table[table["model"] != OBSERVED]
    values, percents = (
        simulated[name].to_numpy().reshape(len(levels), -1) for name in ("change", "percent")
    )
    agreed = consensus(values, lineage).assign(percent=consensus(percents, lineage)["median"])
    agreed.insert(0, "level", list(levels))
    return Change(
        factor,
        table.dropna(subset="change").reset_index(drop=True),
        agreed.dropna(subset="median"),
        pd.concat(years[1:] or years, ignore_index=True),
        max(inflations) > 1,
    )


def _levels(study: Study, baseline: Condition, cases: Ints) -> tuple[str, dict[str, Ints | slice]]:
    """The baseline's factor, and the rows of each of its levels. Years, or many, go together."""
    design, factor = study.design, factor_named(study.whole.design, baseline.name)
    if factor in design.factors and factor != design.column("year"):
        code, names = codes_of(design.cases[factor])[cases], design.cases[factor].cat.categories
        there = np.flatnonzero(np.bincount(code))
        if len(there) <= _MOST_LEVELS and there[0] > 0:
            return factor, {
                level_text(names[i - 1]): np.flatnonzero(code == i) if there[1:].size else np.s_[:]
                for i in there
            }
    return factor, {"all others": np.s_[:]}


def _inflation(study: Study, baseline: Condition, cases: Ints) -> float:
    """By how much the variance of a mean change grows where many cases share one baseline.

    They then share its error, be it a mean over other years or over cases that nothing pairs with
    them. The baseline's cases are taken to vary as much as they do.
    """
    whole, year, added = study.whole.design, study.design.column("year"), 0.0
    column = whole.cases[factor_named(whole, baseline.name)]
    if year:
        before = set(whole.cases[year][meets(column, baseline)].unique())
        after = set(study.design.cases[year].iloc[cases].unique())
        added += len(after - before) ** 2 / len(after) / len(before)
    if LABEL in whole.cases and not whole.tells_apart(whole.factors):
        match = matching(whole, baseline)
        alike = combined([match.same, codes_of(column)], len(column))
        sharers = np.bincount(alike)[alike]
        shared = np.bincount(match.same, match.is_baseline)[match.same]
        ratios = np.where((sharers > 1) & (shared > 0), sharers / np.maximum(shared, 1), 0)
        added += float(ratios[match.changed].mean())
    return 1 + added


def _changes(names: tuple[str, ...], changes: Floats, base: Floats, sample: Sample) -> pd.DataFrame:
    found = means(changes, sample)
    start = means(base + 0 * changes, sample).value  # over the cases that have a change
    return pd.DataFrame(
        {"model": names, "change": found.value, "percent": percent(found.value, start)}
        | {"change_low": found.low, "change_high": found.high, "baseline": start}
        | {"p_adjusted": allowing_for_search(found.p), "cases": found.cases, "groups": found.groups}
    )


def _by_year(
    years: Attribute, changes: Floats, models: tuple[str, ...], sample: Sample, lineage: Ints
) -> pd.DataFrame:
    code, levels = pd.factorize(years.values, sort=True)
    each = Attribute(years.name, np.where(code < 0, np.nan, code), tuple(map(str, levels)))
    points = curves(each, changes, list(models), sample).points
    year = levels[points.index.to_numpy().astype(int)]
    year = np.array(years.levels, object)[year.astype(int)] if years.levels else year
    return consensus(points.to_numpy(), lineage).assign(year=year)

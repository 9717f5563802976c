"""How each model, and the field, responds to a covariate or factor."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stook.core.compute.work import LOCAL, Work, cached
from stook.core.energy.distances import ComparisonSpec
from stook.core.model.arrays import Floats, Ints
from stook.core.model.block import OBSERVED
from stook.core.model.errors import StookError
from stook.core.model.studies.levels import name_among
from stook.core.model.studies.versions import one_per_lineage
from stook.core.model.variables import DAY_NUMBER
from stook.core.model.words import quoted
from stook.core.storage.study import Study

from .agreement import consensus, lineages_of
from .case_means import case_means, observed_at, sample_of
from .statistics.attributes import Attribute, condition_names
from .statistics.curves import Curves, curves
from .statistics.estimates import (
    Sample,
    allowing_for_search,
    group_sums,
    means,
    slopes,
    slopes_from,
)

MANY_MODELS = 10
_MOST_OBSERVATIONS = 150


@dataclass(frozen=True)
class Response:
    """A variable against one condition."""

    curves: Curves
    band: pd.DataFrame
    """low and high: the range of the models' lines or, from `MANY_MODELS`, its middle 80%."""
    observed: pd.DataFrame
    """case, x, value and sd. Very many are binned like the curves' points, and have no case."""
    table: pd.DataFrame
    """Against a number, a row for each model and `OBSERVED`: slope, slope_low, slope_high,
    percent, and the slope of its error, which is its slope less the field's on the observed
    cases. Against names, a row for each of them and level: mean, mean_low and mean_high."""
    consensus: pd.DataFrame
    """The `consensus` of the slopes, with the median percent; or of the means, a row a level."""


@cached(title="Response curves")
def response(study: Study, spec: ComparisonSpec, against: str, *, work: Work = LOCAL) -> Response:
    """The models' case means against a condition, with least-squares slopes if it is a number."""
    design, usable = study.design, condition_names(study.design)
    if (name := name_among(against, usable)) is None:
        others = f"Those that vary are {quoted(usable)}." if usable else "Add a table of cases."
        raise StookError(f'No covariate or factor "{against}" varies among the cases. {others}')
    found = case_means(study, spec, work=work)
    x, sample = Attribute.of(design.cases[name], found.cases), sample_of(design, found.cases)
    drawn = curves(x, found.mean, list(found.models), sample)
    if drawn.points.empty:
        raise StookError(f'No case has both "{name}" and a value of "{spec.variables[0]}".')

    value, sd = observed_at(study, spec, found)
    seen = np.flatnonzero(~np.isnan(value + x.values))
    at_seen, of_seen = Attribute(name, x.values[seen], x.levels), sample.select(seen)
    if len(seen) > _MOST_OBSERVATIONS:
        binned = curves(at_seen, value[seen, None], ["value"], of_seen).points
        observed = binned.rename_axis("x").reset_index().assign(case="", sd=np.nan)
    else:
        columns = {"x": at_seen.values, "value": value[seen], "sd": sd[seen]}
        observed = pd.DataFrame({"case": design.labels(found.cases[seen])} | columns)

    tabulate = _level_means if x.levels else _slopes
    table = tabulate(x, found.mean, found.models, sample)
    if len(seen):
        if not x.levels:
            errors = slopes(x.values, found.mean, sample, less=value)
            table = table.assign(**errors.named("error_slope"))
            table["error_slope_p"] = allowing_for_search(errors.p)
        field = tabulate(at_seen, value[seen, None], (OBSERVED,), of_seen)
        table = pd.concat([table, field], ignore_index=True)
    if "percent" in table and not has_percent(study, spec.variables[0]):
        table["percent"] = np.nan
    lineage = lineages_of(design, found.models)
    if x.levels:
        levels = [x.levels[int(level)] for level in drawn.points.index]
        agreed = consensus(drawn.points.to_numpy(), lineage).assign(level=levels)
    else:
        both = consensus(table[["slope", "percent"]][: len(lineage)].to_numpy().T, lineage)
        agreed = both[:1].assign(percent=both["median"][1])
    return Response(drawn, _band(drawn.lines, lineage), observed, table, agreed)


def _band(lines: pd.DataFrame, lineage: Ints) -> pd.DataFrame:
    once = pd.DataFrame(one_per_lineage(lines.to_numpy(), lineage), lines.index)
    ends = [0.1, 0.9] if len(lineage) >= MANY_MODELS else [0, 1]
    return once.quantile(ends, axis=1).T.set_axis(["low", "high"], axis=1)


def has_percent(study: Study, variable: str) -> bool:
    """Whether a share of the mean makes sense. It makes none for dates, or for changes."""
    return study.variable(variable).unit != DAY_NUMBER and not study.operations.baseline


def percent(part: Floats, whole: Floats) -> Floats:
    """The one in percent of the other; NaN unless that is above 0."""
    return np.asarray(100 * part / np.where(whole > 0, whole, np.nan))


def _slopes(x: Attribute, values: Floats, names: tuple[str, ...], sample: Sample) -> pd.DataFrame:
    sums = group_sums(x.values - np.nanmean(x.values), values, sample)
    found = slopes_from(sums)
    with np.errstate(invalid="ignore"):
        mean = sums[3].sum(axis=0) / sums[1].sum(axis=0)
    return pd.DataFrame(
        {"model": names}
        | found.named("slope")
        | {"percent": percent(found.value, mean), "mean": mean}
        | {"p_adjusted": allowing_for_search(found.p), "cases": found.cases, "groups": found.groups}
    )


def _level_means(
    x: Attribute, values: Floats, names: tuple[str, ...], sample: Sample
) -> pd.DataFrame:
    tables = []
    for number, level in enumerate(x.levels):
        cases = np.flatnonzero(x.values == number)
        found = means(values[cases], sample.select(cases))
        counts = {"cases": found.cases, "groups": found.groups}
        tables.append(pd.DataFrame({"model": names, x.name: level} | found.named("mean") | counts))
    return pd.concat(tables).query("cases > 0").reset_index(drop=True)

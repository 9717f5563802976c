"""The fit of every observed variable of a study, as `stook fit` writes it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from stook.core.compute.work import LOCAL, Work
from stook.core.energy.observed import ErrorModel
from stook.core.fit.statistics.bootstrap import FEWEST_GROUPS
from stook.core.fit.statistics.indices import INDICES
from stook.core.fit.statistics.verdicts import Thresholds, thresholds_by_variable
from stook.core.model.block import Variable
from stook.core.model.errors import StookError
from stook.core.model.words import quoted
from stook.core.storage.parts import on_cluster
from stook.core.storage.study import Study

from .groups import BY_SEASON
from .independence import Basis, independent_groups
from .matched import Matched, is_observed, matched
from .references import ABOUT_VERSIONS
from .scored_pairs import ScoredPairs, paired
from .scoring import Scoring
from .table import fit_table, interval_table
from .when import other_dates, unmatched, whens


@on_cluster
def study_fit(
    study: Study,
    errors: ErrorModel,
    scoring: Scoring,
    thresholds: Sequence[str] = (),
    with_intervals: bool = False,
    seed: int = 0,
    *,
    work: Work = LOCAL,
) -> tuple[pd.DataFrame, list[str]]:
    """`fit_table` for every variable that can be scored, and notes on what was left out.

    `thresholds` are as `thresholds_by_variable` takes them.
    """
    units = {v: study.variables[v].unit for v in study.leading_variables() if is_observed(study, v)}
    if not units:
        raise StookError(f"There are no observations of {quoted(study.variables)}.")
    limits, tables, notes = thresholds_by_variable(list(thresholds), units), [], []
    design = study.design
    groups = independent_groups(design, scoring.independent) if with_intervals else None
    for name, variable in study.variables.items():
        if name not in units:
            continue
        found = matched(study, name, errors, work=work)
        when = scoring.when or ("all" if scoring.by == BY_SEASON else whens(variable, found)[0])
        if not found.during(when).weighing(design).present.any():
            notes.append(unmatched(name, scoring.when))
            continue
        pairs = paired(found, design, replace(scoring, when=when))
        table = fit_table(pairs, limits[name])
        table.insert(0, "variable", name)
        if groups:
            table = table.join(interval_table(pairs, groups, seed, work=work))
            notes += _resampled(name, Basis.of(pairs.case, design, groups))
        tables.append(table.assign(when=when))
        notes += [] if scoring.when else other_dates(name, when, found.left_out_by(when))
        if weightless := found.during(when).weightless(design):
            notes.append(f'Observations of "{name}" left out for having no area: {weightless:,}.')
        notes += _cautions(variable, found, pairs, limits[name])
    if not tables:
        raise StookError(" ".join(notes))
    notes += [f"Cases are weighted by {design.weighted_by}."] * bool(design.weighted_by)
    table = pd.concat(tables, ignore_index=True)
    return (table if scoring.by else table.drop(columns="group")), [*notes, *_partial(limits)]


def _resampled(variable: str, basis: Basis) -> Iterator[str]:
    """A note on the groups that intervals rest on, if those are not single cases."""
    if basis.groups < basis.cases:
        few = f" They need {FEWEST_GROUPS} or more." * (basis.groups < FEWEST_GROUPS)
        yield f'The intervals of "{variable}" resample {basis.groups:,} {basis.plural}.{few}'


def _cautions(
    variable: Variable, found: Matched, pairs: ScoredPairs, limits: Thresholds
) -> Iterator[str]:
    """Notes on models that lack values, and on observations too noisy for the threshold."""
    if absent := [model for model in found.models if model not in pairs.models]:
        yield f'No value for any observed "{variable.name}" from: {", ".join(absent)}.'
    if pairs.pools_versions:
        yield ABOUT_VERSIONS
    gaps = pairs.totals.n.sum(axis=0)[: len(pairs.models)] < len(pairs.case)
    if fewer := [model for model, gap in zip(pairs.models, gaps, strict=True) if gap]:
        yield f'Scored on only some observations of "{variable.name}": {quoted(fewer)}.'
    if pairs.observed_sd > limits.get("rrmse", float("inf")):
        yield (
            f'The observations of "{variable.name}" have an sd of {pairs.observed_sd:.0f}% of '
            f"their mean, so their noise alone may fail a model at rRMSE ≤ {limits['rrmse']:g}%."
        )


def _partial(limits: dict[str, Thresholds]) -> Iterator[str]:
    """Notes on the thresholds in a variable's unit that hold for only some variables."""
    for key, index in INDICES.items():
        having = [variable for variable, own in limits.items() if key in own]
        if index.has_unit and 0 < len(having) < len(limits):
            yield (
                f"The threshold for {index.label} holds for {quoted(having)} only. Give another "
                f"variable its own as VARIABLE:{key}=X."
            )

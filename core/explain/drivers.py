"""Which parameters drive a variable in a study, and which of them the observations constrain."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stook.core.compute.work import LOCAL, Work, cached
from stook.core.energy.distances import ComparisonSpec, is_at
from stook.core.energy.uncertainty import students_t
from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.block import END, Block
from stook.core.model.errors import Remedy, StookError
from stook.core.model.studies.design import Design
from stook.core.model.words import quoted
from stook.core.storage.study import Study

from .case_means import at_moment, days_of, each_block, observed_cells, rows_of_cells, sample_of
from .statistics.estimates import CHANCE, Sample, allowing_for_search, group_sums
from .statistics.parameters import FEWEST_MEMBERS, first_order

BEST_SHARE = 0.1
"""Of a model's members, those with the least error."""
DAILY_MEMBERS = 2000
"""Through the season, the shares rest on a seeded sample of this many members."""
_DAYS_APART, _FEW_DAYS, _MOST_BINS = 5, 60, 10


@dataclass(frozen=True)
class Drivers:
    """Tables with the columns model and parameter. Those that can't be made have no rows."""

    shares: pd.DataFrame
    """share, the mean over the cases, with share_low and share_high; least and most, the lowest
    and the highest in any case; correlation, the mean; p_adjusted and members."""
    by_day: pd.DataFrame
    """day and share."""
    constraints: pd.DataFrame
    """share of the variance of the members' RMSE; p_adjusted, and whether it is constrained; low
    and high, the middle 90% of the parameter, and best_low and best_high, that among the best."""
    errors: pd.DataFrame
    """In bins of the parameter: its value, and the 10%, 50% and 90% points of the RMSE."""


def varied_parameters(design: Design) -> dict[str, pd.DataFrame]:
    """For each model with members enough: the numbers that vary among them, indexed by member."""
    numbers = design.members.set_index("member").select_dtypes("number")
    varied = {}
    for model, table in numbers.groupby(design.members["model"].to_numpy(), sort=False):
        table = table.loc[:, (table.max() > table.min()) & (table.count() >= FEWEST_MEMBERS)]
        if not table.empty:
            varied[str(model)] = table.astype(float)
    return varied


def obstacle(study: Study) -> str:
    """Why parameters can't be judged in this view, or "" if they can."""
    if not (over := study.operations.members_over):
        return ""
    return (
        f"Spread over {quoted(over)}, each set of parameters would count as many members, and "
        "chance would pass for an effect. Do without that: the shares are found in each case."
    )


@cached(title="The parameters' effects")
def drivers(
    study: Study, spec: ComparisonSpec, case: int | None = None, *, work: Work = LOCAL
) -> Drivers:
    """The first-order shares of each model's parameters, over all cases or in one."""
    varied = varied_parameters(study.design)
    if not (varied := {model: varied[model] for model in spec.models if model in varied}):
        remedy = Remedy("Add a table of the members' parameters", "members", example="FILE")
        raise StookError(f"No model has {FEWEST_MEMBERS} members whose parameters differ.", remedy)
    if cause := obstacle(study):
        raise StookError(cause)
    (variable,), seen = spec.variables, observed_cells(study, spec)
    fewer = {model: _sampled(table) for model, table in varied.items()}
    then, daily, missed = _Outputs(varied), _Outputs(fewer), _Outputs(varied)
    blocks = each_block(study, variable, work) if case is None else [study.block(variable, case)]
    for block in blocks:
        days = days_of(study, variable, block.cases, block.times)
        then.add(*at_moment(block, days, spec.when))
        daily.add(block.at(spaced := _spaced(block.cases, days)), days[spaced])
        row = rows_of_cells(seen, block.cases, block.times)
        scored = (row >= 0) & is_at(days, spec.when)
        misses = block.values[scored] - seen["value"].to_numpy()[row[scored], None]
        missed.add(replace(block.at(scored), values=misses), days[scored])

    tables: dict[str, list[pd.DataFrame]] = defaultdict(list)
    for model, parameters in work.track("Finding the parameters' shares", varied.items()):
        found = {
            "shares": _shares(parameters, then.of(model, study.design)),
            "by_day": _by_day(fewer[model], daily.of(model, study.design)),
        } | _constraints(parameters, missed.of(model, study.design))
        for name, table in found.items():
            tables[name].append(table.assign(model=model).set_index("model").reset_index())
    nothing = [pd.DataFrame(columns=["model", "parameter", "share", "p_adjusted"])]
    shares, by_day, constraints, binned = (
        pd.concat(tables[name] or nothing, ignore_index=True)
        for name in ("shares", "by_day", "constraints", "errors")
    )
    shares, constraints = (
        table.dropna(subset="share").pipe(_allowing_for_search) for table in (shares, constraints)
    )
    if shares.empty:
        raise StookError("The members don't differ here. Choose another time, case or variable.")
    constraints = constraints.assign(constrained=constraints["p_adjusted"] < CHANCE)
    return Drivers(shares, by_day.dropna(subset="share"), constraints, binned)


@dataclass(frozen=True)
class _Runs:
    """One model's members in some cells."""

    values: Floats
    """(cells, members)"""
    days: Ints
    weights: Floats


class _Outputs:
    """Gathers each model's runs from blocks, with its members in the order of its parameters."""

    def __init__(self, parameters: dict[str, pd.DataFrame]) -> None:
        self.parameters = parameters
        self.last: Block | None = None
        self.runs: dict[str, Ints] = {}
        """For each member, its column in a block like the `last`, or −1."""
        self.pieces: dict[str, list[tuple[Floats, Ints, Ints]]] = {
            model: [(np.empty((0, len(table))), np.empty(0, int), np.empty(0, int))]
            for model, table in parameters.items()
        }

    def add(self, block: Block, days: Ints) -> None:
        for model in self.parameters.keys() & block.models if len(days) else ():
            if not (self.last and self.last.has_layout_of(block) and model in self.runs):
                runs = block.runs_of(model)
                at = pd.Index(block.members[runs], object).get_indexer(self.parameters[model].index)
                self.runs[model] = np.where(at < 0, -1, at + runs.start)
            values = block.values.take(self.runs[model], axis=1)
            values[:, self.runs[model] < 0] = np.nan
            self.pieces[model].append((values, block.cases, days))
        self.last = block.at(slice(0)) if len(days) else self.last

    def of(self, model: str, design: Design) -> _Runs:
        values, cases, days = map(np.concatenate, zip(*self.pieces.pop(model), strict=True))
        return _Runs(values, days, sample_of(design, cases).weights)


def _sampled(parameters: pd.DataFrame) -> pd.DataFrame:
    chosen = np.random.default_rng(0).permutation(len(parameters))[:DAILY_MEMBERS]
    return parameters.iloc[np.sort(chosen)]


def _spaced(cases: Ints, days: Ints) -> Mask:
    """The cells that trace the season: every fifth day of a long one, and else all its days."""
    long = np.bincount(cases - cases[0])[cases - cases[0]] > _FEW_DAYS
    return np.asarray((days != END) & (~long | (days % _DAYS_APART == 0)))


def _averaged(values: Floats, runs: _Runs, by: Ints | None = None) -> Floats:
    """(groups, columns): weighted means of the cells, all together or `by` a code.

    NaN where a group has under half as many cells with a value as the fullest.
    """
    zeros = np.zeros(len(values), np.int64)
    sums = group_sums(
        np.zeros(len(values)), values, Sample(zeros if by is None else by, runs.weights)
    )
    enough = (sums[0] > 0) & (sums[0] >= sums[0].max(axis=0) / 2)
    return np.asarray(sums[3] / np.where(enough, sums[1], np.nan))


def _shares(parameters: pd.DataFrame, runs: _Runs) -> pd.DataFrame:
    found = first_order(parameters.to_numpy(), runs.values)
    (share,), (error,), (sign,) = (
        _averaged(values, runs) for values in (found.share, found.error, found.direction)
    )
    # The cases have the same members, so their errors don't average out.
    reach, cases = students_t(len(parameters) - 1) * error, (~np.isnan(found.p)).sum(axis=0)
    shares = {"share": share, "share_low": share - reach, "share_high": share + reach}
    shares["least"] = np.fmin.reduce(found.share, initial=1)
    shares["most"] = np.fmax.reduce(found.share, initial=0)
    table = pd.DataFrame(shares, parameters.columns.rename("parameter")).clip(0, 1).reset_index()
    p = np.fmin.reduce(found.p, initial=1) * cases
    table = table.assign(correlation=sign, p_adjusted=p, members=len(parameters), cases=cases)
    return table.sort_values("share", ascending=False)


def _by_day(parameters: pd.DataFrame, runs: _Runs) -> pd.DataFrame:
    code, days = pd.factorize(runs.days, sort=True)
    shares = _averaged(first_order(parameters.to_numpy(), runs.values).share, runs, code)
    table = pd.DataFrame(shares[: len(days)].clip(0, 1), days, parameters.columns)
    return table.rename_axis("day").reset_index().melt("day", None, "parameter", "share")


def _constraints(parameters: pd.DataFrame, misses: _Runs) -> dict[str, pd.DataFrame]:
    """How each member's RMSE goes with each parameter. A member must have all the model's cells."""
    scored = ~np.isnan(misses.values).all(axis=1) & (misses.weights > 0)
    if not scored.any():
        return {}
    rmse = np.sqrt(np.average(misses.values[scored] ** 2, 0, misses.weights[scored]))
    parameters, rmse = parameters[~np.isnan(rmse)], rmse[~np.isnan(rmse)]
    if len(rmse) < FEWEST_MEMBERS:
        return {}
    found, best = first_order(parameters.to_numpy(), rmse[None]), np.quantile(rmse, BEST_SHARE)
    ranges = (
        table.quantile([0.05, 0.95]).to_numpy() for table in (parameters, parameters[rmse <= best])
    )
    columns = dict(zip(("low", "high", "best_low", "best_high"), np.vstack([*ranges]), strict=True))
    shares = {"share": found.share[0].clip(0, 1), "p_adjusted": found.p[0]}
    table = pd.DataFrame({"parameter": parameters.columns} | shares | columns)
    table = table.assign(observations=scored.sum()).sort_values("share", ascending=False)
    binned = [
        _binned(parameters[name].to_numpy(), rmse).assign(parameter=name) for name in parameters
    ]
    return {"constraints": table, "errors": pd.concat(binned)}


def _binned(parameter: Floats, rmse: Floats) -> pd.DataFrame:
    rmse, parameter = rmse[~np.isnan(parameter)], parameter[~np.isnan(parameter)]
    bins = min(_MOST_BINS, max(2, len(rmse) // 15))
    edges = np.quantile(parameter, np.arange(1, bins + 1) / bins) if len(rmse) else np.empty(0)
    code = np.searchsorted(edges, parameter)
    rows = [
        (parameter[code == i].mean(), *np.quantile(rmse[code == i], [0.1, 0.5, 0.9]))
        for i in np.unique(code)
    ]
    return pd.DataFrame(rows, columns=["value", "rmse_low", "rmse", "rmse_high"])


def _allowing_for_search(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(p_adjusted=allowing_for_search(table["p_adjusted"].to_numpy(float)))

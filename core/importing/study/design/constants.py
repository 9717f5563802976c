"""Columns beside the values that prove to be constant: parameters, traits and covariates.

A rounded result can be constant by chance, so numbers must repeat more often than chance explains.
"""

from collections import defaultdict

import numpy as np
import pandas as pd

from stook.core.importing.study.rows.collector import ANY, CollectedRows, Told
from stook.core.model.arrays import Ints
from stook.core.model.studies.levels import combined, first_rows
from stook.core.model.words import quoted
from stook.core.readers.plain.factors import is_factor_name, meaning
from stook.core.readers.plain.headings import variable_and_unit
from stook.core.readers.sheet import Role

from .cases import Cases

_BY_CHANCE = 0.1
_GROUNDS: dict[Role, str] = {
    "parameter": "each run has one value in all its cases",
    "trait": "each model has one value",
    "covariate": "all models agree in each case",
}


def settle_open_columns(collected: CollectedRows, cases: Cases) -> set[int]:
    """Give each open column a role if it is constant. Returns the variables that are none."""
    open_: dict[str, list[Told]] = defaultdict(list)
    for told in (told for told in collected.told if told.role is None):
        open_[told.name].append(told)
    collected.told[:] = [told for told in collected.told if told.role]
    observed = {s.variable for s in collected.series if s.model == 0} & _observed(collected)
    gone, found = set(), defaultdict(list)
    for name, some in open_.items():
        variable = collected.variables.find(variable_and_unit(name)[0])
        if name in collected.unsteady or variable in collected.results | observed:
            continue
        if collected.only and variable is not None and collected.wants_number(variable):
            continue
        if role := _role(name, some, cases):
            collected.told += [told._replace(role=role) for told in some]
            collected.report.settled[meaning(name)] = role
            if not is_factor_name(name):
                found[role].append(name)
            gone.update([] if variable is None else [variable])
    for role, names in found.items():
        plural = f"{role}s" if names[1:] else f"a {role}"
        collected.report.notes.append(f"Read {quoted(names)} as {plural}: {_GROUNDS[role]}.")
    for variable in gone:
        collected.variables.met.pop(collected.variables.labels[variable], None)
    return gone


def _observed(collected: CollectedRows) -> set[int]:
    """The variables that have observations in a table of their own."""
    series = list(collected.series)
    apart = (rows for rows in collected.observed if len(rows.series) == 1)
    return {series[rows.series[0]].variable for rows in apart}


def _role(name: str, told: list[Told], cases: Cases) -> Role | None:
    mention, model, member, values = map(np.concatenate, zip(*(t[-4:] for t in told), strict=True))
    case = cases.of_mention[mention]
    simulated = (case >= 0) & (model != 0)
    case, model, member = case[simulated], model[simulated] - ANY, member[simulated] - ANY
    level, levels = pd.factorize(values[simulated])
    if not len(levels):
        return None
    strict = values.dtype != object and not is_factor_name(name)
    of_models, run = bool(model.all()), combined([model, member], len(case))
    if of_models and values.dtype == object and _constant(level, model, case, strict):
        return "trait"
    if of_models and member.all() and _constant(level, run, case, strict):
        return "parameter"
    if of_models and strict:
        return "covariate" if _constant(level, case, model, strict) else None
    # A factor's name vouches for a column that is the same throughout, or that one run has.
    if is_factor_name(name) or not of_models:
        return "covariate" if _constant(level, case, None, False) else None
    return "covariate" if _constant(level, case, run, False) else None


def _constant(level: Ints, within: Ints, across: Ints | None, strict: bool) -> bool:
    """Whether each group has one level, the groups differ, and a group repeats it `across`."""
    group = combined([within], len(level))
    own = level[first_rows(group)]
    if not np.array_equal(own[group], level):
        return False
    if across is None:
        return True
    repeats = int(combined([group, across], len(level)).max()) + 1 - len(own)
    chance = float(((np.bincount(own) / len(own)) ** 2).sum())
    return chance < 1 and repeats > 0 and (not strict or chance**repeats < _BY_CHANCE)

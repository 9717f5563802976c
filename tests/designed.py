"""Studies with a design, made from long frames and turned back into them, without any reader."""

import itertools

import numpy as np
import pandas as pd

from stook.core.model.block import END, Block, Variable
from stook.core.model.studies.design import Design
from stook.core.model.studies.levels import as_factor
from stook.core.storage.study import write_study

YIELD = Variable("yield", "t/ha")


def crossed(seed=0, **levels):
    """A row for every combination of the levels, with a random value."""
    rows = pd.DataFrame(itertools.product(*levels.values()), columns=list(levels))
    return rows.assign(value=np.random.default_rng(seed).normal(5, 1, len(rows)))


def study_of(folder, runs, factors, seen=None, covariates=(), variable=YIELD, **tables):
    """Store rows of model, [member], [time], the factors, the covariates and value."""
    runs = runs.assign(member=runs.get("member", ""), time=runs.get("time", END))
    runs["case"] = runs.groupby(factors).ngroup()
    cases = runs.groupby("case")[[*factors, *covariates]].first().reset_index(drop=True)
    table = runs.pivot(index=["case", "time"], columns=["model", "member"], values="value")
    table = table.sort_index(axis=1)
    models, counts = np.unique(table.columns.get_level_values(0), return_counts=True)
    cells = (table.index.get_level_values(level).to_numpy() for level in (0, 1))
    members = table.columns.get_level_values(1).to_numpy(object)
    block = Block(*cells, tuple(models.tolist()), counts, members, table.to_numpy())
    if seen is not None:
        seen = seen.merge(cases[factors].reset_index(names="case"))
        seen = seen.assign(variable=variable.name, time=seen.get("time", END))
    design = Design(cases.assign(**{name: as_factor(cases[name]) for name in factors}), **tables)
    return write_study(folder, [(variable, [block])], seen, design)


def rows_of(study, variable="yield"):
    """Every value as a row of the factors, time, model, member and value."""
    pieces = []
    for block in study.blocks(variable):
        cell, run = np.nonzero(~np.isnan(block.values))
        models = np.repeat(block.models, block.counts)
        keys = {"time": block.times[cell], "model": models[run], "member": block.members[run]}
        pieces.append(
            _with_factors(study, block.cases[cell], value=block.values[cell, run], **keys)
        )
    return pd.concat(pieces)


def observed_rows(study, variable="yield"):
    seen = study.observations_of(variable)
    return _with_factors(study, seen["case"], **{n: seen[n].array for n in ("time", "value", "sd")})


def _with_factors(study, cases, **columns):
    factors = study.cases[list(study.design.factors)].iloc[np.asarray(cases)]
    return factors.reset_index(drop=True).assign(**columns)


def assert_same_rows(found, expected, keys):
    def ordered(rows):
        rows = rows.dropna(subset="value").sort_values([*keys, "value"])
        return rows[keys].astype(str).to_numpy().tolist(), rows["value"].to_numpy()

    (found_keys, values), (expected_keys, wanted) = ordered(found), ordered(expected)
    assert expected_keys
    assert found_keys == expected_keys
    np.testing.assert_allclose(values, wanted, atol=1e-12)

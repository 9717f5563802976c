import itertools

import numpy as np
import pandas as pd
import pytest

from stook.core.model.block import END, Block, Variable
from stook.core.model.studies.design import Design
from stook.core.model.studies.levels import as_factor
from stook.core.storage.study import write_study


@pytest.fixture
def designed(tmp_path):
    """Store {variable: (cases, runs) or (cases, days, runs) values} under a design.

    `cases` are columns, of which `factors` names some. Every model has equally many members.
    `seen` has a variable's end-of-season observations, one a case.
    """
    folders = (tmp_path / f"designed-{number}" for number in itertools.count())

    def block(values, models):
        cases, runs = len(values), values.shape[-1]
        times = np.arange(values.shape[1]) if values.ndim == 3 else np.array([END])
        ids = np.array([str(i) for i in range(runs // len(models))] * len(models), object)
        return Block(
            np.arange(cases, dtype=np.int32).repeat(len(times)),
            np.tile(times, cases).astype(np.int32),
            tuple(models),
            np.full(len(models), runs // len(models)),
            ids,
            values.reshape(-1, runs).astype(float),
        )

    def make(simulated, models, cases, factors=(), seen=None, traits=None, **tables):
        cases = pd.DataFrame(cases)
        cases = cases.assign(**{name: as_factor(cases[name]) for name in factors})
        if not factors or cases.duplicated(list(factors)).any():
            cases.insert(0, "case", [f"c{i}" for i in cases.index])
        variables = [
            (
                Variable(name, "t/ha", "days" if v.ndim == 3 else None, v.ndim == 2),
                [block(v, models)],
            )
            for name, v in simulated.items()
        ]
        rows = [
            pd.DataFrame({"case": cases.index, "variable": name, "time": END, "value": values})
            for name, values in (seen or {}).items()
        ]
        observations = pd.concat(rows).dropna() if rows else None
        design = Design(cases, models=pd.DataFrame(traits), **tables)
        return write_study(next(folders), variables, observations, design)

    return make

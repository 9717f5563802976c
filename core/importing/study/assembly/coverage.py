"""Which models have which variables, cases and combinations of factors, for the preview."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from stook.core.importing.study.design.matching import CaseMatcher
from stook.core.importing.study.outline import DesignOutline, crossed_factors, outline_of
from stook.core.model.arrays import Ints
from stook.core.model.block import OBSERVED, Block, starts_of
from stook.core.model.studies.design import Design

LISTED_CASES = 5000


class Coverage:
    """Counts what the blocks hold, as they pass."""

    def __init__(self, design: Design, matcher: CaseMatcher) -> None:
        self.design, self.matcher = design, matcher
        self.setting, self.settings = design.grouped(crossed_factors(design))
        self.has: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(self.settings), bool))
        """By model, the settings that it has a value in."""
        self.models: dict[str, set[str]] = defaultdict(set)
        self.cases: dict[str, int] = defaultdict(int)
        self.listed: list[tuple[str, Ints, np.ndarray, Ints]] = []

    def count(self, variable: str, block: Block) -> None:
        starts = block.starts
        cases = block.cases[starts]
        self.models[variable].update(block.models)
        self.cases[variable] += len(cases)
        members = block.counts[None]
        if len(cases) > 1:
            members = ~np.isnan(block.values)
            if len(cases) < len(block.cases):
                members = np.logical_or.reduceat(members, starts)
            if len(block.members) > len(block.models):
                members = np.add.reduceat(members, block.edges[:-1], 1, np.int32)
        settings = self.setting[cases]
        changes = starts_of(settings)
        for model, there in zip(block.models, members.T, strict=True):
            self.has[model][settings[changes][np.logical_or.reduceat(there, changes)]] = True
        case, model_ = np.nonzero(members[: cases.searchsorted(LISTED_CASES)])
        names = np.array(block.models, object)[model_]
        self.listed.append((variable, cases[case], names, members[case, model_].astype(int)))

    def by_case(self, observations: pd.DataFrame) -> pd.DataFrame:
        """How many members each model has, by variable and case, in the first cases."""
        simulated, case = self.matcher.cases.count, observations["case"].to_numpy()
        first = np.where(case < simulated, case, case - simulated) < LISTED_CASES
        listed, seen = list(self.listed), observations["variable"].cat
        case, of = case[first], seen.codes.to_numpy()[first]
        for code, variable in enumerate(seen.categories):
            distinct, counts = np.unique(case[of == code], return_counts=True)
            listed.append((str(variable), distinct, np.full(len(counts), OBSERVED, object), counts))
        if not listed:
            return pd.DataFrame(columns=["variable", "case", "model", "members"])
        variables, *columns = zip(*listed, strict=True)
        numbers, models, members = map(np.concatenate, columns)
        distinct, codes = np.unique(numbers, return_inverse=True)
        labels = pd.array(self.matcher.labels(distinct), "str")
        each = np.repeat(np.arange(len(variables)), list(map(len, columns[0])))
        return pd.DataFrame(
            {
                "variable": pd.Categorical(variables, list(dict.fromkeys(variables))).take(each),
                "case": pd.Categorical(labels, labels.unique()).take(codes),
                "model": pd.Categorical(models),
                "members": members,
            }
        )

    def by_variable(self, observations: pd.DataFrame, units: dict[str, str]) -> pd.DataFrame:
        """A row a variable: its unit, and how many models, cases and observations have it."""
        seen = observations["variable"].value_counts(sort=False).to_dict()
        rows = [
            (v, units[v], len(self.models.get(v, ())), self.cases.get(v, 0), seen.get(v, 0))
            for v in dict.fromkeys([*self.cases, *seen])
        ]
        return pd.DataFrame(rows, columns=["variable", "unit", "models", "cases", "observations"])

    def outline(self, models: Sequence[str]) -> DesignOutline:
        return outline_of(self.design, self.settings, {model: self.has[model] for model in models})

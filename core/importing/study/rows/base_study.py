"""The study that files are added to, as one more source of rows.

The added files change only what they are about. A mapping speaks of them alone, so the study
keeps its names and units; only its observations that match no simulation can be renamed.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stook.core.compute.work import Work
from stook.core.importing.study.assembly.variables import plain_name
from stook.core.importing.study.tidy import all_blocks, observations_of
from stook.core.model.block import OBSERVED
from stook.core.storage.study import Study
from stook.core.tables.cells import Coded

from .coding import Rows, constant
from .collector import STUDY, Collector
from .covariates import Facts


@dataclass(frozen=True)
class Saved:
    study: Study
    replacing: bool
    """Whether a model in the files takes the place of the study's model of that name."""
    found: Collector
    work: Work

    @property
    def sowing_dates(self) -> dict[str, str]:
        """By case. Readers date by them what a file counts from sowing."""
        known = self.study.cases.get("sowing")
        return {} if known is None else dict(known.dropna().astype(str))

    def claim_names(self) -> None:
        """Before any file is read, so that the study's spellings and units come first."""
        found, seen = self.found, self._observations()
        found.covariates.numbers(list(self.study.cases))
        for model in self.study.models:
            found.models.number_as_is(model)
        for case in (*self.study.cases.index, *seen["case"].unique()):
            found.cases.number_as_is(case)
        simulated = [(variable.name, variable.unit) for variable in self.study.variables.values()]
        observed = zip(seen["variable"], seen["unit"], strict=True)
        for name, unit in dict.fromkeys([*simulated, *observed]):
            number = found.variables.number_as_is(plain_name(name, unit))
            found.variables.alias(name, number)
            found.saved_names[number].setdefault(unit, name)

    def collect(self) -> None:
        """After the files. What their runs imply of a case gives way to what the study says."""
        for rows in self.rows():
            self.found.add(rows)
            if OBSERVED not in rows.model.texts:
                self.found.kept_cases.add(self.found.cases.number_as_is(rows.case.texts[0]))
        for case, row in self.study.cases.to_dict("index").items():
            facts: Facts = {case: {name: x for name, x in row.items() if not pd.isna(x)}}
            kept = self.found.cases.number_as_is(case) in self.found.kept_cases
            self.found.add_facts(facts, overriding=kept, saved=True)

    def rows(self) -> Iterator[Rows]:
        """The runs that stay, and all the observations."""
        for variable, block in all_blocks(self.study, self.work, "Reading the study"):
            number = self.found.variables.number_as_is(variable.name)
            replaced = self.replacing and self.found.wants_number(number)
            for model in block.models:
                if replaced and model in self.found.models.met:
                    continue
                runs = block.runs_of(model)
                members = block.members[runs].tolist()
                yield Rows(
                    STUDY,
                    constant(model),
                    constant(block.case),
                    Coded(members, np.arange(len(members))),
                    [(variable.name, variable.unit, variable.clock == "days")],
                    np.zeros(1, int),
                    block.times[:, None],
                    block.values[:, runs],
                    lambda column, row: STUDY,
                )
        alike = self._observations().groupby(["variable", "unit", "clock", "echo"], sort=False)
        for (name, unit, clock, echo), rows in alike:
            codes, cases = pd.factorize(rows["case"])
            yield Rows(
                STUDY,
                constant(OBSERVED),
                Coded(cases.tolist(), codes),
                constant(""),
                [(name, unit, clock == "days")],
                np.zeros(1, int),
                rows["time"].to_numpy(),
                rows["value"].to_numpy()[None],
                lambda column, row: STUDY,
                sd=rows["sd"].to_numpy(),
                echo=bool(echo),
            )

    def _observations(self) -> pd.DataFrame:
        seen = observations_of(self.study)
        for column, names, simulated in (
            ("case", self.found.cases, self.study.cases.index),
            ("variable", self.found.variables, self.study.variables),
        ):
            unmatched = (name for name in seen[column].unique() if name not in simulated)
            seen[column] = seen[column].replace({name: names.renamed(name) for name in unmatched})
        return seen

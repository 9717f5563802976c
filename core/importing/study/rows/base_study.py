"""The study that files are added to, as one more source of rows.

The added files change only what they are about. A mapping speaks of them alone, so the study
keeps its names and units; only its observations that match no simulation can be renamed.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stook.core.compute.work import Work
from stook.core.importing.study.names import with_unit
from stook.core.importing.study.tidy import all_blocks, observations_of
from stook.core.model.block import OBSERVED
from stook.core.storage.study import Study
from stook.core.tables.cells import Coded

from .coding import CodedRows, constant
from .collector import STUDY, CollectedRows


@dataclass(frozen=True)
class BaseStudy:
    """Hands a saved study's names, values and covariates to an import that adds to it."""

    study: Study
    replacing: bool
    """Whether a model in the files takes the place of the study's model of that name."""
    collected: CollectedRows
    work: Work

    @property
    def sowing_dates(self) -> dict[str, str]:
        """Each case's sowing date, by which readers date what a file counts from sowing."""
        known = self.study.cases.get("sowing")
        return {} if known is None else dict(known.dropna().astype(str))

    def claim_names(self) -> None:
        """Number the study's names before any file's, so that its spellings and units stay."""
        collected, seen = self.collected, self._observations()
        collected.covariate_names.numbers(list(self.study.cases))
        for model in self.study.models:
            collected.models.number_as_is(model)
        for case in (*self.study.cases.index, *seen["case"].unique()):
            collected.cases.number_as_is(case)
        simulated = [(variable.name, variable.unit) for variable in self.study.variables.values()]
        observed = zip(seen["variable"], seen["unit"], strict=True)
        for name, unit in dict.fromkeys([*simulated, *observed]):
            number = collected.variables.number_as_is(name.removesuffix(with_unit("", unit)))
            collected.variables.alias(name, number)
            collected.saved_names[number].setdefault(unit, name)

    def collect(self) -> None:
        """Add the study's rows after the files'. Its covariates override what their runs imply."""
        for rows in self.rows():
            self.collected.add(rows)
            if OBSERVED not in rows.model.texts:
                self.collected.kept_cases.add(self.collected.cases.number_as_is(rows.case.texts[0]))
        for case, row in self.study.cases.to_dict("index").items():
            number = self.collected.cases.number_as_is(case)
            known = {name: value for name, value in row.items() if not pd.isna(value)}
            self.collected.add_covariates(number, known, number in self.collected.kept_cases)

    def rows(self) -> Iterator[CodedRows]:
        """The runs that stay, and all the observations."""
        labels = self.study.design.labels()
        for variable, block in all_blocks(self.study, self.work, "Reading the study"):
            number = self.collected.variables.number_as_is(variable.name)
            replaced = self.replacing and self.collected.wants_number(number)
            for model in block.models:
                if replaced and model in self.collected.models.met:
                    continue
                runs = block.runs_of(model)
                members = block.members[runs].tolist()
                yield CodedRows(
                    STUDY,
                    constant(model),
                    constant(labels[block.cases[0]]),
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
            yield CodedRows(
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
        """The study's observations, with the new names of those that match no simulation."""
        seen = observations_of(self.study)
        for column, names, simulated in (
            ("case", self.collected.cases, self.study.cases.index),
            ("variable", self.collected.variables, self.study.variables),
        ):
            unmatched = (name for name in seen[column].unique() if name not in simulated)
            seen[column] = seen[column].replace({name: names.renamed(name) for name in unmatched})
        return seen

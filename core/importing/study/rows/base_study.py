"""The study that files are added to, as one more source of rows.

The added files change only what they are about. A mapping speaks of them alone, so the study
keeps its names and units; only its observations that match no simulation can be renamed.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from stook.core.compute.work import Work
from stook.core.importing.study.names import with_unit
from stook.core.importing.study.tidy import all_blocks, observations_of
from stook.core.model.arrays import Ints
from stook.core.model.block import OBSERVED
from stook.core.model.studies.design import LABEL
from stook.core.model.studies.levels import is_factor, plain
from stook.core.readers.plain.factors import meaning, names_the_trial
from stook.core.readers.sheet import Role
from stook.core.storage.study import Study
from stook.core.tables.cells import Coded

from .attributes import SOWING
from .case_keys import BASE_CASE, CASE, CaseKeys, Origin, Part
from .coding import CodedRows
from .collector import ANY, STUDY, Authority, CollectedRows, Told
from .row_names import constant


@dataclass
class BaseStudy:
    """Hands a saved study's names, values and attributes to an import that adds to it."""

    study: Study
    replacing: bool
    """Whether a model in the files takes the place of the study's model of that name."""
    collected: CollectedRows
    work: Work
    mentions: Ints = field(init=False)
    """Of each of its cases, once it has been collected."""
    parts: list[Part] = field(init=False)

    def __post_init__(self) -> None:
        design = self.study.design
        naming = () if LABEL in design.cases else design.naming or design.factors
        self.parts = list(map(Part, naming)) or [Part(LABEL)]

    @property
    def sowing_dates(self) -> dict[str, str]:
        """Each case's sowing date, by which readers date what a file counts from sowing."""
        design = self.study.design
        if SOWING not in design.cases:
            return {}
        known = design.cases[SOWING].dropna().astype(str)
        return dict(zip(design.labels(known.index.to_numpy()), known, strict=True))

    @property
    def roles(self) -> dict[str, Role]:
        """The roles that the study gives to columns of added files, by their meaning."""
        design = self.study.design
        factors = (part.name for part in self.parts if part.name not in (LABEL, BASE_CASE))
        roles: dict[str, Role] = dict.fromkeys(map(meaning, design.parameters), "parameter")
        return roles | {meaning(name): "factor" for name in factors if not names_the_trial(name)}

    def claim_names(self) -> None:
        """Number the study's names before any file's, so that its spellings and units stay."""
        collected, seen = self.collected, self._observations()
        for model in self.study.models:
            collected.models.number_as_is(model)
        collected.book.listed(self._keys(np.arange(len(self.study.design.cases))), Origin())
        simulated = [(variable.name, variable.unit) for variable in self.study.variables.values()]
        observed = seen[["variable", "unit"]].drop_duplicates().itertuples(index=False)
        for name, unit in dict.fromkeys([*simulated, *observed]):
            number = collected.variables.number_as_is(name.removesuffix(with_unit("", unit)))
            collected.variables.alias(name, number)
            collected.saved_names[number].setdefault(unit, name)

    def collect(self) -> None:
        """Add the study's rows after the files'. Its attributes override what their runs imply."""
        design, book = self.study.design, self.collected.book
        if LABEL not in design.cases:  # labels leave out a factor that the others imply
            implied = [name for name in design.factors if Part(name) not in self.parts]
            self.parts += [Part(name, True) for name in implied if meaning(name) in book.optional]
        kept = np.zeros(len(design.cases), bool)
        for rows, cases in self._rows():
            self.collected.add(rows)
            kept[cases] = True
        listed = book.add(keys := self._keys(np.arange(len(kept))), Origin(saved=True))
        self.mentions = np.broadcast_to(listed.numbers_at(keys.of_row), len(kept))
        for name in design.cases.columns.difference([part.name for part in self.parts], sort=False):
            role: Role = "factor" if is_factor(design.cases[name]) else "covariate"
            self._tell(plain(design.cases[name]), role, kept, case=self.mentions)
        for table, role in ((design.members, "parameter"), (design.models.reset_index(), "trait")):
            self._tell_of_runs(table, role)

    def _tell_of_runs(self, table: pd.DataFrame, role: Role) -> None:
        models, members = self.collected.models, self.collected.members
        keys = {"model": np.fromiter(map(models.number_as_is, table["model"]), int)}
        if "member" in table:
            keys["member"] = members.numbers(table["member"].tolist())
        replaced = table["model"].isin(models.met).to_numpy() & self.replacing
        # A replaced model's members are new ones, though they may have the same numbers.
        stays = ~replaced if role == "parameter" and not self.collected.only else slice(None)
        for name in table.columns.difference(list(keys), sort=False):
            at = {key: numbers[stays] for key, numbers in keys.items()}
            self._tell(table[name][stays], role, ~replaced[stays], **at)

    def _tell(self, column: pd.Series, role: Role, kept: np.ndarray, **keys: Ints) -> None:
        values = column.to_numpy(float if pd.api.types.is_numeric_dtype(column) else object)
        for authority, among in ((Authority.STUDY, kept), (Authority.REPLACED_STUDY, ~kept)):
            rows = np.flatnonzero(among & column.notna().to_numpy())
            case, model, member = (
                keys[key][rows] if key in keys else np.broadcast_to(ANY, len(rows))
                for key in ("case", "model", "member")
            )
            told = Told(str(column.name), role, True, authority, case, model, member, values[rows])
            self.collected.told.append(told)

    def rows(self) -> Iterator[CodedRows]:
        """The runs that stay, and all the observations."""
        return (rows for rows, _ in self._rows())

    def _rows(self) -> Iterator[tuple[CodedRows, Ints]]:
        """The same, each with the cases of its runs."""
        for variable, block in all_blocks(self.study, self.work, "Reading the study"):
            number = self.collected.variables.number_as_is(variable.name)
            if self.replacing and self.collected.wants_number(number):
                stays = [model not in self.collected.models.met for model in block.models]
                if not any(stays):
                    continue
                block = block.with_runs(np.repeat(stays, block.counts))
            cases, cell = np.unique(block.cases, return_inverse=True)
            keys = self._keys(cases)
            rows = CodedRows(
                STUDY,
                Coded(list(block.models), np.arange(len(block.models)).repeat(block.counts)),
                CaseKeys(keys.parts, np.broadcast_to(keys.of_row, len(cases))[cell][:, None]),
                Coded(block.members.tolist(), np.arange(len(block.members))),
                [(variable.name, variable.unit, variable.clock == "days")],
                np.zeros(1, int),
                block.times[:, None],
                block.values,
                lambda column, row: STUDY,
            )
            yield rows, block.cases[~np.isnan(block.values).all(axis=1)]
        seen = self._observations()
        alike = seen.groupby(["variable", "unit", "clock", "echo", seen["case"] < 0], sort=False)
        for (name, unit, clock, echo, unmatched), some in alike:
            rows = CodedRows(
                STUDY,
                constant(OBSERVED),
                self._strays(some["label"]) if unmatched else self._keys(some["case"].to_numpy()),
                constant(""),
                [(name, unit, clock == "days")],
                np.zeros(1, int),
                some["time"].to_numpy(),
                some["value"].to_numpy()[None],
                lambda column, row: STUDY,
                sd=some["sd"].to_numpy(),
                echo=bool(echo),
            )
            yield rows, np.zeros(0, int)

    def _keys(self, cases: Ints) -> CaseKeys:
        design, parts = self.study.design, {}
        for part in self.parts:
            if part.name == LABEL:
                distinct, codes = np.unique(cases, return_inverse=True)
                names = Coded(design.labels(distinct).tolist(), codes)
            else:
                codes = design.cases[part.name].array.codes[cases].astype(np.int32) + 1
                names = Coded(["", *design.levels(part.name)], codes)
            parts[Part(CASE) if part.name in (LABEL, BASE_CASE) else part] = names
        return CaseKeys.of(parts)

    def _strays(self, labels: pd.Series) -> CaseKeys:
        codes, distinct = pd.factorize(labels)
        renamed = self.collected.renamed_case or str
        return CaseKeys.of({Part(CASE): Coded(list(map(renamed, distinct)), codes)})

    def _observations(self) -> pd.DataFrame:
        """The study's observations, with the new names of variables that no model simulates."""
        seen, renamed = observations_of(self.study), self.collected.variables.renamed
        names = {
            v: v if v in self.study.variables else renamed(v) for v in seen["variable"].unique()
        }
        return seen.assign(variable=seen["variable"].map(names))

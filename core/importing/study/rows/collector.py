"""Gathering all files' rows under one numbering: simulations on disk, the rest in memory."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from stook.core.importing.study.names import Numbering, name_key
from stook.core.importing.study.report import ReportBuilder
from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.block import OBSERVED
from stook.core.model.errors import Place
from stook.core.model.variables import KNOWN
from stook.core.readers.plain.headings import means_observed, variable_and_unit
from stook.core.tables.cells import Coded
from stook.core.tables.header import split_unit

from .coding import CodedRows
from .covariates import Covariates, cases_frame
from .keys import MAX_MEMBERS, MAX_MODELS, member_of, model_of, pair_keys, run_key, split_pairs
from .spill import Spill

STUDY = Place("the study")
"""The place of the rows of the study that files are added to."""
_STATISTICS = re.compile(r"e[._ -]?(mean|median)", re.IGNORECASE)
_SHORT_CODES = (-9, -9.9)
"""They are missing-value codes only where a variable can't be negative."""


class Series(NamedTuple):
    """Values that came under one name, in one unit and on one clock."""

    variable: int
    unit: str
    in_days: bool
    echo: bool
    model: int | None
    """Set for observations and, where it may tell the unit, for a model's own file."""
    saved: bool = False
    """Whether they are from the study that the files are added to."""


@dataclass(frozen=True)
class NumberedRows:
    """Rows under the import's numbering. All arrays broadcast against the values."""

    series: Ints
    case: Ints
    run: Ints
    values: Floats
    wanted: Mask
    has_observations: bool


def _looked_up(table: np.ndarray, codes: Ints) -> np.ndarray:
    """`table[codes]`, or the only entry, which broadcasts."""
    return table[:1] if len(table) == 1 else table.take(codes)


class CollectedRows:
    """All that an import has read so far: names, values, observations, covariates and notes."""

    def __init__(self, spill: Spill, report: ReportBuilder, only: Collection[str]) -> None:
        self.spill, self.report, mapping = spill, report, report.mapping
        self.models = Numbering("models", MAX_MODELS, mapping.models, _common_model)
        self.cases = Numbering("cases", 1_000_000, mapping.cases)
        self.members = Numbering("members", MAX_MEMBERS)
        self.variables = Numbering("variables", 10_000, mapping.variables, _common_variable)
        self.covariate_names = Numbering("covariates", 10_000)
        report.names = {"model": self.models, "variable": self.variables, "case": self.cases}
        self.models.number_as_is(OBSERVED)  # so that model 0 is the observations
        self.only = {name_key(_common_variable(n)) for v in only for n in (v, split_unit(v)[0])}
        """The keys of the only variables to import, if there are any."""
        self.series: dict[Series, int] = {}
        self.saved_names: dict[int, dict[str, str]] = defaultdict(dict)
        """What the study that is added to calls each variable, by each unit that it has it in."""
        self.kept_cases: set[int] = set()
        """Those in which runs of that study stay."""
        self.origins: list[Place] = []
        """For each series, the first table that has it."""
        self.observed: list[pd.DataFrame] = []
        self.covariates: dict[int, dict[str, object]] = defaultdict(dict)
        self.described: set[int] = set()
        """The cases that a table of cases lists."""
        self.loose: set[int] = set()
        """The cases of observations that are named only by their file's path."""
        self.by_year: set[int] = set()
        """The cases whose names end in a year from a plain table's column."""
        self.typed: set[int] = set()
        """The cases that plain tables give simulations of, where a date may be mistyped."""
        self.statistics: set[str] = set()
        """The names, such as e-mean, that stood among the models and were left out."""
        self.empty: dict[int, set[int]] = defaultdict(set)
        """By case, the runs that have a row with no value."""

    @property
    def echoes(self) -> set[int]:
        """The series that only repeat what other files may hold at another precision."""
        return {number for series, number in self.series.items() if series.echo}

    def wants(self, variable: str) -> bool:
        """Whether a variable of a file is to be imported."""
        return self.wants_number(self.variables.number(variable))

    def wants_number(self, variable: int) -> bool:
        return not self.only or name_key(self.variables.labels[variable]) in self.only

    def describe(self, covariates: Covariates) -> None:
        """Take in a table of cases, whose word counts more than other tables'."""
        for case, values in covariates.items():
            self.described.add(self.cases.number(case))
            self.add_covariates(self.cases.number(case), values, overriding=True)

    def add_covariates(self, case: int, values: dict[str, object], overriding: bool) -> None:
        names, known = self.covariate_names, self.covariates[case]
        for name, value in values.items():
            label = names.labels[names.number(name)]
            known[label] = value if overriding else known.get(label, value)

    def cases_table(self) -> pd.DataFrame:
        """The covariates as `Study.cases` has them, in the order in which they were met."""
        table = cases_frame({self.cases.labels[case]: row for case, row in self.covariates.items()})
        return table[[label for label in self.covariate_names.labels if label in table]]

    def _series(self, rows: CodedRows, model: int | None) -> Ints:
        """The number of each value's series. `model` is given if all the rows have one."""
        numbers, saved = [], rows.table == STUDY
        number = self.variables.number_as_is if saved else self.variables.number
        for variable, unit, in_days in rows.series:
            whose = None if unit and model else model
            series = Series(number(variable), unit, in_days, rows.echo, whose, saved)
            numbers.append(self.series.setdefault(series, len(self.series)))
            self.origins += [rows.table] * (len(self.series) - len(self.origins))
        return _looked_up(np.array(numbers, np.int64), rows.series_codes)

    def number(self, rows: CodedRows) -> NumberedRows:
        """The rows with numbers for their names. A saved study's are not renamed or sifted."""
        saved = rows.table == STUDY
        models, cases = (
            np.fromiter(map(names.number_as_is, texts), np.int32) if saved else names.numbers(texts)
            for names, texts in ((self.models, rows.model.texts), (self.cases, rows.case.texts))
        )
        if isinstance(rows.member, Coded):
            member = _looked_up(self.members.numbers(rows.member.texts), rows.member.codes)
        else:
            member = self.members.numbers_of_whole(rows.member)
        run = run_key(_looked_up(models, rows.model.codes), member)
        series = self._series(rows, int(models[0]) if len(models) == 1 else None)
        if len(models) > 1 and 0 in models:
            series = np.where(model_of(run), series, self._series(rows, 0))
        values, wanted = (rows.values, np.ones(1, bool)) if saved else self._sifted(rows, models)
        case = _looked_up(cases, rows.case.codes)
        return NumberedRows(series, case, run, values, wanted, 0 in models)

    def _sifted(self, rows: CodedRows, models: Ints) -> tuple[Floats, Mask]:
        """The values with NaN for the short missing-value codes, and which of them to import."""
        wanted, values = np.ones(1, bool), rows.values
        if not all(usable := [self.wants(variable) for variable, *_ in rows.series]):
            wanted = wanted & _looked_up(np.array(usable), rows.series_codes)
        if any(posing := [bool(_STATISTICS.fullmatch(self.models.labels[m])) for m in models]):
            self.statistics.update(t for t, p in zip(rows.model.texts, posing, strict=True) if p)
            wanted = wanted & ~_looked_up(np.array(posing), rows.model.codes)
        if (values <= max(_SHORT_CODES)).any():
            known = [self.variables.renamed(variable) in KNOWN for variable, *_ in rows.series]
            coded = _looked_up(np.array(known), rows.series_codes) & np.isin(values, _SHORT_CODES)
            values = np.where(coded, np.nan, values)
        return values, wanted

    def add(self, rows: CodedRows) -> None:
        """Take in a piece of a table: simulations into the spill, and the rest in memory."""
        numbered = self.number(rows)
        for name, covariates in rows.covariates.items():
            self.add_covariates(self.cases.number(name), covariates, overriding=False)
        values, run = numbered.values, numbered.run
        if (layout := rows.layout) and not layout.native:
            named = self.cases.numbers(rows.case.texts).tolist()
            self.typed.update(named)
            if "year" in layout.case_roles and layout.named("year"):
                self.by_year.update(named)

        def where(mask: Mask, *arrays: np.ndarray) -> list[np.ndarray]:
            full = [np.broadcast_to(array, values.shape) for array in arrays]
            if mask.all():
                return [array.reshape(-1) for array in full]
            at = np.broadcast_to(mask, values.shape)
            return [array[at] for array in full]

        simulated = numbered.wanted
        if numbered.has_observations:
            simulated = simulated & (model_of(run) != 0)
            sd = np.full(1, np.nan) if rows.sd is None else rows.sd
            arrays = (numbered.series, numbered.case, member_of(run), rows.time, values, sd)
            seen = where(numbered.wanted & ~simulated & ~np.isnan(values), *arrays)
            names = ("series", "case", "member", "time", "value", "sd")
            table = pd.DataFrame(dict(zip(names, seen, strict=True)))
            self.observed.append(table.assign(file=str(rows.table)))
            if layout and layout.loose:
                self.loose.update(numbered.case.tolist())
        if (absent := np.isnan(values)).any():
            pairs = pd.unique(pair_keys(*where(simulated & absent, numbered.case, run)))
            for case, empty in np.transpose(split_pairs(pairs)).tolist():
                self.empty[case].add(empty)
            simulated = simulated & ~absent
        if simulated.any():
            keys = pair_keys(numbered.series, numbered.case)
            self.spill.add(*where(simulated, keys, run, rows.time, values))


def _common_model(name: str) -> str:
    return OBSERVED if means_observed(name) else name


def _common_variable(name: str) -> str:
    """The usual spelling of a known variable; any other name stays as it is."""
    common, unit = variable_and_unit(name)
    return common if not unit and name_key(common) == name_key(name) else name

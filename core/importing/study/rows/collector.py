"""Gathering all files' rows under one numbering: simulations on disk, the rest in memory."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from stook.core.importing.study.mapping import Mapping
from stook.core.importing.study.names import Names, same
from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.block import OBSERVED
from stook.core.model.variables import KNOWN
from stook.core.readers.plain.headings import means_observed, variable_and_unit
from stook.core.tables.cells import Coded
from stook.core.tables.header import split_unit

from .coding import MAX_MEMBERS, Rows
from .covariates import Facts
from .spill import Spill

STUDY = "the study"
"""In place of a file's name, for the rows of the study that files are added to."""
MODEL_BITS = 10
"""A run's number is its member's, then this many bits for its model's."""
MODEL_MASK = 2**MODEL_BITS - 1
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
    """Given for observations and, where it may tell the unit, for a model's own file."""
    saved: bool = False
    """Whether they are from the study that the files are added to."""


@dataclass(frozen=True)
class Numbered:
    """Rows under the import's numbering. All arrays broadcast against the values."""

    series: Ints
    case: Ints
    run: Ints
    values: Floats
    wanted: Mask


def _looked_up(table: np.ndarray, codes: Ints) -> np.ndarray:
    return table[:1] if len(table) == 1 else table.take(codes)


class Collector:
    def __init__(self, spill: Spill, mapping: Mapping, only: Collection[str]) -> None:
        self.spill = spill
        self.models = Names("models", 1000, mapping.models, _common_model)
        self.cases = Names("cases", 1_000_000, mapping.cases)
        self.members = Names("members", MAX_MEMBERS)
        self.variables = Names("variables", 10_000, mapping.variables, _common_variable)
        self.covariates = Names("covariates", 10_000)
        self.models.number_as_is(OBSERVED)  # so that model 0 is the observations
        self.only = {same(_common_variable(form)) for v in only for form in (v, split_unit(v)[0])}
        self.series: dict[Series, int] = {}
        self.saved_names: dict[int, dict[str, str]] = defaultdict(dict)
        """What the study that is added to calls each variable, by each unit that it has it in."""
        self.kept_cases: set[int] = set()
        """Those in which runs of that study stay."""
        self.origins: list[str] = []
        """For each series, the first file that has it."""
        self.observed: list[pd.DataFrame] = []
        self.facts: dict[int, dict[str, object]] = defaultdict(dict)
        self.described: set[int] = set()
        self.loose: set[int] = set()
        self.by_year: set[int] = set()
        self.typed: set[int] = set()
        """The cases that plain tables give simulations of, where a date may be mistyped."""
        self.statistics: set[str] = set()
        self.empty: dict[int, set[int]] = defaultdict(set)
        """By case, the runs that have a row with no value."""

    def wants(self, variable: str) -> bool:
        """Whether a variable of a file is to be imported."""
        return self.wants_number(self.variables.number(variable))

    def wants_number(self, variable: int) -> bool:
        return not self.only or same(self.variables.labels[variable]) in self.only

    def describe(self, facts: Facts) -> None:
        """Take in a table of cases, whose word counts more than other tables'."""
        self.described.update(map(self.cases.number, facts))
        self.add_facts(facts, overriding=True)

    def add_facts(self, facts: Facts, overriding: bool = False, saved: bool = False) -> None:
        number = self.cases.number_as_is if saved else self.cases.number
        for case, covariates in facts.items():
            known = self.facts[number(case)]
            for name, value in covariates.items():
                label = self.covariates.labels[self.covariates.number(name)]
                known[label] = value if overriding else known.get(label, value)

    def _series(self, rows: Rows, model: int | None) -> Ints:
        numbers, saved = [], rows.file == STUDY
        number = self.variables.number_as_is if saved else self.variables.number
        for variable, unit, in_days in rows.series:
            whose = None if unit and model else model
            series = Series(number(variable), unit, in_days, rows.echo, whose, saved)
            numbers.append(self.series.setdefault(series, len(self.series)))
            self.origins += [rows.file] * (len(self.series) - len(self.origins))
        return _looked_up(np.array(numbers, np.int64), rows.series_codes)

    def _number_saved(self, rows: Rows) -> Numbered:
        """One model's saved rows were renamed and sifted when they were imported, so not again."""
        case = np.array([self.cases.number_as_is(name) for name in rows.case.texts], np.int32)
        model = self.models.number_as_is(rows.model.texts[0])
        members = cast(Coded, rows.member)
        run = _looked_up(self.members.numbers(members.texts), members.codes) << MODEL_BITS | model
        series, case = self._series(rows, model), _looked_up(case, rows.case.codes)
        return Numbered(series, case, run, rows.values, np.ones(1, bool))

    def number(self, rows: Rows) -> Numbered:
        if rows.file == STUDY:
            return self._number_saved(rows)

        def numbers(names: Names, coded: Coded | Ints) -> Ints:
            if not isinstance(coded, Coded):
                return names.numbers_of_whole(coded)
            return _looked_up(names.numbers(coded.texts), coded.codes)

        models = self.models.numbers(rows.model.texts)
        run = numbers(self.members, rows.member) << MODEL_BITS | numbers(self.models, rows.model)
        series = self._series(rows, int(models[0]) if len(models) == 1 else None)
        if len(models) > 1 and not models.all():
            series = np.where(run & MODEL_MASK, series, self._series(rows, 0))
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
        return Numbered(series, numbers(self.cases, rows.case), run, values, wanted)

    def _has_observations(self, rows: Rows) -> bool:
        if rows.file == STUDY:
            return OBSERVED in rows.model.texts
        return 0 in self.models.numbers(rows.model.texts)

    def add(self, rows: Rows) -> None:
        numbered = self.number(rows)
        self.add_facts(rows.facts)
        values, run = numbered.values, numbered.run
        if rows.typed:
            self.typed.update(self.cases.numbers(rows.case.texts).tolist())
        if rows.by_year:
            self.by_year.update(self.cases.numbers(rows.case.texts).tolist())

        def where(mask: Mask, *arrays: np.ndarray) -> list[np.ndarray]:
            full = [np.broadcast_to(array, values.shape) for array in arrays]
            if mask.all():
                return [array.reshape(-1) for array in full]
            at = np.broadcast_to(mask, values.shape)
            return [array[at] for array in full]

        simulated = numbered.wanted
        if self._has_observations(rows):
            simulated = simulated & (run & MODEL_MASK != 0)
            sd = np.full(1, np.nan) if rows.sd is None else rows.sd
            arrays = (numbered.series, numbered.case, run >> MODEL_BITS, rows.time, values, sd)
            seen = where(numbered.wanted & ~simulated & ~np.isnan(values), *arrays)
            names = ("series", "case", "member", "time", "value", "sd")
            table = pd.DataFrame(dict(zip(names, seen, strict=True)))
            self.observed.append(table.assign(file=rows.file))
            if rows.loose:
                self.loose.update(numbered.case.tolist())
        if (absent := np.isnan(values)).any():
            cases, runs = where(simulated & absent, numbered.case, run)
            for pair in pd.unique(cases.astype(np.int64) << 32 | runs).tolist():
                self.empty[pair >> 32].add(pair & 0xFFFFFFFF)
            simulated = simulated & ~absent
        if simulated.any():
            keys = numbered.series << 32 | numbered.case
            self.spill.add(*where(simulated, keys, run, rows.time, values))


def _common_model(name: str) -> str:
    return OBSERVED if means_observed(name) else name


def _common_variable(name: str) -> str:
    common, unit = variable_and_unit(name)
    return common if not unit and same(common) == same(name) else name

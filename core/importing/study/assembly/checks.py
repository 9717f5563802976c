"""Looking over blocks as they pass: coverage, failed runs, scales, and unmatched observations."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from stook.core.importing.study.report import Log, Report, Unmatched, unmatched_names
from stook.core.importing.study.rows.collector import MODEL_BITS, MODEL_MASK, Collector
from stook.core.model.arrays import Floats, Ints
from stook.core.model.block import END, OBSERVED, Block, Variable, time_labels
from stook.core.model.errors import Remedy, StookError
from stook.core.model.variables import KNOWN

from .variables import Merged

_APART = 8
"""Models whose largest values differ by this factor are likely on different scales."""
_OTHER_UNIT = 300
"""And by this one, in kg/ha and in t/ha."""
_CROP = ("biomass", "lai", "canopy cover", "crop nitrogen")
"""Above 0 only while a crop stands."""


class _End(NamedTuple):
    case: str
    day: int
    value: float


class Checks:
    def __init__(self, found: Collector, observations: pd.DataFrame, log: Log) -> None:
        self.found, self.observations, self.log = found, observations, log
        self.times = observations["time"].to_numpy()
        self.seen = observations.groupby(["variable", "case"]).indices
        self.matched = np.zeros(len(observations), bool)
        self.blocks: list[tuple[str, str, tuple[str, ...], Ints]] = []
        self.in_december: dict[tuple[str, str, int], _End] = {}
        self.peaks: dict[str, Floats] = defaultdict(lambda: np.zeros(len(found.models.labels)))

    def see(self, variable: Variable, case: int, block: Block, runs: Ints) -> None:
        self.blocks.append((variable.name, block.case, block.models, block.counts))
        if self.found.empty.get(case):
            self.found.empty[case].difference_update(runs.tolist())
        if variable.after_end:  # the known variables that grow through a season
            np.fmax.at(self.peaks[variable.name], runs & MODEL_MASK, np.fmax.reduce(block.values))
        if case in self.found.by_year and variable.clock == "date" and variable.name in _CROP:
            self._refuse_cut_season(variable.name, block)
        if (rows := self.seen.get((variable.name, block.case))) is not None:
            if set(block.times.tolist()).issuperset(self.times[rows].tolist()):
                self.matched[rows] = True
                return
            one_run = Block(
                "", block.times, (), runs[:0], block.members, np.zeros((len(block.times), 1))
            )
            reached = one_run.extended(variable.after_end, self.times[rows].tolist()).times
            self.matched[rows] = np.isin(self.times[rows], reached)

    def _refuse_cut_season(self, variable: str, block: Block) -> None:
        """A column of calendar years makes two cases of a crop that stands over New Year."""
        daily = slice(np.searchsorted(block.times, END))
        days, values = block.times[daily], block.values[daily]
        if len(days) < 2:
            return
        first, last = days[[0, -1]].astype("datetime64[D]").tolist()
        place = (variable, block.case.replace(str(first.year), ""))
        if end := self.in_december.get((*place, first.year - 1)):
            goes_on = first.month == 1 and days[0] - end.day <= np.diff(days).max()
            if goes_on and np.fmax.reduce(values[0]) > end.value / 2:
                raise StookError(
                    f'The crop of "{end.case}" grows on into "{block.case}", so its years seem to '
                    "be calendar years. Name each season, or each year of a perennial, in a column "
                    '"case"; or give both cases one name, on the import screen or in a mapping.'
                )
        grown = values[-1][values[-1] > 2 * np.fmin.reduce(values)]  # not just a model's floor
        if last.month == 12 and len(grown):
            self.in_december[*place, last.year] = _End(block.case, days[-1], grown.max())

    def report(self, variables: Iterable[Merged]) -> Report:
        found, log, coverage = self.found, self.log, self._coverage()
        if not found.only:  # with some variables left out, an empty run may have others
            log.failed += [
                f"{self._run(run)} in {found.cases.labels[case]} has no values"
                for case, runs in found.empty.items()
                for run in sorted(runs)
                if found.cases.labels[case] and found.models.labels[run & MODEL_MASK]
            ]
        if found.statistics:
            names = " and ".join(sorted(found.statistics))
            log.notes.append(f"Left out {names}: statistics of the ensemble are not models.")
        units = {variable.name: variable.unit for variable in variables}
        self._compare_scales(units)
        return replace(
            log.report(),
            unmatched=tuple(self._unmatched()) if self.blocks else (),
            matched=int(self.matched.sum()),
            units=units,
            coverage=coverage,
        )

    def _compare_scales(self, units: dict[str, str]) -> None:
        """Models that lie far apart get a note or, with no unit to vouch for them, a refusal."""
        seen = self.observations.groupby("variable")["value"].max()
        for variable, tops in self.peaks.items():
            tops[0] = seen.get(variable, 0)
            peaks = pd.Series(tops, self.found.models.labels)[tops > 0]
            if not peaks.max() > _APART * peaks.min():
                continue
            gap = (
                f'"{variable}" reaches {peaks.max():g} in {peaks.idxmax()}, '
                f"but only {peaks.min():g} in {peaks.idxmin()}."
            )
            unit, usual = units[variable], KNOWN[variable].unit
            if not unit and variable == "stage":
                raise StookError(
                    f"{gap} Give each scale of stages its own name, such as zadoks, bbch or dvs.",
                    Remedy("Or, if there is only one scale, set it", "unit", example="stage=code"),
                )
            if not unit and usual and peaks.max() > _OTHER_UNIT * peaks.min():
                raise StookError(
                    f'{gap} State the units in a column "unit".',
                    Remedy(
                        "Or, if there is only one, set it", "unit", example=f"{variable}={usual}"
                    ),
                )
            self.log.notes.append(f"{gap} Check that they are in one unit and on one scale.")

    def _run(self, run: int) -> str:
        model = self.found.models.labels[run & MODEL_MASK]
        member = self.found.members.labels[run >> MODEL_BITS]
        return f"{model}, member {member}," if member else f"{model}"

    def _coverage(self) -> pd.DataFrame:
        seen = [(*key, (OBSERVED,), np.array([len(rows)])) for key, rows in self.seen.items()]
        if not self.blocks and not seen:
            return pd.DataFrame(columns=["variable", "case", "model", "members"])
        variables, cases, models, counts = zip(*self.blocks, *seen, strict=True)
        each = np.repeat(np.arange(len(models)), [len(names) for names in models])
        return pd.DataFrame(
            {
                "variable": pd.Categorical(variables, list(dict.fromkeys(variables))).take(each),
                "case": pd.Categorical(cases, list(dict.fromkeys(cases))).take(each),
                "model": pd.Categorical([name for names in models for name in names]),
                "members": np.concatenate(counts),
            }
        )

    def _unmatched(self) -> list[Unmatched]:
        variables = dict.fromkeys(block[0] for block in self.blocks)
        cases = dict.fromkeys(block[1] for block in self.blocks)
        rows = self.observations[~self.matched]
        odd_case, odd_variable = ~rows["case"].isin(cases), ~rows["variable"].isin(variables)
        counts = Counter(rows["case"][odd_case])
        if not self.found.only:
            described = (self.found.cases.labels[case] for case in self.found.described)
            counts.update({case: 0 for case in described if case not in cases})
        result = unmatched_names("case", counts, cases)
        result += unmatched_names("variable", Counter(rows["variable"][odd_variable]), variables)
        for variable, rest in rows[~odd_case & ~odd_variable].groupby("variable", sort=False):
            first = rest.iloc[0]
            day = time_labels(rest["time"].to_numpy()[:1], first["clock"] or None)[0]
            when = f"on {day}" if first["clock"] == "date" else f"on day {day}"
            where = f"{variable} in {first['case']} {when if day else 'at the end of the season'}"
            several = len(rest.drop_duplicates(["case", "time"])) > 1
            result.append(Unmatched("date", where + ", among others" * several, len(rest)))
        return result

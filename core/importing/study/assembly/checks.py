"""Looking over blocks as they pass: coverage, failed runs, scales, and unmatched observations."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from stook.core.importing.study.report import Report, Unmatched, unmatched_names
from stook.core.importing.study.rows.collector import CollectedRows
from stook.core.importing.study.rows.keys import member_of, model_of
from stook.core.model.arrays import Floats, Ints
from stook.core.model.block import END, OBSERVED, Block, Variable, time_labels
from stook.core.model.errors import Remedy, StookError
from stook.core.model.run_ends import extended
from stook.core.model.variables import KNOWN

_APART = 8
"""Models whose largest values differ by this factor are likely on different scales."""
_OTHER_UNIT = 300
"""And by this one, in kg/ha and in t/ha."""
_CROP = ("biomass", "lai", "canopy cover", "crop nitrogen")
"""Above 0 only while a crop stands."""


class _YearEnd(NamedTuple):
    """The last day of a case whose crop still stands in December, with its largest value."""

    case: str
    day: int
    value: float


class BlockChecks:
    """Looks at each block on its way to the disk, and then completes the report."""

    def __init__(self, collected: CollectedRows, observations: pd.DataFrame) -> None:
        self.collected, self.observations, self.report = collected, observations, collected.report
        self.times = observations["time"].to_numpy()
        self.seen = observations.groupby(["variable", "case"]).indices
        self.matched = np.zeros(len(observations), bool)
        self.blocks: list[tuple[str, str, tuple[str, ...], Ints]] = []
        self.in_december: dict[tuple[str, str, int], _YearEnd] = {}
        self.peaks: dict[str, Floats] = defaultdict(lambda: np.zeros(len(collected.models.labels)))

    def checked(self, variable: Variable, case: int, block: Block, runs: Ints) -> Block:
        """Note what a block holds, and pass it on. `runs` has its columns' keys."""
        label = self.collected.cases.labels[case]
        self.blocks.append((variable.name, label, block.models, block.counts))
        if self.collected.empty.get(case):
            self.collected.empty[case].difference_update(runs.tolist())
        if variable.after_end:  # the known variables that grow through a season
            np.fmax.at(self.peaks[variable.name], model_of(runs), np.fmax.reduce(block.values))
        if case in self.collected.by_year and variable.clock == "date" and variable.name in _CROP:
            self._refuse_cut_season(variable.name, label, block)
        if (rows := self.seen.get((variable.name, label))) is not None:
            self.matched[rows] = _reached(block, variable, self.times[rows].tolist())
        return block

    def _refuse_cut_season(self, variable: str, label: str, block: Block) -> None:
        """Refuse a crop that a column of calendar years has cut in two at New Year."""
        daily = slice(np.searchsorted(block.times, END))
        days, values = block.times[daily], block.values[daily]
        if len(days) < 2:
            return
        first, last = days[[0, -1]].astype("datetime64[D]").tolist()
        place = (variable, label.replace(str(first.year), ""))
        if end := self.in_december.get((*place, first.year - 1)):
            goes_on = first.month == 1 and days[0] - end.day <= np.diff(days).max()
            if goes_on and np.fmax.reduce(values[0]) > end.value / 2:
                raise StookError(
                    f'The crop of "{end.case}" grows on into "{label}", so its years seem to '
                    "be calendar years. Name each season, or each year of a perennial, in a column "
                    '"case".',
                    Remedy("Or give both cases one name", "mapping"),
                )
        grown = values[-1][values[-1] > 2 * np.fmin.reduce(values)]  # not just a model's floor
        if last.month == 12 and len(grown):
            self.in_december[*place, last.year] = _YearEnd(label, days[-1], grown.max())

    def finish(self, units: dict[str, str]) -> Report:
        """The whole report, once all blocks have passed. `units` has each variable's."""
        collected, report, coverage = self.collected, self.report, self._coverage()
        if not collected.only:  # with some variables left out, an empty run may have others
            report.failed += [
                f"{self._run_label(run)} in {collected.cases.labels[case]} has no values"
                for case, runs in collected.empty.items()
                for run in sorted(runs)
                if collected.cases.labels[case] and collected.models.labels[model_of(run)]
            ]
        if collected.statistics:
            names = " and ".join(sorted(collected.statistics))
            report.notes.append(f"Left out {names}: statistics of the ensemble are not models.")
        self._compare_scales(units)
        return replace(
            report.build(),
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
            peaks = pd.Series(tops, self.collected.models.labels)[tops > 0]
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
            self.report.notes.append(f"{gap} Check that they are in one unit and on one scale.")

    def _run_label(self, run: int) -> str:
        model = self.collected.models.labels[model_of(run)]
        member = self.collected.members.labels[member_of(run)]
        return f"{model}, member {member}," if member else f"{model}"

    def _coverage(self) -> pd.DataFrame:
        """How many members each model has, by variable and case."""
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
        """The observations and covariates that no simulation answers, grouped by the cause."""
        variables = dict.fromkeys(block[0] for block in self.blocks)
        cases = dict.fromkeys(block[1] for block in self.blocks)
        rows = self.observations[~self.matched]
        odd_case, odd_variable = ~rows["case"].isin(cases), ~rows["variable"].isin(variables)
        counts = Counter(rows["case"][odd_case])
        if not self.collected.only:
            described = (self.collected.cases.labels[case] for case in self.collected.described)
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


def _reached(block: Block, variable: Variable, times: list[int]) -> list[bool]:
    """Whether the block has each of the times, once its runs are carried past their ends."""
    if not (reached := set(block.times.tolist())).issuperset(times):
        one_run = replace(block, values=np.zeros((len(block.times), 1)))
        cases = np.full(len(times), block.cases[0])
        reached = set(extended(one_run, variable.after_end, cases, np.array(times)).times.tolist())
    return [time in reached for time in times]

"""A study's values as changes from a baseline."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.block import END, Block, Variable
from stook.core.model.errors import StookError
from stook.core.model.run_ends import extended
from stook.core.model.studies.operations import Condition
from stook.core.model.viewing.baselines import matching, sharing
from stook.core.model.words import quoted
from stook.core.storage.contents import Contents

from .baseline_means import BaselineMeans, Totals
from .filtered import Filtered


class Changed(Filtered):
    """The chosen cases that have a baseline. The baseline's own cases are not among them.

    Days are matched by their place in the season, so the calendars may differ.
    """

    def __init__(
        self, source: Contents, baseline: Condition, cases: Mask, models: Mask, of_baselines: bool
    ) -> None:
        match = matching(source.design, baseline)
        others, changed = cases & ~match.is_baseline, cases & match.changed
        alike = f"with {baseline} and the same {quoted(match.factors)}"
        if not others.any():
            raise StookError(f"Every case here has {baseline}, so there is no change to show.")
        if not changed.any():
            raise StookError(f"No case has a baseline: another case {alike}.")
        super().__init__(source, changed, models)
        if lost := int(others.sum() - changed.sum()):
            self.notes = (
                f"{lost:,} of {others.sum():,} cases {'is' if lost == 1 else 'are'} left out for "
                f"want of a baseline: a case {alike}.",
            )
        if match.apart:
            self.notes += (f"The cases differ from their baseline in {quoted(match.apart)} too.",)
        if (most := np.bincount(match.same[match.is_baseline]).max()) > 1:
            self.notes += (
                "No factor pairs a case with one baseline case, so each is compared with the mean "
                f"of up to {most:,}.",
            )
        self.baseline = Filtered(
            source, match.is_baseline & sharing(match.any_year, changed), models
        )
        self.of_baselines = of_baselines
        self._means: dict[str, list[BaselineMeans]] = {}
        self.keys = [
            _Keys.of(keys, self.baseline.source_cases, self.source_cases)
            for keys in ([match.same] if match.same is not match.any_year else [])
            + [match.any_year]
        ]
        self.variables = {n: v for n, v in self.variables.items() if n in self.baseline.variables}
        if not self.variables:
            raise StookError(f"No variable is simulated both with {baseline} and without.")

    def raw_part(self, variable: str, part: int) -> list[Block]:
        about, outline = self.variables[variable], self.outline(variable)
        with self._lock:
            if variable not in self._means:
                self._means[variable] = self._gathered(self._simulated(about), about)
        means, slot_of = self._means[variable], {m: i for i, m in enumerate(self.most_members)}
        changed = []
        for block in super().raw_part(variable, part):
            if about.clock and about.after_end:
                block = extended(block, about.after_end, *self._reached(block, about, means))
            days = outline.season_days(about, block.cases, block.times)
            slots = np.repeat([slot_of[model] for model in block.models], block.counts)
            before = self._looked_up(means, block.cases, days)
            if not np.array_equal(slots, np.arange(before.shape[1])):
                before = before.take(slots, axis=1)
            changed.append(replace(block, values=self._change(block.values, before)))
        return changed

    def part(self, variable: str, part: int) -> list[Block]:
        """Return `raw_part`: its runs were carried past their ends before they became changes."""
        return self.raw_part(variable, part)

    def _change(self, values: Floats, before: Floats) -> Floats:
        if self.of_baselines:
            return np.where(np.isnan(values), np.nan, before)
        return values - before

    def _reached(
        self, block: Block, about: Variable, means: list[BaselineMeans]
    ) -> tuple[Ints, Ints]:
        """The cells to carry a block's runs to: the observed ones and, for what accumulates, the
        baseline's last day, so that the last change is the one between the two harvests."""
        seen, first = self.observations_of(about.name), block.starts
        cases, times = seen["case"].to_numpy(), seen["time"].to_numpy()
        if about.after_end != "keep":
            return cases, times
        own, last = block.cases[first], np.full(len(first), -1)
        for keys, table in zip(self.keys, means, strict=True):
            last = np.where(last < 0, table.last_day[keys.changed[own]], last)
        last += block.times[first] * (about.clock == "date")
        return np.append(cases, own), np.append(times, last)

    def _simulated(self, about: Variable) -> Iterator[Totals]:
        outline, slot_of = self.baseline.outline(about.name), pd.Index(list(self.most_members))
        for block in self.baseline.blocks(about.name):
            days = outline.season_days(about, block.cases, block.times)
            yield Totals(block.cases, days, slot_of.get_indexer(block.models), *block.totals())

    def _gathered(
        self, totals: Iterable[Totals], about: Variable, columns: int = 0
    ) -> list[BaselineMeans]:
        """The baseline's means by each kind of key."""
        days = np.array([END])
        if about.clock:
            totals = list(totals)
            days = np.unique(np.concatenate([days, *(some.days for some in totals)]))
        rule, columns = about.after_end if about.clock else None, columns or len(self.most_members)
        means = [
            BaselineMeans(keys.baseline, keys.count, days, columns, rule) for keys in self.keys
        ]
        for some in totals:
            for table in means:
                table.add(some)
        for table in means:
            table.finish()
        return means

    def _looked_up(
        self, means: list[BaselineMeans], cases: Ints, days: Ints, counts: bool = False
    ) -> Floats:
        """The baseline's means, or their counts: of the cell's own year, where it has that."""
        found = means[-1].at(self.keys[-1].changed[cases], days, counts)
        if len(means) > 1 and self.keys[0].count:
            keys = self.keys[0].changed[cases]
            np.copyto(found, means[0].at(keys, days, counts), where=means[0].has[keys])
        return found

    def _observations_of(self, variable: str) -> pd.DataFrame:
        """Each observation less the baseline's mean observation, whose error adds to its own."""
        seen, base = super()._observations_of(variable), self.baseline.observations_of(variable)
        if seen.empty or base.empty:
            return seen[:0]
        about = replace(self.variables[variable], after_end=None)

        def cells(contents: Contents, rows: pd.DataFrame) -> tuple[Ints, Ints]:
            cases, times = rows["case"].to_numpy(), rows["time"].to_numpy()
            return cases, contents.outline(variable).season_days(about, cases, times)

        sums = np.column_stack([base["value"], base["sd"].fillna(0) ** 2])
        totals = Totals(*cells(self.baseline, base), np.arange(2), sums, np.ones(sums.shape, int))
        asked = self._gathered([totals], about, 2), *cells(self, seen)
        means, counts = self._looked_up(*asked), self._looked_up(*asked, counts=True)
        with np.errstate(invalid="ignore", divide="ignore"):
            sd = np.sqrt(seen["sd"] ** 2 * (not self.of_baselines) + means[:, 1] / counts[:, 1])
        value = self._change(seen["value"].to_numpy(), means[:, 0])
        return seen.assign(value=value, sd=sd)[~np.isnan(value)]


@dataclass(frozen=True)
class _Keys:
    """What pairs cases with their baseline, numbered from 0. `count` stands for no partner."""

    baseline: Ints
    changed: Ints
    count: int

    @staticmethod
    def of(keys: Ints, baseline: Ints, changed: Ints) -> "_Keys":
        sides = np.zeros((2, keys.max() + 1), bool)
        sides[0, keys[baseline]] = sides[1, keys[changed]] = True
        count = int((both := sides.all(axis=0)).sum())
        numbers = np.where(both, np.cumsum(both, dtype=np.int32) - 1, count)
        return _Keys(numbers[keys[baseline]], numbers[keys[changed]], count)

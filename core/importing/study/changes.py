"""What adding files does to a study, found by comparing its values before and after."""

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from stook.core.compute.work import Work
from stook.core.model.block import Block
from stook.core.model.words import quoted
from stook.core.storage.study import Study
from stook.core.tables.cells import text_of

from .tidy import all_blocks

Verb = Literal["Adds", "Replaces", "Removes"]
Noun = Literal["value", "observation", "covariate"]
VERBS: tuple[Verb, ...] = ("Adds", "Replaces", "Removes")
_NAMED = 4


@dataclass(frozen=True)
class Change:
    """Values of one sort that an import adds, replaces or removes."""

    verb: Verb
    count: int
    noun: Noun
    model: str
    """Whose values they are."""
    variables: tuple[str, ...]
    cases: tuple[str, ...]

    @property
    def what(self) -> str:
        owner = f' of "{self.model}"' if self.model else ""
        return f"{self.count:,} {self.noun}{'s' * (self.count != 1)}{owner}"

    def __str__(self) -> str:
        cases = quoted(self.cases) if len(self.cases) <= _NAMED else f"{len(self.cases):,} cases"
        return f"{self.verb} {self.what}: {quoted(self.variables, _NAMED)} in {cases}."


class _Difference(NamedTuple):
    noun: Noun
    model: str
    variable: str
    case: str
    counts: tuple[int, int, int]
    """How many are added, replaced and removed."""


def changes(before: Study, after: Study, work: Work) -> tuple[Change, ...]:
    """The changes from one study to the next: additions, then replacements, then removals."""
    differences: dict[tuple[str, str], list[_Difference]] = defaultdict(list)
    for difference in itertools.chain(
        _in_runs(before, after, work),
        _in_observations(before, after),
        _in_covariates(before, after),
    ):
        if any(difference.counts):
            differences[difference.noun, difference.model].append(difference)
    return tuple(
        Change(
            verb,
            sum(one.counts[at] for one in some),
            some[0].noun,
            some[0].model,
            tuple(dict.fromkeys(one.variable for one in some)),
            tuple(dict.fromkeys(one.case for one in some)),
        )
        for at, verb in enumerate(VERBS)
        for alike in differences.values()
        if (some := [one for one in alike if one.counts[at]])
    )


def described(made: tuple[Change, ...]) -> list[str]:
    """A sentence for each change, and one for what is safe."""
    spared = [verb.lower() for verb in VERBS if all(change.verb != verb for change in made)]
    if not made:
        return ["Changes nothing: the study has all of this already."]
    return [*map(str, made), *([f"{' and '.join(spared).capitalize()} nothing."] if spared else [])]


def in_one_line(made: tuple[Change, ...]) -> str:
    """The changes as one line for the study's history; "" if there are none."""
    done = {"Adds": "added", "Replaces": "replaced", "Removes": "removed"}
    parts = [f"{done[change.verb]} {change.what}" for change in made]
    line = "; ".join(parts[:_NAMED]) + "; and more" * (len(parts) > _NAMED)
    return line[:1].upper() + line[1:]


def _in_runs(before: Study, after: Study, work: Work) -> Iterator[_Difference]:
    old_labels, new_labels = before.design.labels(), after.design.labels()
    place = {
        (name, old_labels[case]): before.part_of(name, case)
        for name in before.variables
        for case in before.cases_of(name)
    }

    @functools.lru_cache(maxsize=2)  # both studies have their cases in one order
    def old_part(variable: str, part: int) -> dict[str, Block]:
        blocks = before.raw_part(variable, part)
        return {old_labels[one.cases[0]]: one for block in blocks for one in block.each_case()}

    def compared(variable: str, case: str, new: Block | None) -> Iterator[_Difference]:
        part = place.pop((variable, case), None)
        old = None if part is None else old_part(variable, part)[case]
        for model in dict.fromkeys(model for b in (old, new) if b for model in b.models):
            yield _Difference("value", model, variable, case, _counts(model, old, new))

    for variable, block in all_blocks(after, work, "Comparing with the study"):
        yield from compared(variable.name, new_labels[block.cases[0]], block)
    for name, case in list(place):
        yield from compared(name, case, None)


def _counts(model: str, old: Block | None, new: Block | None) -> tuple[int, int, int]:
    """How many of a model's values in one block are added, replaced and removed."""
    (old_times, old_members, was), (times, members, now) = _runs(model, old), _runs(model, new)
    sizes = [int(np.count_nonzero(~np.isnan(values))) for values in (was, now)]
    if not (np.array_equal(old_times, times) and np.array_equal(old_members, members)):
        _, old_steps, steps = np.intersect1d(old_times, times, True, return_indices=True)
        old_runs = pd.Index(old_members).get_indexer(members)
        runs = np.flatnonzero(old_runs >= 0)
        was, now = was[np.ix_(old_steps, old_runs[runs])], now[np.ix_(steps, runs)]
    shared = int(np.count_nonzero(~np.isnan(was + now)))
    return sizes[1] - shared, shared - int(np.count_nonzero(was == now)), sizes[0] - shared


def _runs(model: str, block: Block | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A model's times, members and values."""
    if block is None or model not in block.models:
        return np.empty(0, np.int32), np.empty(0, object), np.empty((0, 0))
    runs = block.runs_of(model)
    return block.times, block.members[runs], block.values[:, runs]


def _in_observations(before: Study, after: Study) -> Iterator[_Difference]:
    """The differences in observations. Replicates have no names, so they are paired by value."""

    def by_day(study: Study) -> dict[tuple[str, str, int], Counter[tuple[float, float]]]:
        rows = study.observations_by_label[["variable", "case", "time", "value", "sd"]].fillna(
            {"sd": -1}
        )
        days: dict[tuple[str, str, int], Counter[tuple[float, float]]] = defaultdict(Counter)
        for variable, case, time, value, sd in rows.itertuples(index=False):
            days[variable, case, time][value, sd] += 1
        return days

    old, new = by_day(before), by_day(after)
    for day in list(new | old):
        gone, come = (old[day] - new[day]).total(), (new[day] - old[day]).total()
        replaced = min(gone, come)
        yield _Difference("observation", "", *day[:2], (come - replaced, replaced, gone - replaced))


def _in_covariates(before: Study, after: Study) -> Iterator[_Difference]:
    def by_case(study: Study, name: str) -> dict[str, str]:
        return dict(study.cases[name].dropna().map(text_of).items()) if name in study.cases else {}

    for name in dict.fromkeys([*after.cases, *before.cases]):
        old, new = by_case(before, name), by_case(after, name)
        for case in new | old:
            was, now = old.get(case), new.get(case)
            counts = (was is None, None not in (was, now) and was != now, now is None)
            yield _Difference("covariate", "", name, case, counts)

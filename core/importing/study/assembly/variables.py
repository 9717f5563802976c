"""Which series make up one variable, and the unit and clock that they are brought to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from stook.core.importing.study.names import same
from stook.core.importing.study.rows.collector import Collector, Series
from stook.core.model.arrays import Floats
from stook.core.model.block import Clock
from stook.core.model.errors import InputError, Remedy
from stook.core.model.units import factor, spelt
from stook.core.model.variables import KNOWN

_NONE = "no unit"
_ALIKE = 5
"""Values with no unit take the unit of others whose largest value is within this factor."""
_UNLIKE = 50
"""Where no values have a unit, those that are this far apart are likely in different ones."""


@dataclass(frozen=True)
class Reach:
    """What a series' values come to."""

    daily: bool = False
    final: bool = False
    peak: float = 0

    def __or__(self, other: "Reach") -> "Reach":
        return Reach(self.daily | other.daily, self.final | other.final, max(self.peak, other.peak))


@dataclass(frozen=True)
class Merged:
    name: str
    unit: str
    clock: Clock | None
    factors: dict[int, float]
    """By series."""
    from_days: frozenset[int]
    """The series whose days after sowing must become dates."""

    def converted(self, series: int, values: Floats) -> Floats:
        scale = self.factors[series]
        if scale == 1:
            return values
        # Dividing by 1000 rounds correctly; multiplying by 0.001 gives 4.521000000000001.
        return values * scale if scale > 1 else np.divide(values, 1 / scale)


def merge(
    found: Collector, reach: dict[int, Reach], units: dict[str, str], notes: list[str]
) -> Iterator[Merged]:
    """`units` is what the user says of values that have none."""
    stated = {same(found.variables.renamed(name)): unit for name, unit in units.items()}
    by_variable: dict[int, dict[int, Series]] = defaultdict(dict)
    for series, number in found.series.items():
        if number in reach:
            by_variable[series.variable][number] = series
    for variable, members in sorted(by_variable.items()):
        name = found.variables.labels[variable]
        saved_names = found.saved_names[variable]
        given = _given_units(members, stated.get(same(name), ""))
        groups = _by_unit(name, _with_units(name, given, reach, found, notes), saved_names)
        if len(groups) > 1:
            if name in KNOWN:
                (usual, _), (odd, others) = list(groups.items())[:2]
                cause = (
                    f'"{name}" is in {odd} here and in {usual} elsewhere, and no factor converts '
                    "one to the other. Convert it in the file, or give it another name."
                )
                raise InputError(found.origins[min(others)], cause)
            both = " and ".join(unit or _NONE for unit in groups)
            notes.append(f'"{name}" comes in {both}, which are kept apart.')
        for unit, factors in groups.items():
            clocks = {n: members[n].in_days for n in factors if reach[n].daily}
            dated = not all(clocks.values())
            yield Merged(
                saved_names.get(unit) or name + _suffix(unit) * (len(groups) > 1),
                unit,
                "date" if dated else "days" if clocks else None,
                factors,
                frozenset(n for n, in_days in clocks.items() if in_days and dated),
            )


def plain_name(name: str, unit: str) -> str:
    """Without the unit that set a variable apart from another of its name.

    >>> plain_name("HWUM (mg)", "mg"), plain_name("height (top)", "m")
    ('HWUM', 'height (top)')
    """
    return name.removesuffix(_suffix(unit))


def _suffix(unit: str) -> str:
    return f" ({unit or _NONE})"


def _given_units(members: dict[int, Series], stated: str) -> dict[int, str]:
    """A `stated` unit is about the added files, unless only the saved study's values lack one."""
    for_saved = all(series.unit or series.saved for series in members.values())
    return {
        number: spelt(series.unit) or (stated if for_saved or not series.saved else "")
        for number, series in members.items()
    }


def _with_units(
    name: str, given: dict[int, str], reach: dict[int, Reach], found: Collector, notes: list[str]
) -> dict[int, str]:
    usual = KNOWN[name].unit if name in KNOWN else ""
    if usual in ("m2/m2", "d"):  # they have no other unit in use
        return {number: unit or usual for number, unit in given.items()}
    stated = {number: unit for number, unit in given.items() if unit}
    if not stated:
        peaks = sorted((reach[number].peak, number) for number in given if reach[number].peak)
        if usual and peaks and peaks[-1][0] > _UNLIKE * peaks[0][0]:
            (low, here), (high, there) = peaks[0], peaks[-1]
            cause = (
                f'"{name}" has no unit, and reaches {low:g} here but {high:g} in '
                f"{found.origins[there]}. State the units in the headings, as in "
                f'"{name} ({usual})".'
            )
            remedy = Remedy("Or, if there is only one, set it", "unit", example=f"{name}={usual}")
            raise InputError(found.origins[here], cause, remedy=remedy)
        return given
    first = next(iter(stated.values()))
    peak = max(reach[n].peak * (factor(unit, first) or 0) for n, unit in stated.items())
    for number in sorted(given.keys() - stated.keys()):
        scaled = {
            u: reach[number].peak * (factor(u, first) or 0) for u in [*stated.values(), usual]
        }
        fitting = [u for u, top in scaled.items() if u and top / _ALIKE <= peak <= top * _ALIKE]
        if reach[number].peak and not fitting:
            if name not in KNOWN:  # it may well be another quantity
                continue
            cause = (
                f'"{name}" has no unit here, and reaches {reach[number].peak:g}; elsewhere it '
                f"reaches {peak:g} {first}."
            )
            remedy = Remedy("Set its unit", "unit", example=f"{name}={first}")
            raise InputError(found.origins[number], cause, remedy=remedy)
        given[number] = fitting[0] if fitting else first
        notes.append(f'{found.origins[number]}: "{name}" has no unit; read as {given[number]}.')
    return given


def _by_unit(name: str, given: dict[int, str], saved: Iterable[str]) -> dict[str, dict[int, float]]:
    """The factor of each series, under the unit that it converts to: a `saved` one if it can."""
    usual = [KNOWN[name].unit] if name in KNOWN else saved
    groups: dict[str, dict[int, float]] = {unit: {} for unit in usual}
    for number, unit in given.items():
        target = unit if unit in groups else next((to for to in groups if factor(unit, to)), unit)
        groups.setdefault(target, {})[number] = factor(unit, target) or 1
    return {unit: factors for unit, factors in groups.items() if factors}

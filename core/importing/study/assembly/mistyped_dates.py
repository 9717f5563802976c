"""Mistyped dates in a run: a few rows far from the run's others, that belong among them.

Left alone, a row that says 2021 for 2020 would be the run's last, and so its harvest. Rows are
refused if one slip of the year, month or day would explain them. Where the dates could fit like
that by chance, the values must also fit in the other place.
"""

import datetime
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.block import END, Block, Clock, time_labels

_FEW = 5
"""The most rows that are taken for a slip, and the fewest that show a run's rhythm."""
_EVEN = 0.7
"""The share of equal steps in a daily or weekly run."""
_MOST_HOLES = 3
"""In a run that lacks more single days, one may fit a lone date by chance."""
_FORTNIGHT, _LONG_STEP, _OTHER_SEASON, _LONGEST_STEP, _OTHER_YEAR = 14, 45, 90, 135, 270
"""Days between rows."""


class Stray(NamedTuple):
    cell: int
    run: int
    """Its row and its column in the block."""
    cause: str


def stray_in(block: Block, clock: Clock, typed: Mask) -> Stray | None:
    """The first cell in any run of the `typed` cases whose time seems mistyped."""
    starts = block.starts
    stops = np.append(starts[1:], len(block.times))
    stops -= block.times[stops - 1] == END
    for at in np.flatnonzero(typed[block.cases[starts]] & _uneven(block, starts, stops)):
        cells = slice(starts[at], stops[at])
        times, daily = block.times[cells].astype(np.int64), block.values[cells]
        for run in _distinct_runs(times, daily):
            given = ~np.isnan(daily[:, run])
            if found := _stray(times[given], daily[given, run], clock):
                labels = time_labels(np.array(found), clock)
                day, meant = (f"day {label}" if clock == "days" else label for label in labels)
                cause = (
                    f"{day} is far from the other rows of its run, which lack {meant}. Correct it; "
                    "or, if it is another season's, give it a case of its own."
                )
                return Stray(int(starts[at] + times.searchsorted(found[0])), run, cause)
    return None


def _uneven(block: Block, starts: Ints, stops: Ints) -> Mask:
    """The cases of three days or more whose steps differ, or in which a run begins late."""
    if len(starts) == 1:
        return stops - starts >= 3
    absent = np.isnan(block.values)
    resumes = np.asarray((absent[:-1] & ~absent[1:]).any(axis=1))
    odd = np.cumsum(np.append(0, resumes[1:] | (np.diff(block.times.astype(np.int64), 2) != 0)))
    long = stops - starts >= 3
    return np.asarray(long & (odd[np.where(long, stops - 2, 0)] > odd[np.where(long, starts, 0)]))


def _distinct_runs(times: Ints, values: Floats) -> list[int]:
    """One run for each pattern of times that has a gap; members mostly share a few."""
    absent = np.isnan(values)
    if not absent.any():
        return [0]
    starts = ~absent & (np.diff(times, prepend=END) != 1)[:, None]
    starts[1:] |= ~absent[1:] & absent[:-1]
    broken = np.flatnonzero(starts.sum(axis=0, dtype=np.int32) > 1)
    patterns = map(np.ndarray.tobytes, np.packbits(absent[:, broken].T, axis=1))
    return list(dict(zip(patterns, broken.tolist(), strict=True)).values())


def _stray(times: Ints, values: Floats, clock: Clock) -> tuple[int, int] | None:
    """A time of one run that seems mistyped, with the one that it seems to stand for."""
    if len(times) < 3:
        return None
    steps, short = (times[1:] - times[:-1]), len(times) < _FEW
    ordered = sorted(steps.tolist())
    step = ordered[0 if short else (len(ordered) - 1) // 2]
    if step > _LONGEST_STEP or (ordered[0] == step and ordered[-1] <= 2 * step):
        return None
    # The hole that a slip leaves, and the gap before it, don't count against a run's rhythm.
    even = ordered.count(step) >= _EVEN * (len(steps) - (2 if step <= _FORTNIGHT else 0))
    even = even and step <= (_FORTNIGHT if short else _LONG_STEP)
    suspects = _far_rows(times, 2 * step) + _out_of_line(steps, values, step) if even else []
    for rows in suspects:
        if (meant := _place_in_rhythm(times, values, rows, step, clock)) is not None:
            return int(times[rows.start]), meant
    one_year = times[-1] - times[0] < 365 and ordered[-1] <= _OTHER_YEAR
    if clock == "days" or (one_year and (values[1:] >= values[:-1]).all()):
        return None
    for rows in _far_rows(times, max(2 * step, _OTHER_SEASON)):
        if (meant := _place_in_season(times, values, rows, step, even)) is not None:
            return int(times[rows.start]), meant
    return None


def _far_rows(times: Ints, gap: int) -> list[slice]:
    """The short stretches of a run that over `gap` days part from the rest, shortest first."""
    cuts = [0, *(np.flatnonzero(times[1:] - times[:-1] > gap) + 1).tolist(), len(times)]
    stretches = [slice(a, b) for a, b in itertools.pairwise(cuts)]
    most = min(max(_FEW - 2, int(np.diff(cuts).max()) // 4), (len(times) - 1) // 2)
    few = [rows for rows in stretches if rows.stop - rows.start <= most]
    far = [
        rows
        for rows in few
        if rows.start == 0
        or rows.stop == len(times)  # otherwise it may be a value among missing ones
        or min(times[at] - times[at - 1] for at in (rows.start, rows.stop)) > _LONG_STEP
    ]
    # Many of them are seasons' events, and no slips.
    return sorted(far, key=lambda s: s.stop - s.start) if len(far) <= 3 + len(times) // 20 else []


def _out_of_line(steps: Ints, values: Floats, step: int) -> list[slice]:
    """The rows between two of a weekly run's, whose values are not between theirs."""
    if steps.min() == step:
        return []
    changes = np.diff(values)
    between = (steps[:-1] + steps[1:] == step) & (changes[:-1] * changes[1:] < 0)
    return [slice(row + 1, row + 2) for row in np.flatnonzero(between)[:_FEW].tolist()]


def _place_in_rhythm(
    times: Ints, values: Floats, rows: slice, step: int, clock: Clock
) -> int | None:
    """Where these rows would begin if, but for a slip, they filled or extended an even run."""
    first, span = int(times[rows.start]), int(times[rows.stop - 1] - times[rows.start])
    rest = np.delete(times, rows)
    gaps = np.diff(rest)
    holes = (rest[:-1][gaps == span + 2 * step] + step).tolist()
    distance = int(np.abs(rest - first).min())
    # A patchy run has holes that any date fits.
    rare = len(holes) <= _MOST_HOLES and distance > 2 * step
    nearly_whole = rare and not span and (gaps == step).sum() >= _EVEN * len(rest)
    if clock == "days":
        return holes[0] if holes and nearly_whole and distance > np.ptp(rest) else None
    for hole in holes:
        other_year = distance > _OTHER_SEASON or (rare and abs(first - hole) <= 366)
        if {"year": other_year, "month": rare, "day": nearly_whole}.get(_slip(first, hole)):
            return int(hole)
    other_season = distance > _OTHER_SEASON and len(times) >= _FEW
    unbroken = np.ptp(rest) < 365 and (gaps > step).sum() <= _MOST_HOLES
    if rows.stop - rows.start > _FEW or not (other_season or unbroken):
        return None
    edges = np.flatnonzero(gaps > span + 2 * step)
    after = [(at, rest[at] + step) for at in (*edges, len(rest) - 1)]
    before = [(at, rest[at] - step - span) for at in (0, *(edges + 1))]
    for at, meant in after + before:
        slip = _slip(first, meant)
        by_values = slip in ("year", "month") and unbroken
        if slip == "year" and other_season:
            return int(meant)
        if by_values and _continues(values, rows, at, meant > rest[at]):
            return int(meant)
    return None


def _continues(values: Floats, rows: slice, at: int, after: bool) -> bool:
    """Whether these rows' values belong just after (or before) the other rows' value `at`.

    They don't if they make sense where they stand: as 0 at sowing or after a decline, as a value
    that stays, or as the harvest of a crop that has all but stopped growing.
    """
    own, rest = values[rows], np.delete(values, rows)
    beside = rest[max(rows.start - 1, 0)]
    ending = rest[at::-1] if after else rest[at:]
    pace = np.abs(np.diff(ending[:4])).max(initial=0)
    bare = not own.any() and (not rows.start or beside < rest.max())
    change = abs(own[0 if after else -1] - ending[0])
    settled = rows.start == at + after and 2 * change < np.abs(np.diff(rest)).mean()
    return bool(change <= 2 * pace and not (bare or settled or (own == beside).all()))


def _place_in_season(times: Ints, values: Floats, rows: slice, step: int, even: bool) -> int | None:
    """Where these rows would begin in another year, if the run has room for them there."""
    own, rest, short = times[rows], np.delete(times, rows), len(times) < _FEW
    gap = np.abs(own[:, None] - rest).min()
    remote = gap > _OTHER_YEAR
    lone = len(own) == 1 and step <= _LONG_STEP and not (even or short)
    if len(own) > _FEW or not (np.ptp(rest) < 365 or (lone and remote)):
        return None
    for meant in _in_other_years(own[0], rest):
        moved = own - own[0] + meant
        distance = np.abs(moved[:, None] - rest).min()
        start, stop = rest.searchsorted(moved[[0, -1]])
        # At nearly the same time of year as another row, it is the next year's like event.
        alike = 4 * distance <= step and not lone
        if start != stop or not distance or (short and alike):
            continue
        curve = np.insert(np.delete(values, rows), start, values[rows])
        grows_once_moved = (np.diff(curve) >= 0).all() and (np.diff(values) < 0).any()
        if grows_once_moved and 2 * distance < gap and gap > _LONGEST_STEP:
            return meant
        near = not alike and distance <= 2 * step and (remote or 0 < start < len(rest))
        sown = not rows.start and not values[0] and start > 0
        plausible = (lone and remote) or (_is_one_season(curve) and not sown)
        if near and plausible and (short or not even):
            return meant
    return None


def _is_one_season(values: Floats) -> bool:
    """Whether values never rise again once they have fallen."""
    changes = np.diff(values)
    return not (np.logical_or.accumulate(changes < 0) & (changes > 0)).any()


def _in_other_years(time: int, times: Ints) -> Iterator[int]:
    """The same day of the year, in each year from before these times to after them."""
    day = np.datetime64(int(time), "D")
    first, last = times[[0, -1]].astype("M8[D]").astype("M8[Y]")
    month = day.astype("M8[M]")
    months = np.arange(first - 1, last + 2).astype("M8[M]") + (month - month.astype("M8[Y]"))
    days = (months.astype("M8[D]") + (day - month)).astype(np.int64)
    return (other for other in days.tolist() if other != time)


def _slip(one: int, other: int) -> str:
    """The one part in which two dates differ, "month" if that and the day are swapped, or ""."""
    a, b = (np.datetime64(int(day), "D").item() for day in (one, other))
    if not (isinstance(a, datetime.date) and isinstance(b, datetime.date)):
        return ""
    parts = [part for part in ("year", "month", "day") if getattr(a, part) != getattr(b, part)]
    swapped = (a.year, a.month, a.day) == (b.year, b.day, b.month)
    return parts[0] if len(parts) == 1 else "month" * swapped

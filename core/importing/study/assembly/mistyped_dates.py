"""A mistyped date in a run: one day far from the run's others, that belongs among them.

Left alone, a row that says 2021 for 2020 would be the run's last, and so its harvest.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from stook.core.model.arrays import Ints
from stook.core.model.block import END, Block, Clock, time_labels

_FEWEST = 5
"""Steps in a run, for it to have a rhythm."""
_LONGEST_STEP = 45
"""Days. Rows further apart than this are events, such as harvests."""
_EVEN = 0.7
"""The share of equal steps in a daily or weekly run."""
_MOST_HOLES = 3
"""In a run that lacks more single days, one may fit a lone date by chance."""
_OTHER_SEASON, _OTHER_YEAR = 90, 270
"""Days from the nearest row."""


class Stray(NamedTuple):
    run: int
    """Its column in the block."""
    time: int
    cause: str


def stray_in(block: Block, clock: Clock) -> Stray | None:
    """The first time in any of the block's runs that seems mistyped."""
    times = block.times[: np.searchsorted(block.times, END)].astype(np.int64)
    for run, own in _distinct_runs(times, block) if len(times) >= _FEWEST else ():
        if len(own) >= _FEWEST and (found := _stray(own, clock)):
            labels = time_labels(np.array(found), clock)
            day, meant = (f"day {label}" if clock == "days" else label for label in labels)
            cause = (
                f"{day} is far from the other rows of its run, which lack {meant}. Correct it; "
                "or, if it is another season's, give it a case of its own."
            )
            return Stray(run, found[0], cause)
    return None


def _distinct_runs(times: Ints, block: Block) -> Iterator[tuple[int, Ints]]:
    """The times of one run for each pattern of times; members mostly share a few."""
    absent = np.isnan(block.values[: len(times)])
    if not absent.any():
        yield 0, times
        return
    # A stray stands between two gaps, or a gap and an end, which few runs have.
    after_gap = np.diff(times, prepend=END) != 1
    starts = ~absent & after_gap[:, None]
    starts[1:] |= ~absent[1:] & absent[:-1]
    broken = np.flatnonzero(starts.sum(axis=0, dtype=np.int32) > 1)
    patterns = np.packbits(absent[:, broken].T, axis=1)
    for run in {p.tobytes(): run for p, run in zip(patterns, broken, strict=True)}.values():
        yield int(run), times[~absent[:, run]]


def _stray(times: Ints, clock: Clock) -> tuple[int, int] | None:
    """A time that stands alone, with the one that it seems to stand for."""
    steps = times[1:] - times[:-1]
    ordered = sorted(steps.tolist())
    step = ordered[len(ordered) // 2]
    if step > _LONGEST_STEP or ordered[-1] <= 2 * step:
        return None
    padded = np.concatenate([steps[:1], steps, steps[-1:]])
    nearest = np.minimum(padded[1:], padded[:-1])
    if not (alone := nearest > 2 * step).any():
        return None
    rest, is_even = times[~alone], np.mean(steps == step) >= _EVEN
    holes = rest[:-1][np.diff(rest) == 2 * step] + step if is_even else rest[:0]
    holes = holes[:0] if len(holes) > _MOST_HOLES else holes
    for time, gap in zip(times[alone].tolist(), nearest[alone].tolist(), strict=True):
        if times[0] < time < times[-1] and gap <= _LONGEST_STEP:
            continue  # a value among missing ones
        if clock == "days":
            meant = holes.tolist() if gap > rest[-1] - rest[0] else []
        else:
            meant = [hole for hole in holes.tolist() if _one_slip_apart(time, hole)]
            if gap > _OTHER_SEASON and alone.sum() <= 1 + len(times) // 20:
                meant += _in_other_years(time, gap, rest, step, is_even)
        if meant:
            return time, meant[0]
    return None


def _one_slip_apart(one: int, other: int) -> bool:
    """Whether dates differ only in the year, the month or the day, or have those two swapped."""
    a, b = (np.datetime64(day, "D").item().timetuple()[:3] for day in (one, other))
    return sum(x != y for x, y in zip(a, b, strict=True)) == 1 or a == (b[0], b[2], b[1])


def _in_other_years(time: int, gap: int, rest: Ints, step: int, is_even: bool) -> list[int]:
    """The same day of the year, wherever the run has room for it."""
    day, (first, last) = np.datetime64(time, "D"), rest[[0, -1]].astype("M8[D]").astype("M8[Y]")
    month = day.astype("M8[M]")
    months = np.arange(first - 1, last + 2).astype("M8[M]") + (month - month.astype("M8[Y]"))
    days = np.setdiff1d((months.astype("M8[D]") + (day - month)).astype(np.int64), rest)
    distance = np.abs(days[:, None] - rest).min(axis=1)
    if is_even:
        return list(days[distance == step].tolist())
    within = (rest[0] < days) & (days < rest[-1])
    return list(days[(distance <= 2 * step) & (within | (gap > _OTHER_YEAR))].tolist())

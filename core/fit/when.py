"""Which part of the season the models are judged on."""

from typing import TYPE_CHECKING, Literal

import numpy as np

from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.block import END, Variable
from stook.core.model.errors import StookError
from stook.core.model.words import quoted

if TYPE_CHECKING:
    from .matched import Matched

When = Literal["early", "middle", "late", "end", "all"]
PARTS: tuple[When, ...] = ("early", "middle", "late", "end")
"""The thirds of a case's simulated days, and then the values that have no date."""
AT_END = PARTS.index("end")
IN_WORDS: dict[When, str] = {
    "end": "at the end of the season",
    "early": "early in the season",
    "middle": "in the middle of the season",
    "late": "late in the season",
    "all": "on all dates",
}
_STAGES = ("stage", "zadoks", "bbch", "dvs")


def season_part(time: Ints, first: Floats, last: Floats) -> Ints:
    """Indices into `PARTS`, given each season's first and last day; −1 for a day of no season.

    >>> season_part(np.array([0, 29, 30, 89, END]), np.zeros(5), np.full(5, 89)).tolist()
    [0, 0, 1, 2, 3]
    """
    third = np.clip(3 * (time - first) // (last - first + 1), 0, 2)
    return np.where(time == END, AT_END, np.nan_to_num(third, nan=-1)).astype(np.int64)


def is_in(parts: Ints, when: When) -> Mask:
    """Which of these `season_part` results belong to `when`."""
    if when not in IN_WORDS:
        raise StookError(f'"{when}" is not one of the parts of a season, {quoted(IN_WORDS)}.')
    return np.ones(len(parts), bool) if when == "all" else parts == PARTS.index(when)


def whens(variable: Variable, found: "Matched | None") -> list[When]:
    """What a variable can be judged on, the default first. `found` are its observations, if any.

    The end of the season leads, or the many small values before it would outvote the harvest.
    It says little of what dies back, or of a stage, which every model ends at maturity.
    """
    end_matters = variable.after_end != "zero" and variable.name not in _STAGES
    if variable.clock is None:
        return ["end"]
    if found is None or not (scored := found.count.any(axis=1)).any():
        has_end = variable.final or variable.after_end == "keep"
        options: list[When] = ["end", "all"] if has_end else ["all"]
        return options if end_matters else options[::-1]
    undated = scored & (found.time == END)
    if undated.sum() == scored.sum():
        return ["end"]
    present = [when for when in IN_WORDS if (found.cells_in(when) & scored).any()]
    # The course of a single case says more than its last sample does.
    enough = undated.any() or len(np.unique(found.case[scored])) > 1
    default = "end" if "end" in present and enough and end_matters else "all"
    return sorted(present, key=lambda when: when != default)

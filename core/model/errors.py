"""Failures that the user can put right, as data: a place, a value, a cause and a remedy.

Core knows no command-line option and no control. The commands and the pages each word a
`Remedy` in their own terms; `str(error)` is for Python's users.
"""

from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Remedy:
    """A setting that would put an error right."""

    advice: str
    """What to do, with no full stop: "Set the decimal mark"."""
    setting: str
    """Its name, which the commands' options and the pages' addresses share: "decimal"."""
    answers: dict[str, str] = field(default_factory=dict)
    """Where it takes one of a few values: each, with its label."""
    example: str = ""
    """Where it takes any value: a likely one."""


@dataclass(frozen=True)
class Place:
    """Where something stands in a file, as exactly as is known.

    >>> print(Place("runs.xlsx", "2021", 12, "yield"))
    runs.xlsx, sheet "2021", row 12, column "yield"
    """

    file: str
    sheet: str = ""
    row: int | None = None
    column: str | None = None

    def __str__(self) -> str:
        sheet = self.sheet and f', sheet "{self.sheet}"'
        row = "" if self.row is None else f", row {self.row}"
        column = "" if self.column is None else f', column "{self.column}"'
        return f"{self.file}{sheet}{row}{column}"


class StookError(ValueError):
    """Bad input, or a request that can't be met.

    Args:
        cause: What is wrong, in whole sentences.
        remedy: The setting that would put it right, if there is one.

    >>> mark = Remedy("Set the decimal mark", "decimal", {"point": "Point", "comma": "Comma"})
    >>> print(StookError("4,521 has two readings.", mark))
    4,521 has two readings. Set the decimal mark: decimal="point" or decimal="comma".
    """

    def __init__(self, cause: str, remedy: Remedy | None = None) -> None:
        super().__init__(cause)
        self.cause, self.remedy = cause, remedy

    @property
    def statement(self) -> str:
        """What is wrong and where, without the remedy."""
        return self.cause

    def __str__(self) -> str:
        if not (remedy := self.remedy):
            return self.statement
        answers = " or ".join(f'{remedy.setting}="{answer}"' for answer in remedy.answers)
        return f"{self.statement} {remedy.advice}{answers and f': {answers}'}."


class InputError(StookError):
    """A fault in a file. With a `value`, the cause goes on from it.

    >>> print(InputError("runs.csv", "is not a number.", 12, "yield", value="n.d."))
    runs.csv, row 12, column "yield": "n.d." is not a number.
    """

    def __init__(
        self,
        file: str | Place,
        cause: str,
        row: int | None = None,
        column: str | None = None,
        remedy: Remedy | None = None,
        value: str | None = None,
    ) -> None:
        super().__init__(cause, remedy)
        self.args = (file, cause, row, column, remedy, value)  # so that it pickles
        table = file if isinstance(file, Place) else Place(file)
        self.place = replace(table, row=row, column=column)
        self.file, self.row, self.column, self.value = table.file, row, column, value

    @property
    def statement(self) -> str:
        value = "" if self.value is None else f'"{self.value}" '
        return f"{self.place}: {value}{self.cause}"


class NotFoundError(StookError):
    """Something that doesn't exist, or that this user may not know of."""


class UnsharedError(StookError):
    """The models have no value in common, so they can't be compared there."""


class DamagedError(StookError):
    """A stored file is no longer what was written."""

"""Failures that the user can put right. Pages show them; commands exit with status 2."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    """A choice that would settle an error. Commands take it as an option; pages offer buttons.

    >>> print(Question("decimal mark", "decimal", {"point": "Point", "comma": "Comma"}))
    Set the decimal mark: --decimal point or --decimal comma.
    """

    subject: str
    option: str
    answers: dict[str, str]
    """Each value of the option, with the label of its button."""

    def __str__(self) -> str:
        choices = " or ".join(f"--{self.option} {answer}" for answer in self.answers)
        return f"Set the {self.subject}: {choices}."


class StookError(ValueError):
    """Its message names the cause and, where there is one, the fix."""


class InputError(StookError):
    """A fault in a file: `runs.csv, row 12, column "value": "n.d." is not a number.`"""

    def __init__(
        self,
        file: str,
        cause: str,
        row: int | None = None,
        column: str | None = None,
        question: Question | None = None,
    ) -> None:
        super().__init__(file, cause, row, column, question)
        self.file, self.cause, self.row, self.column = file, cause, row, column
        self.question = question

    @property
    def statement(self) -> str:
        """The place and the cause, without the question."""
        row = "" if self.row is None else f", row {self.row}"
        column = "" if self.column is None else f', column "{self.column}"'
        return f"{self.file}{row}{column}: {self.cause}"

    def __str__(self) -> str:
        return f"{self.statement} {self.question}" if self.question else self.statement


class NotFoundError(StookError):
    """Something that doesn't exist, or that this user may not know of."""


class DamagedError(StookError):
    """A stored file is no longer what was written."""

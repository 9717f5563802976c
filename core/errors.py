"""Failures that the user can put right. Pages show them; commands exit with status 2."""


class StookError(ValueError):
    """Its message names the cause and, where there is one, the fix."""


class InputError(StookError):
    """A fault in a file: `runs.csv, row 12, column "value": "n.d." is not a number.`"""

    def __init__(
        self, file: str, cause: str, row: int | None = None, column: str | None = None
    ) -> None:
        super().__init__(file, cause, row, column)
        self.file, self.cause, self.row, self.column = file, cause, row, column

    def __str__(self) -> str:
        row = "" if self.row is None else f", row {self.row}"
        column = "" if self.column is None else f', column "{self.column}"'
        return f"{self.file}{row}{column}: {self.cause}"


class NotFoundError(StookError):
    """Something that doesn't exist, or that this user may not know of."""

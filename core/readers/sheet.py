"""What a reader gives: a table, and the role of each of its columns."""

from dataclasses import dataclass, field
from typing import Literal

from stook.core.tables.table import Table

Kind = Literal["simulations", "observations", "cases", "members", "models"]
Role = Literal[
    "model", "case", "site", "year", "factor", "member", "variable", "date", "days", "doy", "month",
    "day", "value", "sd", "unit", "covariate", "parameter", "trait", "ignore",
]  # fmt: skip


@dataclass(frozen=True)
class Column:
    """What one column of a table holds."""

    name: str
    role: Role
    variable: str | None = None
    """For a value or sd column of a wide table: its variable, by the common name if it has one."""
    unit: str | None = None
    """The unit that the file's numbers are in. Readers never convert."""
    model: str | None = None
    """For a value column of a table that is wide by model."""
    member: str | None = None
    """For a value column of a table that is wide by member."""
    case: str | None = None
    """For a value column of a table that is wide by site or year: part of the case's name."""


@dataclass(frozen=True)
class Sheet:
    """One table of a file, in its own shape and units, with what its format says about it."""

    table: Table
    """From a model's format, it is typed: values are floats, with NaN for every missing-value
    code; names are text; dates are dates. A row with no date is an end-of-season value."""
    kind: Kind | None = None
    """None for a plain table, whose kind and columns' roles are yet to be guessed."""
    columns: tuple[Column, ...] = ()
    constants: dict[Role, str] = field(default_factory=dict)
    """Roles that have no column, such as a model named in the file's banner."""
    factors: dict[str, str] = field(default_factory=dict)
    """The levels that hold throughout, such as a scenario in the file's name."""
    describing: frozenset[str] = frozenset()
    """In a table of cases: the columns that describe a case, though their role may be factor."""
    failed: tuple[str, ...] = ()
    """Runs that the model itself reported as failed, which `table` leaves out."""
    notes: tuple[str, ...] = ()
    echo: bool = False
    """Whether it repeats what other files may hold at another precision. Its values count only
    where no ordinary sheet gives one; they are never a conflict and never a replicate."""
    format: str = "Table"
    several: bool = False
    """Whether it is one of a plain workbook's several sheets, whose names may be models'."""

    @property
    def native(self) -> bool:
        """Whether it is in a model's own format, which tells its kind and its columns' roles."""
        return self.kind is not None

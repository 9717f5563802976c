"""What a reader gives: a table, and the role of each of its columns."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

Kind = Literal["simulations", "observations", "cases"]
Role = Literal[
    "model", "case", "site", "year", "member", "variable", "date", "days", "doy", "month", "day",
    "value", "sd", "unit", "covariate", "ignore",
]  # fmt: skip


@dataclass(frozen=True)
class Column:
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
    """One table, in the file's own shape and units."""

    name: str
    """Tells it from the file's other tables; "" if there are none."""
    kind: Kind
    frame: pd.DataFrame
    """Indexed by row number in the file. Values are floats, with NaN for every missing-value
    code; names are text; dates are datetime64. A row with no date is an end-of-season value."""
    columns: tuple[Column, ...]
    constants: dict[Role, str] = field(default_factory=dict)
    """Roles that have no column, such as a model named in the file's banner."""
    failed: tuple[str, ...] = ()
    """Runs that the model itself reported as failed, which `frame` leaves out."""
    notes: tuple[str, ...] = ()
    echo: bool = False
    """Whether it repeats what other files may hold at another precision. Its values count only
    where no ordinary sheet gives one; they are never a conflict and never a replicate."""

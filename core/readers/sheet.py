"""What a reader takes and gives: a file in, the tables that it holds out."""

import functools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import charset_normalizer
import pandas as pd

Kind = Literal["simulations", "observations", "cases"]
Role = Literal[
    "model", "case", "site", "year", "member", "variable", "date", "days", "value", "sd", "unit",
    "covariate", "ignore",
]  # fmt: skip


@dataclass(frozen=True)
class Source:
    path: Path
    name: str
    """Its path within what the user gave, with forward slashes; messages use this."""

    @functools.cached_property
    def head(self) -> str:
        """The start of the file as text, to recognise it by."""
        with self.path.open("rb") as stream:
            return _decoded(stream.read(2**16))

    @functools.cached_property
    def text(self) -> str:
        return _decoded(self.path.read_bytes())


def _decoded(data: bytes) -> str:
    return str(charset_normalizer.from_bytes(data).best() or "")


@dataclass(frozen=True)
class Column:
    name: str
    role: Role
    variable: str | None = None
    """For a value or sd column of a wide table: its variable, by the common name if it has one."""
    unit: str | None = None
    """The unit that the file's numbers are in. Readers never convert."""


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

"""A table with the role of each of its columns, and the names that no column gives."""

from collections.abc import Callable
from dataclasses import dataclass, field

from stook.core.readers.plain.case_headings import cases_in_headings
from stook.core.readers.sheet import Column, Kind, Role
from stook.core.tables.table import Table

CASE_ROLES: tuple[Role, ...] = ("site", "year", "case")
VALUE_KINDS: tuple[Kind, ...] = ("simulations", "observations")


@dataclass(frozen=True)
class TableLayout:
    table: Table
    kind: Kind
    columns: tuple[Column, ...]
    constants: dict[Role, str]
    """They take the place of columns with the same role."""
    native: bool = False
    echo: bool = False
    factors: dict[str, str] = field(default_factory=dict)
    """The levels that hold throughout, as the file's name or its format tells them."""
    stated: frozenset[str] = frozenset()
    """The columns whose roles the user has set."""
    describing: frozenset[str] = frozenset()
    """In a table of cases: the factors that describe a case, and don't say which it is."""
    open_columns: tuple[str, ...] = ()
    """Those that are attributes if they prove constant within each run, or each case."""
    pattern: str = ""
    """By which some of the constants were read from the path."""
    guessed: bool = False
    """Whether the user gave no pattern."""
    loose: bool = False
    """Whether the case is only the file's path, to be matched to a simulated case."""
    by_row: bool = False
    """Whether each row is a case, named by its number after any name that the path gives."""
    note: Callable[[str], object] = str
    """Takes a remark for the user on how its rows were read."""
    renamed: dict[str, str] = field(default_factory=dict)
    """The user's new names for models and cases, by the folded old ones."""

    def named(self, *wanted: Role) -> list[str]:
        """The names of the columns with these roles."""
        return [c.name for role in wanted for c in self.columns if c.role == role]

    @property
    def case_roles(self) -> tuple[Role, ...]:
        """The roles that make up a case's name. A date's year is one only beside a site."""
        return ("case",) if self.named("doy", "month") and not self.named("site") else CASE_ROLES

    @property
    def factor_columns(self) -> list[str]:
        """The factors that say which case a row is about."""
        return [name for name in self.named("factor") if name not in self.describing]

    @property
    def attributes(self) -> list[Column]:
        """The columns that describe a case, a member or a model."""
        roles = ("covariate", "parameter", "trait")
        return [c for c in self.columns if c.role in roles or c.name in self.describing]

    def gives(self, role: Role) -> bool:
        """Whether a column, a heading or a constant gives this role."""
        if role == "case" and (
            cases_in_headings(self.columns) or self.by_row or self.factor_columns
        ):
            return True
        either = self.case_roles if role == "case" else (role,)
        in_heading = role in ("model", "member", "variable") and all(
            getattr(column, role) for column in self.columns if column.role == "value"
        )
        return bool(in_heading or self.named(*either) or self.constants.keys() & either)

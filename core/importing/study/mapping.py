"""The user's corrections to what was recognised, and the file that they are saved in."""

import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import ClassVar, Literal

from stook.core.model.errors import InputError
from stook.core.model.spelling import fold
from stook.core.readers.sheet import Column, Kind, Role
from stook.core.storage.schemas import schema_of
from stook.core.tables.cells import DateOrder, Decimal, Dialect
from stook.core.tables.source import Source

_AS_WRITTEN = re.compile(
    rb'\W*format\W+1\W+(tables|models|cases|variables|units|dates|decimal|opens_with)"'
)


@dataclass(frozen=True)
class Rule:
    """How to read some tables. What it leaves unsaid is recognised as usual."""

    files: str = "*"
    """Which tables: a pattern for the end of their path, or with a leading / for all of it; and
    their column names and sheet, if given."""
    header: tuple[str, ...] = ()
    sheet: str | None = None
    kind: Kind | Literal["skip"] | None = None
    columns: tuple[Column, ...] = ()
    names: str | None = None
    """What the path tells, such as `{model}/{case}/run_{member}`; "" for nothing."""
    constants: dict[Role, str] = field(default_factory=dict)

    def covers(self, path: str, header: tuple[str, ...] = (), sheet: str | None = None) -> bool:
        """Whether the rule is about a table with this path, header and sheet."""
        if self.sheet not in (None, sheet):
            return False
        if self.header and set(map(fold, header)) != set(map(fold, self.header)):
            return False
        return fnmatchcase(f"/{path}".lower(), ("*/" * (not self.is_exact) + self.files).lower())

    @property
    def is_exact(self) -> bool:
        """Whether the rule gives a whole path, and not just the end of one."""
        return self.files.startswith("/")


@dataclass(frozen=True)
class Mapping:
    """The user's corrections to an import: rules for its tables, new names, and units."""

    __pydantic_config__: ClassVar = {"extra": "forbid"}

    format: Literal[1] = 1
    tables: tuple[Rule, ...] = ()
    """Later rules override earlier ones."""
    models: dict[str, str] = field(default_factory=dict)
    """New names by old. Two names that get the same new one are merged."""
    cases: dict[str, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    """By variable, for values whose file states no unit."""
    dates: DateOrder | None = None
    decimal: Decimal | None = None
    encoding: str | None = None
    """Of the text files that are not in Unicode."""
    opens_with: tuple[str, ...] = ()
    """Filters that choose the cases to show at first, such as "warming=0"."""

    @property
    def dialect(self) -> Dialect:
        return Dialect(self.dates, self.decimal, self.encoding)

    def overlaid(self, later: "Mapping") -> "Mapping":
        """The mapping with whatever a later one says."""
        return Mapping(
            tables=(*(rule for rule in self.tables if rule not in later.tables), *later.tables),
            models=self.models | later.models,
            cases=self.cases | later.cases,
            variables=self.variables | later.variables,
            units=self.units | later.units,
            dates=later.dates or self.dates,
            decimal=later.decimal or self.decimal,
            encoding=later.encoding or self.encoding,
            opens_with=later.opens_with or self.opens_with,
        )

    def skips(self, path: str) -> bool:
        """Whether it leaves out a whole file."""
        kinds = [rule.kind for rule in self.tables if rule.kind and rule.covers(path)]
        return kinds[-1:] == ["skip"]

    def to_json(self) -> str:
        unused = set() if self.opens_with else {"opens_with"}  # the first release refuses it
        written = schema_of(Mapping).dump_json(self, indent=2, exclude=unused, exclude_none=True)
        return written.decode() + "\n"


def is_mapping_file(source: Source) -> bool:
    """Whether a file is named like `mapping (1).json`, or begins as Stook begins a mapping."""
    name = source.name.rpartition("/")[2].lower()
    return name.endswith(".json") and bool(
        re.fullmatch(r"mapping\W*\d*\W+json", name) or _AS_WRITTEN.match(source.start)
    )


def read_mapping(path: Path, name: str = "") -> Mapping:
    from pydantic import ValidationError  # slow to load

    try:
        return schema_of(Mapping).validate_json(Source(path, path.name).text)
    except ValidationError as error:
        first = error.errors()[0]
        place = " > ".join(map(str, first["loc"]))
        cause = f"{place}: {first['msg']}" if place else first["msg"]
        cause = f"this is not a valid mapping file ({cause})."
        raise InputError(name or path.name, cause) from None

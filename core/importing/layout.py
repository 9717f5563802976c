"""How each table is to be read: what was recognised, with the user's corrections."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..block import OBSERVED
from ..errors import InputError
from ..readers import registry, roles
from ..readers.cells import fold
from ..readers.registry import Found
from ..readers.sheet import Column, Kind, NothingToImport, Role
from ..readers.table import Table
from .mapping import Mapping
from .paths import Guesser, bare, names_in
from .report import Log
from .sources import Given

ONLY_CASE = "all"
"""The case of simulations that name none."""
CASE_ROLES: tuple[Role, ...] = ("site", "year", "case")
_SINGLE: tuple[Role, ...] = ("variable", "unit", "date", "days", "doy", "month", "day")


@dataclass(frozen=True)
class Layout:
    table: Table
    kind: Kind
    columns: tuple[Column, ...]
    constants: dict[Role, str]
    """They take the place of columns with the same role."""
    pattern: str = ""
    """What the constants were read from the path by."""
    native: bool = False
    echo: bool = False
    loose: bool = False
    """Whether the case is only the file's path, to be matched to a simulated case."""

    def named(self, *wanted: Role) -> list[str]:
        return [c.name for role in wanted for c in self.columns if c.role == role]

    @property
    def case_roles(self) -> tuple[Role, ...]:
        """A year that is part of the date is part of the case only beside a site."""
        return ("case",) if self.named("doy", "month") and not self.named("site") else CASE_ROLES

    def gives(self, role: Role) -> bool:
        either = self.case_roles if role == "case" else (role,)
        in_heading = role in ("model", "member", "variable") and all(
            getattr(column, role) for column in self.columns if column.role == "value"
        )
        return bool(in_heading or self.named(*either) or self.constants.keys() & either)


class Planner:
    def __init__(self, given: Sequence[Given], mapping: Mapping, log: Log) -> None:
        self.mapping, self.log = mapping, log
        self.sources = [file.source for file in given]
        self.guesser = Guesser(file.source.name for file in given if file.kind is None)

    def layouts(self, file: Given) -> Iterator[Layout]:
        name = file.source.name
        rules = [rule for rule in self.mapping.tables if rule.kind and rule.covers(name)]
        if rules and rules[-1].kind == "skip":
            self.log.skipped.append(f"{name}: the mapping says so.")
            return
        try:
            # A copy, so that the text that it caches goes when it has been read.
            source = replace(file.source, among=self.sources, dialect=self.mapping.dialect)
            tables: Iterator[Found] | list[Found] = registry.read(source)
            if file.kind == "observations":
                tables = list(tables)
                own = [f for f in tables if f.sheet and f.sheet.kind != "simulations"]
                seen = any(f.sheet and f.sheet.kind == "observations" for f in own)
                tables = own if seen else tables
            for found in tables:
                if layout := self._layout(file, found):
                    yield layout
        except NothingToImport as reason:
            if file.named and (file.kind or not file.size):
                raise
            self.log.skipped.append(str(reason))

    def _layout(self, file: Given, found: Found) -> Layout | None:
        table, sheet, name = found.table, found.sheet, file.source.name
        path = f"{name}/{table.sheet}" if found.several else name
        rules = [
            rule for rule in self.mapping.tables if rule.covers(path, table.header, table.sheet)
        ]
        chosen = next((rule.kind for rule in reversed(rules) if rule.kind), None)
        kind = file.kind if chosen in (None, "skip") else chosen
        if sheet:
            kind = sheet.kind if sheet.kind == "cases" and not chosen else kind or sheet.kind
            columns = sheet.columns
            if kind == "observations":
                columns = tuple(
                    replace(c, role="ignore") if c.role == "model" else c for c in columns
                )
        else:
            told = "/".join(bare(path).split("/")[-2:])
            kind, columns = roles.guess(table, told, kind)
            if kind is None and file.named and not found.several:
                kind = "simulations"
        corrected = {fold(column.name): column for rule in rules for column in rule.columns}
        columns = tuple(replace(corrected.get(fold(c.name), c), name=c.name) for c in columns)
        if kind is None or chosen == "skip":
            self.log.recognised(found, path, "skip", columns, "", {})
            if kind is None:
                self.log.skipped.append(f"{table.place}: no column is a model, variable or date.")
            return None

        constants = dict(sheet.constants) if sheet else {}
        if kind == "observations":
            constants.pop("model", None)
        layout = Layout(
            table, kind, columns, constants, "", bool(sheet), bool(sheet and sheet.echo)
        )
        for rule in rules:
            constants |= rule.constants
        stated = [rule.names for rule in rules if rule.names is not None]
        pattern = stated[-1] if stated else ""
        if pattern and names_in(path, pattern) is None:
            if kind == "simulations" and not (layout.gives("model") and layout.gives("case")):
                raise InputError(name, f'its path does not fit the name pattern "{pattern}".')
            pattern = ""
        elif not stated and kind == "simulations":
            wanted: list[Role] = [r for r in ("model", "case", "member") if not layout.gives(r)]
            pattern = self.guesser.pattern(name, table.sheet if found.several else "", wanted)
        constants |= (pattern and names_in(path, pattern)) or {}
        layout = _completed(replace(layout, pattern=pattern), path)
        self.log.recognised(found, path, kind, columns, pattern, constants)
        _check(layout)
        return layout


def _completed(layout: Layout, path: str) -> Layout:
    """With a name for whatever still has none."""
    constants = layout.constants
    if layout.kind == "observations":
        constants.pop("model", None)
        if not layout.named("model"):
            constants["model"] = OBSERVED
    if layout.kind != "cases" and not layout.gives("model"):
        constants["model"] = bare(path).rpartition("/")[2] if "member" not in constants else "model"
    if layout.kind != "cases" and not layout.gives("case"):
        constants["case"] = ONLY_CASE if layout.kind == "simulations" else bare(path)
        return replace(layout, loose=layout.kind == "observations")
    return layout


def _check(layout: Layout) -> None:
    place, header = layout.table.place, ", ".join(layout.table.header[:12])
    if layout.kind == "cases":
        if not layout.gives("case"):
            raise InputError(
                place, f'it needs a column "case", or "site" and "year". It has: {header}.'
            )
        return
    if not layout.named("value") and layout.table.header:
        cause = f'it needs a column "value", or one of numbers a variable. It has: {header}.'
        raise InputError(place, cause)
    for role in _SINGLE:
        if len(names := layout.named(role)) > 1:
            raise InputError(place, f'"{names[0]}" and "{names[1]}" both have the role "{role}".')
    needs = {"year"} if layout.named("doy") else {"year", "day"} if layout.named("month") else set()
    if missing := needs - {column.role for column in layout.columns}:
        raise InputError(place, f'its dates need a column with the role "{min(missing)}".')

"""How each table is to be read: what was recognised, with the user's corrections."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from stook.core.importing.sources import InputFile
from stook.core.importing.study.mapping import Rule
from stook.core.importing.study.report import ReportBuilder
from stook.core.model.block import OBSERVED
from stook.core.model.errors import InputError
from stook.core.model.spelling import fold
from stook.core.readers import registry
from stook.core.readers.plain import roles
from stook.core.readers.plain.case_headings import cases_in_headings
from stook.core.readers.sheet import Column, Kind, Role, Sheet
from stook.core.tables.cells import is_number
from stook.core.tables.header import UNNAMED
from stook.core.tables.source import NothingToImport
from stook.core.tables.table import Table

from .paths import ROLES, PatternGuesser, bare, names_in

ONLY_CASE = "all"
"""The case of simulations that name none."""
CASE_ROLES: tuple[Role, ...] = ("site", "year", "case")
_SINGLE: tuple[Role, ...] = ("variable", "unit", "date", "days", "doy", "month", "day")


@dataclass(frozen=True)
class TableLayout:
    """A table with its columns' roles, and the names that no column gives."""

    table: Table
    kind: Kind
    columns: tuple[Column, ...]
    constants: dict[Role, str]
    """They take the place of columns with the same role."""
    native: bool = False
    echo: bool = False
    pattern: str = ""
    """By which some of the constants were read from the path."""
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

    def gives(self, role: Role) -> bool:
        """Whether a column, a heading or a constant gives this role."""
        if role == "case" and (cases_in_headings(self.columns) or self.by_row):
            return True
        either = self.case_roles if role == "case" else (role,)
        in_heading = role in ("model", "member", "variable") and all(
            getattr(column, role) for column in self.columns if column.role == "value"
        )
        return bool(in_heading or self.named(*either) or self.constants.keys() & either)


class LayoutPlanner:
    """Finds the layouts of an import's tables, and notes them in its report."""

    def __init__(
        self, files: Sequence[InputFile], report: ReportBuilder, sown: dict[str, str]
    ) -> None:
        """`sown` has the sowing dates of the cases of a study that the files are added to."""
        mapping = report.mapping
        self.mapping, self.report, self.sown = mapping, report, sown
        self.renamed = {fold(old): new for old, new in (mapping.models | mapping.cases).items()}
        self.sources = [file.source for file in files]
        self.guesser = PatternGuesser(file.source.name for file in files if file.kind is None)

    def layouts(self, file: InputFile) -> Iterator[TableLayout]:
        """The layout of each table in a file that is to be imported."""
        name = file.source.name
        if self.mapping.skips(name):
            self.report.skipped.append(f"{name}: the mapping says so.")
            return
        try:
            # A copy, so that the text that it caches goes when it has been read.
            source = replace(
                file.source, among=self.sources, dialect=self.mapping.dialect, sown=self.sown
            )
            sheets: Iterable[Sheet] = registry.read(source)
            if file.kind == "observations":  # a model's file may hold simulations beside them
                sheets = list(sheets)
                if any(sheet.kind == "observations" for sheet in sheets):
                    sheets = [sheet for sheet in sheets if sheet.kind != "simulations"]
            yield from filter(None, (self._layout(file, sheet) for sheet in sheets))
        except NothingToImport as reason:
            if file.named and (file.kind or not file.size):
                raise
            self.report.skipped.append(str(reason))

    def _layout(self, file: InputFile, sheet: Sheet) -> TableLayout | None:
        """A table's layout under the user's rules; None, and a note, if it is left out."""
        table = sheet.table
        path = f"{file.source.name}/{table.sheet}" if sheet.several else file.source.name
        # A mapping need not list the columns that have no heading.
        headers = {table.header, tuple(n for n in table.header if not n.startswith(UNNAMED))}
        rules = [
            rule
            for rule in self.mapping.tables
            if any(rule.covers(path, header, table.sheet) for header in headers)
        ]
        chosen = next((rule.kind for rule in reversed(rules) if rule.kind), None)
        insisted = bool(chosen) or (file.named and not sheet.several and not sheet.native)
        kind, columns = _recognised(sheet, path, file.kind, None if chosen == "skip" else chosen)
        columns = _corrected(columns, rules)
        if kind is None and insisted and not any(map(is_number, table.header)):
            kind = "simulations"
        valued = kind == "cases" or any(column.role == "value" for column in columns)
        if kind is None or chosen == "skip" or not (valued or insisted):
            self.report.recognised(sheet, path, "skip", columns, "", {})
            cause = "the mapping says so" if chosen else "it has no column of values to import"
            self.report.skipped.append(f"{table.place}: {cause}.")
            return None

        constants = dict(sheet.constants)
        for rule in rules:
            constants |= rule.constants
        layout = TableLayout(table, kind, columns, constants, sheet.native, sheet.echo)
        layout = self._from_path(layout, sheet, path, rules)
        layout = replace(
            layout,
            by_row=_holds_bare_pairs(layout),
            note=self.report.notes.append,
            renamed=self.renamed,
        )
        layout = _completed(layout, path)
        self.report.recognised(sheet, path, kind, columns, layout.pattern, layout.constants)
        _require_roles(layout)
        return layout

    def _from_path(
        self, layout: TableLayout, sheet: Sheet, path: str, rules: list[Rule]
    ) -> TableLayout:
        """The layout with the names that its path gives, by the user's pattern or a guessed one."""
        lacking = [role for role in ROLES if not layout.gives(role)]
        rule = next((rule for rule in reversed(rules) if rule.names is not None), None)
        simulated, pattern = layout.kind == "simulations", (rule and rule.names) or ""
        if simulated and not rule:
            title = sheet.table.sheet if sheet.several else ""
            pattern = self.guesser.pattern(sheet.table.file, title, lacking)
        if not pattern:
            return layout
        names = names_in(path, pattern)
        if names is None and rule and simulated and {"model", "case"} & set(lacking):
            raise InputError(path, f'its path does not fit the name pattern "{pattern}".')
        if names and not simulated and not (rule and rule.header):  # it was meant for runs
            names = {r: n for r, n in names.items() if r in CASE_ROLES and "case" in lacking}
        if not names:
            return layout
        return replace(layout, constants=layout.constants | names, pattern=pattern)


def _recognised(
    sheet: Sheet, path: str, given_as: Kind | None, chosen: Kind | None
) -> tuple[Kind | None, tuple[Column, ...]]:
    """A sheet's kind and columns: as its format tells them, or as guessed from its header."""
    if not sheet.native:
        return roles.guess(sheet.table, "/".join(bare(path).split("/")[-2:]), chosen or given_as)
    kind = chosen or (sheet.kind if sheet.kind == "cases" else given_as or sheet.kind)
    unused = "model" if kind == "observations" else None
    return kind, tuple(replace(c, role="ignore") if c.role == unused else c for c in sheet.columns)


def _corrected(columns: tuple[Column, ...], rules: list[Rule]) -> tuple[Column, ...]:
    """The columns with the user's corrections."""
    changes = {fold(column.name): column for rule in rules for column in rule.columns}
    if not changes:
        return columns
    columns = tuple(replace(changes.get(fold(c.name), c), name=c.name) for c in columns)
    if any(column.role == "variable" for column in columns):
        return columns
    # A column of values that is said to be nothing else is the variable in its heading.
    unnamed = {c for c in columns if c.role == "value" and not (c.variable or c.model or c.member)}
    return tuple(replace(c, variable=c.name) if c in unnamed else c for c in columns)


def _holds_bare_pairs(layout: TableLayout) -> bool:
    """Whether values stand side by side in rows that no case, time or member tells apart."""
    models = {column.model for column in layout.columns if column.role == "value"}
    keys = layout.named(*CASE_ROLES, "member", "date", "days", "doy", "month")
    others = layout.named("model", "variable")
    # With a row for each model or variable, the first two rows may well be of one case.
    repeated = not all(map(layout.table.tells_rows_apart, others)) or not others
    return len(models) > 1 and not keys and layout.table.sampled > 1 and repeated


def _completed(layout: TableLayout, path: str) -> TableLayout:
    """The layout with a model and a case, if it still lacks them."""
    if layout.kind == "cases":
        return layout
    constants, observed = dict(layout.constants), layout.kind == "observations"
    if observed and layout.named("model"):
        constants.pop("model", None)
    elif observed:
        constants["model"] = OBSERVED
    elif not layout.gives("model"):
        constants["model"] = "model" if "member" in constants else bare(path).rpartition("/")[2]
    if not layout.gives("case"):
        constants["case"] = bare(path) if observed else ONLY_CASE
    return replace(layout, constants=constants, loose=observed and not layout.gives("case"))


def _require_roles(layout: TableLayout) -> None:
    """Refuse a table that lacks a role that it needs, or has two columns for one."""
    place, header = layout.table.place, ", ".join(layout.table.header[:12])
    if layout.kind == "cases":
        if not layout.gives("case"):
            cause = f'it needs a column "case", or "site" and "year". It has: {header}.'
            raise InputError(place, cause)
        return
    if not layout.named("value"):
        cause = f'it needs a column "value", or one of numbers a variable. It has: {header}.'
        raise InputError(place, cause)
    for role in _SINGLE:
        if len(names := layout.named(role)) > 1:
            raise InputError(place, f'"{names[0]}" and "{names[1]}" both have the role "{role}".')
    needs = {"year"} if layout.named("doy") else {"year", "day"} if layout.named("month") else set()
    if missing := needs - {column.role for column in layout.columns}:
        raise InputError(place, f'its dates need a column with the role "{min(missing)}".')

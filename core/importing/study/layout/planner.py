"""How each table is to be read: what was recognised, with the user's corrections."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from stook.core.importing.sources import InputFile
from stook.core.importing.study.mapping import Rule
from stook.core.importing.study.report import ReportBuilder
from stook.core.model.block import OBSERVED
from stook.core.model.errors import InputError
from stook.core.model.spelling import fold
from stook.core.model.studies.design import LABEL, ONLY_CASE
from stook.core.readers import registry
from stook.core.readers.plain import attribute_tables, roles
from stook.core.readers.plain.attribute_tables import SimulatedDesign
from stook.core.readers.plain.factors import meaning
from stook.core.readers.sheet import Column, Kind, Role, Sheet
from stook.core.storage.study import Study
from stook.core.tables.cells import is_number
from stook.core.tables.header import UNNAMED
from stook.core.tables.source import NothingToImport

from .open_columns import open_columns
from .paths import ROLES, PathReader, bare
from .table_layout import CASE_ROLES, VALUE_KINDS, TableLayout

_SINGLE: tuple[Role, ...] = ("variable", "unit", "date", "days", "doy", "month", "day")


class LayoutPlanner:
    """Finds the layouts of an import's tables, and notes them in its report."""

    def __init__(
        self, files: Sequence[InputFile], report: ReportBuilder, learnt: dict[str, Role]
    ) -> None:
        """`learnt` has the roles of columns that tell simulations apart, by their meaning."""
        self.mapping, self.report, self.learnt = report.mapping, report, learnt
        renames = self.mapping.models | self.mapping.cases
        self.renamed = {fold(old): new for old, new in renames.items()}
        self.sources = [file.source for file in files]
        self.paths = PathReader(file.source.name for file in files if file.kind is None)
        self.simulated = SimulatedDesign()
        self.sown: dict[str, str] = {}
        self.levels: dict[str, list[str]] = {}
        self._postponed: list[tuple[InputFile, Sheet]] | None = []

    def add_to(self, study: Study, sown: dict[str, str], roles: dict[str, Role]) -> None:
        """Take into account the study that the files are added to, and its cases' sowing dates."""
        design = study.design
        self.sown, self.learnt = sown, roles | self.learnt
        self.levels = {name: design.levels(name) for name in design.factors}
        parts = [LABEL] if LABEL in design.cases else design.naming or design.factors
        self.simulated.note(parts, variables=study.variables)

    def layouts(self, file: InputFile) -> Iterator[TableLayout]:
        """The layout of each table in a file that is to be imported, but for those postponed."""
        name = file.source.name
        if self.mapping.skips(name):
            self.report.skipped.append(f"{name}: the mapping says so.")
            return
        try:
            # A copy, so that the text that it caches goes when it has been read.
            source = replace(
                file.source,
                among=self.sources,
                dialect=self.mapping.dialect,
                sown=self.sown,
                levels=self.levels,
            )
            sheets: Iterable[Sheet] = registry.read(source)
            if file.kind == "observations":  # a model's file may hold simulations beside them
                sheets = _without_runs_beside_observations(sheets)
            yield from filter(None, (self._layout(file, sheet) for sheet in sheets))
        except NothingToImport as reason:
            if file.named and (file.kind or not file.size):
                raise
            self.report.skipped.append(str(reason))

    def postponed(self) -> Iterator[TableLayout]:
        """The layouts that depend on how the simulations name their cases. Ask for them last."""
        waiting, self._postponed = self._postponed or [], None
        yield from filter(None, (self._layout(file, sheet) for file, sheet in waiting))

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
        recognised = self._recognised(sheet, path, file.kind, None if chosen == "skip" else chosen)
        if recognised is None and self._postponed is not None:
            self._postponed.append((file, sheet))
            return None
        kind, columns = recognised or (None, ())
        columns, stated = _corrected(columns, rules)
        if kind is None and insisted and not any(map(is_number, table.header)):
            kind = "simulations"
        valued = kind not in VALUE_KINDS or any(column.role == "value" for column in columns)
        if kind is None or chosen == "skip" or not (valued or insisted):
            self.report.recognised(sheet, path, "skip", columns, "", {})
            cause = "the mapping says so" if chosen else "it has no column of values to import"
            self.report.skipped.append(f"{table.place}: {cause}.")
            return None

        constants = dict(sheet.constants)
        for rule in rules:
            constants |= rule.constants
        layout = TableLayout(
            table, kind, columns, constants, sheet.native, sheet.echo, sheet.factors, stated
        )
        layout = self._from_path(
            replace(layout, describing=self._describing(layout, sheet)), sheet, path, rules
        )
        layout = replace(
            layout,
            by_row=_holds_bare_pairs(layout),
            note=self.report.notes.append,
            renamed=self.renamed,
        )
        layout = _completed(layout, path)
        self.report.recognised(sheet, path, kind, columns, layout.pattern, layout.constants, stated)
        _require_roles(layout)
        if kind == "simulations" and self._postponed is not None:
            self._note_design(layout)
        return replace(layout, open_columns=open_columns(layout))

    def _recognised(
        self, sheet: Sheet, path: str, given_as: Kind | None, chosen: Kind | None
    ) -> tuple[Kind | None, tuple[Column, ...]] | None:
        """A sheet's kind and columns: as its format tells them, or as guessed from its header.

        None if the guess must wait until the simulations have been seen.
        """
        if sheet.native:
            own = sheet.kind not in VALUE_KINDS
            kind = chosen or (sheet.kind if own else given_as or sheet.kind)
            return kind, tuple(attribute_tables.recast(column, kind) for column in sheet.columns)
        table, name, given = sheet.table, "/".join(bare(path).split("/")[-2:]), chosen or given_as
        kind, columns = roles.guess(table, name, given, self.learnt)
        if not attribute_tables.depends_on_simulations(table, kind, columns, given):
            return kind, columns
        if self._postponed is not None:
            return None
        return attribute_tables.guess(
            table, name, given, (kind, columns), self.simulated, self.learnt
        )

    def _describing(self, layout: TableLayout, sheet: Sheet) -> frozenset[str]:
        """The factors in a table of cases by which the simulations don't name their cases."""
        factors = frozenset(layout.named("factor") if layout.kind not in VALUE_KINDS else ())
        if layout.native:
            return factors & sheet.describing
        naming = self.simulated.parts if layout.kind == "cases" else ()
        return frozenset(name for name in factors if meaning(name) not in naming)

    def _note_design(self, layout: TableLayout) -> None:
        """Note the parts by which a table of simulations names its cases."""
        given = {
            role for role in layout.case_roles if role in layout.constants or layout.named(role)
        }
        parts = [*given - {"case"}, *layout.named("case", "factor"), *layout.factors]
        if layout.constants.get("case", ONLY_CASE) != ONLY_CASE or layout.by_row:
            parts.append(LABEL)
        if layout.gives("case") and not parts and "case" not in layout.constants:
            parts = ["site", "year"]  # in the headings
        self.simulated.note(parts, versions=len(layout.named("model")) > 1)

    def _from_path(
        self, layout: TableLayout, sheet: Sheet, path: str, rules: list[Rule]
    ) -> TableLayout:
        """The layout with the names that its path gives, by the user's pattern or a guessed one."""
        lacking = [role for role in ROLES if not layout.gives(role)]
        if layout.kind in ("members", "models"):
            if not (layout.native and "model" in lacking):
                return layout
            # A model's own file: its model is that of the runs beside the attributes.
            runs = replace(layout, kind="simulations", constants={**layout.constants, "case": ""})
            model = _completed(self._from_path(runs, sheet, path, rules), path).constants["model"]
            return replace(layout, constants=layout.constants | {"model": model})
        rule = next((rule for rule in reversed(rules) if rule.names is not None), None)
        simulated, pattern = layout.kind == "simulations", (rule and rule.names) or ""
        if guessed := simulated and not rule:
            title = sheet.table.sheet if sheet.several else ""
            pattern = self.paths.pattern(sheet.table.file, title, lacking)
        told = self.paths.told(path, pattern, guessed)
        if told is None and rule and simulated and {"model", "case"} & set(lacking):
            raise InputError(path, f'its path does not fit the name pattern "{pattern}".')
        names, factors = told or ({}, {})
        if not simulated and not (rule and rule.header):  # it was meant for runs
            names = {r: n for r, n in names.items() if r in CASE_ROLES and "case" in lacking}
            factors = {}
        if guessed:
            own = set(map(meaning, [*layout.table.header, *layout.factors]))
            factors = (
                {} if sheet.factors else {f: x for f, x in factors.items() if meaning(f) not in own}
            )
        return replace(
            layout,
            constants=layout.constants | names,
            factors=layout.factors | factors,
            pattern=pattern if names or (factors and "{" in pattern) else "",
            guessed=guessed,
        )


def _without_runs_beside_observations(sheets: Iterable[Sheet]) -> Iterator[Sheet]:
    sheets = list(sheets)
    observed = any(sheet.kind == "observations" for sheet in sheets)
    return (sheet for sheet in sheets if not observed or sheet.kind != "simulations")


def _corrected(
    columns: tuple[Column, ...], rules: list[Rule]
) -> tuple[tuple[Column, ...], frozenset[str]]:
    """The columns with the user's corrections, and the names of those that have one."""
    changes = {fold(column.name): column for rule in rules for column in rule.columns}
    stated = (
        frozenset(column.name for column in columns if fold(column.name) in changes)
        if changes
        else frozenset[str]()
    )
    if not stated:
        return columns, stated
    columns = tuple(replace(changes.get(fold(c.name), c), name=c.name) for c in columns)
    columns = tuple(c if c.role in ("value", "sd") else Column(c.name, c.role) for c in columns)
    if any(column.role == "variable" for column in columns):
        return columns, stated
    # A column of values that is said to be nothing else is the variable in its heading.
    unnamed = {c for c in columns if c.role == "value" and not (c.variable or c.model or c.member)}
    return tuple(replace(c, variable=c.name) if c in unnamed else c for c in columns), stated


def _holds_bare_pairs(layout: TableLayout) -> bool:
    """Whether values stand side by side in rows that no case, time or member tells apart."""
    models = {column.model for column in layout.columns if column.role == "value"}
    keys = layout.named(*CASE_ROLES, "factor", "member", "date", "days", "doy", "month")
    others = layout.named("model", "variable")
    # With a row for each model or variable, the first two rows may well be of one case.
    repeated = not all(map(layout.table.tells_rows_apart, others)) or not others
    return len(models) > 1 and not keys and layout.table.sampled > 1 and repeated


def _completed(layout: TableLayout, path: str) -> TableLayout:
    """The layout with a model and a case, if it still lacks them."""
    if layout.kind not in VALUE_KINDS:
        return layout
    constants, observed = dict(layout.constants), layout.kind == "observations"
    if observed and layout.named("model"):
        constants.pop("model", None)
    elif observed:
        constants["model"] = OBSERVED
    elif not layout.gives("model"):
        constants["model"] = "model" if "member" in constants else bare(path).rpartition("/")[2]
    if not (layout.gives("case") or layout.factors):
        constants["case"] = bare(path) if observed else ONLY_CASE
    return replace(layout, constants=constants, loose=observed and not layout.gives("case"))


def _require_roles(layout: TableLayout) -> None:
    """Refuse a table that lacks a role that it needs, or has two columns for one."""
    place, header = layout.table.place, ", ".join(layout.table.header[:12])
    needed = {
        "cases": (layout.gives("case"), '"case", or "site" and "year"'),
        "members": (bool(layout.named("member")), '"member"'),
        "models": (bool(layout.named("model")), '"model"'),
    }.get(layout.kind, (bool(layout.named("value")), '"value", or one of numbers a variable'))
    if not needed[0]:
        raise InputError(place, f"it needs a column {needed[1]}. It has: {header}.")
    for role in _SINGLE:
        if len(names := layout.named(role)) > 1:
            raise InputError(place, f'"{names[0]}" and "{names[1]}" both have the role "{role}".')
    needs = {"year"} if layout.named("doy") else {"year", "day"} if layout.named("month") else set()
    if missing := needs - {column.role for column in layout.columns}:
        raise InputError(place, f'its dates need a column with the role "{min(missing)}".')
    fitting = {"cases": ("covariate", "factor"), "members": ("parameter",), "models": ("trait",)}
    for column in layout.attributes if layout.kind in fitting else ():
        if column.role not in fitting[layout.kind]:
            cause = f'a table of {layout.kind} can hold no {column.role}, such as "{column.name}".'
            raise InputError(place, cause)

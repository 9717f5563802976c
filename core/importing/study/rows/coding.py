"""A piece of a table as coded rows: the same shape for long tables and wide ones."""

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from stook.core.importing.study.layout.planner import TableLayout
from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.block import END, OBSERVED
from stook.core.model.errors import InputError, Place
from stook.core.model.units import factor, kg_ha_per
from stook.core.model.variables import DAY_NUMBER, KNOWN
from stook.core.readers.plain.case_headings import cases_in_headings
from stook.core.readers.plain.headings import (
    in_usual_order,
    is_dssat_code,
    means_observed,
    variable_and_unit,
)
from stook.core.readers.plain.labels import names_observations
from stook.core.readers.plain.summaries import label_columns, without_summary_rows
from stook.core.readers.sheet import Column, Role
from stook.core.tables.cells import Coded, is_missing, whole_numbers
from stook.core.tables.header import is_year
from stook.core.tables.table import Piece, Pieces

from .covariates import Covariates, covariates_in, sowing_in
from .keys import MAX_MEMBERS
from .replicates import refuse_false_replicates, without_repeats
from .times import dates_of, days_of, time_of

_APART = "\0"
_ROW = "{row}"
"""The column that numbers the rows of a table in which each is a case."""


@dataclass(frozen=True)
class CodedRows:
    """A piece of a table, with its names as codes that broadcast against the values."""

    table: Place
    model: Coded
    case: Coded
    member: Coded | Ints
    """Numbers stand for their digits."""
    series: list[tuple[str, str, bool]]
    """Variable, unit, and whether times count days after sowing."""
    series_codes: Ints
    time: Ints
    values: Floats
    """(columns, rows)"""
    place: Callable[[int, int], Place]
    """Where the value of a column and row stands."""
    sd: Floats | None = None
    echo: bool = False
    layout: TableLayout | None = None
    """None for the rows of a saved study."""
    covariates: Covariates = field(default_factory=dict)


@dataclass(frozen=True)
class CodedCases:
    """A piece of a table of cases."""

    covariates: Covariates
    native: bool
    """Whether a model wrote it, and not the user."""


def pieces(layout: TableLayout) -> Pieces:
    """A table's pieces, with only the columns that the layout uses."""
    dated = {column.name for column in layout.columns if _holds_dates(layout, column)}
    numeric = layout.named("value", "sd", "days", "doy", "month", "day")
    numbers = dict.fromkeys(name for name in numeric if name not in dated)
    used = [c.name for c in layout.columns if c.role != "ignore"] + label_columns(layout.columns)
    texts = [name for name in dict.fromkeys(used) if name not in numbers]
    found = layout.table.pieces(texts, numbers)
    return _numbered(found) if layout.by_row else found


def _numbered(pieces: Pieces) -> Pieces:
    """The pieces with a further column, which counts the rows that are not empty."""
    before = 0
    for parse in pieces:
        piece = parse()
        given = [~_where(piece.names(column), is_missing) for column in piece.columns]
        filled = np.broadcast_to(functools.reduce(np.logical_or, given), len(piece))
        numbers = pa.array(before + np.cumsum(filled))
        before += int(filled.sum())
        yield functools.partial(replace, piece, columns=piece.columns | {_ROW: numbers})


def _without_summaries(layout: TableLayout, piece: Piece, *roles: Role) -> Piece:
    """The piece without the rows that columns with these roles name as a total or a mean."""
    naming = layout.named(*roles)
    return without_summary_rows(piece, naming, layout.columns, layout.renamed, layout.note)


def code_cases(layout: TableLayout, piece: Piece) -> CodedCases:
    piece = _without_summaries(layout, piece, *layout.case_roles)
    case = _name(layout, piece, layout.case_roles)
    named = np.broadcast_to(~_where(case, lambda text: not text), len(piece))
    return CodedCases(covariates_in(layout, piece, case, named), layout.native)


def code_rows(layout: TableLayout, piece: Piece) -> CodedRows:
    """Give each value in a piece its model, case, member, series and time."""
    columns = [column for column in layout.columns if column.role == "value"]
    piece = _without_summaries(layout, piece, "model", *layout.case_roles)
    member: Coded | Ints | None = _member_numbers(layout, piece, columns)
    if member is None:
        piece = _without_summaries(layout, piece, "member")
        member = _by_column(layout, piece, columns, "member")
    arrays = [_numbers(layout, piece, column) for column in columns]
    values = arrays[0][None] if len(arrays) == 1 else np.stack(arrays)
    needed: Mask = np.logical_or.reduce(~np.isnan(values))
    case = _name(layout, piece, layout.case_roles, needed)
    if layout.by_row:
        case = _spaced([case, piece.names(_ROW)])
    model = _by_column(layout, piece, columns, "model", needed)
    model = Coded([OBSERVED if names_observations(m) else m for m in model.texts], model.codes)
    variable = _by_column(layout, piece, columns, "variable", needed)
    dates, days = dates_of(layout, piece), days_of(layout, piece)
    time, clock = time_of(dates, days)
    series = _joined([variable, _by_column(layout, piece, columns, "unit"), clock], _APART)
    stated = {column.variable for column in columns}
    labels = [_series(text, stated, layout) for text in series.texts]

    covariates: Covariates = {}
    if headings := cases_in_headings(columns):
        own = Coded(headings, np.arange(len(columns))[:, None])
        case = _spaced([case, own] if is_year(headings[0][:4]) else [own, case])
    else:
        covariates = covariates_in(layout, piece, case, needed)
        if dates is not None and days is not None:
            for name, sowing in sowing_in(case, dates, days).items():
                covariates[name] = covariates.get(name, {}) | sowing

    observed = _where(model, means_observed)
    if layout.kind == "observations":
        values = np.where(observed, values, np.nan)
    elif observed.any() and layout.named("model", "member"):
        values = without_repeats(values, columns, case.codes, series.codes, time)
    if observed.any() and not layout.native:
        run = member.codes if isinstance(member, Coded) else member
        seen = observed & ~np.isnan(values)
        refuse_false_replicates(layout, piece, seen, case.codes, series.codes, time, run)

    def place(column: int, row: int) -> Place:
        return piece.fault(row, columns[column].name if len(columns) > 1 else None, "").place

    return CodedRows(
        layout.table.place,
        model,
        case,
        member,
        labels,
        series.codes,
        time,
        values,
        place,
        sd=_spread(layout, piece, columns) if observed.any() else None,
        echo=layout.echo,
        layout=layout,
        covariates=covariates,
    )


def constant(text: str) -> Coded:
    """One name for every row."""
    return Coded([text], np.zeros(1, np.int32))


def _where(names: Coded, test: Callable[[str], bool]) -> Mask:
    """Which rows have a name that passes the test."""
    hits = np.array([test(text) for text in names.texts], bool)
    return hits[names.codes] if hits.any() else np.zeros(1, bool)


def _joined(parts: Sequence[Coded], between: str) -> Coded:
    """The combinations of the parts' texts. Some may be ones that no row has."""
    first, *others = parts
    for other in others:
        width, size = len(other.texts), len(first.texts) * len(other.texts)
        pairs: Sequence[int] = range(size)
        if width == 1 or size == width:
            codes = first.codes if width == 1 else other.codes
        elif size <= 256:
            codes = first.codes * np.int32(width) + other.codes
        else:
            mixed = first.codes.astype(np.int64) * width + other.codes
            flat, distinct = pd.factorize(mixed.ravel())
            codes, pairs = flat.reshape(mixed.shape), distinct.tolist()
        texts = [first.texts[p // width] + between + other.texts[p % width] for p in pairs]
        first = Coded(texts, codes)
    return first


def _name(
    layout: TableLayout, piece: Piece, roles: Sequence[Role], needed: Mask | None = None
) -> Coded:
    """A name from all the columns that make it up. In the `needed` rows it may not be blank."""
    parts = []
    for role in roles:
        if role in layout.constants:
            parts.append(constant(layout.constants[role]))
            continue
        columns = layout.named(role) if layout.native else in_usual_order(layout.named(role))
        for column in columns:
            names = piece.names(column)
            if role in ("year", "member"):  # spreadsheets and pandas write 2015 as 2015.0
                names = Coded([text.removesuffix(".0") for text in names.texts], names.codes)
            if needed is not None and "" in names.texts and not (role == "model" and parts):
                blank = _where(names, lambda text: not text) & needed
                if blank.any():
                    cause = f"the cell is empty, so the row has no {role}."
                    raise piece.fault(int(blank.argmax()), column, cause)
            parts.append(names)
    return _spaced(parts)


def _spaced(parts: Sequence[Coded]) -> Coded:
    """The parts' names, joined by spaces: only the combinations that some row has."""
    if len(parts) < 2:
        return parts[0] if parts else constant("")
    joined = _joined(parts, " ")
    used = np.bincount(joined.codes.ravel(), minlength=len(joined.texts)) > 0
    texts = [text.strip() for text in itertools.compress(joined.texts, used)]
    return Coded(texts, joined.codes if used.all() else (np.cumsum(used) - 1)[joined.codes])


def _by_column(
    layout: TableLayout, piece: Piece, columns: list[Column], role: Role, needed: Mask | None = None
) -> Coded:
    """A name that each value column may state for itself."""
    own: list[str] = [getattr(column, role) or "" for column in columns]
    each = np.arange(len(own))[:, None]
    if role in layout.constants and role != "unit" and all(own) and OBSERVED not in own:
        return constant(layout.constants[role])
    if all(own):
        return Coded(own, each) if len(set(own)) > 1 else constant(own[0])
    shared = _name(layout, piece, [role], needed)
    if not any(own):
        return shared
    stated = np.array([bool(text) for text in own])[:, None]
    return Coded(shared.texts + own, np.where(stated, each + len(shared.texts), shared.codes))


def _member_numbers(layout: TableLayout, piece: Piece, columns: list[Column]) -> Ints | None:
    """The members as integers, if row after row has another: texts would then cost most."""
    named = layout.named("member")
    if len(named) == 1 and "member" not in layout.constants and not any(c.member for c in columns):
        cells = piece.columns[named[0]]
        if len({text for text in map(str, cells[:40].to_pylist()) if text.isdecimal()}) > 20:
            numbers = whole_numbers(cells)
            if numbers is not None and ((numbers >= 0) & (numbers < MAX_MEMBERS)).all():
                return numbers
    return None


def _series(text: str, stated: set[str | None], layout: TableLayout) -> tuple[str, str, bool]:
    """A series' variable, its unit, and whether it counts days after sowing."""
    variable, unit, clock = text.rsplit(_APART, 2)
    # `stook convert` writes DSSAT's HWAH with no unit, as a variable apart from the yield.
    apart = not unit and is_dssat_code(variable) and _uses_common_names(layout)
    as_it_is = layout.native or variable in stated or apart
    name, within = (variable, "") if as_it_is else variable_and_unit(variable)
    return name or "value", within if is_missing(unit) else unit, clock == "days"


def _uses_common_names(layout: TableLayout) -> bool:
    """Whether a long table with a column of units begins with variables by their common names."""
    names = [name for column in layout.named("variable") for name in layout.table.sample(column)]
    return bool(layout.named("unit")) and not KNOWN.keys().isdisjoint(names)


def _holds_dates(layout: TableLayout, column: Column) -> bool:
    return column.unit == DAY_NUMBER and not layout.table.holds_numbers(column.name)


def _is_in_tonnes(unit: str | None) -> bool:
    return kg_ha_per(unit or "") == 1000


def _numbers(layout: TableLayout, piece: Piece, column: Column) -> Floats:
    """A column's values. Dates, such as of anthesis, become days since 1970."""
    if not _holds_dates(layout, column):
        return piece.numbers(column.name, _is_in_tonnes(column.unit))
    days = piece.dates(column.name)
    return np.where(days == END, np.nan, days)


def _spread(layout: TableLayout, piece: Piece, columns: list[Column]) -> Floats:
    """The standard deviation of each value, in the value's unit; NaN where there is none."""
    given = {column.variable: column for column in layout.columns if column.role == "sd"}
    sd = np.full((len(columns), len(piece)), np.nan)
    shared = given.get(None) if len({column.variable for column in columns}) == 1 else None
    for at, column in enumerate(columns):
        if spread := given.get(column.variable, shared):
            scale = factor(spread.unit, column.unit) if spread.unit and column.unit else 1
            if scale is None:
                cause = f'"{spread.name}" is in {spread.unit}, but its values are in {column.unit}.'
                raise InputError(layout.table.place, cause)
            sd[at] = piece.numbers(spread.name, _is_in_tonnes(spread.unit or column.unit)) * scale
            if (negative := sd[at] < 0).any():
                cause = f"{sd[at][negative][0]:g} is negative, so it is no standard deviation."
                raise piece.fault(int(negative.argmax()), spread.name, cause)
    return sd

"""A piece of a table as coded rows: the same shape for long tables, wide ones and arrays."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from stook.core.importing.study.layout.table_layout import VALUE_KINDS, TableLayout
from stook.core.importing.study.names import MAX_MEMBERS
from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.block import END, OBSERVED
from stook.core.model.errors import InputError, Place
from stook.core.model.units import factor, kg_ha_per
from stook.core.model.variables import DAY_NUMBER, KNOWN
from stook.core.readers.plain.headings import is_dssat_code, means_observed, variable_and_unit
from stook.core.readers.plain.labels import names_observations
from stook.core.readers.plain.summaries import label_columns, without_summary_rows
from stook.core.readers.sheet import Column, Role
from stook.core.tables.cells import Coded, is_missing, text_of
from stook.core.tables.table import Piece, Pieces

from .attributes import Attribute, TwoValues, beside_values, in_own_table, sowing_in
from .case_keys import CaseKeys
from .replicates import refuse_false_replicates, without_repeats
from .row_names import ROW, by_column, case_keys, constant, joined, name_of, where
from .times import dates_of, days_of, time_of

_APART = "\0"


@dataclass(frozen=True)
class CodedRows:
    """A piece of a table, with its names as codes that broadcast against the values."""

    table: Place
    model: Coded
    case: CaseKeys
    member: Coded | Ints
    """Numbers stand for their digits."""
    series: list[tuple[str, str, bool]]
    """Variable, unit, and whether times count days after sowing."""
    series_codes: Ints
    time: Ints
    values: Floats
    """(columns, rows); or one column, and then an array's dimensions."""
    place: Callable[[int, int], Place]
    """Where the value of a column and row stands. An array's rows count through it."""
    sd: Floats | None = None
    echo: bool = False
    layout: TableLayout | None = None
    """None for the rows of a saved study."""
    attributes: Sequence[Attribute] = ()


@dataclass(frozen=True)
class CodedAttributes:
    """A piece of a table of cases, members or models. A blank model stands for every model."""

    layout: TableLayout
    case: CaseKeys | None
    model: Coded
    member: Coded
    attributes: list[Attribute]


def pieces(layout: TableLayout, also: Sequence[str] = ()) -> Pieces:
    """A table's pieces, with only the columns that the layout uses, and those named."""
    dated = {column.name for column in layout.columns if _holds_dates(layout, column)}
    numeric = layout.named("value", "sd", "days", "doy", "month", "day")
    numbers = dict.fromkeys(name for name in numeric if name not in dated)
    used = [c.name for c in layout.columns if c.role != "ignore"] + label_columns(layout.columns)
    texts = [n for n in dict.fromkeys([*used, *layout.open_columns, *also]) if n not in numbers]
    as_arrays = layout.kind in VALUE_KINDS and not layout.attributes
    found = (layout.table.arrays if as_arrays else layout.table.pieces)(texts, numbers)
    return _numbered(found) if layout.by_row else found


def _numbered(pieces: Pieces) -> Pieces:
    """The pieces with a further column, which counts the rows that are not empty."""
    before = 0
    for parse in pieces:
        piece = parse()
        given = [~where(piece.names(column), is_missing) for column in piece.columns]
        filled = np.broadcast_to(functools.reduce(np.logical_or, given), len(piece))
        numbers = pa.array(before + np.cumsum(filled))
        before += int(filled.sum())
        yield functools.partial(replace, piece, columns=piece.columns | {ROW: numbers})


def without_summaries(layout: TableLayout, piece: Piece) -> Piece:
    """The piece without the rows whose model, case or member is named as a total or a mean."""
    roles: list[Role] = ["model", *layout.case_roles]
    naming = layout.named(*roles) + layout.factor_columns
    naming += [n for n in layout.named("member") if piece.whole_numbers(n) is None]
    return without_summary_rows(piece, naming, layout.columns, layout.renamed, layout.note)


def code_attributes(layout: TableLayout, piece: Piece) -> CodedAttributes:
    case = None
    model = member = constant("")
    if layout.kind == "cases":
        case = case_keys(layout, piece)
        subject, blank = case.codes(), case.blank().take(case.of_row)
    else:
        model, member = name_of(layout, piece, "model"), name_of(layout, piece, "member")
        run = joined([model, member], " ")
        subject, blank = run.codes, where(run, str.isspace)
    subject, blank = np.broadcast_to(subject, len(piece)), np.broadcast_to(blank, len(piece))
    try:
        attributes = in_own_table(layout, piece, subject, ~blank)
    except TwoValues as error:
        row, column, value = error.args
        name = (
            case.label(np.broadcast_to(case.of_row, len(piece))[row])
            if case
            else run.texts[subject[row]].strip()
        )
        cause = f'an earlier row gives "{name}" another value than {text_of(value)}.'
        raise piece.fault(row, column, cause) from None
    return CodedAttributes(layout, case, model, member, attributes)


def code_rows(layout: TableLayout, piece: Piece, checking: bool = True) -> CodedRows:
    """Give each value in a piece its model, case, member, series and time."""
    columns = [column for column in layout.columns if column.role == "value"]
    member: Coded | Ints | None = _member_numbers(layout, piece)
    if member is None:
        member = by_column(layout, piece, columns, "member")
    arrays = [_numbers(layout, piece, column) for column in columns]
    values = arrays[0][None] if len(arrays) == 1 else np.stack(arrays)
    needed: Mask = ~np.logical_and.reduce(np.isnan(values))
    case = case_keys(layout, piece, needed)
    model = by_column(layout, piece, columns, "model", needed)
    model = Coded([OBSERVED if names_observations(m) else m for m in model.texts], model.codes)
    variable = by_column(layout, piece, columns, "variable", needed)
    dates, days = dates_of(layout, piece), days_of(layout, piece)
    time, clock = time_of(dates, days)
    series = joined([variable, by_column(layout, piece, columns, "unit"), clock], _APART)
    stated = {column.variable for column in columns}
    labels = [_series(text, stated, layout) for text in series.texts]

    runs = member.codes if isinstance(member, Coded) else member
    attributes: list[Attribute] = []
    if case.of_row.ndim == 1 == needed.ndim:  # otherwise a row is about several cases
        of_run = [codes for codes in (model.codes, runs) if codes.ndim == 1]
        attributes += beside_values(layout, piece, case.of_row, of_run, needed)
        if dates is not None and days is not None:
            attributes.append(sowing_in(case.of_row, dates, days))

    observed = where(model, means_observed)
    if layout.kind == "observations":
        values = values if observed.all() else np.where(observed, values, np.nan)
    elif observed.any() and layout.named("model", "member"):
        values = without_repeats(values, columns, case.codes(), series.codes, time)
    if checking and observed.any() and not layout.native:
        seen = observed & ~np.isnan(values)
        refuse_false_replicates(layout, piece, seen, case, series.codes, time, runs)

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
        sd=_spread(layout, piece, columns) if observed.any() and layout.named("sd") else None,
        echo=layout.echo,
        layout=layout,
        attributes=attributes,
    )


def _member_numbers(layout: TableLayout, piece: Piece) -> Ints | None:
    """The members as integers, if that is quicker."""
    named, headed = layout.named("member"), any(column.member for column in layout.columns)
    if len(named) == 1 and "member" not in layout.constants and not headed:
        numbers = piece.whole_numbers(named[0])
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

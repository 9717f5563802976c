"""What is known about cases: covariates, from a table of their own or beside the values."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from stook.core.importing.study.layout.planner import TableLayout
from stook.core.model.arrays import Ints, Mask
from stook.core.model.block import END
from stook.core.model.spelling import fold
from stook.core.tables import cells
from stook.core.tables.cells import Coded
from stook.core.tables.table import Piece

Covariates: TypeAlias = dict[str, dict[str, object]]
"""By case, the value of each of its covariates."""

SOWING = "sowing"
"""The covariate that links days after sowing to dates."""
_SOWING_NAMES = re.compile(r"(sowing|planting)([ _.]?date)?|date[ _.](of.)?sowing|pdate?|sdate?")
_DATED = re.compile(r"(?i)^(sowing|planting)$|(?<![a-z])date(?![a-z])")
"""Headings under which a number such as 44122 is a spreadsheet's date."""


def _first_rows(case: Coded, usable: Mask) -> dict[str, int]:
    """The position of each case's first usable row."""
    codes = np.broadcast_to(case.codes, usable.shape)
    starts = np.append(True, (codes[1:] != codes[:-1]) | ~usable[:-1])
    rows, first = np.flatnonzero(usable & starts)[::-1], np.full(len(case.texts), -1)
    first[codes[rows]] = rows
    return {text: row for text, row in zip(case.texts, first.tolist(), strict=True) if row >= 0}


def covariates_in(layout: TableLayout, piece: Piece, case: Coded, usable: Mask) -> Covariates:
    """Each case's covariates, from its first usable row."""
    roles = {"covariate", *layout.case_roles} - {"case"}
    columns = [column for column in layout.columns if column.role in roles]
    rows = _first_rows(case, usable) if columns else {}
    covariates: Covariates = {name: {} for name in rows}
    for column in columns:
        label = column.name if column.role == "covariate" else column.role
        if layout.kind == "cases" and column.role == "covariate":
            values = _parsed(piece, column.name)
            if not layout.native:
                _refuse_two_values(piece, column.name, case, values, usable)
            found = values[list(rows.values())].tolist()
        else:
            names = piece.names(column.name)
            found = [names.texts[code] for code in names.codes[list(rows.values())]]
        for name, value in zip(rows, found, strict=True):
            if value != "" and not pd.isna(value):
                covariates[name][label] = value
    return covariates


def sowing_in(case: Coded, dates: Ints, days: Ints) -> Covariates:
    """Each case's sowing date, from rows that have both a date and days after sowing."""
    rows = _first_rows(case, (dates != END) & (days != END) & (days > 0))
    return {
        name: {SOWING: str(np.datetime64(int(dates[row] - days[row]), "D"))}
        for name, row in rows.items()
    }


def _are_names(label: str, texts: Iterable[str]) -> bool:
    """Whether a covariate stays text though it looks like numbers, as a site 007 does."""
    return fold(label) == "site" or any(re.fullmatch(r"0\d+", text) for text in texts)


def _parsed(piece: Piece, column: str) -> np.ndarray:
    """A column's cells as ISO dates, numbers or text, whichever its first cells are."""
    sample = piece.table.sample(column)
    serials = _DATED.search(column) and all(re.fullmatch(r"[2-6]\d{4}", cell) for cell in sample)
    if sample and (serials or all(map(cells.is_date, sample))):
        days = piece.dates(column)
        return np.where(days == END, "", days.astype("datetime64[D]").astype(str))
    if piece.table.holds_numbers(column) and not _are_names(column, sample):
        return piece.numbers(column)
    names = piece.names(column)
    return np.array(names.texts, object)[names.codes]


def _refuse_two_values(
    piece: Piece, column: str, case: Coded, values: np.ndarray, usable: Mask
) -> None:
    rows = pd.DataFrame({"case": np.broadcast_to(case.codes, len(values)), "value": values})
    rows = rows[usable & (values != "")].dropna().drop_duplicates()
    if (again := rows["case"].duplicated()).any():
        at = again.idxmax()
        name = case.texts[rows["case"][at]]
        raise piece.fault(
            at, column, f'an earlier row gives "{name}" another value than {values[at]}.'
        )


def cases_frame(covariates: Covariates) -> pd.DataFrame:
    """The covariates as a table, in which a column holds numbers if all its cells do."""
    frame = pd.DataFrame.from_dict(covariates, orient="index", dtype=object)
    for label in frame:
        texts = [cells.text_of(value) for value in frame[label]]
        column = pd.array([text or None for text in texts], "str")
        if not _are_names(label, texts):
            with suppress(cells.CellError):
                column = cells.numbers(pa.array(texts), "point")
                if (column % 1 == 0).all() and (abs(column) < 2**53).all():
                    column = column.astype(np.int64)
        frame[label] = column
    return frame


def sowing_day(covariates: dict[str, object]) -> int | None:
    """A case's sowing date in days since 1970, if one of its covariates gives it."""
    for label, value in covariates.items():
        if _SOWING_NAMES.fullmatch(label.lower()) and cells.is_date(str(value)):
            return cells.day_of(str(value), cells.order_shown([str(value)]) or "day-first")
    return None

"""The names in a piece's rows, from its columns, its headings and its layout's constants."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from stook.core.importing.study.layout.table_layout import TableLayout
from stook.core.model.arrays import Mask
from stook.core.model.block import OBSERVED
from stook.core.model.studies.design import ONLY_CASE
from stook.core.readers.plain.case_headings import cases_in_headings
from stook.core.readers.plain.factors import COORDINATES, meaning
from stook.core.readers.plain.headings import in_usual_order, key
from stook.core.readers.sheet import Column, Role
from stook.core.tables.cells import Coded
from stook.core.tables.header import UNNAMED, is_year
from stook.core.tables.table import Piece

from .case_keys import CASE, CaseKeys, Part

ROW = "{row}"
"""The column that numbers the rows of a table in which each is a case."""
_CASE_HEADINGS = ("case", "cases", "casename", "caseid", "simulationname", "plot", "id")


def constant(text: str) -> Coded:
    """One name for every row."""
    return Coded([text], np.zeros(1, np.int32))


def where(names: Coded, test: Callable[[str], bool]) -> Mask:
    """Which rows have a name that passes the test."""
    hits = np.array([test(text) for text in names.texts], bool)
    return hits[names.codes] if hits.any() else np.zeros(1, bool)


def joined(parts: Sequence[Coded], between: str) -> Coded:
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


def name_of(layout: TableLayout, piece: Piece, role: Role, needed: Mask | None = None) -> Coded:
    """A name from all the columns that make it up. In the `needed` rows it may not be blank."""
    if role in layout.constants:
        return constant(layout.constants[role])
    columns = _columns(layout, role)
    # Of a model's name, only the first column is needed: its version may be blank.
    needs = [None if at and role == "model" else needed for at in range(len(columns))]
    return _spaced([_cells(piece, c, role, n) for c, n in zip(columns, needs, strict=True)])


def by_column(
    layout: TableLayout, piece: Piece, columns: list[Column], role: Role, needed: Mask | None = None
) -> Coded:
    """A name that each value column may state for itself."""
    own: list[str] = [getattr(column, role) or "" for column in columns]
    each = np.arange(len(own))[:, None]
    if role in layout.constants and role != "unit" and all(own) and OBSERVED not in own:
        return constant(layout.constants[role])
    if all(own):
        return Coded(own, each) if len(set(own)) > 1 else constant(own[0])
    shared = name_of(layout, piece, role, needed)
    if not any(own):
        return shared
    stated = np.array([bool(text) for text in own])[:, None]
    return Coded(shared.texts + own, np.where(stated, each + len(shared.texts), shared.codes))


def case_keys(layout: TableLayout, piece: Piece, needed: Mask | None = None) -> CaseKeys:
    """Each row's case, by the parts of its name in the order of its label."""
    parts: list[tuple[Part, Coded]] = []
    for role in layout.case_roles:
        if role in layout.constants:
            parts.append((Part(role), constant(layout.constants[role])))
            continue
        for column in _columns(layout, role):
            own_name = role == "case" and key(column) not in _CASE_HEADINGS and column[0] != "{"
            name = column if own_name and not column.startswith(UNNAMED) else role
            parts.append((Part(name), _cells(piece, column, role, needed)))
    if layout.by_row:
        parts.append((Part(CASE), piece.names(ROW)))
    if headings := cases_in_headings([c for c in layout.columns if c.role == "value"]):
        own, dated = Coded(headings, np.arange(len(headings))[:, None]), is_year(headings[0][:4])
        name = "year" if all(map(is_year, headings)) else CASE if dated else "site"
        parts.insert(len(parts) if dated else 0, (Part(name), own))
    for column in layout.factor_columns:
        names = _cells(piece, column, "factor", needed if meaning(column) in COORDINATES else None)
        parts.append((Part(column, optional=not layout.native), names))
    parts += [
        (Part(name, optional=True), constant(level)) for name, level in layout.factors.items()
    ]
    merged: dict[Part, list[Coded]] = {}
    for part, names in parts or [(Part(CASE), constant(ONLY_CASE))]:
        merged.setdefault(part, []).append(names)
    return CaseKeys.of({part: _spaced(names) for part, names in merged.items()})


def _columns(layout: TableLayout, role: Role) -> list[str]:
    return layout.named(role) if layout.native else in_usual_order(layout.named(role))


def _cells(piece: Piece, column: str, role: Role, needed: Mask | None) -> Coded:
    names = piece.names(column)
    if role in ("year", "member"):  # spreadsheets and pandas write 2015 as 2015.0
        names = Coded([text.removesuffix(".0") for text in names.texts], names.codes)
    if needed is not None and "" in names.texts:
        blank = where(names, lambda text: not text) & needed
        if blank.any():
            cause = f"the cell is empty, so the row has no {'place' if role == 'factor' else role}."
            raise piece.fault(int(blank.argmax()), column, cause)
    return names


def _spaced(parts: Sequence[Coded]) -> Coded:
    """The parts' names, joined by spaces: only the combinations that some row has."""
    if len(parts) < 2:
        return parts[0] if parts else constant("")
    every = joined(parts, " ")
    used = np.bincount(every.codes.ravel(), minlength=len(every.texts)) > 0
    texts = [text.strip() for text in itertools.compress(every.texts, used)]
    return Coded(texts, every.codes if used.all() else (np.cumsum(used) - 1)[every.codes])

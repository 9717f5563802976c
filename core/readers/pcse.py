"""PCSE's WOFOST and LINTUL3, whose users save the daily or summary output as a table."""

from collections.abc import Iterator

import numpy as np

from stook.core.tables.grid import Grid
from stook.core.tables.source import Source

from . import known_tables
from .plain.headings import named_as_observations
from .sheet import Sheet
from .wide import Keys, Vocabulary, Wide, seasons_of, series

_SHARED = {"LAI": ("lai", "m2/m2"), "LAIMAX": ("maximum lai", "m2/m2"), "DVS": ("dvs", None)}
_WOFOST = Vocabulary(
    "WOFOST",
    {
        "TWSO": ("yield", "kg/ha"),
        "WSO": ("yield", "kg/ha"),
        "TAGP": ("biomass", "kg/ha"),
        "TuberDM": ("yield", "kg/ha"),  # as the field data in PCSE's notebooks call them
        "TotalDM": ("biomass", "kg/ha"),
        "NamountSO": ("grain nitrogen", "kg/ha"),
        **_SHARED,
    },
)
_LINTUL = Vocabulary("LINTUL3", {"WSO": ("yield", "g/m2"), "TAGBM": ("biomass", "g/m2"), **_SHARED})
_EVENTS = {"DOE": "emergence", "DOA": "anthesis", "DOM": "maturity", "DOH": "harvest"}
_OUTPUTS = {"tagp", "twso", "tagbm", "twlv", "wso", "tuberdm"}


def is_header(names: known_tables.Names) -> bool:
    timed = not names.isdisjoint({"day", "date", "datemeas", "dom", "doh"})
    return timed and not names.isdisjoint(_OUTPUTS) and "model" not in names


def read(source: Source) -> Iterator[Sheet]:
    grids = list(known_tables.grids(source, is_header))
    for grid in grids:
        yield from _table(source, grid, grid.table.sheet if len(grids) > 1 else "")


def _table(source: Source, grid: Grid, sheet: str) -> Iterator[Sheet]:
    """Yield a table's sheets. PCSE names no run, but users who join runs add such columns."""
    words = _LINTUL if grid.find("TAGBM") else _WOFOST
    day = grid.find("DateMeas") or grid.find("day|date")
    member = grid.find("member|run(_?id)?|reali[sz]ation|sample")
    labels = [
        grid.find(name)
        for name in ("site|location|station|grid(_no)?", "year", "case|treatment|scenario")
    ]
    parts = [grid.labels(name) for name in labels if name]
    cases = [" ".join(row) for row in zip(*parts, strict=True)] if parts else None
    if sheet:
        cases = [f"{sheet} {case}".strip() for case in cases or [""] * len(grid)]
    index = grid.find(r"Unnamed: 0|index|X|\.\.\.1")
    wide = Wide.of(grid, words, {day, member, index, "DOS", "DOV", *_EVENTS, *labels})
    members = grid.labels(member) if member else None
    keys: Keys = {"model": words.model, "case": cases, "member": members}
    if not day:
        sown = grid.days("DOS") if "DOS" in grid else None
        wide, ends = wide.plus_events(grid, _EVENTS, sown), np.full(len(grid), np.nan)
        for code in _EVENTS.keys() & grid.header:
            ends = np.fmax(ends, grid.days(code))
        cases = cases if members or parts else seasons_of(source, cases, ends)
        yield wide.sheet("simulations", keys | {"case": cases}, sheet)
        return
    days = grid.days(day)
    grid.check(np.isnan(days), day, "a date")
    if grid.find("DateMeas|TuberDM") or named_as_observations(f"{source.path.stem} {sheet}"):
        yield wide.sheet("observations", {"case": cases, "date": days}, sheet)
    elif members:
        yield wide.sheet("simulations", keys | {"date": days}, sheet)
    else:
        yield from series(wide, days, words.model, cases, name=sheet)

"""DSSAT's observations: A files (end of season) and T files (through the season)."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from .dssat_codes import EVENTS, coded_days, vocabulary
from .dssat_runs import form_of, output
from .dssat_text import grid_of, sections
from .grid import Grid
from .sheet import Column, NothingToImport, Sheet, Source
from .wide import Wide, new_year, year_of

NAME = "DSSAT observations"
_HEADER = re.compile(r"^@ *TRNO\s", re.MULTILINE | re.IGNORECASE)
_OTHER_DATES = re.compile(r"(I|T|F|R\d)D?AT|DRAT|TSAT|PD[1F]T|B\dDAT")
_MODULES = {"PT": "PTSUB", "BS": "BSCER"}
_SMALL_GRAINS = ("WH", "BA", "TF")


def recognises(source: Source) -> bool:
    return source.head.lstrip()[:1] in "*$@!" and bool(_HEADER.search(source.head))


def read(source: Source) -> Iterator[Sheet]:
    tables = [section for section in sections(source) if section.typed]
    if not tables:
        raise NothingToImport(source.name, "it has column names but no rows.")
    experiment, crop = _experiment(source, tables[0].preamble)
    grids = [grid_of(source.name, table.header, table.lines) for table in tables]
    cases = [_cases(grid, experiment) for grid in grids]
    sowings = _sowings(source, experiment, {case for own in cases for case in own})
    for number, (grid, own) in enumerate(zip(grids, cases, strict=True), 1):
        sown = np.array([sowings.get(case, np.nan) for case in own])
        yield _sheet(grid, own, sown, crop, f"table {number}" if len(grids) > 1 else "")


def _experiment(source: Source, title: str) -> tuple[str, str]:
    """DSSAT pairs files by name, so a copied title may be stale."""
    match = re.fullmatch(r"(\w{6}\d\d)\.(\w\w)[AT]", source.path.name.upper())
    match = match or re.search(r"^\*.*?: *(\w{8})(\w\w)?", title, re.MULTILINE)
    return (match[1], match[2] or "") if match else (source.path.stem, "")


def _cases(grid: Grid, experiment: str) -> list[str]:
    treatments = grid.number("TRNO")
    grid.check(np.isnan(treatments), "TRNO", "a treatment number")
    return [f"{experiment} {treatment:.0f}" for treatment in treatments]


def _sowings(source: Source, experiment: str, cases: Collection[str]) -> dict[str, float]:
    """The sowing dates, which only the simulations tell."""
    found: dict[str, float] = {}
    for form in ("summary", "daily"):
        for other in map(replace, source.among):  # copies, which don't keep their text
            if form_of(other) != form or (form == "daily" and experiment not in other.head):
                continue
            try:
                runs = output(other, form).runs if form == "summary" or " DAP" in other.head else []
            except InputError:  # reported when that file is read
                continue
            dated = (run for run in runs if run.case in cases and not np.isnan(run.sown))
            found = {run.case: run.sown for run in dated} | found
            if len(found) == len(cases):
                break
        if found:
            break
    return found


def _sheet(grid: Grid, cases: list[str], sown: Floats, crop: str, name: str) -> Sheet:
    dated = [code for code in grid.names if code in EVENTS or _OTHER_DATES.fullmatch(code)]
    if "PDAT" in grid:
        sown = np.where(np.isnan(sown), _days(grid, "PDAT", sown), sown)

    def exceeds(code: str, limit: float) -> bool:
        return crop in _SMALL_GRAINS and code in grid and bool((grid.number(code) > limit).any())

    # Small grains are staged in Zadoks codes and weighed in milligrams, if the numbers bear it out.
    module = "CSCER" if exceeds("GSTD", 10) else _MODULES.get(crop, "")
    words = vocabulary(module, milligrams=exceeds("HWUM", 1))
    wide, notes = Wide.of(grid, words, {"TRNO", "DATE", "PDAT", *dated}), []
    for code in dated:
        days = _days(grid, code, sown)
        if np.isnan(sown).all() and (code not in EVENTS or np.isnan(days).all()):
            wide = wide.plus(Column(code, "value", code), grid.number(code))
            notes = ["No simulation gives the sowing date, so dates of stages stay as written."]
        elif code in EVENTS:
            wide = wide.plus_event(code, EVENTS[code], days, sown)
        else:  # under the name that Evaluate gives it
            wide = wide.plus(Column(code, "value", f"{code[:-1]}P", "d"), days - sown)
    date = _days(grid, "DATE", sown) if "DATE" in grid else None
    if date is not None:
        measured = wide.filled
        grid.check(np.isnan(date) & measured, "DATE", "a date such as 82141 or 1982141")
    return wide.sheet("observations", {"case": cases, "date": date}, name, notes=tuple(notes))


def _days(grid: Grid, column: str, sown: Floats) -> Floats:
    """Days since 1970. A bare day of year is the first such day from sowing on."""
    codes, year = grid.number(column), year_of(sown)
    bare = np.array([len(text.partition(".")[0]) < 4 for text in grid.text(column)]) & (codes >= 1)
    grid.check(bare & (codes > 366), column, "a day of a year")
    year_after = new_year(year) + codes - 1 < sown
    return coded_days(grid, column, np.where(bare, (year + year_after) * 1000 + codes, codes), year)

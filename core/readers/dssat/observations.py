"""DSSAT's observations: A files (end of season) and T files (through the season)."""

import contextlib
import re
from collections.abc import Collection, Iterator

import numpy as np

from stook.core.model.arrays import Floats
from stook.core.model.errors import InputError
from stook.core.readers import ignored_files
from stook.core.readers.related_files import among, observed
from stook.core.readers.sheet import Column, Sheet
from stook.core.readers.wide import Wide
from stook.core.tables.days import from_iso, new_year, year_of
from stook.core.tables.grid import Grid
from stook.core.tables.source import NothingToImport, Source

from .cases import Run
from .codes import EVENTS, MODULES, SEQUENCE, coded_days, vocabulary
from .runs import Form, counts_from_sowing, form_of, output, summary
from .text import sections, typed_grid

_HEADER = re.compile(r"^@ *TRNO\s", re.MULTILINE | re.IGNORECASE)
_OTHER_DATES = re.compile(r"(I|T|F|R\d)D?AT|DRAT|TSAT|PD[1F]T|B\dDAT")
_NOT_VALUES = {"TRNO", "TNAM", "DATE", "PDAT"}
_DATED: tuple[Form, ...] = ("summary", "daily")
_SMALL_GRAINS = ("WH", "BA", "TF")


def recognises(source: Source) -> bool:
    return bool(_HEADER.search(source.head)) and not ignored_files.recognises(source)


def read(source: Source) -> Iterator[Sheet]:
    experiment, crop = _experiment(source)
    sheets = _sheets(source, experiment, crop)
    yield from observed(source, sheets, lambda: _was_run(source, experiment))


def _sheets(source: Source, experiment: str, crop: str) -> Iterator[Sheet]:
    grids = [typed_grid(source, section) for section in sections(source) if section.typed]
    if not grids:
        raise NothingToImport(source.name, "it has column names but no rows.")
    seasons = _seasons(source, experiment) if crop == SEQUENCE else {}
    cases = [[seasons.get(case, case) for case in _cases(grid, experiment)] for grid in grids]
    sowings = _sowings(source, experiment, {case for own in cases for case in own})
    for number, (grid, own) in enumerate(zip(grids, cases, strict=True), 1):
        sown = np.array([sowings.get(case, np.nan) for case in own])
        yield _sheet(grid, own, sown, crop, f"table {number}" if len(grids) > 1 else "")


def _experiment(source: Source) -> tuple[str, str]:
    """Return the experiment and its crop: by the file's name first, as a title may be stale."""
    match = re.fullmatch(r"(\w{6}\d\d)\.(\w\w)[AT]", source.path.name.upper())
    titles = source.head.partition("@")[0]
    match = match or re.search(r"^(?:\*|EXP).*?: *(\w{8})(\w\w)?", titles, re.MULTILINE)
    suffix = re.fullmatch(r"\.(\w\w)[AT]", source.path.suffix.upper())
    crop = (match and match[2]) or (suffix and suffix[1]) or ""
    return match[1] if match else source.path.stem, crop


def _cases(grid: Grid, experiment: str) -> list[str]:
    treatments = grid.numbers("TRNO")
    grid.check(np.isnan(treatments), "TRNO", "a treatment number")
    return [f"{experiment} {treatment:.0f}" for treatment in treatments]


def _runs(source: Source, form: Form, experiment: str) -> Iterator[list[Run]]:
    """The experiment's runs in each output of that form that tells when they were sown."""
    for other in among(source):
        if form_of(other) != form:
            continue
        if form == "summary" or (experiment in other.head and counts_from_sowing(other)):
            with contextlib.suppress(InputError):  # reported when that file is read
                found = summary(other) if form == "summary" else output(other, form)
                yield [run for run in found.runs if run.experiment == experiment]


def _seasons(source: Source, experiment: str) -> dict[str, str]:
    """Return a rotation's cases by TRNO, which counts its crops and fallows as the runs do."""
    runs = (run for form in _DATED for own in _runs(source, form, experiment) for run in own)
    return {f"{experiment} {run.number}": run.case for run in reversed(list(runs))}


def _was_run(source: Source, experiment: str) -> bool:
    in_study = any(case.startswith(f"{experiment} ") for case in source.sown)
    return in_study or any(any(_runs(source, form, experiment)) for form in _DATED)


def _sowings(source: Source, experiment: str, cases: Collection[str]) -> dict[str, float]:
    """The sowing dates, which only the simulations tell: those beside it, or the study's."""
    found: dict[str, float] = {}
    for form in _DATED:
        for runs in _runs(source, form, experiment):
            dated = (run for run in runs if run.case in cases and not np.isnan(run.sown))
            found = {run.case: run.sown for run in dated} | found
            if len(found) == len(cases):
                break
        if found:
            break
    saved = {case: from_iso(source.sown[case]) for case in cases if case in source.sown}
    return saved | found


def _sheet(grid: Grid, cases: list[str], sown: Floats, crop: str, name: str) -> Sheet:
    dated = [code for code in grid.header if code in EVENTS or _OTHER_DATES.fullmatch(code)]
    if "PDAT" in grid:
        sown = np.where(np.isnan(sown), _days(grid, "PDAT", sown), sown)

    def exceeds(code: str, limit: float) -> bool:
        return crop in _SMALL_GRAINS and code in grid and bool((grid.numbers(code) > limit).any())

    # Small grains are staged in Zadoks codes and weighed in milligrams, if the numbers bear it out.
    module = "CSCER" if exceeds("GSTD", 10) else MODULES.get(crop, "")
    words = vocabulary(module, crop, milligrams=exceeds("HWUM", 1))
    wide, notes = Wide.of(grid, words, {*_NOT_VALUES, *dated}), []
    for code in dated:
        days = _days(grid, code, sown)
        if np.isnan(sown).all() and (code not in EVENTS or np.isnan(days).all()):
            wide = wide.plus(Column(code, "value", code), grid.numbers(code))
            notes = ["No simulation gives the sowing date, so dates of stages stay as written."]
        elif code in EVENTS:
            wide = wide.plus_event(code, EVENTS[code], days, sown)
        else:  # under the name that Evaluate gives it
            wide = wide.plus(Column(code, "value", f"{code[:-1]}P", "d"), days - sown)
    date = _sampling_days(grid, cases, sown) if "DATE" in grid else None
    if date is not None:
        grid.check(np.isnan(date) & wide.filled, "DATE", "a date such as 82141 or 1982141")
    return wide.sheet("observations", {"case": cases, "date": date}, name, notes=tuple(notes))


def _sampling_days(grid: Grid, cases: list[str], sown: Floats) -> Floats:
    """Return the rows' days. In an experiment of 2000, 221 may be 00221 without its zeros."""
    of_2000 = np.array([case[4:6] == "00" for case in cases])
    return _days(grid, "DATE", np.where(np.isnan(sown) & of_2000, new_year(2000), sown))


def _days(grid: Grid, column: str, sown: Floats) -> Floats:
    """Days since 1970. A bare day of year is the first such day from sowing on.

    As in DSSAT's own arithmetic, a bare day may count on past New Year, and day 0 is its eve.
    """
    codes, year = grid.numbers(column), year_of(sown)
    bare = np.array([len(text.partition(".")[0]) < 4 for text in grid.text(column)]) & (codes >= 1)
    counted = new_year(year) + np.floor(codes) - 1
    counted = np.where(counted < sown, new_year(year + 1) + np.floor(codes) - 1, counted)
    eve = (codes >= 10_000) & (codes % 1000 == 0)
    dates = coded_days(grid, column, np.where(bare, np.nan, codes + eve), year) - eve
    return np.where(bare, counted, dates)

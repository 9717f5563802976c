"""DSSAT's outputs, as text or CSV: Summary, Evaluate (GLUE's too), PlantGro and its kin."""

import contextlib
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np

from stook.core.model.arrays import Floats, Ints
from stook.core.model.errors import InputError
from stook.core.readers.related_files import beside, passed_over
from stook.core.readers.sheet import Sheet
from stook.core.readers.wide import Keys, Vocabulary, Wide, facts
from stook.core.tables.days import iso, year_of
from stook.core.tables.grid import Grid
from stook.core.tables.lines import check_no_zeros
from stook.core.tables.source import NothingToImport, Source

from .cases import Run, as_listed
from .codes import EVENTS, SEQUENCE, vocabulary
from .runs import (
    MODEL,
    Form,
    Output,
    daily_dates,
    form_of,
    is_csv,
    output,
    start_of,
    summary,
    summary_dates,
)

_MODEL_FAMILY = "DSSAT"
_OTHER = re.compile(
    r"\A\s*[*$!].*?(^@|^\*?DSSAT Cropping|^\*[^\n,]*DSSAT Cropping)", re.DOTALL | re.MULTILINE
)
_NOT_RESULTS = {
    "RUN", "RUNNO", "EXP", "EXCODE", "EXNAME", "TRNO", "TRTNUM", "TR", "TN", "ROTNUM", "REPNO",
    "RN", "REP", "ON", "CN", "R#", "O#", "C#", "P#", "CR", "MODEL", "TNAM", "FNAM", "WSTA",
    "WYEAR", "HYEAR", "SOIL_ID", "YEAR", "DOY", "DAS", "DAP", "SDAT", "PDAT", "CRST",
    "XLAT", "LAT", "LONG", "ELEV", *EVENTS,
}  # fmt: skip
_PLACE = {"XLAT": "latitude", "LAT": "latitude", "LONG": "longitude", "ELEV": "elevation"}


def recognises(source: Source) -> bool:
    return bool(form_of(source) or _OTHER.match(source.head[:4000]))


def read(source: Source) -> Iterator[Sheet]:
    form = form_of(source)
    if form is None:
        if re.match(r"(?i)summary|plantgro|evaluate", source.path.name):  # its header may be lost
            check_no_zeros(source.name, source.head)
        raise NothingToImport(source.name, "this DSSAT file has no table of results by day or run.")
    sheets = _sheets(source, form)
    if form == "daily" and not _is_growth(source):
        try:
            yield from itertools.islice(sheets, 1)
        except InputError as error:  # dozens of side files, some irregular, come with every run
            raise passed_over(error) from None
    yield from sheets


def _is_growth(source: Source) -> bool:
    """Whether it is PlantGro, parts of which other daily files repeat."""
    header = re.search(r"^(@|RUN).*YEAR.*", start_of(source), re.MULTILINE)
    names = set(re.split(r"[ ,\r]+", header[0] if header else ""))
    return bool(names & {"LAID", "LAIGD"} and names & {"CWAD", "BADMD", "UWAD"})


def _sheets(source: Source, form: Form) -> Iterator[Sheet]:
    found = summary(source) if form == "summary" else output(source, form)
    runs = found.runs if form == "summary" else _completed(source, found)
    echo = form != "summary" and not _is_growth(source)
    lost = (run for run in runs if run.failed and not run.fallow and form == "summary")
    failed = tuple(f"{run.model} {run.case}, run {run.number}" for run in lost)
    for grid, of_row in found.tables():
        for sheet in _by_crop(grid, form, runs, of_row):
            yield replace(sheet, failed=failed, echo=echo)
            failed = ()


def _by_crop(grid: Grid, form: Form, runs: Sequence[Run], of_row: Ints) -> Iterator[Sheet]:
    """Yield sheets for each model and crop in a table, whose rows are of the runs `of_row`."""
    numbers, at = np.unique(of_row, return_inverse=True)
    own = [runs[number] for number in numbers.tolist()]
    sown = np.array([run.sown for run in own])[at]
    usable = np.array([not (run.failed or run.fallow) for run in own])
    # A Summary of failed runs alone still needs a sheet, to report them.
    shown = list(itertools.compress(own, usable)) or own[: form == "summary"]
    for model, crop in dict.fromkeys((run.model, run.crop) for run in shown):
        rows = np.flatnonzero((usable & [(r.model, r.crop) == (model, crop) for r in own])[at])
        kept = [own[i] for i in at[rows].tolist()]
        days = daily_dates(grid, sown) if form == "daily" else None
        keys: Keys = {
            "model": model or _MODEL_FAMILY,
            "case": [run.case for run in kept],
            "member": [run.member for run in kept] if runs[0].member else None,
            "date": None if days is None else days[rows],
            # With both, the study learns the sowing date even if it gets no Summary.
            "days": (days - sown)[rows] if days is not None and "DAP" in grid else None,
        }
        # Summary's HWAM is whatever was harvested, fruit too.
        words = vocabulary(model, "" if form == "summary" else crop)
        if form == "evaluation" and not grid.text("EXCODE")[0].endswith(SEQUENCE):
            yield _measured(grid, words, kept, rows)
        elif form == "summary":
            yield _facts(grid, kept, rows)
        yield _simulated(grid, form, words, sown).where(rows).sheet("simulations", keys)


def _simulated(grid: Grid, form: Form, words: Vocabulary, sown: Floats) -> Wide:
    if form == "evaluation":
        return _paired(grid, words, "S")
    wide = Wide.of(grid, words, _NOT_RESULTS)
    for code in (code for code in EVENTS if code in grid and form == "summary"):
        wide = wide.plus_event(code, EVENTS[code], summary_dates(grid, code, year_of(sown)), sown)
    return wide


def _paired(grid: Grid, words: Vocabulary, side: str) -> Wide:
    """One side of Evaluate's columns: HWAMS is the simulated HWAM, and HWAMM the measured."""
    codes = [name[:-1] for name in grid.header if name[-1:] == "S" and f"{name[:-1]}M" in grid]
    values = grid.matrix(*(code + side for code in codes))
    return Wide(grid.table.source, grid.rows(), words.columns(codes, values), values)


def _measured(grid: Grid, words: Vocabulary, runs: Sequence[Run], rows: Ints) -> Sheet:
    plots = [run.plot for run in runs]
    wide = _paired(grid, words, "M").where(rows)
    return wide.sheet("observations", {"case": plots}, "measured")


def _facts(grid: Grid, runs: Sequence[Run], rows: Ints) -> Sheet:
    factors = {"treatment": [run.title or run.treatment for run in runs]}
    if any(seasons := [run.case.removeprefix(run.plot).strip()[:4] for run in runs]):
        factors["year"] = seasons
    told = {**factors, "experiment": [run.experiment for run in runs]}
    told["sowing"] = iso([run.sown for run in runs])
    place = {fact: grid.numbers(code)[rows] for code, fact in _PLACE.items() if code in grid}
    return facts(grid.table.source, [run.case for run in runs], {**told, **place}, factors)


def _completed(source: Source, found: Output) -> list[Run]:
    """The runs as the Summary beside the file has them, if it does."""
    listed = _summary_beside(source)
    runs = as_listed(found.runs, listed, attrgetter("key"))
    if not runs and found.form == "daily" and is_csv(source):
        # Its TRTNUM may only count the treatments, whatever numbers the experiment gives them.
        runs = as_listed(found.runs, listed, attrgetter("number", "experiment"))
    return runs or _with_model(source, found)


def _with_model(source: Source, found: Output) -> list[Run]:
    """Return the runs, each with a model: its own, another run's or a neighbouring file's."""
    runs = found.runs
    is_glue = found.form == "evaluation" and len({run.key for run in runs}) < len(runs)
    model = next((run.model for run in runs if run.model), "") or _model_beside(source)
    # GLUE leaves its last run's files beside the frame of all runs, which is an ensemble apart.
    return [replace(run, model=(run.model or model) + " GLUE" * is_glue) for run in runs]


def _summary_beside(source: Source) -> list[Run]:
    named_alike = re.sub(r"(?i)^[a-z]+\d?", "Summary", source.path.name)  # as PlantGro_12.OUT
    names = (named_alike, "Summary.OUT", "summary.csv", "SUMMARY.OUT", f"{source.path.stem}.OSU")
    for other in beside(source, *names):
        with contextlib.suppress(InputError):  # its own reading reports a fault
            if form_of(other) == "summary":
                return summary(other).runs
    return []


def _model_beside(source: Source) -> str:
    for other in beside(source, "Summary.OUT", "summary.csv", "PlantGro.OUT", "Evaluate.OUT"):
        if len(models := set(MODEL.findall(other.head))) == 1:
            return str(models.pop())
    return _MODEL_FAMILY

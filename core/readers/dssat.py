"""DSSAT's outputs, as text or CSV: Summary, Evaluate (GLUE's too), PlantGro and its kin."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Floats, Ints
from ..errors import InputError
from .dssat_codes import EVENTS, vocabulary
from .dssat_runs import (
    MODEL,
    Form,
    Output,
    Run,
    daily_dates,
    form_of,
    output,
    summary,
    summary_dates,
)
from .grid import Grid
from .others import beside
from .sheet import NothingToImport, Sheet, Source
from .wide import Keys, Wide, facts, iso, year_of

NAME = "DSSAT"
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
        raise NothingToImport(source.name, "this DSSAT file has no table of results by day or run.")
    if form == "daily" and not _is_growth(source):
        try:
            yield from _sheets(source, form)
        except InputError as error:  # dozens of side files, some irregular, come with every run
            raise NothingToImport(error.file, error.cause, error.row, error.column) from None
    else:
        yield from _sheets(source, form)


def _is_growth(source: Source) -> bool:
    """Whether it is PlantGro, parts of which other daily files repeat."""
    header = re.search(r"^(@|RUN).*YEAR.*", source.head[:8000], re.MULTILINE)
    names = set(re.split(r"[ ,;\r]+", header[0] if header else ""))
    return bool(names & {"LAID", "LAIGD"} and names & {"CWAD", "BADMD", "UWAD"})


def _sheets(source: Source, form: Form) -> Iterator[Sheet]:
    found = summary(source) if form == "summary" else output(source, form)
    runs = found.runs if form == "summary" else _completed(source, found)
    members, echo = _members(runs), form != "summary" and not _is_growth(source)
    lost = (run for run in runs if run.failed and not run.fallow and form == "summary")
    failed = tuple(f"{run.model} {run.case}, run {run.number}" for run in lost)
    for grid, of_row in found.tables():
        at = of_row.tolist()
        own = [runs[i] for i in at]
        sown = np.array([run.sown for run in own])
        for model in dict.fromkeys(run.model for run in own):
            rows = np.flatnonzero([r.model == model and not (r.failed or r.fallow) for r in own])
            kept = [own[row] for row in rows.tolist()]
            keys: Keys = {
                "model": model or NAME,
                "case": [run.case for run in kept],
                "member": members and [members[at[row]] for row in rows.tolist()],
                "date": daily_dates(grid, sown)[rows] if form == "daily" else None,
            }
            if form == "evaluation":
                yield _measured(grid, model, kept, rows)
            elif form == "summary":
                yield _facts(grid, kept, rows)
            wide = _simulated(grid, form, model, sown).where(rows)
            yield wide.sheet("simulations", keys, failed=failed, echo=echo)
            failed = ()


def _members(runs: Sequence[Run]) -> list[str] | None:
    """Each run's place among those of its model and case, if any case has several."""
    counts, members = Counter[tuple[str, str]](), []
    for run in runs:
        counts[run.model, run.case] += not run.fallow
        members.append(str(counts[run.model, run.case]))
    return members if max(counts.values(), default=0) > 1 else None


def _simulated(grid: Grid, form: Form, model: str, sown: Floats) -> Wide:
    if form == "evaluation":
        return _paired(grid, model, "S")
    wide = Wide.of(grid, vocabulary(model), _NOT_RESULTS)
    for code in (code for code in EVENTS if code in grid and form == "summary"):
        wide = wide.plus_event(code, EVENTS[code], summary_dates(grid, code, year_of(sown)), sown)
    return wide


def _paired(grid: Grid, model: str, side: str) -> Wide:
    """One side of Evaluate's columns: HWAMS is the simulated HWAM, and HWAMM the measured."""
    codes = [name[:-1] for name in grid.names if name[-1:] == "S" and f"{name[:-1]}M" in grid]
    values = grid.numbers(*(code + side for code in codes))
    return Wide(grid.rows, vocabulary(model).columns(codes, values), values)


def _measured(grid: Grid, model: str, runs: Sequence[Run], rows: Ints) -> Sheet:
    plots = [run.plot for run in runs]
    wide = _paired(grid, model, "M").where(rows)
    return wide.sheet("observations", {"case": plots}, "measured", echo=True)


def _facts(grid: Grid, runs: Sequence[Run], rows: Ints) -> Sheet:
    told = {"treatment": [run.title for run in runs], "sowing": iso([run.sown for run in runs])}
    place = {fact: grid.number(code)[rows] for code, fact in _PLACE.items() if code in grid}
    return facts([run.case for run in runs], {**told, **place})


def _completed(source: Source, found: Output) -> list[Run]:
    """Runs, with what only the Summary beside the file tells: failure, and often the model."""
    listed = _summary_beside(source)
    runs, keys = found.runs, [run.key for run in found.runs]
    is_glue = found.form == "evaluation" and len(set(keys)) < len(keys)
    if not is_glue and all(
        run.key in listed and run.model in ("", listed[run.key].model) for run in runs
    ):
        return [listed[key] for key in keys]
    model = next((run.model for run in runs if run.model), "") or _model_beside(source)
    # GLUE leaves its last run's files beside the frame of all runs, which is an ensemble apart.
    return [replace(run, model=(run.model or model) + " GLUE" * is_glue) for run in runs]


def _summary_beside(source: Source) -> dict[tuple[str, str, str], Run]:
    named_alike = re.sub(r"(?i)^[a-z]+\d?", "Summary", source.path.name)  # as PlantGro_12.OUT
    names = (named_alike, "Summary.OUT", "summary.csv", "SUMMARY.OUT", f"{source.path.stem}.OSU")
    for other in beside(source, *names):
        with contextlib.suppress(InputError):  # its own reading reports a fault
            if form_of(other) == "summary":
                return {run.key: run for run in summary(other).runs}
    return {}


def _model_beside(source: Source) -> str:
    for other in beside(source, "Summary.OUT", "summary.csv", "PlantGro.OUT", "Evaluate.OUT"):
        if len(models := set(MODEL.findall(other.head))) == 1:
            return str(models.pop())
    return NAME

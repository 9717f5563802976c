"""What an upload would give, before anything is stored."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stook.core.compute.work import Work
from stook.core.forecast.inputs import MIN_YEARS
from stook.core.forecast.issue_weeks import Calendar
from stook.core.importing.dataset.contents import DataSetContents
from stook.core.importing.dataset.pipeline import DataSetImport
from stook.core.model.errors import Remedy, StookError
from stook.core.model.panels.months import week_words
from stook.core.model.panels.panel import SURVEYS, Panel
from stook.core.model.panels.regions import Regions
from stook.core.model.panels.seasons import Season
from stook.core.model.panels.yield_copies import about_copies, copies_in
from stook.core.model.words import quoted
from stook.core.storage.dataset import KEYS, crops_in

from .changes import COLUMNS, list_changes
from .questions import doubts_about


@dataclass(frozen=True)
class Preview:
    understood: pd.DataFrame
    """file, column, role, detail."""
    columns: tuple[str, ...]
    """The panel files' column names."""
    notes: tuple[str, ...]
    seasons: dict[str, Season | None]
    """By crop; None where none is given and no weather or NDVI records need one."""
    problem: str
    """Why it can't be saved as it is."""
    remedy: Remedy | None
    """A choice that would settle the problem."""
    doubts: tuple[str, ...]
    """What looks like a slip."""
    changes: pd.DataFrame
    """See `list_changes`."""
    crops: pd.DataFrame
    """A row a crop, as the data set would be: see `_summary`."""
    undated: tuple[str, ...]
    """Predictors whose names don't say when they are known."""
    regions: Regions | None
    matched: tuple[str, ...]
    without_outline: tuple[str, ...]
    without_data: tuple[str, ...]


def preview_of(reading: DataSetImport, work: Work) -> Preview:
    """Read the files, and return what they would give, with any fault as the `problem`."""
    problem, remedy, contents = "", None, DataSetContents()
    changes, doubts = pd.DataFrame(columns=COLUMNS), list[str]()
    try:
        contents = reading.read(work)
        changes, doubts = review(reading, contents)
    except StookError as error:
        problem, remedy = error.statement, error.remedy
    work.progress("Computing the predictors", 0.6)
    after = contents.by_crop()
    panels = {crop: Panel.from_frame(rows, crop=crop) for crop, rows in after.items()}
    copies = {c: None for p in panels.values() for c in copies_in(p, contents.about.known_from)}
    understood = [
        (file, column, *(("ignored", "") if column in copies else rest))
        for file, column, *rest in reading.understood
    ]
    grown = dict.fromkeys(region for panel in panels.values() for region in panel.regions)
    outlined = set(reading.regions.ids if reading.regions else grown)
    undated = {p.name for panel in panels.values() for p in panel.predictors if p.first is None}
    return Preview(
        pd.DataFrame(understood, columns=["file", "column", "role", "detail"], dtype=str),
        tuple(reading.columns),
        (*reading.notes, *([about_copies(copies)] if copies else []), *_cautions(contents, after)),
        reading.seasons,
        problem,
        remedy,
        tuple(doubts),
        changes,
        pd.DataFrame([_summary(panel, copies) for panel in panels.values()]),
        tuple(name for name in reading.columns if name in undated),
        reading.regions,
        tuple(region for region in grown if region in outlined),
        tuple(region for region in grown if region not in outlined),
        tuple(sorted(outlined - grown.keys())),
    )


def review(reading: DataSetImport, contents: DataSetContents) -> tuple[pd.DataFrame, list[str]]:
    """Return the changes that saving `contents` would make, and the doubts about them."""
    check(contents, reading.regions)
    outlines = reading.base.regions if reading.base else None
    return (
        list_changes(reading.before, contents, outlines, reading.regions),
        doubts_about(reading.before, contents, reading.regions),
    )


def check(contents: DataSetContents, regions: Regions | None) -> None:
    """Refuse what can't be a data set."""
    if not crops_in(contents.table):
        raise StookError(
            "No file holds yields.", Remedy("Add one, or name its column", "yield-column")
        )
    grown = contents.table.dropna(subset="yield_kg_ha")
    if regions and not grown["region"].isin(regions.ids).any():
        regions.positions(grown["region"].unique())  # which names both sides
    if (years := grown["year"].nunique()) < MIN_YEARS:
        raise StookError(f"A forecast needs yields from {MIN_YEARS} years, and there are {years}.")


def _summary(panel: Panel, copies: Collection[str]) -> dict[str, object]:
    latest = Calendar.of(panel, int(panel.years[-1]))
    return {
        "crop": panel.crop,
        "regions": len(panel.regions),
        "surveyed": f"{panel.surveyed_years[0]} to {panel.surveyed_years[-1]}",
        "median_yield": np.nanmedian(panel.yields),
        "predictors": sum(p.name not in copies for p in panel.predictors),
        "latest": f"{latest.year}, {week_words(latest.held)}",
    }


def _cautions(contents: DataSetContents, crops: dict[str, pd.DataFrame]) -> list[str]:
    """Return a note on each thing that would be stored, yet not be used."""
    if not crops:
        return []
    rows, notes = pd.concat(crops.values()), []
    past = rows.dropna(subset="yield_kg_ha").drop(columns=[*KEYS[1:], *SURVEYS], errors="ignore")
    if unlearnt := past.columns[past.count() == 0].tolist():
        notes.append(f"No year with a yield has {quoted(unlearnt, 6)}, so forecasts can't use it.")
    frames = contents.table, contents.weather, contents.ndvi
    named = {region for frame in frames if len(frame) for region in frame["region"].unique()}
    if barren := sorted(named - set(rows["region"])):
        notes.append(f"These regions have no yields, and get no forecast: {quoted(barren)}.")
    if "area_ha" not in rows:
        notes.append("There are no areas, so totals weigh regions alike and give no production.")
    return notes

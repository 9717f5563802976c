"""Files of any kind on their way into a data set: panels, daily weather, weekly NDVI, GeoJSON."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from stook.core.agronomy.weather_gaps import about_missing
from stook.core.compute.work import LOCAL, Work
from stook.core.forecast.inputs import MIN_YEARS
from stook.core.importing.sources import FileLister
from stook.core.model.errors import InputError, Remedy, StookError
from stook.core.model.panel import name_predictors
from stook.core.model.regions import Regions
from stook.core.model.words import quoted
from stook.core.storage.dataset import KEYS, DataSet, crops_in, overlay
from stook.core.tables.formats import read_tables
from stook.core.tables.source import Source
from stook.core.tables.table import Table

from . import records
from .contents import DataSetContents
from .corrections import Corrections
from .crops import UNNAMED, crops_meant, same_crop
from .outlines import read_regions
from .panel_table import one_spelling, read_table


class DataSetImport:
    """One reading of some files. If it fails, its attributes still say how far it got."""

    def __init__(
        self, paths: Sequence[Path], said: Corrections, base: DataSet | None = None
    ) -> None:
        """`base` is the data set that the files add to."""
        self.paths, self.said, self.base = paths, said, base
        self.before = DataSetContents.of(base) if base else DataSetContents()
        self.season = said.season or self.before.about.season
        self.regions: Regions | None = None
        self.columns: dict[str, None] = {}
        """The panel files' column names, in order."""
        self.understood: list[tuple[str, str, str, str]] = []
        """File, column, role and detail."""
        self.notes: list[str] = []
        self._known_from = dict(self.before.about.known_from)

    def read(self, work: Work = LOCAL) -> DataSetContents:
        """Return the data set's contents, with the files' laid over them."""
        with tempfile.TemporaryDirectory(prefix="stook-", ignore_cleanup_errors=True) as scratch:
            given, dialect = FileLister(Path(scratch), work).files(self.paths), self.said.dialect
            new = self._read([replace(file.source, dialect=dialect) for file in given], work)
        merged, outside = self.before.updated(new, self.regions)
        if outside:
            note = f"These stations lie in no region, and are left out: {quoted(outside)}."
            self.notes.append(note)
        if len(new.weather):
            self.notes += about_missing(merged.gaps())
        return merged

    def _read(self, sources: Sequence[Source], work: Work) -> DataSetContents:
        maps = [source for source in sources if source.head.lstrip().startswith("{")]
        if len(maps) > 1:
            raise StookError(f"Give one GeoJSON file, not {quoted([m.name for m in maps])}.")
        tables = {s: self._first_table(s) for s in sources if s not in maps}
        self.columns = {c: None for t in tables.values() if not _is_raw(t) for c in t.header}
        weather, ndvi, panels = [], [], []
        for source, table in work.track("Reading files", tables.items()):
            if not _is_raw(table):
                panels.append((source, table))
                continue
            if records.is_weather(table):
                stations = self.before.weather.get("station", pd.Series()).unique()
                weather.append(_respelled(records.read_weather(table), "station", stations))
            if records.is_ndvi(table):
                ndvi.append(records.read_ndvi(table))
            roles = {column: role for role, column in records.roles_of(table).items()}
            kind = "daily weather" if records.is_weather(table) else "weekly NDVI"
            self.understood += [
                (source.name, c, roles.get(c, "ignored"), kind) for c in table.header
            ]

        rows = self._panels(panels)
        known = [*self.before.table.get("region", []), *rows["region"]]
        weather, ndvi = ([_respelled(f, "region", known) for f in raw] for raw in (weather, ndvi))
        wanted = set(known) or {region for frame in weather + ndvi for region in frame["region"]}
        if maps:
            self.regions = read_regions(maps[0], wanted)
            count = f"{len(self.regions.ids)} regions"
            self.understood.append((maps[0].name, "", "outlines", count))
        elif self.base:
            self.regions = self.base.regions
        about = replace(self.before.about, known_from=self._known_from, season=self.season)
        raw = (pd.concat(frames) if frames else pd.DataFrame() for frames in (weather, ndvi))
        return DataSetContents(rows, next(raw), next(raw), maps[0].text if maps else "", about)

    def _first_table(self, source: Source) -> Table:
        first, *others = read_tables(source, self.said.dialect)
        if others:
            self.notes.append(f'{source.name}: only its first sheet, "{first.sheet}", is read.')
        return first

    def _panels(self, files: Iterable[tuple[Source, Table]]) -> pd.DataFrame:
        """The panel files as one table. Predictors that name no crop serve every crop."""
        own, shared = list[pd.DataFrame](), list[pd.DataFrame]()
        for source, table in files:
            said = _for_table(self.said, table)
            read = read_table(source, said, self.before.table.columns)
            if "crop" not in set(read.roles["role"]) and not said.crop:
                crop = self._crop_meant(source, read.crops[0], read.frame)
                if crop not in (read.crops[0], UNNAMED):  # which decides a bushel's weight
                    read = read_table(source, replace(said, crop=crop), self.before.table.columns)
                read = replace(read, frame=read.frame.assign(crop=crop))
            frame = _respelled(read.frame, "region", self.before.table.get("region", []))
            frame = frame.assign(crop=frame["crop"].replace(self._crops_joined(source, frame)))
            (shared if read.crops == ("",) else own).append(frame)
            self._known_from |= read.known_from
            self.understood += [(source.name, *row) for row in _by_variable(read.roles)]
            self.notes += [f"{source.name}: {note}" for note in read.notes]
        crops = {*crops_in(self.before.table), *crops_in(overlay(own, KEYS))} or {UNNAMED}
        frames = [*own, *(frame.assign(crop=crop) for frame in shared for crop in sorted(crops))]
        if len(frames) > 1:
            _refuse_disagreement(pd.concat(frames))
        return overlay(frames, KEYS)

    def _crop_meant(self, source: Source, hint: str, frame: pd.DataFrame) -> str:
        """The crop of a file with no crop column, whose name may give a `hint`."""
        if not (hint or {"yield_kg_ha", "area_ha"} & set(frame)):
            return ""
        held = list(crops_in(self.before.table))
        held = crops_meant(hint, held) if hint else held
        if len(held) > 1:
            cause = f"it could be of {quoted(held)}."
            raise InputError(source.name, cause, remedy=Remedy("Say which", "crop"))
        return held[0] if held else hint or UNNAMED

    def _crops_joined(self, source: Source, frame: pd.DataFrame) -> dict[str, str]:
        """The data set's name for each of a file's crops that it holds.

        The user may name it. Otherwise "Spring wheat" joins "wheat", unless another of the file's
        crops might too, or it has the years to stand alone.
        """
        held, names = crops_in(self.before.table), list(filter(None, frame["crop"].unique()))
        if (named := self.said.crop) and len(names) == 1 and (own := same_crop(named, held)):
            return {names[0]: own}
        meant = {name: crops_meant(name, held) for name in names}
        claims = Counter(crop for crops in meant.values() for crop in crops)
        surveyed = frame.reindex(columns=[*KEYS, "yield_kg_ha"]).dropna().groupby("crop")["year"]
        years, joined = surveyed.nunique(), {}
        for name, crops in meant.items():
            if same := same_crop(name, held):
                joined[name] = same
            elif (
                len(crops) == claims[next(iter(crops), "")] == 1 and years.get(name, 0) < MIN_YEARS
            ):
                joined[name] = crops[0]
                self.notes.append(f'{source.name}: the rows of "{name}" join "{crops[0]}".')
        return joined


def _is_raw(table: Table) -> bool:
    return records.is_weather(table) or records.is_ndvi(table)


def _by_variable(roles: pd.DataFrame) -> Iterator[tuple[str, str, str]]:
    """Column, role and detail, with one row for all the weeks of a variable."""
    names = roles.loc[roles["role"] == "predictor", "column"]
    weekly = {p.name: p for p in name_predictors(names) if p.first}
    series = [f"{weekly[c].variable} by week" if c in weekly else c for c in roles["column"]]
    for _, rows in roles.groupby(series, sort=False):
        (first, role, detail), last = rows.iloc[0], rows["column"].iloc[-1]
        if len(rows) > 1:
            weeks = [int(week) for week in re.findall(r"\d+", " ".join(rows["detail"]))]
            first = f"{first} … {last}"
            detail = f"weeks {min(weeks)} to {max(weeks)}" if weeks else detail
        yield first, role, detail


def _for_table(said: Corrections, table: Table) -> Corrections:
    """Return the corrections, without those about columns that this table lacks."""
    named = {role: getattr(said, role) for role in ("region", "year", "yields", "area")}
    known_from = {name: week for name, week in said.known_from.items() if name in table.header}
    own = {role: name if name in table.header else None for role, name in named.items()}
    return replace(said, **own, known_from=known_from)


def _respelled(frame: pd.DataFrame, column: str, known: Iterable[str]) -> pd.DataFrame:
    return frame.assign(**{column: one_spelling(frame[column], known)})


def _refuse_disagreement(rows: pd.DataFrame) -> None:
    """Refuse two values for one cell: among files that come together, none is the newer."""
    groups = rows.groupby(KEYS)
    low, high = groups.min().stack().dropna(), groups.max().stack().dropna()
    if len(clashes := low[low != high]):
        _, region, year, column = key = clashes.index[0]
        raise StookError(
            f'The files disagree on {column} for region "{region}" in {year}: {low[key]:g} and '
            f"{high[key]:g}. If they are of different crops, give each a crop column."
        )

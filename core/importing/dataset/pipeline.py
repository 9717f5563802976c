"""Files of any kind on their way into a data set: panels, records, calendars and geography."""

import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from stook.core.agronomy.weather_gaps import about_missing
from stook.core.compute.work import LOCAL, Work
from stook.core.importing.sources import FileLister
from stook.core.model.errors import InputError, StookError
from stook.core.model.panels.months import WEEKS
from stook.core.model.panels.panel import name_predictors
from stook.core.model.panels.regions import Regions, parse_regions
from stook.core.model.panels.seasons import Season, season_text
from stook.core.model.words import quoted
from stook.core.storage.dataset import DataSet, Metadata, crops_in, overlay
from stook.core.tables.formats import read_tables
from stook.core.tables.source import Source
from stook.core.tables.table import Table

from . import growing_seasons, outlines
from .columns import has_yields, key_columns
from .contents import DataSetContents
from .corrections import Corrections
from .crops import UNNAMED, same_crop
from .joining import crop_meant, crops_joined, joined, respelled
from .panel_table import read_table
from .records import kinds, places, series, weather

_DOCUMENT = re.compile(r"(.*/)?(readme|licen[cs]e)[^/]*|.*\.(md|pdf|html|xml|qmd|png|docx)", re.I)


class DataSetImport:
    """One reading of some files. If it fails, its attributes still say how far it got."""

    def __init__(
        self, paths: Sequence[Path], said: Corrections, base: DataSet | None = None
    ) -> None:
        """`base` is the data set that the files add to."""
        self.paths, self.said, self.base = paths, said, base
        self.before = DataSetContents.of(base) if base else DataSetContents()
        self.seasons: dict[str, Season | None] = {}
        """By crop; None where none is given and no weather or NDVI records need one."""
        self.regions: Regions | None = None
        self.columns: dict[str, None] = {}
        """The panel files' column names, in order."""
        self.understood: list[tuple[str, str, str, str]] = []
        """File, column, role and detail."""
        self.notes: list[str] = []
        self._known_from = dict(self.before.about.known_from)
        self._periods = dict(self.before.about.periods)
        self._found: dict[str, list[pd.DataFrame]] = defaultdict(list)
        """What the files have given so far: rows, weather, ndvi, places and calendars."""

    def read(self, work: Work = LOCAL) -> DataSetContents:
        """Return the data set's contents, with the files' laid over them."""
        with tempfile.TemporaryDirectory(prefix="stook-", ignore_cleanup_errors=True) as scratch:
            given, dialect = FileLister(Path(scratch), work).files(self.paths), self.said.dialect
            new = self._read([replace(file.source, dialect=dialect) for file in given], work)
        located = self.regions if self.regions and self.regions.kind != "none" else None
        merged, outside = self.before.updated(new, located)
        if outside:
            note = f"These stations lie in no region, and are left out: {quoted(outside)}."
            self.notes.append(note)
        if len(new.weather):
            self.notes += about_missing(merged.gaps())
        return merged

    def _read(self, sources: Sequence[Source], work: Work) -> DataSetContents:
        if documents := [s.name for s in sources if _DOCUMENT.fullmatch(s.name)]:
            self.notes.append(f"Not read, as they hold no data: {quoted(documents, 6)}.")
        parts = [s for s in sources if outlines.is_sidecar(s)]
        sources = [s for s in sources if s.name not in documents and s not in parts]
        maps = [source for source in sources if outlines.is_map(source)]
        if len(maps) > 1:
            raise StookError(f"Give one file of outlines, not {quoted([m.name for m in maps])}.")
        if parts and not maps:
            raise InputError(parts[0].name, "it is part of a shapefile. Add the .shp file too.")
        tables = [self._first_table(source) for source in sources if source not in maps]
        panels = [table for table in tables if kinds.is_panel(table, self.said)]
        self.columns = {column: None for table in panels for column in table.header}
        tables.sort(key=lambda table: not has_yields(table, self.said))  # they name the crops
        for table in work.track("Reading files", tables):
            if table in panels:
                self._read_panel(table)
            elif places.is_about_regions(table, self.said):
                keys = {
                    column: (role, "") for role, column in key_columns(table, self.said).items()
                }
                facts = self._read_facts(table)
                self._understand(table, facts and keys | facts)
                if not facts:
                    self.notes.append(
                        f"{table.file} has no year, date, lat and lon or calendar, and is not used."
                    )
            else:
                self._read_records(table)

        rows = joined(self._found["rows"], self.before.table)
        table = pd.concat([self.before.table, rows])
        if (grown := crops_in(table)) and (idle := sorted(set(rows["crop"]) - set(grown))):
            self.notes.append(f"There are no yields of {quoted(idle)}, so those rows are not used.")
        known = list(table["region"].unique())
        days, ndvi, spots = (self._all(name, known) for name in ("weather", "ndvi", "places"))
        wanted = known or [r for raw in (days, ndvi) if len(raw) for r in raw["region"].unique()]
        geojson = self._geography(maps[0] if maps else None, spots, wanted)
        about = self._about(table, self._all("calendars", known))
        return DataSetContents(rows, days, ndvi, geojson, about)

    def _all(self, name: str, regions: Sequence[str]) -> pd.DataFrame:
        """All that the files gave of one kind, with the regions spelt as in the yields."""
        frames = [respelled(frame, "region", regions) for frame in self._found[name] if len(frame)]
        return pd.concat(frames) if frames else pd.DataFrame()

    def _first_table(self, source: Source) -> Table:
        first, *others = read_tables(source, self.said.dialect)
        if others:
            self.notes.append(f'{source.name}: only its first sheet, "{first.sheet}", is read.')
        return first

    def _understand(self, table: Table, roles: Mapping[str, tuple[str, str]]) -> None:
        self.understood += [(table.file, c, *roles.get(c, ("ignored", ""))) for c in table.header]

    def _read_panel(self, table: Table) -> None:
        source, said, before = table.source, _for_table(self.said, table), self.before.table
        held = crops_in(before)
        crops = [*held, *(crop for frame in self._found["rows"] for crop in crops_in(frame))]
        read = read_table(source, said, before.columns, crops)
        if not ({"crop", "season"} & set(read.roles["role"]) or said.crop):
            crop = crop_meant(source.name, read.crops[0], read.frame, held)
            if crop not in (read.crops[0], UNNAMED):  # which decides a bushel's weight
                read = read_table(source, replace(said, crop=crop), before.columns)
            read = replace(read, frame=read.frame.assign(crop=crop))
        frame = respelled(read.frame, "region", before.get("region", []))
        names = crops_joined(frame, held, said.crop)
        self._found["rows"].append(frame.assign(crop=frame["crop"].replace(names)))
        self._known_from |= read.known_from
        facts = self._read_facts(table)
        for column, role, detail in _by_variable(read.roles):
            self.understood.append((source.name, column, *facts.get(column, (role, detail))))
        self.notes += [f"{source.name}: {note}" for note in read.notes]
        self.notes += [
            f'{source.name}: the rows of "{name}" join "{crop}".'
            for name, crop in names.items()
            if not (said.crop or same_crop(name, held))
        ]

    def _read_facts(self, table: Table) -> dict[str, tuple[str, str]]:
        """Take what a table says of the regions themselves, and return those columns' roles."""
        self._found["places"].append(places.read_places(table, self.said))
        self._found["calendars"].append(places.read_calendar(table, self.said))
        return {
            column: (role, "") for role, column in places.fact_columns(table, self.said).items()
        }

    def _read_records(self, table: Table) -> None:
        records = kinds.records_in(table, self.before)
        if "weather" in records:
            stations = self.before.weather.get("station", pd.Series()).unique()
            self._found["weather"].append(
                respelled(weather.read_weather(table), "station", stations)
            )
        if "ndvi" in records:
            self._found["ndvi"].append(weather.read_ndvi(table))
        detail = "daily weather" if "weather" in records else "weekly NDVI" * bool(records)
        roles = {column: (role, detail) for role, column in weather.roles_of(table).items()}
        if columns := kinds.series_in(table, records, self.said):
            read = series.read_series(table, columns, self.said, self._periods)
            self._found["rows"] += [read.frame] * bool(len(read.frame))
            self._periods |= read.periods
            roles = roles | read.roles
        self._understand(table, roles)

    def _geography(self, file: Source | None, spots: pd.DataFrame, wanted: Sequence[str]) -> str:
        """Set the regions, and return their GeoJSON if it is new. Outlines win over points."""
        earlier = self.before.geojson
        if file:
            geojson, name = outlines.geojson_of(file, wanted), file.name
        elif self.base and not outlines.is_from_tables(earlier):
            self.regions = self.base.regions
            return ""
        elif named := [region for region in wanted if region]:
            spots = places.by_known_name(spots, named)
            spots = overlay([pd.DataFrame({"region": named}), spots], ["region"])
            geojson, name = outlines.geojson_of_places(spots, earlier), "the tables"
        else:
            return ""
        self.regions = parse_regions(json.loads(geojson), wanted, name)
        if file:
            self.understood.append(
                (name, "", self.regions.kind, f"{len(self.regions.ids)} regions")
            )
        grown = (f.dropna(subset="yield_kg_ha") for f in self._found["rows"] if crops_in(f))
        if not self.base:
            self.notes += _about_unplaced(
                self.regions, [r for f in grown for r in f["region"].unique()]
            )
        return geojson

    def _about(self, table: pd.DataFrame, calendar: pd.DataFrame) -> Metadata:
        """The data set's description, with each crop's season."""
        before, crops = self.before.about, crops_in(table) or (UNNAMED,)
        grown = table.dropna(subset="yield_kg_ha") if "yield_kg_ha" in table else table
        stated = growing_seasons.stated_seasons(self.said, crops)
        found = growing_seasons.calendar_seasons(calendar, grown)
        found = {crop: season for crop, season in found.items() if crop not in stated}
        self.notes += [growing_seasons.about_season(*pair) for pair in found.items()]
        usual, seasons = self.said.season or before.season, before.seasons | found | stated
        raw = any(map(len, (self.before.weather, self.before.ndvi)))
        raw = raw or bool(self._found["weather"] or self._found["ndvi"])
        self.seasons = {crop: seasons.get(crop, usual if raw else None) for crop in crops}
        if raw or self._periods:
            growing_seasons.require_seasons(crops, seasons)
        if lacking := [crop for crop in crops if crop not in seasons]:
            dated = [name for name in self._periods if name not in before.periods]
            records = usual if raw and not self.base else None
            self.notes += growing_seasons.about_no_season(lacking, dated, records)
        return replace(
            before,
            known_from=self._known_from,
            season=usual,
            seasons=seasons,
            periods=self._periods,
        )


def _about_unplaced(regions: Regions, grown: Sequence[str]) -> list[str]:
    if not (unplaced := regions.unplaced(dict.fromkeys(grown))):
        return []
    if regions.kind == "none":
        return ["There are no outlines or centre points, so there is no map."]
    return [f"These regions are forecast, but have no place on the map: {quoted(unplaced)}."]


def _by_variable(roles: pd.DataFrame) -> Iterator[tuple[str, str, str]]:
    """Column, role and detail, with one row for all the weeks of a variable."""
    names = roles.loc[roles["role"] == "predictor", "column"]
    weekly = {p.name: p for p in name_predictors(names) if p.first is not None}
    series = [f"{weekly[c].variable} by week" if c in weekly else c for c in roles["column"]]
    for _, rows in roles.groupby(series, sort=False):
        (first, role, detail), last = rows.iloc[0], rows["column"].iloc[-1]
        if len(rows) > 1:
            ordinary = ~rows["detail"].str.contains("before")
            weeks = rows["detail"].str.extract(r"(\d+)")[0].dropna().astype(int) - WEEKS * ~ordinary
            first = f"{first} … {last}"
            if weeks.notna().any():
                detail = "weeks " + season_text((int(weeks.min()), int(weeks.max()))).replace(
                    "-", " to "
                )
        yield first, role, detail


def _for_table(said: Corrections, table: Table) -> Corrections:
    """Return the corrections, without those about columns that this table lacks."""
    named = {role: getattr(said, role) for role in ("region", "year", "yields", "area")}
    known_from = {name: week for name, week in said.known_from.items() if name in table.header}
    own: dict[str, Any] = {
        role: name if name in table.header else None for role, name in named.items()
    }
    return replace(said, **own, known_from=known_from)

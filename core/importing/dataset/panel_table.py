"""From a table as people keep it to a panel in kg/ha and ha."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import pandas as pd

from stook.core.model import units
from stook.core.model.errors import InputError, Remedy
from stook.core.model.panels.months import month_number, week_words
from stook.core.model.panels.panel import LAST_WEEK, SURVEYS, Panel, name_predictors
from stook.core.model.panels.yield_copies import without_copies
from stook.core.model.spelling import fold
from stook.core.model.words import quoted
from stook.core.storage.dataset import KEYS
from stook.core.tables import formats
from stook.core.tables.header import split_unit
from stook.core.tables.source import Source

from .columns import Columns, find_columns
from .corrections import Corrections
from .crops import crop_named_in, crops_meant, with_season
from .long_panel import by_period
from .predictor_names import kept_names
from .rain_traces import frame_with_traces

_YEARS = 1800, 2200
# No region averages more than this in t/ha of any grain, or less than that in kg/ha.
_SURELY_TONNES, _SURELY_KILOGRAMS = 15, 300
_SPLIT_YEAR = re.compile(r"(\d{4}) ?[/–-] ?(\d\d|\d{4})")
_ROLES = ("region", "year", "crop", "season", "week", "dekad", "month", "yields", "seeded", "area")
_WHICH_YEAR = Remedy("Say which", "split-years", {"first": "The first", "second": "The second"})
UNSTATED = Corrections()


@dataclass(frozen=True)
class PanelTable:
    file: str
    frame: pd.DataFrame
    """A row a crop, region and year; those of the `SURVEYS` that the file has; predictors."""
    roles: pd.DataFrame
    """column, role, detail: what was understood."""
    known_from: dict[str, int]
    notes: tuple[str, ...]

    @property
    def crops(self) -> tuple[str, ...]:
        """Empty text stands for a crop that nothing names."""
        return tuple(self.frame["crop"].unique())

    def panel(self, crop: str | None = None) -> Panel:
        """Return the panel of the one crop that the table holds, or that `crop` means."""
        if "yield_kg_ha" not in self.frame:
            columns = quoted(self.roles["column"].tolist(), 12)
            cause = f"no column holds the yield. It has {columns}."
            raise InputError(self.file, cause, remedy=Remedy("Say which does", "yield-column"))
        crops = crops_meant(crop, self.crops) if crop else list(self.crops)
        if len(crops) != 1:
            cause = f"it holds {quoted(self.crops)}."
            raise InputError(self.file, cause, remedy=Remedy("Choose one", "crop"))
        rows = self.frame[self.frame["crop"] == crops[0]].drop(columns="crop")
        panel = replace(Panel.from_frame(rows, self.known_from, crops[0]), notes=self.notes)
        return without_copies(panel, self.known_from)


def read_table(
    source: Source,
    said: Corrections = UNSTATED,
    held: Collection[str] = (),
    crops: Collection[str] = (),
) -> PanelTable:
    """Return a file's panel table. The data set that it adds to has `held` columns and `crops`."""
    table = formats.read_table(source, said.dialect)
    found = find_columns(table, said)
    split = any(_SPLIT_YEAR.fullmatch(cell) for cell in table.sample(found.year))
    numbers = [
        None if split else found.year,
        found.week,
        found.dekad,
        found.yields,
        found.area,
        found.seeded,
    ]
    numbers = list(dict.fromkeys([*numbers, *found.predictors]))
    texts = [found.region, found.crop, found.season, found.month, found.year if split else None]
    cells = frame_with_traces(table, list(filter(None, numbers)), (), list(filter(None, texts)))
    reading = _Reading(place := str(table.place), cells, found, said)

    keys = reading.keys(crops)
    surveys = reading.surveys(keys["crop"])
    names = {name: split_unit(name)[0] for name in found.predictors}
    if len(set(names.values())) < len(names):
        names = {name: name for name in names}
    known_from = {names[name]: week for name, week in said.known_from.items() if name in names}
    predictors = cells[list(names)].rename(columns=names)
    if period := reading.period(keys):
        predictors = by_period(predictors, keys, *period)
    undecided = [name for name in predictors.columns if name not in known_from]
    kept = kept_names(place, undecided, said.numbered, held)
    predictors = predictors.rename(columns=kept)
    if len(twice := predictors.columns[predictors.columns.duplicated()]):
        raise InputError(table.place, f'two of its columns both stand for "{twice[0]}".')
    frame = reading.merged(pd.concat([keys, surveys, predictors], axis=1))

    dated = name_predictors(predictors.columns, known_from)
    if undated := [p.name for p in dated if p.first is None and p.name not in known_from]:
        reading.notes.append(f"Taken as known only at the season's end: {quoted(undated, 8)}.")
    if found.giveaways:
        reading.notes.append(f"Not predictors, as harvest figures: {quoted(found.giveaways)}.")
    weeks = {p.name: f"from {week_words(p.week)}" for p in dated}
    roles = {
        name: ("predictor", weeks.get(kept.get(new, new), "weekly")) for name, new in names.items()
    }
    for role in _ROLES:
        column = getattr(reading.found, role)
        roles[column] = role.removesuffix("s"), reading.units.get(column, "")
    understood = [(name, *roles.get(name, ("ignored", ""))) for name in table.header]
    roles_table = pd.DataFrame(understood, columns=["column", "role", "detail"])
    return PanelTable(place, frame, roles_table, known_from, tuple(dict.fromkeys(reading.notes)))


def read_predictions(source: Source) -> pd.DataFrame:
    """Return another forecaster's yields in kg/ha, with the columns region, year, predicted."""
    table = formats.read_table(source, source.dialect)
    names = [name for name in table.header if re.search("predict|forecast|^mean$", name.lower())]
    if len(names) != 1:
        cause = 'exactly one column must have "predicted" or "forecast" in its name.'
        raise InputError(table.place, cause)
    frame = read_table(source, Corrections(yields=names[0], encoding=source.dialect.encoding)).frame
    return frame.assign(predicted=frame["yield_kg_ha"])[["region", "year", "predicted"]].dropna()


class _Reading:
    """The steps of reading one table, which note what they assume."""

    def __init__(self, place: str, cells: pd.DataFrame, found: Columns, said: Corrections) -> None:
        self.place, self.cells, self.found, self.said = place, cells, found, said
        self.notes: list[str] = []
        self.units: dict[str, str] = {}

    def refuse(self, wrong: pd.Series, column: str, cause: str) -> None:
        if wrong.any():
            row = int(wrong.idxmax())
            value = self.cells.loc[row, column]
            text = value if isinstance(value, str) else f"{value:g}"
            shown = "an empty cell" if pd.isna(value) or value == "" else f'"{text}"'
            raise InputError(self.place, f"{shown} {cause}.", row, column)

    def whole(self, column: str, low: int, high: int, what: str) -> pd.Series:
        values = self.cells[column]
        self.refuse(~values.between(low, high) | (values % 1 != 0), column, f"is not {what}")
        return values.astype(int)

    def keys(self, held: Collection[str]) -> pd.DataFrame:
        """Crop, region and year. Each of a year's several harvests is a crop of its own."""
        found, cells = self.found, self.cells
        self.refuse(cells[found.region] == "", found.region, "names no region")
        crop = self.said.crop or crop_named_in(f"{found.yields} {self.place.split('/')[-1]}")
        keys = pd.DataFrame(
            {
                "crop": crop_names(cells[found.crop]) if found.crop else crop,
                "region": one_spelling(cells[found.region]),
                "year": self.years(),
            }
        )
        if found.season:
            seasons = one_spelling(cells[found.season])
            endings = tuple(f"({fold(season)})" for season in seasons.unique())
            several = seasons.groupby([keys[key] for key in KEYS]).nunique().max() > 1
            if several or any(fold(crop).endswith(endings) for crop in held):
                return keys.assign(crop=with_season(keys["crop"], seasons))
            self.found = replace(found, season=None)
        return keys

    def years(self) -> pd.Series:
        """The harvest years. The user says which of its two years a `2019/20` means."""
        column = self.found.year
        if self.cells[column].dtype.kind != "f":
            texts = self.cells[column]
            parts = texts.str.extract(rf"^{_SPLIT_YEAR.pattern}$").astype(float)
            self.refuse((parts[0] + 1 - parts[1]) % 100 != 0, column, "is not like 2019/20")
            if not self.said.split_years:
                cause = f'the harvest of "{texts.iloc[0]}" may be in either year.'
                raise InputError(self.place, cause, column=column, remedy=_WHICH_YEAR)
            self.cells[column] = parts[0] + (self.said.split_years == "second")
        return self.whole(column, *_YEARS, "a year such as 2015")

    def period(self, keys: pd.DataFrame) -> tuple[str, pd.Series] | None:
        """Whether a row is a week, dekad or month, and the number of each in its year."""
        found = self.found
        if found.week:
            return "week", self.whole(found.week, 1, LAST_WEEK, "a week of the year")
        if found.yields and not keys.duplicated().any():  # such as the month of the survey
            self.found = replace(found, month=None, dekad=None)
            return None
        dekads = self.whole(found.dekad, 1, 36, "a dekad of the year") if found.dekad else None
        if not found.month or (dekads is not None and dekads.max() > 3):
            return None if dekads is None else ("dekad", dekads)
        texts = self.cells[found.month]
        months = texts.map({text: month_number(text) for text in texts.unique()})
        self.refuse(months == 0, found.month, "is not a month")
        return ("month", months) if dekads is None else ("dekad", 3 * (months - 1) + dekads)

    def surveys(self, crops: pd.Series) -> pd.DataFrame:
        """Yields and areas, in kg/ha and ha. Statistical offices write 0 for "not surveyed"."""
        found, surveys = self.found, pd.DataFrame(index=self.cells.index)
        for name, column in zip(SURVEYS, (found.yields, found.area, found.seeded), strict=True):
            if column:
                values = self.cells[column]
                self.refuse(values < 0, column, "is negative")
                if zeros := int((values == 0).sum()):
                    self.notes.append(f'Zeros in "{column}" are taken as missing: {zeros}.')
                surveys[name] = values.where(values > 0)
        if found.yields:
            surveys["yield_kg_ha"] *= self._yield_factor(found.yields, crops)
        if found.area:
            surveys["area_ha"] *= self._area_factor(found.area)
        if found.seeded:
            surveys["seeded_ha"] *= self._area_factor(found.seeded)
        return surveys

    def _yield_factor(self, column: str, crops: pd.Series) -> "float | pd.Series":
        unit = self.said.yield_unit or self.found.units[column] or self._guess_unit(column)
        self.units[column] = units.spelt(unit)
        if factor := units.kg_ha_per(unit):
            return factor
        if not units.in_bushels(unit):
            cause = f'"{unit}" is not a unit of yield, such as kg/ha, t/ha or bu/ac.'
            raise InputError(self.place, cause, column=column)
        if (crops == "").any():
            self.notes.append("Bushels are taken as wheat's, unless you name another crop.")
        return crops.map({c: units.kg_ha_per_bu_ac(c or "wheat") for c in crops.unique()})

    def _guess_unit(self, column: str) -> str:
        median = self.cells[column][self.cells[column] > 0].median()
        if not median < _SURELY_KILOGRAMS:
            unit = "kg/ha"
        elif median < _SURELY_TONNES:
            unit = "t/ha"
        elif self.found.region.lower() == "caruid":
            unit = "bu/ac"  # AAFC's own said
        else:
            cause = f"yields around {median:g} could be bu/ac, dt/ha or t/ha."
            raise InputError(self.place, cause, None, column, Remedy("Say which", "yield-unit"))
        self.notes.append(f'"{column}" names no unit, and is taken as {unit}.')
        return unit

    def _area_factor(self, column: str) -> float:
        unit = self.said.area_unit or self.found.units[column]
        if not unit:
            yield_unit = self.units.get(self.found.yields or "", "")
            unit = "acres" if units.per_acre(yield_unit) else "ha"
            self.notes.append(f'"{column}" names no unit, and is taken as {unit}.')
        self.units[column] = unit
        if not (factor := units.ha_per(unit)):
            cause = f'"{unit}" is not a unit of area, such as ha or acres.'
            raise InputError(self.place, cause, column=column)
        return factor

    def merged(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return a row a region and year. Rows may repeat or complete each other, not disagree."""
        if not rows.duplicated(KEYS).any():
            return rows.reset_index(drop=True)
        groups = rows.groupby(KEYS, sort=False)
        firsts = groups.transform("first")
        differs = rows[firsts.columns].notna() & (rows[firsts.columns] != firsts)
        if differs.any(axis=None):
            row = int(differs.any(axis=1).idxmax())
            column, key = differs.loc[row].idxmax(), rows.loc[row, KEYS]
            first = ((rows[KEYS] == key).all(axis=1) & rows[column].notna()).idxmax()
            cause = (
                f'region "{key["region"]}" in {key["year"]} is also in row {first}, with another '
                f"{column}: {rows.loc[first, column]:g} there and {rows.loc[row, column]:g} here."
            )
            raise InputError(self.place, cause, row)
        return groups.first().copy().reset_index()


def crop_names(column: pd.Series) -> pd.Series:
    """Return a column's crops, each in one spelling. CY-Bench's `winter_wheat` gets its space."""
    spaced = str(column.name).lower().endswith("name")
    return one_spelling(column.str.replace("_", " ") if spaced else column)


def one_spelling(names: pd.Series, known: Iterable[str] = ()) -> pd.Series:
    """Return each name as it is spelt in `known`, or else as it most often is here."""
    own = names.value_counts(ascending=True).index
    usual = {fold(name): name for name in (*own, *dict.fromkeys(known))}
    return names.map({name: usual[fold(name)] for name in own})

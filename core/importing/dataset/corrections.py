"""The user's corrections to how a data set's files are read."""

from dataclasses import dataclass, field
from typing import Literal

from stook.core.model.panels.seasons import Season
from stook.core.tables.cells import DateOrder, Decimal, Dialect

Numbered = Literal["weeks", "months"]
SplitYears = Literal["first", "second"]


@dataclass(frozen=True)
class Corrections:
    """What the user says about the files; whatever is left unsaid is recognised."""

    region: str | None = None
    year: str | None = None
    yields: str | None = None
    area: str | None = None
    yield_unit: str | None = None
    area_unit: str | None = None
    crop: str | None = None
    known_from: dict[str, int] = field(default_factory=dict)
    """The week from which a predictor is known, where its name doesn't say."""
    decimal: Decimal | None = None
    encoding: str | None = None
    numbered: Numbered | None = None
    """What the 7 of `rain_7` counts, in a series whose numbers are all 12 or less."""
    dates: DateOrder | None = None
    season: Season | None = None
    """The growing season of every crop."""
    seasons: dict[str, Season] = field(default_factory=dict)
    """By crop, a growing season of its own."""
    split_years: SplitYears | None = None
    """Which year of a `2019/20` is the harvest's."""

    @property
    def dialect(self) -> Dialect:
        return Dialect(self.dates, self.decimal, self.encoding)

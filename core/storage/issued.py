"""Forecasts as they were issued.

Each is a file beside its data set's revisions, not in one, so no later change or Undo touches it.
Its name ends in a checksum of its content.
"""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

from pydantic import AwareDatetime, Field, FiniteFloat, TypeAdapter, ValidationError

from stook.core.model.errors import StookError

from .files import read_if_there, write_atomically
from .store import RevisionStore

COMMENT_LIMIT = 5000


@dataclass(frozen=True)
class Estimate:
    """The yield of a region, a province or the whole area, in kg/ha."""

    id: str
    name: str
    mean: FiniteFloat
    q10: FiniteFloat
    q90: FiniteFloat
    area_ha: FiniteFloat | None


@dataclass(frozen=True)
class IssuedForecast:
    crop: str
    year: int
    week: int
    name: str
    """Such as "August"."""
    method: str
    issued: AwareDatetime
    by: str
    comment: str
    findings: tuple[str, ...]
    totals: Annotated[tuple[Estimate, ...], Field(min_length=1)]
    """The first is the area that it was issued for."""
    regions: tuple[Estimate, ...]

    @property
    def id(self) -> str:
        return f"{self.issued:%Y%m%d-%H%M%S}-{zlib.crc32(ISSUED.dump_json(self)):08x}"

    @property
    def means(self) -> dict[str, float]:
        """The yield of each total."""
        return {total.id: total.mean for total in self.totals}


ISSUED = TypeAdapter(IssuedForecast)


def issued_from(store: RevisionStore, id: str) -> tuple[list[IssuedForecast], list[str]]:
    """Return a data set's issued forecasts, the latest first, and the names of damaged files."""
    sound, damaged = [], []
    for file in (store.root / store.get(id).id).glob("issued-*.json"):
        data = read_if_there(file) or b""
        try:
            forecast = ISSUED.validate_json(data)
        except ValidationError:
            forecast = None
        if forecast and file.stem.endswith(f"{zlib.crc32(data):08x}"):
            sound.append(forecast)
        else:
            damaged.append(file.name)
    return sorted(sound, key=lambda forecast: forecast.issued, reverse=True), sorted(damaged)


def keep_issued(store: RevisionStore, id: str, forecasts: Iterable[IssuedForecast]) -> None:
    """Add forecasts to a data set that this user may change."""
    if not store.may_change(entry := store.get(id)):
        raise StookError("Only its owner can issue a forecast from this data set.")
    for forecast in forecasts:
        file = store.root / entry.id / f"issued-{forecast.id}.json"
        write_atomically(file, ISSUED.dump_json(forecast))
